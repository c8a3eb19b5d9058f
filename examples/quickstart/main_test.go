package main

import (
	"context"
	"log"
	"testing"

	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

func Example() {
	if err := run(context.Background(), nil); err != nil {
		log.Fatal(err)
	}
	// Output:
	// After the upsert:
	//   order 1  2024-01-30  paid  19.99
	//   order 2  2024-01-31  paid   5.00
	//   order 3  2024-01-31  new   42.50
	// As of the first commit:
	//   order 1  2024-01-30  new   19.99
	//   order 2  2024-01-31  paid   5.00
}

func TestAFolderKeepsTheTable(t *testing.T) {
	ctx, folder := t.Context(), t.TempDir()
	if err := run(ctx, []string{folder}); err != nil {
		t.Fatal(err)
	}
	orders, err := table.Open(ctx, storage.Dir(folder))
	if err != nil {
		t.Fatal(err)
	}
	snapshot, err := orders.Snapshot(ctx)
	if err != nil {
		t.Fatal(err)
	}
	if order, err := table.Get[Order](ctx, snapshot, 3); err != nil || order.Total != "42.50" {
		t.Errorf("got %+v, %v", order, err)
	}
}
