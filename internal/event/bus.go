package event

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Bus delivers one table's events. It is nil if the table has no hooks, and then does nothing.
type Bus struct{ hooks []Hooks }

// With returns a bus that also calls the given hooks.
func (b *Bus) With(h Hooks) *Bus {
	if b == nil {
		return &Bus{[]Hooks{h}}
	}
	return &Bus{append(slices.Clip(b.hooks), h)}
}

func send[E any](b *Bus, e E, hookOf func(Hooks) func(E)) {
	for i := 0; b != nil && i < len(b.hooks); i++ {
		if hook := hookOf(b.hooks[i]); hook != nil {
			hook(e)
		}
	}
}

// Committed reports a commit.
func (b *Bus) Committed(e Commit) { send(b, e, func(h Hooks) func(Commit) { return h.Commit }) }

// Failed reports a failed write.
func (b *Bus) Failed(e Failure) { send(b, e, func(h Hooks) func(Failure) { return h.Failure }) }

// Served reports a service.
func (b *Bus) Served(e ServiceRun) { send(b, e, func(h Hooks) func(ServiceRun) { return h.Service }) }

// RolledBack reports a rollback.
func (b *Bus) RolledBack(e Rollback) { send(b, e, func(h Hooks) func(Rollback) { return h.Rollback }) }

// meter gathers a write's cost from the layers below. It travels in the context under
// its table's bus, since a write's input may itself write to another table.
type meter struct{ retries, lockWait, lockHeld atomic.Int64 }

func (b *Bus) meterIn(ctx context.Context) *meter {
	if b == nil {
		return nil
	}
	m, _ := ctx.Value(b).(*meter)
	return m
}

// Measure runs a write, and returns its cost if anyone is listening.
func (b *Bus) Measure(ctx context.Context, write func(context.Context)) Cost {
	if b == nil {
		write(ctx)
		return Cost{}
	}
	m, started := &meter{}, time.Now()
	write(context.WithValue(ctx, b, m))
	return Cost{time.Since(started), 1 + int(m.retries.Load()), time.Duration(m.lockWait.Load()), time.Duration(m.lockHeld.Load())}
}

// Retrying counts another attempt of the write that is being measured.
func (b *Bus) Retrying(ctx context.Context) {
	if m := b.meterIn(ctx); m != nil {
		m.retries.Add(1)
	}
}

// LockTimer times one turn at the table's lock.
type LockTimer struct {
	meter           *meter
	asked, acquired time.Time
}

// TimeLock starts the wait for the lock. The caller must defer Stop.
func (b *Bus) TimeLock(ctx context.Context) *LockTimer {
	if m := b.meterIn(ctx); m != nil {
		return &LockTimer{meter: m, asked: time.Now()}
	}
	return nil
}

// Acquired ends the wait.
func (t *LockTimer) Acquired() {
	if t != nil {
		t.acquired = time.Now()
	}
}

// Stop ends the turn, or a wait that has failed.
func (t *LockTimer) Stop() {
	if t == nil {
		return
	}
	now := time.Now()
	if t.acquired.IsZero() {
		t.acquired = now
	}
	t.meter.lockWait.Add(int64(t.acquired.Sub(t.asked)))
	t.meter.lockHeld.Add(int64(now.Sub(t.acquired)))
}

// Tracker reports the progress of one phase, in order, from any goroutines.
type Tracker struct {
	bus *Bus
	mu  sync.Mutex
	now Progress
}

// Track starts a phase.
func (b *Bus) Track(phase Phase, total int) *Tracker {
	if b == nil {
		return nil
	}
	t := &Tracker{bus: b, now: Progress{Phase: phase, Total: int64(total)}}
	t.Add(0)
	return t
}

// Add counts work that is done. What is done twice does not carry the count past the total.
func (t *Tracker) Add(n int) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.now.Done += int64(n); t.now.Total > 0 {
		t.now.Done = min(t.now.Done, t.now.Total)
	}
	send(t.bus, t.now, func(h Hooks) func(Progress) { return h.Progress })
}

// AddUnless is Add for work that may have failed. It returns the error.
func (t *Tracker) AddUnless(n int, err error) error {
	if err == nil {
		t.Add(n)
	}
	return err
}
