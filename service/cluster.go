package service

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/avrometa"
	"github.com/hudi-go/hudi/internal/basefile"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/event"
	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/output"
	"github.com/hudi-go/hudi/internal/spool"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/txn"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

const (
	sortColumnsKey  = "hoodie.clustering.plan.strategy.sort.columns"
	javaStrategy    = "org.apache.hudi.client.clustering.run.strategy.SparkSortAndSizeExecutionStrategy"
	defaultMinFiles = 8
)

// Cluster runs the clusterings that another engine has scheduled, then merges
// each partition's small files. A write to the same files wins over it, in which
// case it fails with a conflict and changes nothing.
func Cluster(ctx context.Context, t *state.Table, opts ...Option) (Result, error) {
	return cluster(ctx, t, optionsOf(opts))
}

func cluster(ctx context.Context, t *state.Table, o options) (result Result, _ error) {
	s, err := o.ready(ctx, t)
	if err != nil {
		return result, err
	}
	if !o.automatic && !o.dryRun {
		if result, err = o.runScheduledClusterings(ctx, s); err != nil {
			return result, err
		}
		if s, err = t.Refresh(ctx); err != nil {
			return result, err
		}
	}
	if o.sortBy == nil {
		o.sortBy = s.Props.Clustering.SortBy
	}
	groups, err := planClustering(ctx, s, o)
	if err != nil || len(groups) == 0 || o.dryRun {
		result.Slices = append(result.Slices, slices.Concat(groups...)...)
		return result, err
	}
	x, err := txn.Begin(ctx, t, func(ctx context.Context, now *state.State) (_ timeline.Action, _ []byte, err error) {
		if groups, err = planClustering(ctx, now, o); err != nil || len(groups) == 0 {
			return "", nil, err
		}
		plan, err := avrometa.Marshal(clusteringPlanOf(now, groups, o.sortBy))
		if now.Timeline.Layout().Legacy {
			return timeline.ReplaceCommit, plan, err
		}
		return timeline.Clustering, plan, err
	})
	if x == nil {
		return result, err
	}
	done, err := o.runClustering(ctx, x, groups, o.sortBy)
	result.add(done)
	return result, err
}

func targetSize(s *state.State) (int64, error) {
	format, err := s.Format()
	if err != nil {
		return 0, err
	}
	return cmp.Or(s.Props.Clustering.TargetSize, format.MaxSize), nil
}

func smallSize(s *state.State, target int64) int64 {
	return cmp.Or(s.Props.Clustering.SmallSize, target/2)
}

// planClustering returns the sets of slices to merge.
func planClustering(ctx context.Context, s *state.State, o options) (groups [][]view.Slice, _ error) {
	if s.Bucketer() != nil && !o.automatic {
		return nil, errs.New(errs.Unsupported, "a table with a bucket index has one file group a bucket, and cannot be clustered")
	}
	if s.Schema == nil || s.Bucketer() != nil {
		return nil, nil
	}
	if _, err := sortPaths(s, o.sortBy); err != nil {
		return nil, err
	}
	target, err := targetSize(s)
	if err != nil {
		return nil, err
	}
	live, err := o.idleSlices(ctx, s)
	if !o.automatic && slices.ContainsFunc(live, func(slice view.Slice) bool { _, ok := slice.Bucket(); return ok }) && !s.Props.Settings.Created {
		return nil, errs.New(errs.Unsupported, "the table's files are those of a bucket index, and cannot be clustered")
	}
	live = slices.DeleteFunc(live, func(slice view.Slice) bool {
		sortsAll := !o.automatic && len(o.sortBy) > 0
		return slice.Size() >= smallSize(s, target) && !sortsAll
	})
	switch {
	case !o.automatic && len(o.sortBy) > 0:
		return likeSized(live, 1, 0), err
	case !o.automatic:
		return likeSized(live, 2, 0), err
	}
	// By itself it merges only files of a like size, so that a row is rewritten a few times in its life, not at every round.
	enough := cmp.Or(s.Props.Clustering.MinFiles, defaultMinFiles)
	if groups = likeSized(live, enough, 3); len(groups) > 0 || s.Props.Clustering.MinFiles != 0 {
		return groups, err
	}
	// Files that have stopped changing can merge sooner, since the retention will not keep several versions of the result.
	settled := slices.DeleteFunc(live, func(slice view.Slice) bool { return len(slice.Logs) > 0 || !s.Timeline.IsArchived(slice.Instant) })
	return likeSized(settled, enough/2, 2), err
}

