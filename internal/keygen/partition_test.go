package keygen_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/schema"
)

// pathsOf returns the path of each row.
func pathsOf(t *testing.T, g *keygen.Generator, b *column.Batch) []string {
	t.Helper()
	paths, pathOf, err := g.Partitions(b)
	if err != nil {
		t.Fatal(err)
	}
	if len(slices.Compact(slices.Sorted(slices.Values(paths)))) != len(paths) || (pathOf == nil) != (len(paths) == 1) {
		t.Fatalf("paths %q with positions %v", paths, pathOf)
	}
	if pathOf == nil {
		return slices.Repeat(paths, b.Len)
	}
	out := make([]string, b.Len)
	for row, p := range pathOf {
		out[row] = paths[p]
	}
	return out
}

func partitionBy(list string, hiveStyle, urlEncode bool) keygen.Config {
	return keygen.Config{Kind: keygen.Complex, Partition: fields(list), HiveStyle: hiveStyle, URLEncode: urlEncode}
}

func TestPartitionPaths(t *testing.T) {
	const none = keygen.DefaultPartition
	row := rowOf(text, text)
	for _, c := range []struct {
		config keygen.Config
		values []any
		want   []string
	}{
		{partitionBy("", false, false), []any{"x", "y"}, []string{""}},
		{keygen.Config{Kind: keygen.NonPartitioned, Partition: fields("a")}, []any{"x", "y"}, []string{""}},
		{partitionBy("a", false, false), []any{nil, "", "", "", none, ""}, []string{none, none, none}},
		{partitionBy("a", false, false), []any{"50% 東京/x", ""}, []string{"50% 東京/x"}},
		{partitionBy("a b", false, false), []any{"x/y", "z", "x", "y/z"}, []string{"x/y/z", "x/y/z"}},
		{partitionBy("b a", true, false), []any{"..", nil}, []string{"b=" + none + "/a=.."}},
		{partitionBy("a", true, true), []any{"\x00\x7f\"#%'*/:=?\\{[]^ +}é", ""},
			[]string{"a=%00%7F%22%23%25%27%2A%2F%3A%3D%3F%5C%7B%5B%5D%5E +}é"}},
	} {
		if got := pathsOf(t, generator(t, c.config, row), batchOf(t, row, c.values...)); !slices.Equal(got, c.want) {
			t.Errorf("%q: got %q, want %q", c.values, got, c.want)
		}
	}
}

func TestPartitionsOfRunsAndMixtures(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	row := rowOf(text, long)
	// The first rows have the bytes of a run of "xx", without being one.
	values, want := []any{"xx", 0, "x", 0, "xxx", 0}, fields("xx/0 x/0 xxx/0")
	add := func(a, b any, n int) {
		path := strings.ReplaceAll(fmt.Sprintf("%v/%v", a, b), "<nil>", keygen.DefaultPartition)
		values, want = append(values, slices.Repeat([]any{a, b}, n)...), append(want, slices.Repeat([]string{path}, n)...)
	}
	add("xx", 0, 600)
	for range 200 {
		add([]any{"x", "xx", nil, strings.Repeat("y", 40)}[random.IntN(4)], []any{0, 1, nil}[random.IntN(3)], 1<<random.IntN(10))
	}
	g, b := generator(t, partitionBy("a b", false, false), row), batchOf(t, row, values...)
	for _, from := range []int{0, 5} {
		if !slices.Equal(pathsOf(t, g, b.Slice(from, b.Len)), want[from:]) {
			t.Errorf("the paths from row %d differ from those made row by row", from)
		}
	}
}

func TestRefusedPartitionPaths(t *testing.T) {
	row := rowOf(text, text)
	g := generator(t, partitionBy("a b", false, false), row)
	for _, value := range []string{".", "..", "x/../y", "/x", "x/", "x//y", ".hoodie", "x/.hoodie_partition_metadata",
		"ok/inside", "x\x00", "x\n", "\xff", strings.Repeat("é", 128)} {
		_, _, err := g.Partitions(batchOf(t, row, "ok", "ok", "ok", value, "ok", value))
		wantRefusal(t, err, 1, "b")
	}
	_, _, err := g.Partitions(batchOf(t, row, "ok/10:30", "10:30", "10:30", "ok"))
	wantRefusal(t, err, 1, "a")
}

func timePartition(options keygen.Time) keygen.Config {
	return keygen.Config{Kind: keygen.Timestamp, Partition: fields("a"), Time: options}
}

