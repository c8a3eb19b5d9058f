//go:build interop

package catalog

import (
	"flag"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/catalogtest"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

var release = flag.String("release", "1.1.1", "the Hudi release that Spark runs")

func must[T any](value T, err error) T { return testkit.Must(value, err) }

// create makes a table of the newest version that the release reads.
func create(t *testing.T, c table.Config) *table.Table {
	c.Version = map[string]int{"0.15.0": 6, "1.0.2": 8, "1.1.1": 9}[*release]
	return must(table.Create(t.Context(), storage.Dir(filepath.Join(t.TempDir(), "orders")), c))
}

// syncTwice also checks that a second sync, though it looks at everything, finds nothing to do.
func syncTwice(t *testing.T, orders *table.Table, target catalog.Target) {
	t.Helper()
	must(catalog.Sync(t.Context(), orders, target))
	target.Full = true
	for _, result := range must(catalog.Sync(t.Context(), orders, target)) {
		if result != (catalog.Result{Table: result.Table}) {
			t.Fatalf("a second sync did %+v", result)
		}
	}
}

// order has a reserved word, capitals and a letter outside ASCII in its names, and its partition field in the middle.
type order struct {
	ID     int64  `hudi:"id,key"`
	Group  string `hudi:"Group,partition"`
	Status string `hudi:"État"`
}

type noted struct {
	order
	Note *string `hudi:"select"`
}

// evolveWithOddPartitions syncs a table, then adds and drops partitions, adds a column, and syncs again.
// After each sync it checks the catalog's partitions, and calls check with their values.
func evolveWithOddPartitions(t *testing.T, target catalog.Target, kind config.TableType, check func(groups []string, evolved bool)) {
	ctx := t.Context()
	orders := create(t, table.Config{Schema: table.SchemaOf[order](), Type: kind, Keys: table.Keys{HiveStyle: true, URLEncode: true}})
	sync := func(groups []string, evolved bool) {
		t.Helper()
		syncTwice(t, orders, target)
		var registered []string
		for _, p := range must(target.Catalog.Partitions(ctx, must(target.Catalog.Table(ctx, target.Database, target.Table)))) {
			registered = append(registered, p.Values...)
		}
		testkit.SameLines(t, slices.Sorted(slices.Values(registered)), slices.Sorted(slices.Values(groups)))
		check(groups, evolved)
	}
	must(orders.Upsert(ctx, table.Structs([]order{{1, "kept", "new"}, {2, "it's/gone", "new"}})))
	sync([]string{"kept", "it's/gone"}, false)

	must(orders.DeletePartitionsOf(ctx, table.Structs([]order{{Group: "it's/gone"}})))
	must(orders.Evolve(ctx, table.SchemaOf[noted]()))
	groups := append([]string{"kept"}, catalogtest.OddValues...)
	var rows []noted
	for i, group := range groups {
		rows = append(rows, noted{order{int64(i + 1), group, "paid"}, &group})
	}
	must(orders.Upsert(ctx, table.Structs(rows)))
	sync(groups, true)
}
