package source

import "context"

// Shared is a [Source] that several streamers can read at once, into one table and under one position.
// A round reads only this reader's share of the moment, and leaves the rest of the position as the request had it.
type Shared interface {
	Source
	// IsShared reports whether this one is read so. If not, the other methods are not called.
	IsShared() bool
	// Start returns where all the readers should begin if there is no position yet. One reader's answer is kept.
	Start(ctx context.Context) (Position, error)
	// Merge makes in the stored position the changes of a round that went from one position to another. It fails
	// with table.ErrStale if what the round changed has moved since it began. That alone keeps two readers from
	// committing the same records. It runs under the table's lock, so it must not block.
	Merge(stored, from, to Position) (Position, error)
}
