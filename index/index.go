// Package index tells a write which file slices may hold its keys.
//
// An index only narrows the search. The writer then reads the keys of the slices
// that it names, so naming too many costs time, and only leaving one out does harm.
package index

import (
	"context"
	"iter"

	"github.com/hudi-go/hudi/internal/basefile"
	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/reader"
)

// Index is a way of finding keys. It must be safe for concurrent use.
type Index interface {
	// Locate returns a match for every slice of the search that may hold any of its
	// keys. A key may be in several.
	Locate(ctx context.Context, search *Search) ([]Match, error)
}

// Match names a slice that may hold some of the keys.
type Match struct {
	// Slice is the position in Search.Slices.
	Slice int
	// Keys are the positions of the keys that its base file may hold. Nil means any.
	// The slice's logs are searched for every key.
	Keys []int32
}

// Search is one question to an index.
type Search struct {
	// Slices is the newest slice of every file group in the keys' partition; or
	// in the whole table, for a global index or a delete that names no partition.
	Slices []reader.FileSlice

	keys   *basefile.Keys
	source fileslice.Source
}

// NewSearch is for the writer.
func NewSearch(source fileslice.Source, slices []reader.FileSlice, keys *basefile.Keys) *Search {
	return &Search{slices, keys, source}
}

// Len returns the number of keys, which are distinct.
func (s *Search) Len() int { return s.keys.Len() }

// Key returns a record key. The caller must not change it.
func (s *Search) Key(i int) []byte { return s.keys.At(i) }

// StoredKeys yields the record keys of a slice's live rows. A slice with the same
// files always has the same keys, so an index can keep what it learns of them.
func (s *Search) StoredKeys(ctx context.Context, slice reader.FileSlice) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for batch, err := range s.source.Scan(ctx, []reader.FileSlice{slice}, fileslice.Scan{Columns: []int{meta.RecordKey}}) {
			if err != nil {
				yield("", err)
				return
			}
			for row := range batch.Len {
				if !yield(string(batch.Cols[meta.RecordKey].At(row)), nil) {
					return
				}
			}
		}
	}
}
