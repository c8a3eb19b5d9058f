package joda

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Parser reads text that follows any one of several patterns. It is immutable.
type Parser struct {
	patterns  []*Pattern
	zone      *time.Location
	firstYear int // of the century that two-digit years fall in
}

// dateShapes are the sets of date letters that name one day without a guess.
var dateShapes = []string{"", "y", "M", "d", "yM", "yd", "Md", "yMd", "yMde", "D", "yD", "x", "xw", "xwe"}

// NewParser returns a parser whose results are in the given zone, which is also
// that of text with no offset. If zone is nil, text keeps its own offset, or is in UTC.
func NewParser(patterns []*Pattern, zone *time.Location) (*Parser, error) {
	for _, p := range patterns {
		var shape []byte
		for _, letter := range []byte("yxMwDde") {
			if slices.ContainsFunc(p.tokens, func(t token) bool { return t.field() == letter }) {
				shape = append(shape, letter)
			}
		}
		if !slices.Contains(dateShapes, string(shape)) {
			return nil, fmt.Errorf("pattern %q mixes ways of naming a day: use y, M and d; y and D; or x, w and e", p)
		}
	}
	return &Parser{patterns: patterns, zone: zone, firstYear: time.Now().Year() - 80}, nil
}

// field returns the letter under which the token's value is kept.
func (t token) field() byte {
	switch t.letter {
	case 'Y':
		return 'y'
	case 'E':
		return 'e'
	default:
		return t.letter
	}
}

// Parse reads text by the first pattern whose form it has.
func (p *Parser) Parse(text string) (time.Time, error) {
	for _, pattern := range p.patterns {
		s := scanner{rest: text, firstYear: p.firstYear}
		if s.scan(pattern.tokens) {
			return s.instant(p.zone)
		}
	}
	return time.Time{}, fmt.Errorf("it does not have the form of %q", p.patterns)
}

// reading is the value of each letter that some text gave.
type reading struct {
	values       ['z' - 'A' + 1]int32
	given        uint64
	contradicted bool
}

func (r *reading) has(letter byte) bool { return r.given>>(letter-'A')&1 != 0 }

func (r *reading) get(letter byte, otherwise int) int {
	if !r.has(letter) {
		return otherwise
	}
	return int(r.values[letter-'A'])
}

func (r *reading) set(letter byte, value int) {
	r.contradicted = r.contradicted || r.get(letter, value) != value
	r.values[letter-'A'] = int32(value)
	r.given |= 1 << (letter - 'A')
}

var (
	errNoSuchTime = errors.New("there is no such date or time")
	errSkipped    = errors.New("the zone's clocks skipped that time")
)

func (r *reading) instant(zone *time.Location) (time.Time, error) {
	wall := r.wallClock()
	// time.Date carries a value that is out of range into the next field, which shows here.
	for _, letter := range []byte("yxMwDdeaHkhKms") {
		if r.has(letter) && r.get(letter, 0) != valueOf(letter, wall) {
			return time.Time{}, errNoSuchTime
		}
	}
	switch {
	case r.contradicted || max(wall.Year(), -wall.Year()) > maxYear:
		return time.Time{}, errNoSuchTime
	case r.has('Z'):
		offset := r.get('Z', 0)
		if zone == nil {
			zone = fixedZone(offset)
		}
		return wall.Add(-time.Duration(offset) * time.Second).In(zone), nil
	case zone == nil:
		return wall, nil
	default:
		return earliestShowing(wall, zone)
	}
}

// maxYear keeps every result within the range of Unix milliseconds.
const maxYear = 100_000_000

// wallClock returns the date and time that were read, as if in UTC.
func (r *reading) wallClock() time.Time {
	// With no year, Joda puts a day in 2000 and a bare time of day in 1970.
	year := 1970
	if r.has('M') || r.has('d') || r.has('D') {
		year = 2000
	}
	year, day := r.get('y', year), r.get('d', r.get('D', 1))
	if r.has('x') {
		// Week 1 is the one that holds January 4.
		year = r.get('x', 0)
		fourth := valueOf('e', time.Date(year, time.January, 4, 0, 0, 0, 0, time.UTC))
		day = 4 - fourth + 7*(r.get('w', 1)-1) + r.get('e', 1)
	}
	hour := 12*r.get('a', 0) + r.get('K', r.get('h', 0)%12)
	hour = r.get('H', r.get('k', hour)%24)
	return time.Date(year, time.Month(r.get('M', 1)), day, hour, r.get('m', 0), r.get('s', 0), r.get('S', 0)*1e6, time.UTC)
}

