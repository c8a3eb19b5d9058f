package compile

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

// pattern is a java.time pattern such as yyyy-MM-dd. Joda's, in package joda, differ in letters and in strictness.
type pattern struct {
	source string
	pieces []piece
}

// piece is literal text or a field.
type piece struct {
	literal string
	letters string
	layout  string // Go's
	matches string // a regular expression; empty if the field cannot be parsed
}

const (
	one, two   = `\d\d?`, `\d\d`
	someOffset = `[+-]\d\d`
)

var patternFields = map[string]piece{
	"yyyy": {layout: "2006", matches: `\d{4}`}, "yy": {layout: "06", matches: two}, "y": {matches: `\d{1,4}`},
	"M": {layout: "1", matches: one}, "MM": {layout: "01", matches: two},
	"MMM": {layout: "Jan", matches: `[a-z]{3}`}, "MMMM": {layout: "January", matches: `[a-z]{3,9}`},
	"d": {layout: "2", matches: one}, "dd": {layout: "02", matches: two}, "D": {}, "DDD": {layout: "002"},
	"E": {layout: "Mon"}, "EE": {layout: "Mon"}, "EEE": {layout: "Mon"}, "EEEE": {layout: "Monday"}, "Q": {},
	"H": {matches: one}, "HH": {layout: "15", matches: two}, "h": {layout: "3", matches: one}, "hh": {layout: "03", matches: two},
	"m": {layout: "4", matches: one}, "mm": {layout: "04", matches: two}, "s": {layout: "5", matches: one}, "ss": {layout: "05", matches: two},
	"a": {layout: "PM", matches: `[ap]m`},
	"X": {layout: "Z07", matches: `Z|` + someOffset + `(?:\d\d)?`}, "XX": {layout: "Z0700", matches: `Z|` + someOffset + two},
	"XXX": {layout: "Z07:00", matches: `Z|` + someOffset + `:` + two}, "Z": {layout: "-0700", matches: someOffset + two},
}

var patternPiece = regexp.MustCompile(`(?s)'(?:[^']|'')*'|y+|M+|d+|D+|E+|Q+|H+|h+|m+|s+|S+|a+|X+|Z+|.`)

func compilePattern(source string) pattern {
	return pattern{source, mapped(patternPiece.FindAllString(source, -1), func(text string) piece {
		field, known := patternFields[text]
		switch {
		case text == "''":
			return piece{literal: "'"}
		case text[0] == '\'' && len(text) > 1:
			return piece{literal: strings.ReplaceAll(text[1:len(text)-1], "''", "'")}
		case text[0] == 'S' && len(text) <= 9:
			field.matches = fmt.Sprintf(`\d{1,%d}`, len(text))
		case known:
		case strings.ContainsAny(text, "'[]{}#") || 'a' <= text[0]|0x20 && text[0]|0x20 <= 'z':
			syntax.Refuse("%s in the time pattern %q", text, source)
		default:
			return piece{literal: text}
		}
		field.letters = text
		return field
	})}
}

func (p pattern) format(t time.Time) []byte {
	out := make([]byte, 0, 32)
	for _, piece := range p.pieces {
		switch {
		case piece.letters == "":
			out = append(out, piece.literal...)
		case piece.letters == "yyyy" && t.Year() > 9999:
			out = fmt.Appendf(out, "+%d", t.Year())
		case piece.layout != "":
			out = t.AppendFormat(out, piece.layout)
		case piece.letters[0] == 'S':
			out = append(out, fmt.Sprintf("%09d", t.Nanosecond())[:len(piece.letters)]...)
		default:
			out = fmt.Append(out, map[string]int{"y": t.Year(), "D": t.YearDay(), "Q": int(t.Month()+2) / 3, "H": t.Hour()}[piece.letters])
		}
	}
	return out
}

// parser gives null for text of another form. Like Spark, it fails on text that only nearly has the form,
// with other widths or with more after it, since Spark 2 read that.
func (p pattern) parser() rowFunc {
	var strict, lenient strings.Builder
	var fields []string
	for _, piece := range p.pieces {
		loose := piece.matches
		if piece.letters == "" {
			strict.WriteString(regexp.QuoteMeta(piece.literal))
			lenient.WriteString(regexp.QuoteMeta(piece.literal))
			continue
		} else if piece.matches == "" {
			syntax.Refuse("parsing by %s, in the time pattern %q,", piece.letters, p.source)
		} else if strings.HasPrefix(loose, `\d`) {
			loose = `\d+`
		}
		fields = append(fields, piece.letters)
		strict.WriteString("(" + piece.matches + ")")
		lenient.WriteString("(?:" + loose + ")")
	}
	form, nearly := regexp.MustCompile("(?i)^"+strict.String()+"$"), regexp.MustCompile("(?i)^"+lenient.String())
	return func(r row) any {
		if m := form.FindStringSubmatch(r.text(0)); m != nil {
			return timeOf(fields, m[1:])
		}
		if nearly.MatchString(r.text(0)) {
			return fmt.Errorf("%q does not have exactly the pattern %q", r.text(0), p.source)
		}
		return nil
	}
}

func timeOf(fields, texts []string) any {
	c, zone := clock{year: 1970, month: 1, day: 1}, time.UTC
	halfDay, afternoon := false, false
	for i, letters := range fields {
		var err error
		switch text, n := texts[i], atoi(texts[i]); letters[0] {
		case 'y':
			if c.year = n; letters == "yy" {
				c.year += 2000
			}
		case 'M':
			var t time.Time
			t, err = time.Parse(patternFields[letters].layout, text)
			c.month = int(t.Month())
		case 'd':
			c.day = n
		case 'H', 'h':
			c.hour, halfDay = n, letters[0] == 'h'
		case 'm':
			c.minute = n
		case 's':
			c.second = n
		case 'S':
			c.nanos = nanosOf(text)
		case 'a':
			afternoon = strings.EqualFold(text, "pm")
		default:
			zone, err = parseZone(strings.ToUpper(text))
		}
		if err != nil || halfDay && (c.hour < 1 || c.hour > 12) {
			return nil
		}
	}
	if halfDay {
		if c.hour %= 12; afternoon {
			c.hour += 12
		}
	}
	if wall, ok := c.time(); ok {
		return fromWallClock(wall, zone)
	}
	return nil
}
