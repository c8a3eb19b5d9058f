// Package rows converts between column batches and the forms in which callers
// hold rows: Go structs, maps and Arrow record batches.
package rows

import (
	"context"
	"iter"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

// A source cuts its rows into chunks of about this size.
const (
	ChunkRows  = 32 << 10
	ChunkBytes = 4 << 20
)

// Source is the input of a write. It is consumed once.
type Source interface {
	// Chunks yields the rows in order, converted to the wanted fields.
	Chunks(ctx context.Context, want Want) iter.Seq2[Chunk, error]
}

// Want tells a source what to produce.
//
// A source matches its fields to Row's by [schema.Type.FieldIndex]. It skips
// Hudi's meta columns. It need not check nulls, UTF-8, enum symbols or decimal
// precision, because the writer does.
type Want struct {
	Row *schema.Type // a struct of the table's fields
	// IgnoreOthers skips the source's fields that Row lacks, at the top level;
	// otherwise they are an error.
	IgnoreOthers bool
	// FillNested gives their defaults, or null, to the nested fields that the
	// source's declared type lacks; otherwise they are an error.
	FillNested bool
	// SetAside makes a file's records that cannot be read its chunks' Bad; otherwise they are an error.
	SetAside bool
	// Check, which the writer supplies, tells whether it would refuse a chunk.
	Check func(*Input) error
	// Unknown, if set, is told the dotted path of each JSON field that Row lacks, at any depth, and the
	// field is skipped. It may be called many times for one path, and on several goroutines at once.
	Unknown func(path string)
}

// Chunk converts some rows. Several chunks may be called at once, on any
// goroutines, after the source has moved on. A fault in a row is an
// [errs.RowError] whose Row counts from the start of the chunk.
type Chunk func() (*Input, error)

// Input is a converted chunk.
type Input struct {
	// Batch has a column for each wanted field: nil if the source has no such field at all.
	column.Batch
	// Absent lists, by column, the rows that did not mention that field, as a
	// map or JSON object may not. They hold the field's default, or null.
	Absent map[int][]int32
	// Deletes lists the rows that remove their keys, whatever their ordering values.
	Deletes []int32
	// Bad is the records that were set aside.
	Bad []Bad
	// Where names a row's place in its file, such as "a.csv line 7". It may be nil.
	Where func(row int) string
	// Borrowed says that the memory is the caller's, and stays valid until the write returns.
	Borrowed bool

	positions map[string]int // of the map keys seen so far, since matching one takes a search
}

// Bad is a record that could not be read.
type Bad struct {
	Where string
	Raw   []byte
	Err   error
}

// AppendAbsent records that the given row of the chunk does not mention field i of want.
func (in *Input) AppendAbsent(want *schema.Type, i, row int) error {
	if in.Absent == nil {
		in.Absent = map[int][]int32{}
	}
	in.Absent[i] = append(in.Absent[i], int32(row))
	return AppendDefault(in.Cols[i], want.Fields[i])
}

// Ready returns a chunk that has been converted already.
func Ready(in *Input, err error) Chunk { return func() (*Input, error) { return in, err } }

// Gated is a source whose checkpoint need follow the table's only once all of its rows have been taken.
type Gated interface {
	// Ingested is called then, and the write goes on when it returns nil.
	Ingested(ctx context.Context) error
}

// Typed is a source whose rows have a declared schema, so that a table can grow to hold them.
type Typed interface {
	// DeclaredSchema returns nil if there turns out to be none.
	DeclaredSchema(ctx context.Context) (*schema.Schema, error)
}

// chunkLength guesses how many of n rows make a chunk, by adding a few to an empty sample.
func chunkLength(n int, sample *Input, add func(sample *Input, row int) error) int {
	const samples = 8
	if n <= samples {
		return n
	}
	for i := range samples {
		if add(sample, i*n/samples) != nil {
			return n // converting the chunk will report it, with the right row
		}
	}
	return min(n, 1+ChunkBytes*samples/(1+sample.All().Size()))
}
