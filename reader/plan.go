package reader

import (
	"context"
	"slices"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/internal/basefile"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/metaindex"
	"github.com/hudi-go/hudi/internal/predicate"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/schema"
)

// query is a read with its options checked against the schema.
type query struct {
	options
	fileslice.Scan
	snapshot *Snapshot
	shape    *state.Shape
	fields   []schema.Field // of the result
}

func (s *Snapshot) bind(opts []Option) (*query, error) {
	var o options
	for _, opt := range opts {
		if opt != nil {
			opt(&o)
		}
	}
	q, err := s.bindTo(s.shape, o)
	if err != nil && s.shape != s.state.Shape {
		// A field that was added since reads as null.
		return s.bindTo(s.state.Shape, o)
	}
	return q, err
}

func (s *Snapshot) bindTo(shape *state.Shape, o options) (_ *query, err error) {
	q := &query{options: o, snapshot: s, shape: shape}
	q.Incremental = !predicate.KeepsAll(s.written)
	row := shape.Target.Row
	for c := range row.Fields {
		if c < meta.Count && o.meta || c >= meta.Count && o.columns == nil {
			q.Columns = append(q.Columns, c)
		}
	}
	if shape.Schema == nil {
		return q, nil
	}
	for _, name := range o.columns {
		c := row.FieldIndex(name)
		if c < 0 {
			return nil, errs.New(errs.SchemaMismatch, "the table has no column %q", name)
		}
		if !slices.Contains(q.Columns, c) {
			q.Columns = append(q.Columns, c)
		}
	}
	for _, c := range q.Columns {
		q.fields = append(q.fields, row.Fields[c])
	}
	if o.byKey {
		set := new(column.Set)
		set.Reset(0, len(o.keys))
		for _, key := range o.keys {
			set.Insert(column.View(key))
		}
		q.Keys = basefile.NewKeys(set)
	}
	q.Filter, err = predicate.Bind(filter.And(append(slices.Clip(o.where), s.written)...), row)
	return q, err
}

// Plan returns the file slices that a read with the same options would open.
// Each can be read by itself, with [Only].
func (s *Snapshot) Plan(ctx context.Context, opts ...Option) ([]FileSlice, error) {
	q, err := s.bind(opts)
	if err != nil {
		return nil, err
	}
	return q.plan(ctx)
}

func (q *query) plan(ctx context.Context) (found []FileSlice, err error) {
	if found = slices.Clone(q.slices); !q.planned && q.shape.Schema != nil && (!q.byKey || len(q.keys) > 0) {
		found, err = q.candidates(ctx)
	}
	for i := 0; q.readOptimized && i < len(found); i++ {
		found[i].Logs = nil
	}
	if found = slices.DeleteFunc(found, func(slice FileSlice) bool { return len(slice.Files()) == 0 }); err != nil || q.planned {
		return found, err
	}
	return metaindex.Skip(ctx, fileslice.Source{State: q.snapshot.state, Shape: q.shape}, found, q.Filter)
}

func (q *query) candidates(ctx context.Context) ([]FileSlice, error) {
	s := q.snapshot
	request := view.Query{Horizon: s.horizon, KeepPartition: q.partitionFilter(), KeepGroup: q.groupFilter()}
	if s.touched != nil {
		request = request.Of(s.touched)
	}
	// The record index knows only where each key is now.
	if q.byKey && q.shape.Props.Index.Type == config.RecordIndex && s.horizon == (view.Horizon{}) && !q.readOptimized {
		located, known, err := metaindex.Locate(ctx, s.state, &q.Keys.Values)
		if err != nil {
			return nil, err
		}
		holders := map[view.GroupID]bool{}
		for id := range located {
			holders[id] = true
		}
		if known {
			request = request.Of(holders)
		}
	}
	return s.state.Retained(ctx, request)
}

func (q *query) groupFilter() func(view.GroupID) bool {
	var buckets map[int]bool
	// Only on our own tables is it certain that the bucket count is the one that was used.
	if bucketer := q.shape.Bucketer(); q.byKey && bucketer != nil && q.shape.Props.Settings.Created {
		buckets = map[int]bool{}
		for _, key := range q.keys {
			buckets[bucketer.Bucket(column.View(key))] = true
		}
	}
	return func(id view.GroupID) bool {
		bucket, _ := id.Bucket()
		return buckets == nil || buckets[bucket]
	}
}

// partitionFilter treats a partition as one zone whose bounds come from its path.
func (q *query) partitionFilter() func(string) bool {
	keys, err := q.shape.Keys()
	if q.Filter == nil || err != nil {
		return nil
	}
	return func(partition string) bool {
		return q.Filter.MayKeep(func(path []int) (column.Bounds, bool) {
			values := q.valuesIn(keys, partition, path)
			if values == nil {
				return column.Bounds{}, false
			}
			return column.EachRow(values).Total(), true
		})
	}
}

// valuesIn returns every value that a field can have in a partition, or nil if its path does not tell.
func (q *query) valuesIn(keys *keygen.Generator, partition string, path []int) *column.Vector {
	if path[0] == meta.PartitionPath && q.shape.Props.HasMetaFields() {
		return column.Repeat(meta.Text, partition, 1)
	}
	for i, name := range q.shape.Props.Partition {
		if own, _ := q.shape.Target.Row.Find(name); slices.Equal(own, path) {
			return keys.PartitionValues(partition)[i]
		}
	}
	return nil
}
