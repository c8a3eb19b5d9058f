package rows

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

// ToArrow returns b as a record batch that shares its memory, which is the garbage collector's.
func ToArrow(b *column.Batch, as *arrow.Schema) arrow.RecordBatch {
	arrays := make([]arrow.Array, len(b.Cols))
	for i, v := range b.Cols {
		arrays[i] = array.MakeFromData(toArrow(v, as.Field(i).Type))
	}
	return array.NewRecordBatch(as, arrays, int64(b.Len))
}

func toArrow(v *column.Vector, as arrow.DataType) arrow.ArrayData {
	buffers := []*memory.Buffer{nil}
	nulls := bytes.Count(v.Valid, []byte{0})
	if nulls > 0 {
		buffers[0] = memory.NewBufferBytes(column.PackBits(nil, v.Valid))
	}
	if v.Offsets != nil {
		buffers = append(buffers, memory.NewBufferBytes(column.BytesOf(v.Offsets)))
	}
	var children []arrow.ArrayData
	switch v.Type.Kind {
	case schema.Boolean:
		buffers = append(buffers, memory.NewBufferBytes(column.PackBits(nil, v.Data)))
	case schema.Struct, schema.List:
		for i, f := range as.(arrow.NestedType).Fields() {
			children = append(children, toArrow(v.Children[i], f.Type))
		}
	case schema.Map:
		entries := &column.Vector{Type: &schema.Type{Kind: schema.Struct}, Len: v.Children[0].Len, Children: v.Children}
		children = append(children, toArrow(entries, as.(*arrow.MapType).Elem()))
	default:
		buffers = append(buffers, memory.NewBufferBytes(v.Data))
	}
	return array.NewData(as, v.Len, buffers, children, nulls, 0)
}
