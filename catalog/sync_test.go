package catalog_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/catalogtest"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

func must[T any](value T, err error) T { return testkit.Must(value, err) }

const root = "s3a://lake/orders"

type order struct {
	ID  int64  `hudi:"id,key"`
	Day string `hudi:"Day,partition"`
}

type noted struct {
	order
	Note *string `hudi:"note"`
}

// lake is a table and a catalog.
type lake struct {
	*testing.T
	catalog.Target
	orders *table.Table
	memory *catalogtest.Memory
}

func newLake(t *testing.T, c table.Config) *lake {
	loc := storage.In(memblob.OpenBucket(nil), "orders")
	if loc.URI = root; c.Schema == nil {
		c.Schema = table.SchemaOf[order]()
	}
	memory := &catalogtest.Memory{}
	return &lake{t, catalog.Target{Catalog: memory}, must(table.Create(t.Context(), loc, c)), memory}
}

func (l *lake) write(days ...string) {
	var rows []order
	for i, day := range days {
		rows = append(rows, order{int64(i), day})
	}
	must(l.orders.Upsert(l.Context(), table.Structs(rows), table.AllowMissingFields()))
}

func (l *lake) drop(paths ...string) { must(l.orders.DeletePartitions(l.Context(), paths)) }

func (l *lake) try() error {
	_, err := catalog.Sync(l.Context(), l.orders, l.Target)
	return err
}

func (l *lake) sync() string { return fmt.Sprint(must(catalog.Sync(l.Context(), l.orders, l.Target))) }

func (l *lake) table(name string) catalog.Table {
	return must(l.memory.Table(l.Context(), "default", name))
}

func (l *lake) edit(change func(*catalog.Table)) {
	t := l.table("orders")
	change(&t)
	must(0, l.memory.UpdateTable(l.Context(), t))
}

func (l *lake) equal(got, want any) {
	l.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		l.Fatalf("got  %v\nwant %v", got, want)
	}
}

