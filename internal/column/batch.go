package column

import (
	"bytes"
	"sync"

	"github.com/hudi-go/hudi/schema"
)

// Batch is some rows, held by column. A column that is nil has no values yet,
// and stays nil through every operation.
type Batch struct {
	Len  int
	Cols []*Vector

	reusable []*Vector // the columns' memory, if Scatter made it for this batch alone
}

// NewBatch returns an empty batch with a vector for each field.
func NewBatch(fields []schema.Field) *Batch {
	b := &Batch{Cols: make([]*Vector, len(fields))}
	for i, f := range fields {
		b.Cols[i] = New(f.Type)
	}
	return b
}

// mapped returns a batch of n rows whose columns are f of b's.
func (b *Batch) mapped(n int, f func(*Vector) *Vector) *Batch {
	out := &Batch{Len: n, Cols: make([]*Vector, len(b.Cols))}
	for i, col := range b.Cols {
		if col != nil {
			out.Cols[i] = f(col)
		}
	}
	return out
}

// Empty returns an empty batch with b's columns.
func (b *Batch) Empty() *Batch { return b.mapped(0, func(v *Vector) *Vector { return New(v.Type) }) }

// Take returns a copy of the given rows.
func (b *Batch) Take(rows []int32) *Batch {
	return b.mapped(len(rows), func(v *Vector) *Vector { return v.Take(rows) })
}

// Slice returns a view of the rows from from up to to.
func (b *Batch) Slice(from, to int) *Batch {
	return b.mapped(to-from, func(v *Vector) *Vector { return v.Slice(from, to) })
}

// Append appends a span's rows.
func (b *Batch) Append(s Span) {
	b.Len += s.Len()
	for i, col := range b.Cols {
		if col != nil {
			col.AppendRange(s.Batch.Cols[i], s.From, s.To)
		}
	}
}

// Field returns the column, or the member of a struct column, at a path of positions.
func (b *Batch) Field(path []int) *Vector {
	if b.Cols[path[0]] == nil {
		return nil
	}
	return b.Cols[path[0]].Member(path[1:])
}

// All returns the span of all of b's rows.
func (b *Batch) All() Span { return Span{b, 0, b.Len} }

// Span is consecutive rows of a batch.
type Span struct {
	Batch    *Batch
	From, To int
}

// Len returns the number of rows.
func (s Span) Len() int { return s.To - s.From }

// Size returns the bytes that the rows take.
func (s Span) Size() int {
	size := 0
	for _, col := range s.Batch.Cols {
		if col != nil {
			size += col.Size(s.From, s.To)
		}
	}
	return size
}

// Rows returns the total length of some spans.
func Rows(spans []Span) int {
	n := 0
	for _, s := range spans {
		n += s.Len()
	}
	return n
}

// Concat joins one or more spans. It copies nothing if there is only one.
func Concat(spans []Span) *Batch {
	if len(spans) == 1 {
		return spans[0].Batch.Slice(spans[0].From, spans[0].To)
	}
	out := spans[0].Batch.Empty()
	for c, col := range out.Cols {
		if col == nil || col.Type.Nested() {
			continue
		}
		bytes := 0
		for _, s := range spans {
			bytes += len(s.Batch.Cols[c].Bytes(s.From, s.To))
		}
		col.grow(Rows(spans), bytes)
	}
	for _, s := range spans {
		out.Append(s)
	}
	return out
}

// Sequence returns the row numbers from 0 up to n.
func Sequence(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// GroupBy orders rows by their group number, keeping their order within each
// group. Group g is rows[starts[g]:starts[g+1]].
func GroupBy(groupOf []int32, groups int) (rows, starts []int32) {
	rows = make([]int32, len(groupOf))
	return rows, groupInto(rows, groupOf, groups)
}

func groupInto(rows, groupOf []int32, groups int) (starts []int32) {
	starts = make([]int32, groups+2)
	for _, g := range groupOf {
		starts[g+2]++
	}
	for g := 2; g < len(starts); g++ {
		starts[g] += starts[g-1]
	}
	for row, g := range groupOf {
		rows[starts[g+1]] = int32(row)
		starts[g+1]++
	}
	return starts[:groups+1]
}

// Gather returns the elements of s at the given positions.
func Gather[T any](s []T, positions []int32) []T {
	out := make([]T, len(positions))
	gather(out, s, positions)
	return out
}

// Where returns the numbers below n that keep accepts.
func Where(n int, keep func(i int) bool) []int32 {
	rows := make([]int32, 0, n)
	for i := range n {
		if keep(i) {
			rows = append(rows, int32(i))
		}
	}
	return rows
}

// Repeat returns a string vector with the same value in n rows.
func Repeat(t *schema.Type, value string, n int) *Vector {
	v := &Vector{Type: t, Len: n, Values: Values{Data: bytes.Repeat(View(value), n), Offsets: make([]int32, n+1)}}
	for i := range v.Offsets {
		v.Offsets[i] = int32(i * len(value))
	}
	return v
}

// LargeGroup is the average size from which the groups of a Scatter are large.
const LargeGroup = 128

// Scatter copies the rows into a span for each group. Large groups get a batch
// of their own, so that keeping one does not keep the memory of all.
func (b *Batch) Scatter(groupOf []int32, groups int) []Span {
	scratch := rowLists.Get().(*[]int32)
	defer rowLists.Put(scratch)
	*scratch = (*scratch)[:0]
	rows := Extend(scratch, b.Len)
	starts := groupInto(rows, groupOf, groups)
	spans := make([]Span, groups)
	if b.Len < LargeGroup*groups {
		all := b.Take(rows)
		for g := range spans {
			spans[g] = Span{all, int(starts[g]), int(starts[g+1])}
		}
		return spans
	}
	for g := range spans {
		piece := recycled.Get().(*Batch)
		if piece.Len = int(starts[g+1] - starts[g]); len(piece.Cols) != len(b.Cols) {
			piece.Cols, piece.reusable = make([]*Vector, len(b.Cols)), make([]*Vector, len(b.Cols))
		}
		spans[g] = piece.All()
	}
	// Column by column, so that each stays in the processor's cache.
	for c, col := range b.Cols {
		for g, span := range spans {
			if span.Batch.Cols[c] = nil; col == nil {
				continue
			}
			own, taken := span.Batch.reusable, rows[starts[g]:starts[g+1]]
			if own[c] == nil || own[c].Type != col.Type {
				own[c] = col.withRoomFor(len(taken) + len(taken)/8) // so that later pieces fit too
			}
			own[c].Reset()
			own[c].AppendTaken(col, taken)
			span.Batch.Cols[c] = own[c]
		}
	}
	return spans
}

var (
	recycled = sync.Pool{New: func() any { return new(Batch) }}
	rowLists = sync.Pool{New: func() any { return new([]int32) }}
)

// Recycle says that the span's rows will not be read again. If it is all of a batch that Scatter made, a later call reuses the memory.
func (s Span) Recycle() {
	if s.Batch.reusable != nil && s.Len() == s.Batch.Len {
		recycled.Put(s.Batch)
	}
}
