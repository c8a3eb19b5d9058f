package table

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/pace"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/timeline"
)

// SinkOptions say when a [Sink] flushes: as soon as one of the limits is reached.
type SinkOptions struct {
	// Rows is the most rows in a flush, give or take one call. The default is no limit.
	Rows int
	// Bytes is about the most that those rows take in memory. The default is 64 MiB.
	Bytes int
	// Interval is the longest that a row or a position waits for its flush to start. The default is 10 seconds.
	Interval time.Duration
	// RowsPerSecond makes calls wait so as not to exceed it. The default is no limit.
	RowsPerSecond float64
	// OnCommit is called after each flush, when the source may forget what is up to the checkpoint.
	// The next flush waits for it, so it must not call the sink, except for Checkpoint.
	OnCommit func(*Commit, Checkpoint)
	// Write are the options of each commit.
	Write []WriteOption
}

// Sink writes a stream of upserts and deletes exactly once. T is a struct, a
// pointer to one, or map[string]any. It is safe for concurrent use.
//
// Each call gives the source's position after its rows. Each flush is one commit
// of whole calls, with the last position as its checkpoint. It runs while the next
// batch fills, and a call that fills that one too waits for it.
//
// A call whose values do not fit their columns, or whose context ends, adds nothing
// and leaves the sink usable. Any other failure stops the sink, and every later call
// returns it: open a new one, and resume the source from its checkpoint.
type Sink[T any] struct {
	table   *Table
	options SinkOptions
	limiter pace.Limiter
	// life is the context of the flushes, which outlast the calls that start them.
	life    context.Context
	stop    context.CancelCauseFunc
	workers sync.WaitGroup

	turn     chan struct{} // guards the four below
	filling  *sinkBatch[T]
	position string     // the last given
	started  Checkpoint // of the last flush to start
	flushing chan struct{}

	mu        sync.Mutex
	committed Checkpoint
}

// Change is an upsert of a row, or a delete of its key.
type Change[T any] struct {
	Row    T
	Delete bool
}

// NewSink opens the sink with the given checkpoint name. It takes the name over with
// an empty commit, after which any earlier instance fails with [ErrStale].
func NewSink[T any](ctx context.Context, t *Table, name string, options SinkOptions) (*Sink[T], error) {
	if options.Rows < 0 || options.Bytes < 0 || options.Interval < 0 || !(options.RowsPerSecond >= 0) {
		return nil, errs.New(errs.Invalid, "a sink's limits cannot be negative")
	}
	options.Rows, options.Bytes, options.Interval = cmp.Or(options.Rows, math.MaxInt), cmp.Or(options.Bytes, 64<<20), cmp.Or(options.Interval, 10*time.Second)
	s := &Sink[T]{table: t, options: options, limiter: pace.PerSecond(options.RowsPerSecond), turn: make(chan struct{}, 1), flushing: make(chan struct{})}
	// What would refuse every batch is found out before a working instance is stopped.
	trial, err := newSinkBatch[T](ctx, t, options.Write)
	if err != nil {
		return nil, err
	}
	trial.Close()
	if s.committed, err = t.takeOver(ctx, name); err != nil {
		return nil, err
	}
	close(s.flushing)
	s.started, s.position = s.committed, s.committed.Position
	s.life, s.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	return s, nil
}

// Checkpoint returns the last one that is known to be committed. Resume the source after its Position.
func (s *Sink[T]) Checkpoint() Checkpoint {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.committed
}

// Upsert adds rows as [Table.Upsert] does, and may be given none. They can be reused once it returns.
func (s *Sink[T]) Upsert(ctx context.Context, position string, rows ...T) error {
	return s.add(ctx, position, len(rows), func(i int) Change[T] { return Change[T]{Row: rows[i]} })
}

// Delete removes the rows' keys, whatever their ordering values. It needs the key
// fields and, unless the table's index is global, the partition fields.
func (s *Sink[T]) Delete(ctx context.Context, position string, keys ...T) error {
	return s.add(ctx, position, len(keys), func(i int) Change[T] { return Change[T]{Row: keys[i], Delete: true} })
}

// Apply makes upserts and deletes, in order, that are all to be in one commit.
func (s *Sink[T]) Apply(ctx context.Context, position string, changes ...Change[T]) error {
	return s.add(ctx, position, len(changes), func(i int) Change[T] { return changes[i] })
}

