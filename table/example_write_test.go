package table_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/table"
)

func ExampleTable_Upsert() {
	ctx := context.Background()
	orders, _ := twoOrders(ctx)

	commit, err := orders.Upsert(ctx, table.Structs([]Order{
		{ID: 1, Status: "paid", TS: 2, Day: "mon"},
		{ID: 2, Status: "draft", TS: 0, Day: "tue"}, // older than the stored row, so it loses
		{ID: 3, Status: "new", TS: 2, Day: "tue"},
	}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(commit.Inserts, "inserted")
	printOrders(ctx, must(orders.Snapshot(ctx)))
	// Output:
	// 1 inserted
	// [{1 paid 2 mon} {2 new 1 tue} {3 new 2 tue}]
}

func ExampleTable_BulkInsert() {
	ctx := context.Background()
	orders, _ := twoOrders(ctx)

	// An iterator can be larger than memory.
	many := func(yield func(Order, error) bool) {
		for id := int64(100); id < 1100 && yield(Order{ID: id, Day: "wed"}, nil); id++ {
		}
	}
	commit, err := orders.BulkInsert(ctx, table.StructSeq(many), table.SortBy("id"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(commit.Inserts, "rows in", commit.Files, "file")
	// Output: 1000 rows in 1 file
}

func ExampleTable_Delete() {
	ctx := context.Background()
	orders, _ := twoOrders(ctx)

	_, err := orders.Delete(ctx, table.Maps([]map[string]any{{"id": 1}}))
	if err != nil {
		log.Fatal(err)
	}
	printOrders(ctx, must(orders.Snapshot(ctx)))
	// Output: [{2 new 1 tue}]
}

func ExampleTable_DeleteWhere() {
	ctx := context.Background()
	orders, _ := twoOrders(ctx)

	_, err := orders.DeleteWhere(ctx, filter.Gt("id", 1))
	if err != nil {
		log.Fatal(err)
	}
	printOrders(ctx, must(orders.Snapshot(ctx)))
	// Output: [{1 new 1 mon}]
}

func ExampleTable_OverwritePartitions() {
	ctx := context.Background()
	orders, _ := twoOrders(ctx)

	_, err := orders.OverwritePartitions(ctx, table.Structs([]Order{{ID: 7, Status: "paid", TS: 1, Day: "tue"}}))
	if err != nil {
		log.Fatal(err)
	}
	printOrders(ctx, must(orders.Snapshot(ctx)))
	// Output: [{1 new 1 mon} {7 paid 1 tue}]
}

func ExampleTable_Evolve() {
	ctx := context.Background()
	orders, _ := twoOrders(ctx)

	type NotedOrder struct {
		Order
		Note *string `hudi:"note"` // a new field must be nullable
	}
	_, err := orders.Evolve(ctx, table.SchemaOf[NotedOrder]())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(table.Get[NotedOrder](ctx, must(orders.Snapshot(ctx)), 1))
	// Output: {{1 new 1 mon} <nil>} <nil>
}

func ExampleRowError() {
	ctx := context.Background()
	orders, _ := twoOrders(ctx)

	_, err := orders.Upsert(ctx, table.Maps([]map[string]any{
		{"id": 3, "status": "new", "ts": 1, "dt": "mon"},
		{"id": 4, "status": "new", "ts": "noon", "dt": "mon"},
	}))
	if bad, ok := errors.AsType[*table.RowError](err); ok {
		fmt.Println("row", bad.Row, "field", bad.Field)
	}
	printOrders(ctx, must(orders.Snapshot(ctx)))
	// Output:
	// row 1 field ts
	// [{1 new 1 mon} {2 new 1 tue}]
}

func ExampleWithCheckpoint() {
	ctx := context.Background()
	orders, _ := twoOrders(ctx)

	last, err := orders.Checkpoint(ctx, "feed")
	if err != nil {
		log.Fatal(err)
	}
	batch := table.Structs([]Order{{ID: 3, Status: "new", TS: 1, Day: "mon"}})
	for range 2 {
		_, err := orders.Insert(ctx, batch, table.WithCheckpoint(last.Next("offset 1")))
		fmt.Println("refused as a replay:", errors.Is(err, table.ErrStale))
	}
	// Output:
	// refused as a replay: false
	// refused as a replay: true
}

func ExampleNewSink() {
	ctx := context.Background()
	orders, _ := twoOrders(ctx)

	sink, err := table.NewSink[Order](ctx, orders, "feed", table.SinkOptions{})
	if err != nil {
		log.Fatal(err)
	}
	err = errors.Join(
		sink.Upsert(ctx, "offset 1", Order{ID: 1, Status: "paid", TS: 2, Day: "mon"}),
		sink.Delete(ctx, "offset 2", Order{ID: 2, Day: "tue"}),
		sink.Close(ctx),
	)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("resume after", sink.Checkpoint().Position)
	printOrders(ctx, must(orders.Snapshot(ctx)))
	// Output:
	// resume after offset 2
	// [{1 paid 2 mon}]
}
