package writer

import (
	"context"

	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/txn"
	"github.com/hudi-go/hudi/timeline"
)

// Batch is an upsert whose rows are pushed, where [Write] pulls them. Programs use it through table.Sink.
type Batch struct{ preparer *preparer }

// NewBatch starts an upsert of rows of the given type. It leaves nothing in the table until Commit. The caller must close it.
func NewBatch(ctx context.Context, t *state.Table, upsert Request, typed rows.Typed, opts ...Option) (*Batch, error) {
	w := newWrite(t, upsert, opts)
	w.typed = typed
	if err := w.prepare(ctx); err != nil {
		return nil, err
	}
	p, err := w.newPreparer()
	return &Batch{p}, err
}

// Want says what Add takes.
func (b *Batch) Want() rows.Want { return b.preparer.want }

// Add checks a chunk and keeps it, on disk if need be.
func (b *Batch) Add(in *rows.Input) error {
	return b.preparer.keep(b.preparer.prepare(rows.Ready(in, nil)), nil)
}

// Commit commits the rows together with a checkpoint.
func (b *Batch) Commit(ctx context.Context, checkpoint timeline.Checkpoint) (*Commit, error) {
	w := b.preparer.write
	w.checkpoint = txn.AdvanceTo(checkpoint)
	return w.commit(ctx)
}

// Close frees the rows.
func (b *Batch) Close() { b.preparer.input.Close() }
