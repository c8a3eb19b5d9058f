package rows

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
)

// Arrow is a source of Arrow record batches.
type Arrow struct {
	Batches iter.Seq2[arrow.RecordBatch, error]
	// Stable says that every batch stays valid until the write returns.
	// Otherwise each is copied before the next is asked for.
	Stable bool
	stop   func()
}

// DeclaredSchema implements [Typed], by looking at the first batch.
func (a *Arrow) DeclaredSchema(context.Context) (*schema.Schema, error) {
	next, stop := iter.Pull2(a.Batches)
	first, err, ok := next()
	a.stop, a.Batches = stop, func(yield func(arrow.RecordBatch, error) bool) {
		for record, err, ok := first, err, ok; ok && yield(record, err); record, err, ok = next() {
		}
	}
	if err != nil || first == nil {
		return nil, err
	}
	return schema.FromArrow(first.Schema())
}

// Close ends the iteration that DeclaredSchema began.
func (a *Arrow) Close() {
	if a.stop != nil {
		a.stop()
	}
}

// Chunks implements [Source].
func (a *Arrow) Chunks(_ context.Context, want Want) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		for record, err := range a.Batches {
			if err == nil && record == nil {
				err = errs.New(errs.Invalid, "an Arrow record batch is nil")
			}
			if err != nil {
				yield(nil, err)
				return
			}
			total := int(record.NumRows())
			for from := 0; from < total; from += ChunkRows {
				chunk := Chunk(func() (*Input, error) { return a.convert(record, from, min(from+ChunkRows, total), want) })
				if !a.Stable {
					chunk = Ready(chunk())
				}
				if !yield(chunk, nil) {
					return
				}
			}
		}
	}
}

// FromArrow views some rows of a record batch as columns of the nearest types.
func FromArrow(record arrow.RecordBatch, from, to int) (*column.Batch, []schema.Field, error) {
	return someFromArrow(record, from, to, func(string) bool { return true })
}

func someFromArrow(record arrow.RecordBatch, from, to int, wanted func(name string) bool) (batch *column.Batch, fields []schema.Field, _ error) {
	batch = &column.Batch{Len: to - from}
	for i, values := range record.Columns() {
		if name := record.ColumnName(i); wanted(name) {
			v, err := fromArrow(values, from, to)
			if err != nil {
				return nil, nil, errs.InField(name, err)
			}
			batch.Cols, fields = append(batch.Cols, v), append(fields, schema.Field{Name: name, Type: v.Type})
		}
	}
	return batch, fields, nil
}

func (a *Arrow) convert(record arrow.RecordBatch, from, to int, want Want) (*Input, error) {
	batch, fields, err := someFromArrow(record, from, to, func(name string) bool { return !want.IgnoreOthers || want.Row.FieldIndex(name) >= 0 })
	if err != nil {
		return nil, err
	}
	if !a.Stable {
		own := batch.Empty()
		own.Append(batch.All())
		batch = own
	}
	in, err := Adapt(batch, fields, want)
	if err != nil {
		return nil, err
	}
	in.Borrowed = a.Stable
	return in, nil
}

// fromArrow views some rows of an array as a vector of the nearest type. It
// copies only what Arrow lays out in another way.
func fromArrow(values arrow.Array, from, to int) (*column.Vector, error) {
	switch a := values.(type) {
	case array.ExtensionArray:
		return fromArrow(a.Storage(), from, to)
	case *array.Dictionary:
		return fromDictionary(a, from, to)
	case *array.Null:
		return column.Nulls(&schema.Type{Kind: schema.String}, to-from), nil
	}
	v := &column.Vector{Len: to - from}
	data := values.Data()
	if bitmap := values.NullBitmapBytes(); len(bitmap) > 0 && bitutil.CountSetBits(bitmap, data.Offset()+from, v.Len) < v.Len {
		v.Valid = make([]byte, v.Len)
		column.UnpackBits(v.Valid, bitmap, data.Offset()+from)
	}
	switch a := values.(type) {
	case *array.Struct:
		return v, fromStruct(v, a, from, to)
	case array.ListLike:
		return v, fromList(v, a, from)
	}
	natural, err := schema.FromArrow(arrow.NewSchema([]arrow.Field{{Name: "value", Type: values.DataType()}}, nil))
	if err != nil {
		return nil, err
	}
	v.Type = natural.Fields()[0].Type
	switch t := values.DataType().(type) {
	case *arrow.TimestampType:
		v.Type.Unit = map[arrow.TimeUnit]schema.Unit{arrow.Millisecond: schema.Millis, arrow.Nanosecond: schema.Nanos}[t.Unit]
	case *arrow.FixedSizeBinaryType:
		v.Type.Kind, v.Type.Size = schema.Fixed, t.ByteWidth
	}
	if v.Len == 0 {
		return column.New(v.Type), nil
	}
	if !sharesLayout(values.DataType()) {
		return copyScalars(v.Type, values, from, to)
	}
	from, to = from+data.Offset(), to+data.Offset()
	if v.Width = column.WidthOf(v.Type); v.Type.Kind == schema.Boolean {
		v.Data = make([]byte, v.Len)
		column.UnpackBits(v.Data, data.Buffers()[1].Bytes(), from)
	} else if v.Width > 0 {
		v.Data = data.Buffers()[1].Bytes()[from*v.Width : to*v.Width]
	} else if v.Offsets = column.As[int32](data.Buffers()[1].Bytes())[from : to+1]; data.Buffers()[2] != nil {
		v.Data = data.Buffers()[2].Bytes()
	}
	return v, nil
}

