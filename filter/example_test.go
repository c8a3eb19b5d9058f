package filter_test

import (
	"context"
	"fmt"
	"log"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

type Order struct {
	ID     int64  `hudi:"id,key"`
	Status string `hudi:"status"`
	Total  string `hudi:"total,decimal(10,2)"`
}

// printMatches prints those of three orders that a condition keeps.
func printMatches(condition filter.Expr) {
	ctx := context.Background()
	orders, err := table.Create(ctx, storage.In(memblob.OpenBucket(nil), "orders"), table.Config{Schema: table.SchemaOf[Order]()})
	if err != nil {
		log.Fatal(err)
	}
	_, err = orders.Insert(ctx, table.Structs([]Order{{1, "paid", "5.00"}, {2, "paid", "19.99"}, {3, "new", "42.50"}}))
	if err != nil {
		log.Fatal(err)
	}
	snapshot, err := orders.Snapshot(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for order, err := range table.Scan[Order](ctx, snapshot, table.Where(condition)) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(order)
	}
}

func ExampleAnd() {
	printMatches(filter.And(filter.In("status", "paid", "sent"), filter.Ge("total", "9.99")))
	// Output: {2 paid 19.99}
}

func ExampleParse() {
	condition, err := filter.Parse("status <> 'paid' OR total BETWEEN 1 AND 10")
	if err != nil {
		log.Fatal(err)
	}
	printMatches(condition)
	// Unordered output:
	// {1 paid 5.00}
	// {3 new 42.50}
}
