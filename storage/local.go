package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/hudi-go/hudi/internal/errs"
)

// Dir returns the location of a table in a local folder. Its writes are
// synced, and atomic between processes.
func Dir(folder string) Location {
	if absolute, err := filepath.Abs(folder); err == nil {
		folder = absolute
	}
	return Location{Driver: local(folder), URI: "file:/" + strings.TrimPrefix(filepath.ToSlash(folder), "/")}
}

type local string

func (l local) Traits() Traits { return Traits{Identity: l, Path: string(l)} }

func (l local) path(ctx context.Context, key string) (string, error) {
	if err := errors.Join(ctx.Err(), checkKey(key)); err != nil {
		return "", err
	}
	if key != "" && !filepath.IsLocal(filepath.FromSlash(key)) {
		return "", errs.New(errs.Invalid, "the path %q cannot be a file here", key)
	}
	return filepath.Join(string(l), filepath.FromSlash(key)), nil
}

func classify(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return errs.New(errs.NotFound, "%w", err)
	case errors.Is(err, fs.ErrExist):
		return errs.New(errs.Exists, "%w", err)
	}
	return err
}

func (l local) Read(ctx context.Context, key string) ([]byte, error) {
	name, err := l.path(ctx, key)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(name)
	return data, classify(err)
}

func (l local) Open(ctx context.Context, key string) (Reader, error) {
	name, err := l.path(ctx, key)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, classify(err)
	}
	return file, nil
}

func (l local) Stat(ctx context.Context, key string) (Entry, error) {
	name, err := l.path(ctx, key)
	if err != nil {
		return Entry{}, err
	}
	info, err := os.Stat(name)
	if err != nil {
		return Entry{}, classify(err)
	}
	return Entry{key, info.Size(), info.ModTime()}, nil
}

func (l local) List(ctx context.Context, dir string, options ListOptions) ([]Entry, error) {
	name, err := l.path(ctx, dir)
	if err != nil {
		return nil, err
	}
	children, err := os.ReadDir(name)
	if err != nil {
		return nil, ignoreMissing(err)
	}
	entries := make([]Entry, 0, len(children))
	for _, child := range children {
		entry, isDir := Entry{Key: path.Join(dir, child.Name())}, child.IsDir()
		if !isDir && (!options.KeysOnly || child.Type()&fs.ModeSymlink != 0) {
			info, err := os.Stat(filepath.Join(name, child.Name()))
			if errors.Is(err, fs.ErrNotExist) {
				continue // deleted since the folder was read
			}
			if err != nil {
				return nil, err
			}
			entry.Size, entry.Modified, isDir = info.Size(), info.ModTime(), info.IsDir()
		}
		if !isDir {
			entries = append(entries, entry)
		} else if options.Descend != nil && options.Descend(entry.Key) {
			beneath, err := l.List(ctx, entry.Key, options)
			if err != nil {
				return nil, err
			}
			entries = append(entries, beneath...)
		}
	}
	return entries, nil
}

func ignoreMissing(err error) error {
	if errors.Is(classify(err), errs.NotFound) {
		return nil
	}
	return err
}

func (l local) Put(ctx context.Context, key string, data []byte, options PutOptions) error {
	name, err := l.path(ctx, key)
	if err != nil {
		return err
	}
	if len(data) == 0 && options.IfAbsent {
		err = writeNew(name, nil, options)
	} else {
		err = publish(name, data, options)
	}
	if err != nil || options.Volatile {
		return classify(err)
	}
	return syncDir(filepath.Dir(name))
}

// publish writes the file aside and gives it its name in one step.
func publish(name string, data []byte, options PutOptions) error {
	temporary := filepath.Join(filepath.Dir(name), ".tmp-"+rand.Text())
	err := writeNew(temporary, data, options)
	if err == nil && options.IfAbsent {
		err = os.Link(temporary, name) // unlike a rename, fails if the name is taken
	} else if err == nil {
		if err = ignoreMissing(os.Remove(checksumOf(name))); err == nil {
			if err = os.Rename(temporary, name); err == nil {
				return nil
			}
		}
	}
	_ = os.Remove(temporary) // a leftover is harmless
	return err
}

// checksumOf names the file in which Hadoop keeps a checksum. A stale one makes the file unreadable to Spark.
func checksumOf(name string) string {
	return filepath.Join(filepath.Dir(name), "."+filepath.Base(name)+".crc")
}

func writeNew(name string, data []byte, options PutOptions) error {
	file, err := createNew(name, options.Volatile)
	if err != nil {
		return err
	}
	if len(data) > 0 {
		if _, err = file.Write(data); err == nil && !options.Volatile {
			err = file.Sync()
		}
	}
	return errors.Join(err, file.Close())
}

func createNew(name string, volatile bool) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	file, err := os.OpenFile(name, flags, 0o666)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if err := makeDir(filepath.Dir(name), volatile); err != nil {
		return nil, err
	}
	return os.OpenFile(name, flags, 0o666)
}

func makeDir(name string, volatile bool) error {
	err := os.Mkdir(name, 0o777)
	if parent := filepath.Dir(name); errors.Is(err, fs.ErrNotExist) && parent != name {
		if err = makeDir(parent, volatile); err == nil {
			err = os.Mkdir(name, 0o777)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if volatile {
		return nil
	}
	return syncDir(filepath.Dir(name))
}

func syncDir(name string) error {
	if runtime.GOOS == "windows" { // which cannot sync a folder, and journals its entries
		return nil
	}
	dir, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func (l local) MakeDir(ctx context.Context, dir string) error {
	name, err := l.path(ctx, dir)
	if err != nil {
		return err
	}
	if err := makeDir(name, false); err != nil {
		return err
	}
	return l.syncUpFrom(filepath.Dir(name)) // another writer may have made some of the folders, and not yet synced them
}

// syncUpFrom syncs a folder of the table and those above it.
func (l local) syncUpFrom(dir string) (err error) {
	for ; err == nil && len(dir) > len(l); dir = filepath.Dir(dir) {
		err = syncDir(dir)
	}
	return errors.Join(err, syncDir(dir))
}

func (l local) Delete(ctx context.Context, keys ...string) error {
	changed := map[string]bool{}
	for _, key := range keys {
		name, err := l.path(ctx, key)
		if err != nil {
			return err
		}
		_ = os.Remove(checksumOf(name)) // usually there is none, and a leftover is harmless
		if err := os.Remove(name); ignoreMissing(err) != nil {
			return err
		} else if err == nil {
			changed[filepath.Dir(name)] = true
		}
	}
	for dir := range changed {
		if err := syncDir(dir); ignoreMissing(err) != nil {
			return err
		}
	}
	return nil
}

func (l local) Discard(ctx context.Context, dir string) error {
	name, err := l.path(ctx, dir)
	if err != nil {
		return err
	}
	_ = os.Remove(checksumOf(name))
	return os.RemoveAll(name)
}

func (l local) Create(ctx context.Context, key string) (Writer, error) {
	name, err := l.path(ctx, key)
	if err != nil {
		return nil, err
	}
	_, missing := os.Stat(filepath.Dir(name))
	file, err := createNew(name, true)
	if err != nil {
		return nil, classify(err)
	}
	w := &localWriter{file: file, syncFolders: syncDir}
	if missing != nil {
		w.syncFolders = l.syncUpFrom
	}
	return w, nil
}
