package column_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
)

func checkOrder(t *testing.T, by ...*column.Vector) {
	t.Helper()
	want, compare := column.Sequence(by[0].Len), column.RowComparer(by, by)
	slices.SortStableFunc(want, func(i, j int32) int { return compare(int(i), int(j)) })
	if got := column.Order(by); !slices.Equal(got, want) {
		t.Fatalf("by %v: got %v, want %v", by[0].Type, got, want)
	}
}

func TestOrderAgreesWithComparing(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		by, n := []*column.Vector{column.New(testkit.RandomType(r, 0)), column.New(testkit.RandomType(r, 0))}, r.IntN(200)
		for _, v := range by {
			for variety := 1 + r.IntN(300); v.Len < n; {
				testkit.Must(0, rows.AppendValue(v, testkit.RandomValue(r, v.Type, variety)))
			}
		}
		checkOrder(t, by...)
	}
	floats, texts := column.New(&schema.Type{Kind: schema.Double}), column.New(&schema.Type{Kind: schema.String, Nullable: true})
	for _, value := range []float64{math.NaN(), 0, math.Inf(1), math.Copysign(0, -1), -1, math.Inf(-1), 0} {
		column.Push(floats, value)
	}
	for _, text := range []string{"order-2", "order-", "order-100000000b", "order-100000000a", "order-\x00"} {
		texts.PushBytes([]byte(text))
	}
	texts.AppendNulls(1)
	checkOrder(t, floats)
	checkOrder(t, texts)
}
