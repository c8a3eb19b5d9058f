package testkit

import (
	"context"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/storage"
)

// Disk is a local disk in memory. It keeps apart what has been synced, promises no
// more than [storage.Driver] does, and can fill up. Tables on it take a local folder's locks.
type Disk struct {
	storage.Driver
	lockDir string

	mu     sync.Mutex
	synced map[string][]byte
	// unsynced has the changes since, with nil for a removal.
	unsynced map[string][]byte
	free     int
}

// NewDisk returns a disk that holds a synced copy of some files.
func NewDisk(t testing.TB, files map[string][]byte) *Disk {
	d := &Disk{
		Driver: storage.In(memblob.OpenBucket(&memblob.Options{NoMD5: true}), "").Driver, lockDir: t.TempDir(),
		synced: maps.Clone(files), unsynced: map[string][]byte{}, free: 1 << 60,
	}
	Must(0, os.MkdirAll(filepath.Join(d.lockDir, ".hoodie", ".locks"), 0o777))
	for key, data := range files {
		Must(0, d.Driver.Put(t.Context(), key, data, storage.PutOptions{}))
	}
	return d
}

// Contents returns every file of a table.
func Contents(ctx context.Context, loc storage.Location) map[string][]byte {
	files := map[string][]byte{}
	for _, file := range Files(ctx, loc) {
		files[file.Key] = Must(loc.Read(ctx, file.Key))
	}
	return files
}

// Location returns the disk's root.
func (d *Disk) Location() storage.Location { return storage.Location{Driver: d, URI: "file:/orders"} }

// Traits implements [storage.Driver].
func (d *Disk) Traits() storage.Traits {
	return storage.Traits{Identity: d, Path: d.lockDir, InMemory: true}
}

// AfterPowerLoss returns the files that a power loss now would leave. With no source of
// chance, all that is unsynced is lost; with one, each change is lost, kept or cut short.
func (d *Disk) AfterPowerLoss(chance *rand.Rand) map[string][]byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	left := maps.Clone(d.synced)
	for _, key := range slices.Sorted(maps.Keys(d.unsynced)) {
		switch data := d.unsynced[key]; {
		case chance == nil || chance.IntN(2) == 0:
		case data == nil:
			delete(left, key)
		default:
			left[key] = data[:len(data)*chance.IntN(3)/2]
		}
	}
	return left
}

// SetFree says how many more bytes fit. A file takes one more than its length, and deleting it frees none.
func (d *Disk) SetFree(bytes int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.free = bytes
}

func (d *Disk) take(bytes int) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.free = max(d.free-bytes, -1); d.free < 0 {
		return syscall.ENOSPC
	}
	return nil
}

func (d *Disk) record(key string, data []byte, synced bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unsynced[key] = data
	for other, content := range d.unsynced {
		// Syncing a folder saves the names in it, and so its empty files.
		if !synced || other != key && (path.Dir(other) != path.Dir(key) || len(content) > 0) {
			continue
		}
		if delete(d.unsynced, other); content == nil {
			delete(d.synced, other)
		} else {
			d.synced[other] = content
		}
	}
}

// Put implements [storage.Driver].
func (d *Disk) Put(ctx context.Context, key string, data []byte, options storage.PutOptions) error {
	err := d.take(1 + len(data))
	if err == nil {
		err = d.Driver.Put(ctx, key, data, options)
	}
	if err == nil {
		d.record(key, append([]byte{}, data...), !options.Volatile)
	}
	return err
}

// Delete implements [storage.Driver].
func (d *Disk) Delete(ctx context.Context, keys ...string) error {
	for _, key := range keys {
		if _, err := d.Stat(ctx, key); err == nil {
			defer d.record(key, nil, true)
		}
	}
	return d.Driver.Delete(ctx, keys...)
}

// Discard implements [storage.Driver].
func (d *Disk) Discard(ctx context.Context, key string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, file := range Files(context.WithoutCancel(ctx), storage.Location{Driver: d.Driver}) {
		if file.Key == key || strings.HasPrefix(file.Key, key+"/") {
			d.record(file.Key, nil, false)
		}
	}
	return d.Driver.Discard(context.WithoutCancel(ctx), key)
}

// Create implements [storage.Driver]. As on a disk, the file can be seen while it grows.
func (d *Disk) Create(ctx context.Context, key string) (storage.Writer, error) {
	return &diskFile{ctx: context.WithoutCancel(ctx), disk: d, key: key}, d.Put(ctx, key, nil, storage.PutOptions{IfAbsent: true, Volatile: true})
}

type diskFile struct {
	ctx  context.Context
	disk *Disk
	key  string
	data []byte
}

func (f *diskFile) Write(p []byte) (int, error) {
	if err := f.disk.take(len(p)); err != nil {
		return 0, err
	}
	f.data = append(f.data, p...)
	f.disk.record(f.key, f.data, false)
	return len(p), f.disk.Driver.Put(f.ctx, f.key, f.data, storage.PutOptions{})
}

func (f *diskFile) Finish() {}

func (f *diskFile) Close() error {
	f.disk.record(f.key, append([]byte{}, f.data...), true)
	return nil
}

func (f *diskFile) Abort() {}
