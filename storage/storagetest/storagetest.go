// Package storagetest checks that a [storage.Driver] keeps the promises on which a table's safety rests.
//
//	func TestConformance(t *testing.T) {
//		root := t.TempDir()
//		storagetest.Run(t, func(_ testing.TB, folder string) storage.Location {
//			return storage.Dir(filepath.Join(root, folder))
//		})
//	}
package storagetest

import (
	"crypto/rand"
	"errors"
	"slices"
	"testing"

	"github.com/hudi-go/hudi/storage"
)

// Run runs the suite as subtests of t. Each call of open must return a new location for a
// slash-separated folder of one store, and see to closing it. The suite leaves its files behind.
func Run(t *testing.T, open func(t testing.TB, folder string) storage.Location) {
	for _, test := range []struct {
		name string
		run  func(*fixture)
	}{
		{"RoundTrip", roundTrip},
		{"RangedReads", rangedReads},
		{"LargeFiles", largeFiles},
		{"AbortedFiles", abortedFiles},
		{"MissingFiles", missingFiles},
		{"OddNames", oddNames},
		{"Listing", listing},
		{"LongListing", longListing},
		{"Discard", discard},
		{"RacingCreates", racingCreates},
		{"AtomicPuts", atomicPuts},
		{"Swaps", swaps},
		{"RacingSwaps", racingSwaps},
		{"Identity", identity},
		{"KeysThatClimbOut", keysThatClimbOut},
		{"CancelledContexts", cancelledContexts},
	} {
		t.Run(test.name, func(t *testing.T) {
			root := "suite-" + rand.Text() + "/a table"
			f := &fixture{T: t, open: func(suffix string) storage.Location { return open(t, root+suffix) }}
			f.loc = f.open("")
			test.run(f)
		})
	}
}

// fixture is one test and its empty table.
type fixture struct {
	*testing.T
	loc storage.Location
	// open opens the table again or, given a suffix, a neighbour whose name starts with the table's.
	open func(suffix string) storage.Location
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) wantError(action string, got, want error) {
	f.Helper()
	if !errors.Is(got, want) {
		f.Errorf("%s: got the error %v, want %v", action, got, want)
	}
}

// put writes files that hold their own keys.
func (f *fixture) put(keys ...string) {
	f.Helper()
	for _, key := range keys {
		f.check(f.loc.Put(f.Context(), key, []byte(key), storage.PutOptions{Volatile: true}))
	}
}

// create writes a large file, in pieces that match no likely part size.
func (f *fixture) create(key string, data []byte) {
	f.Helper()
	w, err := f.loc.Create(f.Context(), key)
	f.check(err)
	defer w.Abort()
	for piece := range slices.Chunk(data, 700_001) {
		_, err := w.Write(piece)
		f.check(err)
	}
	f.check(w.Close())
}

func (f *fixture) wantContent(key, want string) {
	f.Helper()
	got, err := f.loc.Read(f.Context(), key)
	f.check(err)
	if string(got) != want {
		f.Errorf("%s has %d bytes, %.40q; want %d, %.40q", key, len(got), got, len(want), want)
	}
}

func (f *fixture) wantKeys(dir string, descend func(string) bool, want ...string) {
	f.Helper()
	entries, err := f.loc.List(f.Context(), dir, storage.ListOptions{Descend: descend, KeysOnly: true})
	f.check(err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Key)
	}
	slices.Sort(got)
	if want = slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		f.Errorf("/%s lists %d files, %q; want %d, %q", dir, len(got), got[:min(len(got), 20)], len(want), want[:min(len(want), 20)])
	}
}

func everywhere(string) bool { return true }

// readAt reads once from a file. A driver may find that it is missing at either step.
func (f *fixture) readAt(key string, p []byte, offset int64) (int, error) {
	f.Helper()
	r, err := f.loc.Open(f.Context(), key)
	if err != nil {
		return 0, err
	}
	defer func() { f.check(r.Close()) }()
	return r.ReadAt(p, offset)
}

func errorOf[T any](_ T, err error) error { return err }
