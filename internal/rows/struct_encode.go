package rows

import (
	"encoding"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/tags"
	"github.com/hudi-go/hudi/schema"
)

// encoder appends Go values to a vector. When it fails, the vector's Len is the faulty row.
type encoder func(v *column.Vector, values run) error

type memberEncoder struct {
	tags.Member
	position int
	encode   encoder
}

func compileMembers(goType reflect.Type, want Want) ([]memberEncoder, error) {
	members, err := membersOf(goType)
	if err != nil {
		return nil, err
	}
	positions, err := want.match(memberNames(members))
	if err != nil {
		return nil, err
	}
	var encoders []memberEncoder
	for i, m := range members {
		if positions[i] < 0 {
			continue
		}
		encode, err := want.compileEncoder(m.Type, want.Row.Fields[positions[i]].Type)
		if err != nil {
			return nil, errs.InField(m.Name, err)
		}
		encoders = append(encoders, memberEncoder{m, positions[i], encode})
	}
	return encoders, nil
}

func (w Want) compileEncoder(goType reflect.Type, t *schema.Type) (encoder, error) {
	switch kind := goType.Kind(); {
	case kind == reflect.Pointer:
		return w.compilePointerEncoder(goType, t)
	case tags.IsOptional(goType):
		return w.compileOptionalEncoder(goType, t)
	case usesText(goType, t):
		return eachAt(func(v *column.Vector, p unsafe.Pointer) error {
			return appendMarshalled(v, reflect.NewAt(goType, p).Interface().(encoding.TextMarshaler))
		}), nil
	case tags.IsTime(goType):
		return each((*column.Vector).AppendTime), nil
	case kind == reflect.Array && t.Kind == schema.List:
		return w.compileArrayEncoder(goType, t)
	case kind == reflect.Slice && t.Kind == schema.List:
		return w.compileListEncoder(goType, t)
	case kind == reflect.Map && t.Kind == schema.Map && goType.Key().Kind() == reflect.String:
		return w.compileMapEncoder(goType, t)
	case kind == reflect.Struct && t.Kind == schema.Struct:
		return w.compileStructEncoder(goType, t)
	case kind == reflect.Slice && tags.IsBytes(goType):
		return each(func(v *column.Vector, b []byte) error {
			if b == nil && t.Nullable {
				v.AppendNulls(1)
				return nil
			}
			return v.AppendBytes(b)
		}), nil
	case goType == durationType && t.Kind == schema.Time:
		return each((*column.Vector).AppendDuration), nil
	case kind == reflect.String && (t.Kind == schema.String || t.Kind == schema.Enum):
		return encodeStrings, nil
	case kind == reflect.String:
		return each((*column.Vector).AppendString), nil
	case sameLayout(goType, t):
		return copiers[goType.Size()].encode, nil
	}
	if integer, ok := integers[goType.Kind()]; ok {
		return integer.encode, nil
	}
	return eachAt(func(v *column.Vector, p unsafe.Pointer) error {
		return AppendValue(v, reflect.NewAt(goType, p).Elem().Interface())
	}), nil
}

// sameLayout reports whether a Go value's bytes are the column's.
func sameLayout(goType reflect.Type, t *schema.Type) bool {
	switch goType.Kind() {
	case reflect.Bool:
		return t.Kind == schema.Boolean
	case reflect.Int, reflect.Int32, reflect.Int64:
		return (t.Kind == schema.Int || t.Kind == schema.Long) && int(goType.Size()) == column.WidthOf(t)
	case reflect.Float32:
		return t.Kind == schema.Float
	case reflect.Float64:
		return t.Kind == schema.Double
	}
	return false
}

func eachAt(add func(*column.Vector, unsafe.Pointer) error) encoder {
	return func(v *column.Vector, values run) error {
		for i := range values.n {
			if err := add(v, values.at(i)); err != nil {
				return err
			}
		}
		return nil
	}
}

func each[T any](add func(*column.Vector, T) error) encoder {
	return eachAt(func(v *column.Vector, p unsafe.Pointer) error { return add(v, *(*T)(p)) })
}

// codec converts one kind of Go scalar in both directions.
type codec struct {
	encode encoder
	decode decoder
}

var copiers = map[uintptr]codec{1: copier[uint8](), 4: copier[uint32](), 8: copier[uint64]()}

func copier[T uint8 | uint32 | uint64]() codec {
	return codec{
		encode: func(v *column.Vector, values run) error {
			out := column.As[T](column.Extend(&v.Data, values.n*v.Width))
			for i := range out {
				out[i] = *(*T)(values.at(i))
			}
			v.Added(values.n)
			return nil
		},
		decode: func(v *column.Vector, from int, out run, _ []byte) error {
			for i, value := range column.As[T](v.Data)[from : from+out.n] {
				*(*T)(out.at(i)) = value
			}
			return nil
		},
	}
}

var integers = map[reflect.Kind]codec{
	reflect.Int: integer[int](), reflect.Int8: integer[int8](), reflect.Int16: integer[int16](),
	reflect.Int32: integer[int32](), reflect.Int64: integer[int64](),
	reflect.Uint: integer[uint](), reflect.Uint8: integer[uint8](), reflect.Uint16: integer[uint16](),
	reflect.Uint32: integer[uint32](), reflect.Uint64: integer[uint64](),
}

