// Package transform changes rows on their way from a source to a table. Package transform/sql does so with SQL.
package transform

import (
	"context"
	"iter"

	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
)

// Transformer is one step of a chain.
//
// If its input has [source.DeletedField] and its output does not, deletes would become upserts.
// The streamer refuses that at the start, unless it is told to drop the deletes.
type Transformer interface {
	// Bind is called before each round, with the schema of the input.
	Bind(ctx context.Context, in *schema.Schema) (Step, error)
}

// Step is a transformer for rows of one schema. It holds nothing that must be freed.
type Step struct {
	// Schema is that of the output.
	Schema *schema.Schema
	// Apply transforms a whole round, whose batches all have rows and no bad records. It passes an error of
	// its input on, and keeps the order of the rows unless it is meant to change it. Where it cannot tell
	// what record a row came from, it leaves Origin nil.
	Apply func(ctx context.Context, in iter.Seq2[source.Batch, error]) iter.Seq2[source.Batch, error]
	// Untouched names the input's fields that Apply only copies to top-level fields, or drops, without a look at their values.
	// A row that has the source's placeholder for an unchanged value in any other field is a bad record.
	Untouched []string
}
