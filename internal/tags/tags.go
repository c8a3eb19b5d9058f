// Package tags reads the `hudi` tags of a Go struct.
package tags

import (
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"
)

// Member is a struct field that maps to a column.
type Member struct {
	Name    string // of the column
	Type    reflect.Type
	Offset  uintptr // from the start of the outermost struct
	Options []string
}

// An option may hold commas inside its parentheses, as decimal(10,2) does.
var option = regexp.MustCompile(`[^,(\s]+(\([^)]*\))?`)

// Members lists a struct's exported fields, with those of embedded structs in
// their place, and without those tagged "-".
func Members(t reflect.Type) (members []Member, _ error) {
	for f := range t.Fields() {
		tag := f.Tag.Get("hudi")
		name, options, _ := strings.Cut(tag, ",")
		target := f.Type
		if target.Kind() == reflect.Pointer {
			target = target.Elem()
		}
		embedsStruct := f.Anonymous && target.Kind() == reflect.Struct
		switch {
		case tag == "-" || !f.IsExported() && !embedsStruct:
		case !embedsStruct || name != "" || isOneValue(target):
			members = append(members, Member{cmp.Or(name, f.Name), f.Type, f.Offset, option.FindAllString(options, -1)})
		case target != f.Type:
			return nil, fmt.Errorf(`%v embeds the pointer %v: embed the struct itself, or tag it with a column name or "-"`, t, f.Type)
		default:
			inner, err := Members(f.Type)
			if err != nil {
				return nil, err
			}
			for _, m := range inner {
				m.Offset += f.Offset
				members = append(members, m)
			}
		}
	}
	return members, nil
}

func isOneValue(t reflect.Type) bool { return IsTime(t) || IsText(t) || IsOptional(t) }

// unwrap returns the type inside structs that only embed it, and so share its layout.
func unwrap(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Struct && t.NumField() == 1 && t.Field(0).Anonymous {
		t = t.Field(0).Type
	}
	return t
}

// IsTime reports whether t is time.Time, a type defined from it, or a struct that only embeds one.
func IsTime(t reflect.Type) bool { return isBareTime(unwrap(t)) }

func isBareTime(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[time.Time]())
}

// TimeOf returns the time in a value whose type [IsTime].
func TimeOf(value reflect.Value) time.Time {
	pointer := reflect.New(value.Type())
	pointer.Elem().Set(value)
	return *(*time.Time)(pointer.UnsafePointer())
}

// IsText reports whether t converts itself to and from text, as UUIDs and
// decimal libraries' types do.
func IsText(t reflect.Type) bool { return !isBareTime(t) && marshals(t) && !textOmitsFields(t) }

func marshals(t reflect.Type) bool {
	t = reflect.PointerTo(t)
	return t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) && t.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// textOmitsFields reports whether t may have its text methods from one of several fields.
func textOmitsFields(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	stored, promoted := 0, false
	for i := range t.NumField() {
		f := t.Field(i)
		if (f.IsExported() || f.Anonymous) && f.Tag.Get("hudi") != "-" {
			stored++
		}
		if f.Anonymous && (marshals(f.Type) || f.Type.Implements(reflect.TypeFor[encoding.TextMarshaler]())) {
			if promoted = true; textOmitsFields(f.Type) {
				return true
			}
		}
	}
	return promoted && stored > 1
}

// IsOptional reports whether t is like sql.NullString: a value, then Valid. The
// Scan method tells it from a record that happens to have such fields.
func IsOptional(t reflect.Type) bool {
	if t = unwrap(t); t.Kind() != reflect.Struct || t.NumField() != 2 {
		return false
	}
	valid := t.Field(1)
	return valid.Name == "Valid" && valid.Type.Kind() == reflect.Bool && t.Field(0).IsExported() &&
		reflect.PointerTo(t).Implements(reflect.TypeFor[interface{ Scan(any) error }]())
}

// Optional returns the parts of a type that [IsOptional]: the type of the value,
// which comes first, and the offset of Valid.
func Optional(t reflect.Type) (value reflect.Type, valid uintptr) {
	t = unwrap(t)
	return t.Field(0).Type, t.Field(1).Offset
}

// ValueOf returns what a value whose type [IsOptional] holds, or nil.
func ValueOf(optional reflect.Value) any {
	for optional.NumField() == 1 {
		optional = optional.Field(0)
	}
	if !optional.Field(1).Bool() {
		return nil
	}
	return optional.Field(0).Interface()
}

// IsBytes reports whether t is a slice or array of bytes.
func IsBytes(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem().Kind() == reflect.Uint8
}
