package testkit

import (
	"context"
	"strings"

	"github.com/hudi-go/hudi/storage"
)

// Call is one operation on storage.
type Call struct {
	Op, Key string
	Bytes   int // asked for by a read
}

// Changes reports whether the call can change what is stored.
func (c Call) Changes() bool { return !strings.Contains("read open stat list", c.Op) }

// Intercept returns the location with every call passed through around, which
// may run it, fail it, or do both.
func Intercept(loc storage.Location, around func(call Call, run func() error) error) storage.Location {
	return storage.Location{Driver: &intercepted{loc.Driver, around}, URI: loc.URI}
}

type intercepted struct {
	storage.Driver
	around func(Call, func() error) error
}

func result[T any](d *intercepted, call Call, run func() (T, error)) (value T, _ error) {
	err := d.around(call, func() (err error) { value, err = run(); return err })
	if err != nil {
		var zero T
		return zero, err
	}
	return value, nil
}

func (d *intercepted) Read(ctx context.Context, key string) ([]byte, error) {
	stat, _ := d.Driver.Stat(ctx, key) // only for the count
	return result(d, Call{"read", key, int(stat.Size)}, func() ([]byte, error) { return d.Driver.Read(ctx, key) })
}

func (d *intercepted) Open(ctx context.Context, key string) (storage.Reader, error) {
	r, err := d.Driver.Open(ctx, key)
	if err != nil {
		return nil, err
	}
	return interceptedReader{r, d, key}, nil
}

type interceptedReader struct {
	storage.Reader
	driver *intercepted
	key    string
}

func (r interceptedReader) ReadAt(p []byte, offset int64) (int, error) {
	return result(r.driver, Call{"read", r.key, len(p)}, func() (int, error) { return r.Reader.ReadAt(p, offset) })
}

func (d *intercepted) Stat(ctx context.Context, key string) (storage.Entry, error) {
	return result(d, Call{Op: "stat", Key: key}, func() (storage.Entry, error) { return d.Driver.Stat(ctx, key) })
}

func (d *intercepted) List(ctx context.Context, dir string, options storage.ListOptions) ([]storage.Entry, error) {
	return result(d, Call{Op: "list", Key: dir}, func() ([]storage.Entry, error) { return d.Driver.List(ctx, dir, options) })
}

func (d *intercepted) Put(ctx context.Context, key string, data []byte, options storage.PutOptions) error {
	return d.around(Call{Op: "put", Key: key}, func() error { return d.Driver.Put(ctx, key, data, options) })
}

func (d *intercepted) Create(ctx context.Context, key string) (w storage.Writer, _ error) {
	err := d.around(Call{Op: "create", Key: key}, func() (err error) { w, err = d.Driver.Create(ctx, key); return err })
	if err != nil && w != nil {
		w.Abort()
	}
	if err != nil {
		return nil, err
	}
	if finisher, ok := w.(storage.Finisher); ok {
		return struct {
			interceptedWriter
			storage.Finisher
		}{interceptedWriter{w, d, key}, finisher}, nil
	}
	return interceptedWriter{w, d, key}, nil
}

type interceptedWriter struct {
	storage.Writer
	driver *intercepted
	key    string
}

func (w interceptedWriter) Close() error {
	return w.driver.around(Call{Op: "close", Key: w.key}, w.Writer.Close)
}

// Delete takes the files one by one, so that a failure can fall between them.
func (d *intercepted) Delete(ctx context.Context, keys ...string) error {
	for _, key := range keys {
		if err := d.around(Call{Op: "delete", Key: key}, func() error { return d.Driver.Delete(ctx, key) }); err != nil {
			return err
		}
	}
	return nil
}

func (d *intercepted) MakeDir(ctx context.Context, dir string) error {
	return d.around(Call{Op: "mkdir", Key: dir}, func() error { return d.Driver.MakeDir(ctx, dir) })
}

func (d *intercepted) Discard(ctx context.Context, key string) error {
	return d.around(Call{Op: "discard", Key: key}, func() error { return d.Driver.Discard(ctx, key) })
}

// Files lists every file of a table.
func Files(ctx context.Context, loc storage.Location) []storage.Entry {
	return Must(loc.List(ctx, "", storage.ListOptions{Descend: func(string) bool { return true }}))
}

// Copy copies every file of a table.
func Copy(ctx context.Context, to, from storage.Location) storage.Location {
	for key, data := range Contents(ctx, from) {
		Must(0, to.Put(ctx, key, data, storage.PutOptions{Volatile: true}))
	}
	return to
}
