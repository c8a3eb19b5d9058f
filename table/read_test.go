package table_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/reader"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

func TestSelectiveReadsTouchFewBytes(t *testing.T) {
	type event struct {
		ID      string `hudi:"id,key"`
		At      int64  `hudi:"at"`
		Kind    int32  `hudi:"kind"`
		Payload string `hudi:"payload"`
		Day     string `hudi:"dt,partition"`
	}
	random := rand.NewChaCha8([32]byte{})
	events := make([]event, 400_000)
	for i := range events {
		events[i] = event{must(uuid.NewRandomFromReader(random)).String(), int64(i), int32(random.Uint64() % 8), fmt.Sprintf("%x", random.Uint64()), fmt.Sprint(i / 25_000)}
	}
	loc := inMemory()
	total := must(create(t, loc, table.Config{Schema: table.SchemaOf[event]()}).BulkInsert(t.Context(), table.Structs(events))).Bytes

	var read atomic.Int64
	counted := testkit.Intercept(loc, func(call testkit.Call, run func() error) error { read.Add(int64(call.Bytes)); return run() })
	for name, c := range map[string]struct {
		option table.ReadOption
		rows   int
		most   float64
	}{
		"projection":      {table.Columns("kind"), len(events), 0.05},
		"filter":          {table.Where(filter.And(filter.Ge("at", 123_000), filter.Lt("at", 123_100))), 100, 0.05},
		"absent day":      {table.Where(filter.Eq("dt", "99")), 0, 0.001},
		"absent key":      {table.WithKeys("80000000-no-such-key"), 0, 0.02},
		"key":             {table.WithKeys(events[234_567].ID), 1, 0.05},
		"everything else": {table.WithMeta(), len(events), 1},
	} {
		read.Store(0)
		rows := 0
		for batch, err := range must(must(table.Open(t.Context(), counted)).Snapshot(t.Context())).Arrow(t.Context(), c.option) {
			rows += int(must(batch, err).NumRows())
		}
		share := float64(read.Load()) / float64(total)
		t.Logf("%s: %.2f%% of %d bytes", name, 100*share, total)
		if rows != c.rows || share > c.most || c.most == 1 && share < 0.8 {
			t.Errorf("%s: got %d rows from %.1f%% of the bytes, want %d from at most %.1f%%", name, rows, 100*share, c.rows, 100*c.most)
		}
	}
}

func TestALongLivedTableReadsOnlyWhatIsNew(t *testing.T) {
	var calls []testkit.Call
	loc := inMemory()
	other := create(t, loc, ordersConfig())
	upsert(t, other, orders(0, 10, "new", 1)...)
	tbl := must(table.Open(t.Context(), testkit.Intercept(loc, func(call testkit.Call, run func() error) error {
		if call.Op == "list" && !strings.HasPrefix(call.Key, ".hoodie") || strings.HasSuffix(call.Key, ".commit") {
			calls = append(calls, call)
		}
		return run()
	})))
	before := must(tbl.Snapshot(t.Context()))
	expect(t, tbl, orders(0, 10, "new", 1)...)

	calls = nil
	commit := upsert(t, other, orders(0, 12, "paid", 2)...)
	if expect(t, tbl, orders(0, 12, "paid", 2)...); len(calls) != 1 || path.Base(calls[0].Key) != commit.FileName() {
		t.Errorf("it needed %v", calls)
	}
	testkit.SameLines(t, linesOf(must(collect(table.Scan[order](t.Context(), before)))), linesOf(orders(0, 10, "new", 1)))
}

func TestRangeBounds(t *testing.T) {
	ctx, tbl := t.Context(), create(t, inMemory(), ordersConfig())
	var c []*table.Commit
	for i := range 3 {
		c = append(c, upsert(t, tbl, order{int64(i), "", 1, "d"}))
	}
	for r, want := range map[table.Range]string{
		{}: "012", {Since: c[0].Completed}: "12", {Since: c[0].Time}: "012", {Since: c[2].Completed}: "",
		{Since: c[0].Completed, Until: c[1].Completed}: "1", {Until: c[1].Time}: "0", {Since: "20000101"}: "012",
		{Start: c[1].Time}: "12", {Start: "earliest", End: c[1].Time}: "01", {Start: c[1].Time, End: c[1].Time}: "1", {End: "20000101"}: "",
	} {
		got := ""
		for row, err := range table.Scan[order](ctx, must(tbl.Incremental(ctx, r))) {
			got += fmt.Sprint(must(row, err).ID)
		}
		if got != want {
			t.Errorf("%+v: got %q, want %q", r, got, want)
		}
	}
	if got := must(tbl.AsOf(ctx, c[1].Time)).Position(); got != c[1].Completed {
		t.Errorf("the position is %s", got)
	}
	for _, bad := range []string{"", "yesterday", "2024-01-31", "20241331", "1706659200000"} {
		refused(t, failure(tbl.AsOf(ctx, bad)), table.ErrInvalid, "instant")
	}
}

