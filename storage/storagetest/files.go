package storagetest

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/storage/internal/object"
)

func roundTrip(f *fixture) {
	const key = "dt=1/.file"
	for _, content := range []string{"first", "the second", "", "4"} {
		f.check(f.loc.Put(f.Context(), key, []byte(content), storage.PutOptions{}))
		f.wantContent(key, content)
		entry, err := f.loc.Stat(f.Context(), key)
		f.check(err)
		if entry.Key != key || entry.Size != int64(len(content)) || time.Since(entry.Modified).Abs() > 15*time.Minute {
			f.Errorf("a file that holds %q is described as %+v", content, entry)
		}
	}
	f.wantError("creating it again", f.loc.Put(f.Context(), key, []byte("5"), storage.PutOptions{IfAbsent: true}), errs.Exists)
	f.wantContent(key, "4")
	f.wantKeys("", everywhere, key)

	f.check(f.loc.Delete(f.Context(), key, key, "missing/too"))
	f.wantKeys("", everywhere)
	f.check(f.loc.Put(f.Context(), key, nil, storage.PutOptions{IfAbsent: true}))
	f.wantContent(key, "")
}

func rangedReads(f *fixture) {
	f.create("digits", []byte("0123456789"))
	f.create("empty", nil)
	for _, read := range []struct {
		key            string
		offset, length int
		want           string
	}{
		{"digits", 0, 1, "0"}, {"digits", 3, 4, "3456"}, {"digits", 0, 10, "0123456789"}, {"digits", 9, 1, "9"}, {"digits", 4, 0, ""},
		{"digits", 7, 4, "789"}, {"digits", 0, 99, "0123456789"}, {"digits", 10, 1, ""}, {"digits", 99, 1, ""}, {"empty", 0, 1, ""},
	} {
		p := make([]byte, read.length)
		n, err := f.readAt(read.key, p, int64(read.offset))
		if short := len(read.want) < read.length; string(p[:n]) != read.want || short && !errors.Is(err, io.EOF) || !short && err != nil {
			f.Errorf("%+v: got %q, %v", read, p[:n], err)
		}
	}
	if _, err := f.readAt("digits", make([]byte, 1), -1); err == nil || errors.Is(err, io.EOF) {
		f.Errorf("a negative offset gave %v", err)
	}
}

func largeFiles(f *fixture) {
	data := make([]byte, 2*object.PartSize+12345)
	_, _ = rand.Read(data) // which never fails
	for _, size := range []int{object.PartSize, 2 * object.PartSize, len(data)} {
		key := fmt.Sprint("dt=50% 日本/", size)
		f.create(key, data[:size])
		f.wantContent(key, string(data[:size]))
	}

	r, err := f.loc.Open(f.Context(), fmt.Sprint("dt=50% 日本/", len(data)))
	f.check(err)
	read := func(offset, length int) {
		p := make([]byte, length)
		if _, err := r.ReadAt(p, int64(offset)); err != nil || !bytes.Equal(p, data[offset:offset+length]) {
			f.Errorf("a read at %d gave the wrong bytes, or %v", offset, err)
		}
	}
	// As a Parquet reader does, hop forward and back.
	for _, offset := range []int{10 << 20, 100, 200, 1<<20 + 50, 110, 0} {
		read(offset, 10)
	}
	var readers sync.WaitGroup
	for i := range 10 { // one of which crosses from part to part
		readers.Go(func() { read(i<<20+7, 1<<20) })
	}
	readers.Wait()
	f.check(r.Close())
}

// A rollback deletes what an aborted writer may have left, and the name must then be free.
func abortedFiles(f *fixture) {
	for _, size := range []int{0, 10, object.PartSize + 10} {
		w, err := f.loc.Create(f.Context(), "file")
		f.check(err)
		f.check(errorOf(w.Write(make([]byte, size))))
		w.Abort()
		w.Abort()
		f.check(f.loc.Delete(f.Context(), "file"))
		f.wantKeys("", everywhere)
	}
	f.create("file", []byte("whole"))
	f.wantContent("file", "whole")
}

func missingFiles(f *fixture) {
	try := func(key string) {
		f.wantError("reading "+key, errorOf(f.loc.Read(f.Context(), key)), errs.NotFound)
		f.wantError("describing "+key, errorOf(f.loc.Stat(f.Context(), key)), errs.NotFound)
		f.wantError("opening "+key, errorOf(f.readAt(key, make([]byte, 1), 0)), errs.NotFound)
		f.wantKeys(key, everywhere)
		f.check(f.loc.Delete(f.Context(), key))
		f.check(f.loc.Discard(f.Context(), key))
	}
	try("before/the table exists")
	f.put("dir/file")
	for _, key := range []string{"missing", "missing/file", "dir/fil", "dir/file2", "di"} {
		try(key)
	}
	f.wantKeys("", everywhere, "dir/file")
}

func oddNames(f *fixture) {
	var keys []string
	for _, name := range []string{"a b", "a+b", "a%20b", "a%2Fb", "50%", "a#b", "a?b=c", "a&b;c", "日本語", "é😀", "'<a>'", "[a]{b}", "a..b", "~$@!,"} {
		dir := "p=" + name
		small, large := dir+"/"+name, dir+"/large "+name
		f.put(small)
		f.create(large, []byte(large))
		f.wantKeys(dir, nil, small, large)
		keys = append(keys, small, large)
	}
	f.wantKeys("", everywhere, keys...)
	for _, key := range keys {
		f.wantContent(key, key)
		f.check(errorOf(f.loc.Stat(f.Context(), key)))
	}
	f.check(f.loc.Delete(f.Context(), keys...))
	f.wantKeys("", everywhere)
}
