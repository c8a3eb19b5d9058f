package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/storage/internal/object"
	"github.com/hudi-go/hudi/storage/internal/retry"
)

// parallelRequests is how many independent requests overlap.
const parallelRequests = 16

// nameToWrite is like name, but also refuses a store that cannot be written safely.
func (o *objects) nameToWrite(ctx context.Context, key string) (string, error) {
	name, err := o.name(key)
	if err != nil {
		return "", err
	}
	return name, o.checkWritable(ctx)
}

func (o *objects) checkWritable(ctx context.Context) error {
	if o.traits.Unwritable != nil || o.traits.InMemory {
		return o.traits.Unwritable
	}
	return o.creates.run(ctx, o.probeCreates)
}

func (o *objects) Put(ctx context.Context, key string, data []byte, options PutOptions) error {
	name, err := o.nameToWrite(ctx, key)
	if err != nil {
		return err
	}
	err = o.put(ctx, name, data, object.Write{IfAbsent: options.IfAbsent})
	if options.IfAbsent && errors.Is(err, object.ErrCondition) {
		return errs.New(errs.Exists, "%s already exists", name)
	}
	return err
}

func (o *objects) put(ctx context.Context, name string, data []byte, write object.Write) error {
	write.Tag = rand.Text()
	err := retry.Do(ctx, len(data), func(ctx context.Context) error { return o.store.Put(ctx, name, data, write) })
	return o.readBack(ctx, name, write.Tag, err)
}

// readBack judges a write that seems to have failed. An attempt may have landed
// though its reply was lost, and the next one have lost to it.
func (o *objects) readBack(ctx context.Context, name, tag string, failure error) error {
	if failure == nil || ctx.Err() != nil {
		return blame(name, failure)
	}
	stored, err := o.head(ctx, name)
	switch {
	case err == nil && stored.Tag == tag:
		return nil
	case err != nil && !errors.Is(err, errs.NotFound) && errors.Is(failure, object.ErrCondition):
		return blame("reading back a refused write", err) // to whom it lost is unknown
	}
	return blame(name, failure)
}

// MakeDir writes the empty object by which Hadoop's connectors know a folder.
func (o *objects) MakeDir(ctx context.Context, dir string) error {
	if dir == "" {
		return o.checkWritable(ctx)
	}
	name, err := o.nameToWrite(ctx, dir)
	if err != nil {
		return err
	}
	return o.put(ctx, name+"/", nil, object.Write{})
}

func (o *objects) Delete(ctx context.Context, keys ...string) error {
	return parallel.Each(ctx, len(keys), parallelRequests, func(ctx context.Context, i int) error {
		name, err := o.nameToWrite(ctx, keys[i])
		if err != nil {
			return err
		}
		return o.remove(ctx, name)
	})
}

func (o *objects) remove(ctx context.Context, name string) error {
	err := o.request(ctx, name, 0, func(ctx context.Context) error { return o.store.Delete(ctx, name) })
	if errors.Is(err, errs.NotFound) {
		return nil
	}
	return err
}

func (o *objects) Discard(ctx context.Context, key string) error {
	if err := errors.Join(checkKey(key), o.checkWritable(ctx)); err != nil {
		return err
	}
	entries, err := o.list(ctx, key, func(string) bool { return true })
	if err != nil {
		return err
	}
	var files, markers []string
	for _, entry := range entries {
		if isMarker(entry) {
			markers = append(markers, o.prefix+entry.Key)
		} else {
			files = append(files, o.prefix+entry.Key)
		}
	}
	err = parallel.Each(ctx, len(files), parallelRequests, func(ctx context.Context, i int) error { return o.remove(ctx, files[i]) })
	// Where folders are real, as they can be on Azure, each must be empty before it can go.
	slices.Sort(markers)
	for i := len(markers) - 1; i >= 0 && err == nil; i-- {
		err = o.remove(ctx, markers[i])
	}
	if err != nil || key == "" {
		return err
	}
	return o.remove(ctx, o.prefix+key)
}
