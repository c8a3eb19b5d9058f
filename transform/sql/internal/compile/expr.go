package compile

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

func (c *compiler) expr(node syntax.Expr, e env) value { return c.item(node, e).value }

func (c *compiler) exprs(nodes []syntax.Expr, e env) []value {
	return mapped(nodes, func(node syntax.Expr) value { return c.expr(node, e) })
}

func (c *compiler) condition(node syntax.Expr, e env) string {
	return c.coerce(c.expr(node, e), booleanType).sql
}

// item compiles an expression, with the name that Spark would give it if that can be a field's.
func (c *compiler) item(node syntax.Expr, e env) named {
	var col named
	switch node := node.(type) {
	case syntax.Name:
		return c.resolve(node, e)
	case syntax.Null:
		col.value = null
	case syntax.Boolean:
		col.value = value{strconv.FormatBool(bool(node)), booleanType}
	case syntax.String:
		col.value = stringValue(string(node))
	case syntax.Number:
		col.value = numberValue(node)
	case *syntax.Cast:
		col = c.item(node.Value, e)
		col.value, col.field = c.explicitCast(col.value, node), schema.Field{Name: col.field.Name}
	case *syntax.Call:
		if col.value = c.call(node, e); node.Name == "." && len(node.Args) == 2 {
			name, _ := node.Args[1].(syntax.String)
			col.field.Name = string(name)
		}
	case *syntax.Subquery:
		col.value = c.subquery(node, e)
	case syntax.Interval:
		syntax.Refuse("an interval that is not added to or taken from a time")
	default:
		syntax.Fail("*, AS or -> is in a place where a value is needed")
	}
	return col
}

func (c *compiler) subquery(node *syntax.Subquery, e env) value {
	e.carry, c.plan.Whole = false, true
	r := c.relation(node.Query, e)
	c.seen |= manyRows
	if node.Exists {
		return typed("EXISTS (SELECT 1 FROM "+r.sql+")", booleanType)
	}
	if len(r.columns) != 1 {
		syntax.Fail("a subquery gives %d columns where one is needed", len(r.columns))
	}
	col := r.columns[0].value
	if node.In == nil {
		return typed("(SELECT "+col.sql+" FROM "+r.sql+")", col.typ.OrNull())
	}
	sides := c.unify([]value{c.expr(node.In, e), col})
	return typed(sides[0].sql+" IN (SELECT "+sides[1].sql+" FROM "+r.sql+")", booleanType)
}

func (c *compiler) call(node *syntax.Call, e env) value {
	if f, ok := aggregateFunctions[node.Name]; ok {
		return c.aggregate(f, node, e)
	}
	if node.Distinct || node.IgnoreNulls || node.Filter != nil || node.Over != nil {
		syntax.Refuse("%s as an aggregate or window function", node.Name)
	}
	if v, ok := c.specialForm(node, e); ok {
		return v
	}
	for _, table := range []map[string]function{operators, numberFunctions, textFunctions, timeFunctions, nestedFunctions} {
		if f, ok := table[cmp.Or(synonyms[node.Name], node.Name)]; ok {
			checkArity(node, f.least, f.most)
			return f.build(c, c.exprs(node.Args, e))
		}
	}
	if isGenerator(node.Name) {
		syntax.Fail("%s cannot be inside an expression", node.Name)
	}
	syntax.Refuse("the function %s", node.Name)
	return null
}

func checkArity(node *syntax.Call, least, most int) {
	if len(node.Args) < least || len(node.Args) > most {
		syntax.Refuse("%s with %d arguments", node.Name, len(node.Args))
	}
}

// specialForm compiles the calls whose arguments are not all values.
func (c *compiler) specialForm(node *syntax.Call, e env) (value, bool) {
	switch node.Name {
	case "struct":
		checkArity(node, 1, many)
		return c.structOfItems(node.Args, e), true
	case "transform", "filter", "exists":
		checkArity(node, 2, 2)
		return c.higherOrder(node, e), true
	case "+", "-":
		checkArity(node, 2, 2)
		if interval, ok := node.Args[1].(syntax.Interval); ok {
			return c.shift(c.expr(node.Args[0], e), node.Name, interval), true
		}
	}
	return null, false
}

func (c *compiler) structOfItems(args []syntax.Expr, e env) value {
	var members []named
	for _, arg := range args {
		switch arg := arg.(type) {
		case syntax.Star:
			members = append(members, mapped(c.expand(arg, e), c.use)...)
		case *syntax.Named:
			members = append(members, named{value: c.expr(arg.Value, e), field: schema.Field{Name: arg.Name}})
		case syntax.Name:
			members = append(members, c.item(arg, e))
		default:
			members = append(members, named{value: c.expr(arg, e), field: schema.Field{Name: fmt.Sprintf("col%d", len(members)+1)}})
		}
	}
	return structOf(members)
}

func (c *compiler) higherOrder(node *syntax.Call, e env) value {
	list := c.expr(node.Args[0], e)
	lambda, ok := node.Args[1].(*syntax.Lambda)
	if !ok || list.typ.Kind != schema.List {
		syntax.Fail("%s takes an array and a function such as x -> x", node.Name)
	}
	depth := 0
	for _, scope := range e.scopes {
		if len(scope) == 1 && scope[0].table == lambdaTable {
			depth++
		}
	}
	param := value{fmt.Sprintf("p%d", depth), list.typ.Elem}
	body := c.expr(lambda.Body, e.inside([]named{{value: param, table: lambdaTable, field: schema.Field{Name: lambda.Param}}}))
	if node.Name == "transform" {
		return format(listOf(body.typ), "list_transform($1, lambda $2: $3)", list, param, body)
	}
	body = c.coerce(body, booleanType)
	if node.Name == "filter" {
		return format(list.typ, "list_filter($1, lambda $2: $3)", list, param, body)
	}
	return contains(format(listOf(booleanType), "list_transform($1, lambda $2: $3)", list, param, body), value{"true", booleanType})
}

// lambdaTable marks the scope of a lambda's parameter.
const lambdaTable = "->"
