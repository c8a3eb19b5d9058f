package storage_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gocloud.dev/blob/fileblob"
	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/storage/storagetest"
)

func must[T any](value T, err error) T { return testkit.Must(value, err) }

func TestLocalDiskConforms(t *testing.T) {
	root := t.TempDir()
	storagetest.Run(t, func(_ testing.TB, folder string) storage.Location { return storage.Dir(filepath.Join(root, folder)) })
}

func TestMemoryConforms(t *testing.T) {
	bucket := memblob.OpenBucket(nil)
	storagetest.Run(t, func(_ testing.TB, folder string) storage.Location { return storage.In(bucket, "/"+folder+"/") })
}

func keysIn(t *testing.T, loc storage.Location, dir string, descend func(string) bool) (keys []string) {
	for _, entry := range must(loc.List(t.Context(), dir, storage.ListOptions{Descend: descend})) {
		keys = append(keys, entry.Key)
	}
	return slices.Sorted(slices.Values(keys))
}

// These two folders are in one order as keys and in the other as a walk, which loses keys between fileblob's pages.
func TestFileblobListsEveryKey(t *testing.T) {
	dir := t.TempDir()
	for i := range 2400 {
		must(0, storage.Dir(dir).Put(t.Context(), fmt.Sprint([]string{"city=san/", "city=san-jose/"}[i%2], i), nil, storage.PutOptions{IfAbsent: true, Volatile: true}))
	}
	if keys := keysIn(t, storage.In(must(fileblob.OpenBucket(dir, nil)), ""), "", func(string) bool { return true }); len(slices.Compact(keys)) != 2400 {
		t.Errorf("listed %d keys", len(keys))
	}
}

func TestReplacingAFileRemovesHadoopsChecksum(t *testing.T) {
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, ".file.crc"), nil, 0o666))
	must(0, storage.Dir(dir).Put(t.Context(), "file", []byte("x"), storage.PutOptions{}))
	if keys := keysIn(t, storage.Dir(dir), "", nil); !slices.Equal(keys, []string{"file"}) {
		t.Errorf("there are %v", keys)
	}
}

func TestOpen(t *testing.T) {
	for text, want := range map[string]string{"/data/a b": "/data/a b", "file:///data/a%20b": "/data/a b", "file:/data/t": "/data/t", "/data/x:/y": "/data/x:/y"} {
		if got := must(storage.Open(t.Context(), text)); got != storage.Dir(want) {
			t.Errorf("%s: got %v", text, got)
		}
	}
	if _, err := storage.Open(t.Context(), "ftp://user:hunter2@example.com/t"); !errors.Is(err, errs.Unsupported) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
