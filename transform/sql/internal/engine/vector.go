//go:build cgo

package engine

import (
	"errors"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

// text is duckdb_string_t. A short value lies in it, padded with zeros; a long one's last 8 bytes point to it.
type text struct {
	size   uint32
	inline [12]byte
}

func (t *text) bytes() []byte {
	if int(t.size) <= len(t.inline) {
		return t.inline[:t.size]
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&t.inline[4])), t.size)
}

// span is duckdb_list_entry.
type span struct{ from, size uint64 }

func view[T any](v duck.Vector, n int) []T { return unsafe.Slice((*T)(duck.VectorGetData(v)), n) }

// validity returns the bitmap of n rows, or nil if none is null.
func validity(v duck.Vector, n int) []byte {
	if mask := duck.VectorGetValidity(v); mask != nil {
		return unsafe.Slice((*byte)(mask), (n+7)/8)
	}
	return nil
}

// narrowDecimal returns the bytes in which DuckDB holds a decimal that it keeps in fewer than our 16, or 0.
func narrowDecimal(t *schema.Type) int {
	switch {
	case t.Kind != schema.Decimal || t.Precision > 18:
		return 0
	case t.Precision > 9:
		return 8
	case t.Precision > 4:
		return 4
	}
	return 2
}

// entries returns the vectors that hold the elements of a list, or the keys and values of a map.
func entries(v duck.Vector, kind schema.Kind) []duck.Vector {
	child := duck.ListVectorGetChild(v)
	if kind == schema.List {
		return []duck.Vector{child}
	}
	return []duck.Vector{duck.StructVectorGetChild(child, 0), duck.StructVectorGetChild(child, 1)}
}

func write(dst duck.Vector, src *column.Vector) error {
	if src.Len == 0 {
		return nil
	}
	if src.FirstNull() >= 0 {
		duck.VectorEnsureValidityWritable(dst)
		mask := validity(dst, src.Len)
		for i, valid := range src.Valid {
			mask[i/8] &^= (1 - valid) << (i % 8)
		}
	}
	switch kind, narrow := src.Type.Kind, narrowDecimal(src.Type); {
	case kind == schema.Struct:
		for i := range src.Children {
			if err := write(duck.StructVectorGetChild(dst, duck.IdxT(i)), src.Member([]int{i})); err != nil {
				return err
			}
		}
	case src.Type.Nested():
		return writeLists(dst, src)
	case src.Width == 0 || kind == schema.Fixed:
		texts := view[text](dst, src.Len)
		clear(texts)
		for i := range texts {
			if src.IsNull(i) {
				continue
			}
			if value := src.At(i); len(value) <= len(texts[i].inline) {
				texts[i].size = uint32(copy(texts[i].inline[:], value))
			} else {
				duck.UnsafeVectorAssignStringElementLen(dst, duck.IdxT(i), value)
			}
		}
	case narrow > 0:
		data := view[byte](dst, src.Len*narrow)
		for i := range src.Len {
			copy(data[i*narrow:], src.At(i)[:narrow])
		}
	default:
		copy(view[byte](dst, src.Len*src.Width), src.Data)
	}
	return nil
}

func writeLists(dst duck.Vector, src *column.Vector) error {
	from, to := src.Offsets[0], src.Offsets[src.Len]
	if size := duck.IdxT(to - from); duck.ListVectorReserve(dst, size) != duck.StateSuccess || duck.ListVectorSetSize(dst, size) != duck.StateSuccess {
		return errors.New("there is no memory for the elements of a list")
	}
	spans := view[span](dst, src.Len)
	for i := range spans {
		spans[i] = span{uint64(src.Offsets[i] - from), uint64(src.Offsets[i+1] - src.Offsets[i])}
	}
	for i, child := range entries(dst, src.Type.Kind) {
		if err := write(child, src.Children[i].Slice(int(from), int(to))); err != nil {
			return err
		}
	}
	return nil
}

func readChunk(dst *column.Batch, chunk duck.DataChunk) {
	n := int(duck.DataChunkGetSize(chunk))
	for i, v := range dst.Cols {
		read(v, duck.DataChunkGetVector(chunk, duck.IdxT(i)), []span{{0, uint64(n)}})
	}
	dst.Len += n
}

// read appends some spans of src, and never looks at what lies under a null.
func read(dst *column.Vector, src duck.Vector, spans []span) {
	size := 0
	for _, s := range spans {
		size = max(size, int(s.from+s.size))
	}
	if size == 0 {
		return
	}
	mask := validity(src, size)
	isNull := func(i int) bool { return mask != nil && mask[i/8]>>(i%8)&1 == 0 }
	if dst.Type.Kind == schema.Struct {
		readStructs(dst, src, spans, isNull)
		return
	}
	appendRun, finish := reader(dst, src, size)
	for _, s := range spans {
		for from, end := int(s.from), int(s.from+s.size); from < end; {
			to := from + 1
			for to < end && isNull(to) == isNull(from) {
				to++
			}
			if isNull(from) {
				dst.AppendNulls(to - from)
			} else {
				appendRun(from, to)
				dst.Added(to - from)
			}
			from = to
		}
	}
	finish()
}

// readStructs relies on DuckDB's rule that the members of a null struct are null too.
func readStructs(dst *column.Vector, src duck.Vector, spans []span, isNull func(int) bool) {
	members := dst.Children
	dst.Children = nil // so that a null is not appended to them twice
	for _, s := range spans {
		for i := range int(s.size) {
			if isNull(int(s.from) + i) {
				dst.AppendNulls(1)
			} else {
				dst.Added(1)
			}
		}
	}
	dst.Children = members
	for i, member := range members {
		read(member, duck.StructVectorGetChild(src, duck.IdxT(i)), spans)
	}
}

// reader returns how to append the values of a run of rows that are not null, and what to call after the last.
func reader(dst *column.Vector, src duck.Vector, size int) (appendRun func(from, to int), finish func()) {
	finish = func() {}
	switch narrow := narrowDecimal(dst.Type); {
	case dst.Type.Nested():
		lists := view[span](src, size)
		var wanted []span
		appendRun = func(from, to int) {
			for _, list := range lists[from:to] {
				if dst.Offsets = append(dst.Offsets, dst.Offsets[len(dst.Offsets)-1]+int32(list.size)); list.size > 0 {
					wanted = append(wanted, list)
				}
			}
		}
		finish = func() {
			for i, child := range entries(src, dst.Type.Kind) {
				read(dst.Children[i], child, wanted)
			}
		}
	case dst.Width == 0 || dst.Type.Kind == schema.Fixed:
		texts := view[text](src, size)
		appendRun = func(from, to int) {
			for i := from; i < to; i++ {
				dst.Add(texts[i].bytes())
			}
		}
	case narrow == 2:
		appendRun = widen(dst, view[int16](src, size))
	case narrow == 4:
		appendRun = widen(dst, view[int32](src, size))
	case narrow == 8:
		appendRun = widen(dst, view[int64](src, size))
	default:
		data := view[byte](src, size*dst.Width)
		appendRun = func(from, to int) {
			copy(column.Extend(&dst.Data, (to-from)*dst.Width), data[from*dst.Width:])
		}
	}
	return appendRun, finish
}

func widen[T int16 | int32 | int64](dst *column.Vector, numbers []T) func(from, to int) {
	return func(from, to int) {
		wide := column.As[decimal128.Num](column.Extend(&dst.Data, (to-from)*dst.Width))
		for i, n := range numbers[from:to] {
			wide[i] = decimal128.FromI64(int64(n))
		}
	}
}
