package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/txn"
	"github.com/hudi-go/hudi/internal/view"
)

// Purge erases all of the table's history, so that the bytes of deleted and
// overwritten rows are in no file any more. Readers of older snapshots fail, and so do consumers that are behind.
func Purge(ctx context.Context, t *state.Table) (result Result, _ error) {
	s, err := options{}.ready(ctx, t)
	if err != nil {
		return result, err
	}
	if _, savepoints, err := savedFiles(ctx, s.Timeline); err != nil || len(savepoints) > 0 {
		return result, cmp.Or(err, errs.New(errs.Invalid, "savepoints %v keep old rows: delete them first", savepoints))
	}
	// A second clean takes what the first had to leave in retired groups.
	for _, step := range []func(context.Context, *state.Table, options) (Result, error){compact, clean, clean} {
		done, err := step(ctx, t, options{purging: true, retention: &config.Retention{FileVersions: 1}})
		if result.add(done); err != nil {
			return result, err
		}
	}
	return result, txn.WithLock(ctx, t, func(ctx context.Context, l *txn.Locked) error {
		if _, err := l.Sweep(ctx); err != nil {
			return err
		}
		if err := checkPurged(ctx, l.State); err != nil {
			return err
		}
		return rebuildMetadata(ctx, l) // whose old files have keys and bounds
	})
}

// checkPurged fails if anything remains but one base file for each live group.
func checkPurged(ctx context.Context, s *state.State) error {
	_, busy := oldestPending(s.Timeline)
	groups, err := s.AllGroups(ctx)
	busy = busy || slices.ContainsFunc(groups, func(g view.Group) bool {
		return len(g.Slices) > 1 || g.ReplacedAt != "" || len(g.Slices[0].Logs)+len(g.Slices[0].CDC) > 0
	})
	if err == nil && busy {
		return errs.New(errs.Conflict, "another write or service has kept old files: purge again when it has ended")
	}
	return err
}