func sharesLayout(t arrow.DataType) bool {
	switch t.ID() {
	case arrow.BOOL, arrow.INT32, arrow.INT64, arrow.FLOAT32, arrow.FLOAT64, arrow.STRING, arrow.BINARY,
		arrow.FIXED_SIZE_BINARY, arrow.DECIMAL128, arrow.DATE32:
		return true
	case arrow.TIMESTAMP:
		return t.(*arrow.TimestampType).Unit != arrow.Second
	}
	return false
}

func copyScalars(t *schema.Type, values arrow.Array, from, to int) (*column.Vector, error) {
	v := column.New(t)
	for i := from; i < to; i++ {
		if values.IsNull(i) {
			v.AppendNulls(1)
		} else if err := appendArrowScalar(v, values, i); err != nil {
			return nil, errs.AtRow(i-from, err)
		}
	}
	return v, nil
}

func appendArrowScalar(v *column.Vector, values arrow.Array, i int) error {
	switch a := values.(type) {
	case interface{ Value(int) string }:
		return v.AppendString(a.Value(i))
	case interface{ Value(int) []byte }:
		return v.AppendBytes(a.Value(i))
	case *array.Int8, *array.Int16, *array.Uint8, *array.Uint16, *array.Uint32, *array.Uint64:
		return v.AppendText(a.ValueStr(i))
	case *array.Date64:
		return v.AppendTime(a.Value(i).ToTime())
	case *array.Timestamp:
		return v.AppendTime(a.Value(i).ToTime(arrow.Second))
	case *array.Time32:
		return v.AppendInt(int64(a.Value(i)) * int64(a.DataType().(*arrow.Time32Type).Unit.Multiplier()) / 1e3)
	case *array.Time64:
		return v.AppendInt(int64(a.Value(i)) * int64(a.DataType().(*arrow.Time64Type).Unit.Multiplier()) / 1e3)
	case *array.Decimal32:
		return v.AppendText(fmt.Sprintf("%de-%d", a.Value(i), v.Type.Scale))
	case *array.Decimal64:
		return v.AppendText(fmt.Sprintf("%de-%d", a.Value(i), v.Type.Scale))
	case *array.Decimal256:
		return v.AppendText(fmt.Sprintf("%de-%d", a.Value(i).BigInt(), v.Type.Scale))
	}
	return errs.New(errs.Unsupported, "a table cannot hold Arrow's %v", values.DataType())
}

func fromDictionary(a *array.Dictionary, from, to int) (*column.Vector, error) {
	entries, err := fromArrow(a.Dictionary(), 0, a.Dictionary().Len())
	if err != nil {
		return nil, err
	}
	v := column.New(entries.Type)
	for i := from; i < to; i++ {
		if a.IsNull(i) {
			v.AppendNulls(1)
			continue
		}
		at := a.GetValueIndex(i)
		if at < 0 || at >= entries.Len {
			return nil, errs.AtRow(i-from, errors.New("the index is outside the Arrow dictionary"))
		}
		v.AppendRange(entries, at, at+1)
	}
	return v, nil
}

func fromStruct(v *column.Vector, a *array.Struct, from, to int) error {
	v.Type = &schema.Type{Kind: schema.Struct}
	for i, f := range a.DataType().(*arrow.StructType).Fields() {
		member, err := fromArrow(a.Field(i), from, to)
		if err != nil {
			return errs.InField(f.Name, err)
		}
		v.Children = append(v.Children, member)
		v.Type.Fields = append(v.Type.Fields, schema.Field{Name: f.Name, Type: member.Type})
	}
	return nil
}

// fromList takes lists and maps of every layout, whose elements need not be in row order.
func fromList(v *column.Vector, a array.ListLike, from int) error {
	var positions []int32
	lowest, highest := int64(math.MaxInt64), int64(0)
	for i := range v.Len {
		if start, end := a.ValueOffsets(from + i); start < end && !v.IsNull(i) {
			lowest, highest = min(lowest, start), max(highest, end)
		}
	}
	if lowest = min(lowest, highest); highest-lowest > math.MaxInt32 {
		return errors.New("the lists of one batch hold more than 2^31 elements")
	}
	inOrder := true
	v.Offsets = make([]int32, v.Len+1)
	for i := range v.Len {
		for at, end := a.ValueOffsets(from + i); at < end && !v.IsNull(i); at++ {
			inOrder = inOrder && int(at-lowest) == len(positions)
			positions = append(positions, int32(at-lowest))
		}
		v.Offsets[i+1] = int32(len(positions))
	}
	elements, err := fromArrow(a.ListValues(), int(lowest), int(highest))
	if err != nil {
		return err
	}
	if !inOrder {
		elements = elements.Take(positions)
	}
	if a.DataType().ID() != arrow.MAP {
		v.Type, v.Children = &schema.Type{Kind: schema.List, Elem: elements.Type}, []*column.Vector{elements}
		return nil
	}
	if keys := elements.Children[0]; keys.Type.Kind != schema.String {
		return fmt.Errorf("map keys must be strings, not %v", keys.Type)
	}
	v.Type, v.Children = &schema.Type{Kind: schema.Map, Elem: elements.Children[1].Type}, elements.Children
	return nil
}
