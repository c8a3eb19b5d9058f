package service

import (
	"cmp"
	"context"
	"errors"
	"path"
	"runtime"
	"slices"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/avrometa"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/event"
	"github.com/hudi-go/hudi/internal/output"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/txn"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// Compact runs the compactions that are pending and that nobody else is running,
// then merges the remaining logs into base files.
func Compact(ctx context.Context, t *state.Table, opts ...Option) (Result, error) {
	return compact(ctx, t, optionsOf(opts))
}

func compact(ctx context.Context, t *state.Table, o options) (result Result, _ error) {
	s, err := o.ready(ctx, t)
	if err != nil {
		return result, err
	}
	for _, planned := range pending(s.Timeline, timeline.Compaction) {
		done, err := runCompaction(ctx, s, planned, o)
		if result.add(done); err != nil {
			return result, err
		}
	}
	scheduled, err := schedule(ctx, t, o)
	if err != nil || len(scheduled.Instants) == 0 {
		result.add(scheduled)
		return result, err
	}
	done, err := runCompaction(ctx, s, scheduled.Instants[0], o)
	result.add(done)
	return result, err
}

// ScheduleCompaction writes a plan for the file groups that have logs, for this library or Spark to execute.
func ScheduleCompaction(ctx context.Context, t *state.Table, opts ...Option) (Result, error) {
	o := optionsOf(opts)
	if _, err := o.ready(ctx, t); err != nil {
		return Result{}, err
	}
	return schedule(ctx, t, o)
}

// ExecuteCompaction runs the pending compaction with the given instant time.
func ExecuteCompaction(ctx context.Context, t *state.Table, instant string, opts ...Option) (Result, error) {
	o := optionsOf(opts)
	s, err := o.ready(ctx, t)
	if err != nil {
		return Result{}, err
	}
	planned, _ := s.Timeline.Write(instant)
	if planned.Action != timeline.Compaction || planned.IsCompleted() {
		return Result{}, errs.New(errs.NotFound, "no compaction %s is pending", instant)
	}
	result, err := runCompaction(ctx, s, planned, o)
	if err == nil && !o.dryRun && len(result.Instants) == 0 {
		err = errs.New(errs.Conflict, "another writer is running compaction %s", instant)
	}
	return result, err
}

func planCompaction(ctx context.Context, s *state.State, o options) ([]view.Slice, error) {
	if s.Props.Type != config.MergeOnRead {
		return nil, nil
	}
	if o.automatic {
		if due, err := compactionIsDue(ctx, s); err != nil || !due {
			return nil, err
		}
	}
	live, err := o.idleSlices(ctx, s)
	if err == nil && s.Timeline.Layout().Legacy {
		live, err = withSettledLogs(ctx, s, live)
	}
	return slices.DeleteFunc(live, func(slice view.Slice) bool {
		writer, _ := s.Timeline.Write(slice.Instant)
		return len(slice.Logs) == 0 && (!o.flatten || writer.Action != timeline.DeltaCommit)
	}), err
}

// withSettledLogs keeps out of a version 6 plan the logs that a writer has deleted, or still may.
func withSettledLogs(ctx context.Context, s *state.State, live []view.Slice) ([]view.Slice, error) {
	busy, err := txn.MarkedGroups(ctx, s)
	live = slices.DeleteFunc(live, func(slice view.Slice) bool { return busy[slice.GroupID] })
	for i, slice := range live {
		live[i].Logs = slices.DeleteFunc(slice.Logs, func(log view.File) bool {
			_, err := s.Loc.Stat(ctx, slice.Key(log.Name))
			return errors.Is(s.Excuse(ctx, slice.GroupID, log.Name, err), view.ErrAbandoned)
		})
	}
	return live, err
}

// uncompacted returns the deltacommits since the last compaction was requested, with
// its time if it is still active, and the first of them that wrote a log.
func uncompacted(ctx context.Context, t *timeline.Timeline) (since string, commits []timeline.Instant, firstLog string, _ error) {
	for _, instant := range t.Instants() {
		if instant.Action.Final() == timeline.Commit {
			since = instant.Time
		}
	}
	commits = t.Select(func(i timeline.Instant) bool { return i.Action == timeline.DeltaCommit && i.Completed > since })
	for _, commit := range commits {
		metadata, err := t.Metadata(ctx, commit)
		if err != nil {
			return "", nil, "", err
		}
		for stat := range metadata.Stats() {
			if name, _ := view.ParseName(path.Base(stat.Path)); name.IsLog() {
				return since, commits, commit.Time, nil
			}
		}
	}
	return since, commits, "", nil
}

const defaultCompactionCommits = 5

func compactionIsDue(ctx context.Context, s *state.State) (bool, error) {
	trigger := s.Props.Compaction
	if trigger.Commits == 0 && trigger.Elapsed == 0 {
		trigger.Commits = defaultCompactionCommits
	}
	since, commits, firstLog, err := uncompacted(ctx, s.Timeline)
	if err != nil || firstLog == "" {
		return false, err
	}
	var cutoff string
	if trigger.Elapsed > 0 { // otherwise the timeline's zone need not be known
		cutoff, err = timeAgo(ctx, s, trigger.Elapsed)
	}
	enough := trigger.Commits > 0 && len(commits) >= trigger.Commits
	late := trigger.Elapsed > 0 && cmp.Or(since, commits[0].Time) <= cutoff
	return enough && late || !trigger.Both && (enough || late), err
}

func schedule(ctx context.Context, t *state.Table, o options) (result Result, err error) {
	// A first look lists the table, and usually finds nothing due, without the lock.
	if result.Slices, err = planCompaction(ctx, t.Last(), o); err != nil || len(result.Slices) == 0 || o.dryRun {
		return result, err
	}
	// Under the lock, the plan has every log that completed before its instant, and no other.
	err = txn.WithLock(ctx, t, func(ctx context.Context, l *txn.Locked) (err error) {
		if result.Slices, err = planCompaction(ctx, l.State, o); err != nil || len(result.Slices) == 0 {
			return err
		}
		if _, err := l.Rule(); err != nil {
			return err
		}
		plan := &timeline.CompactionPlan{Version: 2, Extra: map[string]string{}}
		for _, slice := range result.Slices {
			plan.Operations = append(plan.Operations, slice.CompactionOperation())
		}
		content, err := avrometa.Marshal(plan)
		if err != nil {
			return err
		}
		instant, err := l.Request(ctx, timeline.Compaction, content)
		if result.Instants = []timeline.Instant{instant}; err == nil {
			timeline.Remember(l.Timeline, instant, plan)
		}
		return err
	})
	return result, err
}

// slicesOf returns the slices that a compaction's plan names.
func slicesOf(ctx context.Context, s *state.State, planned timeline.Instant) ([]view.Slice, error) {
	plan, err := timeline.Read[timeline.CompactionPlan](ctx, s.Timeline, planned.In(timeline.Requested))
	if err != nil {
		return nil, err
	}
	inputs := make([]view.Slice, len(plan.Operations))
	for i, op := range plan.Operations {
		if err := view.CheckInside(s.Loc, s.Timeline.Key(planned.In(timeline.Requested)), op.Partition, append([]string{op.BaseFile}, op.LogFiles...)...); err != nil {
			return nil, err
		}
		slice := view.Slice{GroupID: view.GroupID{Partition: op.Partition, FileID: op.FileID}, Instant: op.BaseInstant}
		for _, name := range append([]string{op.BaseFile}, op.LogFiles...) {
			if name == "" {
				continue
			}
			parsed, _ := view.ParseName(path.Base(name))
			file, err := s.Loc.Stat(ctx, slice.Key(path.Base(name)))
			if err = s.Excuse(ctx, slice.GroupID, path.Base(name), err); errors.Is(err, view.ErrAbandoned) {
				continue
			} else if err != nil && !errors.Is(err, errs.NotFound) {
				return nil, err
			}
			if err != nil || parsed.FileID != op.FileID {
				return nil, errs.CorruptFile(s.Timeline.Key(planned), cmp.Or(err, errs.New(errs.Corrupt, "%s is not in file group %s", name, op.FileID)))
			}
			if entry := (view.File{Name: path.Base(name), Size: file.Size}); !parsed.IsLog() {
				slice.Base = entry
			} else if parsed.Extension == "" {
				slice.Logs = append(slice.Logs, entry)
			}
		}
		view.SortLogs(slice.Logs)
		inputs[i] = slice
	}
	return inputs, nil
}

func runCompaction(ctx context.Context, s *state.State, planned timeline.Instant, o options) (result Result, err error) {
	if o.dryRun {
		result.Slices, err = slicesOf(ctx, s, planned)
		return result, err
	}
	x, err := txn.Claim(ctx, s.Table, planned)
	if x == nil {
		return result, err
	}
	defer x.Abort(ctx)
	inputs, err := slicesOf(ctx, x.Start, planned)
	if err != nil {
		return result, err
	}
	out, err := o.runTasks(ctx, x, event.PhaseCompact, slices.Collect(slices.Chunk(inputs, 1)), nil, compactionsAtOnce(x.Start, inputs))
	if err != nil {
		return result, err
	}
	completed, err := out.Commit(ctx, out.Metadata(timeline.OpCompact, nil), txn.Intent{Shape: x.Start.Shape})
	if err != nil {
		return result, err
	}
	return Result{Instants: []timeline.Instant{completed}, Slices: inputs}, nil
}

// compactSlice is a copy-on-write rewrite whose edits come from the logs.
// compactionsAtOnce returns 0, for no limit of its own, unless the logs are large. A merge holds about thrice their size.
func compactionsAtOnce(s *state.State, inputs []view.Slice) int {
	largest := int64(1)
	for _, slice := range inputs {
		largest = max(largest, slice.Size()-slice.Base.Size)
	}
	if fitting := int(int64(s.Memory) / (3 * largest)); s.Props.Compaction.Tasks == 0 && fitting < 2*runtime.GOMAXPROCS(0) {
		return max(1, fitting)
	}
	return s.Props.Compaction.Tasks
}

func compactSlice(ctx context.Context, out *output.Output, slice view.Slice) error {
	old, err := out.Source.Open(ctx, slice)
	if err != nil {
		return err
	}
	changes, err := old.Changes(ctx, out.Source.Shape.Target.AllColumns())
	if err != nil {
		return err
	}
	edited, updates := len(changes.Positions), changes.Rows.Len()
	f, err := out.Rewrite(ctx, old, &changes.Edits, changes.Added.All())
	if err != nil {
		return err
	}
	f.Inserts, f.Updates, f.Deletes = int64(changes.Added.Len), int64(updates), int64(edited-updates)
	f.LogRecords, f.RecordsCompacted = int64(changes.Records), int64(edited+changes.Added.Len)
	f.LogFilesCompacted, f.LogBytesCompacted = int64(len(slice.Logs)), slice.Size()-slice.Base.Size
	return f.Finish(ctx)
}
