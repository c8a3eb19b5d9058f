package streamer_test

import (
	"context"
	"fmt"
	"log"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/dfs"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/streamer"
	"github.com/hudi-go/hudi/table"
)

func ExampleStreamer_errorTable() {
	type Order struct {
		ID    int64 `hudi:"id"`
		Count int64 `hudi:"count"`
	}
	ctx, bucket := context.Background(), memblob.OpenBucket(nil)
	err := bucket.WriteAll(ctx, "incoming/monday.csv", []byte("id,count\n1,2\n2,many\n"), nil)
	if err != nil {
		log.Fatal(err)
	}
	err = streamer.Streamer{
		Source:       &dfs.Source{Root: storage.In(bucket, "incoming")},
		SourceSchema: source.Fixed(table.SchemaOf[Order]()),
		Target:       storage.In(bucket, "orders"),
		Errors:       storage.In(bucket, "rejects"), // without it, the bad record would stop the run
		OnCommit:     func(c *table.Commit, _ source.Position) { fmt.Println("inserted", c.Inserts) },
		Hooks:        streamer.Hooks{Round: func(e streamer.RoundEvent) { fmt.Println("set aside", e.Bad) }},
	}.Run(ctx)
	if err != nil {
		log.Fatal(err)
	}
	// Unordered output:
	// inserted 1
	// set aside 1
}
