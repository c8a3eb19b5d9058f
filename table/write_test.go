package table_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
	"github.com/hudi-go/hudi/writer"
)

func TestBadRowsAreNamedAndNothingIsCommitted(t *testing.T) {
	type row struct {
		ID    *string  `hudi:"id,key"`
		TS    *int64   `hudi:"ts,ordering"`
		Day   *string  `hudi:"dt,partition"`
		Count int32    `hudi:"count"`
		Price *string  `hudi:"price,decimal(4,2)"`
		State *string  `hudi:"state,enum(NEW)"`
		Tags  []string `hudi:"tags"`
		Home  *address `hudi:"home"`
	}
	const absent, good = "\x00", 20_000 // more than a chunk, so that a bulk insert has begun to write
	loc := inMemory()
	tbl := create(t, loc, table.Config{Schema: table.SchemaOf[row](), Files: table.Files{RowGroupRows: 1000}})
	rows := make([]map[string]any, good+1)
	for i := range rows {
		rows[i] = map[string]any{"id": fmt.Sprint(i), "ts": 1, "dt": "d", "count": 1}
	}
	for i, c := range []struct {
		field string
		value any
	}{
		{"id", nil}, {"id", ""}, {"id", absent}, {"id", 7}, {"id", "\xff"}, {"ts", nil}, {"ts", absent}, {"dt", absent},
		{"dt", ".."}, {"dt", "a/../b"}, {"dt", "/etc"}, {"dt", ".hoodie"}, {"dt", "a\x00b"}, {"dt", strings.Repeat("x", 300)},
		{"count", 1 << 31}, {"count", 1.5}, {"count", "1"}, {"count", nil}, {"count", absent},
		{"price", "100.00"}, {"price", "0.001"}, {"price", "cheap"}, {"state", "OLD"}, {"tags", []any{"a", nil}}, {"tags", "a"},
		{"home.since", map[string]any{"street": "", "since": "31/01/2024"}}, {"home.street", map[string]any{"since": "2024-01-31"}}, {"colour", "red"},
	} {
		bad, name := maps.Clone(rows[0]), strings.Split(c.field, ".")[0]
		if bad[name] = c.value; c.value == absent {
			delete(bad, name)
		}
		rows[good] = bad
		_, err := []func(context.Context, table.Rows, ...table.WriteOption) (*table.Commit, error){tbl.Upsert, tbl.BulkInsert}[i%2](t.Context(), table.Maps(rows))
		refused(t, err, table.ErrInvalid, fmt.Sprintf("row %d, field %q", good, c.field))
		if fault, _ := errors.AsType[*table.RowError](err); fault.Row != good || fault.Field != c.field {
			t.Errorf("%v: got row %d, field %q", err, fault.Row, fault.Field)
		}
		if left := must(tbl.Timeline(t.Context())).Instants(); len(left)+len(dataFiles(t, loc)) > 0 {
			t.Fatalf("%v left %v and %v", err, left, dataFiles(t, loc))
		}
	}
}

func TestInputThatLacksAColumn(t *testing.T) {
	type full struct {
		order
		Note *string `hudi:"note"`
	}
	ctx, tbl := t.Context(), create(t, inMemory(), table.Config{Schema: table.SchemaOf[full]()})
	upsert(t, tbl, full{order{1, "new", 1, "d"}, new("keep")})
	refused(t, failure(tbl.Upsert(ctx, table.Structs([]order{{1, "paid", 2, "d"}}))), table.ErrSchemaMismatch, `"note"`, "erase")
	refused(t, failure(tbl.Insert(ctx, table.Structs([]struct{ ID, TS int64 }{{2, 2}}))), table.ErrSchemaMismatch, `"status"`)
	must(tbl.Insert(ctx, table.Structs([]order{{2, "new", 1, "d"}})))
	expect(t, tbl, full{order{1, "new", 1, "d"}, new("keep")}, full{order{2, "new", 1, "d"}, nil})
	must(tbl.Upsert(ctx, table.Structs([]order{{1, "paid", 2, "d"}}), table.AllowMissingFields()))
	expect(t, tbl, full{order{1, "paid", 2, "d"}, nil}, full{order{2, "new", 1, "d"}, nil})
}

