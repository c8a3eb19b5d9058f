package streamer

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"runtime"
	"sync/atomic"

	"github.com/hudi-go/hudi/internal/encode"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/pace"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/transform"
)

// pipeline is a round with the steps that lead from its parts to rows of the table.
type pipeline struct {
	*source.Round
	steps []transform.Step
	// stored is the schema that the table must hold, or nil if the round has none. declared says that it is the user's word.
	stored   *schema.Schema
	declared bool
	// target is what the steps' output is cut down to, or nil.
	target *schema.Schema
	// byOperation says that the table tells deletes by Debezium's operation.
	byOperation bool

	rejects   *rejects
	limiter   pace.Limiter
	rows      int64 // that the source gave
	bad, kept atomic.Int64
}

func hasDeletes(s *schema.Schema) bool {
	return s != nil && s.Row().FieldIndex(source.DeletedField) >= 0
}

func (r *run) bind(ctx context.Context, round *source.Round, declared *schema.Schema) (p *pipeline, err error) {
	p = &pipeline{Round: round, rejects: r.rejects, limiter: r.limiter}
	if round.Schema == nil && round.Parts != nil {
		return p, nil
	}
	current := cmp.Or(round.Schema, declared)
	for i := 0; i < len(r.Transformers) && current != nil; i++ {
		step, err := r.Transformers[i].Bind(ctx, current)
		if err == nil && hasDeletes(current) && !hasDeletes(step.Schema) {
			if !r.DropDeletes {
				return nil, errs.New(errs.Invalid, "transformer %d cannot carry deletes (%s), which would become rows: change it, or choose to drop them (DropDeletes, --drop-deletes)", i+1, source.DeletedField)
			}
			drop, _ := transform.DropDeletes().Bind(ctx, current) // which cannot fail
			p.steps = append(p.steps, drop)
			step, err = r.Transformers[i].Bind(ctx, drop.Schema)
		}
		if err != nil {
			return nil, err
		}
		p.steps, current = append(p.steps, step), step.Schema
	}
	if p.target, err = provided(ctx, r.TargetSchema); err != nil {
		return nil, err
	}
	p.stored, p.declared = cmp.Or(p.target, current), p.target != nil || declared != nil && len(p.steps) == 0
	for i := 0; p.target != nil && current != nil && i < len(p.target.Fields()); i++ {
		if f := p.target.Fields()[i]; current.Row().FieldIndex(f.Name) < 0 && !f.Type.Nullable && f.Default == nil {
			return nil, errs.New(errs.SchemaMismatch, "the target schema's field %q has no default, and is not among the rows' fields: %v", f.Name, current)
		}
	}
	// The delete flag is an instruction, and a column only if the user has declared it.
	if p.stored != nil && !hasDeletes(cmp.Or(p.target, declared)) {
		p.stored = meta.WithoutDeleteFlag(p.stored)
	}
	return p, nil
}

// batches yields the round's rows, decoded on all cores and then transformed.
func (p *pipeline) batches(ctx context.Context) iter.Seq2[source.Batch, error] {
	tasks := func(yield func(parallel.Task[source.Batch], error) bool) {
		if p.Parts == nil {
			return
		}
		for part, err := range p.Parts {
			if !yield(parallel.One(func(context.Context) (source.Batch, error) { return part() }), err) {
				return
			}
		}
	}
	batches := p.withoutBad(ctx, parallel.Flatten(ctx, runtime.GOMAXPROCS(0), 1, tasks), func(n int) error {
		if p.rows += int64(n); p.Schema == nil {
			return errs.New(errs.Invalid, "the source gave rows in a round that has no schema")
		}
		return p.limiter.Wait(ctx, n)
	})
	admitAll := func(int) error { return nil }
	for _, step := range p.steps {
		if p.Unchanged != "" {
			batches = p.withoutBad(ctx, p.wholeFor(step, batches), admitAll)
		}
		batches = p.withoutBad(ctx, step.Apply(ctx, batches), admitAll)
	}
	return batches
}

// withoutBad rejects the bad records, and passes on the batches that have rows, once admit has let them.
// Each row of those has an origin.
func (p *pipeline) withoutBad(ctx context.Context, batches iter.Seq2[source.Batch, error], admit func(rows int) error) iter.Seq2[source.Batch, error] {
	return func(yield func(source.Batch, error) bool) {
		var before int
		for b, err := range batches {
			for i := 0; i < len(b.Bad) && err == nil; i++ {
				err = p.reject(ctx, b.Bad[i])
			}
			if b.Bad = nil; err == nil && (b.Rows == nil || b.Rows.NumRows() == 0) {
				continue
			} else if err == nil {
				n := int(b.Rows.NumRows())
				b.Origin, before, err = p.originsOf(b, before), before+n, admit(n)
			}
			if !yield(b, err) || err != nil {
				return
			}
		}
	}
}

// originsOf makes up what a batch does not say of its records, so that the error table can tell them apart and has their values.
func (p *pipeline) originsOf(b source.Batch, before int) func(int) source.Record {
	return func(row int) (r source.Record) {
		if b.Origin != nil {
			r = b.Origin(row)
		} else {
			r.Place = fmt.Sprintf("row %d of the round that ends at %s", before+row+1, p.End.Checkpoint)
		}
		if r.Raw != nil {
			return r
		}
		if values, fields, err := rows.FromArrow(b.Rows, row, row+1); err == nil {
			r.Raw = encode.AppendJSONRow(nil, fields, values.Cols, 0)
		}
		return r
	}
}

func (p *pipeline) reject(ctx context.Context, bad source.BadRecord) error {
	p.bad.Add(1)
	return p.rejects.add(ctx, bad)
}
