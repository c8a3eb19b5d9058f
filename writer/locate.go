package writer

import (
	"context"
	"runtime"
	"slices"

	"github.com/hudi-go/hudi/index"
	"github.com/hudi-go/hudi/internal/basefile"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/merge"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/output"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/predicate"
	"github.com/hudi-go/hudi/internal/spool"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// locateAll decides what each key of the input does: which stored row it replaces or deletes, or that it is new.
func (a *attempt) locateAll(ctx context.Context) error {
	input := a.input
	if !predicate.KeepsAll(a.Where) {
		input = spool.New[destination](a.table.Share(3))
		defer input.Close()
		if err := a.spoolMatches(ctx, input); err != nil {
			return err
		}
	}
	bins := input.Keys()
	workers := min(len(bins), runtime.GOMAXPROCS(0)+1, 8)
	return parallel.Each(ctx, len(bins), workers, func(ctx context.Context, i int) error {
		spans := input.Spans(bins[i])
		if input == a.input {
			spans = a.spooled(spans)
		}
		_, bytes := input.Size(bins[i])
		// A shard is held about twice: as it came, and merged.
		for shard, err := range spool.Shards(spans, meta.RecordKey, 1+bytes/max(1, a.table.Memory/(6*workers)), a.table.Share(24)) {
			if err == nil {
				err = a.locate(ctx, bins[i], versionsOf(shard, a.width))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// spoolMatches makes a delete of each row that matches the request's filter.
func (a *attempt) spoolMatches(ctx context.Context, into *spool.Spool[destination]) (err error) {
	if a.where, err = predicate.Bind(a.Where, a.shape.Target.Row); err != nil {
		return err
	}
	partitions, err := a.Start.Partitions(ctx)
	if err != nil {
		return err
	}
	for _, partition := range partitions {
		live, err := a.Start.Slices(ctx, view.Horizon{}, partition)
		if err != nil {
			return err
		}
		for batch, err := range a.Source.Scan(ctx, live, fileslice.Scan{Columns: []int{meta.RecordKey}, Filter: a.where}) {
			if err == nil {
				deletes := merge.Versions{Batch: batch, Ops: slices.Repeat([]merge.Op{merge.UnorderedDelete}, batch.Len)}
				err = into.Add(destination{partition: partition, bucket: output.NoBucket}, withOps(deletes).All(), false)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// sighting is what one slice holds of a shard's keys.
type sighting struct {
	view.Slice
	*fileslice.Found
}

func (a *attempt) locate(ctx context.Context, d destination, in merge.Versions) (err error) {
	set := new(column.Set)
	set.Reset(0, in.Len)
	keyOf := make([]int32, in.Len)
	set.InsertAll(&in.Cols[meta.RecordKey].Values, keyOf)
	r := &resolution{attempt: a, bin: d, in: a.rule.Fold(in, keyOf, set.Len()), overridden: a.rule.Overridden(in, keyOf, set.Len())}
	if err := r.followPartitionFields(r.in); err != nil {
		return err
	}

	var candidates []view.Slice
	if d.scope == ownPartition {
		candidates, err = a.Start.Slices(ctx, view.Horizon{}, d.partition)
	} else {
		candidates, err = a.Start.AllSlices(ctx, view.Horizon{})
	}
	if err != nil {
		return err
	}
	sightings, err := a.search(ctx, candidates, basefile.NewKeys(set))
	if err != nil {
		return err
	}
	return r.resolve(sightings)
}

// search asks the index which slices may hold the keys, and then those slices.
func (a *attempt) search(ctx context.Context, candidates []view.Slice, keys *basefile.Keys) ([]sighting, error) {
	if len(candidates) == 0 {
		return nil, nil
	}
	finder := a.index
	if finder == nil {
		finder = index.For(a.shape.Props.Index.Type)
	}
	matches, err := finder.Locate(ctx, index.NewSearch(a.Source, slices.Clone(candidates), keys))
	if err != nil {
		return nil, err
	}
	if matches, err = onePerSlice(matches, len(candidates), keys.Len()); err != nil {
		return nil, err
	}
	columns := slices.Concat(a.rule.OrderingColumns(), a.where.Columns())
	if a.rule.Combines() && a.Operation == timeline.OpUpsert {
		columns = a.shape.Target.AllColumns()
	}
	sightings := make([]sighting, len(matches))
	return sightings, parallel.Each(ctx, len(matches), runtime.GOMAXPROCS(0)+1, func(ctx context.Context, i int) error {
		match, likely := matches[i], keys
		if len(match.Keys) > 0 {
			likely = keys.Narrow(match.Keys)
		}
		r, err := a.Source.Open(ctx, candidates[match.Slice])
		if err != nil {
			return err
		}
		sightings[i].Slice = r.Slice
		sightings[i].Found, err = r.Find(ctx, likely, columns, match.Keys != nil && len(match.Keys) == 0)
		return err
	})
}

// onePerSlice checks what an index returned, and joins the matches that name the same slice.
func onePerSlice(matches []index.Match, sliceCount, keyCount int) (joined []index.Match, _ error) {
	place := map[int]int{}
	for _, m := range matches {
		if m.Slice < 0 || m.Slice >= sliceCount || slices.ContainsFunc(m.Keys, func(key int32) bool { return key < 0 || int(key) >= keyCount }) {
			return nil, errs.New(errs.Invalid, "the index named a slice or a key that is not in its search")
		}
		switch at, seen := place[m.Slice]; {
		case !seen:
			place[m.Slice], joined = len(joined), append(joined, index.Match{Slice: m.Slice, Keys: slices.Clip(m.Keys)})
		case m.Keys == nil || joined[at].Keys == nil:
			joined[at].Keys = nil
		default:
			joined[at].Keys = append(joined[at].Keys, m.Keys...)
		}
	}
	return joined, nil
}
