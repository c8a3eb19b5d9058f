package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage/internal/object"
)

// probe remembers whether a store passed a test. Some stores take a conditional
// write and ignore its condition, and on those every writer would get the lock.
type probe struct {
	running chan struct{}
	verdict *atomic.Pointer[error]
}

func newProbe() probe { return probe{make(chan struct{}, 1), new(atomic.Pointer[error])} }

// run runs the test, unless it has passed or given errs.Unsupported before.
func (p probe) run(ctx context.Context, test func(context.Context) error) error {
	if verdict := p.verdict.Load(); verdict != nil {
		return *verdict
	}
	select {
	case p.running <- struct{}{}:
		defer func() { <-p.running }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if verdict := p.verdict.Load(); verdict != nil {
		return *verdict
	}
	err := test(ctx)
	if err == nil || errors.Is(err, errs.Unsupported) {
		p.verdict.Store(&err)
	}
	return err
}

func (p probe) refusal() error {
	if verdict := p.verdict.Load(); verdict != nil {
		return *verdict
	}
	return nil
}

func (o *objects) probeCreates(ctx context.Context) error {
	return o.withScratch(ctx, "create an object only if it is absent (If-None-Match)", func(name string) (bool, error) {
		return isRefused(o.put(ctx, name, []byte("second"), object.Write{IfAbsent: true}))
	})
}

func (o *objects) probeSwaps(ctx context.Context) error {
	return o.withScratch(ctx, "replace an object only if it is unchanged (If-Match)", func(name string) (bool, error) {
		first, err := o.head(ctx, name)
		if err != nil {
			return false, err
		}
		if refused, err := isRefused(o.put(ctx, name, []byte("second"), object.Write{IfVersion: first.Version})); refused || err != nil {
			return false, err
		}
		return isRefused(o.put(ctx, name, []byte("third"), object.Write{IfVersion: first.Version}))
	})
}

func isRefused(err error) (bool, error) {
	if errors.Is(err, object.ErrCondition) {
		return true, nil
	}
	return false, err
}

// withScratch tries an ability on a new object.
func (o *objects) withScratch(ctx context.Context, ability string, try func(name string) (able bool, err error)) error {
	name, able := o.prefix+".hoodie/.locks/probe-"+rand.Text(), false
	err := o.put(ctx, name, []byte("first"), object.Write{IfAbsent: true})
	if err == nil {
		able, err = try(name)
		_ = o.remove(ctx, name) // a leftover is harmless
	}
	if errors.Is(err, errs.Unsupported) || err == nil && !able {
		return errs.New(errs.Unsupported, "this store cannot %s, so writers could overwrite each other's commits: upgrade it, or only read from it", ability)
	}
	return blame("testing that the store can be written", err)
}
