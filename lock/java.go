package lock

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/parallel"
)

// javaLock is one of Java Hudi's locks. They have no fencing, so one is taken only by the holder of a lock of ours.
type javaLock interface {
	// take fails with errLost while a Java writer has the lock, or if the caller has lost its own.
	take(ctx context.Context, own Lease) error
	// keep renews the lock, or fails with errLost.
	keep(ctx context.Context) error
	release(ctx context.Context) error
}

// ourOwners starts the owner ids of our writers. The holder of our own lock knows that such an owner has stopped.
const ourOwners = "68756469-676f-"

func newJavaOwner() string { return ourOwners + uuid.NewString()[len(ourOwners):] }

func isOurs(owner string) bool { return strings.HasPrefix(owner, ourOwners) }

// sharedLease is a lock of ours together with Java's.
type sharedLease struct {
	Lease
	skew      time.Duration
	stop      func()
	published bool

	mu   sync.Mutex
	java []javaLock
}

func (a Auto) withJava(ctx context.Context, own Lease, java []javaLock) (Lease, error) {
	l := &sharedLease{Lease: own, skew: a.ClockSkew, stop: func() {}}
	for _, next := range java {
		l.java = append(l.java, next) // a take that fails may still have landed
		err := waitFor(ctx, func() error { return next.take(ctx, own) })
		if err != nil {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
			defer cancel()
			return nil, errors.Join(err, l.Release(ctx))
		}
	}
	l.stop = parallel.Every(ctx, a.JavaLease/10, func(ctx context.Context) { _ = l.keepJava(ctx) }) // if one is lost, Publish finds out
	return l, nil
}

func (l *sharedLease) keepJava(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, held := range l.java {
		if err := held.keep(ctx); errors.Is(err, errLost) {
			return errs.New(errs.LockLost, "another writer has removed or taken the lock that is shared with Java")
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (l *sharedLease) Publish(ctx context.Context, key string, data []byte) error {
	if err := l.keepJava(ctx); err != nil {
		return err
	}
	l.published = true
	return l.Lease.Publish(ctx, key, data)
}

func (l *sharedLease) Confirm(ctx context.Context) error {
	if err := l.keepJava(ctx); err != nil {
		return err
	}
	return l.Lease.Confirm(ctx)
}

func (l *sharedLease) Release(ctx context.Context) (err error) {
	if l.stop(); l.published {
		time.Sleep(l.skew)
	}
	for _, held := range l.java {
		err = errors.Join(err, held.release(ctx))
	}
	return errors.Join(err, l.Lease.Release(ctx))
}
