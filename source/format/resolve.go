package format

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
)

// addResolved adds rows that were written with one schema as rows of another, and rejects those that do not fit.
func (c *collector) addResolved(p piece, from, to *schema.Schema) {
	written := &column.Vector{Type: from.Row(), Len: p.rows.Len, Children: p.rows.Cols}
	resolved, err := resolve(written, to.Row())
	switch n := p.rows.Len; {
	case n == 0:
	case err == nil:
		c.add(piece{&column.Batch{Len: n, Cols: resolved.Children}, p.from})
	case n == 1 || errors.Is(err, errAbsent):
		err = fmt.Errorf("the message's schema does not resolve to the rows': %w", errs.WithoutRow(err))
		for _, message := range p.from {
			c.reject(message, err)
		}
	default: // halving finds the rows at fault
		all := column.Sequence(n)
		c.addResolved(p.take(all[:n/2]), from, to)
		c.addResolved(p.take(all[n/2:]), from, to)
	}
}

// resolve follows Avro's rules: fields match by name, those that the writer lacks take their defaults, and scalars are promoted.
func resolve(v *column.Vector, to *schema.Type) (_ *column.Vector, err error) {
	if v.Type.Kind != to.Kind || !to.Nested() {
		return rows.Evolve(v, to)
	}
	out := *v
	out.Type = to
	if to.Kind != schema.Struct {
		out.Children = slices.Clone(v.Children)
		last := len(v.Children) - 1
		out.Children[last], err = resolve(v.Children[last], to.Elem)
		return &out, err
	}
	out.Children = make([]*column.Vector, len(to.Fields))
	for i, f := range to.Fields {
		switch at := v.Type.FieldIndex(f.Name); {
		case at >= 0:
			out.Children[i], err = resolve(v.Member([]int{at}), f.Type)
		case required(f):
			err = errAbsent
		}
		if err != nil {
			return nil, errs.InField(f.Name, err)
		}
	}
	members := rows.Input{Batch: column.Batch{Len: v.Len, Cols: out.Children}}
	return &out, members.FillMissing(to)
}

// holds reports whether s, which may be nil, has room for all that another schema's records may have.
func holds(s, written *schema.Schema) bool {
	wider, err := widen(s, written)
	return s != nil && err == nil && wider.Row().Equal(s.Row())
}

// widen returns a schema for the records of both s, which may be nil, and written.
func widen(s, written *schema.Schema) (*schema.Schema, error) {
	if s == nil {
		return written, nil
	}
	return s.With(relax(s.Row(), written.Row(), required).Fields...).
		Evolve(written.With(relax(written.Row(), s.Row(), func(schema.Field) bool { return true }).Fields...))
}

// relax makes nullable, at any depth, the chosen ones among the fields of t that other lacks.
func relax(t, other *schema.Type, chosen func(schema.Field) bool) *schema.Type {
	if t.Kind != other.Kind || !t.Nested() {
		return t
	}
	out := *t
	if t.Kind != schema.Struct {
		out.Elem = relax(t.Elem, other.Elem, chosen)
		return &out
	}
	out.Fields = slices.Clone(t.Fields)
	for i, f := range t.Fields {
		if at := other.FieldIndex(f.Name); at >= 0 {
			out.Fields[i].Type = relax(f.Type, other.Fields[at].Type, chosen)
		} else if chosen(f) {
			out.Fields[i].Type = f.Type.OrNull()
		}
	}
	return &out
}
