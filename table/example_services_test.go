package table_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hudi-go/hudi/table"
)

func ExampleTable_Compact() {
	ctx := context.Background()
	orders, _ := twoOrders(ctx)

	err := orders.Configure(ctx, func(c *table.Config) { c.Type, c.Compaction.Mode = table.MergeOnRead, table.Manual })
	if err != nil {
		log.Fatal(err)
	}
	must(orders.Upsert(ctx, table.Structs([]Order{{ID: 1, Status: "paid", TS: 2, Day: "mon"}})))
	printOrders(ctx, must(orders.Snapshot(ctx)), table.ReadOptimized())

	_, err = orders.Compact(ctx)
	if err != nil {
		log.Fatal(err)
	}
	printOrders(ctx, must(orders.Snapshot(ctx)), table.ReadOptimized())
	// Output:
	// [{1 new 1 mon} {2 new 1 tue}]
	// [{1 paid 2 mon} {2 new 1 tue}]
}

func ExampleTable_Cluster() {
	ctx := context.Background()
	orders, _ := twoOrders(ctx)

	must(orders.BulkInsert(ctx, table.Structs([]Order{{ID: 3, Day: "mon"}})))
	fmt.Println(must(orders.Stats(ctx)).Files.Base, "files")

	_, err := orders.Cluster(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(must(orders.Stats(ctx)).Files.Base, "files")
	// Output:
	// 3 files
	// 2 files
}

func ExampleTable_Restore() {
	ctx := context.Background()
	orders, first := twoOrders(ctx)
	_, err := orders.Savepoint(ctx, first.Time, "before the backfill")
	if err != nil {
		log.Fatal(err)
	}
	must(orders.Upsert(ctx, table.Structs([]Order{{ID: 1, Status: "paid", TS: 2, Day: "mon"}})))

	_, err = orders.Restore(ctx, first.Time)
	if err != nil {
		log.Fatal(err)
	}
	printOrders(ctx, must(orders.Snapshot(ctx)))
	// Output: [{1 new 1 mon} {2 new 1 tue}]
}

func ExampleTable_Verify() {
	ctx := context.Background()
	orders, _ := twoOrders(ctx)

	must(orders.Insert(ctx, table.Structs([]Order{{ID: 1, Day: "mon"}}))) // Insert does not look for the key

	report, err := orders.Verify(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, fault := range report.Faults {
		fmt.Println(fault.Kind)
	}
	// Output: duplicate-key
}

func ExampleWithHooks() {
	ctx := context.Background()
	orders, err := table.Create(ctx, inMemory(), table.Config{Schema: table.SchemaOf[Order]()}, table.WithHooks(table.Hooks{
		Commit: func(e table.CommitEvent) { fmt.Println(e.Operation, e.Inserts) },
	}))
	if err != nil {
		log.Fatal(err)
	}
	must(orders.Upsert(ctx, table.Structs([]Order{{ID: 1, Status: "paid", TS: 2, Day: "mon"}})))
	// Output: UPSERT 1
}
