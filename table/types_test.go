package table_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/google/uuid"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/table"
)

type address struct {
	Street string    `hudi:"street"`
	Floors []*int16  `hudi:"floors"`
	Since  time.Time `hudi:"since,date"`
}

type audit struct {
	By string `hudi:"by"`
}

type everything struct {
	audit
	ID       int                  `hudi:"id,key"`
	Bool     bool                 `hudi:"bool"`
	Small    int8                 `hudi:"small"`
	Unsigned uint64               `hudi:"unsigned"`
	Float    float32              `hudi:"float"`
	Double   *float64             `hudi:"double"`
	Text     *string              `hudi:"text"`
	Bytes    []byte               `hudi:"bytes"`
	Hash     [3]byte              `hudi:"hash"`
	UUID     uuid.UUID            `hudi:"uuid"`
	State    string               `hudi:"state,enum(NEW|PAID)"`
	Price    string               `hudi:"price,decimal(38, 10)"`
	Rate     *float64             `hudi:"rate,decimal(5,2)"`
	Micros   time.Time            `hudi:"micros"`
	Millis   *time.Time           `hudi:"millis,millis"`
	Opens    time.Duration        `hudi:"opens,time"`
	Home     *address             `hudi:"home"`
	Others   []address            `hudi:"others"`
	Matrix   [][]int64            `hudi:"matrix"`
	Labels   map[string]*string   `hudi:"labels"`
	ByName   map[string][]address `hudi:"by_name"`
	Always   []string             `hudi:"always,required"`
	Ignored  string               `hudi:"-"`
}

func everythings() []everything {
	day := time.Date(1969, 12, 31, 0, 0, 0, 0, time.UTC)
	home := address{"Straße", []*int16{new(int16(0)), nil}, day}
	return []everything{
		{ID: 0, State: "NEW", Price: "0.0000000000", Always: []string{}},
		{
			ID: 1, State: "NEW", Price: "0.0000000000", Double: new(0.0), Text: new(""), Bytes: []byte{}, Rate: new(0.0), Millis: &time.Time{},
			Home: &address{}, Others: []address{}, Matrix: [][]int64{nil, {}}, Labels: map[string]*string{}, ByName: map[string][]address{"": nil}, Always: []string{""},
		},
		{
			audit: audit{"me"}, ID: math.MinInt64, Bool: true, Small: -128, Unsigned: math.MaxInt64, Float: 1.1, Double: new(math.Inf(1)), Text: new("日本😀"),
			Bytes: []byte{0, 255}, Hash: [3]byte{1, 2, 3}, UUID: uuid.MustParse("a079bdb3-731c-4894-b855-abfcd6921007"), State: "PAID",
			Price: "-9999999999999999999999999999.9999999999", Rate: new(39.9), Micros: day.Add(time.Microsecond), Millis: new(day.Add(time.Millisecond)),
			Opens: 9*time.Hour + time.Microsecond, Home: &home, Others: []address{home, {}}, Matrix: [][]int64{{1, 2}, {3}},
			Labels: map[string]*string{"a": nil, "b": new("")}, ByName: map[string][]address{"x": {home}}, Always: []string{"a"},
		},
	}
}

func TestEveryTypeSurvivesEveryInterface(t *testing.T) {
	for _, kind := range []config.TableType{table.CopyOnWrite, table.MergeOnRead} {
		newTable := func() *table.Table {
			tbl := create(t, inMemory(), table.Config{Schema: table.SchemaOf[everything](), Type: kind})
			// With the keys present, what follows are updates: patches, or log records.
			for _, row := range everythings() {
				upsert(t, tbl, everything{ID: row.ID, State: "PAID", Price: "1", Text: new("old")})
			}
			return tbl
		}
		source := newTable()
		upsert(t, source, everythings()...)
		snapshot := must(source.Snapshot(t.Context()))
		for name, rows := range map[string]table.Rows{
			"structs":      table.Structs(everythings()),
			"struct seq":   table.StructSeq(table.Scan[*everything](t.Context(), snapshot)),
			"maps":         table.Maps(must(collect(snapshot.Maps(t.Context())))),
			"map seq":      table.MapSeq(snapshot.Maps(t.Context(), table.WithMeta())),
			"arrow":        table.Arrow(must(collect(snapshot.Arrow(t.Context())))...),
			"arrow stream": table.ArrowSeq(snapshot.Arrow(t.Context(), table.WithMeta())),
		} {
			tbl := newTable()
			must(tbl.Upsert(t.Context(), rows))
			for _, want := range everythings() {
				if got := must(table.Get[everything](t.Context(), must(tbl.Snapshot(t.Context())), want.ID)); !reflect.DeepEqual(got, want) {
					t.Errorf("%s, %s:\n got %+v\nwant %+v", kind, name, got, want)
				}
			}
		}
	}
}

