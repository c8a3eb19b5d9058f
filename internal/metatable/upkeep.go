package metatable

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"runtime"
	"slices"

	"github.com/hudi-go/hudi/internal/avrometa"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/hfile"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// IsDue reports whether, going by this process's last commit, the logs are to be compacted.
func (t *Table) IsDue(p *props.Table) bool {
	const usual = 10
	return len(p.Indexes()) > 0 && t.uncompacted.Load() >= int64(cmp.Or(p.Metadata.CompactEvery, usual))
}

// lastCompaction returns the time of the last that completed, or "".
func (s *Snapshot) lastCompaction() (time string) {
	for _, instant := range s.Timeline.Commits() {
		if instant.Action.Final() == timeline.Commit {
			time = instant.Time
		}
	}
	return time
}

func (s *Snapshot) commitsSinceCompaction() int {
	last := s.lastCompaction()
	return len(s.Timeline.Select(func(i timeline.Instant) bool { return i.Action == timeline.DeltaCommit && i.Completed > last }))
}

// Settle ends what a writer that died left pending, and reports whether there was any. The snapshot has every partition.
func (s *Snapshot) Settle(ctx context.Context, lock Lock) (changed bool, err error) {
	for _, instant := range s.Timeline.Instants() {
		_, mirrored := s.settled[instant.Time]
		if instant.IsCompleted() || !instant.Action.WritesData() || mirrored && instant.Action == timeline.DeltaCommit {
			continue
		}
		if err = lock.Confirm(ctx); err == nil && instant.Action == timeline.Compaction {
			err = s.runCompaction(ctx, lock, instant)
		} else if err == nil {
			err = s.Undo(ctx, instant.Time)
		}
		return true, err
	}
	return false, nil
}

// compactionTime returns "" while a compaction would take in, or hide, a commit that the data table may yet roll back.
func (s *Snapshot) compactionTime() (time string) {
	var last, lastCompleted string
	for _, instant := range s.Timeline.Commits() {
		if completed, mirrored := s.settled[instant.Time]; mirrored && !completed {
			return ""
		}
		if instant.Action.Final() == timeline.DeltaCommit {
			last, lastCompleted = instant.Time, max(lastCompleted, instant.Completed)
		}
	}
	for _, instant := range s.data.Instants() {
		// Hudi 0.15 cannot roll back an instant from before a compaction.
		if s.Timeline.Layout().Legacy && !instant.IsCompleted() && instant.Time <= last {
			return ""
		}
		time = max(time, instant.Completed)
	}
	// The last completion time is the one that no instant of the data table has, or will have.
	if _, taken := s.settled[time]; s.Timeline.Layout().Legacy {
		time = last + "001"
	} else if taken || time <= lastCompleted {
		return ""
	}
	if time <= s.lastCompaction() {
		return ""
	}
	return time
}

// Compact merges every log into a base file, if that is safe now. The snapshot has every partition, and is settled.
func (s *Snapshot) Compact(ctx context.Context, lock Lock) (done bool, _ error) {
	instant := timeline.Instant{Time: s.compactionTime(), Action: timeline.Compaction, State: timeline.Requested}
	if instant.Time == "" {
		return false, nil
	}
	plan := &timeline.CompactionPlan{Version: 2, Extra: map[string]string{}}
	for _, g := range s.allGroups() {
		// In version 8 the log of a commit that is under way goes to the next slice.
		g := g.Slice
		g.Logs = slices.DeleteFunc(slices.Clone(g.Logs), func(f view.File) bool { return !s.Timeline.Layout().Legacy && !s.counts(instantOf(f)) })
		// The list of files is rewritten even if it has no logs, since Hudi archives nothing until there has been a compaction.
		if len(g.Logs) > 0 || g.Partition == props.Files && g.HasBase() {
			g.Instant = cmp.Or(g.Instant, instantOf(g.Files()[0]))
			plan.Operations = append(plan.Operations, g.CompactionOperation())
		}
	}
	content, err := avrometa.Marshal(plan)
	if err != nil {
		return false, err
	}
	if err := lock.Publish(ctx, s.Timeline.Key(instant), content); err != nil {
		return false, err
	}
	timeline.Remember(s.Timeline, instant, plan)
	return true, s.runCompaction(ctx, lock, instant)
}

