package parquet

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
)

// tree relates a file's logical types to its leaf columns and their levels.
type tree struct {
	root   *node
	leaves []*leaf
}

// node is one logical type: a leaf, or a struct, list or map with the children of its vector.
type node struct {
	typ *schema.Type
	depth
	children []*node
	leaves   []*leaf // all those beneath it, in order
}

// depth locates a node among a leaf's levels.
type depth struct {
	rep     byte // a slot with at most this repetition level starts a new value of the node,
	exists  byte // provided that it has at least this definition level;
	defined byte // and with at least this one the value is not null
}

func (d depth) repeated() depth { return depth{d.rep + 1, d.defined + 1, d.defined + 1} }

// leaf is one stored column.
type leaf struct {
	index          int
	path           []string
	typ            *schema.Type
	physical       format.Type
	width          int // of a decoded value; 0 if it varies
	maxDef, maxRep byte
	unsigned       bool
	nanoTime       bool
}

func (l *leaf) name() string { return strings.Join(l.path, ".") }

// element is a schema element with its children.
type element struct {
	*format.SchemaElement
	children []*element
}

const maxSchemaDepth = 200 // levels must fit a byte

func nest(flat []format.SchemaElement, level int) (*element, []format.SchemaElement, error) {
	if len(flat) == 0 || level > maxSchemaDepth {
		return nil, nil, errors.New("its schema ends early or nests too deeply")
	}
	e, rest := &element{SchemaElement: &flat[0]}, flat[1:]
	for range e.NumChildren.V {
		child, after, err := nest(rest, level+1)
		if err != nil {
			return nil, nil, err
		}
		e.children, rest = append(e.children, child), after
	}
	return e, rest, nil
}

func (e *element) is(converted deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && e.ConvertedType.V == converted
}

func (e *element) isRepeated() bool { return e.RepetitionType.V == format.Repeated }

func (e *element) isList() bool {
	_, logical := e.LogicalType.Value.(*format.ListType)
	return (logical || e.is(deprecated.List)) && len(e.children) == 1 && e.children[0].isRepeated()
}

func (e *element) isMap() bool {
	_, logical := e.LogicalType.Value.(*format.MapType)
	return (logical || e.is(deprecated.Map) || e.is(deprecated.MapKeyValue)) &&
		len(e.children) == 1 && e.children[0].isRepeated() && len(e.children[0].children) == 2
}

func parseTree(flat []format.SchemaElement) (*tree, error) {
	root, rest, err := nest(flat, 0)
	if err != nil {
		return nil, err
	}
	if len(rest) > 0 || len(root.children) == 0 {
		return nil, errors.New("its schema is not one tree of columns")
	}
	t := &tree{}
	t.root, err = t.group(root, nil, depth{})
	return t, err
}

// field parses an element together with its repetition.
func (t *tree) field(e *element, path []string, at depth) (*node, error) {
	path = append(slices.Clip(path), e.Name)
	if e.isRepeated() {
		return t.collection(schema.List, at, func() (*node, error) { return t.value(e, path, at.repeated()) })
	}
	optional := e.RepetitionType.V == format.Optional
	if optional {
		at.defined++
	}
	n, err := t.value(e, path, at)
	if err != nil {
		return nil, err
	}
	n.typ.Nullable = optional
	return n, nil
}

func (t *tree) value(e *element, path []string, at depth) (*node, error) {
	if len(e.children) == 0 {
		return t.leaf(e, path, at)
	}
	if !e.isList() && !e.isMap() {
		return t.group(e, path, at)
	}
	inner := e.children[0]
	path = append(slices.Clip(path), inner.Name)
	if e.isMap() {
		return t.collection(schema.Map, at, func() (*node, error) { return t.group(inner, path, at.repeated()) })
	}
	return t.collection(schema.List, at, func() (*node, error) {
		// In the older, two-level form the repeated element is itself the list's element.
		if len(inner.children) != 1 || inner.isList() || inner.Name == "array" || inner.Name == e.Name+"_tuple" {
			return t.value(inner, path, at.repeated())
		}
		return t.field(inner.children[0], path, at.repeated())
	})
}

func (t *tree) collection(kind schema.Kind, at depth, parseEntry func() (*node, error)) (*node, error) {
	entry, err := parseEntry()
	if err != nil {
		return nil, err
	}
	n := &node{depth: at, children: []*node{entry}, leaves: entry.leaves}
	if kind == schema.Map {
		if n.children = entry.children; n.children[0].typ.Kind != schema.String {
			return nil, errs.New(errs.Unsupported, "column %s: map keys must be strings", n.leaves[0].name())
		}
	}
	n.typ = &schema.Type{Kind: kind, Elem: n.children[len(n.children)-1].typ}
	return n, nil
}

func (t *tree) group(e *element, path []string, at depth) (*node, error) {
	n := &node{typ: &schema.Type{Kind: schema.Struct}, depth: at}
	for _, member := range e.children {
		child, err := t.field(member, path, at)
		if err != nil {
			return nil, err
		}
		n.children, n.leaves = append(n.children, child), append(n.leaves, child.leaves...)
		n.typ.Fields = append(n.typ.Fields, schema.Field{Name: member.Name, Type: child.typ})
	}
	return n, nil
}

