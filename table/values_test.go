package table_test

import (
	"database/sql"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/table"
)

type stamp struct{ time.Time }

func tableOf[T any](t testing.TB) *table.Table {
	t.Helper()
	return create(t, inMemory(), table.Config{Schema: table.SchemaOf[T]()})
}

func scanFailure[T any](t testing.TB, tbl *table.Table) error {
	return failure(collect(table.Scan[T](t.Context(), must(tbl.Snapshot(t.Context())))))
}

func TestWrappedAndOptionalValuesSurvive(t *testing.T) {
	type ref struct {
		uuid.UUID
		Kind string
	}
	type email struct {
		Address string
		Valid   bool
	}
	type row struct {
		ID     int `hudi:"id,key"`
		Ref    ref
		Email  email
		Name   sql.NullString
		Seen   sql.NullTime
		Count  sql.Null[int32]
		Owner  uuid.NullUUID
		At     stamp
		Vector [2]float32
	}
	id, at := uuid.New(), time.Unix(1e9, 0).UTC()
	for _, want := range []row{{}, {
		0, ref{id, "user"}, email{"a@b", false}, sql.NullString{Valid: true}, sql.NullTime{Time: at, Valid: true},
		sql.Null[int32]{V: 7, Valid: true}, uuid.NullUUID{UUID: id, Valid: true}, stamp{at}, [2]float32{1, 2},
	}} {
		asMap := map[string]any{}
		for f, value := range reflect.ValueOf(want).Fields() {
			asMap[strings.ToUpper(f.Name)] = value.Interface()
		}
		for _, input := range []table.Rows{table.Structs([]row{want}), table.Maps([]map[string]any{asMap})} {
			tbl := tableOf[row](t)
			must(tbl.Upsert(t.Context(), input))
			if got := scanAll[row](t, tbl, table.Where(filter.Eq("ref.kind", want.Ref.Kind))); !reflect.DeepEqual(got, []row{want}) {
				t.Errorf("got %+v, want %+v", got, want)
			}
			if isNull := len(scanAll[row](t, tbl, table.Where(filter.IsNull("owner")))) == 1; isNull == want.Owner.Valid {
				t.Errorf("%+v is null: %v", want.Owner, isNull)
			}
			refused(t, scanFailure[struct{ Vector [3]float32 }](t, tbl), table.ErrSchemaMismatch, "2 elements")
		}
	}
}

func TestEmbeddedPointersNeedAName(t *testing.T) {
	type bare struct {
		ID int `hudi:"id,key"`
		*audit
	}
	type named struct {
		ID     int `hudi:"id,key"`
		*audit `hudi:"audit"`
	}
	tbl := tableOf[named](t)
	upsert(t, tbl, named{1, &audit{"me"}})
	expect(t, tbl, named{1, &audit{"me"}})
	refused(t, table.SchemaOf[bare]().Err(), table.ErrInvalid, "embeds the pointer")
	refused(t, failure(tbl.Upsert(t.Context(), table.Structs([]bare{{}}))), table.ErrInvalid, "embeds the pointer")
	refused(t, scanFailure[bare](t, tbl), table.ErrInvalid, "embeds the pointer")
}

type textTime struct{ at time.Time }

func (x textTime) MarshalText() ([]byte, error)     { return x.at.MarshalText() }
func (x *textTime) UnmarshalText(text []byte) error { return x.at.UnmarshalText(text) }

func TestOrderingIsNeverByMarshalledText(t *testing.T) {
	type wrapped struct {
		ID int   `hudi:"id,key"`
		At stamp `hudi:"at,ordering"`
	}
	type tagged struct {
		ID int      `hudi:"id,key"`
		At textTime `hudi:"at,ordering,millis"`
	}
	first := time.Unix(1e9, 0).UTC()
	second := first.Add(time.Second / 2)
	for _, tbl := range []*table.Table{tableOf[wrapped](t), tableOf[tagged](t)} {
		must(tbl.Upsert(t.Context(), table.Maps([]map[string]any{{"id": 1, "at": stamp{first}}})))
		must(tbl.Upsert(t.Context(), table.Maps([]map[string]any{{"id": 1, "at": textTime{second}}})))
		expect(t, tbl, wrapped{1, stamp{second}})
	}
	refused(t, table.SchemaOf[struct {
		N *big.Int `hudi:"n,ordering"`
	}]().Err(), table.ErrInvalid, "ordered by its text")
}

