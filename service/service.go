// Package service keeps a table small and fast: compaction, clustering, cleaning,
// archival, savepoints and restore. Each has a planner, which only looks, and an
// executor, which can be repeated after a crash. Programs run them through package table.
package service

import (
	"context"
	"slices"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/txn"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/reader"
	"github.com/hudi-go/hudi/timeline"
)

// Result is what a service did or, in a dry run, would do.
type Result struct {
	// Instants are those that it added to the timeline. There are none if it found nothing to do.
	Instants []timeline.Instant `json:"instants,omitempty"`
	// Slices are the inputs of a compaction or a clustering.
	Slices []reader.FileSlice `json:"slices,omitempty"`
	// Files are the paths that a clean deletes, or that a savepoint protects.
	Files []string `json:"files,omitempty"`
	// Removed are the instants that are archived, or that a restore undoes.
	Removed []timeline.Instant `json:"removed,omitempty"`
}

func (r *Result) add(other Result) {
	r.Instants, r.Slices = append(r.Instants, other.Instants...), append(r.Slices, other.Slices...)
	r.Files, r.Removed = append(r.Files, other.Files...), append(r.Removed, other.Removed...)
}

// Option adjusts a service.
type Option func(*options)

type options struct {
	dryRun     bool
	partitions []string // nil for all
	sortBy     []string
	automatic  bool // do only what is due
	flatten    bool // also rewrite the base files that deltacommits wrote
	purging    bool // erase what consumers and change logs would keep
	retention  *config.Retention
	runner     Runner // nil runs tasks in this process
	atOnce     int
}

// DryRun reports what the service would do, and changes nothing.
func DryRun() Option { return func(o *options) { o.dryRun = true } }

// InPartitions limits compaction or clustering to the partitions with these paths.
func InPartitions(paths ...string) Option {
	return func(o *options) { o.partitions = append([]string{}, paths...) }
}

// ClusterBy sorts the rows that a clustering writes by these fields, whatever the table's settings say.
func ClusterBy(fields ...string) Option { return func(o *options) { o.sortBy = fields } }

// Retain cleans or archives with this retention, whatever the table's settings say.
func Retain(r config.Retention) Option { return func(o *options) { o.retention = &r } }

func optionsOf(opts []Option) (o options) {
	for _, opt := range opts {
		if opt != nil {
			opt(&o)
		}
	}
	return o
}

// idleSlices returns the live slices of the chosen partitions that no pending plan holds.
func (o options) idleSlices(ctx context.Context, s *state.State) (live []view.Slice, err error) {
	partitions := slices.Compact(slices.Sorted(slices.Values(o.partitions)))
	if o.partitions == nil {
		live, err = s.AllSlices(ctx, view.Horizon{})
	} else {
		live, err = s.Slices(ctx, view.Horizon{}, partitions...)
	}
	if err != nil {
		return nil, err
	}
	for _, partition := range partitions {
		if !o.automatic && !slices.ContainsFunc(live, func(slice view.Slice) bool { return slice.Partition == partition }) {
			return nil, errs.New(errs.NotFound, "the table has no partition %q", partition)
		}
	}
	planned, err := txn.PendingPlans(ctx, s.Timeline)
	return slices.DeleteFunc(live, func(slice view.Slice) bool { _, held := planned[slice.GroupID]; return held }), err
}

// ready returns the current state, once the writes that died have been rolled back.
func (o options) ready(ctx context.Context, t *state.Table) (*state.State, error) {
	if o.automatic {
		return t.Last(), nil // the write before has just done both
	}
	s, err := t.Refresh(ctx)
	if err != nil || o.dryRun {
		return s, err
	}
	if err := txn.CheckWritable(s); err != nil {
		return nil, err
	}
	if err := txn.Recover(ctx, s); err != nil {
		return nil, err
	}
	return t.Last(), nil
}

func pending(t *timeline.Timeline, action timeline.Action) []timeline.Instant {
	return t.Select(func(i timeline.Instant) bool { return i.Action == action && !i.IsCompleted() })
}

func sizeOf(inputs []view.Slice) (bytes int64) {
	for _, slice := range inputs {
		bytes += slice.Size()
	}
	return bytes
}
