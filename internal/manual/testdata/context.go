// This is what the manual's Go blocks take for granted. The test appends them, and runs the one that the argument names.
package main

import (
	"context"
	"log"
	"os"
	"time"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/catalog/hive"
	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/lock"
	"github.com/hudi-go/hudi/metrics/prometheus"
	"github.com/hudi-go/hudi/source/debezium"
	"github.com/hudi-go/hudi/source/dfs"
	"github.com/hudi-go/hudi/source/format"
	"github.com/hudi-go/hudi/source/jdbc"
	"github.com/hudi-go/hudi/source/kafka"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/storage/hdfs"
	"github.com/hudi-go/hudi/storage/s3"
	"github.com/hudi-go/hudi/streamer"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/templates"
	"github.com/hudi-go/hudi/transform"
)

type Order struct {
	ID     int64  `hudi:"order_id,key"`
	Status string `hudi:"status"`
	TS     int64  `hudi:"ts,ordering"`
	Day    string `hudi:"dt,partition"`
}

var (
	ctx    = context.Background()
	loc    = storage.Dir("existing")
	orders *table.Table // at loc, with a log to compact
	batch  = []Order{{1, "paid", 1, "mon"}}
	topic  orderLog
	queue  localQueue

	s               streamer.Streamer
	client          map[string]string
	saved, password string
)

type line struct{ ID, Count, Cents int64 }

func price(l line) (struct{ ID, Total int64 }, error) {
	return struct{ ID, Total int64 }{l.ID, l.Count * l.Cents}, nil
}

type orderLog struct{}

type logEntry struct {
	NextOffset string
	Order      Order
}

func (orderLog) From(string) func(func(logEntry) bool) {
	return func(yield func(logEntry) bool) { yield(logEntry{"1", batch[0]}) }
}

func (orderLog) ReadAfter(string) ([]Order, string) { return batch, "1" }

type localQueue struct{}

func (localQueue) Run(ctx context.Context, task table.Task) (table.TaskResult, error) {
	return orders.RunTask(ctx, task)
}

var blocks = map[string]func() error{}

// check is called with each variable that a block assigns.
func check(value any) {
	if err, failed := value.(error); failed {
		log.Panic(err)
	}
}

func main() {
	var err error
	orders, err = table.Create(ctx, loc, table.Config{Schema: table.SchemaOf[Order](), Type: table.MergeOnRead})
	check(err)
	for range 2 {
		_, err = orders.Upsert(ctx, table.Structs(batch))
		check(err)
	}
	check(os.Mkdir("incoming", 0o777))
	check(os.WriteFile("incoming/monday.csv", []byte("id,count,cents\n1,2,150\n"), 0o666))
	check(blocks[os.Args[1]]())
}
