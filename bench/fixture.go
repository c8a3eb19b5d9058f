package main

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hudi-go/hudi/bench/workload"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

// fixture returns the path of a starting table, which an engine makes the first
// time that it is needed. The path is empty if there is no table to start from.
func (s *suite) fixture(ctx context.Context, f workload.Fixture, maker string) (string, error) {
	if len(f.Steps) == 0 || maker == "" {
		return "", nil
	}
	path := filepath.Join(s.dir, maker+"-"+f.Name)
	if exists(path) {
		return path, nil
	}
	j := &job{Create: true, MergeOnRead: f.MergeOnRead}
	return path, s.withWorker(ctx, engineNamed(maker), j, f.Steps, func(w worker, _ int) error {
		if _, err := w.call(methodRun, j); err != nil {
			return err
		}
		return os.Rename(j.Table, path)
	})
}

func startOfLastCommit(ctx context.Context, path string) (string, error) {
	t, err := table.Open(ctx, storage.Dir(path))
	if err != nil {
		return "", err
	}
	line, err := t.Timeline(ctx)
	if err != nil {
		return "", err
	}
	commits := line.Commits()
	return commits[len(commits)-1].Time, t.Close(ctx)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// cloneTable links a table's data files, which never change, and copies the
// rest, some of which an engine may overwrite in place.
func cloneTable(from, to string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		source, target := filepath.Join(from, name), filepath.Join(to, name)
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.Mkdir(target, 0o777)
		case strings.HasSuffix(name, ".parquet") || strings.Contains(name, ".log."):
			return os.Link(source, target)
		}
		content, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		return os.WriteFile(target, content, 0o666)
	})
}

func folderBytes(dir string) (total int64, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			total += info.Size()
		}
		return err
	})
	return total, err
}
