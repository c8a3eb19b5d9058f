package unittest

import (
	"context"
	"slices"
	"testing"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

// stockOf returns a real table in memory, with a commit for each batch. There is nothing to mock.
func stockOf(t *testing.T, batches ...[]Stock) *table.Table {
	t.Helper()
	stock, err := table.Create(t.Context(), storage.In(memblob.OpenBucket(nil), "stock"), table.Config{Schema: table.SchemaOf[Stock]()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := stock.Close(context.Background()); err != nil { // t.Context has ended by now
			t.Error(err)
		}
	})
	for _, batch := range batches {
		if _, err := stock.Upsert(t.Context(), table.Structs(batch)); err != nil {
			t.Fatal(err)
		}
	}
	return stock
}

func TestOnlyTheLatestCountDecides(t *testing.T) {
	stock := stockOf(t,
		[]Stock{{Item: "bolt", Count: 50, Counted: 2}, {Item: "nut", Count: 50, Counted: 2}},
		[]Stock{{Item: "bolt", Count: 3, Counted: 3}, {Item: "nut", Count: 3, Counted: 1}}, // the nuts' count is an old one
	)
	if items, err := ToReorder(t.Context(), stock, 10); err != nil || !slices.Equal(items, []string{"bolt"}) {
		t.Errorf("got %v, %v", items, err)
	}
}
