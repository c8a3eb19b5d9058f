package table

import (
	"context"
	"errors"
	"fmt"
	"sort"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/timeline"
	"github.com/hudi-go/hudi/writer"
)

// sinkBatch is the rows of one flush. They are converted as they come, and handed to the writer a chunk at a time.
type sinkBatch[T any] struct {
	*writer.Batch
	appender    rows.Appender[T]
	taken       chan struct{} // closed when the flush starts
	rows, bytes int

	chunk      *rows.Input
	chunkBytes int
	calls      []sinkCall // that filled the chunk
}

type sinkCall struct {
	position string
	end      int // in the chunk
}

func newSinkBatch[T any](ctx context.Context, t *Table, opts []WriteOption) (*sinkBatch[T], error) {
	if t.background.isClosed() {
		return nil, errClosed
	}
	batch, err := writer.NewBatch(ctx, t.state, writer.Request{Operation: timeline.OpUpsert, Compact: t.compactPartition}, rows.Declares[T]{}, opts...)
	if err != nil {
		return nil, err
	}
	appender, err := rows.NewAppender[T](batch.Want())
	if err != nil {
		return nil, err
	}
	return &sinkBatch[T]{Batch: batch, appender: appender, taken: make(chan struct{}), chunk: appender.Start()}, nil
}

// add appends all of a call's rows, or none.
func (b *sinkBatch[T]) add(position string, n int, change func(int) Change[T]) (err error) {
	before := b.chunk.Len
	for i := 0; i < n && err == nil; i++ {
		if next := change(i); next.Delete {
			err = b.appender.Delete(b.chunk, next.Row)
		} else {
			err = b.appender.Add(b.chunk, next.Row)
		}
	}
	if n > 0 {
		b.calls = append(b.calls, sinkCall{position, before + n})
	}
	if err != nil {
		err = b.blame(err)
		b.chunk.Truncate(before)
		b.calls = b.calls[:len(b.calls)-1]
		return err
	}
	size := b.chunk.All().Size()
	b.rows, b.bytes, b.chunkBytes = b.rows+n, b.bytes+size-b.chunkBytes, size
	return nil
}

// blame makes the fault of a row in the chunk name its call, and its place in that.
func (b *sinkBatch[T]) blame(err error) error {
	if fault, ok := errors.AsType[*errs.RowError](err); ok && fault.Row >= 0 {
		at := sort.Search(len(b.calls)-1, func(i int) bool { return int64(b.calls[i].end) > fault.Row })
		if at > 0 {
			fault.Row -= int64(b.calls[at-1].end)
		}
		fault.Where = fmt.Sprintf("position %q, row %d", b.calls[at].position, fault.Row)
	}
	return err
}

func (b *sinkBatch[T]) keepIfFull() error {
	if b.chunk.Len < rows.ChunkRows && b.chunkBytes < rows.ChunkBytes {
		return nil
	}
	return b.keep()
}

func (b *sinkBatch[T]) keep() error {
	err := b.blame(b.Add(b.chunk))
	b.chunk, b.chunkBytes, b.calls = b.appender.Start(), 0, b.calls[:0]
	return err
}

func (b *sinkBatch[T]) commit(ctx context.Context, checkpoint Checkpoint) (*Commit, error) {
	if err := b.keep(); err != nil {
		return nil, err
	}
	return b.Commit(ctx, checkpoint)
}
