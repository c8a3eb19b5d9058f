package compile

import (
	"slices"
	"strings"

	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

// named is a column of a relation, or anything else that a name stands for.
type named struct {
	value
	field    schema.Field // without its type
	table    string
	traits   traits // of the expression, if this is an alias for one
	fromFlag bool   // a boolean computed from the input's DeletedField
	copyOf   string // the input's field that this is a mere copy of
	shadowed bool   // by a USING column, so that only its table finds it
}

type view struct {
	syntax.View
	before *view
}

// env is what the names in part of a query can refer to.
type env struct {
	views  *view
	scopes [][]named // the innermost first
	// carry says that the relation's rows lead to the result's rows, and are not just looked at.
	carry bool
}

func (e env) inside(columns []named) env {
	e.scopes = append([][]named{columns}, e.scopes...)
	return e
}

// find returns the column that a name begins with, and the struct fields after it.
func find(columns []named, name syntax.Name) (col named, rest syntax.Name, ok bool) {
	for _, n := range []int{1, 0} {
		matches := slices.DeleteFunc(slices.Clone(columns), func(col named) bool {
			return n >= len(name) || !strings.EqualFold(col.field.Name, name[n]) ||
				n == 0 && col.shadowed || n == 1 && !strings.EqualFold(col.table, name[0])
		})
		if len(matches) > 1 {
			syntax.Fail("the column %s is ambiguous", strings.Join(name, "."))
		}
		if len(matches) == 1 {
			matches[0].field.Name = name[n]
			return matches[0], name[n+1:], true
		}
	}
	return named{}, nil, false
}

// resolve finds a name whose value an expression is to use.
func (c *compiler) resolve(name syntax.Name, e env) named { return c.use(c.lookUp(name, e)) }

// use notes that the query computes from a column.
func (c *compiler) use(col named) named {
	c.used[col.copyOf] = true
	return col
}

func (c *compiler) lookUp(name syntax.Name, e env) named {
	var known []string
	for _, columns := range e.scopes {
		col, rest, ok := find(columns, name)
		if !ok {
			known = append(known, mapped(columns, func(col named) string { return col.field.Name })...)
			continue
		}
		if c.seen |= col.traits; col.fromFlag {
			c.seen |= readsFlag
		}
		for _, field := range rest {
			col = named{value: c.member(col.value, field), field: schema.Field{Name: field}}
		}
		return col
	}
	text := strings.Join(name, ".")
	if lower := strings.ToLower(text); lower == "current_date" || lower == "current_timestamp" {
		return named{value: c.call(&syntax.Call{Name: lower}, e)}
	}
	syntax.Fail("there is no column %s among %s", text, strings.Join(known, ", "))
	return named{}
}

// expand returns what a star stands for: the columns of a relation, or the fields of a struct.
func (c *compiler) expand(star syntax.Star, e env) []named {
	columns := slices.DeleteFunc(slices.Clone(e.scopes[0]), func(col named) bool {
		if len(star.Of) == 0 {
			return col.shadowed
		}
		return len(star.Of) > 1 || !strings.EqualFold(col.table, star.Of[0])
	})
	if len(columns) > 0 {
		return columns
	}
	if len(star.Of) == 0 {
		syntax.Fail("* has no columns to stand for")
	}
	of := c.resolve(star.Of, e).value
	if of.typ.Kind != schema.Struct {
		syntax.Fail("%s.* needs a struct, not %v", strings.Join(star.Of, "."), of.typ)
	}
	return mapped(of.typ.Fields, func(f schema.Field) named { return named{value: c.member(of, f.Name), field: f} })
}
