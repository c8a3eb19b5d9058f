package catalog_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/catalog/hive"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

func ExampleSync() {
	ctx := context.Background()
	orders, err := table.Open(ctx, storage.Dir("/lake/orders"))
	if err != nil {
		log.Fatal(err)
	}
	metastore, err := hive.New(hive.Options{URIs: []string{"thrift://metastore:9083"}})
	if err != nil {
		log.Fatal(err)
	}
	defer metastore.Close() //nolint:errcheck // every request has been answered

	results, err := catalog.Sync(ctx, orders, catalog.Target{Catalog: metastore, Database: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range results {
		fmt.Println(result.Table, "has", result.Added, "new partitions")
	}
}
