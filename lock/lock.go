// Package lock keeps a table's writers from changing its timeline at the same time.
//
// A writer holds the lock only while it picks an instant and while it checks
// for conflicts and publishes, not while it writes data.
package lock

import (
	"context"
	"sync"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage"
)

// Provider is a way of locking. All the writers of a table must use the same one.
type Provider interface {
	// Acquire waits for the lock of the table at loc.
	Acquire(ctx context.Context, loc storage.Location) (Lease, error)
}

// Lease is a lock that is held.
type Lease interface {
	// Publish creates a file if, and only if, no other writer has taken the lock
	// over. After an error that matches table.ErrOutcomeUnknown the file may
	// exist, now or later. After any other it never will, though after
	// table.ErrConflict a successor may have created it, and archived it since. An empty file need not
	// survive a power failure until another has been written beside it.
	Publish(ctx context.Context, key string, data []byte) error
	// Confirm fails if another writer has taken the lock over.
	Confirm(ctx context.Context) error
	// Release gives the lock up.
	Release(ctx context.Context) error
}

// gates queue this process's own writers, so that they never poll for one another.
var gates = struct {
	sync.Mutex
	byTable map[any]*gate
}{byTable: map[any]*gate{}}

type gate struct {
	turn  chan struct{}
	users int
}

// enter waits for the other writers of the table in this process.
func enter(ctx context.Context, loc storage.Location) (leave func(), err error) {
	table := loc.Traits().Identity
	gates.Lock()
	g := gates.byTable[table]
	if g == nil {
		g = &gate{turn: make(chan struct{}, 1)}
		gates.byTable[table] = g
	}
	g.users++
	gates.Unlock()

	forget := func() {
		gates.Lock()
		defer gates.Unlock()
		if g.users--; g.users == 0 {
			delete(gates.byTable, table)
		}
	}
	select {
	case g.turn <- struct{}{}:
		return sync.OnceFunc(func() { <-g.turn; forget() }), nil
	case <-ctx.Done():
		forget()
		return nil, ctx.Err()
	}
}

func unknownOutcome(key string, cause error) error {
	return errs.New(errs.OutcomeUnknown, "%s may or may not have been written: %v", key, cause)
}
