// Package source defines where a streamer's rows come from. Each built-in source is a
// sub-package, so that a program links only the clients that it uses.
package source

import (
	"context"
	"errors"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/schema"
)

// DeletedField is the boolean column that makes a row a delete of its key. Like any field, it matches in any letter case.
const DeletedField = meta.IsDeleted

// Source is a stream that can be read again from any position that it has given.
type Source interface {
	// Next plans the round after a position, without waiting for data. It is called once the
	// parts of the round before have been read, perhaps before that round is committed.
	Next(ctx context.Context, r Request) (*Round, error)
	Close() error
}

// Committer is a [Source] that wants to know what is in the table. It may be told during the next round. An error is only logged.
type Committer interface {
	Committed(ctx context.Context, p Position) error
}

// Position is how far a source has been read. It is committed with the rows, where anyone who can read the table can read it.
type Position struct {
	// Checkpoint is in the form that HoodieStreamer has for this kind of source. It is empty at the start.
	Checkpoint string
	// State is whatever else the source needs. It is empty if another program, or the user, gave the checkpoint.
	State string
}

// Request asks for a round.
type Request struct {
	From Position
	// Given says that the checkpoint is the user's, and may be in a form that only users write, such as a time.
	Given bool
	// Limit is about the most that the round may hold, in the source's unit: messages, bytes or rows. 0 is its default.
	Limit int64
	// Schema is what the user has declared the rows to be, or nil.
	Schema *schema.Schema
	// Fallback is for a format that has no schema of its own, if none is declared: the table's, or nil.
	Fallback *schema.Schema
	// SetsAside says that bad records go to an error table. Otherwise the first ends the round, and a source may as well fail on it.
	SetsAside bool
}

// Round is the rows between two positions, which become one commit.
type Round struct {
	End Position
	// Summary says, for the log, what ranges are read, or why there are none.
	Summary string
	// Lag is how much was waiting when the round was planned, its own rows included, in the unit of [Request.Limit]. It is nil if that is not known.
	Lag *int64
	// Schema is that of the rows. It may be nil if there are none, or if a part will give [ErrSchemaChanged].
	Schema *schema.Schema
	// Parts yields the rows in order, and is nil if there are none. It runs once, under the context of Next, and may be stopped early.
	Parts iter.Seq2[Part, error]
	// Done, if not nil, is called on any goroutine once the round has been committed or given up.
	Done func()
	Traits
}

// Traits say how rows are to be applied.
type Traits struct {
	// Changelog says that the rows are changes, in order. A delete then wins whatever its ordering value and
	// needs only its key, [DeletedField] is not stored, and a column that the source has dropped becomes null.
	Changelog bool
	// GlobalKeys says that a key names one row, whatever its partition. The table is given a global index.
	GlobalKeys bool
	// Merge, if not empty, is the rule that orders and deletes by the rows' own columns. A new table has it by default.
	Merge config.MergeRule
	// Unchanged, if not empty, is the text or bytes that stand for a value that an update has left as it was.
	// It makes a bad record where the table has no value to keep, or a transformer would compute from it.
	Unchanged string
}

// Part decodes some of a round. Several run at once, on any goroutines, after Parts has moved on. Each should come to a few megabytes.
type Part func() (Batch, error)

// Ready returns a part that has been decoded already.
func Ready(b Batch) Part { return func() (Batch, error) { return b, nil } }

// Batch is some rows, and the records among them that could not be decoded.
type Batch struct {
	// Rows has the round's schema, except that any value may be null: the streamer refuses those that may not be.
	// It may be nil. It must stay valid without being retained, as memory of Go's allocator does.
	Rows arrow.RecordBatch
	// Origin returns the record that a row came from. It may be nil.
	Origin func(row int) Record
	Bad    []BadRecord
}

// Record is a piece of input as it arrived.
type Record struct {
	// Place is unique in the source, and the same on every reading: "orders partition 2 offset 17", "a.csv line 3".
	Place string
	Raw   []byte // may be nil
}

// BadRecord is a record that cannot be a row. It stops the round, or goes to the error table.
type BadRecord struct {
	Record
	Err error
}

// ErrSchemaChanged, from a part, makes the streamer give the round up and ask for it again.
// It is for a source that learns of new fields from its data, and will report them in the next round's schema,
// or that finds it must take back rows which it has given.
var ErrSchemaChanged = errors.New("the source's schema has changed")

// ErrUnavailable marks the failure of a source that could not be reached in time, which may pass.
var ErrUnavailable = errors.New("the source is unavailable")

// SchemaProvider gives a schema. It is asked before each round, so that a change evolves the table.
type SchemaProvider func(ctx context.Context) (*schema.Schema, error)

// Fixed returns a provider of one schema.
func Fixed(s *schema.Schema) SchemaProvider {
	return func(context.Context) (*schema.Schema, error) { return s, s.Err() }
}
