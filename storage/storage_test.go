package storage_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gocloud.dev/blob/fileblob"
	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
)

func must[T any](value T, err error) T { return testkit.Must(value, err) }

func eachDriver(t *testing.T, test func(*testing.T, storage.Location)) {
	t.Run("local", func(t *testing.T) { test(t, storage.Dir(t.TempDir()+"/a table")) })
	t.Run("memblob", func(t *testing.T) { test(t, storage.In(memblob.OpenBucket(nil), "/a/table/")) })
}

func keysIn(t *testing.T, loc storage.Location, dir string, descend func(string) bool) (keys []string) {
	for _, entry := range must(loc.List(t.Context(), dir, storage.ListOptions{Descend: descend})) {
		keys = append(keys, entry.Key)
	}
	return slices.Sorted(slices.Values(keys))
}

func TestFilesRoundTrip(t *testing.T) {
	eachDriver(t, func(t *testing.T, loc storage.Location) {
		const key = "dt=50% 日本/.file"
		ctx := t.Context()
		if _, err := loc.Read(ctx, key); !errors.Is(err, errs.NotFound) {
			t.Errorf("a missing file gave %v", err)
		}
		w := must(loc.Create(ctx, key))
		must(io.WriteString(w, "0123456789"))
		must(0, w.Close())
		w.Abort()

		r, tail := must(loc.Open(ctx, key)), make([]byte, 4)
		if n, err := r.ReadAt(tail, 7); string(tail[:n]) != "789" || !errors.Is(err, io.EOF) || r.Close() != nil {
			t.Errorf("got %q, %v", tail[:n], err)
		}
		must(0, loc.Put(ctx, key, []byte("new"), storage.PutOptions{}))
		if string(must(loc.Read(ctx, key))) != "new" || must(loc.Stat(ctx, key)).Size != 3 {
			t.Error("the file was not replaced")
		}
		must(0, loc.Delete(ctx, key, key, "missing/too"))
		if _, err := loc.Stat(ctx, key); !errors.Is(err, errs.NotFound) {
			t.Errorf("a deleted file gave %v", err)
		}
	})
}

func TestOneRacingCreateWins(t *testing.T) {
	eachDriver(t, func(t *testing.T, loc storage.Location) {
		for round := range 20 {
			var racers sync.WaitGroup
			var winners, winner atomic.Int32
			for racer := range int32(8) {
				racers.Go(func() {
					err := loc.Put(t.Context(), fmt.Sprint("race/", round), fmt.Append(nil, racer), storage.PutOptions{IfAbsent: true, Volatile: true})
					if err == nil {
						winners.Add(1)
						winner.Store(racer)
					} else if !errors.Is(err, errs.Exists) {
						t.Error(err)
					}
				})
			}
			racers.Wait()
			if content := string(must(loc.Read(t.Context(), fmt.Sprint("race/", round)))); winners.Load() != 1 || content != fmt.Sprint(winner.Load()) {
				t.Fatalf("%d won, and the file has %q", winners.Load(), content)
			}
		}
		if keys := keysIn(t, loc, "race", nil); len(keys) != 20 {
			t.Errorf("the folder has %v", keys)
		}
	})
}

func TestListing(t *testing.T) {
	eachDriver(t, func(t *testing.T, loc storage.Location) {
		for _, key := range []string{"top", "a/1", "a/b/2", "a-b/3", "skip/c/4"} {
			must(0, loc.Put(t.Context(), key, nil, storage.PutOptions{Volatile: true}))
		}
		must(0, loc.MakeDir(t.Context(), "a/empty"))
		notSkip := func(dir string) bool { return dir != "skip" }
		for want, got := range map[string][]string{
			"top": keysIn(t, loc, "", nil), "a/1": keysIn(t, loc, "a", nil), "a/1 a/b/2": keysIn(t, loc, "a", notSkip),
			"a-b/3 a/1 a/b/2 top": keysIn(t, loc, "", notSkip), "": keysIn(t, loc, "missing", notSkip),
		} {
			if strings.Join(got, " ") != want {
				t.Errorf("got %v, want %s", got, want)
			}
		}
		must(0, errors.Join(loc.Discard(t.Context(), "a"), loc.Discard(t.Context(), "top")))
		if got := keysIn(t, loc, "", notSkip); !slices.Equal(got, []string{"a-b/3"}) {
			t.Errorf("after discarding there are %v", got)
		}
	})
}

func TestPathsStayInsideTheTable(t *testing.T) {
	eachDriver(t, func(t *testing.T, loc storage.Location) {
		for _, key := range []string{"../other", "a/../../other", "/rooted", "a//b"} {
			_, readErr := loc.Read(t.Context(), key)
			for _, err := range []error{readErr, loc.Put(t.Context(), key, nil, storage.PutOptions{}), loc.Delete(t.Context(), key), loc.Discard(t.Context(), key)} {
				if !errors.Is(err, errs.Corrupt) {
					t.Errorf("%s: got %v", key, err)
				}
			}
		}
	})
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
