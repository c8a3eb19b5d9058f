package rows

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"
	"unsafe"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/tags"
	"github.com/hudi-go/hudi/schema"
)

// decoder fills zeroed Go values from a vector's rows, starting at from. If
// live is not nil, the values where it is 0 will be thrown away, so what the
// vector holds for them is no fault.
type decoder func(v *column.Vector, from int, out run, live []byte) error

func compileRowDecoder[T any](row *schema.Type) (decoder, error) {
	goType, isPointer, err := rowStruct[T]()
	if err != nil {
		return nil, err
	}
	decode, err := compileStructDecoder(goType, row, func(reflect.Type) bool { return true })
	if isPointer {
		decode = pointerDecoder(goType, decode)
	}
	return decode, err
}

func holdsNull(goType reflect.Type) bool {
	switch goType.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
		return true
	}
	return tags.IsOptional(goType)
}

func compileDecoder(goType reflect.Type, t *schema.Type) (decoder, error) {
	decode, err := compileValueDecoder(goType, t)
	if holdsNull(goType) {
		return decode, err
	}
	return func(v *column.Vector, from int, out run, live []byte) error {
		for i := 0; v.Valid != nil && i < out.n; i++ {
			if v.Valid[from+i] == 0 && (live == nil || live[i] == 1) {
				return errs.New(errs.SchemaMismatch, "a Go %v cannot hold null: use a pointer", goType)
			}
		}
		return decode(v, from, out, live)
	}, err
}

func compileValueDecoder(goType reflect.Type, t *schema.Type) (decoder, error) {
	isBytes := t.Kind == schema.String || t.Kind == schema.Enum || t.Kind == schema.Bytes || t.Kind == schema.Fixed
	isTime := t.Kind == schema.Date || t.Kind == schema.Timestamp
	integer, isInteger := integers[goType.Kind()]
	switch kind := goType.Kind(); {
	case kind == reflect.Pointer:
		decode, err := compileValueDecoder(goType.Elem(), t)
		return pointerDecoder(goType.Elem(), decode), err
	case tags.IsOptional(goType):
		return compileOptionalDecoder(goType, t)
	case kind == reflect.Interface && goType.NumMethod() == 0:
		return decodeEach(func(v *column.Vector, row int, out *any) error { *out = Value(v, row); return nil }), nil
	case tags.IsTime(goType) && isTime:
		return decodeEach(func(v *column.Vector, row int, out *time.Time) error { *out = v.Time(row); return nil }), nil
	case usesText(goType, t):
		return decodeEachAt(func(v *column.Vector, row int, out unsafe.Pointer) error {
			return reflect.NewAt(goType, out).Interface().(encoding.TextUnmarshaler).UnmarshalText(v.Text(nil, row))
		}), nil
	case kind == reflect.Array && t.Kind == schema.List:
		return compileArrayDecoder(goType, t)
	case kind == reflect.Slice && t.Kind == schema.List:
		return compileListDecoder(goType, t)
	case kind == reflect.Map && t.Kind == schema.Map && goType.Key().Kind() == reflect.String:
		return compileMapDecoder(goType, t)
	case kind == reflect.Struct && t.Kind == schema.Struct:
		// A field that can hold null may have been added since the snapshot.
		return compileStructDecoder(goType, t, holdsNull)
	case kind == reflect.Slice && tags.IsBytes(goType) && isBytes:
		return decodeEach(func(v *column.Vector, row int, out *[]byte) error {
			*out = append([]byte{}, v.At(row)...)
			return nil
		}), nil
	case tags.IsBytes(goType) && isBytes:
		return decodeEachAt(func(v *column.Vector, row int, out unsafe.Pointer) error {
			if len(v.At(row)) != goType.Len() {
				return errs.New(errs.SchemaMismatch, "a value of %d bytes does not fit a Go %v", len(v.At(row)), goType)
			}
			copy(unsafe.Slice((*byte)(out), goType.Len()), v.At(row))
			return nil
		}), nil
	case kind == reflect.String && isBytes:
		return decodeStrings, nil
	case kind == reflect.String && (isTime || t.Kind == schema.Time || t.Kind == schema.Decimal):
		return decodeTexts, nil
	case goType == durationType && t.Kind == schema.Time:
		return decodeEach(func(v *column.Vector, row int, out *time.Duration) error { *out = v.Duration(row); return nil }), nil
	case sameLayout(goType, t):
		return copiers[goType.Size()].decode, nil
	case isInteger && (t.Kind == schema.Int || t.Kind == schema.Long || t.Kind == schema.Time || isTime):
		return integer.decode, nil
	case isInteger && t.Kind == schema.Decimal:
		return convertThen(&schema.Type{Kind: schema.Long}, integer.decode), nil
	case kind == reflect.Float64 && (t.Kind == schema.Float || t.Kind == schema.Decimal || t.Kind == schema.Int):
		return decodeEach(func(v *column.Vector, row int, out *float64) (err error) {
			var buffer [48]byte
			*out, err = strconv.ParseFloat(string(v.Text(buffer[:0], row)), 64)
			return err
		}), nil
	case kind == reflect.Float64 && t.Kind == schema.Long:
		return decodeEach(longToFloat64), nil
	case kind == reflect.Float32 && t.Kind == schema.Double:
		return decodeEach(doubleToFloat32), nil
	case kind == reflect.Float32 && t.Kind == schema.Decimal:
		return convertThen(&schema.Type{Kind: schema.Float}, copiers[4].decode), nil
	}
	return nil, errs.New(errs.SchemaMismatch, "a %v cannot be read into a Go %v", t, goType)
}

