package catalog_test

import (
	"context"
	"fmt"
	"log"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/internal/catalogtest"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

func ExampleSync() {
	type Order struct {
		ID  int64  `hudi:"id,key"`
		Day string `hudi:"dt,partition"`
	}
	ctx := context.Background()
	loc := storage.In(memblob.OpenBucket(nil), "orders")
	loc.URI = "s3a://lake/orders" // the bucket as other engines name it; storage.Open and storage.Dir set this
	orders, err := table.Create(ctx, loc, table.Config{Schema: table.SchemaOf[Order](), Type: table.MergeOnRead})
	if err != nil {
		log.Fatal(err)
	}
	_, err = orders.Upsert(ctx, table.Structs([]Order{{1, "mon"}, {2, "tue"}}))
	if err != nil {
		log.Fatal(err)
	}

	metastore := &catalogtest.Memory{} // a program gets one from hive.New or glue.New
	results, err := catalog.Sync(ctx, orders, catalog.Target{Catalog: metastore, Database: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range results {
		fmt.Println(result.Table, "has", result.Added, "new partitions")
	}
	// Unordered output:
	// shop.orders has 2 new partitions
	// shop.orders_ro has 2 new partitions
	// shop.orders_rt has 2 new partitions
}
