package rows

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/tags"
	"github.com/hudi-go/hudi/schema"
)

// ErrUnknownField is the fault of an input that has a field which the table lacks.
var ErrUnknownField = errs.New(errs.SchemaMismatch, "the table has no such field")

var errFieldTwice = errors.New("the field is given twice, in different letter case")

// AppendValue appends a Go value whose type is known only at run time.
func AppendValue(v *column.Vector, value any) error {
	switch x := value.(type) {
	case nil:
		v.AppendNulls(1)
		return nil
	case string:
		return v.AppendString(x)
	case int:
		return v.AppendInt(int64(x))
	case int64:
		return v.AppendInt(x)
	case int32:
		return v.AppendInt(int64(x))
	case float64:
		return v.AppendFloat(x, 64)
	case bool:
		return v.AppendBool(x)
	case time.Time:
		return v.AppendTime(x)
	case time.Duration:
		return v.AppendDuration(x)
	case json.Number:
		return AppendNumber(v, string(x))
	case map[string]any:
		if x != nil && v.Type.Kind == schema.Struct {
			return appendMembers(v, x)
		}
	}
	return appendReflected(v, reflect.ValueOf(value))
}

// AppendNumber appends a JSON number exactly. For a date, time or timestamp it
// is the stored count of days or units.
func AppendNumber(v *column.Vector, text string) error {
	switch v.Type.Kind {
	case schema.Int, schema.Long, schema.Float, schema.Double, schema.Decimal:
		return v.AppendText(text)
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return fmt.Errorf("the number %s does not fit %v", column.Quote(text), v.Type)
	}
	return v.AppendInt(n)
}

func appendMembers(v *column.Vector, members map[string]any) error {
	fields := v.Type.Fields
	found := 0
	for i, f := range fields {
		if value, ok := members[f.Name]; ok {
			found++
			if err := AppendValue(v.Children[i], value); err != nil {
				return errs.InField(f.Name, err)
			}
		}
	}
	if found < len(members) {
		if err := appendOtherMembers(v, members); err != nil {
			return err
		}
	}
	for i, child := range v.Children {
		if child.Len == v.Len {
			if err := AppendDefault(child, fields[i]); err != nil {
				return errs.InField(fields[i].Name, err)
			}
		}
	}
	v.Added(1)
	return nil
}

// appendOtherMembers deals with the keys that are not spelt exactly like a field.
func appendOtherMembers(v *column.Vector, members map[string]any) error {
	for name, value := range members {
		var err error
		switch i := v.Type.FieldIndex(name); {
		case i < 0:
			err = ErrUnknownField
		case v.Type.Fields[i].Name == name:
		case v.Children[i].Len > v.Len:
			err = errFieldTwice
		default:
			err = AppendValue(v.Children[i], value)
		}
		if err != nil {
			return errs.InField(name, err)
		}
	}
	return nil
}

func appendReflected(v *column.Vector, value reflect.Value) error {
	goType, kind := value.Type(), value.Kind()
	switch {
	case kind == reflect.Pointer && value.IsNil(), v.Type.Nullable && (kind == reflect.Slice || kind == reflect.Map) && value.IsNil():
		v.AppendNulls(1)
		return nil
	case kind == reflect.Pointer:
		return AppendValue(v, value.Elem().Interface())
	case tags.IsOptional(goType):
		return AppendValue(v, tags.ValueOf(value))
	case usesText(goType, v.Type):
		pointer := reflect.New(goType)
		pointer.Elem().Set(value)
		return appendMarshalled(v, pointer.Interface().(encoding.TextMarshaler))
	case tags.IsTime(goType):
		return v.AppendTime(tags.TimeOf(value))
	case kind == reflect.Bool:
		return v.AppendBool(value.Bool())
	case kind == reflect.String:
		return v.AppendString(value.String())
	case value.CanInt():
		return v.AppendInt(value.Int())
	case value.CanUint():
		return v.AppendUint(value.Uint())
	case value.CanFloat():
		return v.AppendFloat(value.Float(), goType.Bits())
	case tags.IsBytes(goType) && v.Type.Kind != schema.List:
		addressable := reflect.New(goType).Elem()
		addressable.Set(value)
		return v.AppendBytes(addressable.Bytes())
	case (kind == reflect.Slice || kind == reflect.Array) && v.Type.Kind == schema.List:
		for i := range value.Len() {
			if err := AppendValue(v.Children[0], value.Index(i).Interface()); err != nil {
				return err
			}
		}
		v.EndList()
		return nil
	case kind == reflect.Map && goType.Key().Kind() == reflect.String:
		entries := make(map[string]any, value.Len())
		for key, entry := range value.Seq2() {
			entries[key.String()] = entry.Interface()
		}
		if v.Type.Kind == schema.Struct {
			return appendMembers(v, entries)
		}
		if v.Type.Kind == schema.Map {
			return appendEntries(v, entries)
		}
	case kind == reflect.Struct && v.Type.Kind == schema.Struct:
		return appendStructValue(v, value)
	}
	return fmt.Errorf("a Go %v does not fit %v", goType, v.Type)
}

