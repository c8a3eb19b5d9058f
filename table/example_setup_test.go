package table_test

import (
	"context"
	"fmt"
	"slices"

	"github.com/hudi-go/hudi/table"
)

// Order is the row of the examples.
type Order struct {
	ID     int64  `hudi:"id,key"`
	Status string `hudi:"status"`
	TS     int64  `hudi:"ts,ordering"`
	Day    string `hudi:"dt,partition"`
}

// twoOrders returns a table in memory that has {1 new 1 mon} and {2 new 1 tue}, and the commit that wrote them.
func twoOrders(ctx context.Context) (*table.Table, *table.Commit) {
	orders := must(table.Create(ctx, inMemory(), table.Config{Schema: table.SchemaOf[Order]()}))
	return orders, must(orders.Insert(ctx, table.Structs([]Order{{1, "new", 1, "mon"}, {2, "new", 1, "tue"}})))
}

// printOrders sorts them, since a scan has no order.
func printOrders(ctx context.Context, snapshot *table.Snapshot, opts ...table.ReadOption) {
	all := must(collect(table.Scan[Order](ctx, snapshot, opts...)))
	slices.SortFunc(all, func(a, b Order) int { return int(a.ID - b.ID) })
	fmt.Println(all)
}
