package table_test

import (
	"math"
	"testing"
	"time"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/table"
)

type patch struct {
	ID  int64   `hudi:"id,key"`
	TS  int64   `hudi:"ts,ordering"`
	Day *string `hudi:"dt,partition"`
	A   *string `hudi:"a"`
	B   *string `hudi:"b"`
}

func eachTableType(t *testing.T, c table.Config, test func(*testing.T, *table.Table)) {
	for _, c.Type = range []config.TableType{table.CopyOnWrite, table.MergeOnRead} {
		t.Run(string(c.Type), func(t *testing.T) { test(t, create(t, inMemory(), c)) })
	}
}

func TestAMergedRowLiesInItsOwnPartition(t *testing.T) {
	c := table.Config{Schema: table.SchemaOf[patch](), Merge: config.PartialUpdate, Index: config.Index{Global: true}}
	eachTableType(t, c, func(t *testing.T, tbl *table.Table) {
		a, x, y := new("a"), new("x"), new("y")
		upsert(t, tbl, patch{1, 5, a, x, nil}, patch{2, 5, a, x, nil})
		upsert(t, tbl, patch{1, 1, new("late"), nil, y}, patch{2, 6, nil, nil, y}, patch{3, 5, a, x, nil}, patch{3, 6, nil, nil, y})
		expect(t, tbl, patch{1, 5, a, x, y}, patch{2, 6, a, x, y}, patch{3, 6, a, x, y})
		if found := scanAll[patch](t, tbl, table.Where(filter.Eq("dt", "a"))); len(found) != 3 {
			t.Errorf("the partition has %d of its 3 rows", len(found))
		}
	})
}

func TestADeleteCountsWhenALaterRowOfTheBatchBeatsIt(t *testing.T) {
	type row = map[string]any
	for _, rule := range []config.MergeRule{config.EventTime, config.PartialUpdate} {
		eachTableType(t, table.Config{Schema: table.SchemaOf[patch](), Merge: rule}, func(t *testing.T, tbl *table.Table) {
			day, old, fresh := new("d"), new("old"), new("new")
			for id := range int64(4) {
				upsert(t, tbl, patch{id, 5, day, old, nil})
			}
			del := func(id int, ts any) row { return row{"id": id, "ts": ts, "dt": "d", "_hoodie_is_deleted": true} }
			put := func(id, ts int) row { return row{"id": id, "ts": ts, "dt": "d", "b": "new"} }
			must(tbl.Upsert(t.Context(), table.Maps([]row{
				del(0, 6), put(0, 7),
				del(1, nil), put(1, 1),
				del(2, nil), put(2, 1), del(2, 2),
				del(3, 4), put(3, 7), // this delete is too old
			})))
			survivor := patch{3, 7, day, nil, fresh}
			if rule == config.PartialUpdate {
				survivor.A = old
			}
			expect(t, tbl, patch{0, 7, day, nil, fresh}, patch{1, 1, day, nil, fresh}, survivor)
		})
	}
}

func TestADeleteKeepsToThePartitionFieldsThatItNames(t *testing.T) {
	type sale struct {
		ID     int64  `hudi:"id,key"`
		Tenant string `hudi:"tenant,partition"`
		Day    string `hudi:"day,partition"`
	}
	sales := create(t, inMemory(), table.Config{Schema: table.SchemaOf[sale]()})
	upsert(t, sales, sale{1, "eu", "x"}, sale{1, "us", "x"})
	refused(t, failure(sales.Delete(t.Context(), table.Maps([]map[string]any{{"id": 1, "tenant": "eu"}}))), table.ErrInvalid, "day", "partition fields")
	must(sales.Delete(t.Context(), table.Structs([]sale{{1, "eu", ""}})))
	expect(t, sales, sale{1, "eu", "x"}, sale{1, "us", "x"})
	must(sales.Delete(t.Context(), table.Structs([]sale{{ID: 1}})))
	expect[sale](t, sales)
}

func TestAStructWithOnlyItsKeyDeletesFromAnyPartition(t *testing.T) {
	type visit struct {
		ID   int64     `hudi:"id,key"`
		Kind string    `hudi:"kind,partition,enum(A|B)"`
		Day  time.Time `hudi:"day,partition,date"`
	}
	visits := create(t, inMemory(), table.Config{Schema: table.SchemaOf[visit]()})
	upsert(t, visits, visit{1, "B", time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC)})
	must(visits.Delete(t.Context(), table.Structs([]visit{{ID: 1}})))
	expect[visit](t, visits)
}

func TestANaNCannotOrderRows(t *testing.T) {
	type reading struct {
		ID int64   `hudi:"id,key"`
		At float64 `hudi:"at,ordering"`
	}
	readings := create(t, inMemory(), table.Config{Schema: table.SchemaOf[reading]()})
	refused(t, failure(readings.Upsert(t.Context(), table.Structs([]reading{{1, 1}, {2, math.NaN()}}))), table.ErrInvalid, "row 1", "at", "NaN")
}
