package reader

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
)

// batches yields the result, with the query's fields as columns.
func (q *query) batches(ctx context.Context) iter.Seq2[*column.Batch, error] {
	return func(yield func(*column.Batch, error) bool) {
		planned, err := q.plan(ctx)
		if err != nil {
			yield(nil, err)
			return
		}
		source := fileslice.Source{State: q.snapshot.state, Shape: q.shape, Horizon: q.snapshot.horizon}
		for stored, err := range source.Scan(ctx, planned, q.Scan) {
			if err != nil {
				yield(nil, q.explain(ctx, err))
				return
			}
			if !yield(q.result(stored), nil) {
				return
			}
		}
	}
}

// result returns the query's columns of a batch in the stored layout, which may be nil.
func (q *query) result(stored *column.Batch) *column.Batch {
	if stored == nil {
		return nil
	}
	out := &column.Batch{Len: stored.Len, Cols: make([]*column.Vector, len(q.Columns))}
	for i, c := range q.Columns {
		out.Cols[i] = stored.Cols[c]
	}
	return out
}

// explain tells a file that was cleaned during the read from one that should be there.
func (q *query) explain(ctx context.Context, err error) error {
	if !errors.Is(err, errs.NotFound) {
		return err
	}
	again := *q
	again.planned = false
	_, planErr := again.plan(ctx)
	return cmp.Or(planErr, missingFile(err))
}

// read binds the options when the iteration starts, so that any error is yielded.
func read[T any](s *Snapshot, opts []Option, convert func(q *query) iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		q, err := s.bind(opts)
		if err != nil {
			var zero T
			yield(zero, err)
			return
		}
		convert(q)(yield)
	}
}

// Fields returns the columns that a read with the same options would have.
func (s *Snapshot) Fields(opts ...Option) ([]schema.Field, error) {
	q, err := s.bind(opts)
	if err != nil {
		return nil, err
	}
	return q.fields, nil
}

// Arrow yields the rows as record batches, in no particular order. The batches
// are in garbage-collected memory: keep them as long as you like, and release them or not.
func (s *Snapshot) Arrow(ctx context.Context, opts ...Option) iter.Seq2[arrow.RecordBatch, error] {
	return read(s, opts, func(q *query) iter.Seq2[arrow.RecordBatch, error] {
		return func(yield func(arrow.RecordBatch, error) bool) {
			as := schema.New(q.fields...).Arrow()
			for batch, err := range q.batches(ctx) {
				if err != nil {
					yield(nil, err)
				} else if !yield(rows.ToArrow(batch, as), nil) {
					return
				}
			}
		}
	})
}

// Maps yields each row as a new map. A value is nil, bool, int32, int64, float32,
// float64, string (also for an enum or decimal), []byte, time.Time in UTC,
// time.Duration (for a time of day), []any or map[string]any.
func (s *Snapshot) Maps(ctx context.Context, opts ...Option) iter.Seq2[map[string]any, error] {
	return Scan[map[string]any](ctx, s, opts...)
}

// Scan yields each row as a T, a struct or a pointer to one, and reads only the
// columns that T has. A null needs a field that can hold it: a pointer, slice or map.
func Scan[T any](ctx context.Context, s *Snapshot, opts ...Option) iter.Seq2[T, error] {
	names, err := rows.ColumnsOf[T]()
	if err != nil {
		return func(yield func(T, error) bool) {
			var zero T
			yield(zero, err)
		}
	}
	return read(s, slices.Concat([]Option{Columns(names...)}, opts), func(q *query) iter.Seq2[T, error] {
		return rows.ToValues[T](q.batches(ctx), q.fields)
	})
}

// Get returns the row whose key fields have the given values. It fails with
// table.ErrNotFound if there is none, and with table.ErrInvalid if there are
// several, as there can be in different partitions: [Keys] reads them all.
func Get[T any](ctx context.Context, s *Snapshot, key ...any) (found T, err error) {
	keys, err := s.recordKeys(key)
	if err != nil {
		return found, err
	}
	count := 0
	for row, err := range Scan[T](ctx, s, Keys(keys...)) {
		if err != nil {
			return found, err
		}
		found, count = row, count+1
	}
	switch count {
	case 0:
		return found, errs.New(errs.NotFound, "no row has the key %q", keys[0])
	case 1:
		return found, nil
	}
	var zero T
	return zero, errs.New(errs.Invalid, "%d rows have the key %q: a key is unique only within its partition, unless Index.Global is set, and an insert can repeat it", count, keys[0])
}

// recordKeys returns both forms of the key where the table does not record which it uses.
func (s *Snapshot) recordKeys(values []any) (keys []string, _ error) {
	if s.shape.Schema == nil {
		return nil, errs.New(errs.NotFound, "the table is empty")
	}
	c := s.shape.Props.RecordKeyConfig()
	for len(keys) == 0 || len(keys) == 1 && s.shape.Props.Keys.SingleField == "" {
		generator, err := keygen.New(c, s.shape.Schema.Row())
		if err != nil {
			return nil, err
		}
		key, err := generator.KeyOf(values...)
		if err != nil {
			return nil, err
		}
		keys, c.BareSingleKey = append(keys, key), !c.BareSingleKey
	}
	return keys, nil
}
