package spool

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"os"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

// spillFile holds vectors' buffers as they are in memory.
type spillFile struct {
	dir   string
	file  *os.File
	out   *bufio.Writer
	size  int64
	types []*schema.Type // of the last segment, for the next to share
}

// segment is one span in the file.
type segment struct {
	offset, size int64
	rows         int
	types        []*schema.Type // nil for a column that is nil
}

func (f *spillFile) write(span column.Span) (_ segment, err error) {
	if f.file == nil {
		if f.file, err = os.CreateTemp(f.dir, "hudi-spill-"); err != nil {
			return segment{}, fmt.Errorf("the rows exceed the memory budget, and cannot spill to disk: %w", err)
		}
		_ = os.Remove(f.file.Name()) // so that a crash leaves nothing; Windows refuses until it is closed
		f.out = bufio.NewWriterSize(f.file, 256<<10)
	}
	types, start := make([]*schema.Type, len(span.Batch.Cols)), f.size
	for i, v := range span.Batch.Cols {
		if v != nil {
			types[i] = v.Type
			f.writeVector(v.Slice(span.From, span.To))
		}
	}
	if !slices.Equal(types, f.types) {
		f.types = types
	}
	return segment{start, f.size - start, span.Len(), f.types}, nil
}

const alignment = 8

// writeBuffer leaves any error for flush.
func (f *spillFile) writeBuffer(data []byte) {
	var zeros [alignment]byte
	padding := zeros[:-len(data)&(alignment-1)]
	_, _ = f.out.Write(binary.LittleEndian.AppendUint64(f.out.AvailableBuffer(), uint64(len(data))))
	_, _ = f.out.Write(data)
	_, _ = f.out.Write(padding)
	f.size += int64(8 + len(data) + len(padding))
}

func (f *spillFile) writeVector(v *column.Vector) {
	f.writeBuffer(v.Valid)
	from, to := 0, v.Len
	if v.Offsets != nil {
		f.writeBuffer(column.BytesOf(v.Offsets))
		from, to = int(v.Offsets[0]), int(v.Offsets[v.Len])
	}
	if !v.Type.Nested() {
		f.writeBuffer(v.Bytes(0, v.Len))
	}
	for _, child := range v.Children {
		f.writeVector(child.Slice(from, to))
	}
}

func (f *spillFile) flush() error {
	if f.out == nil {
		return nil
	}
	if err := f.out.Flush(); err != nil {
		return fmt.Errorf("spilling rows to disk: %w", err)
	}
	return nil
}

func (f *spillFile) read(s segment) (column.Span, error) {
	data := make(buffers, s.size)
	if _, err := f.file.ReadAt(data, s.offset); err != nil {
		return column.Span{}, fmt.Errorf("reading spilled rows: %w", err)
	}
	b := &column.Batch{Len: s.rows, Cols: make([]*column.Vector, len(s.types))}
	for i, t := range s.types {
		if t != nil {
			b.Cols[i] = data.vector(t, s.rows)
		}
	}
	return b.All(), nil
}

// buffers is what remains of a segment.
type buffers []byte

func (b *buffers) next() []byte {
	size := int(binary.LittleEndian.Uint64(*b))
	data := (*b)[8 : 8+size : 8+size]
	*b = (*b)[8+size+(-size&(alignment-1)):]
	return data
}

func (b *buffers) vector(t *schema.Type, rows int) *column.Vector {
	v := &column.Vector{Type: t, Len: rows, Values: column.Values{Width: column.WidthOf(t)}}
	if valid := b.next(); len(valid) > 0 {
		v.Valid = valid
	}
	if v.Width == 0 && t.Kind != schema.Struct {
		v.Offsets = column.As[int32](b.next())
		for i, first := 0, v.Offsets[0]; i < len(v.Offsets); i++ {
			v.Offsets[i] -= first
		}
		rows = int(v.Offsets[rows])
	}
	if !t.Nested() {
		v.Data = b.next()
	}
	for _, child := range column.ChildTypes(t) {
		v.Children = append(v.Children, b.vector(child, rows))
	}
	return v
}

func (f *spillFile) close() {
	if f.file != nil {
		_ = f.file.Close() // nothing in it is wanted
		_ = os.Remove(f.file.Name())
	}
}