func TestAFailingIteratorCommitsNothing(t *testing.T) {
	tbl, broken := create(t, inMemory(), ordersConfig()), errors.New("the source broke")
	_, err := tbl.Upsert(t.Context(), table.StructSeq(func(yield func(order, error) bool) {
		_ = yield(order{1, "new", 1, "d"}, nil) && yield(order{}, broken)
	}))
	refused(t, err, broken)
	expect[order](t, tbl)
}

func TestOddPartitionValuesUpsertWithoutDuplicates(t *testing.T) {
	values := []string{"with space", "50%", "%2F", "a/b", "日本", "q?x=1&y#z", `back\slash`, "-rf", "", "a+b", "city=san", "city=san-jose"}
	for _, keys := range []table.Keys{{}, {HiveStyle: true}, {URLEncode: true}, {HiveStyle: true, URLEncode: true}} {
		for _, loc := range []storage.Location{inMemory(), storage.Dir(t.TempDir())} {
			create(t, loc, table.Config{Schema: table.SchemaOf[order](), Keys: keys})
			var rows []order
			for round := range int64(2) {
				rows = nil
				for _, value := range values {
					rows = append(rows, order{1, "v", round, value})
				}
				upsert(t, must(table.Open(t.Context(), loc)), rows...)
			}
			tbl := must(table.Open(t.Context(), loc))
			expect(t, tbl, rows...)
			for _, row := range rows {
				testkit.SameLines(t, linesOf(scanAll[order](t, tbl, table.Where(filter.Eq("dt", row.Day)))), linesOf([]order{row}))
			}
		}
	}
}

func TestAPartitionInsideAnotherIsRefused(t *testing.T) {
	for _, pair := range [][2]string{{"a", "a/b"}, {"a/b", "a"}} {
		tbl := create(t, inMemory(), ordersConfig())
		upsert(t, tbl, order{1, "new", 1, pair[0]})
		refused(t, failure(tbl.Upsert(t.Context(), table.Structs([]order{{2, "new", 1, pair[1]}}))), table.ErrInvalid, "a/b")
		expect(t, tbl, order{1, "new", 1, pair[0]})
	}
}

func TestDeleteFindsItsPartitions(t *testing.T) {
	start := []order{{1, "", 9, "a"}, {1, "", 9, "b"}, {2, "", 9, "a"}, {2, "", 9, ""}}
	for name, c := range map[string]struct {
		keys table.Rows
		left []order
	}{
		"named":                          {table.Structs([]order{{ID: 1, Day: "a"}}), start[1:]},
		"key alone":                      {table.Structs([]struct{ ID int }{{1}}), start[2:]},
		"map with the key alone":         {table.Maps([]map[string]any{{"id": 2}, {"id": 1, "dt": "b"}, {"id": 2, "dt": "a"}}), start[:1]},
		"zero partition":                 {table.Structs([]order{{ID: 1}}), start[2:]},
		"key in the default partition":   {table.Structs([]order{{ID: 2}}), start[:3]},
		"absent key in absent partition": {table.Structs([]order{{ID: 7, Day: "z"}}), start},
	} {
		t.Run(name, func(t *testing.T) {
			tbl := create(t, inMemory(), ordersConfig())
			upsert(t, tbl, start...)
			commit := must(tbl.Delete(t.Context(), c.keys))
			if expect(t, tbl, c.left...); int(commit.Deletes) != len(start)-len(c.left) {
				t.Errorf("counted %d deletes", commit.Deletes)
			}
		})
	}
}

func TestDeleteFlagNeedsOnlyTheKeyAndPartition(t *testing.T) {
	tbl := create(t, inMemory(), ordersConfig())
	upsert(t, tbl, orders(0, 3, "new", 5)...)
	must(tbl.Upsert(t.Context(), table.Maps([]map[string]any{
		{"id": 0, "dt": "day-0", "_hoodie_is_deleted": true},
		{"id": 1, "dt": "day-1", "_hoodie_is_deleted": true, "ts": 4}, // loses to the stored row
		{"id": 2, "dt": "day-0", "_hoodie_is_deleted": false, "ts": 5, "status": "paid"},
	})))
	expect(t, tbl, order{1, "new", 5, "day-1"}, order{2, "paid", 5, "day-0"})
}

