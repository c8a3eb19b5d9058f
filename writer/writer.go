// Package writer turns rows into a commit: it checks them, merges those with one
// key, locates their keys, places the new ones and writes the files. Programs
// write through package table, which repeats the names that they need.
package writer

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/fieldid"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/output"
	"github.com/hudi-go/hudi/internal/predicate"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/internal/spool"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/txn"
	"github.com/hudi-go/hudi/lock"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/timeline"
)

// Request is one write.
type Request struct {
	Operation timeline.Operation
	Rows      rows.Source
	// Where chooses the rows of a delete that has no Rows.
	Where filter.Expr
	// Partitions are those that OpDeletePartition drops.
	Partitions []string
	// Compact is called for a partition whose logs are in the way of the write.
	Compact func(ctx context.Context, partition string) error
}

// write is a request whose input has been, or is being, consumed. It can be attempted many times.
type write struct {
	Request
	options
	table *state.Table
	typed rows.Typed   // nil if the rows have no declared schema
	shape *state.Shape // of the input
	base  string       // the table's schema before it
	// evolve makes the same change to any schema that another writer has committed meanwhile.
	evolve         func(*schema.Schema) (*schema.Schema, error)
	input          *spool.Spool[destination]
	sawPlaceholder atomic.Bool
}

func newWrite(t *state.Table, request Request, opts []Option) *write {
	w := &write{Request: request, table: t, input: spool.New[destination](t.Share(3))}
	for _, opt := range opts {
		if opt != nil {
			opt(&w.options)
		}
	}
	return w
}

// Write commits a request, trying again if it conflicts with another writer.
func Write(ctx context.Context, t *state.Table, request Request, opts ...Option) (*Commit, error) {
	w := newWrite(t, request, opts)
	defer w.input.Close()
	if batches, ok := request.Rows.(*rows.Arrow); ok {
		own := *batches // so that the caller's value can be used again
		defer own.Close()
		w.Rows = &own
	}
	w.typed, _ = w.Rows.(rows.Typed)
	if err := w.prepare(ctx); err != nil {
		return nil, err
	}
	var loader *loader
	// A loader cannot try again, as a checkpoint in version 6 may have to.
	if w.Operation == timeline.OpBulkInsert && !w.sorted && w.shape.Bucketer() == nil && (w.checkpoint == nil || w.shape.Props.Version > 6) {
		loader = newLoader(ctx, w)
		defer loader.close()
	}
	if w.Rows != nil {
		if err := w.ingest(ctx, loader); err != nil {
			return nil, err
		}
	}
	if gated, ok := w.Rows.(rows.Gated); ok {
		if err := w.pass(ctx, gated); err != nil {
			return nil, err
		}
	}
	if loader.started() {
		return loader.finish()
	}
	return w.commit(ctx)
}

func (w *write) prepare(ctx context.Context) error {
	for _, reserved := range []string{timeline.SchemaKey, fieldid.LatestKey, timeline.CheckpointsKey} {
		if _, taken := w.metadata[reserved]; taken {
			return errs.New(errs.Invalid, "the commit metadata key %q is Hudi's own", reserved)
		}
	}
	now, err := w.table.Refresh(ctx)
	if err != nil {
		return err
	}
	if err := txn.CheckWritable(now); err != nil {
		return err
	}
	if _, gated := w.Rows.(rows.Gated); w.checkpoint != nil && !gated {
		if now, err = w.admitCheckpoint(ctx, now); err != nil {
			return err
		}
	}
	if now, err = adopt(ctx, now, w.Operation); err != nil {
		return err
	}
	if predicate.KeepsAll(w.Where) && w.looksUp() && len(now.Props.Key) == 0 {
		return errs.New(errs.Invalid, "the table has no key field, so its rows can be inserted, or deleted by a filter, but not found by key")
	}
	if err := w.planEvolution(ctx); err != nil {
		return err
	}
	w.base = now.SchemaText()
	if w.shape, err = w.shapeFor(now); err != nil {
		return err
	}
	for _, name := range w.sortBy {
		if _, t := w.shape.Target.Row.Find(name); t == nil || t.Nested() || meta.Is(name) {
			return errs.New(errs.Invalid, "the table has no scalar field %q to sort by", name)
		}
	}
	return txn.Recover(ctx, now)
}

func (w *write) pass(ctx context.Context, gate rows.Gated) error {
	if err := gate.Ingested(ctx); err != nil || w.checkpoint == nil {
		return err
	}
	now, err := w.table.Refresh(ctx)
	if err == nil {
		_, err = w.admitCheckpoint(ctx, now)
	}
	return err
}

