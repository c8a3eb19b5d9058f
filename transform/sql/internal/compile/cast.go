package compile

import (
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/javatext"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

// plain converts v to a type that Spark has.
func plain(v value) value {
	t := sparkType(v.typ)
	switch {
	case v.typ.Kind != schema.Timestamp || v.typ.Unit == schema.Micros:
		return value{v.sql, t}
	case v.typ.Unit == schema.Millis:
		return format(t, "make_timestamp($1 * 1000)", v)
	}
	return format(t, "make_timestamp($1 // 1000 - CAST($1 % 1000 < 0 AS INT))", v)
}

// coerce is the cast that Spark makes unasked, of an argument.
func (c *compiler) coerce(v value, to *schema.Type) value {
	switch from := sparkType(v.typ); {
	case from.Kind == to.Kind, from.Kind == nullKind, isNumeric(from) && isNumeric(to), isTemporal(from) && isTemporal(to):
	case to.Kind == schema.String && !from.Nested():
	case from.Kind == schema.String && to.Kind != schema.Boolean && !to.Nested():
	default:
		syntax.Fail("a value of type %v is in a place where %v is needed", from, to)
	}
	return c.cast(v, to)
}

// coerceAll gives the last type to all the remaining arguments.
func (c *compiler) coerceAll(args []value, types ...*schema.Type) []value {
	out := make([]value, len(args))
	for i, v := range args {
		out[i] = c.coerce(v, types[min(i, len(types)-1)])
	}
	return out
}

// unify casts values to the type in which they meet.
func (c *compiler) unify(values []value) []value {
	t := widest(values)
	return mapped(values, func(v value) value { return c.cast(v, t) })
}

func (c *compiler) explicitCast(v value, node *syntax.Cast) value {
	if node.Bits == 0 {
		return c.cast(v, Loose(node.To))
	}
	if v.typ.Kind == schema.String {
		return c.callGo("narrow"+strconv.Itoa(node.Bits), intType, func(r row) any { return parseInteger(r.text(0), node.Bits) }, v)
	}
	return c.callGo("wrap"+strconv.Itoa(node.Bits), intType, func(r row) any { return r.int(0) << (64 - node.Bits) >> (64 - node.Bits) }, c.cast(v, intType))
}

// cast converts as Spark does with ANSI mode off: text that does not parse and decimals that do not fit become null.
func (c *compiler) cast(v value, to *schema.Type) value {
	if v.typ.Kind == nullKind && to.Kind != nullKind {
		return typed("NULL", to)
	}
	if text, _ := v.constString(); isTemporal(to) && timeWord.MatchString(text) {
		syntax.Refuse("%s as a time", v.sql)
	}
	if !same(v.typ, to) {
		v = plain(v)
	}
	switch from := v.typ; {
	case same(from, to), from.Kind == schema.Timestamp && to.Kind == schema.Timestamp:
		return value{v.sql, to}
	case from.Nested() && from.Kind == to.Kind && len(from.Fields) == len(to.Fields):
		return c.castNested(v, to)
	}
	if template := nativeCast(v.typ, to); template != "" {
		return format(to, template, v)
	}
	f := goCast(v.typ, to)
	if f == nil {
		syntax.Refuse("a cast from %v to %v", v.typ, to)
	}
	return c.callGo("cast", to, f, v)
}

func (c *compiler) castNested(v value, to *schema.Type) value {
	switch to.Kind {
	case schema.List:
		return format(to, "list_transform($1, lambda e: $2)", v, c.cast(value{"e", v.typ.Elem}, to.Elem))
	case schema.Map:
		return format(to, "map($1, $2)", mapKeys(c, []value{v}), c.cast(mapValues(c, []value{v}), listOf(to.Elem)))
	}
	members := make([]named, len(to.Fields))
	for i, f := range to.Fields {
		members[i] = named{value: c.cast(memberAt(v, i), f.Type), field: f}
	}
	return format(to, "CASE WHEN $1 IS NOT NULL THEN $2 END", v, structOf(members))
}

// nativeCast returns the template of a cast on which DuckDB agrees with Spark, or "".
func nativeCast(from, to *schema.Type) string {
	switch {
	case from.Kind == schema.Boolean && (isNumeric(to) || to.Kind == schema.String),
		from.Kind == schema.Int && to.Kind == schema.Long,
		isIntegral(from) && (isFloating(to) || to.Kind == schema.String),
		from.Kind == schema.Float && to.Kind == schema.Double,
		isTemporal(from) && isTemporal(to):
		return "$1"
	case isNumeric(from) && to.Kind == schema.Boolean:
		return "$1 <> 0"
	case to.Kind == schema.Decimal && (isIntegral(from) || from.Kind == schema.Decimal && from.Scale <= to.Scale):
		return "TRY_CAST($1 AS " + TypeName(to) + ")"
	case from.Kind == schema.String && to.Kind == schema.Bytes:
		return "encode($1)"
	case from.Kind == schema.Date && isNumeric(to):
		return "NULL"
	}
	return ""
}

func goCast(from, to *schema.Type) rowFunc {
	switch {
	case to.Kind == schema.String && !from.Nested():
		return formatValue
	case from.Kind == schema.String && !to.Nested():
		return func(r row) any { return parseValue(strings.TrimFunc(r.text(0), isBlank), to) }
	case !isNumeric(from) && (from.Kind != schema.Timestamp || from.Local), !isNumeric(to) && (to.Kind != schema.Timestamp || to.Local):
		return nil
	case from.Kind == schema.Timestamp && isIntegral(to):
		return func(r row) any { return r.time(0).Unix() }
	case from.Kind == schema.Timestamp && isFloating(to):
		return func(r row) any { return float64(r.int(0)) / 1e6 }
	case from.Kind == schema.Timestamp:
		return func(r row) any { return exact(float64(r.int(0)) / 1e6) }
	case to.Kind == schema.Timestamp:
		return secondsToTimestamp
	case to.Kind == schema.Decimal && isFloating(from):
		return func(r row) any { return exact(r.float(0)) }
	case to.Kind == schema.Decimal:
		return func(r row) any { return r.rat(0) }
	case from.Kind == schema.Decimal && isFloating(to):
		return func(r row) any { return r.decimalFloat(0) }
	case from.Kind == schema.Decimal:
		return func(r row) any { return low64(truncate(r.rat(0))) }
	case isFloating(to):
		return func(r row) any { return r.float(0) }
	case isFloating(from):
		return func(r row) any { return saturate(r.float(0), 8*column.WidthOf(to)) }
	}
	return func(r row) any { return r.int(0) }
}

func secondsToTimestamp(r row) any {
	switch t := r.args[0].Type; {
	case t.Kind == schema.Decimal:
		return low64(truncate(new(big.Rat).Mul(r.rat(0), big.NewRat(1e6, 1))))
	case isIntegral(t) && r.int(0) == r.int(0)*1e6/1e6:
		return r.int(0) * 1e6
	case isIntegral(t):
		return errors.New("a number of seconds is too large for a timestamp")
	case math.IsNaN(r.float(0)) || math.IsInf(r.float(0), 0):
		return nil
	}
	return saturate(r.float(0)*1e6, 64)
}

// saturate is Java's cast of a double to an integer of so many bits.
func saturate(f float64, bits int) int64 {
	switch most := int64(math.MaxInt64) >> (64 - bits); {
	case math.IsNaN(f):
		return 0
	case f >= float64(most):
		return most
	case f <= float64(-most-1):
		return -most - 1
	}
	return int64(f)
}

func formatValue(r row) any {
	switch v := r.args[0]; v.Type.Kind {
	case schema.Float, schema.Double:
		return javatext.AppendShortestFloat(nil, r.float(0), 8*v.Width)
	case schema.Decimal:
		return javatext.AppendDecimal(nil, v.Text(nil, r.i))
	case schema.Date:
		return javatext.AppendDate(nil, r.time(0))
	case schema.Timestamp:
		return r.time(0).AppendFormat(javatext.AppendDate(nil, r.time(0)), " 15:04:05.999999")
	}
	return r.text(0)
}

func isBlank(r rune) bool { return r <= ' ' || r == 0x7f }

var (
	decimalText = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,4})?$`)
	booleans    = map[string]any{"t": true, "true": true, "y": true, "yes": true, "1": true, "f": false, "false": false, "n": false, "no": false, "0": false}
)

func parseValue(s string, to *schema.Type) any {
	switch to.Kind {
	case schema.Boolean:
		return booleans[strings.ToLower(s)]
	case schema.Int, schema.Long:
		return parseInteger(s, 8*column.WidthOf(to))
	case schema.Date:
		return parseDate(s)
	case schema.Timestamp:
		return parseTimestamp(s, to.Local)
	case schema.Decimal:
		if decimalText.MatchString(s) {
			n, _ := new(big.Rat).SetString(s)
			return n
		}
		return nil
	}
	if n := len(s) - 1; n > 0 && strings.Contains("dDfF", s[n:]) && decimalText.MatchString(s[:n]) {
		s = s[:n]
	}
	if f, err := strconv.ParseFloat(s, 8*column.WidthOf(to)); !errors.Is(err, strconv.ErrSyntax) && !strings.Contains(s, "_") {
		return f
	}
	return nil
}

// parseInteger drops a fraction.
func parseInteger(s string, bits int) any {
	whole, fraction, dotted := strings.Cut(strings.TrimFunc(s, isBlank), ".")
	if dotted && (whole == "" || whole == "-" || whole == "+") {
		whole = "0"
	}
	if n, err := strconv.ParseInt(whole, 10, bits); err == nil && strings.Trim(fraction, "0123456789") == "" {
		return n
	}
	return nil
}
