// Package column is the one in-memory form of rows. A Vector has Arrow's
// memory layout, so values cross to and from Arrow without a copy, except that
// validity and booleans take a byte a row, as Parquet's levels do.
package column

import (
	"bytes"
	"slices"

	"github.com/hudi-go/hudi/schema"
)

// Vector holds one column of a batch. It may be appended to only by the code
// that made it with New; once shared, it is immutable.
//
// A null row still takes a place in Values, and in a struct's Children, with
// any content. A list or map uses Offsets to index its Children: the elements,
// or the keys and the values.
type Vector struct {
	Type  *schema.Type
	Len   int
	Valid []byte // 1 or 0 for each row; nil if no row is null
	Values
	Children []*Vector
}

// MapKey is the type of every map's keys.
var MapKey = &schema.Type{Kind: schema.String}

// WidthOf returns the bytes that one value of t takes, or 0 if that varies.
func WidthOf(t *schema.Type) int {
	switch t.Kind {
	case schema.Boolean:
		return 1
	case schema.Int, schema.Float, schema.Date:
		return 4
	case schema.Long, schema.Double, schema.Timestamp:
		return 8
	case schema.Time:
		if t.Unit == schema.Millis {
			return 4
		}
		return 8
	case schema.Decimal:
		return 16
	case schema.Fixed:
		return t.Size
	default:
		return 0
	}
}

// ChildTypes returns the types of the Children of a vector of type t.
func ChildTypes(t *schema.Type) []*schema.Type {
	switch t.Kind {
	case schema.List:
		return []*schema.Type{t.Elem}
	case schema.Map:
		return []*schema.Type{MapKey, t.Elem}
	}
	types := make([]*schema.Type, len(t.Fields))
	for i, f := range t.Fields {
		types[i] = f.Type
	}
	return types
}

// New returns an empty vector.
func New(t *schema.Type) *Vector {
	v := &Vector{Type: t}
	if t.Kind != schema.Struct {
		v.Clear(WidthOf(t))
	}
	for _, child := range ChildTypes(t) {
		v.Children = append(v.Children, New(child))
	}
	return v
}

// Nulls returns a vector of n nulls.
func Nulls(t *schema.Type, n int) *Vector {
	v := New(t)
	v.AppendNulls(n)
	return v
}

// Reset empties v and keeps its memory.
func (v *Vector) Reset() {
	v.Len, v.Valid = 0, nil
	if v.Type.Kind != schema.Struct {
		v.Clear(v.Width)
	}
	for _, child := range v.Children {
		child.Reset()
	}
}

// Truncate keeps the first n rows, and drops what a failed append left after them.
func (v *Vector) Truncate(n int) {
	if v.Len = n; v.Valid != nil {
		v.Valid = v.Valid[:n]
	}
	switch {
	case v.Type.Kind == schema.Struct:
	case v.Width > 0:
		v.Data = v.Data[:n*v.Width]
	case v.Type.Nested():
		v.Offsets, n = v.Offsets[:n+1], int(v.Offsets[n])
	default:
		v.Offsets, v.Data = v.Offsets[:n+1], v.Data[:v.Offsets[n]]
	}
	for _, child := range v.Children {
		child.Truncate(n)
	}
}

// IsNull reports whether row i is null.
func (v *Vector) IsNull(i int) bool { return v.Valid != nil && v.Valid[i] == 0 }

// FirstNull returns the first row that is null, or -1.
func (v *Vector) FirstNull() int { return bytes.IndexByte(v.Valid, 0) }

// Added counts n rows, not null, whose values the caller has just appended.
func (v *Vector) Added(n int) {
	v.Len += n
	if v.Valid != nil {
		Fill(Extend(&v.Valid, n), 1)
	}
}

// EndList counts a list or map row whose elements the caller has just appended to Children.
func (v *Vector) EndList() {
	v.Offsets = append(v.Offsets, int32(v.Children[0].Len))
	v.Added(1)
}

// AppendNulls appends n null rows.
func (v *Vector) AppendNulls(n int) {
	clear(v.extendValid(n))
	v.Len += n
	switch {
	case v.Type.Kind == schema.Struct:
		for _, child := range v.Children {
			child.AppendNulls(n)
		}
	case v.Width > 0:
		clear(Extend(&v.Data, n*v.Width))
	default:
		end := v.Offsets[len(v.Offsets)-1]
		Fill(Extend(&v.Offsets, n), end)
	}
}

func (v *Vector) extendValid(n int) []byte {
	if v.Valid == nil {
		Fill(Extend(&v.Valid, v.Len), 1)
	}
	return Extend(&v.Valid, n)
}