func TestRowsThatShareAKey(t *testing.T) {
	for _, kind := range []config.TableType{table.CopyOnWrite, table.MergeOnRead} {
		tbl := create(t, inMemory(), table.Config{Schema: table.SchemaOf[order](), Type: kind})
		must(tbl.Insert(t.Context(), table.Structs([]order{{1, "a", 1, "d"}, {1, "b", 9, "d"}, {2, "a", 1, "d"}, {2, "b", 9, "d"}})))
		upsert(t, tbl, order{1, "c", 5, "d"})
		expect(t, tbl, order{1, "c", 5, "d"}, order{1, "b", 9, "d"}, order{2, "a", 1, "d"}, order{2, "b", 9, "d"})
		must(tbl.Delete(t.Context(), table.Structs([]order{{ID: 1}})))
		must(tbl.DeleteWhere(t.Context(), filter.Eq("status", "b")))
		expect(t, tbl, order{2, "a", 1, "d"})
	}
}

func noisyOrders(r *rand.Rand, from, to int) []order {
	rows := orders(from, to, "", 1)
	for i := range rows {
		rows[i].Status, rows[i].Day = fmt.Sprintf("%016x%016x", r.Uint64(), r.Uint64()), "d"
	}
	return rows
}

func TestSmallFilesAreFilledUpToTheLimit(t *testing.T) {
	const limit = 200 << 10
	r, tbl := rand.New(rand.NewPCG(1, 2)), create(t, inMemory(), table.Config{Schema: table.SchemaOf[order](), Files: table.Files{MaxSize: limit}})
	want := noisyOrders(r, 0, 3)
	if size := upsert(t, tbl, want...).Bytes; size > 5<<10 {
		t.Errorf("three rows take %d bytes", size)
	}
	for i, n := range []int{1, 20_000, 2, 300, 300, 5000, 1, 1, 700, 700, 700} {
		rows := noisyOrders(r, len(want), len(want)+n)
		must([]func(context.Context, table.Rows, ...table.WriteOption) (*table.Commit, error){tbl.Upsert, tbl.Insert}[i%2](t.Context(), table.Structs(rows)))
		want = append(want, rows...)
		small := 0
		for _, slice := range plan(t, tbl) {
			if slice.Base.Size > limit {
				t.Fatalf("after %d rows a file has %d bytes", n, slice.Base.Size)
			} else if slice.Base.Size < limit*2/3 {
				small++
			}
		}
		if small > 1 {
			t.Fatalf("after %d rows, %d files are small: %v", n, small, plan(t, tbl))
		}
	}
	expect(t, tbl, want...)
}

func TestSortedBulkInsertSpills(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	rows := noisyOrders(r, 0, 60_000)
	tbl := create(t, inMemory(), ordersConfig(), table.WithMemory(1<<20), table.WithSpillDir(t.TempDir()))
	must(tbl.BulkInsert(t.Context(), table.StructSeq(seqOf(rows)), table.SortBy("status")))
	slices.SortFunc(rows, func(a, b order) int { return strings.Compare(a.Status, b.Status) })
	if !slices.Equal(scanAll[order](t, tbl), rows) {
		t.Error("the rows are not in order")
	}
	nowhere := create(t, inMemory(), ordersConfig(), table.WithMemory(1<<20), table.WithSpillDir(t.TempDir()+"/missing"))
	if _, err := nowhere.Upsert(t.Context(), table.Structs(rows)); err == nil || !strings.Contains(err.Error(), "spill") {
		t.Errorf("got %v: the budget should have forced a spill", err)
	}
}

func TestLargeWritesStream(t *testing.T) {
	rows := orders(0, 300_000, "new", 1)
	for i := range rows {
		rows[i].Day = fmt.Sprint("day-", i%3*(i%7)) // of very different sizes, and mixed
	}
	tbl := create(t, storage.Dir(t.TempDir()), table.Config{Schema: table.SchemaOf[order](), Files: table.Files{RowGroupRows: 20_000}}, table.WithMemory(8<<20))
	must(tbl.BulkInsert(t.Context(), table.StructSeq(seqOf(rows))))
	for i := range rows {
		if i%3 != 1 {
			rows[i].Status = "paid"
		}
	}
	if commit := upsert(t, tbl, slices.DeleteFunc(slices.Clone(rows), func(o order) bool { return o.Status == "new" })...); commit.Updates != 200_000 || commit.Inserts != 0 {
		t.Errorf("counted %+v", commit.Totals)
	}
	got := scanAll[order](t, tbl)
	if slices.SortFunc(got, func(a, b order) int { return int(a.ID - b.ID) }); !slices.Equal(got, rows) {
		t.Error("the rows differ")
	}
}

