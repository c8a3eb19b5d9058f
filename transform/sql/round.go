//go:build cgo

package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"sort"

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
		input, err := r.columns(batch)
		if err != nil {
			return err
		}
		if !r.plan.Whole {
			err = r.emit(ctx, input, batch.Origin)
		} else if err = r.engine.Load(input); err != nil {
			err = failure(ctx, err)
		}
		if err != nil {
			return err
		}
	}
	if r.plan.Whole {
		return r.emit(ctx, nil, nil)
	}
	return nil
}

// columns views a batch in the input's types. The engine trusts its input, so broken text and oversized decimals stop here.
func (r *round) columns(batch source.Batch) (*column.Batch, error) {
	input, fields, err := rows.FromArrow(batch.Rows, 0, int(batch.Rows.NumRows()))
	if err != nil {
		return nil, inSQL(err)
	}
	adapted, err := rows.Adapt(input, fields, rows.Want{Row: compile.Loose(r.in.Row())})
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
	if bad, ok := errors.AsType[*errs.RowError](err); ok && batch.Origin != nil {
		bad.Where = batch.Origin(int(bad.Row)).Place
	}
	if err != nil {
		return nil, inSQL(err)
	}
	return &adapted.Batch, nil
}

func (r *round) emit(ctx context.Context, input *column.Batch, origin func(int) source.Record) error {
	as := r.plan.Schema.Arrow()
	for result, err := range r.engine.Run(input) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			if origin != nil && ctx.Err() == nil {
				err = r.blame(input, origin, err)
			}
			return failure(ctx, err)
		}
		var out source.Batch
		if r.plan.Numbered && origin != nil {
			numbers := result.Cols[as.NumFields()]
			out.Origin = func(row int) source.Record { return origin(int(numbers.Int(row))) }
		}
		result.Cols = result.Cols[:as.NumFields()]
		if out.Rows = rows.ToArrow(result, as); !r.yield(out, nil) {
			return errStopped
		}
	}
	return nil
}

// blame names the first record on which a row-wise query fails, by running it on ever shorter starts of the batch.
func (r *round) blame(input *column.Batch, origin func(int) source.Record, cause error) error {
	at := sort.Search(input.Len, func(last int) bool {
		for _, err := range r.engine.Run(input.Slice(0, last+1)) {
			if err != nil {
				cause = err
				return true
			}
		}
		return false
	})
	if at == input.Len {
		return cause
	}
	return fmt.Errorf("%s: %w", origin(at).Place, cause)
}
