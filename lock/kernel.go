package lock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage"
)

// Kernel locks a file in a local table's folder. The operating system frees it
// when its holder dies and never before, so it needs no lease.
type Kernel struct{}

// Acquire implements [Provider].
func (Kernel) Acquire(ctx context.Context, loc storage.Location) (Lease, error) {
	root := loc.Traits().Path
	if root == "" {
		return nil, errs.New(errs.Unsupported, "a kernel lock needs a local folder, which %v is not", loc)
	}
	leave, err := enter(ctx, loc)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(root, ".hoodie", ".locks")
	file := flock.New(filepath.Join(dir, "hudi-go.lock"), flock.SetPermissions(0o666))
	if _, err = os.Stat(dir); err != nil {
		err = loc.MakeDir(ctx, ".hoodie/.locks")
	}
	if err == nil {
		_, err = file.TryLockContext(ctx, time.Millisecond)
	}
	if err != nil {
		leave()
		return nil, fmt.Errorf("waiting for the table's lock: %w", err)
	}
	return &kernelLease{loc, file, leave}, nil
}

type kernelLease struct {
	loc   storage.Location
	file  *flock.Flock
	leave func()
}

func (l *kernelLease) Publish(ctx context.Context, key string, data []byte) error {
	err := l.loc.Put(ctx, key, data, storage.PutOptions{IfAbsent: true, Volatile: len(data) == 0})
	if err == nil {
		return nil
	}
	if _, statErr := l.loc.Stat(ctx, key); errors.Is(statErr, errs.NotFound) {
		return err
	}
	// Readers may have seen the file, so the only way is forward: make it durable.
	if l.loc.Put(ctx, key, data, storage.PutOptions{}) != nil {
		return unknownOutcome(key, err)
	}
	return nil
}

func (l *kernelLease) Confirm(context.Context) error { return nil }

func (l *kernelLease) Release(context.Context) error {
	defer l.leave()
	return l.file.Unlock()
}
