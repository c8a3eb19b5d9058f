package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage/internal/object"
	"github.com/hudi-go/hudi/storage/internal/retry"
)

// objects is what the drivers of all object stores share. This file has the reads.
type objects struct {
	store  object.Store
	traits object.Traits
	prefix string // empty, or ends in a slash

	bucketSeen atomic.Bool
	creates    probe
}

func newObjects(store object.Store, root string) *objects {
	if root = strings.Trim(root, "/"); root != "" {
		root += "/"
	}
	return &objects{store: store, traits: store.Traits(), prefix: root, creates: newProbe()}
}

func (o *objects) Traits() Traits {
	traits := Traits{Identity: [2]any{o.traits.Identity, o.prefix}, InMemory: o.traits.InMemory, Unwritable: o.traits.Unwritable}
	if traits.Unwritable == nil {
		traits.Unwritable = o.creates.refusal()
	}
	return traits
}

// name returns the object's name for the key of a file.
func (o *objects) name(key string) (string, error) {
	if key == "" { // a request for which could be one for the bucket itself
		return "", errs.New(errs.Invalid, "a file's name is empty")
	}
	return o.prefix + key, checkKey(key)
}

// request retries a request about an object, and gives errs.NotFound only if it is the object that is missing.
func (o *objects) request(ctx context.Context, name string, size int, attempt func(context.Context) error) error {
	err := retry.Do(ctx, size, attempt)
	if errors.Is(err, object.ErrAbsent) {
		if err = o.confirmBucket(ctx); err == nil {
			return errs.New(errs.NotFound, "%s does not exist", name)
		}
	}
	return blame(name, err)
}

func (o *objects) confirmBucket(ctx context.Context) error {
	if o.traits.InMemory || o.bucketSeen.Load() {
		return nil
	}
	_, err := o.page(ctx, object.Query{Prefix: o.prefix, Shallow: true, Limit: 1})
	return err
}

func blame(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

func (o *objects) Read(ctx context.Context, key string) ([]byte, error) {
	data, _, err := o.read(ctx, key)
	return data, err
}

func (o *objects) read(ctx context.Context, key string) (data []byte, version string, err error) {
	const large = 32 << 20 // for a file that is read whole
	name, err := o.name(key)
	if err != nil {
		return nil, "", err
	}
	err = o.request(ctx, name, large, func(ctx context.Context) error {
		body, info, err := o.store.Get(ctx, name, 0, -1)
		if err != nil {
			return err
		}
		defer body.Close() //nolint:errcheck // the bytes are in hand
		whole := bytes.NewBuffer(make([]byte, 0, min(max(info.Size, 0), large)+bytes.MinRead))
		if _, err := whole.ReadFrom(body); err != nil {
			return retry.Transient(err)
		}
		data, version = whole.Bytes(), info.Version
		return nil
	})
	return data, version, err
}

func (o *objects) Stat(ctx context.Context, key string) (Entry, error) {
	name, err := o.name(key)
	if err != nil {
		return Entry{}, err
	}
	info, err := o.head(ctx, name)
	if err != nil {
		return Entry{}, err
	}
	return Entry{key, info.Size, info.Modified}, nil
}

func (o *objects) head(ctx context.Context, name string) (info object.Info, err error) {
	err = o.request(ctx, name, 0, func(ctx context.Context) (err error) {
		info, err = o.store.Head(ctx, name)
		return err
	})
	return info, err
}

// Open makes no request: the first read finds out if the file is missing.
func (o *objects) Open(ctx context.Context, key string) (Reader, error) {
	name, err := o.name(key)
	if err = errors.Join(ctx.Err(), err); err != nil {
		return nil, err
	}
	return &objectReader{ctx, o, name}, nil
}

type objectReader struct {
	ctx  context.Context
	from *objects
	name string
}

func (r *objectReader) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, errs.New(errs.Invalid, "%s: a read at offset %d", r.name, offset)
	}
	if len(p) == 0 {
		return 0, r.ctx.Err()
	}
	err = r.from.request(r.ctx, r.name, len(p), func(ctx context.Context) error {
		body, _, err := r.from.store.Get(ctx, r.name, offset+int64(n), int64(len(p)-n))
		if err != nil {
			return err
		}
		defer body.Close() //nolint:errcheck // the bytes are in hand
		// Not io.ReadFull, which has one error for the end of the object and a broken connection.
		for err == nil && n < len(p) {
			var read int
			read, err = body.Read(p[n:])
			n += read
		}
		if n < len(p) && !errors.Is(err, io.EOF) {
			return retry.Transient(err)
		}
		return nil
	})
	if errors.Is(err, object.ErrRange) || err == nil && n < len(p) {
		return n, io.EOF
	}
	return n, err
}

func (r *objectReader) Close() error { return nil }
