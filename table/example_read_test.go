package table_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/table"
)

func ExampleScan() {
	ctx := context.Background()
	orders, _ := twoOrders(ctx)

	type Brief struct{ ID int64 } // only its columns are read
	snapshot, err := orders.Snapshot(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for brief, err := range table.Scan[Brief](ctx, snapshot, table.Where(filter.Eq("dt", "tue"))) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(brief.ID)
	}
	// Output: 2
}

func ExampleGet() {
	ctx := context.Background()
	orders, _ := twoOrders(ctx)

	snapshot, err := orders.Snapshot(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(table.Get[Order](ctx, snapshot, 2))
	_, err = table.Get[Order](ctx, snapshot, 99)
	fmt.Println(errors.Is(err, table.ErrNotFound))
	// Output:
	// {2 new 1 tue} <nil>
	// true
}

func ExampleColumns() {
	ctx := context.Background()
	orders, _ := twoOrders(ctx)

	for row, err := range must(orders.Snapshot(ctx)).Maps(ctx, table.Columns("id", "status"), table.WithKeys("1")) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(row)
	}
	// Output: map[id:1 status:new]
}

func ExampleTable_AsOf() {
	ctx := context.Background()
	orders, first := twoOrders(ctx)
	must(orders.Upsert(ctx, table.Structs([]Order{{ID: 1, Status: "paid", TS: 2, Day: "mon"}})))

	earlier, err := orders.AsOf(ctx, first.Time)
	if err != nil {
		log.Fatal(err)
	}
	printOrders(ctx, earlier)
	// Output: [{1 new 1 mon} {2 new 1 tue}]
}

func ExampleTable_Incremental() {
	ctx := context.Background()
	orders, first := twoOrders(ctx)
	must(orders.Upsert(ctx, table.Structs([]Order{{ID: 1, Status: "paid", TS: 2, Day: "mon"}})))

	changed, err := orders.Incremental(ctx, table.Range{Since: first.Completed})
	if err != nil {
		log.Fatal(err)
	}
	printOrders(ctx, changed)
	// Output: [{1 paid 2 mon}]
}

func ExampleTable_Follow() {
	ctx := context.Background()
	orders, first := twoOrders(ctx)
	must(orders.Upsert(ctx, table.Structs([]Order{{ID: 1, Status: "paid", TS: 2, Day: "mon"}})))
	must(orders.DeleteWhere(ctx, filter.Eq("id", 2)))

	// Without NoWait, the loop would wait for more commits.
	for delta, err := range orders.Follow(ctx, table.FollowOptions{Range: table.Range{Since: first.Completed}, NoWait: true}) {
		if err != nil {
			log.Fatal(err)
		}
		for event, err := range table.Events[Order](ctx, delta) {
			switch {
			case err != nil:
				log.Fatal(err)
			case event.Op == table.Deleted:
				fmt.Println("deleted", event.Before)
			default:
				fmt.Println(event.Before, "became", event.After)
			}
		}
	}
	// Output:
	// {1 new 1 mon} became {1 paid 2 mon}
	// deleted {2 new 1 tue}
}
