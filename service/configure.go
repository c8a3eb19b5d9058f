package service

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/txn"
)

// Configure changes a table's settings. Before a merge-on-read table becomes copy-on-write, it is compacted.
func Configure(ctx context.Context, t *state.Table, change func(*config.Config)) error {
	changed := func(s *state.State) (*props.Table, error) {
		c := s.Props.Cloned()
		if change(&c); s.Schema == nil {
			return s.Props.Changed(c, nil)
		}
		return s.Props.Changed(c, s.Schema.Row())
	}
	s, err := t.Refresh(ctx)
	if err != nil {
		return err
	}
	wanted, err := changed(s)
	if err != nil {
		return err
	}
	// Spark takes no notice of deltacommits on a copy-on-write table, so their base files are rewritten too.
	flatten := options{flatten: true}
	flattens := s.Props.Type == config.MergeOnRead && wanted.Type == config.CopyOnWrite
	if flattens {
		if _, err := compact(ctx, t, flatten); err != nil {
			return err
		}
	}
	return txn.WithLock(ctx, t, func(ctx context.Context, l *txn.Locked) (err error) {
		if l.Props != s.Props {
			if wanted, err = changed(l.State); err != nil {
				return err
			}
		}
		if l.Props.Type != wanted.Type && wanted.Type == config.CopyOnWrite {
			left, err := planCompaction(ctx, l.State, flatten)
			if _, busy := oldestPending(l.Timeline); err != nil || busy || len(left) > 0 {
				return cmp.Or(err, errs.New(errs.Conflict, "the table is being written: stop its writers before making it copy-on-write"))
			}
		}
		return changeSettings(ctx, l, wanted)
	})
}

// changeSettings saves settings, and builds or drops the indexes that they add or no longer ask for.
func changeSettings(ctx context.Context, l *txn.Locked, changed *props.Table) error {
	before := l.Props
	if err := l.Save(ctx, changed); err != nil {
		return err
	}
	for _, name := range before.WantedIndexes() {
		if !slices.Contains(l.Props.WantedIndexes(), name) {
			if err := dropIndex(ctx, l, name); err != nil {
				return err
			}
		}
	}
	turnsGlobal := changed.Index.Type == config.RecordIndex && !before.HasIndex(props.RecordIndex) && before.Index.Type != config.RecordIndex
	if l.CheckBuildable() != nil && !turnsGlobal {
		return nil // a later write will
	}
	err := l.BuildIndexes(ctx, turnsGlobal)
	if err == nil || errors.Is(err, errs.LockLost) {
		return err
	}
	old := l.Props.Cloned()
	old.Index, old.Metadata = before.Index, before.Metadata
	restored, restoreErr := l.Props.Changed(old, nil)
	if restoreErr == nil {
		restoreErr = l.Save(ctx, restored)
	}
	return errors.Join(err, restoreErr)
}
