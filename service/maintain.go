package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/event"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/txn"
	"github.com/hudi-go/hudi/timeline"
)

// modesOf returns when compaction, clustering, and cleaning with archival, run.
func modesOf(s *state.State) [3]config.Mode {
	p := s.Props
	modes := [3]config.Mode{cmp.Or(p.Compaction.Mode, config.Inline), cmp.Or(p.Clustering.Mode, config.Inline), cmp.Or(p.Retention.Mode, config.Inline)}
	if p.Clustering.Mode == "" && !p.Settings.Created {
		modes[1] = config.Manual
	}
	if _, allowed := (options{}).retentionOf(s); !allowed {
		modes[2] = config.Manual
	}
	return modes
}

// RunsIn reports whether any of the table's services has the given mode.
func RunsIn(s *state.State, mode config.Mode) bool {
	modes := modesOf(s)
	return slices.Contains(modes[:], mode) || mode == config.Inline && s.Meta.IsDue(s.Props)
}

// RunDue runs the services of the given mode that are due after some commits to
// the given partitions. One that fails does not stop the others.
func RunDue(ctx context.Context, t *state.Table, mode config.Mode, partitions []string) (failures error) {
	s, err := t.Refresh(ctx)
	if err != nil {
		return err
	}
	modes := modesOf(s)
	run := func(name event.Service, service func(context.Context, *state.Table, options) (Result, error), o options) {
		o.automatic = true
		result, err := o.reported(t, name, func() (Result, error) { return service(ctx, t, o) })
		if len(result.Instants)+len(result.Removed) > 0 && err == nil {
			t.Logger.InfoContext(ctx, string(name)+" done", "slices", len(result.Slices), "files", len(result.Files), "instants", len(result.Removed))
			_, err = t.Refresh(ctx)
		}
		// A writer came first, and the service will be due again.
		if err != nil && !errors.Is(err, errs.Conflict) {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", name, err))
		}
	}
	if modes[0] == mode {
		run(event.ServiceCompact, compact, options{})
	}
	if modes[1] == mode && len(partitions) > 0 {
		run(event.ServiceCluster, cluster, options{partitions: partitions})
	}
	if mode == config.Inline && t.Meta.IsDue(s.Props) {
		run(event.ServiceCompactMetadata, func(ctx context.Context, t *state.Table, _ options) (Result, error) {
			return Result{}, txn.WithLock(ctx, t, maintainMetadata)
		}, options{})
	}
	if modes[2] == mode {
		if cleanIsDue(t.Last()) || cleanHasStopped(ctx, t.Last()) {
			run(event.ServiceClean, clean, options{})
		}
		run(event.ServiceArchive, archive, options{})
	}
	return failures
}

// cleanHasStopped reports whether a clean has been pending for longer than a writer may be silent.
func cleanHasStopped(ctx context.Context, s *state.State) bool {
	unfinished := pending(s.Timeline, timeline.Clean)
	if len(unfinished) == 0 {
		return false
	}
	limit, err := timeAgo(ctx, s, s.WriterTimeout)
	return err != nil || unfinished[0].Time < limit // the clean reports the error
}

// cleanIsDue spreads the cost of a clean over several commits, while history stays within half as much again as is asked for.
func cleanIsDue(s *state.State) bool {
	retention, _ := options{}.retentionOf(s)
	since, compacted := 0, false
	for _, instant := range s.Timeline.Instants() {
		if instant.Action == timeline.Clean && instant.IsCompleted() {
			since = 0
		} else if instant.Action.WritesData() && instant.IsCompleted() {
			since, compacted = since+1, instant.Action == timeline.Compaction
		}
	}
	every := min(max(retention.Commits/2, 1), 5)
	return since%every == 0 || compacted && since > every
}
