package service

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/avrometa"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/metaindex"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/txn"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// retentionOf fills in the default, and reports false for a table that must not be cleaned.
func (o options) retentionOf(s *state.State) (config.Retention, bool) {
	r := *cmp.Or(o.retention, &s.Props.Retention)
	if r.Commits > 0 || r.Age > 0 || r.FileVersions > 0 {
		return r, true
	}
	r.Commits, r.Age = 10, 15*time.Minute
	return r, s.Props.Settings.Created
}

func timeAgo(ctx context.Context, s *state.State, age time.Duration) (string, error) {
	zone, err := s.Zone(ctx)
	if err != nil {
		return "", err
	}
	return timeline.FormatTime(s.Now().Add(-age).In(zone)), nil
}

// Clean deletes the file versions that are past the table's retention.
func Clean(ctx context.Context, t *state.Table, opts ...Option) (Result, error) {
	return clean(ctx, t, optionsOf(opts))
}

func clean(ctx context.Context, t *state.Table, o options) (result Result, _ error) {
	s, err := o.ready(ctx, t)
	if err != nil {
		return result, err
	}
	retention, allowed := o.retentionOf(s)
	if err := props.CheckRetention(retention); err != nil {
		return result, err
	}
	if !allowed {
		return result, errs.New(errs.Invalid, "another engine created this table, and may rely on its history: set Config.Retention (--retain-commits) before cleaning it")
	}
	plan, err := o.planClean(ctx, s, retention)
	unfinished := pending(s.Timeline, timeline.Clean)
	if err != nil || o.dryRun || len(plan.Files) == 0 && len(unfinished) == 0 {
		return Result{Files: filesIn(plan)}, err
	}
	err = txn.WithLock(ctx, t, func(ctx context.Context, l *txn.Locked) (err error) {
		// A savepoint or a write may have begun since the first look.
		if unfinished = pending(l.Timeline, timeline.Clean); l.State != s {
			plan, err = o.planClean(ctx, l.State, retention)
		}
		if err != nil || len(plan.Files) == 0 {
			return err
		}
		content, err := avrometa.Marshal(plan)
		if err != nil {
			return err
		}
		requested, err := l.Request(ctx, timeline.Clean, content)
		if err != nil {
			return err
		}
		timeline.Remember(l.Timeline, requested, plan)
		unfinished = append(unfinished, requested)
		return l.Put(ctx, requested.In(timeline.Inflight), content)
	})
	for i := 0; i < len(unfinished) && err == nil; i++ {
		var done Result
		done, err = runClean(ctx, t.Last(), unfinished[i])
		result.add(done)
	}
	return result, err
}

// earliestRetained returns the time from which every commit must stay readable, or "" if all must.
func earliestRetained(ctx context.Context, s *state.State, r config.Retention) (string, error) {
	commits := s.Timeline.Commits()
	if len(commits) <= r.Commits {
		return "", nil
	}
	earliest := commits[len(commits)-max(r.Commits, 1)].Time
	if r.Age > 0 {
		cutoff, err := timeAgo(ctx, s, r.Age)
		if err != nil {
			return "", err
		}
		earliest = min(earliest, cutoff)
	}
	return beforeSlowCommits(commits, earliest), nil
}

// beforeSlowCommits moves a time back to the start of any commit that was under way then, and which a reader at that time did not see.
func beforeSlowCommits(commits []timeline.Instant, time string) string {
	for _, commit := range commits {
		if commit.Completed > time {
			return min(time, commit.Time)
		}
	}
	return time
}

// oldestPending returns the time of the last commit before the oldest pending
// write, or else of that write. It reports false if there is none.
func oldestPending(t *timeline.Timeline) (before string, found bool) {
	for _, instant := range t.Instants() {
		if instant.Action.WritesData() && !instant.IsCompleted() {
			return min(cmp.Or(before, instant.Time), beforeSlowCommits(t.Commits(), instant.Time)), true
		}
		if instant.Action.WritesData() {
			before = instant.Time
		}
	}
	return "", false
}

func (o options) planClean(ctx context.Context, s *state.State, r config.Retention) (*timeline.CleanerPlan, error) {
	commits := s.Timeline.Commits()
	plan := &timeline.CleanerPlan{
		Version: 2, Policy: "KEEP_LATEST_FILE_VERSIONS", Partitions: []string{}, LegacyFiles: map[string][]string{},
		Files: map[string][]timeline.CleanFileInfo{}, Extra: map[string]string{},
	}
	if len(commits) == 0 {
		return plan, nil
	}
	last := commits[len(commits)-1]
	plan.LastCommit = last.Time
	const afterAll = "99999999999999999"
	earliest := afterAll
	if r.FileVersions == 0 {
		var err error
		if earliest, err = earliestRetained(ctx, s, r); err != nil || earliest == "" {
			return plan, err
		}
	}
	if held, ok := oldestPending(s.Timeline); ok {
		earliest = min(earliest, held)
	}
	if !o.purging {
		var err error
		if earliest, err = heldByConsumers(ctx, s, earliest); err != nil || earliest == "" {
			return plan, err
		}
	}
	if r.FileVersions == 0 {
		if plan.Policy = "KEEP_LATEST_COMMITS"; r.Commits == 0 {
			plan.Policy = "KEEP_LATEST_BY_HOURS"
		}
	}
	if earliest != afterAll && !o.purging {
		// Readers go by the last clean's promise, so it must not offer what an earlier clean took.
		promised, err := s.CleanedUpTo(ctx)
		if err != nil {
			return plan, err
		}
		instant, _ := s.Timeline.Write(max(earliest, promised))
		plan.EarliestRetained = &timeline.ActionInstant{Time: max(earliest, promised), Action: cmp.Or(instant.Action, last.Action).Final(), State: "COMPLETED"}
	}
	saved, savepoints, err := savedFiles(ctx, s.Timeline)
	if err != nil {
		return plan, err
	}
	plan.Extra["savepointed_timestamps"] = strings.Join(savepoints, ",")
	groups, err := s.AllGroups(ctx)
	for _, group := range groups {
		names := expiredIn(group, earliest, r.FileVersions, saved)
		if o.purging && group.ReplacedAt == "" {
			for _, log := range group.Slices[len(group.Slices)-1].CDC {
				names = append(names, log.Name)
			}
		}
		for _, name := range names {
			plan.Files[group.Partition] = append(plan.Files[group.Partition], timeline.CleanFileInfo{Path: s.Loc.Absolute(group.Key(name))})
		}
	}
	return plan, err
}

