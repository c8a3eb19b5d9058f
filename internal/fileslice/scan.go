package fileslice

import (
	"context"
	"iter"
	"runtime"
	"slices"

	"github.com/hudi-go/hudi/internal/basefile"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/merge"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/parquet"
	"github.com/hudi-go/hudi/internal/predicate"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/schema"
)

// Scan says which rows to read.
type Scan struct {
	Columns []int
	Filter  *predicate.Predicate // nil keeps all rows
	Keys    *basefile.Keys       // nil keeps all keys
	// Incremental allows a logged row to come once, even if it replaces several of one key.
	Incremental bool
	// Frugal reads little ahead, for a consumer that is slower than decoding.
	Frugal bool
}

type scanTask = parallel.Task[*column.Batch]

// Scan yields the live rows of the slices, in their order, decoding ahead on all
// cores. Batches are never empty, and have the stored layout with just the scan's columns.
func (s Source) Scan(ctx context.Context, all []view.Slice, scan Scan) iter.Seq2[*column.Batch, error] {
	workers, batchesAhead := runtime.GOMAXPROCS(0), 8
	if scan.Frugal {
		batchesAhead = 1
	}
	// Small files cost requests, not memory or decoding, so many of them overlap.
	const smallSlice, overlapping = 1 << 20, 16
	if !slices.ContainsFunc(all, func(slice view.Slice) bool { return slice.Size() > smallSlice }) && !scan.Frugal {
		workers, batchesAhead = max(workers, overlapping), 1
	}
	planners := func(yield func(parallel.Task[scanTask], error) bool) {
		for _, slice := range all {
			if !yield(func(ctx context.Context, emit func(scanTask) bool) error { return s.plan(ctx, slice, scan, emit) }, nil) {
				return
			}
		}
	}
	return parallel.Flatten(ctx, workers, batchesAhead, parallel.Flatten(ctx, 2*workers, 1, planners))
}

// plan emits a task for each row group that may have rows to keep, and for the rows of the logs.
func (s Source) plan(ctx context.Context, slice view.Slice, scan Scan, emit func(scanTask) bool) error {
	r, err := s.Open(ctx, slice)
	if err != nil {
		return err
	}
	columns := slices.Concat(scan.Columns, scan.Filter.Columns())
	emitRows := func(b *column.Batch) {
		emit(func(_ context.Context, emit func(*column.Batch) bool) error {
			if b.Len > 0 {
				scan.emitKept(b, emit)
			}
			return nil
		})
	}
	if scan.Keys != nil {
		found, err := r.Find(ctx, scan.Keys, columns, false)
		if err == nil {
			emitRows(found.Take(column.Where(found.Len, func(i int) bool { return !found.Ops[i].IsDelete() })).Batch)
		}
		return err
	}
	var wanted []parquet.Range
	if r.File != nil {
		wanted = scan.Filter.Ranges(int(r.File.Rows()), r.File.GroupBounds)
	}
	changes, err := r.changes(ctx, columns, merge.Versions{}, scan.Incremental && len(wanted) == 0)
	if err != nil {
		return err
	}
	if changes.Rows.Len() > 0 {
		defer emitRows(changes.Rows.Batch)
	}
	defer emitRows(changes.Added)
	if r.File == nil {
		return nil
	}
	for group := range r.File.Groups() {
		superseded, _ := changes.Cut(r.File.GroupStart(group + 1))
		rows := parquet.Range{From: int(r.File.GroupStart(group)), To: int(r.File.GroupStart(group + 1))}
		if len(parquet.Intersect(wanted, []parquet.Range{rows})) > 0 && !emit(func(ctx context.Context, emit func(*column.Batch) bool) error {
			return scan.readGroup(ctx, r.File, group, superseded.Positions, emit)
		}) {
			break
		}
	}
	return nil
}

func (scan Scan) readGroup(ctx context.Context, file *basefile.Reader, group int, superseded []int64, emit func(*column.Batch) bool) (err error) {
	ranges := scan.Filter.Ranges(file.GroupRows(group), func(path []int, t *schema.Type) (bounds column.Bounds, ok bool) {
		if err == nil {
			bounds, ok, err = file.PageBounds(ctx, group, path, t)
		}
		return bounds, ok
	})
	if err != nil {
		return err
	}
	if len(superseded) > 0 {
		var standing []parquet.Range
		from := 0
		for _, position := range superseded {
			row := int(position - file.GroupStart(group))
			standing, from = parquet.AddRange(standing, parquet.Range{From: from, To: row}), row+1
		}
		ranges = parquet.Intersect(ranges, parquet.AddRange(standing, parquet.Range{From: from, To: file.GroupRows(group)}))
	}
	selection := parquet.Selection{Group: group, Columns: slices.Concat(scan.Columns, scan.Filter.Columns()), Ranges: ranges, Reuse: scan.Filter != nil}
	for batch, err := range file.Read(ctx, selection) {
		if err != nil || !scan.emitKept(batch, emit) {
			return err
		}
	}
	return nil
}

// emitKept emits the scan's columns of the rows that pass its filter.
func (scan Scan) emitKept(b *column.Batch, emit func(*column.Batch) bool) bool {
	out := scan.project(b)
	if scan.Filter != nil {
		out = out.Take(scan.Filter.Select(b)) // a copy, so b's memory can be reused
	}
	return out.Len == 0 || emit(out)
}

func (scan Scan) project(b *column.Batch) *column.Batch {
	out := &column.Batch{Len: b.Len, Cols: make([]*column.Vector, len(b.Cols))}
	for _, c := range scan.Columns {
		out.Cols[c] = b.Cols[c]
	}
	return out
}

func (scan Scan) passing(b *column.Batch) []int32 {
	if scan.Filter == nil || b.Len == 0 {
		return column.Sequence(b.Len)
	}
	return scan.Filter.Select(b)
}
