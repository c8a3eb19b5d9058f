package table_test

import (
	"context"
	"fmt"
	"log"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

func Example() {
	type Order struct {
		ID     int64  `hudi:"order_id,key"`
		Status string `hudi:"status"`
		TS     int64  `hudi:"ts,ordering"`
		Day    string `hudi:"dt,partition"`
	}
	ctx := context.Background()
	loc := storage.In(memblob.OpenBucket(nil), "orders") // or storage.Dir("/data/orders")
	orders, err := table.OpenOrCreate(ctx, loc, table.Config{Schema: table.SchemaOf[Order]()})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = orders.Close(ctx) }()

	for _, batch := range [][]Order{
		{{1, "new", 1, "2024-01-31"}, {2, "new", 1, "2024-01-31"}},
		{{1, "paid", 2, "2024-01-31"}},
	} {
		if _, err := orders.Upsert(ctx, table.Structs(batch)); err != nil {
			log.Fatal(err)
		}
	}

	snapshot, err := orders.Snapshot(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for order, err := range table.Scan[Order](ctx, snapshot, table.Where(filter.Eq("status", "paid"))) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(order)
	}
	// Output: {1 paid 2 2024-01-31}
}
