// Quickstart creates a table, inserts and upserts some rows, reads them, and
// travels back in time. Give it a new folder to keep the table:
//
//	go run ./examples/quickstart [FOLDER]
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

// Order is a row. Its tags name the columns and give them their roles.
type Order struct {
	ID     int64  `hudi:"order_id,key"`
	Status string `hudi:"status"`
	Total  string `hudi:"total,decimal(10,2)"`
	TS     int64  `hudi:"ts,ordering"`
	Day    string `hudi:"dt,partition"`
}

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) > 0 {
		return tour(ctx, args[0])
	}
	folder, err := os.MkdirTemp("", "orders")
	if err != nil {
		return err
	}
	return errors.Join(tour(ctx, folder), os.RemoveAll(folder))
}

func tour(ctx context.Context, folder string) (err error) {
	orders, err := table.Create(ctx, storage.Dir(folder), table.Config{Schema: table.SchemaOf[Order]()})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, orders.Close(ctx)) }()

	first, err := orders.Insert(ctx, table.Structs([]Order{
		{ID: 1, Status: "new", Total: "19.99", TS: 100, Day: "2024-01-30"},
		{ID: 2, Status: "paid", Total: "5.00", TS: 100, Day: "2024-01-31"},
	}))
	if err != nil {
		return err
	}

	_, err = orders.Upsert(ctx, table.Structs([]Order{
		{ID: 1, Status: "paid", Total: "19.99", TS: 200, Day: "2024-01-30"}, // newer, so it wins
		{ID: 2, Status: "new", Total: "5.00", TS: 50, Day: "2024-01-31"},    // older, so it loses
		{ID: 3, Status: "new", Total: "42.50", TS: 200, Day: "2024-01-31"},  // a new key
	}))
	if err != nil {
		return err
	}

	now, err := orders.Snapshot(ctx)
	if err != nil {
		return err
	}
	if err := show(ctx, "After the upsert:", now); err != nil {
		return err
	}

	earlier, err := orders.AsOf(ctx, first.Time)
	if err != nil {
		return err
	}
	return show(ctx, "As of the first commit:", earlier)
}

func show(ctx context.Context, title string, snapshot *table.Snapshot) error {
	var orders []Order
	for order, err := range table.Scan[Order](ctx, snapshot) {
		if err != nil {
			return err
		}
		orders = append(orders, order)
	}
	slices.SortFunc(orders, func(a, b Order) int { return cmp.Compare(a.ID, b.ID) }) // a scan has no order
	fmt.Println(title)
	for _, o := range orders {
		fmt.Printf("  order %d  %s  %-4s  %5s\n", o.ID, o.Day, o.Status, o.Total)
	}
	return nil
}
