package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
)

// bareSyncs does only what no durable merge-on-read commit can go without: it
// writes a log file and then a completed instant, and syncs each and its folder.
type bareSyncs struct{}

var commitFiles = []struct {
	folder string
	bytes  int
}{{"partition", 16 << 10}, {"timeline", 4 << 10}}

func (bareSyncs) step(_ context.Context, j *job, i int, _ *reply) error {
	for _, file := range commitFiles {
		dir := filepath.Join(j.Table, file.folder)
		if i == 0 {
			if err := os.MkdirAll(dir, 0o777); err != nil {
				return err
			}
		}
		if err := writeDurably(dir, strconv.Itoa(i), make([]byte, file.bytes)); err != nil {
			return err
		}
	}
	return nil
}

func (bareSyncs) result(context.Context, *job) (reply, error) { return reply{}, errors.ErrUnsupported }

func writeDurably(dir, name string, content []byte) error {
	file, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil || runtime.GOOS == "windows" { // which cannot sync a folder
		return err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