// appendEntries sorts the keys, so that equal maps give equal bytes.
func appendEntries(v *column.Vector, entries map[string]any) error {
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if err := errors.Join(v.Children[0].AppendString(key), AppendValue(v.Children[1], entries[key])); err != nil {
			return err
		}
	}
	v.EndList()
	return nil
}

func appendStructValue(v *column.Vector, value reflect.Value) error {
	pointer := reflect.New(value.Type())
	pointer.Elem().Set(value)
	fields, err := membersOf(value.Type())
	if err != nil {
		return err
	}
	members := map[string]any{}
	for _, m := range fields {
		members[m.Name] = reflect.NewAt(m.Type, unsafe.Add(pointer.UnsafePointer(), m.Offset)).Elem().Interface()
	}
	return appendMembers(v, members)
}

var durationType = reflect.TypeFor[time.Duration]()

// usesText reports whether a Go type reaches a column through its text form.
func usesText(goType reflect.Type, t *schema.Type) bool {
	switch t.Kind {
	case schema.String, schema.Enum, schema.Decimal, schema.Time:
		return tags.IsText(goType)
	case schema.Date, schema.Timestamp:
		return !tags.IsTime(goType) && tags.IsText(goType)
	}
	return false
}

func appendMarshalled(v *column.Vector, value encoding.TextMarshaler) error {
	text, err := value.MarshalText()
	if err != nil {
		return err
	}
	return v.AppendText(column.StringOf(text))
}

// Value returns row i as a bool, int32, int64, float32, float64, string (also
// for an enum or decimal), []byte, time.Time, time.Duration, []any,
// map[string]any or nil. Strings share the vector's memory.
func Value(v *column.Vector, i int) any {
	if v.IsNull(i) {
		return nil
	}
	switch v.Type.Kind {
	case schema.Boolean:
		return v.Data[i] != 0
	case schema.Int:
		return int32(v.Int(i))
	case schema.Long:
		return v.Int(i)
	case schema.Float:
		return float32(v.Float(i))
	case schema.Double:
		return v.Float(i)
	case schema.Bytes, schema.Fixed:
		return append([]byte{}, v.At(i)...)
	case schema.Decimal:
		return column.StringOf(v.Text(nil, i))
	case schema.Date, schema.Timestamp:
		return v.Time(i)
	case schema.Time:
		return v.Duration(i)
	case schema.Struct:
		return rowMap(v.Type.Fields, v.Children, i)
	case schema.List:
		list := make([]any, v.Offsets[i+1]-v.Offsets[i])
		for e := range list {
			list[e] = Value(v.Children[0], int(v.Offsets[i])+e)
		}
		return list
	case schema.Map:
		entries := make(map[string]any, v.Offsets[i+1]-v.Offsets[i])
		for e := int(v.Offsets[i]); e < int(v.Offsets[i+1]); e++ {
			entries[column.StringOf(v.Children[0].At(e))] = Value(v.Children[1], e)
		}
		return entries
	default:
		return column.StringOf(v.At(i))
	}
}

func rowMap(fields []schema.Field, cols []*column.Vector, i int) map[string]any {
	row := make(map[string]any, len(fields))
	for c, f := range fields {
		row[f.Name] = Value(cols[c], i)
	}
	return row
}