// earliestShowing returns the first instant at which the zone's clocks show wall.
func earliestShowing(wall time.Time, zone *time.Location) (time.Time, error) {
	for _, shift := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(shift).In(zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := t.Zone(); actual == offset {
			return t, nil
		}
	}
	return time.Time{}, errSkipped
}

// scanner fills a reading from text. Its methods report whether the text had the expected form.
type scanner struct {
	reading
	rest      string
	firstYear int
}

func (s *scanner) scan(tokens []token) bool {
	for i, t := range tokens {
		var ok bool
		switch {
		case t.letter == 0:
			ok = s.skip(t.literal)
		case t.letter == 'Z':
			ok = s.offset()
		case t.letter == 'S':
			ok = s.fraction(t.count)
		case t.isYear():
			ok = s.year(t, i+1 < len(tokens) && tokens[i+1].isNumber())
		case t.isNumber():
			ok = s.number(t)
		default:
			ok = s.name(t)
		}
		if !ok {
			return false
		}
	}
	return s.rest == ""
}

func (s *scanner) skip(literal string) bool {
	if len(s.rest) < len(literal) || !strings.EqualFold(s.rest[:len(literal)], literal) {
		return false
	}
	s.rest = s.rest[len(literal):]
	return true
}

// digits reads up to most digits.
func (s *scanner) digits(most int) (value, count int) {
	for ; count < most && count < len(s.rest) && s.rest[count]-'0' <= 9; count++ {
		value = 10*value + int(s.rest[count]-'0')
	}
	s.rest = s.rest[count:]
	return value, count
}

// sign reads a sign, and returns 0 if there is none.
func (s *scanner) sign() int {
	switch {
	case s.skip("+"):
		return 1
	case s.skip("-"):
		return -1
	default:
		return 0
	}
}

func (s *scanner) number(t token) bool {
	most := 2
	switch t.letter {
	case 'e':
		most = 1
	case 'D':
		most = 3
	}
	value, count := s.digits(max(most, t.count))
	s.set(t.letter, value)
	return count > 0
}

// year takes all the digits that there are, unless it abuts another number.
func (s *scanner) year(t token, abuts bool) bool {
	sign, most, short := 0, maxRepeat, t.count == 2
	if abuts {
		most = t.count
	}
	if short && !abuts || !short && t.letter != 'Y' {
		sign = s.sign()
	}
	year, count := s.digits(most)
	switch {
	case sign != 0:
		year *= sign
	case short && count == 2:
		year = s.firstYear + (year+100-s.firstYear%100)%100
	case short && abuts:
		return false
	}
	s.set(t.field(), year)
	return count > 0
}

func (s *scanner) fraction(most int) bool {
	value, count := s.digits(most)
	value *= 1000
	for range count {
		value /= 10
	}
	s.set('S', value)
	return count > 0
}

func (s *scanner) name(t token) bool {
	for value, name := range t.names() {
		if name != "" && (s.skip(name) || s.skip(abbreviate(name))) {
			s.set(t.field(), value)
			return true
		}
	}
	return false
}

// offset reads Z, or signed hours with optional minutes and seconds, with or without colons.
func (s *scanner) offset() bool {
	if s.skip("Z") {
		s.set('Z', 0)
		return true
	}
	sign := s.sign()
	hours, count := s.digits(2)
	if sign == 0 || count < 2 || hours > 23 {
		return false
	}
	seconds, colons := 3600*hours, strings.HasPrefix(s.rest, ":")
	for _, unit := range []int{60, 1} {
		if colons && !s.skip(":") {
			break
		}
		value, count := s.digits(2)
		if count == 0 && !colons {
			break
		}
		if count < 2 || value > 59 {
			return false
		}
		seconds += unit * value
	}
	s.set('Z', sign*seconds)
	return true
}
