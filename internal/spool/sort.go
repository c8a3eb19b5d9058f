package spool

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"github.com/hudi-go/hudi/internal/column"
)

// Sort yields rows in order of the scalars at the given paths. What exceeds the
// limits is sorted in runs, which are spilled and merged.
func Sort(spans iter.Seq2[column.Span, error], by [][]int, limits Limits) iter.Seq2[column.Span, error] {
	return func(yield func(column.Span, error) bool) {
		s := sorter{by, New[int](Limits{Dir: limits.Dir})}
		defer s.runs.Close()
		if err := s.sort(spans, limits.Memory/3, func(b *column.Batch) bool { return yield(b.All(), nil) }); err != nil {
			yield(column.Span{}, err)
		}
	}
}

type sorter struct {
	by   [][]int
	runs *Spool[int] // with no memory, so all on disk
}

func (s sorter) compare(a, b *column.Batch) func(i, j int) int {
	return column.RowComparer(s.keys(a), s.keys(b))
}

func (s sorter) keys(b *column.Batch) []*column.Vector {
	keys := make([]*column.Vector, len(s.by))
	for i, path := range s.by {
		keys[i] = b.Field(path)
	}
	return keys
}

// emitSorted sorts in memory, and emits pieces that are small enough to merge many of.
func (s sorter) emitSorted(spans []column.Span, emit func(*column.Batch) bool) bool {
	const pieceBytes = 256 << 10
	if len(spans) == 0 {
		return true
	}
	all := column.Concat(spans)
	clear(spans)
	for rows := range slices.Chunk(column.Order(s.keys(all)), 1+pieceBytes*all.Len/(1+all.All().Size())) {
		if !emit(all.Take(rows)) {
			return false
		}
	}
	return true
}

func (s sorter) sort(spans iter.Seq2[column.Span, error], runBytes int, emit func(*column.Batch) bool) (err error) {
	var run []column.Span
	size := 0
	spill := func() {
		number := s.runs.Len()
		s.emitSorted(run, func(b *column.Batch) bool { err = s.runs.Add(number, b.All(), false); return err == nil })
		run, size = nil, 0
	}
	for span, spanErr := range spans {
		if spanErr == nil && size > runBytes {
			spill()
		}
		if err = cmp.Or(spanErr, err); err != nil {
			return err
		}
		if span.Len() > 0 {
			run, size = append(run, span), size+span.Size()
		}
	}
	if s.runs.Len() == 0 {
		s.emitSorted(run, emit)
		return nil
	}
	if spill(); err != nil {
		return err
	}
	return s.merge(emit)
}

// merge takes from every run's current piece the rows up to the least of the pieces' last rows, and sorts those.
func (s sorter) merge(emit func(*column.Batch) bool) error {
	type cursor struct {
		column.Span
		next func() (column.Span, error, bool)
	}
	var cursors []*cursor
	for _, run := range s.runs.Keys() {
		next, stop := iter.Pull2(s.runs.Spans(run))
		defer stop()
		cursors = append(cursors, &cursor{next: next})
	}
	for {
		var bound column.Span
		for _, c := range cursors {
			if c.Len() == 0 {
				var err error
				if c.Span, err, _ = c.next(); err != nil {
					return err
				}
			}
			if c.Len() > 0 && (bound.Len() == 0 || s.compare(c.Batch, bound.Batch)(c.To-1, bound.To-1) < 0) {
				bound = c.Span
			}
		}
		if cursors = slices.DeleteFunc(cursors, func(c *cursor) bool { return c.Len() == 0 }); len(cursors) == 0 {
			return nil
		}
		var ready []column.Span
		for _, c := range cursors {
			compare := s.compare(c.Batch, bound.Batch)
			end := c.From + sort.Search(c.Len(), func(i int) bool { return compare(c.From+i, bound.To-1) > 0 })
			ready, c.From = append(ready, column.Span{Batch: c.Batch, From: c.From, To: end}), end
		}
		if !s.emitSorted(ready, emit) {
			return nil
		}
	}
}
