package writer

import (
	"cmp"
	"context"
	"runtime"
	"sync"

	"github.com/hudi-go/hudi/internal/basefile"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/parallel"
)

// loader writes a bulk insert's row groups while its input is still arriving, so
// that an input of any size need not spill. New file groups conflict with nothing,
// so the rows are never needed again. A nil loader does nothing.
type loader struct {
	write   *write
	ctx     context.Context
	fail    context.CancelCauseFunc
	attempt *attempt // begun with the first full row group
	streams map[destination]*stream
	slots   chan struct{} // bounds the row groups that are being encoded or written
	running sync.WaitGroup
}

// stream is one partition's files.
type stream struct {
	placement
	// Each element is a row group that is being encoded. They are in order.
	groups chan chan encoded
}

type encoded struct {
	group *basefile.Group
	err   error
}

// maxStreams bounds the open files. Further partitions wait in the spool.
const maxStreams = 64

func newLoader(ctx context.Context, w *write) *loader {
	l := &loader{write: w, streams: map[destination]*stream{}, slots: make(chan struct{}, runtime.GOMAXPROCS(0)+2)}
	l.ctx, l.fail = context.WithCancelCause(ctx)
	return l
}

func (l *loader) started() bool { return l != nil && l.attempt != nil }

// offer takes a destination's rows out of the spool if they are enough for a row group.
func (l *loader) offer(d destination) error {
	if l == nil || l.streams[d] == nil && len(l.streams) == maxStreams {
		return nil
	}
	format, err := l.write.shape.Format()
	if err != nil {
		return err
	}
	// With many partitions at once, smaller row groups are better than spilling.
	const smallestGroup = 1 << 20
	input, budget := l.write.input, l.write.table.Share(3).Memory
	held, bins := input.Held()
	crowded, tooMuch := held >= budget/4*3, max(budget/max(bins, 1)*3/4, smallestGroup)
	if rows, bytes := input.Size(d); rows >= format.GroupRows || bytes >= format.GroupBytes || crowded && bytes >= tooMuch {
		return l.send(d, crowded && bytes >= tooMuch)
	}
	if !crowded {
		return nil
	}
	// Input that is grouped by partition leaves the last rows of each behind.
	for other := range l.streams {
		if _, bytes := input.Size(other); bytes >= tooMuch {
			return l.send(other, true)
		}
	}
	return nil
}

// send encodes a destination's full row groups, and with all also what is left over.
func (l *loader) send(d destination, all bool) (err error) {
	if l.attempt == nil {
		if l.attempt, err = l.write.begin(l.ctx); err != nil {
			return err
		}
	}
	s := l.streamTo(d)
	spans, grouper := l.write.input.Drain(d), l.attempt.Format.NewGrouper()
	for span, err := range l.attempt.spooled(spans) {
		if err != nil {
			return err
		}
		for _, full := range grouper.Add(span) {
			l.encode(s, full)
		}
	}
	// Rows that were converted to a newer layout cannot go back.
	if rest := grouper.Flush(); all || l.attempt.shape != l.write.shape {
		l.encode(s, rest)
	} else {
		for i := 0; i < len(rest) && err == nil; i++ {
			err = l.write.input.Add(d, rest[i], false)
		}
	}
	return cmp.Or(err, context.Cause(l.ctx))
}

func (l *loader) streamTo(d destination) *stream {
	if l.streams[d] != nil {
		return l.streams[d]
	}
	s := &stream{placement{attempt: l.attempt, destination: d}, make(chan chan encoded, cap(l.slots))}
	l.streams[d] = s
	l.running.Go(func() {
		err := s.fill(l.ctx, func(yield func(*basefile.Group, error) bool) {
			for next := range s.groups {
				result := <-next
				more := yield(result.group, cmp.Or(result.err, context.Cause(l.ctx)))
				if <-l.slots; !more {
					return
				}
			}
			if err := context.Cause(l.ctx); err != nil {
				yield(nil, err)
			}
		})
		if err != nil {
			l.fail(err)
		}
	})
	return s
}

func (l *loader) encode(s *stream, spans []column.Span) {
	if len(spans) == 0 {
		return
	}
	select {
	case l.slots <- struct{}{}:
	case <-l.ctx.Done():
		return
	}
	next := make(chan encoded, 1)
	s.groups <- next // there is room for as many as there are slots
	l.running.Go(func() {
		var result encoded
		result.err = parallel.Safely(func() error { result.group = s.encode(spans); return nil })
		for _, span := range spans {
			span.Recycle()
		}
		next <- result
	})
}

func (l *loader) endStream(d destination) {
	close(l.streams[d].groups)
	delete(l.streams, d)
}

// finish writes what is left in the spool, and commits.
func (l *loader) finish() (*Commit, error) {
	for _, d := range l.write.input.Keys() {
		if l.streams[d] == nil {
			continue
		}
		if err := l.send(d, true); err != nil {
			return nil, err
		}
		l.endStream(d)
	}
	if err := l.attempt.writeFiles(l.ctx); err != nil {
		return nil, cmp.Or(context.Cause(l.ctx), err)
	}
	if l.running.Wait(); l.ctx.Err() != nil {
		return nil, context.Cause(l.ctx)
	}
	return l.attempt.commit(l.ctx)
}

func (l *loader) close() {
	l.fail(nil)
	for d := range l.streams {
		l.endStream(d)
	}
	if l.running.Wait(); l.attempt != nil {
		l.attempt.close(l.ctx)
	}
}
