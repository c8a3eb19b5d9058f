//go:build interop

package interop_test

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

// cowPeer is a Hudi release, and the table version that it is tried on.
type cowPeer struct {
	release string
	version int
}

var (
	cowV6 = cowPeer{"0.15.0", 6}
	cowV8 = cowPeer{"1.0.2", 8}
	cowV9 = cowPeer{"1.1.1", 9}

	// cowPeers pairs each release with the version that it creates.
	cowPeers = []cowPeer{cowV6, cowV8, cowV9}
)

func (p cowPeer) String() string { return fmt.Sprintf("v%d on %s", p.version, p.release) }

// cowEach runs a subtest for each peer.
func cowEach(t *testing.T, peers []cowPeer, test func(*testing.T, cowPeer)) {
	for _, peer := range peers {
		t.Run(peer.String(), func(t *testing.T) { test(t, peer) })
	}
}

// cowOptions are Spark's options for a read or a write.
type cowOptions = map[string]string

// cowWith returns the entries of all the maps, the later ones winning.
func cowWith[V any](all ...map[string]V) map[string]V {
	merged := map[string]V{}
	for _, each := range all {
		maps.Copy(merged, each)
	}
	return merged
}

// cowTable is a table that we and Spark both write, beside a model of what it must hold.
// Every row has a unique text field id, whatever the table's key is.
type cowTable struct {
	cowPeer
	t       *testing.T
	path    string
	schema  *schema.Schema
	options cowOptions // of each of Spark's writes
	ours    *table.Table
	model   map[string]spark.Row // by id
}

// cowFolder returns a table that does not exist yet.
func cowFolder(t *testing.T, peer cowPeer, s *schema.Schema) *cowTable {
	return &cowTable{cowPeer: peer, t: t, path: filepath.Join(t.TempDir(), "items"), schema: s, model: map[string]spark.Row{}}
}

// cowCreate returns an empty table of ours. Spark is told nothing about it but its path.
func cowCreate(t *testing.T, peer cowPeer, config table.Config) *cowTable {
	t.Helper()
	c := cowFolder(t, peer, config.Schema)
	config.Version, config.Clustering.Mode = peer.version, table.Manual
	c.keep(table.Create(t.Context(), storage.Dir(c.path), config))
	return c
}

func (c *cowTable) open(opts ...table.Option) {
	c.t.Helper()
	c.keep(table.Open(c.t.Context(), storage.Dir(c.path), opts...))
}

func (c *cowTable) keep(ours *table.Table, err error) {
	c.t.Helper()
	c.must(err)
	c.ours = ours
	c.t.Cleanup(func() { closeSound(c.t, ours) })
}

func (c *cowTable) must(err error) {
	c.t.Helper()
	if failure, ok := errors.AsType[*spark.Error](err); ok {
		c.t.Fatalf("%v\n%.1500s", err, failure.Trace)
	} else if err != nil {
		c.t.Fatal(err)
	}
}

func (c *cowTable) spark() *spark.Session { return sparkFor(c.t, c.release) }

func (c *cowTable) rows() []spark.Row { return slices.Collect(maps.Values(c.model)) }

func (c *cowTable) remember(rows []spark.Row) {
	for _, row := range rows {
		c.model[cowID(row)] = row
	}
}

func cowID(row spark.Row) string { return fmt.Sprint(row["id"]) }

// input returns rows in the form that our writes take.
func (c *cowTable) input(rows []spark.Row) table.Rows {
	native := make([]map[string]any, len(rows))
	for i, row := range rows {
		native[i], _ = cowNative(row, c.schema.Row()).(map[string]any)
	}
	return table.Maps(native)
}

// cowNative decodes the values that JSON can hold only as text.
func cowNative(value any, t *schema.Type) any {
	switch x := value.(type) {
	case string:
		switch t.Kind {
		case schema.Bytes, schema.Fixed:
			return testkit.Must(base64.StdEncoding.DecodeString(x))
		case schema.Float, schema.Double:
			return testkit.Must(strconv.ParseFloat(x, 64))
		}
	case []any:
		list := make([]any, len(x))
		for i := range x {
			list[i] = cowNative(x[i], t.Elem)
		}
		return list
	case map[string]any:
		members := map[string]any{}
		for name, member := range x {
			memberType := t.Elem
			if t.Kind == schema.Struct {
				_, memberType = t.Find(name)
			}
			members[name] = cowNative(member, memberType)
		}
		return members
	}
	return value
}

// write makes one of our writes, all of whose rows must end up in the table.
func (c *cowTable) write(op func(context.Context, table.Rows, ...table.WriteOption) (*table.Commit, error), rows []spark.Row) *table.Commit {
	c.t.Helper()
	commit, err := op(c.t.Context(), c.input(rows))
	c.must(err)
	c.remember(rows)
	return commit
}

func (c *cowTable) upsert(rows []spark.Row) *table.Commit {
	c.t.Helper()
	return c.write(c.ours.Upsert, rows)
}

func (c *cowTable) delete(rows []spark.Row) *table.Commit {
	c.t.Helper()
	commit := c.write(c.ours.Delete, rows)
	for _, row := range rows {
		delete(c.model, cowID(row))
	}
	return commit
}

// refuses checks that an upsert fails with the sentinel, and that the message holds the hint.
func (c *cowTable) refuses(rows []spark.Row, sentinel error, hint string) {
	c.t.Helper()
	if _, err := c.ours.Upsert(c.t.Context(), c.input(rows)); !errors.Is(err, sentinel) || !strings.Contains(err.Error(), hint) {
		c.t.Fatalf("the upsert gave %v, want %q naming %s", err, sentinel, hint)
	}
}

