package compile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

// relation is something that can follow FROM. Beside the columns that the query sees, it may have hidden ones.
type relation struct {
	sql     string
	columns []named
	row     string   // the hidden number of the input row, or empty
	deleted string   // the hidden flag of the input's deletes, or empty
	order   []string // the keys of its ORDER BY, over hidden columns
	// lostDeletes says that some delete may have no row here, or have left its place among the rows of its key.
	lostDeletes bool
}

func (r *relation) mayLoseDeletes() { r.lostDeletes = r.lostDeletes || r.deleted != "" }

// projection builds a select list.
type projection struct {
	c     *compiler
	items []string
}

// hide adds an expression, unless it is empty, and returns its new name.
func (p *projection) hide(name, sql string) string {
	if sql == "" {
		return ""
	}
	name = p.c.fresh(name)
	p.items = append(p.items, sql+" AS "+name)
	return name
}

func (p *projection) add(col named) named {
	return named{value: value{p.hide(col.field.Name, col.sql), col.typ}, field: col.field, fromFlag: col.fromFlag, copyOf: col.copyOf}
}

func (p *projection) String() string { return bounded(strings.Join(p.items, ", ")) }

func (c *compiler) relation(node syntax.Relation, e env) relation {
	switch node := node.(type) {
	case *syntax.Query:
		return c.query(node, e)
	case *syntax.Select:
		return c.selection(node, nil, e)
	case *syntax.SetOp:
		return c.setOp(node, e)
	case *syntax.Values:
		return c.values(node, e)
	case *syntax.Table:
		return c.table(node.Name, e)
	case *syntax.Alias:
		r := c.relation(node.Of, e)
		r.columns = renamed(r.columns, node.Name, node.Columns)
		return r
	case *syntax.Join:
		return c.join(node, e)
	case *syntax.Lateral:
		r := c.relation(node.Of, e)
		generated := c.generate(&r, node.Generator, node.Outer, e)
		r.columns = append(r.columns, renamed(generated, node.Name, node.Columns)...)
		return r
	}
	return relation{sql: "(SELECT 1)"}
}

func renamed(columns []named, table string, names []string) []named {
	if names != nil && len(names) != len(columns) {
		syntax.Fail("%d names are given for %d columns", len(names), len(columns))
	}
	for i := range columns {
		if columns[i].table = table; names != nil {
			columns[i].field.Name = names[i]
		}
	}
	return columns
}

func (c *compiler) query(q *syntax.Query, e env) relation {
	for _, v := range q.With {
		e.views = &view{View: v, before: e.views}
	}
	var r relation
	if s, ok := q.Body.(*syntax.Select); ok {
		r = c.selection(s, q.OrderBy, e)
	} else if q.OrderBy != nil {
		r = c.selection(&syntax.Select{Items: []syntax.Item{{Value: syntax.Star{}}}, From: q.Body}, q.OrderBy, e)
	} else {
		r = c.relation(q.Body, e)
	}
	if q.Limit != "" {
		c.plan.Whole = true
		r.sql = "(SELECT * FROM " + r.sql + clause(" ORDER BY ", r.order) + " LIMIT " + q.Limit + ")"
		r.mayLoseDeletes()
	}
	return r
}

func (c *compiler) table(name string, e env) relation {
	for v := e.views; v != nil; v = v.before {
		if strings.EqualFold(v.Name, name) {
			return c.relation(v.Query, env{views: v.before, carry: e.carry})
		}
	}
	if name != syntax.Source {
		syntax.Fail("there is no table %s: the input is called %s", name, syntax.Source)
	}
	p := &projection{c: c}
	var r relation
	for i, f := range c.in.Fields() {
		sql := fmt.Sprintf("c%d", i)
		col := p.add(named{value: value{sql, f.Type}, field: f, copyOf: f.Name})
		col.table, col.fromFlag = name, strings.EqualFold(f.Name, source.DeletedField) && f.Type.Kind == schema.Boolean
		if r.columns = append(r.columns, col); col.fromFlag && e.carry {
			r.deleted = p.hide("deleted", sql+" IS TRUE")
		}
	}
	if e.carry {
		r.row = p.hide("row", fmt.Sprintf("c%d", len(r.columns)))
	}
	r.sql = fmt.Sprintf("(SELECT %v FROM %s)", p, Input)
	return r
}

func (c *compiler) values(node *syntax.Values, e env) relation {
	rows := mapped(node.Rows, func(row []syntax.Expr) []value { return c.exprs(row, e) })
	if slices.ContainsFunc(rows, func(row []value) bool { return len(row) != len(rows[0]) }) {
		syntax.Fail("the rows of VALUES differ in length")
	}
	var r relation
	var names []string
	for i := range rows[0] {
		t := widest(mapped(rows, func(row []value) value { return row[i] }))
		for _, row := range rows {
			row[i] = c.cast(row[i], t)
		}
		name := fmt.Sprintf("col%d", i+1)
		names = append(names, c.fresh(name))
		r.columns = append(r.columns, named{value: value{names[i], t}, field: schema.Field{Name: name}})
	}
	tuples := mapped(rows, func(row []value) string { return clause("(", sqlOf(row)) + ")" })
	r.sql = clause("(SELECT * FROM (VALUES ", tuples) + clause(") AS t(", names) + "))"
	return r
}

func (c *compiler) setOp(node *syntax.SetOp, e env) relation {
	c.plan.Whole = true
	left, right := c.relation(node.Left, e), c.relation(node.Right, e)
	if len(left.columns) != len(right.columns) {
		syntax.Fail("the sides of %s have %d and %d columns", node.Op, len(left.columns), len(right.columns))
	}
	r := relation{lostDeletes: left.lostDeletes || right.lostDeletes}
	first, second := &projection{c: c}, &projection{c: c}
	for i, col := range left.columns {
		other := right.columns[i]
		t := wider(col.typ, other.typ)
		col.value, other.value, col.fromFlag = c.cast(col.value, t), c.cast(other.value, t), col.fromFlag && other.fromFlag
		col.field.Default = nil // which may not fit the wider type
		r.columns = append(r.columns, first.add(col))
		second.add(other)
	}
	both := func(name, a, b, otherwise string) string {
		if a == "" && b == "" {
			return ""
		}
		second.hide(name, cmp.Or(b, otherwise))
		return first.hide(name, cmp.Or(a, otherwise))
	}
	op := node.Op
	if node.All {
		op += " ALL"
	}
	if op == "UNION ALL" {
		r.row, r.deleted = both("row", left.row, right.row, "NULL"), both("deleted", left.deleted, right.deleted, "false")
	} else if left.deleted != "" || right.deleted != "" {
		r.lostDeletes = true
	}
	r.sql = bounded(fmt.Sprintf("(SELECT %v FROM %s %s SELECT %v FROM %s)", first, left.sql, op, second, right.sql))
	return r
}
