package compile

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

var operators = map[string]function{
	"and": native(booleanType, "$1 AND $2", booleanType, booleanType),
	"or":  native(booleanType, "$1 OR $2", booleanType, booleanType),
	"not": native(booleanType, "NOT $1", booleanType),

	"=": comparison("="), "<>": comparison("<>"), "<=>": comparison("IS NOT DISTINCT FROM"),
	"<": comparison("<"), "<=": comparison("<="), ">": comparison(">"), ">=": comparison(">="),
	"+": arithmetic("+"), "-": arithmetic("-"), "*": arithmetic("*"), "/": arithmetic("/"), "%": arithmetic("%"), "div": arithmetic("div"),
	"&": bitwise(2, "$1 & $2"), "|": bitwise(2, "$1 | $2"), "^": bitwise(2, "xor($1, $2)"), "~": bitwise(1, "~$1"),

	"isnull":    {1, 1, func(_ *compiler, a []value) value { return format(booleanType, "$1 IS NULL", a...) }},
	"isnotnull": {1, 1, func(_ *compiler, a []value) value { return format(booleanType, "$1 IS NOT NULL", a...) }},
	"in": {2, many, func(c *compiler, a []value) value {
		a = c.unify(a)
		return typed(a[0].sql+clause(" IN (", sqlOf(a[1:]))+")", booleanType)
	}},
	"case":     {3, many, cases},
	"if":       {3, 3, cases},
	"coalesce": {1, many, coalesce},
	"nvl2": {3, 3, func(c *compiler, a []value) value {
		return cases(c, []value{format(booleanType, "$1 IS NOT NULL", a[0]), a[1], a[2]})
	}},
	"nullif":   {2, 2, func(c *compiler, a []value) value { return cases(c, []value{c.compare("=", a[0], a[1]), null, a[0]}) }},
	"greatest": {2, many, unified("greatest($*)")},
	"least":    {2, many, unified("least($*)")},
	// A typed literal, unlike a cast, must be valid.
	"literal of": {2, 2, func(_ *compiler, a []value) value {
		if _, valid := parseValue(strings.TrimSpace(a[1].mustString()), a[0].typ).(time.Time); !valid {
			syntax.Fail("%s is not a %v", a[1].sql, a[0].typ.Kind)
		}
		return a[0]
	}},
}

func unified(template string) builder {
	return func(c *compiler, args []value) value {
		args = c.unify(args)
		return format(args[0].typ, template, args...)
	}
}

func coalesce(c *compiler, args []value) value { return unified("coalesce($*)")(c, args) }

func cases(c *compiler, args []value) value {
	var results []value
	for branch := range slices.Chunk(args, 2) {
		results = append(results, branch[len(branch)-1])
	}
	results = c.unify(results)
	last := len(results) - 1
	sql := "CASE"
	for i, result := range results[:last] {
		sql += " WHEN " + c.coerce(args[2*i], booleanType).sql + " THEN " + result.sql
	}
	return typed(sql+" ELSE "+results[last].sql+" END", results[last].typ.OrNull())
}

func comparison(op string) function {
	return function{2, 2, func(c *compiler, a []value) value { return c.compare(op, a[0], a[1]) }}
}

// compare reads a string as the type of the other side.
func (c *compiler) compare(op string, a, b value) value {
	sides := []value{a, b}
	for i, side := range sides {
		if other := sparkType(sides[1-i].typ); sparkType(side.typ).Kind == schema.String && other.Kind != nullKind {
			if other.Kind == schema.Decimal {
				other = doubleType
			}
			sides[i] = c.cast(side, other)
			break
		}
	}
	return format(booleanType, "$1 "+op+" $2", c.unify(sides)...)
}

// number reads a string as a double.
func (c *compiler) number(v value) value {
	if v = plain(v); isNumeric(v.typ) {
		return v
	}
	return c.coerce(v, doubleType)
}

func arithmetic(op string) function {
	return function{2, 2, func(c *compiler, args []value) value { return c.arithmetic(op, args[0], args[1]) }}
}

func (c *compiler) arithmetic(op string, a, b value) value {
	if a.typ.Kind == schema.Date && b.typ.Kind == schema.Int && (op == "+" || op == "-") {
		return format(dateType, "$1 "+op+" $2", a, b)
	}
	if a.typ.Kind == nullKind || b.typ.Kind == nullKind {
		both := c.unify([]value{a, b})
		a, b = both[0], both[1]
	}
	a, b = c.number(a), c.number(b)
	t := wider(a.typ, b.typ)
	switch {
	case op == "div" && isFloating(t):
		syntax.Fail("DIV needs integers or decimals, not %v", t)
	case op == "div" && t.Kind == schema.Decimal:
		return c.callGo(op, longType, exactly(op), a, b)
	case op == "div":
		return wrapping(longType, "$1 // nullif($2, 0)", a, b)
	case t.Kind == schema.Decimal:
		return c.decimalArithmetic(op, a, b)
	case op == "/":
		t = doubleType
	}
	template := "$1 " + op + " $2"
	if op == "/" || op == "%" {
		template = "$1 " + op + " nullif($2, 0)"
	}
	return wrapping(t, template, c.cast(a, t), c.cast(b, t))
}

// wrapping is format, except that an integer result wraps around as Java's does. DuckDB's own would be
// an error, or be reasoned away as in n + 1 > 0, so it is computed in twice the bits and cut down.
func wrapping(t *schema.Type, template string, args ...value) value {
	if !isIntegral(t) {
		return format(t, template, args...)
	}
	wide, sign := "BIGINT", uint64(1)<<31
	if t.Kind == schema.Long {
		wide, sign = "HUGEINT", 1<<63
	}
	widened := mapped(args, func(v value) value { return value{"CAST(" + v.sql + " AS " + wide + ")", v.typ} })
	return format(t, fmt.Sprintf("(((%s) + %d::%s) & %d::%[3]s) - %[2]d::%[3]s", template, sign, wide, 2*sign-1), widened...)
}

func bitwise(arity int, template string) function {
	return function{arity, arity, func(c *compiler, args []value) value {
		if t := widest(args); !isIntegral(t) {
			syntax.Fail("a bitwise operator needs integers, not %v", t)
		}
		return unified(template)(c, args)
	}}
}
