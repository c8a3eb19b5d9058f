package bloom

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/column"
)

func valuesOf(keys ...string) *column.Values {
	v := new(column.Values)
	v.Clear(0)
	for _, key := range keys {
		v.Add([]byte(key))
	}
	return v
}

func numbered(format string, from, to int) *column.Values {
	var keys []string
	for i := from; i < to; i++ {
		keys = append(keys, fmt.Sprintf(format, i))
	}
	return valuesOf(keys...)
}

func open(text string, dynamic, whole bool) (*Filter, error) {
	return Open(io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))), dynamic, whole)
}

func matches(t *testing.T, f *Filter, keys *column.Values) (found [][2]int) {
	t.Helper()
	if err := f.Probe(keys, func(key, row int) bool { found = append(found, [2]int{key, row}); return true }); err != nil {
		t.Fatal(err)
	}
	return found
}

func TestHashesAreJavas(t *testing.T) {
	mod := newModulus(2587966)
	for key, want := range map[string][3]uint64{
		"1": {1460963, 105785, 1189081}, "TXN-001": {762789, 591431, 1893349},
		"é": {1021365, 1225260, 586514}, "日本": {1824664, 847801, 2193018},
	} {
		var k hasher
		var got [3]uint64
		k.load([]byte(key))
		for i, hash := 0, uint32(0); i < len(got); i++ {
			hash = k.next(hash)
			got[i] = mod.position(hash)
		}
		if got != want {
			t.Errorf("%s: got %v, want %v", key, got, want)
		}
	}
}

func TestReadsJavasFilters(t *testing.T) {
	for text, dynamic := range map[string]bool{
		"/////wAAAAcBAAAAJzhlgAEB": false, "/////wAAAAcBAAAAJwAAAAQAAAACAAAAAf////8AAAAHAQAAACc4ZYABAQ==": true,
	} {
		f, err := open(text, dynamic, true)
		if err != nil {
			t.Fatal(err)
		}
		if got := matches(t, f, valuesOf("2", "1", "absent", "TXN-001")); !slices.Equal(got, [][2]int{{1, 0}, {3, 0}}) {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestEachRowHoldsItsKeys(t *testing.T) {
	rows := []Row{Build(numbered("key-%d", 0, 3000)), Build(numbered("key-%d", 3000, 3001)), Build(numbered("key-%d", 3001, 3500), numbered("key-%d", 3500, 4000))}
	for _, whole := range []bool{true, false} {
		f, err := open(joined(rows), true, whole)
		if err != nil {
			t.Fatal(err)
		}
		found := matches(t, f, numbered("key-%d", 0, 4000))
		for key := range 4000 {
			if row := min(max(key-2999, 0), 2); !slices.Contains(found[key:min(key+9, len(found))], [2]int{key, row}) {
				t.Fatalf("key %d is not in row %d", key, row)
			}
		}
		if wrong := len(matches(t, f, numbered("other-%d", 0, 100_000))); wrong > 20 {
			t.Errorf("%d false positives in 100,000", wrong)
		}
		if whole && joined(f.Split()) != joined(rows) {
			t.Error("splitting and joining changed the filter")
		}
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(joined([]Row{Build(valuesOf("a")), Build(valuesOf("b", "c"))}), true)
	f.Add("/////wAAAAcBAAAAJzhlgAEB", false)
	f.Fuzz(func(t *testing.T, text string, dynamic bool) {
		filter, err := open(text, dynamic, true)
		if err == nil {
			filter.Split()
			err = filter.Probe(valuesOf("a", "b"), func(int, int) bool { return true })
		}
		if err != nil && !errors.Is(err, ErrMalformed) {
			t.Fatal(err)
		}
	})
}

func BenchmarkBuild(b *testing.B) {
	for name, format := range map[string]string{"number": "%07d", "uuid": "%036d"} {
		keys := numbered(format, 0, 128<<10)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Build(keys)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*keys.Count()), "ns/key")
		})
	}
}

func joined(rows []Row) (text string) {
	var j Joiner
	for _, row := range rows {
		j.Count(row)
	}
	size, pieces := j.Join(func(yield func(Row, error) bool) {
		for i := 0; i < len(rows) && yield(rows[i], nil); i++ {
		}
	})
	for piece, err := range pieces {
		if err != nil {
			panic(err)
		}
		text += string(piece)
	}
	return text[:size]
}