func longToFloat64(v *column.Vector, row int, out *float64) error {
	n := v.Int(row)
	if *out = float64(n); *out >= 1<<63 || int64(*out) != n {
		return errs.New(errs.SchemaMismatch, "the value %d does not fit a Go float64", n)
	}
	return nil
}

// doubleToFloat32 also undoes Hudi's widening, which goes through the shortest text.
func doubleToFloat32(v *column.Vector, row int, out *float32) error {
	f := v.Float(row)
	if *out = float32(f); float64(*out) == f || math.IsNaN(f) {
		return nil
	}
	if widened, _ := strconv.ParseFloat(strconv.FormatFloat(float64(*out), 'g', -1, 32), 64); widened != f {
		return errs.New(errs.SchemaMismatch, "the value %v does not fit a Go float32", f)
	}
	return nil
}

func convertThen(to *schema.Type, decode decoder) decoder {
	return func(v *column.Vector, from int, out run, live []byte) error {
		converted, err := converter{}.convert(v.Slice(from, from+out.n), to)
		if err != nil {
			return err
		}
		return decode(converted, 0, out, live)
	}
}

// decodeEachAt calls set for the rows that are live and not null.
func decodeEachAt(set func(v *column.Vector, row int, out unsafe.Pointer) error) decoder {
	return func(v *column.Vector, from int, out run, live []byte) error {
		for i := range out.n {
			if v.IsNull(from+i) || live != nil && live[i] == 0 {
				continue
			}
			if err := set(v, from+i, out.at(i)); err != nil {
				return err
			}
		}
		return nil
	}
}

func decodeEach[T any](set func(v *column.Vector, row int, out *T) error) decoder {
	return decodeEachAt(func(v *column.Vector, row int, out unsafe.Pointer) error { return set(v, row, (*T)(out)) })
}

// decodeStrings copies the block's text once and slices it, so that a string
// that the caller keeps holds on to one block, not to the batch.
func decodeStrings(v *column.Vector, from int, out run, _ []byte) error {
	text, start := string(v.Bytes(from, from+out.n)), 0
	for i := range out.n {
		end := start + v.Width
		if v.Width == 0 {
			end = int(v.Offsets[from+i+1] - v.Offsets[from])
		}
		*(*string)(out.at(i)), start = text[start:end], end
	}
	return nil
}

func decodeTexts(v *column.Vector, from int, out run, _ []byte) error {
	texts := &column.Vector{Values: column.Values{Data: make([]byte, 0, 16*out.n), Offsets: make([]int32, out.n+1)}}
	for i := range out.n {
		if !v.IsNull(from + i) {
			texts.Data = v.Text(texts.Data, from+i)
		}
		texts.Offsets[i+1] = int32(len(texts.Data))
	}
	return decodeStrings(texts, 0, out, nil)
}

// allocate returns n zero values in one allocation.
func allocate(goType reflect.Type, n int) run {
	return run{reflect.MakeSlice(reflect.SliceOf(goType), n, n).UnsafePointer(), goType.Size(), n}
}

// present returns the mask of rows that are live and not null, or nil if all are.
func present(v *column.Vector, from, n int, live []byte) []byte {
	if v.Valid == nil {
		return live
	}
	mask := append([]byte(nil), v.Valid[from:from+n]...)
	for i, isLive := range live {
		mask[i] &= isLive
	}
	return mask
}

func pointerDecoder(target reflect.Type, decode decoder) decoder {
	return func(v *column.Vector, from int, out run, live []byte) error {
		values := allocate(target, out.n)
		for i := range out.n {
			if !v.IsNull(from + i) {
				*(*unsafe.Pointer)(out.at(i)) = values.at(i)
			}
		}
		return decode(v, from, values, present(v, from, out.n, live))
	}
}