var physicalTypes = [...]struct {
	kind  schema.Kind
	width int
}{
	format.Boolean: {schema.Boolean, 1}, format.Int32: {schema.Int, 4}, format.Int64: {schema.Long, 8},
	format.Int96: {schema.Timestamp, 12}, format.Float: {schema.Float, 4}, format.Double: {schema.Double, 8},
	format.ByteArray: {schema.Bytes, 0}, format.FixedLenByteArray: {schema.Fixed, 0},
}

func (t *tree) leaf(e *element, path []string, at depth) (*node, error) {
	l := &leaf{index: len(t.leaves), path: path, physical: e.Type.V, maxDef: at.defined, maxRep: at.rep}
	if !e.Type.Valid || uint(l.physical) >= uint(len(physicalTypes)) {
		return nil, fmt.Errorf("column %s has no known type", l.name())
	}
	l.typ, l.width = &schema.Type{Kind: physicalTypes[l.physical].kind}, physicalTypes[l.physical].width
	if l.physical == format.FixedLenByteArray {
		if l.width, l.typ.Size = int(e.TypeLength.V), int(e.TypeLength.V); l.width <= 0 || l.width > 1<<20 {
			return nil, fmt.Errorf("column %s has a length of %d", l.name(), l.width)
		}
	}
	if err := l.annotate(e.logicalType()); err != nil {
		return nil, err
	}
	t.leaves = append(t.leaves, l)
	return &node{typ: l.typ, depth: at, leaves: []*leaf{l}}, nil
}

// logicalType translates the annotations of older writers.
func (e *element) logicalType() format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	if e.is(deprecated.Decimal) {
		return &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	}
	return convertedTypes[e.ConvertedType.V]
}

var timeUnits = [...]format.TimeUnit{
	schema.Micros: {Value: &format.MicroSeconds{}},
	schema.Millis: {Value: &format.MilliSeconds{}},
	schema.Nanos:  {Value: &format.NanoSeconds{}},
}

var convertedTypes = map[deprecated.ConvertedType]format.LogicalTypeValue{
	deprecated.UTF8: &format.StringType{}, deprecated.Enum: &format.EnumType{}, deprecated.Json: &format.JsonType{},
	deprecated.Date:            &format.DateType{},
	deprecated.TimeMillis:      &format.TimeType{Unit: timeUnits[schema.Millis]},
	deprecated.TimeMicros:      &format.TimeType{Unit: timeUnits[schema.Micros]},
	deprecated.TimestampMillis: &format.TimestampType{IsAdjustedToUTC: true, Unit: timeUnits[schema.Millis]},
	deprecated.TimestampMicros: &format.TimestampType{IsAdjustedToUTC: true, Unit: timeUnits[schema.Micros]},
	deprecated.Uint32:          &format.IntType{BitWidth: 32},
	deprecated.Uint64:          &format.IntType{BitWidth: 64},
}

func unitOf(unit format.TimeUnit) schema.Unit {
	switch unit.Value.Duration() {
	case time.Millisecond:
		return schema.Millis
	case time.Nanosecond:
		return schema.Nanos
	}
	return schema.Micros
}

// annotate refines the leaf's type. An annotation that it does not know leaves the physical type.
func (l *leaf) annotate(logical format.LogicalTypeValue) error {
	allowed := []format.Type{l.physical}
	switch a := logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		l.typ.Kind, allowed = schema.String, []format.Type{format.ByteArray}
	case *format.DateType:
		l.typ.Kind, allowed = schema.Date, []format.Type{format.Int32}
	case *format.TimestampType:
		*l.typ, allowed = schema.Type{Kind: schema.Timestamp, Unit: unitOf(a.Unit), Local: !a.IsAdjustedToUTC}, []format.Type{format.Int64}
	case *format.TimeType:
		l.typ.Kind, l.nanoTime, allowed = schema.Time, unitOf(a.Unit) == schema.Nanos, []format.Type{format.Int64}
		if unitOf(a.Unit) == schema.Millis {
			l.typ.Unit, allowed = schema.Millis, []format.Type{format.Int32}
		}
	case *format.IntType:
		if allowed = []format.Type{format.Int32, format.Int64}; !a.IsSigned && a.BitWidth >= 32 {
			l.typ.Kind, l.unsigned = schema.Long, true
		}
	case *format.DecimalType:
		if a.Precision < 1 || a.Precision > schema.MaxPrecision || a.Scale < 0 || a.Scale > a.Precision {
			return errs.New(errs.Unsupported, "column %s: decimal(%d,%d) is not supported", l.name(), a.Precision, a.Scale)
		}
		*l.typ = *schema.DecimalOf(int(a.Precision), int(a.Scale))
		allowed = []format.Type{format.Int32, format.Int64, format.ByteArray, format.FixedLenByteArray}
	}
	if !slices.Contains(allowed, l.physical) {
		return fmt.Errorf("column %s is %v, which cannot hold a %v", l.name(), l.physical, l.typ)
	}
	return nil
}

// find returns the leaf at a path of positions through structs, or nil if that is not a scalar.
func (t *tree) find(path []int) *leaf {
	n := t.root
	for _, i := range path {
		n = n.children[i]
	}
	if n.typ.Nested() {
		return nil
	}
	return n.leaves[0]
}
