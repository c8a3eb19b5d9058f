package table

import (
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/hudi-go/hudi/internal/errs"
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
func StructSeq[T any](seq iter.Seq2[T, error]) Rows { return rows.StructSeq[T](notNil(seq)) }

// Maps returns the rows in a slice of maps. A value can be any Go value that fits
// its field, with text for decimals and, if you like, for dates and times. A field
// that a map leaves out takes its default, or null.
//
// Only this may be lost: a float is rounded to its column's width, a time is cut
// to its column's unit, and a date or local timestamp takes what the time's own
// wall clock shows. A whole number for a date or time counts the column's units.
func Maps(slice []map[string]any) Rows { return rows.MapSlice(slice) }

// MapSeq is [Maps] for an iterator.
func MapSeq(seq iter.Seq2[map[string]any, error]) Rows { return rows.MapSeq(notNil(seq)) }

// Arrow returns the rows in some record batches, which are read in place.
func Arrow(batches ...arrow.RecordBatch) Rows {
	return &rows.Arrow{Stable: true, Batches: func(yield func(arrow.RecordBatch, error) bool) {
		for i := 0; i < len(batches) && yield(batches[i], nil); i++ {
		}
	}}
}

// ArrowSeq is [Arrow] for an iterator, such as array.IterFromReader gives. It neither retains nor releases the batches.
func ArrowSeq(seq iter.Seq2[arrow.RecordBatch, error]) Rows { return &rows.Arrow{Batches: notNil(seq)} }

// notNil replaces a nil iterator with one that fails the write.
func notNil[T any](seq iter.Seq2[T, error]) iter.Seq2[T, error] {
	if seq != nil {
		return seq
	}
	return func(yield func(T, error) bool) {
		var zero T
		yield(zero, errs.New(errs.Invalid, "the iterator of rows is nil"))
	}
}
