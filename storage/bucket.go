package storage

import (
	"context"
	"errors"
	"strings"

	"gocloud.dev/blob"

	"github.com/hudi-go/hudi/storage/internal/gocloud"
)

// In returns the location of a table under a prefix of a bucket, which can hold
// many tables. The bucket stays the caller's to close.
//
// Two kinds of bucket can be read but not written. A fileblob bucket neither syncs
// nor keeps two processes from creating one file: use [Dir]. An azureblob bucket
// changes names that hold such characters as %: use package azure.
func In(b *blob.Bucket, prefix string) Location {
	if b == nil {
		return Location{}
	}
	store := gocloud.New(b)
	return Location{Driver: bucket{newObjects(store, prefix), store}, URI: "blob:/" + strings.Trim(prefix, "/")}
}

type bucket struct {
	*objects
	blobs *gocloud.Store
}

func (b bucket) Create(ctx context.Context, key string) (Writer, error) {
	name, err := b.nameToWrite(ctx, key)
	if err = errors.Join(ctx.Err(), err); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	w, err := b.blobs.NewWriter(ctx, name)
	if err != nil {
		cancel()
		return nil, err
	}
	return &bucketWriter{Writer: w, cancel: cancel}, nil
}

type bucketWriter struct {
	*blob.Writer
	cancel context.CancelFunc
	closed bool
}

func (w *bucketWriter) Close() error {
	defer w.cancel()
	w.closed = true
	return w.Writer.Close()
}

func (w *bucketWriter) Abort() {
	if w.cancel(); !w.closed {
		_ = w.Close() // which fails, as it should, on the cancelled context
	}
}
