package txn

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/avrometa"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/event"
	"github.com/hudi-go/hudi/internal/logfile"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
)

// Recover rolls back the writes whose writers have died, and finishes the
// rollbacks that were cut short. It then builds any index that is wanted and missing.
// It takes the lock only if there is work.
func Recover(ctx context.Context, s *state.State) error {
	if dead, err := deadInstants(ctx, s); err != nil || len(dead) == 0 && !mayBuild(s) {
		return err
	}
	return Insist(ctx, s.Table, func(ctx context.Context, l *Locked) error {
		dead, err := deadInstants(ctx, l.State)
		for i := 0; i < len(dead) && err == nil; i++ {
			if now, _ := l.Timeline.Find(dead[i].Time, dead[i].Action); now.State == "" || now.IsCompleted() {
				continue // settled along with an earlier one
			}
			if dead[i].Action == timeline.Rollback {
				err = l.resumeRollback(ctx, dead[i])
			} else {
				err = l.Rollback(ctx, dead[i])
			}
		}
		if err != nil {
			return err
		}
		return l.buildForWrite(ctx)
	})
}

// deadInstants leaves out the plans that someone else can still run.
func deadInstants(ctx context.Context, s *state.State) (dead []timeline.Instant, _ error) {
	for _, instant := range s.Timeline.Instants() {
		if instant.IsCompleted() || instant.Action == timeline.Compaction || !instant.Action.WritesData() && instant.Action != timeline.Rollback {
			continue
		}
		if plan, err := ClusteringPlan(ctx, s.Timeline, instant); err != nil {
			return nil, err
		} else if plan != nil && plan.Extra[YieldsKey] == "" {
			continue
		}
		if abandoned, err := IsAbandoned(ctx, s, instant); err != nil {
			return nil, err
		} else if abandoned {
			dead = append(dead, instant)
		}
	}
	return dead, nil
}

// pendingRollbackOf returns the zero Instant if there is none.
func (l *Locked) pendingRollbackOf(ctx context.Context, target string) (timeline.Instant, error) {
	for _, instant := range l.Timeline.Instants() {
		if instant.Action != timeline.Rollback || instant.IsCompleted() {
			continue
		}
		plan, err := timeline.Read[timeline.RollbackPlan](ctx, l.Timeline, instant.In(timeline.Requested))
		if err != nil || plan.Target != nil && plan.Target.Time == target {
			return instant, err
		}
	}
	return timeline.Instant{}, nil
}

// Rollback undoes a pending write. Its plan, once written, also stops that write's own writer from committing.
func (l *Locked) Rollback(ctx context.Context, target timeline.Instant) error {
	rollback, err := l.pendingRollbackOf(ctx, target.Time)
	if err != nil {
		return err
	}
	if rollback.Time == "" {
		files, err := l.filesOf(ctx, target)
		if err != nil {
			return err
		}
		plan := &timeline.RollbackPlan{Target: &timeline.InstantInfo{Time: target.Time, Action: target.Action}, Version: 1, Requests: []timeline.RollbackRequest{}}
		for _, file := range files {
			plan.Requests = append(plan.Requests, timeline.RollbackRequest{
				Partition: partitionOf(file), Files: []string{l.Loc.Absolute(file)}, LogBlocks: map[string]int64{},
			})
		}
		// Java deletes what a plan lists, and a version 6 log can hold other commits' blocks too.
		plan.Requests = slices.DeleteFunc(plan.Requests, func(r timeline.RollbackRequest) bool { return l.mayBeShared(r.Files[0]) })
		content, err := avrometa.Marshal(plan)
		if err != nil {
			return err
		}
		if rollback, err = l.Request(ctx, timeline.Rollback, content); err != nil {
			return err
		}
	}
	return l.resumeRollback(ctx, rollback)
}

