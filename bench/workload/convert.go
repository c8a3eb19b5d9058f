package workload

import (
	"fmt"
	"reflect"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// batchRows is the most rows in a generated record batch.
const batchRows = 1 << 16

// batchBuilder turns structs and maps into Arrow. It shares no code with the
// library's own conversions, which it is used to check.
type batchBuilder struct{ *array.RecordBuilder }

func newBatchBuilder(s *arrow.Schema) batchBuilder {
	return batchBuilder{array.NewRecordBuilder(memory.DefaultAllocator, s)}
}

// add appends a struct or a map, or what a pointer to one points at.
func (b batchBuilder) add(row any) {
	v := reflect.Indirect(reflect.ValueOf(row))
	for i, column := range b.Fields() {
		appendValue(column, member(v, i, b.Schema().Field(i).Name))
	}
}

func appendValue(builder array.Builder, v reflect.Value) {
	v, ok := present(v)
	if !ok {
		builder.AppendNull()
		return
	}
	switch b := builder.(type) {
	case *array.BooleanBuilder:
		b.Append(v.Bool())
	case *array.Int32Builder:
		b.Append(int32(v.Int()))
	case *array.Int64Builder:
		b.Append(v.Int())
	case *array.Float64Builder:
		b.Append(v.Float())
	case *array.StringBuilder:
		b.Append(v.String())
	case *array.TimestampBuilder:
		b.AppendTime(v.Interface().(time.Time))
	case *array.ListBuilder:
		b.Append(true)
		for i := range v.Len() {
			appendValue(b.ValueBuilder(), v.Index(i))
		}
	case *array.StructBuilder:
		b.Append(true)
		for i, field := range b.Type().(*arrow.StructType).Fields() {
			appendValue(b.FieldBuilder(i), member(v, i, field.Name))
		}
	default: // a decimal
		if err := b.AppendValueFromString(v.String()); err != nil {
			panic(fmt.Sprintf("workload: %v is not a %s: %v", v, b.Type(), err))
		}
	}
}

// plain returns a value with maps for its structs, []any for its slices, and no pointers.
func plain(v reflect.Value, t arrow.DataType) any {
	v, ok := present(v)
	if !ok {
		return nil
	}
	switch t := t.(type) {
	case *arrow.StructType:
		members := make(map[string]any, t.NumFields())
		for i := range t.NumFields() {
			field := t.Field(i)
			members[field.Name] = plain(member(v, i, field.Name), field.Type)
		}
		return members
	case *arrow.ListType:
		elements := make([]any, v.Len())
		for i := range elements {
			elements[i] = plain(v.Index(i), t.Elem())
		}
		return elements
	}
	return v.Interface()
}

// present returns what a pointer or an interface holds, and whether that is not null.
func present(v reflect.Value) (reflect.Value, bool) {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return v, v.IsValid() && (v.Kind() != reflect.Slice || !v.IsNil())
}

// member returns a column of a map by name, or of a struct by position, where
// the fields of a struct that is embedded first count as its own.
func member(row reflect.Value, position int, name string) reflect.Value {
	if row.Kind() == reflect.Map {
		return row.MapIndex(reflect.ValueOf(name))
	}
	first := row.Field(0)
	if first.Kind() != reflect.Struct || !row.Type().Field(0).Anonymous {
		return row.Field(position)
	}
	if position < first.NumField() {
		return first.Field(position)
	}
	return row.Field(position - first.NumField() + 1)
}
