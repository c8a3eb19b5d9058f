package compile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

var nestedFunctions = map[string]function{
	".": {2, 2, func(c *compiler, a []value) value { return c.member(a[0], a[1].mustString()) }},
	"[]": {2, 2, func(c *compiler, a []value) value {
		if a[0].typ.Kind == schema.Struct {
			return c.member(a[0], a[1].mustString())
		}
		return c.element(a[0], a[1], "CASE WHEN $2 >= 0 THEN list_extract($1, $2 + 1) END")
	}},
	"element_at": {2, 2, func(c *compiler, a []value) value {
		if a[0].typ.Kind == schema.List {
			a[1] = c.callGo("position", longType, notZero, c.coerce(a[1], longType))
		}
		return c.element(a[0], a[1], "list_extract($1, $2)")
	}},
	"array": {0, many, func(c *compiler, a []value) value { return format(listOf(widest(a)), "[$*]", c.unify(a)...) }},
	"map":   {0, many, mapOf},
	"named_struct": {2, many, func(_ *compiler, a []value) value {
		return structOf(mapped(pairs(a), func(pair []value) named {
			return named{value: pair[1], field: schema.Field{Name: pair[0].mustString()}}
		}))
	}},
	"size":       {1, 1, func(_ *compiler, a []value) value { return format(intType, "coalesce($1, -1)", size(a[0])) }},
	"map_keys":   {1, 1, mapKeys},
	"map_values": {1, 1, mapValues},
	"array_contains": {2, 2, func(c *compiler, a []value) value {
		t := wider(must(schema.List, a[0]).typ.Elem, a[1].typ)
		return contains(c.cast(a[0], listOf(t)), c.cast(a[1], t))
	}},
	"array_join": {2, 2, func(c *compiler, a []value) value {
		return joined(c.coerce(a[0], listOf(stringType)), c.coerce(a[1], stringType))
	}},
	"array_distinct": {1, 1, func(_ *compiler, a []value) value {
		return format(must(schema.List, a[0]).typ, "list_filter($1, lambda e, i: list_position($1, e) = i)", a...)
	}},
	"sort_array": {1, 1, func(_ *compiler, a []value) value {
		return format(must(schema.List, a[0]).typ, "list_sort($1, 'ASC', 'NULLS FIRST')", a...)
	}},
}

func notZero(r row) any {
	if r.int(0) == 0 {
		return errors.New("element_at counts from 1")
	}
	return r.int(0)
}

func must(kind schema.Kind, v value) value {
	if v.typ.Kind != kind {
		syntax.Fail("a value of type %v is in a place where a %v is needed", v.typ, kind)
	}
	return v
}

func pairs(args []value) [][]value {
	if len(args)%2 != 0 {
		syntax.Fail("map and named_struct take names and values in pairs")
	}
	return slices.Collect(slices.Chunk(args, 2))
}

func structOf(members []named) value {
	t := &schema.Type{Kind: schema.Struct, Nullable: true}
	var items []string
	for i, m := range members {
		t.Fields = append(t.Fields, schema.Field{Name: m.field.Name, Type: m.typ})
		items = append(items, fmt.Sprintf("f%d := %s", i, m.sql))
	}
	return typed(clause("struct_pack(", items)+")", t)
}

func mapOf(c *compiler, args []value) value {
	var keys, values []value
	for _, pair := range pairs(args) {
		keys, values = append(keys, must(schema.String, plain(pair[0]))), append(values, pair[1])
	}
	t := &schema.Type{Kind: schema.Map, Elem: widest(values)}
	return format(t, "map($1, $2)", format(listOf(stringType), "[$*]", keys...), format(listOf(t.Elem), "[$*]", c.unify(values)...))
}

func mapKeys(_ *compiler, args []value) value {
	return format(listOf(stringType), "map_keys($1)", must(schema.Map, args[0]))
}

func mapValues(_ *compiler, args []value) value {
	return format(listOf(must(schema.Map, args[0]).typ.Elem), "map_values($1)", args[0])
}

func size(v value) value {
	if v.typ.Kind == schema.Map {
		return format(intType, "cardinality($1)", v)
	}
	return format(intType, "len($1)", must(schema.List, v))
}

// contains gives null, not false, if the list has a null in it.
func contains(list, item value) value {
	return format(booleanType, "CASE WHEN list_contains($1, $2) THEN true WHEN $2 IS NOT NULL AND list_count($1) = len($1) THEN false END", list, item)
}

// joined joins the strings of a list that are not null.
func joined(list, separator value) value {
	return format(stringType, "CASE WHEN $1 IS NOT NULL AND $2 IS NOT NULL THEN concat_ws($2, $1) END", list, separator)
}

func (c *compiler) element(of, key value, inList string) value {
	if of.typ.Kind == schema.Map {
		return format(of.typ.Elem, "map_extract_value($1, $2)", of, c.coerce(key, stringType))
	}
	return format(must(schema.List, of).typ.Elem, inList, of, c.coerce(key, longType))
}

func memberAt(of value, i int) value {
	t := of.typ.Fields[i].Type
	if of.typ.Nullable {
		t = t.OrNull()
	}
	return value{fmt.Sprintf("struct_extract(%s, 'f%d')", of.sql, i), t}
}

// member takes a field of a struct or of each struct in a list, or a key of a map.
func (c *compiler) member(of value, name string) value {
	switch of.typ.Kind {
	case schema.Map:
		return c.element(of, stringValue(name), "")
	case schema.List:
		each := c.member(value{"e", must(schema.Struct, value{typ: of.typ.Elem}).typ}, name)
		return format(listOf(each.typ), "list_transform($1, lambda e: $2)", of, each)
	}
	i := of.typ.FieldIndex(name)
	if i < 0 {
		syntax.Fail("%v has no field %s", of.typ, name)
	}
	return memberAt(of, i)
}