func (l *Locked) resumeRollback(ctx context.Context, rollback timeline.Instant) error {
	plan, err := timeline.Read[timeline.RollbackPlan](ctx, l.Timeline, rollback.In(timeline.Requested))
	if err != nil {
		return err
	}
	if plan.Target == nil { // its writer died before it wrote the plan
		return errors.Join(l.Loc.Delete(ctx, l.Timeline.Key(rollback.In(timeline.Inflight)), l.Timeline.Key(rollback.In(timeline.Requested))), l.Reload(ctx))
	}
	for _, request := range plan.Requests {
		if err := view.CheckInside(l.Loc, l.Timeline.Key(rollback.In(timeline.Requested)), request.Partition, request.Files...); err != nil {
			return err
		}
	}
	if err := l.Put(ctx, rollback.In(timeline.Inflight), nil); err != nil {
		return err
	}
	// Java also rolls back a compaction or clustering in order to run its plan again.
	target := timeline.Instant{Time: plan.Target.Time, Action: plan.Target.Action}
	clustering, err := ClusteringPlan(ctx, l.Timeline, target)
	if err != nil {
		return err
	}
	keepPlan := target.Action == timeline.Compaction || clustering != nil && clustering.Extra[YieldsKey] == ""
	result, err := l.undo(ctx, *plan.Target, rollback.Time, keepPlan)
	if err == nil {
		err = l.mirrorRollback(ctx, result)
	}
	if err != nil {
		return err
	}
	if _, err := CompleteWith(ctx, l, rollback, result); err != nil {
		return err
	}
	l.Logger.InfoContext(ctx, "rolled back", "instant", target.Time, "files", result.FilesDeleted)
	l.Events.RolledBack(event.Rollback{Instant: target.Time, Action: target.Action, Files: int(result.FilesDeleted)})
	return l.Reload(ctx)
}

// undo removes an instant from the table. It can be repeated.
func (l *Locked) undo(ctx context.Context, info timeline.InstantInfo, by string, keepPlan bool) (*timeline.RollbackMetadata, error) {
	target, found := l.Timeline.Find(info.Time, info.Action)
	if !found {
		target = timeline.Instant{Time: info.Time, Action: info.Action}
	}
	if target.IsCompleted() {
		// The metadata table may have compacted the commit in.
		if err := l.Invalidate(ctx); err != nil {
			return nil, err
		}
		if err := l.markLogsOf(ctx, target); err != nil {
			return nil, err
		}
		if err := l.Loc.Delete(ctx, l.Timeline.Key(target)); err != nil {
			return nil, err
		}
	}
	if err := unmirror(ctx, l.State, l.Confirm, target.Time); err != nil {
		return nil, err
	}
	result, err := l.undoFiles(ctx, target, by)
	if err != nil {
		return nil, err
	}
	if err := l.Loc.Delete(ctx, l.Timeline.Key(target.In(timeline.Inflight))); err != nil {
		return nil, err
	}
	if !keepPlan {
		err = l.Loc.Delete(ctx, l.Timeline.Key(target.In(timeline.Requested)))
	}
	if err != nil {
		return nil, err
	}
	if keepPlan {
		return result, forget(ctx, l.Table, target.Time)
	}
	_, err = forgetUnlessStalled(ctx, l.Table, target.Time)
	return result, err
}

// markLogsOf leaves markers for a version 6 commit's logs, which nothing else will name once its metadata is gone.
func (l *Locked) markLogsOf(ctx context.Context, commit timeline.Instant) error {
	if !l.Timeline.Layout().Legacy || !commit.Action.WritesData() {
		return nil
	}
	metadata, err := l.Timeline.Metadata(ctx, commit)
	if err != nil {
		return err
	}
	for stat := range metadata.Stats() {
		if l.mayBeShared(stat.Path) {
			if err := l.Loc.Put(ctx, markerDir(commit.Time)+"/"+stat.Path+".marker.APPEND", nil, storage.PutOptions{}); err != nil {
				return err
			}
		}
	}
	return nil
}

