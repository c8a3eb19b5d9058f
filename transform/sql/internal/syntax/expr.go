package syntax

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

func apply(name string, args ...Expr) *Call { return &Call{Name: name, Args: args} }

func negated(not bool, e Expr) Expr {
	if not {
		return apply("not", e)
	}
	return e
}

func (p *parser) expr() Expr {
	return p.binary(func() Expr { return p.binary(p.not, "and") }, "or")
}

func (p *parser) binary(operand func() Expr, ops ...string) Expr {
	left := operand()
	for op := p.oneOf(ops...); op != ""; op = p.oneOf(ops...) {
		left = apply(op, left, operand())
	}
	return left
}

func (p *parser) not() Expr {
	defer p.descend()()
	if p.oneOf("NOT", "!") != "" {
		return apply("not", p.not())
	}
	return p.predicate(p.operators(0))
}

// precedence lists the operators from the loosest to the tightest.
var precedence = [][]string{{"=", "==", "<=>", "<>", "!=", "<", "<=", ">", ">="}, {"|"}, {"^"}, {"&"}, {"+", "-", "||"}, {"*", "/", "%", "div"}}

func (p *parser) operators(level int) Expr {
	if level == len(precedence) {
		return p.unary()
	}
	return p.binary(func() Expr { return p.operators(level + 1) }, precedence[level]...)
}

func (p *parser) predicate(value Expr) Expr {
	if p.accept("IS") {
		not := p.accept("NOT")
		switch {
		case p.accept("DISTINCT FROM"):
			return negated(!not, apply("<=>", value, p.operators(0)))
		case p.at("TRUE"), p.at("FALSE"):
			return negated(not, apply("<=>", value, p.primary()))
		}
		p.expect("NULL")
		return negated(not, apply("isnull", value))
	}
	not := p.accept("NOT")
	switch op := p.oneOf("between", "in", "like", "ilike", "rlike", "regexp"); op {
	case "":
		if not {
			p.fail("BETWEEN, IN, LIKE or RLIKE")
		}
		return value
	case "between":
		low := apply(">=", value, p.operators(0))
		p.expect("AND")
		return negated(not, apply("and", low, apply("<=", value, p.operators(0))))
	case "in":
		if p.atQuery(1) {
			return negated(not, &Subquery{In: value, Query: enclosed(p, p.query)})
		}
		return negated(not, apply(op, append([]Expr{value}, enclosedList(p, p.expr)...)...))
	default:
		return negated(not, apply(op, value, p.operators(0)))
	}
}

func (p *parser) unary() Expr {
	defer p.descend()()
	switch {
	case p.at("-") && p.peek(1).kind == number:
		return p.number(p.next().text)
	case p.accept("-"):
		return apply("negative", p.unary())
	case p.accept("+"):
		return apply("positive", p.unary())
	case p.accept("~"):
		return apply("~", p.unary())
	}
	for value := p.primary(); ; {
		switch {
		case p.accept("["):
			value = apply("[]", value, p.expr())
			p.expect("]")
		case p.accept("."):
			value = apply(".", value, String(p.name()))
		default:
			return value
		}
	}
}

func (p *parser) number(sign string) Number {
	m := numberToken.FindStringSubmatch(p.next().text)
	return Number{Digits: sign + m[1], Suffix: strings.ToUpper(m[2])}
}

func (p *parser) primary() Expr {
	switch t := p.peek(0); {
	case t.kind == number:
		return p.number("")
	case t.kind == text:
		var joined strings.Builder
		for p.peek(0).kind == text {
			joined.WriteString(p.next().text)
		}
		return String(joined.String())
	case p.accept("NULL"):
		return Null{}
	case p.at("TRUE"), p.at("FALSE"):
		return Boolean(p.next().is("TRUE"))
	case p.accept("*"):
		return Star{}
	case p.accept("CASE"):
		return p.cases()
	case p.at("(") && p.atQuery(1), p.at("EXISTS (") && p.atQuery(2):
		return &Subquery{Exists: p.accept("EXISTS"), Query: enclosed(p, p.query)}
	case p.at("("):
		return enclosed(p, p.expr)
	case p.at("INTERVAL") && p.atQuantity(1):
		return p.interval()
	case !p.atName(), t.is("FROM"), t.is("SELECT"), t.is("WHERE"):
		p.fail("an expression")
	case t.kind == word && p.peek(1).kind == text:
		return p.typedLiteral()
	case p.peek(1).is("("):
		return p.function()
	case p.peek(1).is("->"):
		param := p.name()
		p.next()
		return &Lambda{Param: param, Body: p.expr()}
	}
	name := Name{p.name()}
	for p.accept(".") {
		if p.accept("*") {
			return Star{Of: name}
		}
		name = append(name, p.name())
	}
	return name
}