// Fill sets every element of s to value.
func Fill[T any](s []T, value T) {
	const unrolled = 16
	for i := range min(len(s), unrolled) {
		s[i] = value
	}
	for done := unrolled; done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}

// AppendRange appends src's rows from from up to to.
func (v *Vector) AppendRange(src *Vector, from, to int) {
	if src.Valid != nil {
		copy(v.extendValid(to-from), src.Valid[from:to])
		v.Len += to - from
	} else {
		v.Added(to - from)
	}
	switch v.Type.Kind {
	case schema.Struct:
	case schema.List, schema.Map:
		appendOffsets(&v.Offsets, src.Offsets[from:to+1])
		from, to = int(src.Offsets[from]), int(src.Offsets[to])
	default:
		v.AddRange(&src.Values, from, to)
	}
	for i, child := range v.Children {
		child.AppendRange(src.Children[i], from, to)
	}
}

// AppendTaken appends the given rows of src.
func (v *Vector) AppendTaken(src *Vector, rows []int32) {
	if src.Valid != nil {
		gather(v.extendValid(len(rows)), src.Valid, rows)
		v.Len += len(rows)
	} else {
		v.Added(len(rows))
	}
	switch v.Type.Kind {
	case schema.Struct:
	case schema.List, schema.Map:
		var elements []int32
		before := v.Offsets[len(v.Offsets)-1]
		ends := Extend(&v.Offsets, len(rows))
		for i, row := range rows {
			for e := src.Offsets[row]; e < src.Offsets[row+1]; e++ {
				elements = append(elements, e)
			}
			ends[i] = before + int32(len(elements))
		}
		rows = elements
	default:
		v.AddTaken(&src.Values, rows)
	}
	for i, child := range v.Children {
		child.AppendTaken(src.Children[i], rows)
	}
}

// withRoomFor returns an empty vector that can take about n rows like v's.
func (v *Vector) withRoomFor(n int) *Vector {
	out := New(v.Type)
	if !v.Type.Nested() && v.Len > 0 {
		out.grow(n, len(v.Bytes(0, v.Len))*n/v.Len)
	}
	return out
}

func (v *Vector) grow(rows, bytes int) {
	if v.Data = Grow(v.Data, bytes+Slack); v.Offsets != nil {
		v.Offsets = Grow(v.Offsets, rows)
	}
}

// Take returns a copy of the given rows.
func (v *Vector) Take(rows []int32) *Vector {
	out := New(v.Type)
	out.AppendTaken(v, rows)
	return out
}

// Slice returns a view of the rows from from up to to.
func (v *Vector) Slice(from, to int) *Vector {
	if from == 0 && to == v.Len {
		return v
	}
	out := &Vector{Type: v.Type, Len: to - from, Children: v.Children}
	if v.Valid != nil {
		out.Valid = v.Valid[from:to]
	}
	if v.Type.Kind != schema.Struct {
		out.Values = v.Range(from, to)
		return out
	}
	out.Children = make([]*Vector, len(v.Children))
	for i, child := range v.Children {
		out.Children[i] = child.Slice(from, to)
	}
	return out
}

// Member returns the field at a path of positions inside a struct. Its rows
// are null wherever an enclosing struct is.
func (v *Vector) Member(path []int) *Vector {
	for _, i := range path {
		child := *v.Children[i]
		if v.Valid != nil {
			valid := slices.Clone(v.Valid)
			for row, ok := range child.Valid {
				valid[row] &= ok
			}
			child.Valid = valid
		}
		v = &child
	}
	return v
}

// Size returns the bytes that the rows from from up to to take.
func (v *Vector) Size(from, to int) int {
	size := 0
	switch v.Type.Kind {
	case schema.Struct:
	case schema.List, schema.Map:
		size = 4 * (to - from)
		from, to = int(v.Offsets[from]), int(v.Offsets[to])
	default:
		if size = len(v.Bytes(from, to)); v.Width == 0 {
			size += 4 * (to - from)
		}
	}
	for _, child := range v.Children {
		size += child.Size(from, to)
	}
	return size
}

// Reserve makes room for v to reach total rows like those it has.
func (v *Vector) Reserve(total int) {
	if v.Len == 0 || total <= v.Len {
		return
	}
	more := float64(total-v.Len) / float64(v.Len)
	if v.Width == 0 {
		more *= 1.1
	}
	v.grow(total-v.Len, int(more*float64(len(v.Data))))
	for _, child := range v.Children {
		child.Reserve(child.Len * total / v.Len)
	}
}
