package transform_test

import (
	"context"
	"fmt"
	"log"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/source/dfs"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/streamer"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/transform"
)

// printStreamed streams some JSON through transformers into a table, and prints its rows.
func printStreamed(json string, transformers ...transform.Transformer) {
	ctx, bucket := context.Background(), memblob.OpenBucket(nil)
	err := bucket.WriteAll(ctx, "incoming/rows.json", []byte(json), nil)
	if err != nil {
		log.Fatal(err)
	}
	job := streamer.Streamer{Source: &dfs.Source{Root: storage.In(bucket, "incoming")}, Transformers: transformers, Target: storage.In(bucket, "out")}
	err = job.Run(ctx)
	if err != nil {
		log.Fatal(err)
	}
	out, err := table.Open(ctx, job.Target)
	if err != nil {
		log.Fatal(err)
	}
	snapshot, err := out.Snapshot(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for row, err := range snapshot.Maps(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(row)
	}
}

func ExampleFunc() {
	type Line struct{ ID, Count, Cents int64 }
	type Order struct{ ID, Total int64 }
	price := transform.Func(func(l Line) (Order, error) {
		if l.Count == 0 {
			return Order{}, transform.ErrSkip
		}
		return Order{l.ID, l.Count * l.Cents}, nil
	})
	printStreamed(`{"id": 1, "count": 2, "cents": 150} {"id": 2, "count": 0, "cents": 999}`, price)
	// Output: map[ID:1 Total:300]
}

func ExampleFlatten() {
	printStreamed(`{"id": 1, "customer": {"city": "Oslo"}}`,
		transform.Flatten(), transform.Rename(map[string]string{"customer_city": "city"}), transform.Add("shop", "north"))
	// Output: map[city:Oslo id:1 shop:north]
}
