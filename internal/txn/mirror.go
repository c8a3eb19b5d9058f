package txn

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/metaindex"
	"github.com/hudi-go/hudi/internal/metatable"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// Mirror commits an instant's effect to the metadata table, if there is one. That comes just before the instant completes.
func (l *Locked) Mirror(ctx context.Context, shape *state.Shape, time string, fill func(*metaindex.Update) error) error {
	if len(l.Props.Indexes()) == 0 {
		return nil
	}
	return l.Mend(ctx, metaindex.Mirror(ctx, fileslice.Source{State: l.State, Shape: shape}, l, time, fill))
}

// Mend returns an error, unless it says that the metadata table is damaged or gone. That is then left for the next write to rebuild.
func (l *Locked) Mend(ctx context.Context, err error) error {
	if !errors.Is(err, metaindex.ErrGone) && !metatable.IsDamage(err) {
		return err
	}
	l.Logger.WarnContext(ctx, "the metadata table will be rebuilt", "cause", err)
	return l.Invalidate(ctx)
}

// unmirror removes a pending instant's effect from the metadata table.
func unmirror(ctx context.Context, s *state.State, confirm func(context.Context) error, time string) error {
	if len(s.Props.Indexes()) == 0 {
		return nil
	}
	snapshot, err := s.Meta.Load(ctx, s.Props, s.Timeline, s.Props.Indexes()...)
	if err != nil || !snapshot.Has(time) {
		return err
	}
	if err := confirm(ctx); err != nil {
		return err
	}
	return snapshot.Undo(ctx, time)
}

// mirrorRollback lists the logs that a version 6 rollback added.
func (l *Locked) mirrorRollback(ctx context.Context, result *timeline.RollbackMetadata) error {
	added := map[string][]view.File{}
	for partition, undone := range result.Partitions {
		for log, size := range undone.RollbackLogs {
			added[partition] = append(added[partition], view.File{Name: path.Base(log), Size: size})
		}
	}
	if len(added) == 0 {
		return unmirror(ctx, l.State, l.Confirm, result.Time) // Java may have begun this rollback, and listed logs that are now deleted
	}
	return l.Mirror(ctx, l.Shape, result.Time, func(u *metaindex.Update) error { return u.List(added) })
}

// Invalidate takes the metadata table out of force, and deletes it, for BuildIndexes to bring back.
func (l *Locked) Invalidate(ctx context.Context) error {
	names := l.Props.Indexes()
	if len(names) == 0 {
		return nil
	}
	_, defined := l.Props.DefinitionsKey()
	changed := l.Props.WithSettings(func(s *props.Settings) { s.Rebuilding, s.Rebuilds = names, s.Rebuilds+1 })
	if err := l.Save(ctx, changed.WithIndexes(nil, nil, defined)); err != nil {
		return err
	}
	return l.Meta.Remove(ctx, "")
}

func lacksIndexes(s *state.State) bool {
	p := s.Props
	return len(p.Settings.Rebuilding) > 0 || metaindex.KeysAreStale(s) || slices.ContainsFunc(p.WantedIndexes(), func(name string) bool { return !p.HasIndex(name) })
}

// BuildIndexes builds the whole metadata table anew if it lacks a partition that is wanted.
// With uniqueKeys, a record index refuses a key that is in two file groups.
func (l *Locked) BuildIndexes(ctx context.Context, uniqueKeys bool) error {
	if !lacksIndexes(l.State) {
		return nil
	}
	if err := l.CheckBuildable(); err != nil {
		return err
	}
	if err := l.Invalidate(ctx); err != nil {
		return err
	}
	names := l.Props.WantedIndexes()
	defined, err := metaindex.Build(ctx, l.State, l, names, uniqueKeys)
	if err == nil {
		err = l.Save(ctx, l.Props.WithIndexes(names, nil, defined))
	}
	restored := metaindex.LastRestore(l.Timeline)
	if err != nil || l.Props.Settings.Rebuilding == nil && restored <= l.Props.Settings.Restored {
		return err
	}
	return l.Save(ctx, l.Props.WithSettings(func(s *props.Settings) { s.Rebuilding, s.Restored = nil, restored }))
}

// mayBuild reports whether a write should first build an index. It can do without one, so a failure is not repeated.
func mayBuild(s *state.State) bool { return lacksIndexes(s) && !s.BuildFailed.Load() }

func (l *Locked) buildForWrite(ctx context.Context) error {
	if !mayBuild(l.State) || l.CheckBuildable() != nil {
		return nil
	}
	err := l.BuildIndexes(ctx, false)
	if errors.Is(err, errs.Corrupt) || errors.Is(err, errs.Invalid) || errors.Is(err, errs.Unsupported) {
		l.Logger.ErrorContext(ctx, "the metadata table was not built", "error", err)
		l.BuildFailed.Store(true)
		return nil
	}
	return err
}

var errLogging = errs.New(errs.Conflict, "a write is under way, whose version 6 logs cannot be told from committed ones: build the metadata table when it has ended")

// CheckBuildable fails while the table's files cannot be listed for a metadata table.
func (l *Locked) CheckBuildable() error {
	isLogging := func(i timeline.Instant) bool { return i.Action == timeline.DeltaCommit && !i.IsCompleted() }
	if l.Timeline.Layout().Legacy && slices.ContainsFunc(l.Timeline.Instants(), isLogging) {
		return errLogging
	}
	return nil
}
