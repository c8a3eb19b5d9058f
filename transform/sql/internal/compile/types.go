package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

// nullKind is the kind of the literal NULL, which takes any type.
const nullKind schema.Kind = 0

var (
	nullType      = &schema.Type{Nullable: true}
	booleanType   = &schema.Type{Kind: schema.Boolean, Nullable: true}
	intType       = &schema.Type{Kind: schema.Int, Nullable: true}
	longType      = &schema.Type{Kind: schema.Long, Nullable: true}
	floatType     = &schema.Type{Kind: schema.Float, Nullable: true}
	doubleType    = &schema.Type{Kind: schema.Double, Nullable: true}
	stringType    = &schema.Type{Kind: schema.String, Nullable: true}
	bytesType     = &schema.Type{Kind: schema.Bytes, Nullable: true}
	dateType      = &schema.Type{Kind: schema.Date, Nullable: true}
	timestampType = &schema.Type{Kind: schema.Timestamp, Nullable: true}
	localType     = &schema.Type{Kind: schema.Timestamp, Local: true, Nullable: true}
)

func listOf(elem *schema.Type) *schema.Type {
	return &schema.Type{Kind: schema.List, Elem: elem, Nullable: true}
}

func decimalOf(precision, scale int) *schema.Type {
	return schema.DecimalOf(min(precision, schema.MaxPrecision), min(scale, schema.MaxPrecision)).OrNull()
}

// TypeName returns the DuckDB type that holds t's values. Times that DuckDB would round are held as their counts,
// and struct members are named by position, which is how Spark matches them.
func TypeName(t *schema.Type) string {
	switch t.Kind {
	case schema.Boolean, schema.Int, schema.Long, schema.Float, schema.Double, schema.Date:
		return t.Kind.String()
	case schema.Bytes, schema.Fixed:
		return "BLOB"
	case schema.Decimal:
		return t.String()
	case schema.Time:
		return TypeName(sparkType(t))
	case schema.Timestamp:
		if t.Unit != schema.Micros {
			return TypeName(longType)
		}
		return "TIMESTAMP"
	case schema.List:
		return TypeName(t.Elem) + "[]"
	case schema.Map:
		return "MAP(VARCHAR, " + TypeName(t.Elem) + ")"
	case schema.Struct:
		members := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			members[i] = fmt.Sprintf("f%d %s", i, TypeName(f.Type))
		}
		return "STRUCT(" + strings.Join(members, ", ") + ")"
	}
	return "VARCHAR"
}

// sparkType returns the type that Spark computes with in place of t.
func sparkType(t *schema.Type) *schema.Type {
	switch {
	case t.Kind == schema.Enum:
		return stringType
	case t.Kind == schema.Fixed:
		return bytesType
	case t.Kind == schema.Time && t.Unit == schema.Millis:
		return intType
	case t.Kind == schema.Time:
		return longType
	case t.Kind == schema.Timestamp && t.Local:
		return localType
	case t.Kind == schema.Timestamp:
		return timestampType
	}
	return t
}

// rebuilt returns a copy of t with f applied to it and to every type in it.
func rebuilt(t *schema.Type, f func(*schema.Type)) *schema.Type {
	out := *t
	if t.Elem != nil {
		out.Elem = rebuilt(t.Elem, f)
	}
	out.Fields = slices.Clone(t.Fields)
	for i := range out.Fields {
		out.Fields[i].Type = rebuilt(out.Fields[i].Type, f)
	}
	f(&out)
	return &out
}

// Loose returns t with nulls allowed at every depth.
func Loose(t *schema.Type) *schema.Type {
	return rebuilt(t, func(t *schema.Type) { t.Nullable = true })
}

// stored returns t as a table can hold it: a bare NULL is a string.
func stored(t *schema.Type) *schema.Type {
	return rebuilt(t, func(t *schema.Type) {
		if t.Kind == nullKind {
			t.Kind = schema.String
		}
	})
}

// same reports whether two types differ at most in what may be null.
func same(a, b *schema.Type) bool { return a.String() == b.String() }

func isIntegral(t *schema.Type) bool { return t.Kind == schema.Int || t.Kind == schema.Long }
func isFloating(t *schema.Type) bool { return t.Kind == schema.Float || t.Kind == schema.Double }
func isNumeric(t *schema.Type) bool {
	return isIntegral(t) || isFloating(t) || t.Kind == schema.Decimal
}
func isTemporal(t *schema.Type) bool { return t.Kind == schema.Date || t.Kind == schema.Timestamp }

// asDecimal returns the decimal that holds an exact number of type t.
func asDecimal(t *schema.Type) *schema.Type {
	switch t.Kind {
	case schema.Int:
		return decimalOf(10, 0)
	case schema.Long:
		return decimalOf(20, 0)
	}
	return t
}

// wider returns the type in which values of two types meet, as in the branches of a CASE.
func wider(a, b *schema.Type) *schema.Type {
	switch {
	case a.Equal(b):
		return a
	case b.Kind == nullKind, same(a, b):
		return Loose(a)
	case a.Kind == nullKind:
		return Loose(b)
	}
	a, b = sparkType(a), sparkType(b)
	low, high := a, b
	if low.Kind > high.Kind {
		low, high = high, low
	}
	switch {
	case same(a, b):
		return Loose(a)
	case isFloating(low) && high.Kind == schema.Decimal:
		return doubleType
	case isNumeric(low) && high.Kind == schema.Decimal:
		low = asDecimal(low)
		scale := max(low.Scale, high.Scale)
		return decimalOf(max(low.Precision-low.Scale, high.Precision-high.Scale)+scale, scale)
	case low.Kind == schema.Timestamp && high.Kind == schema.Timestamp:
		return timestampType
	case isNumeric(low) && isNumeric(high), isTemporal(low) && isTemporal(high):
		return Loose(high)
	case isNumeric(low) && high.Kind == schema.String, low.Kind == schema.String && (isNumeric(high) || isTemporal(high)):
		return stringType
	case a.Kind == b.Kind && a.Elem != nil:
		return &schema.Type{Kind: a.Kind, Elem: wider(a.Elem, b.Elem), Nullable: true}
	case a.Kind == b.Kind && slices.EqualFunc(a.Fields, b.Fields, func(a, b schema.Field) bool { return strings.EqualFold(a.Name, b.Name) }):
		t := &schema.Type{Kind: schema.Struct, Nullable: true}
		for i, f := range a.Fields {
			t.Fields = append(t.Fields, schema.Field{Name: f.Name, Type: wider(f.Type, b.Fields[i].Type)})
		}
		return t
	}
	syntax.Fail("%v and %v have no type in common", a, b)
	return nil
}

// widest is wider for any number of values. Strings go first, since two types may meet only there.
func widest(values []value) *schema.Type {
	if len(values) == 0 {
		return nullType
	}
	t := values[max(0, slices.IndexFunc(values, func(v value) bool { return v.typ.Kind == schema.String }))].typ
	for _, v := range values {
		t = wider(t, v.typ)
	}
	return t
}