func TestNumbersCountTheUnitsOfATime(t *testing.T) {
	type row[T any] struct {
		ID    int `hudi:"id,key"`
		Opens T   `hudi:"opens,time"`
	}
	tbl := tableOf[row[time.Duration]](t)
	upsert(t, tbl, row[int64]{1, 3600e6})
	must(tbl.Upsert(t.Context(), table.Maps([]map[string]any{{"id": 2, "opens": int64(3600e6)}, {"id": 3, "opens": 3600e6}})))
	expect(t, tbl, []row[time.Duration]{{1, time.Hour}, {2, time.Hour}, {3, time.Hour}}...)
	expect(t, tbl, []row[int64]{{1, 3600e6}, {2, 3600e6}, {3, 3600e6}}...)
}

func TestNumbersAreReadIntoFloatsThatHoldThem(t *testing.T) {
	type row[N, F any] struct {
		ID N `hudi:"id,key"`
		F  F
	}
	tbl := tableOf[row[int64, float64]](t)
	upsert(t, tbl, row[int64, float64]{1 << 60, 1.1})
	expect(t, tbl, row[float64, float32]{1 << 60, 1.1})
	upsert(t, tbl, row[int64, float64]{1<<60 + 1, 1<<24 + 1})
	refused(t, scanFailure[row[float64, float64]](t, tbl), table.ErrSchemaMismatch, "float64")
	refused(t, scanFailure[row[int64, float32]](t, tbl), table.ErrSchemaMismatch, "float32")
}

func TestNilOptionsAndIterators(t *testing.T) {
	tbl := create(t, inMemory(), ordersConfig(), nil)
	must(tbl.Upsert(t.Context(), table.Structs(orders(0, 1, "new", 1)), nil))
	scanAll[order](t, tbl, nil)
	for _, input := range []table.Rows{table.StructSeq[order](nil), table.MapSeq(nil), table.ArrowSeq(nil)} {
		refused(t, failure(tbl.Upsert(t.Context(), input)), table.ErrInvalid, "nil")
	}
}

func TestInputMayLackNestedFields(t *testing.T) {
	type row[M any] struct{ M M }
	type key struct {
		ID int `hudi:"id,key"`
	}
	type older struct {
		key
		X int
	}
	type newer struct {
		older
		Y *string
	}
	source, tbl := tableOf[row[older]](t), tableOf[row[newer]](t)
	old := []row[older]{{older{key{1}, 2}}}
	upsert(t, source, old...)
	expect(t, source, row[newer]{newer{old[0].M, nil}})
	for _, input := range []table.Rows{table.Structs(old), table.ArrowSeq(must(source.Snapshot(t.Context())).Arrow(t.Context()))} {
		refused(t, failure(tbl.Upsert(t.Context(), input)), table.ErrSchemaMismatch, "M.Y")
		must(tbl.Insert(t.Context(), input))
		must(tbl.Upsert(t.Context(), input, table.AllowMissingFields()))
		expect(t, tbl, row[newer]{newer{old[0].M, nil}})
		refused(t, failure(tbl.Insert(t.Context(), table.Structs([]row[key]{{key{1}}}))), table.ErrInvalid, "M.X")
		must(tbl.Delete(t.Context(), table.Structs([]row[key]{{key{1}}})))
		expect[row[newer]](t, tbl)
	}
	refused(t, scanFailure[row[struct{ Z int }]](t, tbl), table.ErrSchemaMismatch, `"Z"`)
}

func TestAStructThatFlagsADeleteNeedsOnlyItsKey(t *testing.T) {
	type cost struct {
		Tags  []string
		Price string `hudi:"price,decimal(5,2)"`
	}
	type row struct {
		ID      int    `hudi:"id,key"`
		Total   string `hudi:"total,decimal(5,2)"`
		Cost    cost
		Deleted bool `hudi:"_hoodie_is_deleted"`
	}
	full := func(id int) row { return row{id, "1.00", cost{[]string{"a"}, "2.00"}, false} }
	tbl := tableOf[row](t)
	upsert(t, tbl, full(1))
	upsert(t, tbl, full(0), row{ID: 1, Deleted: true}, full(2))
	expect(t, tbl, full(0), full(2))
	refused(t, failure(tbl.Upsert(t.Context(), table.Structs([]row{{ID: 1, Deleted: true}, {ID: 2}}))), table.ErrInvalid, "row 1", "total")
}

func TestLargeMapsAreConvertedAFewAtATime(t *testing.T) {
	large := make([]map[string]any, 200)
	for i, status := 0, strings.Repeat("x", 64<<10); i < len(large); i++ {
		large[i] = map[string]any{"status": status}
	}
	total := 0
	for chunk, err := range table.Maps(large).Chunks(t.Context(), rows.Want{Row: table.SchemaOf[order]().Row()}) {
		check(t, err)
		in := must(chunk())
		if total += in.Len; in.All().Size() > 2*rows.ChunkBytes {
			t.Errorf("a chunk has %d bytes", in.All().Size())
		}
	}
	if total != len(large) {
		t.Errorf("got %d rows, want %d", total, len(large))
	}
}
