// Mirror keeps one table in step with another, exactly once: each commit of the
// source becomes changes to the copy, committed together with the source's position.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"slices"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

// Order is a row of both tables.
type Order struct {
	ID     int64  `hudi:"id,key"`
	Status string `hudi:"status"`
}

// change is a row that can also delete its key.
type change struct {
	Order
	Deleted bool `hudi:"_hoodie_is_deleted"`
}

// catchUp applies what the copy lacks. It can be killed at any point, and run again.
func catchUp(ctx context.Context, source, replica *table.Table) error {
	checkpoint, err := replica.Checkpoint(ctx, "mirror")
	if err != nil {
		return err
	}
	for delta, err := range source.Follow(ctx, table.FollowOptions{
		Range:           table.Range{Since: cmp.Or(checkpoint.Position, table.Earliest)},
		Consumer:        "mirror", // keeps the source's cleaner from what is still to be copied
		RestartIfBehind: true,
		NoWait:          true, // a service would leave this out, and go on for ever
	}) {
		if err != nil {
			return err
		}
		write := replica.Upsert
		if delta.Full {
			write = replica.OverwriteTable
		}
		checkpoint = checkpoint.Next(delta.Position)
		if _, err := write(ctx, changesOf(ctx, delta), table.WithCheckpoint(checkpoint)); err != nil {
			return err
		}
	}
	return nil
}

// changesOf streams a commit, which can be larger than memory.
func changesOf(ctx context.Context, delta *table.Delta) table.Rows {
	return table.StructSeq(func(yield func(change, error) bool) {
		for event, err := range table.Events[Order](ctx, delta) {
			next := change{Order: event.After}
			if event.Op == table.Deleted {
				next = change{event.Before, true}
			}
			if !yield(next, err) {
				return
			}
		}
	})
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	bucket, config := memblob.OpenBucket(nil), table.Config{Schema: table.SchemaOf[Order]()}
	source, sourceErr := table.Create(ctx, storage.In(bucket, "orders"), config)
	replica, replicaErr := table.Create(ctx, storage.In(bucket, "replica"), config)
	if err := errors.Join(sourceErr, replicaErr); err != nil {
		return err
	}
	for _, changes := range [][]change{
		{{Order: Order{1, "new"}}, {Order: Order{2, "new"}}},
		{{Order: Order{1, "paid"}}, {Order: Order{ID: 2}, Deleted: true}, {Order: Order{3, "new"}}},
	} {
		if _, err := source.Upsert(ctx, table.Structs(changes)); err != nil {
			return err
		}
		if err := errors.Join(catchUp(ctx, source, replica), show(ctx, replica)); err != nil {
			return err
		}
	}
	return errors.Join(source.Close(ctx), replica.Close(ctx))
}

func show(ctx context.Context, t *table.Table) error {
	snapshot, err := t.Snapshot(ctx)
	if err != nil {
		return err
	}
	var orders []Order
	for order, err := range table.Scan[Order](ctx, snapshot) {
		if err != nil {
			return err
		}
		orders = append(orders, order)
	}
	slices.SortFunc(orders, func(a, b Order) int { return cmp.Compare(a.ID, b.ID) })
	fmt.Println("replica:", orders)
	return nil
}
