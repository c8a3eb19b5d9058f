package table

import (
	"context"
	"slices"
	"sync"
)

// background runs the services that are set to run beside writes, on one
// goroutine that exists only while they have something to look at.
type background struct {
	mu         sync.Mutex
	closed     bool
	woken      bool     // a commit has come since the last round began
	partitions []string // that those commits wrote to
	cancel     context.CancelFunc
	idle       chan struct{} // nil if the goroutine is not running; closed when it ends
}

func (b *background) isClosed() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.closed
}

func (b *background) wake(ctx context.Context, partitions []string, round func(context.Context, []string)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.woken, b.partitions = true, slices.Compact(slices.Sorted(slices.Values(append(b.partitions, partitions...))))
	if b.closed || b.idle != nil {
		return
	}
	ctx, b.cancel = context.WithCancel(context.WithoutCancel(ctx))
	b.idle = make(chan struct{})
	go func() {
		for partitions, ok := b.next(ctx); ok; partitions, ok = b.next(ctx) {
			round(ctx, partitions)
		}
	}()
}

// next returns the partitions of the next round, or ends the goroutine's work.
func (b *background) next(ctx context.Context) (partitions []string, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if partitions, ok, b.partitions, b.woken = b.partitions, b.woken && ctx.Err() == nil, nil, false; !ok {
		b.cancel()
		close(b.idle)
		b.idle = nil
	}
	return partitions, ok
}

func (b *background) close(ctx context.Context) error {
	b.mu.Lock()
	idle, cancel := b.idle, b.cancel
	b.closed = true
	b.mu.Unlock()
	if idle == nil {
		return nil
	}
	defer context.AfterFunc(ctx, cancel)()
	<-idle
	return ctx.Err()
}
