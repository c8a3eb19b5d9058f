package compile

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

func isGenerator(name string) bool {
	return strings.TrimPrefix(strings.TrimSuffix(name, "_outer"), "pos") == "explode"
}

// generate gives r a row for each element of a list or map, and returns the new columns. A delete with no elements keeps one row.
func (c *compiler) generate(r *relation, call *syntax.Call, outer bool, e env) []named {
	if !isGenerator(call.Name) || len(call.Args) != 1 {
		syntax.Refuse("the generator %s with %d arguments", call.Name, len(call.Args))
	}
	of := c.guarded(call.Args[0], e.inside(r.columns), r.deleted).value
	if of.typ.Elem == nil {
		syntax.Fail("%s needs an array or map, not %v", call.Name, of.typ)
	}
	keep := cmp.Or(r.deleted, "false")
	if outer || strings.HasSuffix(call.Name, "_outer") {
		keep = "true"
	}
	source := &projection{c: c}
	of.sql = source.hide("exploded", of.sql)
	p := &projection{c: c}
	var columns []named
	add := func(name string, list value) {
		sql := fmt.Sprintf("unnest(CASE WHEN len(%s) > 0 THEN %[1]s WHEN %s THEN [NULL] END)", list.sql, keep)
		columns = append(columns, p.add(named{value: value{sql, list.typ.Elem.OrNull()}, field: schema.Field{Name: name}}))
	}
	if strings.HasPrefix(call.Name, "pos") {
		add("pos", format(listOf(intType), "range($1)", size(of)))
	}
	if of.typ.Kind == schema.List {
		add("col", of)
	} else {
		add("key", mapKeys(c, []value{of}))
		add("value", mapValues(c, []value{of}))
	}
	r.sql = bounded(fmt.Sprintf("(SELECT *, %v FROM (SELECT *, %v FROM %s))", p, source, r.sql))
	return columns
}