func TestTimePartitions(t *testing.T) {
	const hourly = "yyyy/MM/dd/HH"
	iso := fields("yyyy-MM-dd'T'HH:mm:ssZ yyyyMMdd")
	for _, c := range []struct {
		typ     *schema.Type
		options keygen.Time
		values  []any
		want    string
	}{
		{long, keygen.Time{Type: "EPOCHMILLISECONDS", OutputZone: "GMT+8:00"},
			[]any{1578283932000, 1578286799999, 1578286800000, nil}, "2020/01/06/12 2020/01/06/12 2020/01/06/13 1970/01/01/08"},
		{long, keygen.Time{Type: "EPOCHMICROSECONDS"}, []any{-999, -1000}, "1970/01/01/00 1969/12/31/23"},
		{of(schema.Double), keygen.Time{Type: "UNIX_TIMESTAMP"}, []any{3599.9}, "1970/01/01/00"},
		{schema.DecimalOf(9, 2), keygen.Time{Type: "SCALAR", ScalarUnit: "hours"}, []any{"5.99"}, "1970/01/01/05"},
		{of(schema.Date), keygen.Time{Type: "SCALAR", ScalarUnit: "DAYS"}, []any{"2024-01-15", nil}, "2024/01/15/00 1970/01/02/00"},
		{text, keygen.Time{Type: "DATE_STRING", InputFormats: iso},
			[]any{"2020-04-01T23:01:33-05:00", "20200401", nil}, "2020/04/01/23 2020/04/01/00 1970/01/01/00"},
		{text, keygen.Time{Type: "MIXED", InputFormats: iso, InputZone: "Asia/Tokyo", OutputZone: "UTC"},
			[]any{"2020-04-01T23:01:33-05:00", "20200401"}, "2020/04/02/04 2020/03/31/15"},
	} {
		c.options.OutputFormat = hourly
		row := rowOf(c.typ)
		got := pathsOf(t, generator(t, timePartition(c.options), row), batchOf(t, row, c.values...))
		if !slices.Equal(got, fields(c.want)) {
			t.Errorf("%+v: got %q, want %s", c.options, got, c.want)
		}
	}
}

func TestRefusedTimes(t *testing.T) {
	seconds := keygen.Time{Type: "UNIX_TIMESTAMP", OutputFormat: "yyyy"}
	days := keygen.Time{Type: "DATE_STRING", InputFormats: fields("yyyy-MM-dd"), OutputFormat: "yyyy"}
	for _, c := range []struct {
		typ     *schema.Type
		options keygen.Time
		value   any
	}{
		{long, seconds, int64(math.MaxInt64)}, {of(schema.Double), seconds, math.NaN()},
		{schema.DecimalOf(30, 0), seconds, "1e25"}, {text, days, "2023-02-29"}, {text, days, ""},
	} {
		row := rowOf(c.typ)
		_, _, err := generator(t, timePartition(c.options), row).Partitions(batchOf(t, row, nil, c.value))
		wantRefusal(t, err, 1, "a")
	}
}

func TestPartitionValues(t *testing.T) {
	const none = keygen.DefaultPartition
	row := rowOf(text, long, of(schema.Date), of(schema.Timestamp))
	custom := keygen.Config{Kind: keygen.Custom, Partition: fields("b:timestamp a:simple"),
		Time: keygen.Time{Type: "UNIX_TIMESTAMP", OutputFormat: "yyyy/MM"}}
	for _, c := range []struct {
		config keygen.Config
		path   string
		want   [][]string
	}{
		{partitionBy("", false, false), "", nil},
		{partitionBy("a", false, false), "", [][]string{nil}},
		{partitionBy("a", false, false), "x/y", [][]string{{"x/y"}}},
		{partitionBy("a", false, false), "2024/01/15", [][]string{{"2024/01/15", "2024-01-15"}}},
		{partitionBy("a", false, false), "a=x", [][]string{nil}},
		{partitionBy("a", true, false), "x", [][]string{nil}},
		{partitionBy("a", true, true), "a=x%2Fy", [][]string{{"x%2Fy", "x/y"}}},
		{partitionBy("a b", false, false), none + "/" + none, [][]string{{"<null>", none, ""}, {"<null>"}}},
		{partitionBy("a b", false, false), "default/-5", [][]string{{"<null>", "default", ""}, {"-5"}}},
		{partitionBy("a b", false, false), "x/1/2", [][]string{nil, nil}},
		{partitionBy("a b", false, false), "x/007", [][]string{{"x"}, nil}},
		{partitionBy("c d", true, false), "c=2024-01-15/d=1700000000000", [][]string{{"2024-01-15"}, nil}},
		{partitionBy("c", false, false), "19737", [][]string{nil}},
		{custom, "2024/01/x", [][]string{nil, {"x"}}},
		{custom, "2024/x", [][]string{nil, nil}},
	} {
		got := generator(t, c.config, row).PartitionValues(c.path)
		if !slices.EqualFunc(got, c.want, func(v *column.Vector, want []string) bool {
			return (v == nil) == (want == nil) && slices.Equal(texts(v), want)
		}) {
			t.Errorf("%v in %q: want %q", c.config.Partition, c.path, c.want)
		}
	}
}
