// Package txn is the one way in which a table changes, for writes and services
// alike: heartbeat, requested, inflight, markers, data, and then, under the
// lock, a check for conflicts and the completed file.
package txn

import (
	"context"
	"errors"
	"time"

	"github.com/hudi-go/hudi/internal/avrometa"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/metaindex"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/lock"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
)

// cleanupTime bounds the work that must go on after the caller's context has ended.
const cleanupTime = time.Minute

func detached(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
}

// Locked is the table's lock, with the state that it was found in.
type Locked struct {
	*state.State
	lease  lock.Lease
	issued string // the last time handed out
}

type heldKey struct{ table *state.Table }

// Hold runs do with the table's lock. Calls of WithLock under the context that it is given do not wait for it again.
func Hold(ctx context.Context, t *state.Table, do func(context.Context, lock.Lease) error) error {
	if lease, held := ctx.Value(heldKey{t}).(lock.Lease); held {
		return do(ctx, lease)
	}
	if err := t.Loc.Traits().Unwritable; err != nil {
		return err
	}
	timer := t.Events.TimeLock(ctx)
	defer timer.Stop()
	lease, err := t.Lock.Acquire(ctx, t.Loc)
	if err != nil {
		return err
	}
	timer.Acquired()
	defer func() {
		ctx, cancel := detached(ctx)
		defer cancel()
		if err := lease.Release(ctx); err != nil {
			t.Logger.WarnContext(ctx, "the table's lock was not released, and will expire", "error", err)
		}
	}()
	return do(context.WithValue(ctx, heldKey{t}, lease), lease)
}

// Unchecked runs do with the table's lock and its current state.
func Unchecked(ctx context.Context, t *state.Table, do func(context.Context, *Locked) error) error {
	return Hold(ctx, t, func(ctx context.Context, lease lock.Lease) error {
		l := &Locked{lease: lease, State: &state.State{Table: t}}
		if err := l.Reload(ctx); err != nil {
			return err
		}
		return do(ctx, l)
	})
}

// WithLock is Unchecked for a table that can be written.
func WithLock(ctx context.Context, t *state.Table, do func(context.Context, *Locked) error) error {
	return Unchecked(ctx, t, func(ctx context.Context, l *Locked) error {
		if err := CheckWritable(l.State); err != nil {
			return err
		}
		if err := l.finishRestores(ctx); err != nil {
			return err
		}
		return do(ctx, l)
	})
}

// insisting repeats a step that can start again, for as long as it fails only by losing a lock that it takes itself.
func insisting(ctx context.Context, t *state.Table, step func() error) (err error) {
	const attempts = 10
	for range attempts {
		if err = step(); !errors.Is(err, errs.LockLost) || ctx.Value(heldKey{t}) != nil {
			break
		}
	}
	return err
}

// Insist is WithLock for work that can start again, as it does if the lock is lost.
func Insist(ctx context.Context, t *state.Table, do func(context.Context, *Locked) error) error {
	return insisting(ctx, t, func() error { return WithLock(ctx, t, do) })
}

// Reload brings the state up to date with what the holder has done.
func (l *Locked) Reload(ctx context.Context) error {
	now, err := l.RefreshLocked(ctx)
	if err == nil {
		l.State = now
	}
	return err
}

// CheckWritable refuses a table whose other parts a commit of ours would leave stale.
func CheckWritable(s *state.State) error {
	if err := metaindex.CheckMaintained(s.Props); err != nil {
		return err
	}
	if !props.IsKnownCDC(s.Props.CDC) {
		return errs.New(errs.Unsupported, "the table has the unknown hoodie.table.cdc.supplemental.logging.mode %s", s.Props.CDC)
	}
	if option := "hoodie.datasource.write.slash.separated.date.partitioning"; s.Props.Properties[option] == "true" {
		return errs.New(errs.Unsupported, "the table has %s, whose folder names this library does not write", option)
	}
	return s.Loc.Traits().Unwritable
}