func partitionOf(key string) string {
	dir, _ := path.Split(key)
	return strings.TrimSuffix(dir, "/")
}

func (l *Locked) mayBeShared(key string) bool {
	name, _ := view.ParseName(path.Base(key))
	return name.IsLog() && name.Extension == "" && l.Timeline.Layout().Legacy
}

// filesOf returns the files that an instant may have written to. Markers can be lost with the power, so it lists the table too.
func (l *Locked) filesOf(ctx context.Context, target timeline.Instant) ([]string, error) {
	marked, err := markedFiles(ctx, l.Table, target.Time)
	if err != nil {
		return nil, err
	}
	all, err := view.StorageLister{Loc: l.Loc, Partitioned: len(l.Props.Partition) > 0, Unmarked: true}.All(ctx)
	files := map[string]bool{}
	for partition, listed := range all {
		for _, file := range listed {
			if name, ok := view.ParseName(file.Name); ok && name.Instant == target.Time && !l.mayBeShared(file.Name) {
				files[path.Join(partition, file.Name)] = true
			}
		}
	}
	for _, key := range marked {
		// A marker must not make us delete what another instant wrote.
		if name, _ := view.ParseName(path.Base(key)); name.Instant == target.Time || l.mayBeShared(key) {
			files[key] = true
		}
	}
	return slices.Sorted(maps.Keys(files)), err
}

// undoFiles deletes an instant's data files. by is the instant that any rollback block is written for.
func (l *Locked) undoFiles(ctx context.Context, target timeline.Instant, by string) (*timeline.RollbackMetadata, error) {
	files, err := l.filesOf(ctx, target)
	if err == nil {
		err = l.Confirm(ctx)
	}
	if err != nil {
		return nil, err
	}
	result := &timeline.RollbackMetadata{
		Time: by, Version: 1, Commits: []string{target.Time}, Instants: []timeline.InstantInfo{{Time: target.Time, Action: target.Action}},
		Partitions: map[string]timeline.RollbackPartitionMetadata{},
	}
	var doomed []string
	for _, key := range files {
		entry := result.Partitions[partitionOf(key)]
		if entry.Partition = partitionOf(key); entry.RollbackLogs == nil {
			entry.RollbackLogs, entry.FailedLogs = map[string]int64{}, map[string]int64{}
		}
		shared, err := l.voidIfShared(ctx, key, target.Time, by, entry.RollbackLogs)
		if err != nil {
			return nil, err
		}
		if !shared {
			doomed, entry.Deleted = append(doomed, key), append(entry.Deleted, l.Loc.Absolute(key))
		}
		result.Partitions[entry.Partition] = entry
	}
	result.FilesDeleted = int32(len(doomed))
	return result, l.Loc.Delete(ctx, doomed...)
}

// voidIfShared writes a rollback block after a log that also has other instants' blocks.
func (l *Locked) voidIfShared(ctx context.Context, key, target, by string, written map[string]int64) (bool, error) {
	if !l.mayBeShared(key) {
		return false, nil
	}
	content, err := l.Loc.Read(ctx, key)
	if err != nil {
		return false, ignoreMissing(err)
	}
	if !slices.ContainsFunc(logfile.Split(content), func(b logfile.Block) bool {
		return b.Header[logfile.InstantTime] != target && b.Header[logfile.InstantTime] != ""
	}) {
		return false, nil
	}
	name, _ := view.ParseName(path.Base(key))
	name.LogVersion, name.Token = name.LogVersion+1, "1-0-1"
	command := logfile.RollbackBlock(by, target).Append(nil)
	for ; ; name.LogVersion++ {
		next := path.Join(partitionOf(key), name.String())
		if err = l.Loc.Put(ctx, next, command, storage.PutOptions{IfAbsent: true}); !errors.Is(err, errs.Exists) {
			written[l.Loc.Absolute(next)] = int64(len(command))
			return true, err
		}
	}
}