func (s *Sink[T]) add(ctx context.Context, position string, n int, change func(int) Change[T]) error {
	if err := s.limiter.Wait(ctx, n); err != nil {
		return err
	}
	if err := s.enter(ctx); err != nil {
		return err
	}
	defer s.leave()
	if err := (Checkpoint{Name: s.started.Name, Position: position}).Check(); err != nil {
		return err
	}
	if s.isFull() {
		if err := s.startFlush(ctx); err != nil {
			return err
		}
	}
	if err := s.fill(ctx); err != nil {
		return err
	}
	if err := s.filling.add(position, n, change); err != nil {
		return err
	}
	s.position = position
	if err := s.filling.keepIfFull(); err != nil {
		s.stop(err)
	} else if s.isFull() {
		_ = s.startFlush(ctx) // the rows are taken either way, and the next call tries again
	}
	return context.Cause(s.life)
}

func (s *Sink[T]) enter(ctx context.Context) error {
	select {
	case s.turn <- struct{}{}:
	default: // which spares most calls the cost of the select below
		select {
		case s.turn <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	err := ctx.Err()
	if s.life.Err() != nil {
		err = context.Cause(s.life)
	}
	if err != nil {
		s.leave()
	}
	return err
}

func (s *Sink[T]) leave() { <-s.turn }

func (s *Sink[T]) isFull() bool {
	return s.filling != nil && (s.filling.rows >= s.options.Rows || s.filling.bytes >= s.options.Bytes)
}

// fill starts a batch, and its interval, if there is none.
func (s *Sink[T]) fill(ctx context.Context) error {
	if s.filling != nil {
		return nil
	}
	batch, err := newSinkBatch[T](ctx, s.table, s.options.Write)
	if err != nil {
		if ctx.Err() == nil {
			s.stop(err)
		}
		return err
	}
	s.filling = batch
	s.workers.Go(func() {
		select {
		case <-time.After(s.options.Interval):
		case <-batch.taken:
			return
		case <-s.life.Done():
		}
		if s.enter(s.life) == nil {
			defer s.leave()
			if s.filling == batch {
				_ = s.startFlush(s.life) // it fails only if the sink has stopped
			}
		}
	})
	return nil
}

// awaitFlush waits for the last flush to start, and returns what has stopped the sink, if anything.
func (s *Sink[T]) awaitFlush(ctx context.Context) error {
	select {
	case <-s.flushing:
		return context.Cause(s.life)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Sink[T]) startFlush(ctx context.Context) error {
	if err := s.awaitFlush(ctx); err != nil {
		return err
	}
	s.started = s.started.Next(s.position)
	batch, checkpoint, done := s.filling, s.started, make(chan struct{})
	s.filling, s.flushing = nil, done
	close(batch.taken)
	s.workers.Go(func() {
		defer close(done)
		if err := parallel.Safely(func() error { return s.commit(batch, checkpoint) }); err != nil {
			s.stop(err)
		}
	})
	return nil
}

func (s *Sink[T]) commit(batch *sinkBatch[T], checkpoint Checkpoint) error {
	commit, err := s.table.committing(s.life, timeline.OpUpsert, func(ctx context.Context) (*Commit, error) { return batch.commit(ctx, checkpoint) })
	if batch.Close(); err != nil {
		return err
	}
	s.mu.Lock()
	s.committed = checkpoint
	s.mu.Unlock()
	if s.options.OnCommit != nil {
		s.options.OnCommit(commit, checkpoint)
	}
	return nil
}

// Flush commits all that has been given, even if that is nothing, and returns once it is durable.
func (s *Sink[T]) Flush(ctx context.Context) error { return s.flush(ctx, false) }

var errSinkClosed = errs.New(errs.Invalid, "the sink is closed")

func (s *Sink[T]) flush(ctx context.Context, closing bool) (err error) {
	if err := s.enter(ctx); err != nil {
		return err
	}
	defer s.leave()
	if closing {
		defer s.stop(errSinkClosed) // before another call can add rows
	} else {
		err = s.fill(ctx)
	}
	if err == nil && s.filling != nil {
		err = s.startFlush(ctx)
	}
	if err != nil {
		return err
	}
	return s.awaitFlush(ctx)
}

// Close flushes what is waiting, or gives that up if ctx ends first. The table stays open.
func (s *Sink[T]) Close(ctx context.Context) error {
	err := s.flush(ctx, true)
	s.stop(errSinkClosed)
	s.turn <- struct{}{}
	if s.filling != nil {
		s.filling.Close()
	}
	s.filling = nil
	s.leave()
	if s.workers.Wait(); errors.Is(err, errSinkClosed) {
		return nil
	}
	return err
}
