package table

import (
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/hudi-go/hudi/internal/rows"
)

// Rows is the input of a write. Make it with one of the functions below. Fields
// are matched to the table's by name, ignoring letter case.
//
// A slice must not change until the write returns. An iterator is run once, may
// be larger than memory, and may reuse what it has yielded. If it yields an
// error, the write fails with that error and commits nothing.
type Rows = rows.Source

// Structs returns the rows in a slice of structs, or of pointers to them. [schema.Of] lists the tags.
func Structs[T any](slice []T) Rows { return rows.StructSlice[T](slice) }

// StructSeq is [Structs] for an iterator.
func StructSeq[T any](seq iter.Seq2[T, error]) Rows { return rows.StructSeq[T](seq) }

// Maps returns the rows in a slice of maps. A value can be any Go value that fits
// its field without loss, with text for decimals and, if you like, for dates and
// times. A field that a map leaves out takes its default, or null.
func Maps(slice []map[string]any) Rows { return rows.MapSlice(slice) }

// MapSeq is [Maps] for an iterator.
func MapSeq(seq iter.Seq2[map[string]any, error]) Rows { return rows.MapSeq(seq) }

// Arrow returns the rows in some record batches, which are read in place.
func Arrow(batches ...arrow.RecordBatch) Rows {
	return &rows.Arrow{Stable: true, Batches: func(yield func(arrow.RecordBatch, error) bool) {
		for i := 0; i < len(batches) && yield(batches[i], nil); i++ {
		}
	}}
}

// ArrowSeq is [Arrow] for an iterator, such as array.IterFromReader gives. It neither retains nor releases the batches.
func ArrowSeq(seq iter.Seq2[arrow.RecordBatch, error]) Rows { return &rows.Arrow{Batches: seq} }