// likeSized returns the sets of at least enough slices that share a partition, and sizes within a factor of 2 to the given power, unless that is 0.
func likeSized(live []view.Slice, enough, power int) (groups [][]view.Slice) {
	type class struct {
		partition string
		tier      int
	}
	classes := map[class][]view.Slice{}
	for _, slice := range live {
		c := class{partition: slice.Partition}
		if power > 0 {
			c.tier = bits.Len64(uint64(slice.Size())>>18) / power
		}
		classes[c] = append(classes[c], slice)
	}
	for _, c := range slices.SortedFunc(maps.Keys(classes), func(a, b class) int { return cmp.Or(cmp.Compare(a.partition, b.partition), a.tier-b.tier) }) {
		if members := classes[c]; len(members) >= enough {
			// Oldest first, which keeps rows that arrived together near each other.
			slices.SortStableFunc(members, func(a, b view.Slice) int { return cmp.Compare(a.Instant, b.Instant) })
			groups = append(groups, members)
		}
	}
	return groups
}

func sortPaths(s *state.State, fields []string) (paths [][]int, _ error) {
	for _, name := range fields {
		path, t := s.Target.Row.Find(name)
		if t == nil || t.Nested() || path[0] == meta.FileName {
			return nil, errs.New(errs.Invalid, "the table has no scalar field %q to sort by", name)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func clusteringPlanOf(s *state.State, groups [][]view.Slice, sortBy []string) *timeline.RequestedReplaceMetadata {
	target, _ := targetSize(s) // planning has just used it
	plan := &timeline.ClusteringPlan{
		Version: 1, PreserveMetadata: true, Extra: map[string]string{txn.YieldsKey: "true"},
		Strategy: &timeline.ClusteringStrategy{Class: javaStrategy, Parameters: map[string]string{}, Version: 1},
	}
	if len(sortBy) > 0 {
		plan.Strategy.Parameters[sortColumnsKey] = strings.Join(sortBy, ",")
	}
	for _, inputs := range groups {
		group := timeline.ClusteringGroup{Metrics: view.Metrics(inputs...), Outputs: int32(1 + sizeOf(inputs)/target), Extra: map[string]string{}, Version: 1}
		for _, slice := range inputs {
			info := timeline.SliceInfo{FileID: slice.FileID, Partition: slice.Partition, LogFiles: []string{}, Version: 1}
			if slice.HasBase() {
				info.BaseFile = s.Loc.Absolute(slice.Key(slice.Base.Name))
			}
			for _, log := range slice.Logs {
				info.LogFiles = append(info.LogFiles, s.Loc.Absolute(slice.Key(log.Name)))
			}
			group.Slices = append(group.Slices, info)
		}
		plan.Groups = append(plan.Groups, group)
	}
	return &timeline.RequestedReplaceMetadata{Operation: timeline.OpCluster, Plan: plan, Extra: map[string]string{}, Version: 1}
}

func (o options) runScheduledClusterings(ctx context.Context, s *state.State) (result Result, _ error) {
	for _, instant := range slices.Concat(pending(s.Timeline, timeline.Clustering), pending(s.Timeline, timeline.ReplaceCommit)) {
		plan, err := txn.ClusteringPlan(ctx, s.Timeline, instant)
		if err != nil {
			return result, err
		}
		if plan == nil || plan.Extra[txn.YieldsKey] != "" {
			continue
		}
		done, err := o.runScheduledClustering(ctx, s.Table, instant, plan)
		if result.add(done); err != nil {
			return result, err
		}
	}
	return result, nil
}

// runScheduledClustering takes the plan's file groups as they are now, not the paths that it lists.
func (o options) runScheduledClustering(ctx context.Context, t *state.Table, instant timeline.Instant, plan *timeline.ClusteringPlan) (Result, error) {
	x, err := txn.Claim(ctx, t, instant)
	if x == nil {
		return Result{}, err
	}
	defer x.Abort(ctx)
	var groups [][]view.Slice
	for _, group := range plan.Groups {
		byPartition := map[string][]view.Slice{}
		for _, info := range group.Slices {
			files := append([]string{info.BaseFile}, info.LogFiles...)
			if err := view.CheckInside(t.Loc, x.Start.Timeline.Key(instant.In(timeline.Requested)), info.Partition, files...); err != nil {
				return Result{}, err
			}
			live, err := x.Start.Slices(ctx, view.Horizon{}, info.Partition)
			if err != nil {
				return Result{}, err
			}
			live = slices.DeleteFunc(live, func(slice view.Slice) bool { return slice.FileID != info.FileID })
			if len(live) > 0 {
				byPartition[info.Partition] = append(byPartition[info.Partition], live...)
			}
		}
		groups = slices.AppendSeq(groups, maps.Values(byPartition))
	}
	parameters := cmp.Or(plan.Strategy, &timeline.ClusteringStrategy{}).Parameters
	return o.runClustering(ctx, x, groups, strings.FieldsFunc(parameters[sortColumnsKey], func(r rune) bool { return r == ',' || r == ' ' }))
}

func (o options) runClustering(ctx context.Context, x *txn.Txn, groups [][]view.Slice, sortBy []string) (Result, error) {
	defer x.Abort(ctx)
	s, inputs := x.Start, slices.Concat(groups...)
	const jobsAtOnce = 2 // each reads ahead on every core already
	out, err := o.runTasks(ctx, x, event.PhaseCluster, groups, sortBy, jobsAtOnce)
	if err != nil {
		return Result{}, err
	}
	metadata := out.Metadata(timeline.OpCluster, nil)
	metadata.Replaced = map[string][]string{}
	for _, slice := range inputs {
		metadata.Replaced[slice.Partition] = append(metadata.Replaced[slice.Partition], slice.FileID)
	}
	completed, err := out.Commit(ctx, metadata, txn.Intent{Shape: s.Shape})
	if err != nil {
		return Result{}, err
	}
	return Result{Instants: []timeline.Instant{completed}, Slices: inputs}, nil
}

// mergeSlices writes the rows of some slices of one partition to new file groups. The rows keep their commit times.
func mergeSlices(ctx context.Context, out *output.Output, inputs []view.Slice, by [][]int) error {
	spans := func(yield func(column.Span, error) bool) {
		for batch, err := range out.Source.Scan(ctx, inputs, fileslice.Scan{Columns: out.Source.Shape.Target.AllColumns(), Frugal: true}) {
			if err != nil {
				yield(column.Span{}, err)
			} else if !yield(batch.All(), nil) {
				return
			}
		}
	}
	if len(by) > 0 {
		spans = spool.Sort(spans, by, out.Start.Share(3))
	}
	encode := func(spans []column.Span) *basefile.Group { return out.Format.Encode(spans, basefile.Stamp{}) }
	files := 0
	return output.Fill(ctx, out.Encoded(ctx, out.Format.Groups(spans), encode), false, func(*basefile.Group) (*output.File, error) {
		files++
		return out.NewNamedGroup(ctx, inputs[0].Partition, fmt.Sprint(inputs[0].Key(inputs[0].FileID), " ", files))
	})
}