// heldByConsumers moves a time back to where the consumers that have not expired need history from.
func heldByConsumers(ctx context.Context, s *state.State, earliest string) (string, error) {
	consumers, err := s.Consumers(ctx)
	for _, c := range consumers {
		if c.Expires.After(s.Now()) {
			earliest = min(earliest, beforeSlowCommits(s.Timeline.Commits(), c.Holds))
		}
	}
	return earliest, err
}

// expiredIn returns the files that no reader from earliest on needs, oldest first.
func expiredIn(group view.Group, earliest string, versions int, saved map[string]bool) (names []string) {
	keep := sort.Search(len(group.Slices), func(i int) bool { return group.Slices[i].Instant >= earliest }) - 1
	if versions > 0 {
		keep = min(keep, len(group.Slices)-versions)
	}
	if group.ReplacedAt != "" && group.ReplacedAt < earliest {
		keep = len(group.Slices)
	}
	for i, slice := range group.Slices[:max(keep, 0)] {
		files := slices.Concat(slice.Files(), slice.CDC)
		// The file that marks a group as retired goes only when it is the last, or the others would come back.
		if slice.IsRetired() && i > 0 || slices.ContainsFunc(files, func(f view.File) bool { return saved[slice.Key(f.Name)] }) {
			continue
		}
		for _, file := range files {
			names = append(names, file.Name)
		}
	}
	return names
}

// filesIn returns a plan's paths from the table's root, which cannot lead outside it.
func filesIn(plan *timeline.CleanerPlan) (keys []string) {
	if plan == nil {
		return nil
	}
	for _, partition := range slices.Sorted(maps.Keys(plan.Files)) {
		for _, info := range plan.Files[partition] {
			if _, isData := view.ParseName(path.Base(info.Path)); isData && !info.IsBootstrap {
				keys = append(keys, view.GroupID{Partition: partition}.Key(path.Base(info.Path)))
			}
		}
	}
	return keys
}

// runClean deletes without the lock. Two writers may do so at once; the first to finish completes the instant.
func runClean(ctx context.Context, s *state.State, instant timeline.Instant) (result Result, _ error) {
	started := s.Now()
	plan, err := timeline.Read[timeline.CleanerPlan](ctx, s.Timeline, instant.In(timeline.Requested))
	if err != nil {
		return result, err
	}
	for partition, infos := range plan.Files {
		for _, info := range infos {
			if err := view.CheckInside(s.Loc, s.Timeline.Key(instant.In(timeline.Requested)), partition, info.Path); err != nil && !info.IsBootstrap {
				return result, err
			}
		}
	}
	result.Files = filesIn(plan)
	if err := s.Loc.Delete(ctx, result.Files...); err != nil {
		return result, err
	}
	metadata := &timeline.CleanMetadata{
		Time: instant.Time, Milliseconds: s.Now().Sub(started).Milliseconds(), FilesDeleted: int32(len(result.Files)), Version: 2,
		EarliestRetained: cmp.Or(plan.EarliestRetained, &timeline.ActionInstant{}).Time, LastCommit: plan.LastCommit, Extra: plan.Extra,
		Partitions: map[string]timeline.CleanPartitionMetadata{}, Bootstrap: map[string]timeline.CleanPartitionMetadata{},
	}
	for partition, infos := range plan.Files {
		names := make([]string, len(infos))
		for i, info := range infos {
			names[i] = path.Base(info.Path)
		}
		metadata.Partitions[partition] = timeline.CleanPartitionMetadata{Partition: partition, Policy: plan.Policy, Planned: names, Deleted: names}
	}
	err = txn.WithLock(ctx, s.Table, func(ctx context.Context, l *txn.Locked) error {
		now, found := l.Timeline.Find(instant.Time, timeline.Clean)
		if !found || now.IsCompleted() {
			return nil
		}
		if err := l.Mirror(ctx, l.Shape, instant.Time, func(u *metaindex.Update) error { return u.Clean(metadata) }); err != nil {
			return err
		}
		completed, err := txn.CompleteWith(ctx, l, instant, metadata)
		if err == nil {
			result.Instants = append(result.Instants, completed)
		}
		return err
	})
	return result, err
}
