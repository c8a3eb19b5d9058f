package storage_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

func ExampleIn() {
	type Order struct {
		ID int64 `hudi:"id,key"`
	}
	ctx, bucket := context.Background(), memblob.OpenBucket(nil)
	_, err := table.Create(ctx, storage.In(bucket, "shop/orders"), table.Config{Schema: table.SchemaOf[Order]()})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(bucket.Exists(ctx, "shop/orders/.hoodie/hoodie.properties"))
	// Output: true <nil>
}

func ExampleOpen() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "orders")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder) //nolint:errcheck // it is temporary

	// For an s3a:// URL, also pass s3.Opener{}; and likewise for the other stores.
	loc, err := storage.Open(ctx, folder)
	if err != nil {
		log.Fatal(err)
	}
	defer loc.Close() //nolint:errcheck // nothing is written

	_, err = table.Open(ctx, loc)
	fmt.Println("no table yet:", errors.Is(err, table.ErrNotFound))
	// Output: no table yet: true
}
