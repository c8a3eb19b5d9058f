package syntax

import (
	"slices"
	"strings"
)

// maxDepth keeps a query within the stack, ours and the engine's.
const maxDepth = 200

// reserved are the words that cannot be an alias without AS.
var reserved = strings.Fields(`ANTI CLUSTER CROSS DISTRIBUTE EXCEPT FROM FULL GROUP HAVING INNER INTERSECT JOIN LATERAL LEFT LIMIT MINUS
	NATURAL OFFSET ON ORDER PIVOT QUALIFY RIGHT SELECT SEMI SORT TABLESAMPLE UNION UNPIVOT USING WHERE WINDOW`)

type parser struct {
	script string
	tokens []token // those left, of which the last is the end
	depth  int
}

// Parse returns the last statement of a script, with the views that the others create.
func Parse(script string) (query *Query, err error) {
	defer Catch(&err)
	p := &parser{script: script, tokens: tokenize(script)}
	query = &Query{}
	for p.peek(0).kind != end {
		switch {
		case p.accept(";"):
			continue
		case p.atQuery(0) || p.at("("):
			query.Body = p.query()
		case p.accept("CACHE TABLE"), p.accept("CACHE LAZY TABLE"), p.accept("CREATE TEMPORARY VIEW"), p.accept("CREATE TEMP VIEW"),
			p.accept("CREATE OR REPLACE TEMPORARY VIEW"), p.accept("CREATE OR REPLACE TEMP VIEW"):
			query.With, query.Body = append(query.With, p.view(p.query)), nil
		default:
			p.fail("a query or CREATE TEMPORARY VIEW")
		}
		if p.peek(0).kind != end && !p.accept(";") {
			p.fail("the end of the statement")
		}
	}
	if query.Body == nil {
		Fail("the last statement must be a query")
	}
	return query, nil
}

func (p *parser) peek(n int) token { return p.tokens[min(n, len(p.tokens)-1)] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != end {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) fail(wanted string) {
	Fail("%s: expected %s", place(p.script, p.peek(0).at), wanted)
}

func (t token) is(keyword string) bool {
	return (t.kind == word || t.kind == symbol) && strings.EqualFold(t.text, keyword)
}

// at reports whether a phrase of keywords and symbols, with spaces between them, comes next.
func (p *parser) at(phrase string) bool {
	n := 0
	for keyword := range strings.SplitSeq(phrase, " ") {
		if !p.peek(n).is(keyword) {
			return false
		}
		n++
	}
	return true
}

func (p *parser) accept(phrase string) bool {
	found := p.at(phrase)
	if found {
		p.tokens = p.tokens[1+strings.Count(phrase, " "):]
	}
	return found
}

// oneOf takes and returns the first of the phrases that comes next, or "".
func (p *parser) oneOf(phrases ...string) string {
	if i := slices.IndexFunc(phrases, p.accept); i >= 0 {
		return phrases[i]
	}
	return ""
}

func (p *parser) expect(phrase string) {
	if !p.accept(phrase) {
		p.fail(phrase)
	}
}

func (p *parser) atName() bool { return p.peek(0).kind == word || p.peek(0).kind == quoted }

func (p *parser) atAlias() bool { return p.atName() && !slices.ContainsFunc(reserved, p.peek(0).is) }

func (p *parser) name() string {
	if !p.atName() {
		p.fail("a name")
	}
	return p.next().text
}

func (p *parser) digits() string {
	if t := p.peek(0); t.kind != number || strings.Trim(t.text, "0123456789") != "" {
		p.fail("a whole number")
	}
	return p.next().text
}

// descend counts a level of nesting, until the function that it returns is called.
func (p *parser) descend() func() {
	if p.depth++; p.depth > maxDepth {
		Fail("the query nests deeper than %d levels", maxDepth)
	}
	return func() { p.depth-- }
}

func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

func enclosed[T any](p *parser, inner func() T) T {
	p.expect("(")
	value := inner()
	p.expect(")")
	return value
}

func enclosedList[T any](p *parser, item func() T) []T {
	return enclosed(p, func() []T { return list(p, item) })
}
