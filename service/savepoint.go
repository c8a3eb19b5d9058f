package service

import (
	"context"
	"slices"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/txn"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// locked runs do with the table's lock, which a dry run does not need.
func (o options) locked(ctx context.Context, t *state.Table, do func(context.Context, *txn.Locked) error) error {
	s, err := o.ready(ctx, t)
	if err != nil {
		return err
	}
	if o.dryRun {
		return do(ctx, &txn.Locked{State: s})
	}
	return txn.WithLock(ctx, t, do)
}

// Savepoint protects the table as of a commit, or of the last one if instant is
// empty, from cleaning. Nothing from that commit on is archived while it exists.
func Savepoint(ctx context.Context, t *state.Table, instant, comment string, opts ...Option) (result Result, _ error) {
	o := optionsOf(opts)
	err := o.locked(ctx, t, func(ctx context.Context, l *txn.Locked) error {
		commits := l.Timeline.Commits()
		if instant == "" && len(commits) > 0 {
			instant = commits[len(commits)-1].Time
		}
		if commit, _ := l.Timeline.Write(instant); !commit.IsCompleted() {
			return errs.New(errs.NotFound, "the active timeline has no completed commit %q", instant)
		}
		if existing, _ := l.Timeline.Find(instant, timeline.Savepoint); existing.IsCompleted() {
			return errs.New(errs.Exists, "commit %s has a savepoint already", instant)
		}
		// The commit's files would change when that write completed.
		for _, other := range l.Timeline.Instants() {
			if other.Time < instant && other.Action.WritesData() && !other.IsCompleted() && other.Action != timeline.Compaction {
				return errs.New(errs.Conflict, "the earlier %s %s is still pending", other.Action, other.Time)
			}
		}
		live, err := l.Retained(ctx, view.Query{Horizon: view.Horizon{AsOf: instant}})
		if err != nil {
			return err
		}
		metadata := &timeline.SavepointMetadata{
			By: "hudi-go", At: l.Now().UnixMilli(), Comment: comment, Version: 1, Partitions: map[string]timeline.SavepointPartitionMetadata{},
		}
		for _, slice := range live {
			entry := metadata.Partitions[slice.Partition]
			for _, file := range slice.Files() {
				entry.Partition, entry.Files, result.Files = slice.Partition, append(entry.Files, file.Name), append(result.Files, slice.Key(file.Name))
			}
			metadata.Partitions[slice.Partition] = entry
		}
		if o.dryRun {
			return nil
		}
		savepoint := timeline.Instant{Time: instant, Action: timeline.Savepoint, State: timeline.Inflight}
		if err := l.Put(ctx, savepoint, nil); err != nil {
			return err
		}
		savepoint, err = txn.CompleteWith(ctx, l, savepoint, metadata)
		result.Instants = []timeline.Instant{savepoint}
		return err
	})
	if err != nil {
		return Result{}, err
	}
	return result, nil
}

// savedFiles returns the paths that savepoints protect, and the savepoints' times.
func savedFiles(ctx context.Context, t *timeline.Timeline) (saved map[string]bool, times []string, _ error) {
	saved = map[string]bool{}
	for _, savepoint := range t.Select(func(i timeline.Instant) bool { return i.Action == timeline.Savepoint && i.IsCompleted() }) {
		metadata, err := timeline.Read[timeline.SavepointMetadata](ctx, t, savepoint)
		if err != nil {
			return nil, nil, err
		}
		times = append(times, savepoint.Time)
		for partition, entry := range metadata.Partitions {
			for _, name := range entry.Files {
				saved[view.GroupID{Partition: partition}.Key(name)] = true
			}
		}
	}
	return saved, times, nil
}

// DeleteSavepoint lets cleaning and archival pass a commit again.
func DeleteSavepoint(ctx context.Context, t *state.Table, instant string, opts ...Option) (result Result, _ error) {
	o := optionsOf(opts)
	err := o.locked(ctx, t, func(ctx context.Context, l *txn.Locked) error {
		savepoint, found := l.Timeline.Find(instant, timeline.Savepoint)
		if !found {
			return errs.New(errs.NotFound, "commit %q has no savepoint", instant)
		}
		if result.Removed = []timeline.Instant{savepoint}; o.dryRun {
			return nil
		}
		if err := l.Loc.Delete(ctx, l.Timeline.Key(savepoint.In(timeline.Inflight))); err != nil {
			return err
		}
		return l.Loc.Delete(ctx, l.Timeline.Key(savepoint))
	})
	return result, err
}

// Restore undoes, for good, every write after a savepoint. Writes that are under way fail or start again.
func Restore(ctx context.Context, t *state.Table, instant string, opts ...Option) (result Result, _ error) {
	o := optionsOf(opts)
	err := o.locked(ctx, t, func(ctx context.Context, l *txn.Locked) error {
		savepoint, _ := l.Timeline.Find(instant, timeline.Savepoint)
		if !savepoint.IsCompleted() {
			return errs.New(errs.NotFound, "commit %q has no savepoint", instant)
		}
		instants := l.Timeline.Instants()
		if later := slices.IndexFunc(instants, func(i timeline.Instant) bool { return i.Action == timeline.Savepoint && i.Time > instant }); later >= 0 {
			return errs.New(errs.Invalid, "the restore would undo the savepoint %s: delete that first", instants[later].Time)
		}
		if err := checkNoneArchivedAfter(ctx, l.State, instant); err != nil {
			return err
		}
		if _, err := l.Retained(ctx, view.Query{Horizon: view.Horizon{AsOf: instant}}); err != nil {
			return err
		}
		plan := txn.RestorePlan(l.Timeline, savepoint)
		for _, target := range plan.Instants {
			undone, _ := l.Timeline.Find(target.Time, target.Action)
			result.Removed = append(result.Removed, undone)
		}
		if o.dryRun {
			return nil
		}
		restore, err := l.Restore(ctx, plan)
		result.Instants = []timeline.Instant{restore}
		return err
	})
	return result, err
}

// checkNoneArchivedAfter guards against Java's option to archive beyond savepoints.
func checkNoneArchivedAfter(ctx context.Context, s *state.State, savepoint string) error {
	groups, err := s.AllGroups(ctx)
	for _, group := range groups {
		for _, slice := range group.Slices {
			for _, file := range slice.Files() {
				if name, _ := view.ParseName(file.Name); name.Instant > savepoint && s.Timeline.IsArchived(name.Instant) {
					return errs.New(errs.HistoryCleaned, "commit %s, after the savepoint, has been archived and cannot be undone", name.Instant)
				}
			}
		}
	}
	return err
}