func compileOptionalDecoder(goType reflect.Type, t *schema.Type) (decoder, error) {
	valueType, valid := tags.Optional(goType)
	decode, err := compileValueDecoder(valueType, t)
	return func(v *column.Vector, from int, out run, live []byte) error {
		err := decode(v, from, out, present(v, from, out.n, live))
		for i := range out.n {
			if v.IsNull(from + i) {
				reflect.NewAt(goType, out.at(i)).Elem().SetZero() // a null row may have any content
			} else {
				*(*bool)(out.field(valid).at(i)) = true
			}
		}
		return err
	}, err
}

func compileArrayDecoder(goType reflect.Type, t *schema.Type) (decoder, error) {
	decode, err := compileDecoder(goType.Elem(), t.Elem)
	stride, n := goType.Elem().Size(), goType.Len()
	return decodeEachAt(func(v *column.Vector, row int, out unsafe.Pointer) error {
		if length := int(v.Offsets[row+1] - v.Offsets[row]); length != n {
			return errs.New(errs.SchemaMismatch, "a list of %d elements does not fit a Go %v", length, goType)
		}
		return decode(v.Children[0], int(v.Offsets[row]), run{out, stride, n}, nil)
	}), err
}

// decodeElements decodes the elements of n lists or maps, and returns them with the position of the first.
func decodeElements(v *column.Vector, from, n int, goType reflect.Type, decode decoder) (run, int, error) {
	first := int(v.Offsets[from])
	count := int(v.Offsets[from+n]) - first
	elements := allocate(goType, count+1) // one spare, for an empty last list to point at
	elements.n = count
	return elements, first, decode(v.Children[len(v.Children)-1], first, elements, nil)
}

func compileListDecoder(goType reflect.Type, t *schema.Type) (decoder, error) {
	decode, err := compileDecoder(goType.Elem(), t.Elem)
	return func(v *column.Vector, from int, out run, _ []byte) error {
		elements, first, err := decodeElements(v, from, out.n, goType.Elem(), decode)
		for i := range out.n {
			if start, end := int(v.Offsets[from+i]), int(v.Offsets[from+i+1]); !v.IsNull(from + i) {
				*(*sliceHeader)(out.at(i)) = sliceHeader{elements.at(start - first), end - start, end - start}
			}
		}
		return err
	}, err
}

func compileMapDecoder(goType reflect.Type, t *schema.Type) (decoder, error) {
	decode, err := compileDecoder(goType.Elem(), t.Elem)
	return func(v *column.Vector, from int, out run, _ []byte) error {
		values, first, err := decodeElements(v, from, out.n, goType.Elem(), decode)
		key := reflect.New(goType.Key()).Elem()
		for i := range out.n {
			if v.IsNull(from + i) {
				continue
			}
			start, end := int(v.Offsets[from+i]), int(v.Offsets[from+i+1])
			entries := reflect.MakeMapWithSize(goType, end-start)
			for e := start; e < end; e++ {
				key.SetString(string(v.Children[0].At(e)))
				entries.SetMapIndex(key, reflect.NewAt(goType.Elem(), values.at(e-first)).Elem())
			}
			reflect.NewAt(goType, out.at(i)).Elem().Set(entries)
		}
		return err
	}, err
}

// compileStructDecoder leaves zero the fields that t lacks, if mayLack allows their type.
func compileStructDecoder(goType reflect.Type, t *schema.Type, mayLack func(reflect.Type) bool) (decoder, error) {
	type memberDecoder struct {
		tags.Member
		position int
		decode   decoder
	}
	fields, err := membersOf(goType)
	if err != nil {
		return nil, err
	}
	var members []memberDecoder
	for _, m := range fields {
		position := t.FieldIndex(m.Name)
		if position < 0 && mayLack(m.Type) {
			continue
		}
		if position < 0 {
			return nil, fmt.Errorf("field %q: %w", m.Name, ErrUnknownField)
		}
		decode, err := compileDecoder(m.Type, t.Fields[position].Type)
		if err != nil {
			return nil, fmt.Errorf("field %q: %w", m.Name, err)
		}
		members = append(members, memberDecoder{m, position, decode})
	}
	return func(v *column.Vector, from int, out run, live []byte) error {
		for _, m := range members {
			if err := m.decode(v.Children[m.position], from, out.field(m.Offset), live); err != nil {
				return fmt.Errorf("field %q: %w", m.Name, err)
			}
		}
		return nil
	}, nil
}
