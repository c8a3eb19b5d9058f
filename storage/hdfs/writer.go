package hdfs

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"path"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/hudi-go/hudi/storage"
)

// Put writes the file aside and gives it its name in one step.
func (d *driver) Put(ctx context.Context, key string, data []byte, options storage.PutOptions) error {
	name, err := d.name(ctx, key)
	if err != nil {
		return err
	}
	var aside string
	err = request(ctx, len(data), func() error {
		aside = path.Join(path.Dir(name), ".tmp-"+rand.Text())
		file, err := d.create(aside)
		if err != nil {
			return err
		}
		w := &writer{ctx: ctx, to: d, name: aside, file: file, volatile: options.Volatile}
		defer w.Abort()
		if _, err := w.Write(data); err != nil {
			return err
		}
		return w.Close()
	})
	if err != nil {
		return blame(name, err)
	}
	if err = d.publish(ctx, aside, name, !options.IfAbsent); err != nil {
		_ = d.client.Remove(aside) // a leftover is harmless
	}
	return writeError(name, err)
}

// publish renames a file. A rename that seems to fail may have landed though its reply was lost, so it looks at who has the name.
func (d *driver) publish(ctx context.Context, from, to string, overwrite bool) error {
	ours, err := d.stat(ctx, from)
	if err != nil {
		return err
	}
	err = request(ctx, 0, func() error { return d.renamer.rename(from, to, overwrite) })
	// The name node checks the source first, so a file that finds the name taken has not moved.
	if err != nil && !errors.Is(err, fs.ErrExist) {
		if stored, unknown := d.stat(ctx, to); unknown == nil && inode(stored) == inode(ours) {
			return nil
		}
	}
	return err
}

func (d *driver) create(name string) (*hdfs.FileWriter, error) {
	create := func() (*hdfs.FileWriter, error) {
		return d.client.CreateFile(name, d.defaults.Replication, d.defaults.BlockSize, 0o666&^d.cluster.umask)
	}
	file, err := create()
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if err := d.makeDir(path.Dir(name)); err != nil {
		return nil, err
	}
	return create()
}

func (d *driver) Create(ctx context.Context, key string) (storage.Writer, error) {
	name, err := d.name(ctx, key)
	if err != nil {
		return nil, err
	}
	w, repeated := &writer{ctx: ctx, to: d, name: name}, false
	err = request(ctx, 0, func() (err error) {
		// The name is new, so an empty file that has it is from an attempt whose reply was lost.
		if w.file, err = d.create(name); repeated && errors.Is(err, fs.ErrExist) {
			if err = d.removeIfEmpty(name); err == nil {
				w.file, err = d.create(name)
			}
		}
		repeated = true
		return err
	})
	if err != nil {
		return nil, writeError(name, err)
	}
	return w, nil
}

func (d *driver) removeIfEmpty(name string) error {
	info, err := d.client.Stat(name)
	if err != nil || info.Size() > 0 {
		return err
	}
	return d.client.Remove(name)
}

// writer keeps no data, so it cannot repeat a write.
type writer struct {
	ctx      context.Context
	to       *driver
	name     string
	volatile bool

	file    *hdfs.FileWriter // nil once it is closed or aborted
	written int64
	err     error // the first failure, or fs.ErrClosed
}

func (w *writer) Write(p []byte) (n int, err error) {
	if w.err == nil {
		w.err = w.ctx.Err()
	}
	if w.err == nil && len(p) > 0 { // even an empty write would start a block
		n, w.err = w.file.Write(p)
		w.written += int64(n)
	}
	return n, blame(w.name, w.err)
}

func (w *writer) Close() error {
	defer w.Abort()
	if _, err := w.Write(nil); err != nil {
		return err
	}
	if !w.volatile {
		if err := w.file.Sync(); err != nil {
			return blame(w.name, err)
		}
	}
	if err := w.complete(); err != nil {
		if hdfs.IsErrReplicating(err) || !w.isStoredWhole() {
			return blame(w.name, err)
		}
		_ = w.complete() // only the reply was lost, and this fails if that had said yes
	}
	w.file = nil
	return nil
}

// isStoredWhole reads back the length, of which the name node learns the last block's share only when it is asked to close the file.
func (w *writer) isStoredWhole() bool {
	info, err := w.to.stat(w.ctx, w.name)
	return err == nil && info.Size() == w.written
}

// complete closes the file, which the name node refuses until a data node has reported the last block.
func (w *writer) complete() error {
	const longestPause = 16 * time.Second
	for pause := time.Millisecond; ; pause *= 2 {
		if err := w.file.Close(); !hdfs.IsErrReplicating(err) || pause > longestPause {
			return err
		}
		select {
		case <-time.After(pause):
		case <-w.ctx.Done():
			return w.ctx.Err()
		}
	}
}

// Abort removes the file, which would otherwise stay open for as long as the client does.
func (w *writer) Abort() {
	if w.file != nil {
		_, _ = w.file.Abandon(), w.to.client.Remove(w.name) // a rollback sees to what is left
	}
	w.file, w.err = nil, fs.ErrClosed
}
