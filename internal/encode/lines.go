package encode

import (
	"context"
	"io"
	"iter"
	"runtime"
	"sync"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/parallel"
)

// rowFormat appends a row without its line end. It may have scratch space, so each goroutine needs its own.
type rowFormat func(dst []byte, cols []*column.Vector, row int) []byte

func (f rowFormat) appendLines(dst []byte, b *column.Batch) []byte {
	for row := range b.Len {
		dst = append(f(dst, b.Cols, row), '\n')
	}
	return dst
}

// lineWriter writes a line for each row.
type lineWriter struct {
	output
	format    rowFormat
	newFormat func() rowFormat
}

func newLineWriter(w io.Writer, header string, newFormat func() rowFormat) *lineWriter {
	return &lineWriter{output{w, []byte(header)}, newFormat(), newFormat}
}

const writeSize = 64 << 10

func (w *lineWriter) Write(b *column.Batch) error {
	if w.buf = w.format.appendLines(w.buf, b); len(w.buf) < writeSize {
		return nil
	}
	return w.flush()
}

func (w *lineWriter) Flush() error { return w.flush() }
func (w *lineWriter) Close() error { return w.flush() }

func (w *lineWriter) writeAll(ctx context.Context, batches iter.Seq2[*column.Batch, error]) error {
	spare := sync.Pool{New: func() any { return &output{w: w.w} }}
	formatted := inParallel(ctx, batches, func(b *column.Batch) *output {
		text := spare.Get().(*output)
		text.buf = w.newFormat().appendLines(text.buf, b)
		return text
	})
	for text, err := range formatted {
		// The header waits for the first rows, so that a read that fails at once prints nothing.
		if err == nil {
			err = w.flush()
		}
		if err == nil {
			err = text.flush()
		}
		if err != nil {
			return err
		}
		spare.Put(text)
	}
	return w.flush()
}

// inParallel converts on all cores, and yields the results in order.
func inParallel[In, Out any](ctx context.Context, inputs iter.Seq2[In, error], convert func(In) Out) iter.Seq2[Out, error] {
	return parallel.Flatten(ctx, runtime.GOMAXPROCS(0), 1, func(yield func(parallel.Task[Out], error) bool) {
		for input, err := range inputs {
			if !yield(parallel.One(func(context.Context) (Out, error) { return convert(input), nil }), err) {
				return
			}
		}
	})
}