// has checks a table's partitions, each as its values between bars.
func (l *lake) has(name string, want ...string) {
	l.Helper()
	var got []string
	for _, p := range must(l.memory.Partitions(l.Context(), l.table(name))) {
		got = append(got, strings.Join(p.Values, "|"))
	}
	l.equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

func (l *lake) fails(class error, text string) {
	l.Helper()
	if err := l.try(); !errors.Is(err, class) || !strings.Contains(err.Error(), text) {
		l.Fatalf("got %v, want %v and %q", err, class, text)
	}
}

// calls returns the catalog's methods that a function calls.
func (l *lake) calls(run func()) (methods []string) {
	l.memory.Around = func(method string, run func() error) error {
		methods = append(methods, method)
		return run()
	}
	run()
	l.memory.Around = nil
	return methods
}

func TestTheFakeConforms(t *testing.T) { catalogtest.Conform(t, &catalogtest.Memory{}, root) }

func TestMergeOnReadHasThreeNames(t *testing.T) {
	l := newLake(t, table.Config{Type: table.MergeOnRead, Name: "Orders"})
	l.write("mon", "tue")
	l.equal(l.sync(), "[{default.orders true false 2 0} {default.orders_ro true false 2 0} {default.orders_rt true false 2 0}]")
	for name, optimized := range map[string]bool{"orders": false, "orders_ro": true, "orders_rt": false} {
		got := l.table(name)
		l.equal(strings.Contains(got.Format.Input, "Realtime"), !optimized)
		l.equal(got.Format.SerDeProperties, map[string]any{"hoodie.query.as.ro.table": optimized, "path": root, "serialization.format": 1})
		l.equal(got.PartitionKeys, "[{day string }]")
		l.equal(got.Properties["spark.sql.sources.schema.partCol.0"], "Day")
		l.has(name, "mon", "tue")
	}
	l.Table, l.Views = "other", []catalog.View{{ReadOptimized: true}}
	l.equal(l.sync(), "[{default.other true false 2 0}]")
	l.Views = append(l.Views, catalog.View{})
	l.fails(table.ErrInvalid, "suffix")
}

func TestASyncDoesOnlyWhatIsNeeded(t *testing.T) {
	l := newLake(t, table.Config{})
	l.write("mon")
	l.sync()
	sync := func() { l.sync() }
	l.equal(l.calls(sync), "[Table]")
	l.write("mon")
	l.equal(l.calls(sync), "[Table UpdateTable]")
	l.equal(l.table("orders").Properties["last_commit_time_sync"], must(l.orders.Timeline(t.Context())).Commits()[1].Time)
	l.write("tue")
	l.equal(l.calls(sync), "[Table UpdateTable Partitions AddPartitions UpdateTable]")
}

func TestAnIdleSyncListsNoData(t *testing.T) {
	l := newLake(t, table.Config{})
	l.write("mon")
	l.sync()
	l.orders = must(table.Open(t.Context(), testkit.Intercept(l.orders.Location(), func(call testkit.Call, run func() error) error {
		if !strings.HasPrefix(call.Key, ".hoodie") {
			t.Errorf("it made the call %v", call)
		}
		return run()
	})))
	l.equal(l.sync(), "[{default.orders false false 0 0}]")
}

func TestCatchesUpPastArchivalAndRestore(t *testing.T) {
	for _, version := range []int{6, 8} {
		l := newLake(t, table.Config{Version: version, Retention: table.Retention{Commits: 1, ActiveCommits: 3}})
		l.write("mon", "tue")
		l.sync()
		l.write("wed")
		l.drop("mon")
		evolved := must(l.orders.Evolve(t.Context(), table.SchemaOf[noted]()))
		for range 12 {
			l.write("tue")
		}
		l.equal(must(l.orders.Timeline(t.Context())).IsArchived(evolved.Time), true)
		l.equal(l.sync(), "[{default.orders false true 1 1}]")
		l.has("orders", "tue", "wed")
		l.equal(l.table("orders").Columns[5:], "[{id bigint } {note string }]")

		saved := must(l.orders.Timeline(t.Context())).Commits()
		must(l.orders.Savepoint(t.Context(), "", ""))
		l.write("thu")
		l.sync()
		must(l.orders.Restore(t.Context(), saved[len(saved)-1].Time))
		l.sync()
		l.has("orders", "tue", "wed")
	}
}

// Each call fails in turn, before or after it takes effect. The table then returns to the partitions of the last good sync, or does not.
func TestEveryFailureIsMadeGood(t *testing.T) {
	outage := errors.New("outage")
	for mode := range 8 {
		landed, returns, isNew := mode&1 != 0, mode&2 != 0, mode&4 != 0
		for n, failed := 0, true; failed; n++ {
			l := newLake(t, table.Config{Type: table.MergeOnRead})
			if l.write("mon", "tue"); !isNew {
				l.sync()
			}
			l.write("wed")
			l.drop("mon")
			must(l.orders.Evolve(t.Context(), table.SchemaOf[noted]()))
			left := n
			l.memory.Around = func(_ string, run func() error) error {
				if left--; left != -1 {
					return run()
				} else if landed {
					_ = run()
				}
				return outage
			}
			err := l.try()
			failed, l.memory.Around = left < 0, nil
			l.equal(errors.Is(err, outage), failed)
			want := []string{"tue", "wed"}
			if returns {
				l.write("mon")
				l.drop("wed")
				want[1] = "mon"
			}
			l.sync()
			for _, name := range []string{"orders", "orders_ro", "orders_rt"} {
				l.has(name, want...)
				l.equal(len(l.table(name).Columns), 7)
			}
		}
	}
}

func TestASlowSyncSparesANewerPartition(t *testing.T) {
	l := newLake(t, table.Config{})
	l.write("mon")
	l.memory.Around = func(method string, run func() error) error {
		if method == "Partitions" {
			l.memory.Around = nil
			l.write("tue")
			l.sync()
		}
		return run()
	}
	l.sync()
	l.has("orders", "mon", "tue")
}

func TestRefusedColumnsHoldNothingElseBack(t *testing.T) {
	l := newLake(t, table.Config{})
	l.sync()
	l.write("mon")
	must(l.orders.Evolve(t.Context(), table.SchemaOf[noted]()))
	l.Catalog = fixedColumns{l.memory}
	l.fails(errors.ErrUnsupported, "default.orders")
	l.has("orders", "mon")
	l.equal(l.sparkFields()[6].Name, "note")
	l.Catalog = l.memory
	l.equal(l.sync(), "[{default.orders false true 0 0}]")
}

type fixedColumns struct{ *catalogtest.Memory }

func (c fixedColumns) UpdateTable(ctx context.Context, t catalog.Table) error {
	if !slices.Equal(must(c.Table(ctx, t.Database, t.Name)).Columns, t.Columns) {
		return errors.ErrUnsupported
	}
	return c.Memory.UpdateTable(ctx, t)
}

func TestAnotherTableIsLeftAlone(t *testing.T) {
	for location, class := range map[string]error{
		"s3://lake/orders/": nil, "S3N://lake/orders": nil,
		"s3://lake/orders2": table.ErrExists, "s3://lake/Orders": table.ErrExists, "s3://other/orders": table.ErrExists,
		"gs://lake/orders": table.ErrExists, "s3://lake/orders/x": table.ErrExists, "": table.ErrExists, root: table.ErrSchemaMismatch,
	} {
		l := newLake(t, table.Config{Type: table.MergeOnRead})
		other := catalog.Table{Database: "default", Name: "orders_rt", Location: location}
		if location != root {
			other.PartitionKeys = []catalog.Column{{Name: "day", Type: "date"}}
		}
		must(0, errors.Join(l.memory.EnsureDatabase(t.Context(), "default"), l.memory.CreateTable(t.Context(), other)))
		if class == nil {
			l.sync()
		} else {
			l.equal(l.calls(func() { l.fails(class, "default.orders_rt") }), "[Table Table Table]")
		}
		l.equal(l.table("orders_rt").Location, location)
	}
}

func TestALocationCanBeSpeltInSeveralWays(t *testing.T) {
	for _, spellings := range [][]string{{"file:/a b/50%", "file:///a b/50%/", "/a b/50%"}, {"hdfs://nn/t", "hdfs://NN:8020/t"}, {"abfss://c@a/t", "abfs://c@a/t"}} {
		l := newLake(t, table.Config{})
		l.write("mon")
		loc := l.orders.Location()
		for i, uri := range spellings {
			loc.URI = uri
			l.orders = must(table.Open(t.Context(), loc))
			if result := l.sync(); i > 0 {
				l.equal(result, "[{default.orders false false 0 0}]")
			}
		}
		loc.URI = "blob:/orders"
		l.orders = must(table.Open(t.Context(), loc))
		l.fails(table.ErrInvalid, "Location.URI")
	}
}

func TestWhatOthersAddedIsKept(t *testing.T) {
	l := newLake(t, table.Config{})
	l.write("mon", "tue")
	l.RequireDatabase = true
	l.fails(table.ErrNotFound, "no database")
	l.RequireDatabase = false
	l.sync()
	l.edit(func(t *catalog.Table) {
		t.Properties["owner"], t.Properties["spark.sql.sources.schema"], t.Columns[5].Comment = "sales", "{}", "the key"
	})
	l.Properties = map[string]string{"tier": "gold"}
	l.sync()
	got := l.table("orders")
	l.equal([]string{got.Properties["owner"], got.Properties["tier"], got.Properties["spark.sql.sources.schema"], got.Columns[5].Comment}, "[sales gold  the key]")

	at := func(value, location string) catalog.Partition {
		return catalog.Partition{Values: []string{value}, Location: location}
	}
	must(0, l.memory.DropPartitions(t.Context(), got, []catalog.Partition{at("mon", ""), at("tue", "")}))
	must(0, l.memory.AddPartitions(t.Context(), got, []catalog.Partition{at("tue", "s3://old/tue"), at("theirs", root+"2/x"), at("stale", root+"/stale")}))
	l.Full = true
	l.equal(l.sync(), "[{default.orders false false 2 2}]")
	l.has("orders", "mon", "tue", "theirs")
}

func TestAConvertedTableGetsItsFormatInEachPartition(t *testing.T) {
	l := newLake(t, table.Config{})
	l.write("mon")
	l.sync()
	must(0, l.orders.Configure(t.Context(), func(c *table.Config) { c.Type = table.MergeOnRead }))
	l.sync()
	l.equal(must(l.memory.Partitions(t.Context(), l.table("orders"))), "[{[mon] "+root+"/mon org.apache.hudi.hadoop.realtime.HoodieParquetRealtimeInputFormat}]")
}

func TestPartitionValues(t *testing.T) {
	type row struct {
		ID   int64 `hudi:"id,key"`
		A, B string
		N    int32
		TS   int64
		In   struct{ X string }
	}
	daily := config.Time{Type: "UNIX_TIMESTAMP", OutputFormat: "yyyy/MM/dd"}
	for _, c := range []struct {
		fields, rename string
		keys           table.Keys
		row            row
		columns, want  string
	}{
		{fields: "", columns: "[]"},
		{fields: "A N", columns: "[{a string } {n int }]", want: "__HIVE_DEFAULT_PARTITION__|0"},
		{fields: "A", row: row{A: "A=x/50%25"}, want: "A=x/50%25"},
		{fields: "A B", keys: table.Keys{HiveStyle: true}, row: row{A: "x/y=z", B: "B="}, want: "x/y=z|B="},
		{fields: "A B", keys: table.Keys{URLEncode: true}, row: row{A: "x/y", B: "%2F é"}, want: "x/y|%2F é"},
		{fields: "In.X", keys: table.Keys{HiveStyle: true}, row: row{In: struct{ X string }{"x"}}, columns: "[{in_x string }]", want: "x"},
		{fields: "TS", keys: table.Keys{Time: daily}, columns: "[{ts string }]", want: "1970-01-01"},
		{fields: "TS", rename: "y m d", keys: table.Keys{Time: daily, HiveStyle: true}, columns: "[{y string } {m string } {d string }]", want: "1970|01|01"},
		{fields: "TS", rename: "y m", keys: table.Keys{Time: config.Time{Type: daily.Type, OutputFormat: "'y='yyyy'/m='MM"}}, want: "1970|01"},
		{fields: "A TS", keys: table.Keys{Time: daily, TimeFields: []string{"TS"}}, row: row{A: "x/y"}, want: "x/y|1970/01/01"},
	} {
		l := newLake(t, table.Config{Schema: table.SchemaOf[row](), Partition: strings.Fields(c.fields), Keys: c.keys})
		must(l.orders.Upsert(t.Context(), table.Structs([]row{c.row})))
		l.PartitionKeys = strings.Fields(c.rename)
		l.sync()
		if l.has("orders", c.want); c.columns != "" {
			l.equal(l.table("orders").PartitionKeys, c.columns)
		}
	}

	l := newLake(t, table.Config{Schema: table.SchemaOf[row](), Partition: []string{"A", "B"}})
	must(l.orders.Upsert(t.Context(), table.Structs([]row{{A: "x", B: "y"}, {A: "p/q", B: "r"}})))
	for range 2 {
		l.fails(table.ErrUnsupported, `"p/q/r"`)
		l.has("orders", "x|y")
	}
	l.PartitionValues = func(string) ([]string, error) { return []string{"same", "same"}, nil }
	l.fails(table.ErrUnsupported, "same values")
	l.PartitionValues = func(path string) ([]string, error) { return strings.SplitN(path, "/", 2), nil }
	l.sync()
	l.has("orders", "x|y", "p|q/r")
}

func TestOddValuesStayText(t *testing.T) {
	l := newLake(t, table.Config{Keys: table.Keys{HiveStyle: true, URLEncode: true}})
	l.write(catalogtest.OddValues...)
	l.sync()
	l.has("orders", catalogtest.OddValues...)
}

func TestTypes(t *testing.T) {
	type row struct {
		Price string    `hudi:"price,decimal(10,2)"`
		At    time.Time `hudi:"At"`
		Local time.Time `hudi:"local,local"`
		Fine  time.Time `hudi:"fine,nanos"`
		Tags  []int32   `hudi:"tags"`
		Parts map[string]struct{ Raw []byte }
	}
	l := newLake(t, table.Config{Schema: table.SchemaOf[row]()})
	l.OmitMeta = true
	const columns = "[{price decimal(10,2) } {at %s } {local %[1]s } {fine bigint } {tags array<int> } {parts map<string,struct<raw:binary>> }]"
	for _, want := range []string{"bigint", "timestamp", "timestamp"} {
		l.sync()
		l.equal(l.table("orders").Columns, fmt.Sprintf(columns, want))
		l.Timestamps = !l.Timestamps
	}
	l.equal(l.sparkFields(), "[{price decimal(10,2) map[]} {At timestamp map[]} {local timestamp_ntz map[]} {fine long map[]} "+
		"{tags map[containsNull:true elementType:integer type:array] map[]} {Parts map[keyType:string type:map valueContainsNull:false "+
		"valueType:map[fields:[map[metadata:map[] name:Raw nullable:true type:binary]] type:struct]] map[]}]")
}

func TestALongSchemaIsSplitBetweenCharacters(t *testing.T) {
	doc := strings.Repeat("東京\n", 3000)
	l := newLake(t, table.Config{Schema: schema.New(schema.Field{Name: "id", Type: &schema.Type{Kind: schema.Int}, Doc: doc})})
	l.Comments, l.OmitMeta = true, true
	l.sync()
	l.equal(l.sparkFields()[0].Metadata["comment"], doc)
	l.equal(l.table("orders").Columns[0].Comment, strings.Repeat("東京 ", 85))
	l.Comments = false
	l.sync()
	l.equal(l.table("orders").Properties["spark.sql.sources.schema.part.1"], "")
}

type sparkField struct {
	Name     string
	Type     any
	Metadata map[string]string
}

func (l *lake) sparkFields() []sparkField {
	properties, text := l.table("orders").Properties, ""
	for i := range must(strconv.Atoi(properties["spark.sql.sources.schema.numParts"])) {
		part := properties["spark.sql.sources.schema.part."+strconv.Itoa(i)]
		l.equal(utf8.ValidString(part) && utf8.RuneCountInString(part) <= 4000, true)
		text += part
	}
	var parsed struct{ Fields []sparkField }
	must(0, json.Unmarshal([]byte(text), &parsed))
	return parsed.Fields
}
