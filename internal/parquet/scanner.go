package parquet

import (
	"fmt"
	"iter"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
)

// Selection says what to read from one row group.
type Selection struct {
	Group   int
	Columns []int   // top-level fields
	Ranges  []Range // ascending, disjoint and not empty
	// Reuse lets each batch overwrite the one before.
	Reuse bool
}

// AllRows returns the ranges that select a whole row group.
func (f *Footer) AllRows(group int) []Range {
	if f.GroupRows(group) == 0 {
		return nil
	}
	return []Range{{0, f.GroupRows(group)}}
}

// A batch has at most this many rows, and about this many bytes.
const (
	batchRows  = 16 << 10
	batchBytes = 4 << 20
)

// Read yields the selected rows in order. The columns have the file's own types.
func (f File) Read(selection Selection) iter.Seq2[*column.Batch, error] {
	return func(yield func(*column.Batch, error) bool) {
		s := scanner{file: f, Selection: selection}
		s.Ranges = slices.Clone(s.Ranges)
		defer s.close()
		for len(s.Ranges) > 0 {
			if batch, err := s.next(); !yield(batch, err) || err != nil {
				return
			}
		}
	}
}

type scanner struct {
	Selection
	file      File
	readers   []*chunkReader
	decoded   []leafRows // by leaf index
	batchRows int
}

func (s *scanner) open() error {
	s.decoded = make([]leafRows, len(s.file.tree.leaves))
	for _, field := range s.Columns {
		for _, l := range s.file.tree.root.children[field].leaves {
			r, err := s.file.openChunk(s.Group, l, s.Ranges)
			if err != nil {
				return err
			}
			s.readers = append(s.readers, r)
		}
	}
	if err := readTogether(s.readers); err != nil {
		return err
	}
	rowBytes := 1
	for _, r := range s.readers {
		if err := r.seek(s.Ranges[0].From); err != nil {
			return fmt.Errorf("column %s: %w", r.leaf.name(), err)
		}
		rowBytes += r.valueSize() * r.current.slots / r.current.rows
	}
	// A power of two, so that batches tend to end where pages do.
	for s.batchRows = batchRows; s.batchRows > 1 && s.batchRows*rowBytes > batchBytes; {
		s.batchRows /= 2
	}
	return nil
}

func (s *scanner) close() {
	for _, r := range s.readers {
		r.close()
	}
}

// take removes the ranges of the next batch.
func (s *scanner) take() (taken []Range, rows int) {
	taken = make([]Range, 0, min(len(s.Ranges), s.batchRows))
	for len(s.Ranges) > 0 && rows < s.batchRows {
		first := &s.Ranges[0]
		n := min(first.To-first.From, s.batchRows-rows)
		taken, rows = append(taken, Range{first.From, first.From + n}), rows+n
		if first.From += n; first.From == first.To {
			s.Ranges = s.Ranges[1:]
		}
	}
	return taken, rows
}

func (s *scanner) next() (_ *column.Batch, err error) {
	defer s.file.explain(&err)
	if s.decoded == nil {
		if err := s.open(); err != nil {
			return nil, err
		}
	}
	ranges, rows := s.take()
	for _, r := range s.readers {
		out := &s.decoded[r.leaf.index]
		if !s.Reuse || out.Data == nil {
			*out = leafRows{Values: column.Values{Data: make([]byte, 0, rows*r.valueSize()+column.Slack)}}
			if r.leaf.width == 0 {
				out.Offsets = make([]int32, 0, rows+1)
			}
		}
		out.reset()
		out.Clear(r.leaf.width)
		for _, some := range ranges {
			if err := r.read(out, some); err != nil {
				return nil, fmt.Errorf("column %s: %w", r.leaf.name(), err)
			}
		}
	}
	batch := &column.Batch{Len: rows, Cols: make([]*column.Vector, len(s.Columns))}
	for i, field := range s.Columns {
		if batch.Cols[i], err = s.file.tree.root.children[field].assemble(s.decoded, rows); err != nil {
			return nil, err
		}
	}
	return batch, nil
}
