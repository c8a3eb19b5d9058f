package reader

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"runtime"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/internal/spool"
	"github.com/hudi-go/hudi/schema"
)

// Op is a kind of change, by Hudi's letter for it.
type Op string

// The kinds of change.
const (
	Insert Op = "i"
	Update Op = "u"
	Delete Op = "d"
)

// Event is a change to one row. Before is zero for an insert, and After for a delete.
type Event[T any] struct {
	Op            Op
	Before, After T
}

// Events yields a commit's changes as structs, pointers to them, or map[string]any.
//
// All deletes come before all inserts, so that a row that moves to another partition, or is
// overwritten, can be applied by its key alone. With a filter, they are the changes to the rows
// that match it: an update that makes a row stop matching is a delete.
func Events[T any](ctx context.Context, d *Delta, opts ...Option) iter.Seq2[Event[T], error] {
	return func(yield func(Event[T], error) bool) {
		if err := yieldEvents(ctx, d, opts, func(e Event[T]) bool { return yield(e, nil) }); err != nil {
			yield(Event[T]{}, err)
		}
	}
}

func yieldEvents[T any](ctx context.Context, d *Delta, opts []Option, yield func(Event[T]) bool) error {
	names, err := rows.ColumnsOf[T]()
	if err != nil {
		return err
	}
	q, err := d.bind(slices.Concat([]Option{Columns(names...)}, opts))
	if err != nil {
		return err
	}
	decoder, err := rows.NewDecoder[T](q.fields)
	if err != nil {
		return err
	}
	var before, after []T
	for e, err := range d.events(ctx, q) {
		for from := 0; err == nil && from < e.Image().Len; from += max(len(before), len(after)) {
			if before, err = decoder.Block(before, e.Before, from); err == nil {
				after, err = decoder.Block(after, e.After, from)
			}
			for i := 0; err == nil && i < max(len(before), len(after)); i++ {
				event := Event[T]{Op: Op(e.Op())}
				if e.Before != nil {
					event.Before = before[i]
				}
				if e.After != nil {
					event.After = after[i]
				}
				if !yield(event) {
					return nil
				}
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Fields returns the columns that Arrow would have with the same options: op, and the structs before and after.
func (d *Delta) Fields(opts ...Option) ([]schema.Field, error) { return d.after.EventFields(opts...) }

// EventFields is [Delta.Fields] for the snapshot's schema.
func (s *Snapshot) EventFields(opts ...Option) ([]schema.Field, error) {
	fields, err := s.Fields(opts...)
	image := &schema.Type{Kind: schema.Struct, Nullable: true, Fields: fields}
	return []schema.Field{{Name: "op", Type: &schema.Type{Kind: schema.String}}, {Name: "before", Type: image}, {Name: "after", Type: image}}, err
}

// Arrow is [Events] as record batches, each of one kind of change, in garbage-collected memory.
func (d *Delta) Arrow(ctx context.Context, opts ...Option) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		q, err := d.bind(opts)
		if err != nil {
			yield(nil, err)
			return
		}
		fields, _ := d.Fields(opts...) // which binds them too
		as := schema.New(fields...).Arrow()
		for e, err := range d.events(ctx, q) {
			if err != nil {
				yield(nil, err)
				return
			}
			n := e.Image().Len
			image := func(b *column.Batch) *column.Vector {
				if b == nil {
					return column.Nulls(fields[1].Type, n)
				}
				return &column.Vector{Type: fields[1].Type, Len: n, Children: b.Cols}
			}
			if !yield(rows.ToArrow(&column.Batch{Len: n, Cols: []*column.Vector{column.Repeat(fields[0].Type, e.Op(), n), image(e.Before), image(e.After)}}, as), nil) {
				return
			}
		}
	}
}

func (d *Delta) bind(opts []Option) (*query, error) {
	q, err := d.after.bind(opts)
	if err == nil && (q.readOptimized || q.planned) {
		err = errs.New(errs.Invalid, "changes cannot be read from base files alone, or from chosen slices")
	}
	return q, err
}

// events yields the changes with the query's fields as columns.
func (d *Delta) events(ctx context.Context, q *query) iter.Seq2[fileslice.Events, error] {
	return func(yield func(fileslice.Events, error) bool) {
		err := d.emitEvents(ctx, q, func(e fileslice.Events) bool {
			return yield(fileslice.Events{Before: q.result(e.Before), After: q.result(e.After)}, nil)
		})
		if errors.Is(err, errs.NotFound) {
			err = d.explain(ctx, err)
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(fileslice.Events{}, err)
		}
	}
}

// explain tells a file that was cleaned during the read from one that should be there.
func (d *Delta) explain(ctx context.Context, missing error) (err error) {
	if d.Full {
		_, err = wholeTable(ctx, d.after.state, d.after.horizon.Until)
	} else {
		_, err = planDelta(ctx, d.after.state, d.Instant, d.Metadata)
	}
	return cmp.Or(err, missingFile(missing))
}

func (d *Delta) emitEvents(ctx context.Context, q *query, emit func(fileslice.Events) bool) error {
	after := fileslice.Source{State: d.after.state, Shape: q.shape, Horizon: d.after.horizon}
	before := after
	before.Horizon = d.before
	for rows, err := range before.Scan(ctx, d.removed, q.Scan) {
		if err != nil || !emit(fileslice.Events{Before: rows}) {
			return cmp.Or(err, errStopped)
		}
	}
	held := spool.New[Op](after.State.Share(4))
	defer held.Close()
	workers := runtime.GOMAXPROCS(0)
	diffs := func(yield func(parallel.Task[fileslice.Events], error) bool) {
		for _, g := range d.changed {
			if !yield(func(ctx context.Context, emit func(fileslice.Events) bool) error {
				return g.emit(ctx, before, after, q.Scan, after.State.Memory/(4*workers), emit)
			}, nil) {
				return
			}
		}
	}
	for e, err := range parallel.Flatten(ctx, workers, 3, diffs) {
		if err == nil && e.Before == nil {
			err = held.Add(Insert, e.After.All(), false)
		} else if err == nil && !emit(e) {
			err = errStopped
		}
		if err != nil {
			return err
		}
	}
	for span, err := range held.Drain(Insert) {
		if err != nil || !emit(fileslice.Events{After: span.Batch.Slice(span.From, span.To)}) {
			return cmp.Or(err, errStopped)
		}
	}
	for rows, err := range after.Scan(ctx, d.added, q.Scan) {
		if err != nil || !emit(fileslice.Events{After: rows}) {
			return cmp.Or(err, errStopped)
		}
	}
	return nil
}

// emit reads the group's change logs if it has them, and otherwise compares its two versions.
func (g groupDelta) emit(ctx context.Context, before, after fileslice.Source, scan fileslice.Scan, memory int, emit func(fileslice.Events) bool) error {
	logged, hasImages := len(g.cdc) > 0 && len(g.logs) == 0, after.Shape.Props.CDC == config.CDCBeforeAfter
	if logged && hasImages && scan.FitsImages() {
		return after.ReadImages(ctx, g.after, g.cdc, scan, emit)
	}
	old, err := before.Open(ctx, g.before)
	if err != nil {
		return err
	}
	current, err := after.Open(ctx, g.after)
	if err != nil {
		return err
	}
	diff := fileslice.NewDiff(old, current)
	if logged && !hasImages {
		err = diff.SuspectCDC(ctx, g.cdc)
	} else if g.base.Path != "" {
		err = diff.SuspectRewritten(ctx, g.base)
	}
	if err == nil && len(g.logs) > 0 {
		err = diff.SuspectLogged(ctx, g.logs)
	}
	if err != nil {
		return err
	}
	return diff.Compare(ctx, scan, memory, emit)
}
