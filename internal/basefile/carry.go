package basefile

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/hudi-go/hudi/internal/bloom"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/parquet"
)

// Edits replace or delete rows of a base file.
type Edits struct {
	Positions []int64 // ascending
	Deleted   []bool
	// Rows has, in order, a row for each position that is not deleted, with the same key.
	Rows column.Span
}

// Cut removes the edits of the positions before end, and returns them.
func (e *Edits) Cut(end int64) (Edits, error) {
	n, _ := slices.BinarySearch(e.Positions, end)
	head := Edits{e.Positions[:n], e.Deleted[:n], e.Rows}
	head.Rows.To = head.Rows.From + n
	for _, deleted := range head.Deleted {
		if deleted {
			head.Rows.To--
		}
	}
	e.Positions, e.Deleted, e.Rows.From = e.Positions[n:], e.Deleted[n:], head.Rows.To
	return head, nil
}

// EditSource hands out a file's edits in order, so that they need not all be in memory.
type EditSource interface {
	Cut(end int64) (Edits, error)
}

// Rewrite is the content of a new version of a base file.
type Rewrite struct {
	Old   *Reader // nil if there is none
	Edits EditSource
	// Tail is rows to add at the end. Like the edits' rows, they have every column but the file name.
	Tail    []column.Span
	Workers int
}

// Carry writes the rows of the old file with the edits applied, then the tail.
//
// The row groups of a file that we wrote in the same format are patched. The
// last ones are instead merged with the tail while they are not much larger,
// so that many small writes leave few row groups, at a cost that follows the write.
func (w *Writer) Carry(ctx context.Context, r Rewrite) error {
	filters, err := w.patchable(ctx, r.Old)
	if err != nil {
		return err
	}
	const smallGroup = 4096
	patched := len(filters)
	for rows := column.Rows(r.Tail); rows > 0 && patched > 0; patched-- {
		last := r.Old.GroupRows(patched - 1)
		if last > max(2*rows, smallGroup) || rows+last > w.format.GroupRows || r.Old.GroupBytes(patched-1) > int64(w.format.GroupBytes)/2 {
			break
		}
		rows += last
	}
	tasks := func(yield func(parallel.Task[*Group], error) bool) {
		for group, filter := range filters[:patched] {
			edits, err := r.Edits.Cut(r.Old.GroupStart(group + 1))
			if !yield(parallel.One(func(ctx context.Context) (*Group, error) { return w.patch(ctx, r.Old, group, filter, edits) }), err) {
				return
			}
		}
		for spans, err := range w.format.Groups(r.decoded(ctx, patched)) {
			if !yield(parallel.One(func(context.Context) (*Group, error) { return w.format.Encode(spans, Stamp{}), nil }), err) {
				return
			}
		}
	}
	for g, err := range parallel.Flatten(ctx, r.Workers, 1, tasks) {
		if err == nil {
			err = w.Append(g)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// patchable returns the bloom filter of each row group, or nil if the file must be decoded.
func (w *Writer) patchable(ctx context.Context, old *Reader) (filters []bloom.Row, err error) {
	if old == nil || old.Groups() == 0 || !w.format.CanPatch(old.Footer) || !old.row.Equal(old.Row()) {
		return nil, nil
	}
	err = old.with(ctx, func(f parquet.File) error {
		filter, err := old.openFilter(f, true)
		if filter != nil && filter.Rows() == old.Groups() {
			filters = filter.Split()
		}
		return err
	})
	if errors.Is(err, bloom.ErrMalformed) {
		return nil, nil // decoding builds a new one
	}
	return filters, err
}

func (w *Writer) patch(ctx context.Context, old *Reader, group int, filter bloom.Row, edits Edits) (*Group, error) {
	list := make([]parquet.Edit, len(edits.Positions))
	for i, position := range edits.Positions {
		list[i] = parquet.Edit{Row: int32(position - old.GroupStart(group)), Delete: edits.Deleted[i]}
	}
	replacements := &column.Batch{}
	if edits.Rows.Len() > 0 {
		replacements = edits.Rows.Batch.Slice(edits.Rows.From, edits.Rows.To)
	}
	g := &Group{filter: filter}
	return g, old.with(ctx, func(f parquet.File) (err error) {
		g.Group, err = w.format.Patch(f, group, list, replacements, w.format.identity, meta.FileName)
		return err
	})
}

// decoded yields the rows from a row group on, with the edits applied, then the tail.
func (r Rewrite) decoded(ctx context.Context, first int) iter.Seq2[column.Span, error] {
	return func(yield func(column.Span, error) bool) {
		for group := first; r.Old != nil && group < r.Old.Groups(); group++ {
			start := r.Old.GroupStart(group)
			selection := parquet.Selection{Group: group, Columns: r.Old.target.AllColumns(), Ranges: r.Old.AllRows(group)}
			for batch, err := range r.Old.Read(ctx, selection) {
				var edits Edits
				if err == nil {
					edits, err = r.Edits.Cut(start + int64(batch.Len))
				}
				if err != nil {
					yield(column.Span{}, err)
					return
				}
				if !yield(edits.apply(batch, start).All(), nil) {
					return
				}
				start += int64(batch.Len)
			}
		}
		for i := 0; i < len(r.Tail) && yield(r.Tail[i], nil); i++ {
		}
	}
}

// apply edits a batch whose first row is at start.
func (e Edits) apply(b *column.Batch, start int64) *column.Batch {
	if len(e.Positions) == 0 {
		return b
	}
	out, from, next := b.Empty(), 0, e.Rows.From
	for i, position := range e.Positions {
		out.Append(column.Span{Batch: b, From: from, To: int(position - start)})
		if from = int(position-start) + 1; !e.Deleted[i] {
			out.Append(column.Span{Batch: e.Rows.Batch, From: next, To: next + 1})
			next++
		}
	}
	out.Append(column.Span{Batch: b, From: from, To: b.Len})
	return out
}
