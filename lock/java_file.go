package lock

import (
	"context"
	"errors"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage"
)

// javaFileLock is FileSystemBasedLockProvider's: a file that exists while the lock is held.
// Java ignores its content and can delete it when it gives up waiting, so ours holds an owner.
type javaFileLock struct {
	Auto
	loc        storage.Location
	key, owner string
}

func (l *javaFileLock) take(ctx context.Context, own Lease) error {
	for {
		err := l.loc.Put(ctx, l.key, []byte(l.owner), storage.PutOptions{IfAbsent: true, Volatile: true})
		if !errors.Is(err, errs.Exists) {
			return err
		}
		holder, readErr := l.loc.Read(ctx, l.key)
		file, statErr := l.loc.Stat(ctx, l.key)
		switch err := errors.Join(readErr, statErr); {
		case errors.Is(err, errs.NotFound):
			continue
		case err != nil:
			return err
		case !isOurs(string(holder)) && l.Now().Sub(file.Modified) <= l.JavaLease:
			return errLost
		}
		if err := confirmOwn(ctx, own); err != nil {
			return err
		}
		if err := l.loc.Discard(ctx, l.key); err != nil {
			return err
		}
	}
}

// keep does not touch the file: Java does not renew it either.
func (l *javaFileLock) keep(ctx context.Context) error {
	holder, err := l.loc.Read(ctx, l.key)
	if errors.Is(err, errs.NotFound) || err == nil && string(holder) != l.owner {
		return errLost
	}
	return err
}

func (l *javaFileLock) release(ctx context.Context) error {
	if err := l.keep(ctx); errors.Is(err, errLost) {
		return nil
	} else if err != nil {
		return err
	}
	return l.loc.Discard(ctx, l.key)
}
