package writer

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/output"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/timeline"
)

// Commit is a write that has completed, and is durable.
type Commit struct {
	timeline.Instant
	Operation timeline.Operation `json:"operation"`
	timeline.Totals
	// Written is the files that it wrote, by path.
	Written []File `json:"-"`
}

func (c *Commit) String() string {
	return fmt.Sprintf("%s %s: %d inserted, %d updated, %d deleted", c.Operation, c.Time, c.Inserts, c.Updates, c.Deletes)
}

// File is a base file or a log that a commit wrote.
type File struct {
	timeline.WriteStat
	written output.Written
	source  fileslice.Source
}

// ColumnStats bound the values of one field in one file.
type ColumnStats struct {
	Field string
	// Min and Max are typed as in a map of a row. They are nil if there are only
	// nulls, or a NaN. Those of very long strings are shortened, and still bound them.
	Min, Max any
	Nulls    int64
}

// Columns returns the statistics of each scalar field that is not inside a list or map.
func (f File) Columns() []ColumnStats {
	if f.written.Bounds == nil {
		return nil
	}
	return f.columnsOf(f.source.Shape.Target.Row, nil, "")
}

func (f File) columnsOf(t *schema.Type, at []int, prefix string) (stats []ColumnStats) {
	for i, field := range t.Fields {
		switch position := append(slices.Clip(at), i); {
		case field.Type.Kind == schema.Struct:
			stats = append(stats, f.columnsOf(field.Type, position, prefix+field.Name+".")...)
		case !field.Type.Nested() && position[0] >= meta.Count:
			bounds := f.written.Bounds.Of(position)
			value := func(v *column.Vector) any {
				v, _ = rows.Evolve(v, field.Type) // the file has the same type, or its bare integer
				return rows.Value(v, 0)
			}
			stats = append(stats, ColumnStats{prefix + field.Name, value(bounds.Min), value(bounds.Max), bounds.Nulls[0]})
		}
	}
	return stats
}

func keysIn(vectors ...*column.Vector) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, v := range vectors {
			for row := range v.Len {
				if !yield(string(v.At(row))) {
					return
				}
			}
		}
	}
}

// DeletedKeys yields the record keys that the commit removed from the file's group.
func (f File) DeletedKeys() iter.Seq[string] { return keysIn(f.written.DeletedKeys...) }

// InsertedKeys yields the record keys that the commit added to the file's group.
// It reads them from the file, so that a load of any size need not hold them.
func (f File) InsertedKeys(ctx context.Context) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for batch, err := range f.source.Inserted(ctx, f.written) {
			if err != nil {
				yield("", err)
				return
			}
			for key := range keysIn(batch) {
				if !yield(key, nil) {
					return
				}
			}
		}
	}
}
