package streamer

import (
	"context"
	"iter"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
)

// feed is a pipeline as the input of a write.
type feed struct {
	*pipeline
	current  *schema.Schema // the table's
	ingested func(context.Context) error
}

// Ingested implements [rows.Gated].
func (f *feed) Ingested(ctx context.Context) error { return f.ingested(ctx) }

// DeclaredSchema implements [rows.Typed].
func (f *feed) DeclaredSchema(context.Context) (*schema.Schema, error) {
	if f.stored == nil {
		return nil, nil
	}
	return addable(f.stored, f.current), nil
}

// Chunks implements [rows.Source].
func (f *feed) Chunks(ctx context.Context, want rows.Want) iter.Seq2[rows.Chunk, error] {
	return func(yield func(rows.Chunk, error) bool) {
		for b, err := range f.batches(ctx) {
			if err != nil {
				yield(nil, err)
				return
			}
			total := int(b.Rows.NumRows())
			for from := 0; from < total; from += rows.ChunkRows {
				c := &chunk{feed: f, want: want, batch: b, from: from}
				if !yield(func() (*rows.Input, error) { return c.convert(ctx, min(from+rows.ChunkRows, total)) }, nil) {
					return
				}
			}
		}
	}
}

// chunk is some rows of a batch, from a row on.
type chunk struct {
	*feed
	want  rows.Want
	batch source.Batch
	from  int

	values *column.Batch
	fields []schema.Field
}

func (c *chunk) convert(ctx context.Context, to int) (_ *rows.Input, err error) {
	if c.values, c.fields, err = rows.FromArrow(c.batch.Rows, c.from, to); err != nil {
		return nil, err
	}
	kept := column.Sequence(c.values.Len)
	if c.rejects.isEnabled() {
		if kept, err = c.sift(ctx, kept); err != nil {
			return nil, err
		}
	}
	in, err := c.shape(kept)
	where := func(row int) string { return c.origin(kept[row]).Place }
	if fault, ok := rows.FaultOfRow(err); ok {
		fault.Where = where(int(fault.Row))
	}
	if err != nil {
		return nil, err
	}
	c.kept.Add(int64(in.Len))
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
