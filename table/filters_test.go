package table_test

import (
	"math"
	"testing"
	"time"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/table"
)

func TestBoundsThatTheColumnCannotHold(t *testing.T) {
	type row struct {
		ID    int32         `hudi:"id,key"`
		At    time.Time     `hudi:"at,millis"`
		Fine  time.Time     `hudi:"fine,nanos"`
		Day   time.Time     `hudi:"day,date,partition"`
		Opens time.Duration `hudi:"opens,time"`
		Price *string       `hudi:"price,decimal(5,2)"`
		Ratio float32       `hudi:"ratio"`
	}
	day := time.Date(1969, 12, 31, 0, 0, 0, 0, time.UTC)
	later, noon := day.Add(500*time.Microsecond), day.Add(12*time.Hour)
	tbl := create(t, inMemory(), table.Config{Schema: table.SchemaOf[row]()})
	upsert(t, tbl, row{-1, later, day, day, time.Hour, new("9.99"), 0.1})
	where := func(text string) filter.Expr { return must(filter.Parse(text)) }
	for _, holds := range []filter.Expr{
		filter.Lt("at", later), filter.Le("at", &later), filter.Ge("at", day), filter.Eq("at", later), filter.Lt("at", stamp{later}),
		where("at < '1969-12-31T00:00:00.0009Z'"), filter.Gt("fine", time.Time{}), filter.Ne("fine", time.Time{}),
		filter.Lt("day", noon), filter.Gt("day", noon.AddDate(0, 0, -1)), filter.Eq("day", noon), where("day < '1969-12-31 12:00'"),
		filter.Lt("opens", time.Hour+1), filter.Lt("opens", 24*time.Hour), where("opens < '01:00:00.0000001'"),
		filter.Lt("price", 1000), filter.Gt("price", 9.985), filter.Lt("price", "9.991"), filter.Ne("price", "9.991"), where("price > -1e60 AND price < 1e60"),
		filter.Gt("id", -1.5), filter.Lt("id", -0.5), filter.Lt("id", 1<<40), filter.Gt("id", math.Inf(-1)), filter.In("id", -1, 1<<40), filter.Ne("id", 0.5),
		filter.Eq("ratio", 0.1), filter.Le("ratio", 0.1), filter.Lt("ratio", 1e300), filter.Lt("ratio", 1<<24+1),
	} {
		kept, others := scanAll[row](t, tbl, table.Where(holds)), scanAll[row](t, tbl, table.Where(filter.Not(holds)))
		if len(kept) != 1 || len(others) != 0 {
			t.Errorf("%v keeps %d rows and its opposite %d, want 1 and 0", holds, len(kept), len(others))
		}
	}
	for _, bad := range []filter.Expr{filter.Lt("id", "1"), filter.Lt("id", nil), filter.Lt("id", day), filter.Lt("price", "1/3"), filter.Gt("id", math.NaN())} {
		refused(t, failure(tbl.DeleteWhere(t.Context(), bad)), table.ErrInvalid, bad.Field)
	}
}

func TestDeleteWhereRefusesFiltersThatEmptyPartsMakeTrue(t *testing.T) {
	tbl := create(t, inMemory(), ordersConfig())
	upsert(t, tbl, orders(0, 4, "new", 1)...)
	var empty filter.Expr
	one := filter.Eq("id", 0)
	for _, all := range []filter.Expr{
		empty, filter.And(), filter.And(empty), filter.Or(empty), filter.Not(filter.Or()), filter.Or(empty, one), filter.Not(filter.And(one, filter.Not(empty))),
	} {
		refused(t, failure(tbl.DeleteWhere(t.Context(), all)), table.ErrInvalid, "every row")
	}
	must(tbl.DeleteWhere(t.Context(), filter.Or()))
	must(tbl.DeleteWhere(t.Context(), filter.And(empty, one)))
	expect(t, tbl, orders(1, 4, "new", 1)...)
}

func TestAFilterMeansTheSameAfterJSON(t *testing.T) {
	type row struct {
		ID    int64         `hudi:"id,key"`
		Blob  []byte        `hudi:"blob"`
		Day   time.Time     `hudi:"day,date"`
		Since time.Duration `hudi:"since,time"`
		Ratio float32       `hudi:"ratio"`
		Score float64       `hudi:"score"`
	}
	day := time.Date(2024, 1, 2, 0, 0, 0, 0, time.UTC)
	want := row{1<<53 + 1, []byte("AP8="), day, time.Second, 0.1, math.Inf(1)}
	tbl := create(t, inMemory(), table.Config{Schema: table.SchemaOf[row]()})
	upsert(t, tbl, want, row{ID: 1 << 53, Blob: []byte{}, Day: day.AddDate(0, 0, 1)})
	for field, value := range map[string]any{"id": want.ID, "blob": want.Blob, "day": day, "since": want.Since, "ratio": want.Ratio, "score": want.Score} {
		if got := scanAll[row](t, tbl, table.Where(throughJSON(filter.And(filter.Eq(field, value))))); len(got) != 1 || got[0].ID != want.ID {
			t.Errorf("by %s: %v", field, got)
		}
	}
}
