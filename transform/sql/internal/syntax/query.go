package syntax

import (
	"cmp"
	"strings"
)

func (p *parser) atQuery(n int) bool {
	return p.peek(n).is("SELECT") || p.peek(n).is("WITH") || p.peek(n).is("VALUES")
}

func (p *parser) view(body func() *Query) View {
	alias := &Alias{Name: p.name()}
	if p.at("(") {
		alias.Columns = enclosedList(p, p.name)
	}
	p.accept("AS")
	alias.Of = body()
	return View{Name: alias.Name, Query: alias}
}

func (p *parser) query() *Query {
	defer p.descend()()
	q := &Query{}
	if p.accept("WITH") {
		q.With = list(p, func() View { return p.view(func() *Query { return enclosed(p, p.query) }) })
	}
	q.Body = p.setOps(func() Relation { return p.setOps(p.term, "INTERSECT") }, "UNION", "EXCEPT")
	if p.accept("ORDER BY") {
		q.OrderBy = list(p, p.sort)
	}
	if p.accept("LIMIT") {
		q.Limit = p.digits()
	}
	return q
}

func (p *parser) setOps(operand func() Relation, ops ...string) Relation {
	left := operand()
	for op := p.oneOf(ops...); op != ""; op = p.oneOf(ops...) {
		left = &SetOp{Op: op, All: p.oneOf("ALL", "DISTINCT") == "ALL", Left: left, Right: operand()}
	}
	return left
}

func (p *parser) term() Relation {
	if p.at("(") {
		return enclosed(p, p.query)
	}
	if p.at("VALUES") {
		return p.table()
	}
	p.expect("SELECT")
	s := &Select{Distinct: p.oneOf("ALL", "DISTINCT") == "DISTINCT", Items: list(p, p.item)}
	if p.accept("FROM") {
		s.From = p.from()
	}
	if p.accept("WHERE") {
		s.Where = p.expr()
	}
	if p.accept("GROUP BY") {
		s.GroupBy = list(p, p.expr)
	}
	if p.accept("HAVING") {
		s.Having = p.expr()
	}
	return s
}

func (p *parser) item() Item {
	item := Item{Value: p.expr()}
	if p.at("AS (") {
		p.next()
		item.Names = enclosedList(p, p.name)
	} else if p.accept("AS") || p.atAlias() {
		item.Names = []string{p.name()}
	}
	return item
}

func (p *parser) sort() Sort {
	s := Sort{Key: p.expr(), Descending: p.oneOf("ASC", "DESC") == "DESC"}
	nulls := p.oneOf("NULLS FIRST", "NULLS LAST")
	s.NullsFirst = nulls == "NULLS FIRST" || nulls == "" && !s.Descending
	return s
}

func (p *parser) from() Relation {
	from := p.joins()
	for p.accept(",") {
		from = &Join{Kind: "INNER", Left: from, Right: p.joins()}
	}
	for p.accept("LATERAL VIEW") {
		lateral := &Lateral{Of: from, Outer: p.accept("OUTER"), Generator: p.call(strings.ToLower(p.name()))}
		if !p.at("AS") {
			lateral.Name = p.name()
		}
		if p.accept("AS") || p.atAlias() {
			lateral.Columns = list(p, p.name)
		}
		from = lateral
	}
	return from
}

func (p *parser) joins() Relation {
	left := p.table()
	for {
		kind := strings.TrimPrefix(p.oneOf("LEFT SEMI", "LEFT ANTI", "SEMI", "ANTI", "LEFT", "RIGHT", "FULL", "INNER", "CROSS"), "LEFT ")
		if kind == "" && !p.at("JOIN") {
			return left
		}
		p.accept("OUTER")
		p.expect("JOIN")
		join := &Join{Kind: cmp.Or(strings.TrimPrefix(kind, "CROSS"), "INNER"), Left: left, Right: p.table()}
		if p.accept("ON") {
			join.On = p.expr()
		} else if p.accept("USING") {
			join.Using = enclosedList(p, p.name)
		}
		left = join
	}
}

func (p *parser) table() Relation {
	var table Relation
	switch {
	case p.at("("):
		table = enclosed(p, p.query)
	case p.accept("VALUES"):
		table = &Values{Rows: list(p, func() []Expr {
			if p.at("(") {
				return enclosedList(p, p.expr)
			}
			return []Expr{p.expr()}
		})}
	case p.atName() && (p.peek(1).is("(") || p.peek(1).is(".")):
		Refuse("reading from %s, which is neither %s nor a temporary view,", p.name(), Source)
	default:
		table = &Table{Name: p.name()}
	}
	if !p.accept("AS") && !p.atAlias() {
		return table
	}
	alias := &Alias{Of: table, Name: p.name()}
	if p.at("(") {
		alias.Columns = enclosedList(p, p.name)
	}
	return alias
}

func (p *parser) window() *Window {
	w := &Window{}
	if p.accept("PARTITION BY") {
		w.PartitionBy = list(p, p.expr)
	}
	if p.accept("ORDER BY") {
		w.OrderBy = list(p, p.sort)
	}
	if w.Frame = p.oneOf("ROWS", "RANGE"); w.Frame == "" {
		return w
	}
	if p.accept("BETWEEN") {
		w.Frame += " BETWEEN " + p.bound() + " AND"
		p.expect("AND")
	}
	w.Frame += " " + p.bound()
	return w
}

func (p *parser) bound() string {
	if bound := p.oneOf("CURRENT ROW", "UNBOUNDED PRECEDING", "UNBOUNDED FOLLOWING"); bound != "" {
		return bound
	}
	distance := p.digits()
	if p.accept("FOLLOWING") {
		return distance + " FOLLOWING"
	}
	p.expect("PRECEDING")
	return distance + " PRECEDING"
}
