package decode

import (
	"fmt"

	"github.com/go-faster/jx"

	"github.com/hudi-go/hudi/internal/column"
)

// MaxDepth is how deep the values may nest in JSON that a schema is inferred from.
const MaxDepth = 60

func (s *shape) observeJSON(p *jx.Decoder, depth int) error {
	if depth > MaxDepth {
		return fmt.Errorf("values nest deeper than %d levels", MaxDepth)
	}
	found := p.Next()
	switch found {
	case jx.Object:
		return s.observeObject(p, depth)
	case jx.Array:
		return s.observeArray(p, depth)
	}
	raw, err := p.Raw()
	switch text := column.StringOf(raw); {
	case err != nil:
		return syntax(err)
	case found == jx.Null, found == jx.Number && s.observeNumber(text):
	case found == jx.Bool:
		s.seen |= booleans
	case found == jx.String && isNonFinite(text[1:len(text)-1]):
		s.seen |= nonFinite
	default:
		s.seen |= texts
	}
	return nil
}

func (s *shape) observeObject(p *jx.Decoder, depth int) error {
	s.seen |= objects
	members, err := p.ObjIter()
	if err != nil {
		return syntax(err)
	}
	for members.Next() {
		if err := s.member(members.Key()).observeJSON(p, depth+1); err != nil {
			return err
		}
		if len(s.members) > MaxColumns {
			return errTooManyColumns
		}
	}
	return syntax(members.Err())
}

func (s *shape) observeArray(p *jx.Decoder, depth int) error {
	s.seen |= arrays
	elements, err := p.ArrIter()
	if err != nil {
		return syntax(err)
	}
	for elements.Next() {
		if err := made(&s.elements).observeJSON(p, depth+1); err != nil {
			return err
		}
	}
	return syntax(elements.Err())
}
