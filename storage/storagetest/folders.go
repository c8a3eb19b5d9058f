package storagetest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/storage"
)

func listing(f *fixture) {
	f.put("top", ".hidden", "city=san/1", "city=san/b/2", "city=san-jose/3", "skip/4", "skip/c/5")
	f.check(f.open("2").Put(f.Context(), "neighbour", nil, storage.PutOptions{}))
	for range 2 {
		f.check(f.loc.MakeDir(f.Context(), "city=san/empty"))
	}
	f.wantKeys("", nil, "top", ".hidden")
	f.wantKeys("city=san", nil, "city=san/1")
	f.wantKeys("city=san", everywhere, "city=san/1", "city=san/b/2")
	f.wantKeys("city=san/empty", everywhere)
	f.wantKeys("top", everywhere)

	var asked []string
	notSkip := func(dir string) bool {
		asked = append(asked, dir)
		return dir != "skip"
	}
	f.wantKeys("", notSkip, "top", ".hidden", "city=san/1", "city=san/b/2", "city=san-jose/3")
	// A driver's own files may have left a folder under .hoodie.
	asked = slices.DeleteFunc(asked, func(dir string) bool { return strings.HasPrefix(dir, ".hoodie") })
	slices.Sort(asked)
	if want := []string{"city=san", "city=san-jose", "city=san/b", "city=san/empty", "skip"}; !slices.Equal(asked, want) {
		f.Errorf("Descend was asked about %q, want %q", asked, want)
	}

	entries, err := f.loc.List(f.Context(), "", storage.ListOptions{Descend: everywhere})
	f.check(err)
	for _, listed := range entries {
		entry, err := f.loc.Stat(f.Context(), listed.Key)
		f.check(err)
		if listed.Size != int64(len(listed.Key)) || listed.Modified.Sub(entry.Modified).Abs() > time.Second {
			f.Errorf("%+v is listed as %+v", entry, listed)
		}
	}
}

// Pages have 1,000 names. The first ends inside city=san/, which is after city=san-jose/ as a key but before it in a walk.
func longListing(f *fixture) {
	var long []string
	for i := range 1010 {
		long = append(long, fmt.Sprint("city=san/a+b %", i))
	}
	others := []string{"a", "city=san.txt", "city=san-jose/1", "city=san-jose/2", "city=san0/1", "z"}
	all := slices.Concat(long, others)
	f.check(parallel.Each(f.Context(), len(all), 8, func(ctx context.Context, i int) error {
		return f.loc.Put(ctx, all[i], nil, storage.PutOptions{IfAbsent: true, Volatile: true})
	}))
	f.wantKeys("", everywhere, all...)
	f.wantKeys("city=san", nil, long...)
	f.wantKeys("", nil, "a", "city=san.txt", "z")
	f.wantKeys("", func(dir string) bool { return dir != "city=san" }, others...)
}

func discard(f *fixture) {
	neighbour := f.open("2")
	f.check(neighbour.Put(f.Context(), "file", nil, storage.PutOptions{}))
	f.put("top", "topmost", "a/1", "a/b/2", "a-b/3")
	f.check(f.loc.MakeDir(f.Context(), "a/empty"))

	f.check(f.loc.Discard(f.Context(), "a"))
	f.check(f.loc.Discard(f.Context(), "top"))
	f.wantKeys("", func(dir string) bool {
		if dir == "a" {
			f.Error("a discarded folder is still there")
		}
		return true
	}, "topmost", "a-b/3")

	f.check(f.loc.Discard(f.Context(), ""))
	f.wantKeys("", everywhere)
	f.check(errorOf(neighbour.Stat(f.Context(), "file")))
}
