package table

import (
	"context"
	"iter"

	"github.com/hudi-go/hudi/reader"
	"github.com/hudi-go/hudi/timeline"
)

// FollowOptions say which commits to follow, and how.
type FollowOptions = reader.FollowOptions

// Delta is what one commit did to the table's rows. Read it with [Events], or its Arrow and Rows methods.
type Delta = reader.Delta

// Event is a change to one row, with its images before and after.
type Event[T any] = reader.Event[T]

// Consumer is a named follower, as the table records it.
type Consumer = timeline.Consumer

// Where a follower can start, besides a position.
const (
	Earliest = reader.Earliest
	Now      = reader.Now
)

// The values of an [Event]'s Op.
const (
	Inserted = reader.Insert
	Updated  = reader.Update
	Deleted  = reader.Delete
)

// Follow yields each commit once, in the order that they complete, and then waits for
// more. Compaction and clustering change no row, and are left out. After an error it
// yields nothing more: follow again from the last Position.
func (t *Table) Follow(ctx context.Context, options FollowOptions) iter.Seq2[*Delta, error] {
	return reader.Follow(ctx, t.state, options)
}

// Events yields a commit's changes as structs, pointers to them, or map[string]any. [reader.Events] has their order.
func Events[T any](ctx context.Context, d *Delta, opts ...ReadOption) iter.Seq2[Event[T], error] {
	return reader.Events[T](ctx, d, opts...)
}

// Consumers returns the table's named followers, the expired too.
func (t *Table) Consumers(ctx context.Context) ([]Consumer, error) { return t.state.Consumers(ctx) }

// DropConsumer forgets a named follower, so that the cleaner need not wait for it to expire.
func (t *Table) DropConsumer(ctx context.Context, name string) error {
	return t.use(func() error { return t.state.DropConsumer(ctx, name) })
}
