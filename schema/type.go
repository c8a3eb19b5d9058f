package schema

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Kind is the family of a [Type].
type Kind uint8

// The kinds of value that a table can hold.
const (
	Boolean Kind = iota + 1
	Int          // 32 bits
	Long         // 64 bits
	Float
	Double
	String
	Bytes
	Fixed // bytes of one length
	Enum
	Decimal
	Date
	Time // time of day
	Timestamp
	Struct
	List
	Map // with string keys
)

var kindNames = [...]string{"invalid", "boolean", "int", "long", "float", "double", "string", "bytes",
	"fixed", "enum", "decimal", "date", "time", "timestamp", "struct", "list", "map"}

func (k Kind) String() string {
	if int(k) >= len(kindNames) {
		k = 0
	}
	return kindNames[k]
}

// Unit is the resolution of a time or timestamp.
type Unit uint8

// The units. Micros, the zero value, is Spark's own.
const (
	Micros Unit = iota
	Millis
	Nanos
)

func (u Unit) String() string { return [...]string{"micros", "millis", "nanos"}[u] }

// PerSecond returns how many of the unit make a second.
func (u Unit) PerSecond() int64 { return [...]int64{1e6, 1e3, 1e9}[u] }

// Type describes the values of a field. Do not change a Type once it is part of a [Schema].
type Type struct {
	Kind     Kind
	Nullable bool

	Size             int      // Fixed: the length. Decimal: the stored length, or 0 if it varies
	Precision, Scale int      // Decimal
	Unit             Unit     // Time, Timestamp
	Local            bool     // Timestamp: a wall-clock reading, with no zone
	Symbols          []string // Enum
	Fields           []Field  // Struct
	Elem             *Type    // List: the element. Map: the value

	// The name that an Avro schema gave it, by which Java resolves older files.
	name, namespace string
}

// Field is a named member of a row or of a struct.
type Field struct {
	Name    string
	Type    *Type
	Doc     string
	Default json.RawMessage // in Avro's JSON form; nil if there is none
}

// MaxPrecision is the most digits that a decimal can have, as in Spark.
const MaxPrecision = 38

// DecimalOf returns a decimal type stored in the fewest bytes that hold it.
func DecimalOf(precision, scale int) *Type {
	size := int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8))
	return &Type{Kind: Decimal, Precision: precision, Scale: scale, Size: size}
}

// OrNull returns the nullable form of t.
func (t *Type) OrNull() *Type {
	nullable := *t
	nullable.Nullable = true
	return &nullable
}

// Nested reports whether t is a struct, list or map.
func (t *Type) Nested() bool { return t.Kind >= Struct }

// FieldIndex returns the position of a struct's field, or -1. An exact match
// wins over one that differs in letter case, which Spark ignores.
func (t *Type) FieldIndex(name string) int {
	if i := slices.IndexFunc(t.Fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(t.Fields, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// Find resolves a dotted path through structs. It returns the position at each
// level, and the type at the end; or nil if there is no such field.
func (t *Type) Find(path string) ([]int, *Type) {
	var positions []int
	for name := range strings.SplitSeq(path, ".") {
		i := t.FieldIndex(name)
		if i < 0 {
			return nil, nil
		}
		positions, t = append(positions, i), t.Fields[i].Type
	}
	return positions, t
}

// Equal reports whether t and other hold the same values. Docs and defaults do not count.
func (t *Type) Equal(other *Type) bool {
	if t == nil || other == nil || t == other {
		return t == other
	}
	return t.Kind == other.Kind && t.Nullable == other.Nullable && t.Size == other.Size &&
		t.Precision == other.Precision && t.Scale == other.Scale && t.Unit == other.Unit &&
		t.Local == other.Local && slices.Equal(t.Symbols, other.Symbols) && t.Elem.Equal(other.Elem) &&
		slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}

// String describes t for messages, without its nullability.
func (t *Type) String() string {
	switch t.Kind {
	case Fixed:
		return fmt.Sprintf("fixed(%d)", t.Size)
	case Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case Enum:
		return "enum(" + strings.Join(t.Symbols, "|") + ")"
	case Time, Timestamp:
		return t.logicalName()
	case List, Map:
		return fmt.Sprintf("%v<%v>", t.Kind, t.Elem)
	case Struct:
		members := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			members[i] = f.Name + ": " + f.Type.String()
		}
		return "struct<" + strings.Join(members, ", ") + ">"
	default:
		return t.Kind.String()
	}
}

// logicalName is Avro's name for a time or timestamp type.
func (t *Type) logicalName() string {
	name := t.Kind.String() + "-" + t.Unit.String()
	if t.Local {
		return "local-" + name
	}
	return name
}
