package fileslice

import (
	"context"
	"iter"
	"path"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/parquet"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// Written is a finished file.
type Written struct {
	timeline.WriteStat
	// Bounds is nil for a log of deletes alone, and empty for a file that another process wrote.
	Bounds *column.Summary
	// The keys that the commit inserted are those from FirstAppended on in a base file, and InsertedKeys.
	FirstAppended             int64
	InsertedKeys, DeletedKeys []*column.Vector
}

// Slice returns the file as a slice by itself.
func (w *Written) Slice() view.Slice {
	return view.SliceOf(view.GroupID{Partition: w.Partition, FileID: w.FileID}, view.File{Name: path.Base(w.Path), Size: w.Size})
}

// Inserted yields the record keys that a file added to its group. It reads them
// from the file, so that a load of any size need not hold them.
func (s Source) Inserted(ctx context.Context, w Written) iter.Seq2[*column.Vector, error] {
	return func(yield func(*column.Vector, error) bool) {
		for _, keys := range w.InsertedKeys {
			if !yield(keys, nil) {
				return
			}
		}
		slice := w.Slice()
		if !slice.HasBase() || w.FirstAppended == w.Rows {
			return
		}
		r, err := s.Open(ctx, slice)
		if err != nil {
			yield(nil, err)
			return
		}
		for group := range r.File.Groups() {
			appended := parquet.Range{From: int(max(w.FirstAppended-r.File.GroupStart(group), 0)), To: r.File.GroupRows(group)}
			for batch, err := range r.File.Read(ctx, parquet.Selection{Group: group, Columns: []int{meta.RecordKey}, Ranges: parquet.AddRange(nil, appended)}) {
				if err != nil {
					yield(nil, err)
					return
				}
				if !yield(batch.Cols[meta.RecordKey], nil) {
					return
				}
			}
		}
	}
}

// Logged returns some columns of every version that the slice's logs hold, apart from deletes.
func (r *Reader) Logged(ctx context.Context, columns []int) (batches []*column.Batch, _ error) {
	o, err := r.newOverlay(columns)
	if err != nil {
		return nil, err
	}
	parts, err := r.versions(ctx, o.rule, o.columns)
	for _, part := range parts {
		batches = append(batches, part.Take(column.Where(part.Len, func(i int) bool { return !part.Ops[i].IsDelete() })).Batch)
	}
	return batches, err
}
