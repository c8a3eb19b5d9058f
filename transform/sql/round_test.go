//go:build cgo

package sql_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/transform/sql"
)

// A row-wise query, and one that needs the whole round but changes nothing either.
var identities = []string{"SELECT * FROM <SRC>", "SELECT * FROM <SRC> WHERE EXISTS (SELECT 1 FROM <SRC>)"}

func TestEveryTypeComesBackExactly(t *testing.T) {
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 0))
		in := schema.New(testkit.RandomFields(r, 10, 3)...)
		values := make([][]any, 2500)
		for i := range values {
			for _, f := range in.Fields() {
				values[i] = append(values[i], testkit.RandomValue(r, f.Type, 1000))
			}
		}
		all := batchOf(in, values...)
		var want []string
		for i, columns := 0, columnsOf(all); i < columns.Len; i++ {
			want = append(want, show(&column.Vector{Type: in.Row(), Children: columns.Cols}, i))
		}
		for _, query := range identities {
			out, err := run(t, query, in, source.Batch{Rows: all.Rows.NewSlice(0, 3)}, source.Batch{Rows: all.Rows.NewSlice(3, 2500)})
			if err != nil || !out.schema.Row().Equal(in.Row()) || !slices.Equal(out.rows, want) {
				t.Errorf("seed %d: %s changes rows of %v (error: %v)", seed, query, in, err)
			}
		}
	}
}

func TestTimestampsOfEveryUnitCompute(t *testing.T) {
	in := schema.New(
		schema.Field{Name: "ms", Type: &schema.Type{Kind: schema.Timestamp, Unit: schema.Millis}},
		schema.Field{Name: "ns", Type: &schema.Type{Kind: schema.Timestamp, Unit: schema.Nanos}})
	out := testkit.Must(run(t, "SELECT string(ms), string(ns), ms < ns AS before, lag(ms, 1, '2024-01-05') OVER (ORDER BY ns) AS l FROM <SRC>", in, batchOf(in, []any{-1, -1})))
	if want := `("1969-12-31 23:59:59.999", "1969-12-31 23:59:59.999999", true, 2024-01-05T00:00:00Z)`; out.rows[0] != want {
		t.Errorf("got %s, want %s", out.rows[0], want)
	}
}

var orders = schema.New(field("id", schema.Long), field("name", schema.String), field("ts", schema.Timestamp),
	schema.Field{Name: "price", Type: schema.DecimalOf(10, 2)}, field(source.DeletedField, schema.Boolean))

const ordersInBatch = 20_000

func someOrders(first int) source.Batch {
	b := column.NewBatch(orders.Fields())
	for id := int64(first); b.Len < ordersInBatch; b.Len, id = b.Len+1, id+1 {
		column.Push(b.Cols[0], id)
		b.Cols[1].PushBytes(fmt.Appendf(nil, "customer %x", rand.New(rand.NewPCG(uint64(id), 0)).Uint64()))
		column.Push(b.Cols[2], 1700000000e6+id*1e6)
		column.Push(b.Cols[3], [2]int64{id % 10000})
		column.Push(b.Cols[4], false)
	}
	return source.Batch{Rows: rows.ToArrow(b, orders.Arrow())}
}

func TestARowWiseQueryHoldsOneBatch(t *testing.T) {
	read := 0
	endless := func(yield func(source.Batch, error) bool) {
		for ; yield(someOrders(read), nil); read += ordersInBatch {
		}
	}
	next := int64(0) // the filter keeps long runs and sparse rows, which an engine may be tempted to regroup
	for b, err := range testkit.Must(bind(t, "SELECT id FROM <SRC> WHERE id % 9000 < 3000 OR id % 500 IN (0, 1, 2, 3, 4, 5, 6, 7)", orders)).Apply(t.Context(), endless) {
		ids := columnsOf(testkit.Must(b, err)).Cols[0]
		for i := range ids.Len {
			if ids.Int(i) != next || next < int64(read) {
				t.Fatalf("got row %d after reading from %d, want row %d", ids.Int(i), read, next)
			}
			for next++; next%9000 >= 3000 && next%500 > 7; next++ {
			}
		}
		if next > 3*ordersInBatch {
			break
		}
	}
}

