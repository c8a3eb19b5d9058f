package hdfs

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/colinmarc/hdfs/v2"

	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/storage/internal/paths"
)

// driver is a folder of a cluster. This file has the calls that need only the name node.
type driver struct {
	root     string
	cluster  cluster
	client   *hdfs.Client
	renamer  renamer
	defaults hdfs.ServerDefaults
	close    func() error
}

func (d *driver) Close() error { return d.close() }

func (d *driver) Traits() storage.Traits {
	return storage.Traits{Identity: [3]string{"hdfs", strings.Join(d.cluster.namenodes, ","), d.root}}
}

func (d *driver) name(ctx context.Context, key string) (string, error) {
	return path.Join(d.root, key), errors.Join(ctx.Err(), paths.Check(key))
}

func (d *driver) Stat(ctx context.Context, key string) (storage.Entry, error) {
	name, err := d.name(ctx, key)
	if err != nil {
		return storage.Entry{}, err
	}
	info, err := d.stat(ctx, name)
	if err != nil {
		return storage.Entry{}, readError(name, err)
	}
	return entryOf(key, info), nil
}

func (d *driver) stat(ctx context.Context, name string) (info fs.FileInfo, err error) {
	err = request(ctx, 0, func() (err error) {
		info, err = d.client.Stat(name)
		return err
	})
	return info, err
}

func entryOf(key string, info fs.FileInfo) storage.Entry {
	return storage.Entry{Key: key, Size: info.Size(), Modified: info.ModTime()}
}

// inode identifies a file, whatever its name.
func inode(info fs.FileInfo) uint64 { return info.Sys().(*hdfs.FileStatus).GetFileId() }

func (d *driver) List(ctx context.Context, dir string, options storage.ListOptions) (entries []storage.Entry, err error) {
	name, err := d.name(ctx, dir)
	if err != nil {
		return nil, err
	}
	var children []fs.FileInfo
	err = request(ctx, 1<<20, func() error {
		folder, err := d.client.Open(name) // which holds nothing that needs closing
		if err == nil && folder.Stat().IsDir() {
			children, err = folder.Readdir(0)
		}
		return err
	})
	if err != nil && !isMissing(err) {
		return nil, blame(name, err)
	}
	for _, child := range children {
		if key := path.Join(dir, child.Name()); !child.IsDir() {
			entries = append(entries, entryOf(key, child))
		} else if options.Descend != nil && options.Descend(key) {
			beneath, err := d.List(ctx, key, options)
			if err != nil {
				return nil, err
			}
			entries = append(entries, beneath...)
		}
	}
	return entries, nil
}

func (d *driver) MakeDir(ctx context.Context, dir string) error {
	name, err := d.name(ctx, dir)
	if err != nil {
		return err
	}
	return blame(name, request(ctx, 0, func() error { return d.makeDir(name) }))
}

func (d *driver) makeDir(name string) error { return d.client.MkdirAll(name, 0o777&^d.cluster.umask) }

func (d *driver) Delete(ctx context.Context, keys ...string) error {
	for _, key := range keys {
		if err := d.remove(ctx, key, d.client.Remove); err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) Discard(ctx context.Context, key string) error {
	return d.remove(ctx, key, d.client.RemoveAll)
}

func (d *driver) remove(ctx context.Context, key string, remove func(name string) error) error {
	name, err := d.name(ctx, key)
	if err != nil {
		return err
	}
	if err := request(ctx, 0, func() error { return remove(name) }); !isMissing(err) {
		return blame(name, err)
	}
	return nil
}
