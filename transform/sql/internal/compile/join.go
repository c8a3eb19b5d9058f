package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

func (c *compiler) join(node *syntax.Join, e env) relation {
	c.plan.Whole = true
	// Only one side's rows lead to the result. The other is looked up, unless the first does not read the input.
	lookup := e
	lookup.carry = false
	left := c.relation(node.Left, e)
	leftLeads := left.row != "" || left.deleted != "" || left.lostDeletes
	if !leftLeads && node.Kind != "SEMI" && node.Kind != "ANTI" {
		lookup = e
	}
	right := c.relation(node.Right, lookup)
	r, keeps := left, "LEFT"
	if !leftLeads {
		r, keeps = right, "RIGHT"
	}
	if r.order = nil; node.Kind != keeps {
		r.mayLoseDeletes()
	}
	nullable := func(side relation, kind string) {
		for i := range side.columns {
			if node.Kind == kind || node.Kind == "FULL" {
				side.columns[i].typ = side.columns[i].typ.OrNull()
			}
		}
	}
	nullable(left, "RIGHT")
	nullable(right, "LEFT")
	conditions := []string{"true"}
	var shared []named
	for _, name := range node.Using {
		a, b := c.resolve(syntax.Name{name}, env{}.inside(left.columns)), c.resolve(syntax.Name{name}, env{}.inside(right.columns))
		conditions = append(conditions, c.compare("=", a.value, b.value).sql)
		for _, side := range [][]named{left.columns, right.columns} {
			for i := range side {
				side[i].shadowed = side[i].shadowed || strings.EqualFold(side[i].field.Name, name)
			}
		}
		switch node.Kind {
		case "RIGHT":
			a = b
		case "FULL":
			a.value = coalesce(c, []value{a.value, b.value})
		}
		a.table = ""
		shared = append(shared, a)
	}
	if node.On != nil {
		conditions = append(conditions, c.condition(node.On, e.inside(slices.Concat(left.columns, right.columns))))
	}
	if node.Kind == "SEMI" || node.Kind == "ANTI" {
		right.columns = nil
	}
	r.columns = slices.Concat(shared, left.columns, right.columns)
	r.sql = bounded(fmt.Sprintf("(%s %s JOIN %s ON %s)", left.sql, node.Kind, right.sql, strings.Join(conditions, " AND ")))
	return r
}