func TestExplodedRowsKeepTheirOrder(t *testing.T) {
	step := testkit.Must(bind(t, `SELECT id * 3 + e AS n FROM <SRC> LATERAL VIEW explode(array(0, 1, 2)) AS e
		WHERE id % 5000 < 2000 OR (id + e) % 700 IN (0, 1, 2, 3, 4, 5, 6, 7)`, orders))
	var got []int64
	for b, err := range step.Apply(t.Context(), each(someOrders(0))) {
		got = append(got, column.As[int64](columnsOf(testkit.Must(b, err)).Cols[0].Data)...)
	}
	if len(got) < ordersInBatch || !slices.IsSorted(got) {
		t.Errorf("got %d rows, in order: %v", len(got), slices.IsSorted(got))
	}
}

func TestAWholeRoundSpillsAndKeepsItsOrder(t *testing.T) {
	const total = 60 * ordersInBatch
	dir := t.TempDir()
	transformer := testkit.Must(sql.New("SELECT *, (SELECT count(*) FROM <SRC>) AS n FROM <SRC>", sql.Options{Memory: 64 << 20, SpillDir: dir}))
	input := func(yield func(source.Batch, error) bool) {
		for first := 0; first < total && yield(someOrders(first), nil); first += ordersInBatch {
		}
	}
	next, spilt := int64(0), false
	for b, err := range testkit.Must(transformer.Bind(t.Context(), orders)).Apply(t.Context(), input) {
		columns := columnsOf(testkit.Must(b, err))
		for i := range columns.Len {
			if id, n := columns.Cols[0].Int(i), columns.Cols[5].Int(i); id != next || n != total {
				t.Fatalf("row %d is %d of %d", next, id, n)
			}
			next++
		}
		spilt = spilt || testkit.Must(filepath.Glob(filepath.Join(dir, "*", "*"))) != nil
	}
	if left := testkit.Must(os.ReadDir(dir)); next != total || !spilt || len(left) > 0 {
		t.Errorf("got %d rows, spilt: %v, left behind: %v", next, spilt, left)
	}
}

func TestAnErrorOfTheInputIsPassedOn(t *testing.T) {
	broken := errors.New("broken")
	for _, query := range identities {
		var got error
		for _, got = range testkit.Must(bind(t, query, orders)).Apply(t.Context(), func(yield func(source.Batch, error) bool) {
			_ = yield(someOrders(0), nil) && yield(source.Batch{}, broken)
		}) {
		}
		if !errors.Is(got, broken) {
			t.Errorf("%s: got %v", query, got)
		}
	}
}

func TestBrokenTextIsABadRecord(t *testing.T) {
	in := schema.New(field("id", schema.Int), field("text", schema.String))
	alone, first := batchOf(in, []any{6, "a"}), batchOf(in, []any{7, "a"}, []any{8, "b"})
	for _, b := range []source.Batch{alone, first} {
		b.Rows.Column(1).Data().Buffers()[2].Bytes()[0] = 0xff
	}
	out := testkit.Must(run(t, identities[0], in, alone, first))
	if len(out.bad) != 2 || out.bad[1].Place != "offset 7" || !strings.Contains(out.bad[1].Err.Error(), `field "text"`) || fmt.Sprint(out.places) != "[offset 8]" {
		t.Errorf("got rows from %v, and %v", out.places, out.bad)
	}
}

func TestCancellingStopsAQuery(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	step := testkit.Must(bind(t, "SELECT sum(a.id ^ b.id ^ c.id) AS s FROM <SRC> a, <SRC> b, <SRC> c", orders))
	var got error
	for _, got = range step.Apply(ctx, func(yield func(source.Batch, error) bool) { yield(someOrders(0), nil); cancel() }) {
	}
	if !errors.Is(got, context.Canceled) {
		t.Errorf("got %v", got)
	}
}

func BenchmarkRound(b *testing.B) {
	var batches []source.Batch
	for i := range 50 {
		batches = append(batches, someOrders(i*ordersInBatch))
	}
	for _, c := range [][2]string{
		{"filter", "SELECT id, name, ts, price * 2 AS twice FROM <SRC> WHERE id % 10 > 0"},
		{"functions", "SELECT id, upper(name) AS name, date_format(ts, 'yyyy-MM-dd') AS day FROM <SRC>"},
		{"division", "SELECT id, price / 3 AS third FROM <SRC>"},
		{"window", "SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY name ORDER BY ts DESC) AS r FROM <SRC>) WHERE r = 1"},
	} {
		b.Run(c[0], func(b *testing.B) {
			step := testkit.Must(bind(b, c[1], orders))
			for b.Loop() {
				for batch, err := range step.Apply(b.Context(), each(batches...)) {
					testkit.Must(batch, err)
				}
			}
			b.ReportMetric(float64(b.N*len(batches)*ordersInBatch)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
