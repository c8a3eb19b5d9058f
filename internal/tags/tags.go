// Package tags reads the `hudi` tags of a Go struct.
package tags

import (
	"encoding"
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
func Members(t reflect.Type) []Member {
	var members []Member
	for i := range t.NumField() {
		f := t.Field(i)
		tag := f.Tag.Get("hudi")
		name, options, _ := strings.Cut(tag, ",")
		switch {
		case tag == "-":
		case f.Anonymous && name == "" && f.Type.Kind() == reflect.Struct && !IsTime(f.Type) && !IsText(f.Type):
			for _, inner := range Members(f.Type) {
				inner.Offset += f.Offset
				members = append(members, inner)
			}
		case f.IsExported():
			if name == "" {
				name = f.Name
			}
			members = append(members, Member{name, f.Type, f.Offset, option.FindAllString(options, -1)})
		}
	}
	return members
}

// IsTime reports whether t is time.Time or a type defined from it.
func IsTime(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[time.Time]())
}

// IsText reports whether t converts itself to and from text, as UUIDs and
// decimal libraries' types do.
func IsText(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return !IsTime(t) && pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]()) &&
		pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// IsBytes reports whether t is a slice or array of bytes.
func IsBytes(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem().Kind() == reflect.Uint8
}
