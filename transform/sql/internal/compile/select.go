package compile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

// traits are what has been met while compiling an expression.
type traits uint8

const (
	readsFlag traits = 1 << iota
	aggregates
	manyRows // an aggregate, window or subquery
)

// watch returns the traits of what f compiles.
func (c *compiler) watch(f func()) traits {
	before := c.seen
	c.seen = 0
	f()
	found := c.seen
	c.seen |= before
	return found
}

// guarded compiles an item so that, on a delete, it gives null where it would fail.
func (c *compiler) guarded(node syntax.Expr, e env, deleted string) (col named) {
	name, plain := node.(syntax.Name)
	found := c.watch(func() {
		if plain {
			col = c.lookUp(name, e)
		} else {
			col = c.item(node, e)
		}
	})
	col.fromFlag, col.traits = found&readsFlag != 0 && col.typ.Kind == schema.Boolean, found&^readsFlag
	if !plain && deleted != "" && found&manyRows == 0 && !col.volatile() {
		col.sql = fmt.Sprintf("CASE WHEN %s THEN TRY(%s) ELSE %[2]s END", deleted, col.sql)
	}
	return col
}

// filter compiles a WHERE. Deletes pass every condition that does not itself ask about them.
func (c *compiler) filter(node syntax.Expr, e env, deleted string) (sql string) {
	if and, ok := node.(*syntax.Call); ok && and.Name == "and" && len(and.Args) == 2 {
		return c.filter(and.Args[0], e, deleted) + " AND " + c.filter(and.Args[1], e, deleted)
	}
	if c.watch(func() { sql = c.condition(node, e) })&readsFlag != 0 || deleted == "" {
		return sql
	}
	return fmt.Sprintf("CASE WHEN %s THEN true ELSE %s END", deleted, sql)
}

func (c *compiler) selection(s *syntax.Select, orderBy []syntax.Sort, outer env) relation {
	defer func(before traits) { c.seen = before }(c.seen)
	from := c.relation(s.From, outer)
	e := outer.inside(from.columns)
	if s.Where != nil {
		from.sql = "(SELECT * FROM " + from.sql + " WHERE " + c.filter(s.Where, e, from.deleted) + ")"
	}
	merges := s.GroupBy != nil || s.Having != nil || s.Distinct
	// The guard cannot be used where rows merge, which an aggregate among the items may show only now.
	var items []named
	if trial := from; !merges {
		if c.watch(func() { items = c.items(s.Items, &trial, from.deleted, outer) })&aggregates == 0 {
			from = trial
		} else {
			merges = true
		}
	}
	if merges {
		items = c.items(s.Items, &from, "", outer)
	}

	p := &projection{c: c}
	if merges || orderBy != nil {
		c.plan.Whole = true
		from.mayLoseDeletes()
	}
	r := relation{columns: mapped(items, p.add), lostDeletes: from.lostDeletes}
	if !merges {
		r.row, r.deleted = p.hide("row", from.row), p.hide("deleted", from.deleted)
	}
	aliases := slices.DeleteFunc(slices.Clone(items), func(col named) bool { return col.field.Name == "" })
	afterColumns := outer.inside(aliases).inside(from.columns)
	for _, key := range orderBy {
		v, at := c.key(key.Key, items, e.inside(aliases))
		if at = max(at, slices.IndexFunc(items, func(col named) bool { return col.sql == v.sql })); at >= 0 {
			r.order = append(r.order, r.columns[at].sql+direction(key))
		} else if s.Distinct {
			syntax.Refuse("ordering a SELECT DISTINCT by anything but its columns")
		} else {
			r.order = append(r.order, p.hide("order", v.sql)+direction(key))
		}
	}
	sql := "(SELECT "
	if s.Distinct {
		sql += "DISTINCT "
	}
	sql += p.String() + " FROM " + from.sql + clause(" GROUP BY ", mapped(s.GroupBy, func(node syntax.Expr) string {
		v, _ := c.key(node, items, afterColumns)
		return v.sql
	}))
	if s.Having != nil {
		sql += " HAVING " + c.condition(s.Having, afterColumns)
	}
	r.sql = bounded(sql + ")")
	return r
}

// items compiles a select list, in which an item may use the aliases before it. A generator changes from.
func (c *compiler) items(list []syntax.Item, from *relation, deleted string, outer env) []named {
	var items, aliases []named
	for _, item := range list {
		e := outer.inside(aliases).inside(from.columns)
		var columns []named
		if star, ok := item.Value.(syntax.Star); ok {
			columns = c.expand(star, e)
		} else if call, ok := item.Value.(*syntax.Call); ok && isGenerator(call.Name) {
			columns = c.generate(from, call, false, outer)
		} else {
			columns = []named{c.guarded(item.Value, e, deleted)}
		}
		for _, col := range columns {
			c.selected[col.copyOf] = true
		}
		items = append(items, renamed(columns, "", item.Names)...)
		if item.Names != nil && !columns[0].volatile() {
			aliases = append(aliases, columns...)
		}
	}
	return items
}

// key compiles a key of a GROUP BY or ORDER BY. If it is the position of an item, that is returned too, and else -1.
func (c *compiler) key(node syntax.Expr, items []named, e env) (value, int) {
	if number, ok := node.(syntax.Number); ok && number.Suffix == "" && !strings.ContainsAny(number.Digits, ".eE") {
		n, err := strconv.Atoi(number.Digits)
		if err != nil || n < 1 || n > len(items) {
			syntax.Fail("there is no item %s in the select list", number.Digits)
		}
		return items[n-1].value, n - 1
	}
	return c.expr(node, e), -1
}

func direction(s syntax.Sort) string {
	sql := " ASC"
	if s.Descending {
		sql = " DESC"
	}
	if s.NullsFirst {
		return sql + " NULLS FIRST"
	}
	return sql + " NULLS LAST"
}