// sparkWrite has Spark upsert, unless the options say otherwise. The losers are sent too, and must change nothing.
func (c *cowTable) sparkWrite(rows []spark.Row, options cowOptions, losers ...spark.Row) {
	c.t.Helper()
	options = cowWith(cowOptions{cowOperation: "upsert"}, c.options, options)
	c.must(c.spark().Write(c.path, c.schema.Avro("items"), slices.Concat(rows, losers), options))
	c.remember(rows)
}

const cowOperation = "hoodie.datasource.write.operation"

func (c *cowTable) sparkRead(options cowOptions) []spark.Row {
	c.t.Helper()
	rows, err := c.spark().Read(c.path, options)
	c.must(err)
	return rows
}

func (c *cowTable) read(snapshot *table.Snapshot, err error) []spark.Row {
	c.t.Helper()
	c.must(err)
	return testkit.JSONRows(c.t, snapshot, table.WithMeta())
}

// check compares the snapshots of both engines with the model.
func (c *cowTable) check() {
	c.t.Helper()
	c.same("our snapshot", c.read(c.ours.Snapshot(c.t.Context())), c.rows())
	c.same("Spark's snapshot", c.sparkRead(nil), c.rows())
}

// same reports rows that are missing, unexpected or repeated, and the first wrong value of each field.
func (c *cowTable) same(what string, got, want []spark.Row) {
	c.t.Helper()
	ids := func(rows []spark.Row) (all []string) {
		slices.SortFunc(rows, func(a, b spark.Row) int { return strings.Compare(cowID(a), cowID(b)) })
		for _, row := range rows {
			all = append(all, cowID(row))
		}
		return all
	}
	got, want = slices.Clone(got), slices.Clone(want)
	if gotIDs, wantIDs := ids(got), ids(want); !slices.Equal(gotIDs, wantIDs) {
		c.t.Errorf("%s has %d rows, want %d\ngot  %q\nwant %q", what, len(got), len(want), gotIDs, wantIDs)
		return
	}
	for _, field := range c.schema.Fields() {
		for i := range got {
			if g, w := cowText(got[i][field.Name]), cowText(want[i][field.Name]); g != w {
				c.t.Errorf("%s: %s of row %q is %s, want %s", what, field.Name, cowID(got[i]), g, w)
				break
			}
		}
	}
}

// cowText shows a value so that equal values look the same, whichever engine spelt their numbers.
func cowText(value any) string {
	var parts []string
	switch x := value.(type) {
	case string:
		if len(x) > 200 {
			return fmt.Sprintf("%.20q… (%d bytes, SHA-256 %x)", x, len(x), sha256.Sum256([]byte(x)))
		}
		return strconv.Quote(x)
	case json.Number:
		if strings.ContainsAny(string(x), ".eE") {
			return fmt.Sprint(testkit.Must(x.Float64()))
		}
	case []any:
		for _, element := range x {
			parts = append(parts, cowText(element))
		}
		return fmt.Sprint(parts)
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(x)) {
			parts = append(parts, strconv.Quote(name)+":"+cowText(x[name]))
		}
		return "{" + strings.Join(parts, " ") + "}"
	}
	return fmt.Sprint(value)
}

// cowKey returns the id of row i. U+FF21 sorts before an emoji in UTF-8 and
// after it in UTF-16, in which Hudi compares key ranges.
func cowKey(i int) string {
	prefixes := []string{"k", "Ａ", "😀", "é", "日本 "}
	return fmt.Sprintf("%s%03d", prefixes[i%len(prefixes)], i)
}

// cowSpan returns the numbers from first to last, a step apart.
func cowSpan(first, last, step int) (numbers []int) {
	for i := first; i <= last; i += step {
		numbers = append(numbers, i)
	}
	return numbers
}

// cowItem is the row of the tests that are not about types.
type cowItem struct {
	ID    string   `hudi:"id"`
	TS    int64    `hudi:"ts"`
	N     int64    `hudi:"n"`
	Note  *string  `hudi:"note"`
	Price string   `hudi:"price,decimal(10,2)"`
	Tags  []string `hudi:"tags"`
	Epoch int64    `hudi:"epoch"`
	Day   string   `hudi:"day"`
	Place string   `hudi:"place"`
	Part  string   `hudi:"part"`
}

// cowItemConfig describes a table of items by id and part.
func cowItemConfig() table.Config {
	return table.Config{Schema: table.SchemaOf[cowItem](), Key: []string{"id"}, Partition: []string{"part"}, Ordering: []string{"ts"}}
}

// cowPlaces are partition values that need care in a path.
var cowPlaces = []string{"São Paulo", "100%", "a%2Fb", "東京=😀+1", "either/or"}

// cowItems returns the numbered items as they are at the ordering value ts, on which no key or partition field depends.
func cowItems(ts int, numbers ...int) (rows []spark.Row) {
	for _, i := range numbers {
		row := spark.Row{
			"id": cowKey(i), "ts": ts, "n": i, "note": nil, "price": fmt.Sprintf("%d.%02d", i, ts), "tags": []any{"at", strconv.Itoa(ts)},
			"epoch": 1706742000 + i%2*7200, "day": fmt.Sprintf("2024-02-%d 23:30", 28+i%2),
			"place": cowPlaces[i%len(cowPlaces)], "part": fmt.Sprint("p", i%2),
		}
		if (i+ts)%3 > 0 {
			row["note"] = fmt.Sprint("note ", ts)
		}
		rows = append(rows, row)
	}
	return rows
}