// secretRows has the given text in a column that gets a dictionary, in one that does not, and as their greatest value.
type secretRow struct {
	ID    string   `hudi:"id,key"`
	Kind  string   `hudi:"kind"`
	Note  string   `hudi:"note"`
	Lists []string `hudi:"lists"`
}

const secret = "zz-secret-zz"

func secretRows() []secretRow {
	rows := []secretRow{{secret, secret, secret, []string{secret}}}
	for i := range 200 {
		rows = append(rows, secretRow{fmt.Sprint("id-", i), "plain", fmt.Sprint("note-", i), []string{"a"}})
	}
	return rows
}

func holdingSecret(t *testing.T, loc storage.Location) (keys []string) {
	for _, file := range testkit.Files(t.Context(), loc) {
		if bytes.Contains(must(loc.Read(t.Context(), file.Key)), []byte(secret)) {
			keys = append(keys, file.Key)
		}
	}
	return keys
}

func TestADeletedValueIsNowhereInTheNewFile(t *testing.T) {
	loc, rows := inMemory(), secretRows()
	tbl := create(t, loc, table.Config{Schema: table.SchemaOf[secretRow](), Files: table.Files{Codec: "uncompressed", PageRows: 16, RowGroupRows: 64}})
	first := upsert(t, tbl, rows...)
	must(tbl.Delete(t.Context(), table.Structs(rows[:1])))
	expect(t, tbl, rows[1:]...)
	if holding := holdingSecret(t, loc); !slices.Equal(holding, []string{first.Written[0].Path}) {
		t.Errorf("the value is in %v, and should be only in the old file", holding)
	}
}

func TestCommitReportsItsKeysAndColumns(t *testing.T) {
	for _, kind := range []config.TableType{table.CopyOnWrite, table.MergeOnRead} {
		ctx, tbl := t.Context(), create(t, inMemory(), table.Config{Schema: table.SchemaOf[order](), Type: kind, Index: table.Index{Buckets: 1}})
		upsert(t, tbl, order{1, "b", 1, "d"}, order{2, "b", 1, "d"})
		commit := must(tbl.Upsert(ctx, table.Maps([]map[string]any{
			{"id": 1, "dt": "d", "_hoodie_is_deleted": true}, {"id": 2, "dt": "d", "ts": 2, "status": "a"}, {"id": 3, "dt": "d", "ts": 7, "status": "c"},
		}), table.WithMetadata(map[string]string{"job": "nightly"})))
		file := commit.Written[0]
		if inserted, deleted := must(collect(file.InsertedKeys(ctx))), slices.Collect(file.DeletedKeys()); len(commit.Written) != 1 ||
			!slices.Equal(inserted, []string{"3"}) || !slices.Equal(deleted, []string{"1"}) || file.Partition != "d" || file.FileID != plan(t, tbl)[0].FileID {
			t.Errorf("%s: inserted %v and deleted %v in %+v", kind, inserted, deleted, file.WriteStat)
		}
		want := []writer.ColumnStats{{Field: "id", Min: int64(2), Max: int64(3)}, {Field: "status", Min: "a", Max: "c"}, {Field: "ts", Min: int64(2), Max: int64(7)}, {Field: "dt", Min: "d", Max: "d"}}
		if got := file.Columns(); !slices.Equal(got, want) {
			t.Errorf("%s: got %v", kind, got)
		}
		listed := must(tbl.Timeline(ctx))
		metadata := must(listed.Metadata(ctx, listed.Commits()[1]))
		totals := timeline.Totals{Inserts: 1, Updates: 1, Deletes: 1, Files: 1, Bytes: file.Size}
		if listed.Commits()[1] != commit.Instant || metadata.Extra["job"] != "nightly" || metadata.Totals() != totals || commit.Totals != totals {
			t.Errorf("%s: the timeline has %+v", kind, metadata)
		}
		refused(t, failure(tbl.Upsert(ctx, table.Maps(nil), table.WithMetadata(map[string]string{"schema": ""}))), table.ErrInvalid, "schema")
	}
}