func integer[T int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64]() codec {
	return codec{
		encode: each(func(v *column.Vector, n T) error {
			if n < 0 {
				return v.AppendInt(int64(n))
			}
			return v.AppendUint(uint64(n))
		}),
		decode: decodeEach(func(v *column.Vector, row int, out *T) error {
			n := v.Int(row)
			if *out = T(n); int64(*out) != n || (*out < 0) != (n < 0) {
				return errs.New(errs.SchemaMismatch, "the value %d does not fit a Go %T", n, *out)
			}
			return nil
		}),
	}
}

var encodeEachString = each((*column.Vector).AppendString)

func encodeStrings(v *column.Vector, values run) error {
	total := 0
	for i := range values.n {
		total += len(*(*string)(values.at(i)))
	}
	if len(v.Data)+total > column.MaxValueSize {
		return encodeEachString(v, values) // which checks the limits
	}
	at := len(v.Data)
	column.Extend(&v.Data, total)
	ends := column.Extend(&v.Offsets, values.n)
	for i := range ends {
		at += copy(v.Data[at:], *(*string)(values.at(i)))
		ends[i] = int32(at)
	}
	v.Added(values.n)
	return nil
}

func (w Want) compilePointerEncoder(goType reflect.Type, t *schema.Type) (encoder, error) {
	encode, err := w.compileEncoder(goType.Elem(), t)
	return each(func(v *column.Vector, p unsafe.Pointer) error {
		if p == nil {
			v.AppendNulls(1)
			return nil
		}
		return encode(v, one(p))
	}), err
}

func (w Want) compileOptionalEncoder(goType reflect.Type, t *schema.Type) (encoder, error) {
	valueType, valid := tags.Optional(goType)
	encode, err := w.compileEncoder(valueType, t)
	return eachAt(func(v *column.Vector, p unsafe.Pointer) error {
		if !*(*bool)(unsafe.Add(p, valid)) {
			v.AppendNulls(1)
			return nil
		}
		return encode(v, one(p))
	}), err
}

func (w Want) compileArrayEncoder(goType reflect.Type, t *schema.Type) (encoder, error) {
	encode, err := w.compileEncoder(goType.Elem(), t.Elem)
	stride, n := goType.Elem().Size(), goType.Len()
	return eachAt(func(v *column.Vector, p unsafe.Pointer) error {
		if err := encode(v.Children[0], run{p, stride, n}); err != nil {
			return err
		}
		v.EndList()
		return nil
	}), err
}

func (w Want) compileListEncoder(goType reflect.Type, t *schema.Type) (encoder, error) {
	encode, err := w.compileEncoder(goType.Elem(), t.Elem)
	stride := goType.Elem().Size()
	return each(func(v *column.Vector, list sliceHeader) error {
		if list.data == nil && t.Nullable {
			v.AppendNulls(1)
			return nil
		}
		if list.len > 0 {
			if err := encode(v.Children[0], run{list.data, stride, list.len}); err != nil {
				return err
			}
		}
		v.EndList()
		return nil
	}), err
}

// The map encoder sorts the keys, so that equal maps give equal bytes.
func (w Want) compileMapEncoder(goType reflect.Type, t *schema.Type) (encoder, error) {
	encode, err := w.compileEncoder(goType.Elem(), t.Elem)
	return eachAt(func(v *column.Vector, p unsafe.Pointer) error {
		entries := reflect.NewAt(goType, p).Elem()
		if entries.IsNil() && t.Nullable {
			v.AppendNulls(1)
			return nil
		}
		keys, value := entries.MapKeys(), reflect.New(goType.Elem())
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			value.Elem().Set(entries.MapIndex(key))
			if err := v.Children[0].AppendString(key.String()); err != nil {
				return err
			}
			if err := encode(v.Children[1], one(value.UnsafePointer())); err != nil {
				return err
			}
		}
		v.EndList()
		return nil
	}), err
}

func (w Want) compileStructEncoder(goType reflect.Type, t *schema.Type) (encoder, error) {
	members, err := compileMembers(goType, Want{Row: t, FillNested: w.FillNested})
	if err != nil {
		return nil, err
	}
	for i, f := range t.Fields {
		if slices.ContainsFunc(members, func(m memberEncoder) bool { return m.position == i }) {
			continue
		}
		if !w.FillNested {
			return nil, errs.InField(f.Name, ErrMissingField)
		}
		value, err := defaults(f, 1)
		if err != nil {
			return nil, err
		}
		members = append(members, memberEncoder{position: i, encode: eachAt(func(v *column.Vector, _ unsafe.Pointer) error {
			v.AppendRange(value, 0, 1)
			return nil
		})})
	}
	return func(v *column.Vector, structs run) error {
		for _, m := range members {
			child := v.Children[m.position]
			if err := m.encode(child, structs.field(m.Offset)); err != nil {
				v.Len = child.Len
				return errs.InField(m.Name, err)
			}
		}
		v.Added(structs.n)
		return nil
	}, nil
}