func (p *parser) typedLiteral() Expr {
	if p.accept("X") {
		return apply("unhex", p.primary())
	}
	if !p.at("DATE") && !p.at("TIMESTAMP") && !p.at("TIMESTAMP_NTZ") {
		p.fail("DATE, TIMESTAMP or X before a string")
	}
	cast := p.castTo(nil)
	cast.Value = p.primary()
	return apply("literal of", cast, cast.Value)
}

func (p *parser) cases() Expr {
	var subject Expr
	if !p.at("WHEN") {
		subject = p.expr()
	}
	call := apply("case")
	for len(call.Args) == 0 || p.at("WHEN") {
		p.expect("WHEN")
		condition := p.expr()
		if subject != nil {
			condition = apply("=", subject, condition)
		}
		p.expect("THEN")
		call.Args = append(call.Args, condition, p.expr())
	}
	var otherwise Expr = Null{}
	if p.accept("ELSE") {
		otherwise = p.expr()
	}
	p.expect("END")
	call.Args = append(call.Args, otherwise)
	return call
}

// function parses a call, which for some functions has keywords in it.
func (p *parser) function() Expr {
	name := strings.ToLower(p.name())
	switch name {
	case "cast":
		return enclosed(p, func() Expr {
			value := p.expr()
			p.expect("AS")
			return p.castTo(value)
		})
	case "extract":
		return enclosed(p, func() Expr {
			field := String(p.name())
			p.expect("FROM")
			return apply("date_part", field, p.expr())
		})
	case "string", "int", "bigint", "smallint", "tinyint", "float", "double", "boolean", "binary", "date", "timestamp":
		return &Cast{Value: enclosed(p, p.expr), To: scalarTypes[name], Bits: narrowBits[name]}
	}
	return p.call(name)
}

func (p *parser) call(name string) *Call {
	call := apply(name)
	p.expect("(")
	if call.Distinct = p.accept("DISTINCT"); !p.at(")") {
		call.Args = list(p, func() Expr {
			value := p.expr()
			if p.accept("AS") {
				return &Named{Value: value, Name: p.name()}
			}
			return value
		})
	}
	p.expect(")")
	if p.accept("FILTER ( WHERE") {
		call.Filter = p.expr()
		p.expect(")")
	}
	if call.IgnoreNulls = p.accept("IGNORE NULLS"); p.accept("OVER") {
		call.Over = enclosed(p, p.window)
	}
	return call
}

var intervalUnits = map[string]Interval{
	"year": {Months: 12}, "month": {Months: 1}, "week": {Micros: 7 * 24 * time.Hour.Microseconds()}, "day": {Micros: 24 * time.Hour.Microseconds()},
	"hour": {Micros: time.Hour.Microseconds(), Clock: true}, "minute": {Micros: 60e6, Clock: true}, "second": {Micros: 1e6, Clock: true},
	"millisecond": {Micros: 1e3, Clock: true}, "microsecond": {Micros: 1, Clock: true},
}

func (p *parser) atQuantity(n int) bool {
	return p.peek(n).kind == text || p.peek(n).kind == number || p.peek(n).is("-") && p.peek(n+1).kind == number
}

func (p *parser) atUnit(n int) bool {
	return p.peek(n).kind == word && unitOf(p.peek(n).text) != Interval{}
}

func unitOf(word string) Interval {
	return intervalUnits[strings.TrimSuffix(strings.ToLower(word), "s")]
}

// interval parses INTERVAL 1 DAY 2 HOURS, INTERVAL '1' DAY and INTERVAL '1 day'.
func (p *parser) interval() Expr {
	p.next()
	var words []string
	for len(words) == 0 || p.atQuantity(0) && (p.atUnit(1) || p.at("-") && p.atUnit(2)) {
		words = append(words, strings.Fields(p.oneOf("-")+cmp.Or(strings.TrimSpace(p.next().text), "?"))...)
		if p.atUnit(0) {
			words = append(words, p.next().text)
		}
	}
	var sum Interval
	for rest := words; len(rest) > 0; rest = rest[2:] {
		n, err := strconv.ParseInt(rest[0], 10, 24) // no product overflows
		if err != nil || len(rest) < 2 || unitOf(rest[1]) == (Interval{}) {
			Refuse("the interval %q", strings.Join(words, " "))
		}
		unit := unitOf(rest[1])
		sum = Interval{Months: sum.Months + n*unit.Months, Micros: sum.Micros + n*unit.Micros, Clock: sum.Clock || unit.Clock}
	}
	return sum
}