// admitCheckpoint refuses a bad or stale checkpoint before any work is done for it.
func (w *write) admitCheckpoint(ctx context.Context, now *state.State) (*state.State, error) {
	stored, err := now.Checkpoints(ctx)
	if err != nil {
		return nil, err
	}
	if err := w.checkpoint.Apply(stored); err != nil {
		return nil, err
	}
	return txn.AllowCheckpoints(ctx, now)
}

func (w *write) looksUp() bool {
	return w.Operation == timeline.OpUpsert || w.Operation == timeline.OpDelete
}

// onlyRemoves reports whether the rows say no more than what is to go.
func (w *write) onlyRemoves() bool {
	return w.Operation == timeline.OpDelete || w.Operation == timeline.OpDeletePartition
}

func (w *write) planEvolution(ctx context.Context) (err error) {
	incoming, change := w.schema, (*schema.Schema).Evolve
	if w.typed != nil && incoming == nil && !w.onlyRemoves() {
		if incoming, err = w.typed.DeclaredSchema(ctx); err != nil {
			return err
		}
		change = (*schema.Schema).Extend
	}
	if incoming != nil && incoming.Err() != nil {
		return incoming.Err()
	}
	w.evolve = func(current *schema.Schema) (*schema.Schema, error) {
		if incoming == nil {
			return current, nil
		}
		// Unless it is asked for, the delete flag is an instruction and not a column.
		fields := slices.DeleteFunc(slices.Clone(incoming.Fields()), func(f schema.Field) bool {
			return meta.Is(f.Name) || strings.EqualFold(f.Name, meta.IsDeleted) && w.schema == nil
		})
		if len(fields) == 0 {
			return current, nil
		}
		wanted := props.Storable(schema.New(fields...))
		if current == nil {
			return wanted, nil
		}
		return change(current, wanted)
	}
	return nil
}

// shapeFor returns the shape that this write leaves a table in.
func (w *write) shapeFor(now *state.State) (*state.Shape, error) {
	evolved, err := w.evolve(now.Schema)
	if err != nil {
		return nil, err
	}
	if evolved == nil {
		return nil, errs.New(errs.Invalid, "the table records no schema yet: give one with WithSchema")
	}
	if now.Schema != nil {
		if err := checkKeysKeepTheirText(now, evolved); err != nil {
			return nil, err
		}
	}
	return now.WithSchema(evolved)
}

// checkKeysKeepTheirText refuses a promotion after which a stored row would have another key, partition or rank.
func checkKeysKeepTheirText(now *state.State, evolved *schema.Schema) error {
	for i, name := range slices.Concat(now.Props.Ordering, now.Props.Key, now.Props.Partition) {
		_, from := now.Schema.Row().Find(name)
		_, to := evolved.Row().Find(name)
		if from == nil || from.Kind == to.Kind || from.Kind == schema.Int && to.Kind == schema.Long {
			continue
		}
		if isOrdering := i < len(now.Props.Ordering); isOrdering || to.Kind != schema.String || from.Kind > schema.Long {
			return errs.New(errs.SchemaMismatch, "field %q is a key, partition or ordering field, so it cannot change from %v to %v", name, from, to)
		}
	}
	return nil
}

// optimisticAttempts is how often a write races others before it holds the table's lock throughout, and so cannot lose.
const optimisticAttempts = 2

func (w *write) commit(ctx context.Context) (commit *Commit, err error) {
	if w.Operation != timeline.OpBulkInsert || w.shape.Bucketer() != nil {
		select {
		case w.table.Writing <- struct{}{}:
			defer func() { <-w.table.Writing }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	const mostAttempts = 10 // the lock does not keep out a Java writer that uses another
	for attempts := 1; ; attempts++ {
		if attempts <= optimisticAttempts {
			commit, err = w.attemptCompacting(ctx)
		} else {
			err = txn.Hold(ctx, w.table, func(ctx context.Context, _ lock.Lease) (err error) {
				commit, err = w.attemptCompacting(ctx)
				return err
			})
		}
		if !errors.Is(err, errs.Conflict) || errors.Is(err, txn.ErrPlanned) || attempts == mostAttempts {
			return commit, err
		}
		w.table.Logger.InfoContext(ctx, "trying the write again", "attempt", attempts+1, "cause", err)
		w.table.Events.Retrying(ctx)
	}
}

func (w *write) attemptCompacting(ctx context.Context) (*Commit, error) {
	for compacted := map[string]bool{}; ; {
		commit, err := w.attempt(ctx)
		needed, ok := errors.AsType[output.NeedsCompaction](err)
		if !ok || compacted[needed.Partition] {
			return commit, err
		}
		compacted[needed.Partition] = true
		if err := w.Compact(ctx, needed.Partition); err != nil {
			return nil, err
		}
	}
}