func TestRandomSchemasRoundTrip(t *testing.T) {
	for seed := range 40 {
		r := rand.New(rand.NewPCG(uint64(seed), 2))
		s := schema.New(append(testkit.RandomFields(r, 5, 3), schema.Field{Name: "id", Type: &schema.Type{Kind: schema.Long}})...)
		tbl := create(t, inMemory(), table.Config{Schema: s, Key: []string{"id"}, Type: table.MergeOnRead, Files: table.Files{ParquetLogs: seed%2 == 0}},
			table.WithMemory(4<<10), table.WithSpillDir(t.TempDir()))
		want := make([]map[string]any, 30)
		for round := range 3 {
			var batch []map[string]any
			for id := 0; id < len(want); id += 1 + round {
				want[id] = testkit.RandomValue(r, s.Row(), 1000).(map[string]any)
				want[id]["id"], batch = int64(id), append(batch, want[id])
			}
			must(tbl.Upsert(t.Context(), table.Maps(batch)))
			if round == 1 {
				must(tbl.Compact(t.Context()))
			}
			got := must(collect(must(tbl.Snapshot(t.Context())).Maps(t.Context())))
			slices.SortFunc(got, func(a, b map[string]any) int { return int(a["id"].(int64) - b["id"].(int64)) })
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d, round %d, %v:\n got %v\nwant %v", seed, round, s, got, want)
			}
		}
	}
}

func TestArrowLayoutsAndSlices(t *testing.T) {
	from := arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Uint16},
		{Name: "name", Type: arrow.BinaryTypes.LargeString, Nullable: true},
		{Name: "view", Type: arrow.BinaryTypes.StringView},
		{Name: "kind", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}, Nullable: true},
		{Name: "at", Type: &arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "UTC"}},
		{Name: "sizes", Type: arrow.LargeListOf(arrow.PrimitiveTypes.Int8), Nullable: true},
		{Name: "ok", Type: arrow.FixedWidthTypes.Boolean, Nullable: true},
	}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, from, strings.NewReader(`[
		{"id": 0, "name": "cut", "view": "", "kind": "x", "at": "2000-01-01T00:00:00Z", "sizes": [9], "ok": false},
		{"id": 1, "name": null, "view": "longer than twelve bytes", "kind": "y", "at": "2024-01-31T10:00:00.123456789Z", "sizes": [1, null], "ok": true},
		{"id": 2, "name": "b", "view": "v", "kind": null, "at": "1969-12-31T23:59:59Z", "sizes": null, "ok": null}]`))
	check(t, err)
	tbl := create(t, inMemory(), table.Config{Schema: must(schema.FromArrow(from)), Key: []string{"id"}})
	must(tbl.Upsert(t.Context(), table.Arrow(batch.NewSlice(1, 3))))
	snapshot := must(tbl.Snapshot(t.Context()))
	testkit.SameRows(t, snapshot.Schema().Fields(), testkit.JSONRows(t, snapshot), testkit.ParseJSONLines(t, []byte(`
		{"id": 1, "name": null, "view": "longer than twelve bytes", "kind": "y", "at": "2024-01-31T10:00:00.123456Z", "sizes": [1, null], "ok": true}
		{"id": 2, "name": "b", "view": "v", "kind": null, "at": "1969-12-31T23:59:59Z", "sizes": null, "ok": null}`)))
}

func TestIteratorsMayReuseTheirRows(t *testing.T) {
	type blob struct {
		ID   int    `hudi:"id,key"`
		Data []byte `hudi:"data"`
	}
	tbl := create(t, inMemory(), table.Config{Schema: table.SchemaOf[blob]()})
	must(tbl.Upsert(t.Context(), table.StructSeq(func(yield func(*blob, error) bool) {
		row := &blob{Data: []byte{0}}
		for ; row.ID < 3 && yield(row, nil); row.ID++ {
			row.Data[0]++
		}
	})))
	expect(t, tbl, blob{0, []byte{0}}, blob{1, []byte{1}}, blob{2, []byte{2}})
}

func TestReadingIntoTheWrongTypeIsRefused(t *testing.T) {
	tbl := create(t, inMemory(), table.Config{Schema: table.SchemaOf[everything]()})
	upsert(t, tbl, everythings()...)
	snapshot := must(tbl.Snapshot(t.Context()))
	refused(t, failure(collect(table.Scan[struct{ Text string }](t.Context(), snapshot))), table.ErrSchemaMismatch, `"Text"`, "pointer")
	refused(t, failure(collect(table.Scan[struct{ ID int32 }](t.Context(), snapshot))), table.ErrSchemaMismatch, `"ID"`, "does not fit")
	refused(t, failure(collect(table.Scan[struct{ Bool string }](t.Context(), snapshot))), table.ErrSchemaMismatch, `"Bool"`, "boolean")
	refused(t, failure(collect(table.Scan[struct{ Other int }](t.Context(), snapshot))), table.ErrSchemaMismatch, `"Other"`)
	refused(t, failure(collect(table.Scan[int](t.Context(), snapshot))), table.ErrInvalid, "struct")
}
