package filter

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
)

// Parse reads a condition written as in SQL:
//
//	status = 'paid' AND (total >= 9.99 OR customer.tier IN ('gold', 'silver'))
//
// It knows =, !=, <>, <, <=, >, >=, [NOT] IN, [NOT] BETWEEN, IS [NOT] NULL, AND,
// OR and NOT. Text goes in single quotes, as do dates and times; a field name may
// go in double quotes or backticks. Empty text is an error: to keep every row, use the zero [Expr].
func Parse(text string) (Expr, error) {
	p := parser{rest: text}
	p.advance()
	e := p.joined(OpOr, 0)
	if p.token != "" {
		p.expected("AND, OR or the end")
	}
	return e, p.err
}

const maxNesting = 200

var (
	tokenPattern  = regexp.MustCompile("^(?:'(?:[^']|'')*'|\"[^\"]*\"|`[^`]*`|[-+]?[.\\d]+(?:[eE][-+]?\\d+)?|[\\pL_][\\pL\\pN_.]*|[<>!=]=|<>|(?s:.))")
	namePattern   = regexp.MustCompile("^(?:[\\pL_]|\".+\"$|`.+`$)")
	numberPattern = regexp.MustCompile(`^[-+]?\.?\d`)
)

type parser struct {
	token, rest string
	err         error
}

func (p *parser) advance() (passed string) {
	passed, p.rest = p.token, strings.TrimSpace(p.rest)
	p.token = tokenPattern.FindString(p.rest)
	p.rest = p.rest[len(p.token):]
	return passed
}

func (p *parser) expected(what string) {
	if p.err == nil && p.token == "" {
		p.err = errs.New(errs.Invalid, "filter: expected %s at the end", what)
	} else if p.err == nil {
		p.err = errs.New(errs.Invalid, "filter: expected %s at %.40q", what, p.token+p.rest)
	}
	p.token, p.rest = "", ""
}

func (p *parser) accept(word string) bool {
	if !strings.EqualFold(p.token, word) {
		return false
	}
	p.advance()
	return true
}

func (p *parser) require(word string) {
	if !p.accept(word) {
		p.expected(word)
	}
}

// joined parses terms with OR between them, or factors with AND.
func (p *parser) joined(op Op, depth int) Expr {
	e := Expr{Op: op}
	for more := true; more; more = p.accept(string(op)) {
		if op == OpOr {
			e.Args = append(e.Args, p.joined(OpAnd, depth))
		} else {
			e.Args = append(e.Args, p.factor(depth))
		}
	}
	if len(e.Args) == 1 {
		return e.Args[0]
	}
	return e
}

func (p *parser) factor(depth int) Expr {
	switch {
	case depth > maxNesting:
		p.expected("less nesting")
	case p.accept("NOT"):
		return Not(p.factor(depth + 1))
	case p.accept("("):
		defer p.require(")")
		return p.joined(OpOr, depth+1)
	case namePattern.MatchString(p.token):
		return p.comparison(strings.Trim(p.advance(), "\"`"))
	default:
		p.expected("a field name")
	}
	return Expr{}
}

var comparisons = map[string]func(string, any) Expr{"=": Eq, "==": Eq, "!=": Ne, "<>": Ne, "<": Lt, "<=": Le, ">": Gt, ">=": Ge}

func (p *parser) comparison(field string) (e Expr) {
	if compare := comparisons[p.token]; compare != nil {
		p.advance()
		return compare(field, p.value())
	}
	is := p.accept("IS")
	negated := p.accept("NOT")
	switch {
	case is:
		p.require("NULL")
		e = IsNull(field)
	case p.accept("IN"):
		p.require("(")
		for e = In(field, p.value()); p.accept(","); {
			e.Values = append(e.Values, p.value())
		}
		p.require(")")
	case p.accept("BETWEEN"):
		low := p.value()
		p.require("AND")
		e = And(Ge(field, low), Le(field, p.value()))
	default:
		p.expected("a comparison")
	}
	if negated {
		return Not(e)
	}
	return e
}

func (p *parser) value() any {
	typed := p.accept("DATE") || p.accept("TIMESTAMP")
	switch {
	case len(p.token) >= 2 && p.token[0] == '\'':
		quoted := p.advance()
		return strings.ReplaceAll(quoted[1:len(quoted)-1], "''", "'")
	case typed:
	case numberPattern.MatchString(p.token):
		return json.Number(p.advance())
	case p.accept("TRUE"):
		return true
	case p.accept("FALSE"):
		return false
	}
	p.expected("a number, TRUE, FALSE or 'text in single quotes'")
	return nil
}
