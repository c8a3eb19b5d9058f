package decode

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
)

const (
	// MaxColumns is the most fields that an inferred schema has.
	MaxColumns = 5000
	// MaxStructFields is the most distinct keys that nested objects have and still become a struct.
	MaxStructFields = 200
)

var errTooManyColumns = errs.New(errs.Invalid, "there are more than %d columns", MaxColumns)

// sorts is a set of the sorts of value that text can hold.
type sorts uint16

const (
	booleans sorts = 1 << iota
	integers
	fractions
	nonFinite
	dates
	timestamps
	texts
	objects
	arrays
)

// shape sums up the values seen in one place of many rows, to choose a type
// that holds them all. Nulls leave no trace.
type shape struct {
	seen sorts

	overLong, overDouble bool // some number does not fit that type
	wholeDigits, scale   int

	isRow    bool // the objects are whole rows, which cannot be a map
	members  []*member
	byKey    map[string]*member
	values   *shape // replaces members once the objects prove to be maps
	elements *shape
}

type member struct {
	name string
	shape
	declared *schema.Field // by a file that has a schema
}

// made returns *s, after making it if it is nil.
func made(s **shape) *shape {
	if *s == nil {
		*s = &shape{}
	}
	return *s
}

// member returns the shape of an object's value under key.
func (s *shape) member(key []byte) *shape {
	if s.values != nil {
		return s.values
	}
	if m := s.byKey[string(key)]; m != nil {
		return &m.shape
	}
	name, before := fieldName(string(key)), len(s.members)
	m := s.named(name)
	if isNew := len(s.members) > before; !s.isRow && (!isNew || name != string(key) || len(s.members) > MaxStructFields) {
		return s.becomeMap()
	}
	if s.byKey == nil {
		s.byKey = map[string]*member{}
	}
	s.byKey[string(key)] = m
	return &m.shape
}

// named returns the member with a legal name in any letter case, adding it if it is new.
func (s *shape) named(name string) *member {
	if i := slices.IndexFunc(s.members, func(m *member) bool { return strings.EqualFold(m.name, name) }); i >= 0 {
		return s.members[i]
	}
	m := &member{name: name}
	s.members = append(s.members, m)
	return m
}

// becomeMap returns the shape of the map's values.
func (s *shape) becomeMap() *shape {
	values := made(&s.values)
	for _, m := range s.members {
		values.merge(&m.shape)
	}
	s.members, s.byKey = nil, nil
	return values
}

func (s *shape) merge(other *shape) {
	s.seen |= other.seen
	s.overLong, s.overDouble = s.overLong || other.overLong, s.overDouble || other.overDouble
	s.wholeDigits, s.scale = max(s.wholeDigits, other.wholeDigits), max(s.scale, other.scale)
	if other.elements != nil {
		made(&s.elements).merge(other.elements)
	}
	if other.values != nil {
		s.becomeMap().merge(other.values)
	}
	for _, m := range other.members {
		s.member([]byte(m.name)).merge(&m.shape)
	}
}

func isNonFinite(text string) bool { return text == "NaN" || text == "Infinity" || text == "-Infinity" }

// cutDigits splits text after the digits that it starts with.
func cutDigits(text string) (digits, rest string) {
	n := 0
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return text[:n], text[n:]
}

// observeNumber adds text, and returns true, if it is a number as JSON writes
// them. A plus sign or a leading zero would be lost, so it marks a code instead.
func (s *shape) observeNumber(text string) bool {
	whole, rest := cutDigits(strings.TrimPrefix(text, "-"))
	if whole == "" || len(whole) > 1 && whole[0] == '0' {
		return false
	}
	sort, fraction, exponent := integers, "", int64(0)
	if rest != "" && rest[0] == '.' {
		sort = fractions
		if fraction, rest = cutDigits(rest[1:]); fraction == "" {
			return false
		}
	}
	if rest != "" {
		if rest[0] != 'e' && rest[0] != 'E' {
			return false
		}
		var err error
		if exponent, err = strconv.ParseInt(rest[1:], 10, 16); err != nil {
			return false
		}
		sort = fractions
	}
	s.seen |= sort
	s.wholeDigits = max(s.wholeDigits, len(strings.TrimPrefix(whole, "0"))+int(exponent))
	s.scale = max(s.scale, len(fraction)-int(exponent))
	const alwaysExact = 15 // digits, in a double
	if len(whole)+len(fraction) > alwaysExact || exponent != 0 {
		s.overDouble = s.overDouble || !fitsDouble(text, whole+fraction)
		if sort == integers && !s.overLong {
			_, err := strconv.ParseInt(text, 10, 64)
			s.overLong = err != nil
		}
	}
	return true
}

// fitsDouble reports whether a number reads back from a double with the same digits.
func fitsDouble(text, digits string) bool {
	f, err := strconv.ParseFloat(text, 64)
	shortest, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(f), 'e', -1, 64), "e")
	return err == nil && strings.Trim(strings.Replace(shortest, ".", "", 1), "0") == strings.Trim(digits, "0")
}

// only reports whether some values were seen, all of them of the allowed sorts.
func (s *shape) only(allowed sorts) bool { return s.seen != 0 && s.seen&^allowed == 0 }

// fittingType returns a nullable type that loses none of the values. A string holds any mix.
func (s *shape) fittingType() *schema.Type {
	t := &schema.Type{Kind: schema.String}
	switch {
	case s.only(booleans):
		t.Kind = schema.Boolean
	case s.only(integers) && !s.overLong:
		t.Kind = schema.Long
	case s.only(integers|fractions|nonFinite) && s.seen != nonFinite && !s.overLong && !s.overDouble:
		t.Kind = schema.Double
	case s.only(integers|fractions) && s.wholeDigits+s.scale <= schema.MaxPrecision:
		t = schema.DecimalOf(schema.MaxPrecision, s.scale)
	case s.only(dates):
		t.Kind = schema.Date
	case s.only(dates | timestamps):
		t.Kind = schema.Timestamp
	case s.only(arrays):
		t.Kind, t.Elem = schema.List, made(&s.elements).fittingType()
	case s.only(objects) && len(s.members) == 0:
		t.Kind, t.Elem = schema.Map, made(&s.values).fittingType()
	case s.only(objects):
		t.Kind = schema.Struct
		for _, m := range s.members {
			t.Fields = append(t.Fields, schema.Field{Name: m.name, Type: m.fittingType()})
		}
	}
	return t.OrNull()
}
