package compile

import (
	"fmt"
	"strings"

	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

// over calls a DuckDB aggregate, with the DISTINCT, FILTER and OVER of the call being compiled.
type over func(result *schema.Type, name string, args ...value) value

// aggregate is an aggregate or window function of Spark's.
type aggregate struct {
	least, most int
	build       func(c *compiler, call over, args []value) value
}

var aggregateFunctions = map[string]aggregate{
	"count": giving(longType, "count", 1),
	"sum":   {1, 1, sum},
	"avg":   {1, 1, average},
	"mean":  {1, 1, average},
	"min":   picking("min", 1), "max": picking("max", 1),
	"first": picking("first", 1), "first_value": picking("first", 1),
	"last": picking("last", 1), "last_value": picking("last", 1),
	"min_by": picking("arg_min_null", 2), "max_by": picking("arg_max_null", 2),
	"bool_and": converting(booleanType, "bool_and"), "bool_or": converting(booleanType, "bool_or"),
	"stddev": converting(doubleType, "stddev_samp"), "variance": converting(doubleType, "var_samp"),
	"collect_list": {1, 1, collect}, "collect_set": {1, 1, collect},

	"row_number": giving(intType, "row_number", 0), "rank": giving(intType, "rank", 0), "dense_rank": giving(intType, "dense_rank", 0),
	"ntile": giving(intType, "ntile", 1),
	"lag":   shifted("lag"), "lead": shifted("lead"),
}

func giving(result *schema.Type, name string, arity int) aggregate {
	return aggregate{arity, arity, func(_ *compiler, call over, a []value) value { return call(result, name, a...) }}
}

func picking(name string, arity int) aggregate {
	return aggregate{arity, arity, func(_ *compiler, call over, a []value) value { return call(a[0].typ, name, a...) }}
}

func converting(t *schema.Type, name string) aggregate {
	return aggregate{1, 1, func(c *compiler, call over, a []value) value { return call(t, name, c.coerce(a[0], t)) }}
}

func shifted(name string) aggregate {
	return aggregate{1, 3, func(c *compiler, call over, a []value) value {
		if len(a) == 3 {
			a[0] = plain(a[0])
			if a[0].typ.Nested() {
				syntax.Refuse("%s of a nested value with a default", name)
			}
			a[2] = c.coerce(a[2], a[0].typ)
		}
		return call(Loose(a[0].typ), name, a...)
	}}
}

func sum(c *compiler, call over, args []value) value {
	v := c.number(args[0])
	switch {
	case isIntegral(v.typ):
		return wrapping(longType, "$1", call(decimalOf(schema.MaxPrecision, 0), "sum", v))
	case isFloating(v.typ):
		return call(doubleType, "sum", c.cast(v, doubleType))
	}
	return call(decimalOf(v.typ.Precision+10, v.typ.Scale), "sum", v)
}

func average(c *compiler, call over, args []value) value {
	v := c.number(args[0])
	if v.typ.Kind != schema.Decimal {
		return call(doubleType, "avg", c.cast(v, doubleType))
	}
	return c.callGo("/", decimalOf(v.typ.Precision+4, v.typ.Scale+4), exactly("/"), sum(c, call, args), call(longType, "count", v))
}

func collect(_ *compiler, call over, args []value) value {
	list := call(listOf(args[0].typ), "list", args...)
	return format(list.typ, "coalesce(list_filter($1, lambda e: e IS NOT NULL), [])", list)
}

func (c *compiler) aggregate(f aggregate, node *syntax.Call, e env) value {
	call := *node
	name := strings.TrimSuffix(call.Name, "_value")
	ends := name == "first" || name == "last"
	if len(call.Args) == 1 && name == "count" {
		if _, star := call.Args[0].(syntax.Star); star {
			call.Args = []syntax.Expr{syntax.Boolean(true)}
		}
	} else if len(call.Args) == 2 && ends {
		if ignore, ok := call.Args[1].(syntax.Boolean); ok {
			call.Args, call.IgnoreNulls = call.Args[:1], bool(ignore)
		}
	}
	checkArity(&call, f.least, f.most)
	args := c.exprs(call.Args, e)
	var prefix, inner, suffix string
	var filters []string
	if call.Distinct || name == "collect_set" {
		prefix = "DISTINCT "
	}
	if call.Filter != nil {
		filters = append(filters, c.condition(call.Filter, e))
	}
	switch {
	case !call.IgnoreNulls:
	case call.Over != nil:
		inner = " IGNORE NULLS"
	case ends:
		filters = append(filters, args[0].sql+" IS NOT NULL")
	default:
		syntax.Refuse("%s with IGNORE NULLS", call.Name)
	}
	if filters != nil {
		suffix = " FILTER (WHERE " + strings.Join(filters, " AND ") + ")"
	}
	if c.plan.Whole, c.seen = true, c.seen|manyRows; call.Over == nil {
		c.seen |= aggregates
	} else {
		suffix += c.window(call.Over, e)
	}
	return f.build(c, func(result *schema.Type, name string, args ...value) value {
		return typed(fmt.Sprintf("%s(%s%s%s)%s", name, prefix, strings.Join(sqlOf(args), ", "), inner, suffix), result.OrNull())
	}, args)
}

func (c *compiler) window(w *syntax.Window, e env) string {
	keys := mapped(w.OrderBy, func(s syntax.Sort) string { return c.expr(s.Key, e).sql + direction(s) })
	return " OVER (" + clause("PARTITION BY ", sqlOf(c.exprs(w.PartitionBy, e))) + clause(" ORDER BY ", keys) + " " + w.Frame + ")"
}
