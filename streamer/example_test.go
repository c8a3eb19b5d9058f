package streamer_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/dfs"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/streamer"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/transform"
)

func ExampleStreamer() {
	type Line struct{ ID, Count, Cents int64 }
	type Order struct{ ID, Total int64 }
	ctx, bucket := context.Background(), memblob.OpenBucket(nil)
	landed := bucket.WriteAll(ctx, "incoming/monday.csv", []byte("id,count,cents\n1,2,150\n2,1,999\n"), nil)

	job := streamer.Streamer{
		Source:       &dfs.Source{Root: storage.In(bucket, "incoming")},
		Transformers: []transform.Transformer{transform.Func(func(l Line) (Order, error) { return Order{l.ID, l.Count * l.Cents}, nil })},
		Target:       storage.In(bucket, "orders"),
		Configure:    func(c *table.Config) error { c.Key = []string{"ID"}; return nil },
		OnCommit:     func(c *table.Commit, _ source.Position) { fmt.Println("inserted", c.Inserts) },
	}
	// The second run finds nothing new.
	if err := errors.Join(landed, job.Run(ctx), job.Run(ctx)); err != nil {
		log.Fatal(err)
	}
	// Output: inserted 2
}
