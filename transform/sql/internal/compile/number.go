package compile

import (
	"math/big"
	"strconv"

	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

var numberFunctions = map[string]function{
	"negative": keepingType("-$1"),
	"positive": keepingType("$1"),
	"abs":      keepingType("abs($1)"),
	"floor":    toWhole("floor"),
	"ceil":     toWhole("ceil"),
	"round":    function{2, 2, round}.withDefaults(intValue(0)),
	"pmod": {2, 2, func(c *compiler, a []value) value {
		rest := c.arithmetic("%", a[0], a[1])
		raised := c.arithmetic("%", c.arithmetic("+", rest, a[1]), a[1])
		return format(rest.typ, "CASE WHEN $1 < 0 THEN $2 ELSE $1 END", rest, raised)
	}},
	"pow":    native(doubleType, "pow($1, $2)", doubleType, doubleType),
	"exp":    native(doubleType, "exp($1)", doubleType),
	"sqrt":   native(doubleType, "CASE WHEN $1 < 0 THEN 'NaN' ELSE sqrt($1) END", doubleType),
	"ln":     native(doubleType, "CASE WHEN $1 > 0 THEN ln($1) END", doubleType),
	"log":    native(doubleType, "CASE WHEN $1 > 0 THEN ln($1) END", doubleType),
	"log10":  native(doubleType, "CASE WHEN $1 > 0 THEN log10($1) END", doubleType),
	"signum": native(doubleType, "CASE WHEN isnan($1) OR $1 = 0 THEN $1 ELSE sign($1) END", doubleType),
	"isnan":  native(booleanType, "isnan($1) IS TRUE", doubleType),
	"rand":   native(doubleType, "random()"),
}

func keepingType(template string) function {
	return function{1, 1, func(c *compiler, args []value) value {
		v := c.number(args[0])
		return wrapping(v.typ, template, v)
	}}
}

func toWhole(name string) function {
	return function{1, 1, func(c *compiler, args []value) value {
		switch v := c.number(args[0]); {
		case isIntegral(v.typ):
			return c.cast(v, longType)
		case isFloating(v.typ):
			return c.cast(format(doubleType, name+"($1)", v), longType)
		case v.typ.Scale == 0:
			return v
		default:
			return format(decimalOf(v.typ.Precision-v.typ.Scale+1, 0), name+"($1)", v)
		}
	}}
}

// round rounds a double as it prints, so 2.675 goes up.
func round(c *compiler, args []value) value {
	v, scale := c.number(args[0]), args[1].mustInt()
	if max(scale, -scale) >= schema.MaxPrecision {
		syntax.Refuse("rounding to %d places", scale)
	}
	t := v.typ
	if whole := t.Precision - t.Scale + 1; t.Kind == schema.Decimal {
		kept := max(0, min(t.Scale, scale))
		t = decimalOf(max(whole+kept, 1-scale), kept)
	}
	return c.callGo("round"+strconv.Itoa(scale), t, func(r row) any {
		switch {
		case t.Kind == schema.Decimal:
			return rounded(r.rat(0), scale)
		case isIntegral(t):
			return low64(truncate(rounded(r.rat(0), scale)))
		}
		n, finite := exact(r.float(0)).(*big.Rat)
		if !finite {
			return r.float(0)
		}
		f, _ := rounded(n, scale).Float64()
		return f
	}, v)
}
