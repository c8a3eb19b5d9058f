package syntax

import (
	"strconv"
	"strings"

	"github.com/hudi-go/hudi/schema"
)

var scalarTypes = map[string]*schema.Type{
	"boolean": {Kind: schema.Boolean}, "binary": {Kind: schema.Bytes}, "date": {Kind: schema.Date},
	"tinyint": {Kind: schema.Int}, "byte": {Kind: schema.Int}, "smallint": {Kind: schema.Int}, "short": {Kind: schema.Int},
	"int": {Kind: schema.Int}, "integer": {Kind: schema.Int}, "bigint": {Kind: schema.Long}, "long": {Kind: schema.Long},
	"float": {Kind: schema.Float}, "real": {Kind: schema.Float}, "double": {Kind: schema.Double},
	"string": {Kind: schema.String}, "varchar": {Kind: schema.String}, "char": {Kind: schema.String},
	"timestamp": {Kind: schema.Timestamp}, "timestamp_ltz": {Kind: schema.Timestamp}, "timestamp_ntz": {Kind: schema.Timestamp, Local: true},
}

var narrowBits = map[string]int{"tinyint": 8, "byte": 8, "smallint": 16, "short": 16}

func (p *parser) castTo(value Expr) *Cast {
	bits := narrowBits[strings.ToLower(p.peek(0).text)]
	return &Cast{Value: value, Bits: bits, To: p.dataType()}
}

func (p *parser) dataType() *schema.Type {
	defer p.descend()()
	name := strings.ToLower(p.name())
	switch name {
	case "decimal", "dec", "numeric":
		return p.decimalType()
	case "array", "map", "struct":
		p.expect("<")
		t := p.nestedType(name)
		p.expect(">")
		return t
	case "varchar", "char":
		if p.at("(") { // Spark ignores the length in a cast
			enclosed(p, p.digits)
		}
	}
	if scalarTypes[name] == nil {
		Refuse("the type %s", name)
	}
	return scalarTypes[name]
}

func (p *parser) decimalType() *schema.Type {
	size := []int{10}
	if p.at("(") {
		size = enclosedList(p, func() int {
			n, _ := strconv.Atoi(p.digits()) // too large is refused below
			return n
		})
	}
	size = append(size, 0)
	if len(size) > 3 || size[0] < 1 || size[0] > schema.MaxPrecision || size[1] > size[0] {
		Fail("a decimal needs a precision from 1 to %d and a scale from 0 to the precision", schema.MaxPrecision)
	}
	return schema.DecimalOf(size[0], size[1])
}

func (p *parser) nestedType(name string) *schema.Type {
	inner := func() *schema.Type {
		cast := p.castTo(nil)
		if cast.Bits != 0 {
			Refuse("TINYINT or SMALLINT inside another type")
		}
		return cast.To
	}
	switch name {
	case "array":
		return &schema.Type{Kind: schema.List, Elem: inner()}
	case "map":
		p.expect("STRING ,")
		return &schema.Type{Kind: schema.Map, Elem: inner()}
	}
	return &schema.Type{Kind: schema.Struct, Fields: list(p, func() schema.Field {
		name := p.name()
		p.accept(":")
		return schema.Field{Name: name, Type: inner()}
	})}
}
