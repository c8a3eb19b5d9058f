// Package joda formats and parses times as Joda-Time does in an English
// locale, since Hudi's timestamp partitions are configured with its patterns.
// Where Joda would guess, this package refuses.
package joda

import (
	"errors"
	"fmt"
	"strings"
)

// Pattern is a compiled pattern such as yyyy/MM/dd. It is immutable.
type Pattern struct {
	source string
	tokens []token
	finest int64 // the milliseconds in the smallest unit that it shows, a day at most
}

// A token is a run of one letter, or literal text.
type token struct {
	letter  byte // 0 for a literal
	count   int
	literal string
}

const (
	letters   = "yYxMwDdeEaHkhKmsSZ"
	maxRepeat = 9
)

// Compile reads a pattern. It refuses eras, centuries and zone names (G, C, z
// and ZZZ) along with the letters that Joda does not know.
func Compile(pattern string) (*Pattern, error) {
	p := &Pattern{source: pattern, finest: millisPerDay}
	for rest := pattern; rest != ""; {
		var t token
		if t, rest = nextToken(rest); t.letter == 0 {
			p.tokens = append(p.tokens, t)
			continue
		}
		if strings.IndexByte(letters, t.letter) < 0 || t.count > maxRepeat || t.letter == 'Z' && t.count > 2 {
			return nil, fmt.Errorf("pattern %q: %s is not supported; put plain text in single quotes",
				pattern, strings.Repeat(string(t.letter), t.count))
		}
		p.tokens, p.finest = append(p.tokens, t), min(p.finest, t.millis())
	}
	if len(p.tokens) == 0 {
		return nil, errors.New("the pattern is empty")
	}
	return p, nil
}

func (p *Pattern) String() string { return p.source }

func nextToken(s string) (t token, rest string) {
	if isLetter(s[0]) {
		rest = strings.TrimLeft(s, s[:1])
		return token{letter: s[0], count: len(s) - len(rest)}, rest
	}
	var literal []byte
	for quoted := false; s != "" && (quoted || !isLetter(s[0])); s = s[1:] {
		switch {
		case strings.HasPrefix(s, "''"):
			literal, s = append(literal, '\''), s[1:]
		case s[0] == '\'':
			quoted = !quoted
		default:
			literal = append(literal, s[0])
		}
	}
	return token{literal: string(literal)}, s
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func (t token) isYear() bool { return t.letter == 'y' || t.letter == 'Y' || t.letter == 'x' }

func (t token) isNumber() bool { return t.letter != 0 && t.letter != 'Z' && t.names() == nil }

// names returns the words that stand for the token's values, by value, or nil.
func (t token) names() []string {
	switch {
	case t.letter == 'M' && t.count > 2:
		return months
	case t.letter == 'E':
		return weekdays
	case t.letter == 'a':
		return halfDays
	default:
		return nil
	}
}

var (
	months = []string{1: "January", "February", "March", "April", "May", "June", "July", "August",
		"September", "October", "November", "December"}
	weekdays = []string{1: "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}
	halfDays = []string{"AM", "PM"}
)

func abbreviate(name string) string { return name[:min(len(name), 3)] }

const (
	millisPerMinute = 60 * 1000
	millisPerHour   = 60 * millisPerMinute
	millisPerDay    = 24 * millisPerHour
)

// millis returns a stretch of the local clock over which the token's text cannot change.
func (t token) millis() int64 {
	switch t.letter {
	case 'S':
		return 1
	case 's':
		return 1000
	case 'm':
		return millisPerMinute
	case 'H', 'k', 'h', 'K', 'a':
		return millisPerHour
	default:
		return millisPerDay
	}
}
