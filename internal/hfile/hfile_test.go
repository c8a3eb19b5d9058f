package hfile_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/hfile"
	"github.com/hudi-go/hudi/internal/testkit"
)

func write(entries map[string]string) []byte {
	var out bytes.Buffer
	w := hfile.NewWriter(&out)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		w.Add([]byte(key), []byte(entries[key]))
	}
	return testkit.Must(&out, w.Close(map[string]string{"schema": "text"})).Bytes()
}

func open(data []byte) (*hfile.File, *bytes.Reader, error) {
	source := bytes.NewReader(data)
	f, err := hfile.Open(source, "test.hfile", 0, int64(len(data)))
	return f, source, err
}

// read returns what a scan finds, and what a lookup of some keys does.
func read(t testing.TB, data []byte, keys []string) (scanned, found map[string]string, _ error) {
	f, source, err := open(data)
	if err != nil {
		return nil, nil, err
	}
	scanned, found = map[string]string{}, map[string]string{}
	s := f.Scan(source)
	for s.Next() {
		scanned[string(s.Key)] = string(s.Value)
	}
	var wanted [][]byte
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		wanted = append(wanted, []byte(key))
	}
	var mu sync.Mutex
	err = f.Get(t.Context(), source, wanted, func(key int, value []byte) error {
		mu.Lock()
		defer mu.Unlock()
		found[string(wanted[key])] = string(value)
		return nil
	})
	return scanned, found, errors.Join(err, s.Err())
}

func randomEntries(r *rand.Rand, n int) map[string]string {
	entries := map[string]string{}
	for range n {
		// Past 127 bytes, a key's length takes another form in the index.
		entries[fmt.Sprint(r.IntN(1e6), strings.Repeat("é", r.IntN(3)*70))] = strings.Repeat(fmt.Sprint(r.Int()), r.IntN(8))
	}
	return entries
}

func TestEntriesAreFoundByScanAndByKey(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{0, 1, 2, 300, 20_000} {
		entries, want, keys := randomEntries(r, n), map[string]string{}, []string{"", "5", "\xff"}
		for key, value := range entries {
			if keys = append(keys, key+"!"); r.IntN(1+n/200) == 0 {
				keys, want[key] = append(keys, key), value
			}
		}
		scanned, found, err := read(t, write(entries), keys)
		if err != nil || !maps.Equal(scanned, entries) || !maps.Equal(found, want) {
			t.Errorf("of %d entries, %d were scanned and %d of %d found: %v", len(entries), len(scanned), len(found), len(want), err)
		}
	}
}

func TestUntouchedBlocksAreCopied(t *testing.T) {
	entries := randomEntries(rand.New(rand.NewPCG(3, 4)), 20_000)
	f, source, err := open(write(entries))
	s, added, decoded := testkit.Must(f, err).Scan(source), []byte("5!"), 0
	var out bytes.Buffer
	w := hfile.NewWriter(&out)
	for entries["5!"] = "new"; s.Next(); decoded++ {
		if added != nil && bytes.Compare(added, s.Key) < 0 {
			w.Add(added, []byte("new"))
			added = nil
		}
		w.Add(s.Key, s.Value)
		s.CopyTo(w, added)
	}
	s.Settle(w)
	testkit.Must(0, errors.Join(s.Err(), w.Close(nil)))
	scanned, found, err := read(t, out.Bytes(), slices.Collect(maps.Keys(entries)))
	if err != nil || !maps.Equal(scanned, entries) || !maps.Equal(found, entries) || w.Entries() != int64(len(entries)) || decoded > len(entries)/10 {
		t.Errorf("of %d entries, %d were decoded, %d counted, %d scanned and %d found: %v", len(entries), decoded, w.Entries(), len(scanned), len(found), err)
	}
}

func TestKeysMustAscendAndFit(t *testing.T) {
	for want, keys := range map[string][]string{"ascend": {"b", "b"}, "too long": {strings.Repeat("k", hfile.MaxKeySize+1)}} {
		w := hfile.NewWriter(new(bytes.Buffer))
		for _, key := range keys {
			w.Add([]byte(key), nil)
		}
		if err := w.Close(nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestDamageGivesAnErrorOrTheSameEntries(t *testing.T) {
	entries := randomEntries(rand.New(rand.NewPCG(5, 6)), 10)
	whole := write(entries)
	for at := range len(whole) - 3900 { // the rest of the trailer is padding
		damaged := bytes.Clone(whole)
		damaged[at] ^= 0x10
		scanned, _, err := read(t, damaged, nil)
		if err == nil && !maps.Equal(scanned, entries) || err != nil && !errors.Is(err, errs.Corrupt) && !errors.Is(err, errs.Unsupported) {
			t.Errorf("byte %d: %d entries and %v", at, len(scanned), err)
		}
	}
}

func FuzzFile(f *testing.F) {
	f.Add(write(map[string]string{"a": "1", "b": "2"}))
	f.Add(write(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, _, err := read(t, data, []string{"a", "c"}); err != nil && !errors.Is(err, errs.Corrupt) && !errors.Is(err, errs.Unsupported) {
			t.Fatal(err)
		}
	})
}
