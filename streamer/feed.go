package streamer

import (
	"context"
	"iter"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/table"
)

// feed is a pipeline as the input of a write.
type feed struct {
	*pipeline
	table    *table.Table
	previous *flight
	ingested func(context.Context) error
}

// Ingested implements [rows.Gated].
func (f *feed) Ingested(ctx context.Context) error { return f.ingested(ctx) }

// DeclaredSchema implements [rows.Typed].
func (f *feed) DeclaredSchema(context.Context) (*schema.Schema, error) {
	if f.stored == nil {
		return nil, nil
	}
	return addable(f.stored, f.table.Config().Schema), nil
}

// Chunks implements [rows.Source].
func (f *feed) Chunks(ctx context.Context, want rows.Want) iter.Seq2[rows.Chunk, error] {
	if f.Unchanged != "" && len(f.table.Config().Key) > 0 {
		return f.withoutOrphans(ctx, want, f.cut(ctx, want))
	}
	return func(yield func(rows.Chunk, error) bool) {
		for c, err := range f.cut(ctx, want) {
			if !yield(func() (*rows.Input, error) { return c.convert(ctx) }, err) {
				return
			}
		}
	}
}

func (f *feed) cut(ctx context.Context, want rows.Want) iter.Seq2[*chunk, error] {
	return func(yield func(*chunk, error) bool) {
		for b, err := range f.batches(ctx) {
			if err != nil {
				yield(nil, err)
				return
			}
			total := int(b.Rows.NumRows())
			for from := 0; from < total; from += rows.ChunkRows {
				if !yield(&chunk{feed: f, want: want, batch: b, from: from, to: min(from+rows.ChunkRows, total)}, nil) {
					return
				}
			}
		}
	}
}

// chunk is a range of a batch's rows.
type chunk struct {
	*feed
	want     rows.Want
	batch    source.Batch
	from, to int

	values *column.Batch
	fields []schema.Field
	some   []int32 // the rows of values that are not bad
}

func (c *chunk) convert(ctx context.Context) (_ *rows.Input, err error) {
	if c.values, c.fields, err = rows.FromArrow(c.batch.Rows, c.from, c.to); err != nil {
		return nil, err
	}
	if c.some = column.Sequence(c.values.Len); c.rejects.isEnabled() {
		if c.some, err = c.sift(ctx, c.some); err != nil {
			return nil, err
		}
	}
	c.kept.Add(int64(len(c.some)))
	return c.input()
}

// input returns the rows that are not bad, for the writer.
func (c *chunk) input() (*rows.Input, error) {
	in, err := c.shape(c.some)
	where := func(row int) string { return c.origin(c.some[row]).Place }
	if fault, ok := rows.FaultOfRow(err); ok {
		fault.Where = where(int(fault.Row))
	}
	if err != nil {
		return nil, err
	}
	in.Where = where
	return in, nil
}

// shape converts some of the rows for the writer.
func (c *chunk) shape(kept []int32) (_ *rows.Input, err error) {
	values, fields := c.values, c.fields
	if len(kept) < values.Len {
		values = values.Take(kept)
	}
	flag := (&schema.Type{Fields: fields}).FieldIndex(source.DeletedField)
	var deletes []int32
	if c.Changelog && flag >= 0 {
		deletes = column.Where(values.Len, func(row int) bool { return rows.Value(values.Cols[flag], row) == true })
	}
	if c.target != nil {
		wanted := c.target.Fields()
		if flag >= 0 && !hasDeletes(c.target) {
			wanted = append(slices.Clip(wanted), fields[flag])
		}
		if values, err = rows.Project(values, fields, wanted); err != nil {
			return nil, err
		}
		fields = wanted
	}
	in, err := rows.Adapt(values, fields, c.want)
	if err == nil {
		in.Deletes = deletes
	}
	return in, err
}

// sift rejects the rows that the writer would refuse, and returns the others.
func (c *chunk) sift(ctx context.Context, some []int32) ([]int32, error) {
	return rows.Sift(some, func(some []int32) error {
		in, err := c.shape(some)
		if err != nil {
			return err
		}
		return c.want.Check(in)
	}, func(row int32, cause error) error {
		return c.reject(ctx, source.BadRecord{Record: c.origin(row), Err: cause})
	})
}

func (c *chunk) origin(row int32) source.Record { return c.batch.Origin(c.from + int(row)) }