func TestGet(t *testing.T) {
	ctx, tbl := t.Context(), create(t, inMemory(), table.Config{Schema: table.SchemaOf[order](), Key: []string{"id", "status"}})
	upsert(t, tbl, order{1, "a", 1, "x"}, order{2, "a", 1, "x"}, order{2, "a", 1, "y"})
	snapshot := must(tbl.Snapshot(ctx))
	if got := must(table.Get[order](ctx, snapshot, 1, "a")); got != (order{1, "a", 1, "x"}) {
		t.Errorf("got %v", got)
	}
	refused(t, failure(table.Get[order](ctx, snapshot, 1, "b")), table.ErrNotFound, "id:1,status:b")
	refused(t, failure(table.Get[order](ctx, snapshot, 2, "a")), table.ErrInvalid, "2 rows")
	refused(t, failure(table.Get[order](ctx, snapshot, 1)), table.ErrInvalid)
}

func TestPlannedSlicesCanBeReadElsewhere(t *testing.T) {
	loc := inMemory()
	tbl := create(t, loc, table.Config{Schema: table.SchemaOf[order](), Type: table.MergeOnRead})
	upsert(t, tbl, orders(0, 6, "new", 1)...)
	upsert(t, tbl, orders(0, 6, "paid", 2)...)
	var got []order
	for _, slice := range plan(t, tbl) {
		var received reader.FileSlice
		check(t, json.Unmarshal(must(json.Marshal(slice)), &received))
		got = append(got, scanAll[order](t, must(table.Open(t.Context(), loc)), reader.Only(received))...)
	}
	testkit.SameLines(t, linesOf(got), linesOf(orders(0, 6, "paid", 2)))
	testkit.SameLines(t, linesOf(scanAll[order](t, tbl, table.ReadOptimized())), linesOf(orders(0, 6, "new", 1)))
}

func TestAScanCanBeAbandonedOrCancelled(t *testing.T) {
	tbl := create(t, inMemory(), table.Config{Schema: table.SchemaOf[order](), Files: table.Files{RowGroupRows: 10}})
	upsert(t, tbl, orders(0, 1000, "new", 1)...)
	snapshot := must(tbl.Snapshot(t.Context()))
	for _, err := range table.Scan[order](t.Context(), snapshot) {
		check(t, err)
		break // the leak check at the end sees any goroutine that stays
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range table.Scan[order](ctx, snapshot) {
		cancel()
	}
	refused(t, last, context.Canceled)
}

func TestDamageIsAnErrorThatNamesTheFile(t *testing.T) {
	for _, version := range []int{6, 8} {
		loc := inMemory()
		tbl := create(t, loc, table.Config{Schema: table.SchemaOf[order](), Type: table.MergeOnRead, Version: version})
		base := upsert(t, tbl, order{1, "new", 1, "d"}, order{2, "new", 1, "d"}).Written[0].Path
		commit := must(tbl.Upsert(t.Context(), table.Maps([]map[string]any{{"id": 1, "dt": "d", "ts": 2, "status": "paid"}, {"id": 2, "dt": "d", "_hoodie_is_deleted": true}})))
		log := commit.Written[0].Path
		cut := func(data []byte) []byte { return data[:len(data)-9] }
		for _, c := range []struct {
			key    string
			damage func([]byte) []byte
		}{
			{base, cut}, {log, cut}, {must(tbl.Timeline(t.Context())).Key(commit.Instant), cut},
			{log, func([]byte) []byte { return nil }},
			{log, func(data []byte) []byte { return data[:strings.LastIndex(string(data), "#HUDI#")] }},
			{log, func(data []byte) []byte { data[2] = 'x'; return data }},
			{log, func(data []byte) []byte { data[len(data)-1]++; return data }},
			{".hoodie/hoodie.properties", func(data []byte) []byte { return []byte(strings.Replace(string(data), "name=orders", "name=other", 1)) }},
			{".hoodie/hudi-go.json", cut},
		} {
			damaged := testkit.Copy(t.Context(), inMemory(), loc)
			check(t, damaged.Put(t.Context(), c.key, c.damage(must(loc.Read(t.Context(), c.key))), storage.PutOptions{}))
			opened, err := table.Open(t.Context(), damaged)
			if err == nil {
				_, err = collect(table.Scan[order](t.Context(), must(opened.Snapshot(t.Context()))))
			}
			refused(t, err, table.ErrCorrupt, c.key)
		}
	}
}
