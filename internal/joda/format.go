package joda

import (
	"strconv"
	"time"
)

// Append appends t, as its own zone shows it.
func (p *Pattern) Append(dst []byte, t time.Time) []byte {
	for _, token := range p.tokens {
		dst = token.append(dst, t)
	}
	return dst
}

// Span returns a stretch of Unix milliseconds, from from up to to, that holds t
// and over which the pattern gives one text in t's zone.
func (p *Pattern) Span(t time.Time) (from, to int64) {
	_, offset := t.Zone()
	local := t.UnixMilli() + 1000*int64(offset)
	from = t.UnixMilli() - (local%p.finest+p.finest)%p.finest
	to = from + p.finest
	start, end := t.ZoneBounds()
	if !start.IsZero() {
		from = max(from, start.UnixMilli())
	}
	if !end.IsZero() {
		// On the last day of a leap year, ZoneBounds can give an end that has passed.
		to = min(to, max(end.UnixMilli(), t.UnixMilli()+1))
	}
	return from, to
}

func (t token) append(dst []byte, at time.Time) []byte {
	switch t.letter {
	case 0:
		return append(dst, t.literal...)
	case 'Z':
		return appendOffset(dst, at, t.count == 2)
	}
	n := valueOf(t.letter, at)
	switch names := t.names(); {
	case names != nil && t.count > 3:
		return append(dst, names[n]...)
	case names != nil:
		return append(dst, abbreviate(names[n])...)
	case t.letter == 'S':
		end := len(dst) + t.count
		return append(appendPadded(dst, n, 3), "000000"...)[:end]
	case t.isYear() && t.count == 2:
		n = valueOf(t.field(), at)
		return appendPadded(dst, max(n, -n)%100, 2)
	default:
		return appendPadded(dst, n, t.count)
	}
}

// valueOf returns the number that a letter stands for.
func valueOf(letter byte, t time.Time) int {
	switch letter {
	case 'y':
		return t.Year()
	case 'Y':
		return max(t.Year(), 1-t.Year()) // the year 0 is 1 BC
	case 'x':
		year, _ := t.ISOWeek()
		return year
	case 'w':
		_, week := t.ISOWeek()
		return week
	case 'M':
		return int(t.Month())
	case 'D':
		return t.YearDay()
	case 'd':
		return t.Day()
	case 'e', 'E':
		return (int(t.Weekday())+6)%7 + 1
	case 'a':
		return t.Hour() / 12
	case 'H':
		return t.Hour()
	case 'k':
		return (t.Hour()+23)%24 + 1
	case 'K':
		return t.Hour() % 12
	case 'h':
		return (t.Hour()+11)%12 + 1
	case 'm':
		return t.Minute()
	case 's':
		return t.Second()
	default:
		return t.Nanosecond() / 1e6
	}
}

func appendOffset(dst []byte, t time.Time, colon bool) []byte {
	_, seconds := t.Zone()
	sign := byte('+')
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	if dst = appendPadded(append(dst, sign), seconds/3600, 2); colon {
		dst = append(dst, ':')
	}
	return appendPadded(dst, seconds/60%60, 2)
}

// appendPadded appends n in at least the given number of digits.
func appendPadded(dst []byte, n, digits int) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	for limit := 10; digits > 1; digits, limit = digits-1, limit*10 {
		if n < limit {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, int64(n), 10)
}
