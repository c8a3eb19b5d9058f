package lock

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/storage"
)

// Records locks a table on any storage that can create a file only if it is absent.
//
// The lock's state is the highest of a series of numbered records. Taking the
// lock, renewing it and publishing a file each create the next record, so a
// holder that stalls past its lease races its successor for one name, and only
// one of them goes on. A successor finishes a publication that it finds recorded.
type Records struct {
	// Lease is how long the lock of a writer that has stopped is respected. The default is 30 seconds.
	Lease time.Duration
	// Now is the clock. The default is time.Now.
	Now func() time.Time
}

const recordsDir = ".hoodie/.locks/hudi-go"

type record struct {
	Owner   string    `json:"owner"`
	Expires time.Time `json:"expires"` // zero once released
	// The file that the owner has decided to publish, if any.
	Key  string `json:"key,omitempty"`
	Data []byte `json:"data,omitempty"`
}

// An owner's name starts with its process's.
var (
	process    = rand.Text() + "-"
	liveOwners sync.Map
)

// isOwnLeftover reports whether this process wrote the record and then failed to release it. There is no need to wait for that lease.
func (r record) isOwnLeftover() bool {
	_, live := liveOwners.Load(r.Owner)
	return !live && strings.HasPrefix(r.Owner, process)
}

type recordLease struct {
	Records
	loc   storage.Location
	leave func()
	stop  func()

	mu     sync.Mutex
	number int64
	record record
	stale  []string // records that a later one has replaced
}

// Acquire implements [Provider].
func (r Records) Acquire(ctx context.Context, loc storage.Location) (Lease, error) {
	if r.Lease = cmp.Or(r.Lease, 30*time.Second); r.Now == nil {
		r.Now = time.Now
	}
	leaveGate, err := enter(ctx, loc)
	if err != nil {
		return nil, err
	}
	owner := process + rand.Text()
	liveOwners.Store(owner, nil)
	leave := func() { liveOwners.Delete(owner); leaveGate() }
	l := &recordLease{Records: r, loc: loc, leave: leave}
	err = waitFor(ctx, func() error {
		l.record = record{Owner: owner}
		return l.tryAcquire(ctx)
	})
	if err != nil {
		leave()
		return nil, err
	}
	l.stop = parallel.Every(ctx, r.Lease/3, func(ctx context.Context) { _ = l.Confirm(ctx) }) // if the lock is lost, Publish finds out
	return l, nil
}

func recordKey(number int64) string { return fmt.Sprintf("%s/%020d", recordsDir, number) }

func (l *recordLease) list(ctx context.Context) (highest int64, keys []string, err error) {
	entries, err := l.loc.List(ctx, recordsDir, storage.ListOptions{KeysOnly: true})
	for _, entry := range entries {
		if number, err := strconv.ParseInt(path.Base(entry.Key), 10, 64); err == nil {
			highest, keys = max(highest, number), append(keys, entry.Key)
		}
	}
	return highest, keys, err
}

func (l *recordLease) read(ctx context.Context, number int64) (r record, err error) {
	data, err := l.loc.Read(ctx, recordKey(number))
	if errors.Is(err, errs.NotFound) {
		return r, errLost // replaced by a later one
	}
	if err == nil {
		if err = json.Unmarshal(data, &r); err != nil {
			err = errs.CorruptFile(recordKey(number), err)
		}
	}
	return r, err
}

func (l *recordLease) tryAcquire(ctx context.Context) (err error) {
	if l.number, _, err = l.list(ctx); err != nil {
		return err
	}
	if l.number > 0 {
		last, err := l.read(ctx, l.number)
		if err != nil {
			return err
		}
		if last.Expires.After(l.Now()) && !last.isOwnLeftover() {
			return errLost
		}
		if last.Key != "" {
			if err := noteOvertaken(ctx, l.loc, last.Key, l.Now()); err != nil {
				return err
			}
			if err := l.finish(ctx, last); err != nil {
				return err
			}
		}
	}
	return l.advance(ctx, l.record)
}

// finish creates the file that a record decided on, if it has not been created.
func (l *recordLease) finish(ctx context.Context, r record) error {
	if err := l.loc.Put(ctx, r.Key, r.Data, storage.PutOptions{IfAbsent: true}); !errors.Is(err, errs.Exists) {
		return err
	}
	return nil
}

// advance creates the next record, and returns errLost if another writer has got there first.
func (l *recordLease) advance(ctx context.Context, next record) error {
	next.Expires = l.Now().Add(l.Lease)
	data, err := json.Marshal(next)
	if err != nil {
		return err
	}
	if err := l.loc.Put(ctx, recordKey(l.number+1), data, storage.PutOptions{IfAbsent: true}); err != nil {
		// The write may have landed although its reply was lost.
		stored, readErr := l.read(ctx, l.number+1)
		switch {
		case readErr == nil && stored.Owner == next.Owner && stored.Key == next.Key:
		case readErr == nil, errors.Is(err, errs.Exists) && errors.Is(readErr, errLost):
			return errLost
		default:
			return err
		}
	}
	l.number, l.record = l.number+1, next
	// Old records are deleted, so a long-stalled writer can find its next number free again.
	highest, keys, err := l.list(ctx)
	if err == nil && highest != l.number {
		return errLost
	}
	l.stale = slices.DeleteFunc(keys, func(key string) bool { return key == recordKey(l.number) })
	return err
}

func (l *recordLease) Confirm(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.advance(ctx, l.record)
}

func (l *recordLease) Publish(ctx context.Context, key string, data []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.advance(ctx, record{Owner: l.record.Owner, Key: key, Data: data})
	if err == nil && l.Now().After(l.record.Expires) { // it has stalled since
		err = l.advance(ctx, l.record)
	}
	if err == nil {
		err = l.finish(ctx, l.record)
	}
	// Our own write may have landed. Once the lock is lost, a file of that name may be the successor's own.
	if err != nil && !errors.Is(err, errLost) {
		if _, statErr := l.loc.Stat(ctx, key); statErr != nil || l.record.Key != key {
			return unknownOutcome(key, err)
		}
		err = nil
	}
	l.record.Key, l.record.Data = "", nil
	return err
}

// Release overwrites the last record. A publication that is unfinished stays in it for the next holder.
func (l *recordLease) Release(ctx context.Context) error {
	defer l.leave()
	l.stop()
	l.record.Expires = time.Time{}
	data, err := json.Marshal(l.record)
	if err != nil {
		return err
	}
	return errors.Join(l.loc.Put(ctx, recordKey(l.number), data, storage.PutOptions{}), l.loc.Delete(ctx, l.stale...))
}
