package streamer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/encode"
	"github.com/hudi-go/hudi/internal/errs"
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
		var before int
		for b, err := range f.batches(ctx) {
			if err != nil {
				yield(nil, err)
				return
			}
			total := int(b.Rows.NumRows())
			for from := 0; from < total; from += rows.ChunkRows {
				c := &chunk{feed: f, want: want, batch: b, from: from, before: before}
				if !yield(func() (*rows.Input, error) { return c.convert(ctx, min(from+rows.ChunkRows, total)) }, nil) {
					return
				}
			}
			before += total
		}
	}
}

// chunk is some rows of a batch, from a row on.
type chunk struct {
	*feed
	want         rows.Want
	batch        source.Batch
	from, before int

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
	if fault, ok := faultOfRow(err); ok {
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

// faultOfRow tells one row's fault from one that all rows share.
func faultOfRow(err error) (*errs.RowError, bool) {
	fault, ok := errors.AsType[*errs.RowError](err)
	return fault, ok && !errors.Is(err, errs.SchemaMismatch)
}

// sift rejects the rows that the writer would refuse, and returns the others.
func (c *chunk) sift(ctx context.Context, some []int32) ([]int32, error) {
	in, err := c.shape(some)
	if err == nil {
		err = c.want.Check(in)
	}
	fault, ok := faultOfRow(err)
	if !ok {
		return some, err
	}
	row := int(fault.Row)
	bad := source.BadRecord{Record: c.origin(some[row]), Err: errs.WithoutRow(fault)}
	if bad.Raw == nil {
		bad.Raw = c.asJSON(some[row])
	}
	if err := c.reject(ctx, bad); err != nil {
		return nil, err
	}
	// Halving keeps many bad rows from costing a pass over all the others each.
	rest := slices.Delete(slices.Clone(some), row, row+1)
	var kept []int32
	for half := range slices.Chunk(rest, len(rest)/2+1) {
		good, err := c.sift(ctx, half)
		if kept = append(kept, good...); err != nil {
			return nil, err
		}
	}
	return kept, nil
}

func (c *chunk) origin(row int32) source.Record {
	if c.batch.Origin != nil {
		return c.batch.Origin(c.from + int(row))
	}
	return source.Record{Place: fmt.Sprintf("row %d of the round that ends at %s", c.before+c.from+int(row)+1, c.End.Checkpoint)}
}

func (c *chunk) asJSON(row int32) []byte {
	var text bytes.Buffer
	out, _ := encode.New("jsonl", &text, c.fields) // the format exists, and a buffer cannot fail
	_, _ = out.Write(c.values.Slice(int(row), int(row)+1)), out.Close()
	return bytes.TrimSpace(text.Bytes())
}