func (s *Snapshot) runCompaction(ctx context.Context, lock Lock, instant timeline.Instant) error {
	plan, err := timeline.Read[timeline.CompactionPlan](ctx, s.Timeline, instant.In(timeline.Requested))
	if err != nil {
		return err
	}
	w, err := s.begin(ctx, lock, instant)
	if err != nil {
		return err
	}
	err = parallel.Each(ctx, len(plan.Operations), 2*runtime.GOMAXPROCS(0), func(ctx context.Context, i int) error { return w.compactGroup(ctx, plan.Operations[i]) })
	if err == nil {
		err = w.complete(ctx, timeline.OpCompact, map[string]string{basesKey: s.keptBases(plan)})
	}
	if err == nil {
		s.uncompacted.Store(0)
	}
	return err
}

func (w *write) compactGroup(ctx context.Context, op timeline.CompactionOperation) error {
	groups := w.partitions[op.Partition]
	at := slices.IndexFunc(groups, func(g *group) bool { return g.FileID == op.FileID })
	if at < 0 {
		return nil // its partition has been dropped
	}
	slice, planned := view.Slice{GroupID: groups[at].GroupID, Instant: op.BaseInstant}, len(op.LogFiles)
	var leftovers []string
	for _, f := range groups[at].files {
		switch name, _ := view.ParseName(f.Name); {
		case f.Name == path.Base(op.BaseFile):
			slice.Base = f
		case slices.ContainsFunc(op.LogFiles, func(log string) bool { return path.Base(log) == f.Name }):
			slice.Logs = append(slice.Logs, f)
		case !name.IsLog() && name.Instant == w.instant.Time:
			leftovers = append(leftovers, keyOf(op.Partition, f.Name))
		}
	}
	if slice.HasBase() != (op.BaseFile != "") || len(slice.Logs) != planned && !w.Timeline.Layout().Legacy {
		return errs.CorruptFile(w.Timeline.Key(w.instant.In(timeline.Requested)), fmt.Errorf("it names files of %s that are missing", op.FileID))
	}
	if err := w.Loc.Delete(ctx, leftovers...); err != nil {
		return err
	}
	return w.createBase(ctx, slice, func(file *hfile.Writer) error {
		var value []byte
		return w.merge(ctx, slice, file, func(key []byte, v *version) error {
			if op.Partition == props.RecordIndex && len(v.value) > 0 && v.from.schema == w.Schema {
				file.Add(key, v.value)
				return nil
			}
			r, err := v.live()
			if r.Type != 0 {
				value = w.Schema.Append(value[:0], r)
				file.Add(key, value)
			}
			return err
		})
	})
}

// Clean deletes all but the last few slices, which readers may be in. Hudi also needs those of the
// time of a savepoint, and of the start of a write that it is running.
func (s *Snapshot) Clean(ctx context.Context) error {
	const keptSlices = 3
	holders := s.data.Select(func(i timeline.Instant) bool { return i.Action == timeline.Savepoint || i.State == timeline.Inflight })
	var doomed []string
	for _, g := range s.allGroups() {
		bases := s.bases(g)
		if len(holders) > 0 {
			bases = slices.DeleteFunc(bases, func(f view.File) bool { return instantOf(f) > holders[0].Time })
		}
		first := len(bases) - keptSlices
		for i := 0; first >= 0 && i < len(g.files); i++ {
			time, kept := instantOf(g.files[i]), instantOf(bases[first])
			if completed, mirrored := s.settled[time]; time < kept && g.files[i] != g.Base && !s.isLogAfter(g.files[i], kept) && (completed || !mirrored) {
				doomed = append(doomed, keyOf(g.Partition, g.files[i].Name))
			}
		}
	}
	return s.Loc.Delete(ctx, doomed...)
}

// CompactedUpTo returns the time of the first write of a timeline, the data table's or our own, that has not been compacted
// here. Hudi reads the blocks of active instants only, so archival must stop there. It reports false if there is none.
func (s *Snapshot) CompactedUpTo(t *timeline.Timeline) (string, bool) {
	last := s.lastCompaction()
	for _, instant := range t.Instants() {
		if instant.Action.WritesData() && (!instant.IsCompleted() || instant.Completed > last || instant.Time >= last) {
			return instant.Time, true
		}
	}
	return "", false
}
