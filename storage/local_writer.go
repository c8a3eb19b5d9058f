package storage

import (
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// localWriter keeps the disk busy while the rest of a file is encoded, so that little is left for the last sync.
type localWriter struct {
	file             *os.File
	syncFolders      func(dir string) error
	written, started int64
	flushing         errgroup.Group
}

// unflushed counts what this process has sent to the disks' own caches. A sync of any file empties them.
var unflushed atomic.Int64

func (w *localWriter) Write(p []byte) (int, error) {
	const writeBehind = 2 << 20
	n, err := w.file.Write(p)
	if w.written += int64(n); w.written-w.started >= writeBehind {
		w.sendUpTo(w.written &^ (64<<10 - 1)) // a page that is still being filled would be written twice
	}
	return n, err
}

func (w *localWriter) Finish() { w.sendUpTo(w.written) }

func (w *localWriter) sendUpTo(end int64) {
	const flushBehind = 12 << 20
	startWriteback(w.file, w.started, end-w.started)
	if unflushed.Add(end-w.started) >= flushBehind {
		unflushed.Store(0)
		w.flushing.Go(w.file.Sync)
	}
	w.started = end
}

func (w *localWriter) Close() error {
	unflushed.Store(0)
	if err := errors.Join(w.file.Sync(), w.flushing.Wait(), w.file.Close()); err != nil {
		return err
	}
	return w.syncFolders(filepath.Dir(w.file.Name()))
}

func (w *localWriter) Abort() { _, _ = w.flushing.Wait(), w.file.Close() }