// NextTime returns the clock's time, or else a millisecond after the last on the timeline.
func (l *Locked) NextTime(ctx context.Context) (string, error) {
	zone, err := l.Zone(ctx)
	if err != nil {
		return "", err
	}
	next := timeline.FormatTime(l.Now().In(zone))
	if latest := max(l.Timeline.Latest(), l.issued); next <= latest {
		// As a wall clock, which must not be bent by daylight saving.
		last, err := timeline.ParseTime(latest, time.UTC)
		if err != nil {
			return "", errs.CorruptFile(l.Timeline.Layout().Dir, err)
		}
		next = timeline.FormatTime(last.Add(time.Millisecond))
	}
	l.issued = next
	return next, nil
}

// Request creates a new instant, with its plan if it has one.
func (l *Locked) Request(ctx context.Context, action timeline.Action, plan []byte) (instant timeline.Instant, err error) {
	instant = timeline.Instant{Action: action, State: timeline.Requested}
	if instant.Time, err = l.NextTime(ctx); err != nil {
		return instant, err
	}
	return instant, l.request(ctx, instant, plan)
}

// request goes through the lease, since a plan or a time chosen before the lock was lost would hide others' commits.
func (l *Locked) request(ctx context.Context, instant timeline.Instant, plan []byte) error {
	err := l.Publish(ctx, l.Timeline.Key(instant), plan)
	if errors.Is(err, errs.OutcomeUnknown) {
		return errors.New(err.Error()) // either way, nothing is committed
	}
	return err
}

// Confirm fails if the lock has been lost, and with it the right to act on what was listed before the call.
func (l *Locked) Confirm(ctx context.Context) error { return l.lease.Confirm(ctx) }

// Save changes the table's settings.
func (l *Locked) Save(ctx context.Context, changed *props.Table) error {
	if err := l.Confirm(ctx); err != nil {
		return err
	}
	if err := changed.Save(ctx, l.Loc, l.Props); err != nil {
		return err
	}
	return l.Reload(ctx)
}

// Put durably creates the file for a pending state of an instant, unless it exists.
func (l *Locked) Put(ctx context.Context, instant timeline.Instant, content []byte) error {
	return putState(ctx, l.State, instant, content)
}

func putState(ctx context.Context, s *state.State, instant timeline.Instant, content []byte) error {
	err := s.Loc.Put(ctx, s.Timeline.Key(instant), content, storage.PutOptions{IfAbsent: true})
	if errors.Is(err, errs.Exists) {
		return nil
	}
	return err
}

// Complete publishes an instant's completed file, and returns the completed instant.
func (l *Locked) Complete(ctx context.Context, instant timeline.Instant, content []byte) (_ timeline.Instant, err error) {
	if instant.State, instant.Completed = timeline.Completed, instant.Time; !l.Timeline.Layout().Legacy {
		l.issued = max(l.issued, instant.Time)
		if instant.Completed, err = l.NextTime(ctx); err != nil {
			return instant, err
		}
	}
	return instant, l.Publish(ctx, l.Timeline.Key(instant), content)
}

// Publish creates a file, unless the lock has been lost.
func (l *Locked) Publish(ctx context.Context, key string, content []byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// A cancellation from here on could only make the outcome unknown.
	ctx, cancel := detached(ctx)
	defer cancel()
	err := l.lease.Publish(ctx, key, content)
	if errors.Is(err, errs.OutcomeUnknown) && l.lease.Publish(ctx, key, content) == nil {
		return nil
	}
	return err
}

// CompleteWith is Complete for a record.
func CompleteWith[T timeline.Record](ctx context.Context, l *Locked, instant timeline.Instant, record *T) (timeline.Instant, error) {
	content, err := avrometa.Marshal(record)
	if err != nil {
		return instant, err
	}
	if instant, err = l.Complete(ctx, instant, content); err == nil {
		timeline.Remember(l.Timeline, instant, record)
	}
	return instant, err
}
