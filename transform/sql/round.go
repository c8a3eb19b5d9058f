//go:build cgo

package sql

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/transform/sql/internal/compile"
	"github.com/hudi-go/hudi/transform/sql/internal/engine"
)

// errStopped says that the consumer wants no more.
var errStopped = errors.New("stopped")

// round passes one round through an engine of its own.
type round struct {
	engine *engine.Engine
	plan   *compile.Plan
	in     *schema.Schema
	yield  func(source.Batch, error) bool
}

func (r *round) run(ctx context.Context, batches iter.Seq2[source.Batch, error]) (err error) {
	defer func() { err = errors.Join(err, r.engine.Close()) }()
	for batch, err := range batches {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		input, origin, err := r.columns(batch)
		if err != nil {
			return err
		}
		if !r.plan.Whole {
			err = r.rowWise(ctx, input, 0, input.Len, origin)
		} else if err = r.engine.Load(input); err != nil {
			err = failure(ctx, err)
		}
		if err != nil {
			return err
		}
	}
	if r.plan.Whole {
		return r.whole(ctx)
	}
	return nil
}

// columns views a batch in the input's types, less the bad records, and returns the origins of those rows.
func (r *round) columns(batch source.Batch) (*column.Batch, func(int) source.Record, error) {
	values, fields, err := rows.FromArrow(batch.Rows, 0, int(batch.Rows.NumRows()))
	if err != nil {
		return nil, nil, inSQL(err)
	}
	input, err := r.checked(values, fields)
	if _, ofRow := rows.FaultOfRow(err); !ofRow || batch.Origin == nil {
		return input, batch.Origin, err
	}
	kept, err := rows.Sift(column.Sequence(values.Len), func(some []int32) error {
		_, err := r.checked(values.Take(some), fields)
		return err
	}, func(row int32, cause error) error {
		return r.emit(source.Batch{Bad: []source.BadRecord{{Record: batch.Origin(int(row)), Err: inSQL(cause)}}})
	})
	if err == nil {
		input, err = r.checked(values.Take(kept), fields)
	}
	return input, func(row int) source.Record { return batch.Origin(int(kept[row])) }, err
}

// checked converts rows to the input's types. The engine trusts its input, so broken text and oversized decimals stop here.
func (r *round) checked(values *column.Batch, fields []schema.Field) (*column.Batch, error) {
	adapted, err := rows.Adapt(values, fields, rows.Want{Row: compile.Loose(r.in.Row())})
	for i, f := range r.in.Fields() {
		if err != nil {
			break
		}
		if adapted.Cols[i] == nil {
			err = errs.InField(f.Name, rows.ErrMissingField)
		} else if err = adapted.Cols[i].Check(nil); err != nil {
			err = errs.InField(f.Name, err)
		}
	}
	if err != nil {
		return nil, inSQL(err)
	}
	return &adapted.Batch, nil
}

func (r *round) emit(batch source.Batch) error {
	if !r.yield(batch, nil) {
		return errStopped
	}
	return nil
}

func (r *round) whole(ctx context.Context) error {
	for result, err := range r.engine.Run(nil) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return failure(ctx, err)
		}
		if err := r.emit(source.Batch{Rows: rows.ToArrow(result, r.plan.Schema.Arrow())}); err != nil {
			return err
		}
	}
	return nil
}

// rowWise runs the query on some rows of a batch. If it fails on a value, it halves them until it has the bad record.
func (r *round) rowWise(ctx context.Context, input *column.Batch, from, to int, origin func(int) source.Record) error {
	results, err := r.results(input.Slice(from, to))
	switch {
	case ctx.Err() != nil, err != nil && (origin == nil || !errors.Is(err, engine.ErrValue)):
		return failure(ctx, err)
	case err != nil && to-from == 1:
		return r.emit(source.Batch{Bad: []source.BadRecord{{Record: origin(from), Err: failure(ctx, err)}}})
	case err != nil:
		middle := (from + to) / 2
		if err := r.rowWise(ctx, input, from, middle, origin); err != nil {
			return err
		}
		return r.rowWise(ctx, input, middle, to, origin)
	}
	as := r.plan.Schema.Arrow()
	for _, result := range results {
		numbers := result.Cols[as.NumFields()]
		result.Cols = result.Cols[:as.NumFields()]
		out := source.Batch{Rows: rows.ToArrow(result, as)}
		if origin != nil {
			out.Origin = func(row int) source.Record { return origin(from + int(numbers.Int(row))) }
		}
		if err := r.emit(out); err != nil {
			return err
		}
	}
	return nil
}

// results holds rows back until the query has ended, since after a failure it runs again.
func (r *round) results(input *column.Batch) (results []*column.Batch, _ error) {
	for result, err := range r.engine.Run(input) {
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}