func TestSchemaEvolvesOnWrite(t *testing.T) {
	type inner struct {
		N int32 `hudi:"n"`
	}
	type before struct {
		ID    int32   `hudi:"id,key"`
		Score float32 `hudi:"score"`
		Items []inner `hudi:"items"`
	}
	type widerInner struct {
		N    int64   `hudi:"n"`
		Unit *string `hudi:"unit"`
	}
	type after struct {
		Note  *string      `hudi:"note"`
		ID    int64        `hudi:"id"`
		Score float64      `hudi:"score"`
		Items []widerInner `hudi:"items"`
	}
	for _, kind := range []config.TableType{table.CopyOnWrite, table.MergeOnRead} {
		ctx, tbl := t.Context(), create(t, inMemory(), table.Config{Schema: table.SchemaOf[before](), Type: kind})
		upsert(t, tbl, before{1, 1.1, []inner{{1}}}, before{2, 0, nil}, before{3, 0, nil})
		old := upsert(t, tbl, before{2, 2.2, []inner{{2}}})
		upsert(t, tbl, after{new("x"), 3, 1e300, []widerInner{{1 << 40, new("kg")}}})
		want := []after{{nil, 1, 1.1, []widerInner{{1, nil}}}, {nil, 2, 2.2, []widerInner{{2, nil}}}, {new("x"), 3, 1e300, []widerInner{{1 << 40, new("kg")}}}}
		expect(t, tbl, want...)
		if then := must(tbl.AsOf(ctx, old.Time)); !then.Schema().Row().Equal(table.SchemaOf[before]().Row()) || len(must(collect(table.Scan[after](ctx, then)))) != 3 {
			t.Errorf("before the change the schema was %v", then.Schema())
		}

		commits := len(must(tbl.Timeline(ctx)).Instants())
		refused(t, failure(tbl.Upsert(ctx, table.Structs([]struct {
			after
			Required int
		}{{}}))), table.ErrSchemaMismatch, `"Required"`, "nullable")
		refused(t, failure(tbl.Evolve(ctx, promoted(tbl.Config().Schema, "score", schema.Boolean))), table.ErrSchemaMismatch, `"score"`)
		refused(t, failure(tbl.Evolve(ctx, promoted(tbl.Config().Schema, "id", schema.Double))), table.ErrSchemaMismatch, `"id"`, "key")
		if len(must(tbl.Timeline(ctx)).Instants()) != commits {
			t.Error("a refused change left an instant")
		}
		must(tbl.Evolve(ctx, promoted(tbl.Config().Schema, "score", schema.String)))
		type text struct{ Score string }
		expect(t, tbl, text{"1.1"}, text{"2.2"}, text{"1.0E300"})
	}
}

func TestDebeziumAndDMSRules(t *testing.T) {
	const unavailable = "__debezium_unavailable_value"
	type event struct {
		ID       int    `hudi:"id,key"`
		Body     string `hudi:"body"`
		Change   string `hudi:"_change_operation_type"`
		Op       string `hudi:"Op"`
		LSN      int64  `hudi:"_event_lsn"`
		Sequence string `hudi:"_event_seq"`
		File     string `hudi:"_event_bin_file"`
		Position int64  `hudi:"_event_pos"`
	}
	at := func(id int, position int64, op, body string) event {
		return event{id, body, op, strings.ToUpper(op), position, fmt.Sprint("000001.", position), "bin.000001", position}
	}
	history := [][]event{
		{at(1, 9, "c", "first"), at(2, 9, "c", "first"), at(3, 9, "c", "first"), at(4, 9, "c", "first")},
		{at(1, 10, "u", unavailable), at(2, 8, "u", "stale"), at(3, 10, "d", ""), at(4, 8, "d", "")},
	}
	for rule, want := range map[config.MergeRule][]event{
		config.PostgresDebezium: {at(1, 10, "u", "first"), history[0][1], history[0][3]},
		config.MySQLDebezium:    {history[1][0], history[0][1], history[0][3]},
		config.DMS:              history[1][:2],
	} {
		for i, version := range []int{6, 8, 9, 6, 8, 9} {
			kind := []config.TableType{table.CopyOnWrite, table.MergeOnRead}[i/3]
			t.Run(fmt.Sprint(rule, " ", version, " ", kind), func(t *testing.T) {
				tbl := create(t, inMemory(), table.Config{Schema: table.SchemaOf[event](), Merge: rule, Version: version, Type: kind})
				for _, batch := range history {
					upsert(t, tbl, batch...)
				}
				expect(t, tbl, want...)
			})
		}
	}
}
