package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"time"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage/internal/object"
	"github.com/hudi-go/hudi/storage/internal/retry"
)

// OnCloud returns the driver on which packages s3, gcs and azure build. Other packages have no use for it.
func OnCloud(store object.Cloud, root string) Driver {
	return &cloud{objects: newObjects(store, root), remote: store, swaps: newProbe()}
}

type cloud struct {
	*objects
	remote object.Cloud
	swaps  probe
}

var _ Swapper = (*cloud)(nil)

func (c *cloud) Close() error { return c.remote.Close() }

func (c *cloud) ReadVersion(ctx context.Context, key string) ([]byte, string, error) {
	return c.read(ctx, key)
}

func (c *cloud) Swap(ctx context.Context, key string, data []byte, version string) error {
	name, err := c.nameToWrite(ctx, key)
	if err == nil {
		err = c.swaps.run(ctx, c.probeSwaps)
	}
	if err != nil {
		return err
	}
	err = c.put(ctx, name, data, object.Write{IfAbsent: version == "", IfVersion: version})
	if errors.Is(err, object.ErrCondition) || version != "" && errors.Is(err, object.ErrAbsent) {
		return errs.New(errs.Conflict, "%s was changed by another writer", name)
	}
	return err
}

func (c *cloud) Create(ctx context.Context, key string) (Writer, error) {
	name, err := c.nameToWrite(ctx, key)
	if err = errors.Join(ctx.Err(), err); err != nil {
		return nil, err
	}
	return &cloudWriter{ctx: ctx, to: c, name: name, tag: rand.Text()}, nil
}

// cloudWriter holds one part at most. A file that fits in one takes a single request.
type cloudWriter struct {
	ctx       context.Context
	to        *cloud
	name, tag string

	part   []byte
	sent   int           // parts
	upload object.Upload // nil until a part is sent
	err    error         // the first failure, or fs.ErrClosed
}

func (w *cloudWriter) Write(p []byte) (n int, err error) {
	for w.err == nil && n < len(p) {
		if len(w.part) == object.PartSize {
			w.err = blame(w.name, w.sendPart())
			continue
		}
		take := min(len(p)-n, object.PartSize-len(w.part))
		if need := len(w.part) + take; need > cap(w.part) { // append alone could outgrow a part
			w.part = append(make([]byte, 0, min(2*need, object.PartSize)), w.part...)
		}
		w.part, n = append(w.part, p[n:n+take]...), n+take
	}
	return n, w.err
}

func (w *cloudWriter) sendPart() error {
	err := retry.Do(w.ctx, len(w.part), func(ctx context.Context) error {
		if w.upload == nil {
			upload, err := w.to.remote.Upload(ctx, w.name, w.tag)
			if err != nil {
				return err
			}
			w.upload = upload
		}
		return w.upload.Part(ctx, w.sent, w.part)
	})
	w.part, w.sent = w.part[:0], w.sent+1
	return err
}

func (w *cloudWriter) Close() error {
	defer w.Abort()
	if w.err != nil {
		return w.err
	}
	if w.upload == nil {
		return w.to.put(w.ctx, w.name, w.part, object.Write{})
	}
	// The store may take long to join the parts.
	err := retry.Do(w.ctx, 8*object.PartSize, func(ctx context.Context) error { return w.upload.Finish(ctx, w.sent, w.part) })
	if err = w.to.readBack(w.ctx, w.name, w.tag, err); err == nil {
		w.upload = nil
	}
	return err
}

func (w *cloudWriter) Abort() {
	if w.upload != nil {
		// Parts are billed until they are dropped, and a cancelled context is the usual reason for being here.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), 5*time.Second)
		defer cancel()
		_ = w.upload.Abort(ctx) // the bucket's lifecycle rules see to the rest
	}
	w.part, w.upload, w.err = nil, nil, fs.ErrClosed
}
