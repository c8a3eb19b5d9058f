// Bulkthencdc loads a copy of a database table, and then keeps it current from Debezium's events
// on the Kafka topic shop.public.orders. Start the connector first: events that repeat loaded rows do no harm.
//
//	go run ./examples/bulkthencdc FOLDER BROKERS
package main

import (
	"context"
	"errors"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/hudi-go/hudi/source/debezium"
	"github.com/hudi-go/hudi/source/kafka"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/streamer"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/templates"
)

const topic = "shop.public.orders"

// Order is a row of the database, and of the table.
type Order struct {
	ID      int64  `hudi:"id,key"`
	Status  string `hudi:"status"`
	Version int64  `hudi:"version,ordering"`
}

// dump stands for a query of the whole database table, which need not fit in memory.
func dump(yield func(Order, error) bool) {
	for id := int64(1); id <= 10_000 && yield(Order{ID: id, Status: "new", Version: 1}, nil); id++ {
	}
}

// load commits the dump together with a checkpoint, by which a restart knows to skip it.
func load(ctx context.Context, loc storage.Location) (err error) {
	// The table's settings suit what follows the load. BulkInsert needs none of its own.
	orders, err := table.OpenOrCreate(ctx, loc, templates.FrequentUpdates(table.SchemaOf[Order]()))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, orders.Close(ctx)) }()
	loaded, err := orders.Checkpoint(ctx, "load")
	if err != nil || loaded.Position == "done" {
		return err
	}
	_, err = orders.BulkInsert(ctx, table.StructSeq(dump), table.SortBy(), table.WithCheckpoint(loaded.Next("done")))
	return err
}

// run loads and then streams. It can be killed at any point and run again.
func run(ctx context.Context, brokers string, changes streamer.Streamer) error {
	if err := load(ctx, changes.Target); err != nil {
		return err
	}
	events, err := kafka.Open(ctx, kafka.Options{
		Topic:   topic,
		Decoder: &debezium.Decoder{},
		Client:  map[string]string{"bootstrap.servers": brokers, "auto.offset.reset": "earliest"},
	})
	if err != nil {
		return err
	}
	changes.Source = events
	return errors.Join(changes.Run(ctx), events.Close())
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: bulkthencdc FOLDER BROKERS")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, os.Args[2], streamer.Streamer{Target: storage.Dir(os.Args[1]), Continuous: true, Logger: slog.Default()}); err != nil {
		log.Fatal(err)
	}
}
