//go:build cgo

package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"sync/atomic"
	"time"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/transform"
	"github.com/hudi-go/hudi/transform/sql/internal/compile"
	"github.com/hudi-go/hudi/transform/sql/internal/engine"
	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

const defaultMemory = 512 << 20

type transformer struct {
	query   *syntax.Query
	options Options
	checked atomic.Pointer[schema.Schema] // the last input for which the engine took the query
}

func newTransformer(script string, options Options) (transform.Transformer, error) {
	if options.Memory < 0 {
		return nil, errs.New(errs.Invalid, "SQL: the memory limit is negative")
	}
	query, err := syntax.Parse(script)
	if err != nil {
		return nil, inSQL(err)
	}
	options.Memory = cmp.Or(options.Memory, defaultMemory)
	return &transformer{query: query, options: options}, nil
}

func inSQL(err error) error { return fmt.Errorf("SQL: %w", err) }

// Bind implements [transform.Transformer].
func (t *transformer) Bind(ctx context.Context, in *schema.Schema) (transform.Step, error) {
	if err := in.Err(); err != nil {
		return transform.Step{}, err
	}
	plan, err := compile.Compile(t.query, in, time.Now())
	if err != nil {
		return transform.Step{}, inSQL(err)
	}
	open := func(ctx context.Context) (*engine.Engine, error) {
		return engine.Open(ctx, plan, in, t.options.Memory, t.options.SpillDir)
	}
	if last := t.checked.Load(); last == nil || !last.Row().Equal(in.Row()) {
		e, err := open(ctx)
		if err != nil {
			return transform.Step{}, failure(ctx, err)
		}
		if err := e.Close(); err != nil {
			return transform.Step{}, err
		}
		t.checked.Store(in)
	}
	return transform.Step{Schema: plan.Schema, Untouched: plan.Untouched, Apply: func(ctx context.Context, batches iter.Seq2[source.Batch, error]) iter.Seq2[source.Batch, error] {
		return func(yield func(source.Batch, error) bool) {
			e, err := open(ctx)
			if err != nil {
				yield(source.Batch{}, failure(ctx, err))
				return
			}
			r := &round{engine: e, plan: plan, in: in, yield: yield}
			if err := r.run(ctx, batches); err != nil && !errors.Is(err, errStopped) {
				yield(source.Batch{}, err)
			}
		}
	}}, nil
}

// failure reports an error of the engine's, unless that is only the echo of a cancellation.
func failure(ctx context.Context, err error) error {
	return cmp.Or(ctx.Err(), errs.New(errs.Invalid, "SQL: %w", err))
}
