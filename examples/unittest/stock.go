// Package unittest is some code that uses a table, to show how to test such code: see stock_test.go.
package unittest

import (
	"context"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/table"
)

// Stock is how many of an item were there when it was last counted.
type Stock struct {
	Item    string `hudi:"item,key"`
	Count   int64  `hudi:"count"`
	Counted int64  `hudi:"counted,ordering"`
}

// ToReorder returns the items of which fewer than least are left, in any order.
func ToReorder(ctx context.Context, stock *table.Table, least int64) (items []string, _ error) {
	snapshot, err := stock.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	for row, err := range table.Scan[Stock](ctx, snapshot, table.Where(filter.Lt("count", least))) {
		if err != nil {
			return nil, err
		}
		items = append(items, row.Item)
	}
	return items, nil
}
