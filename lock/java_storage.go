package lock

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage"
)

const javaStorageKey = ".hoodie/.locks/table_lock.json"

// javaStorageLock is StorageBasedLockProvider's: one file, changed only by conditional writes and never deleted.
type javaStorageLock struct {
	Auto
	store storage.Swapper
	owner string
}

// javaLease is the file's content. Java refuses any other field.
type javaLease struct {
	Expired    bool   `json:"expired"`
	ValidUntil int64  `json:"validUntil"`
	Owner      string `json:"owner"`
}

func (l *javaStorageLock) read(ctx context.Context) (lease javaLease, version string, err error) {
	data, version, err := l.store.ReadVersion(ctx, javaStorageKey)
	if errors.Is(err, errs.NotFound) {
		return javaLease{Expired: true}, "", nil
	}
	if err == nil {
		if err = json.Unmarshal(data, &lease); err != nil {
			err = errs.CorruptFile(javaStorageKey, err)
		}
	}
	return lease, version, err
}

func (l *javaStorageLock) write(ctx context.Context, expired bool, version string) error {
	data, err := json.Marshal(javaLease{expired, l.Now().Add(l.JavaLease).UnixMilli(), l.owner})
	if err == nil {
		err = l.store.Swap(ctx, javaStorageKey, data, version)
	}
	if errors.Is(err, errs.Conflict) {
		return errLost
	}
	return err
}

func (l *javaStorageLock) take(ctx context.Context, own Lease) error {
	const clockDrift = 500 * time.Millisecond // as Java allows
	lease, version, err := l.read(ctx)
	switch {
	case err != nil:
	case lease.Expired, l.Now().After(time.UnixMilli(lease.ValidUntil).Add(clockDrift)):
	case isOurs(lease.Owner):
		err = confirmOwn(ctx, own)
	default:
		err = errLost
	}
	if err != nil {
		return err
	}
	return l.write(ctx, false, version)
}

// keep renews only once a tenth of the lease has passed, since nobody may take a valid lock.
func (l *javaStorageLock) keep(ctx context.Context) error {
	lease, version, err := l.read(ctx)
	switch {
	case err != nil:
		return err
	case lease.Owner != l.owner || lease.Expired:
		return errLost
	case time.UnixMilli(lease.ValidUntil).Sub(l.Now()) > l.JavaLease/10*9:
		return nil
	}
	return l.write(ctx, false, version)
}

func (l *javaStorageLock) release(ctx context.Context) error {
	lease, version, err := l.read(ctx)
	if err == nil && lease.Owner == l.owner {
		err = l.write(ctx, true, version)
	}
	if errors.Is(err, errLost) {
		return nil
	}
	return err
}
