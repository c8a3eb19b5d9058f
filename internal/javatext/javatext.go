// Package javatext writes values as Java 17's toString does, which is how Hudi
// turns them into record keys and folder names.
package javatext

import (
	"bytes"
	"fmt"
	"strconv"
	"time"
)

// AppendDecimal appends BigDecimal's form of a number given in plain digits,
// such as -0.00000010. The digits may lie in dst's spare capacity.
func AppendDecimal(dst, plain []byte) []byte {
	const smallestPlain = 6 // the most places that the first digit may be after the point
	fraction, small := bytes.CutPrefix(bytes.TrimPrefix(plain, []byte("-")), []byte("0."))
	if !small {
		return append(dst, plain...)
	}
	zeros := min(len(fraction)-len(bytes.TrimLeft(fraction, "0")), len(fraction)-1)
	if zeros < smallestPlain {
		return append(dst, plain...)
	}
	if plain[0] == '-' {
		dst = append(dst, '-')
	}
	if dst = append(dst, fraction[zeros]); zeros+1 < len(fraction) {
		dst = append(append(dst, '.'), fraction[zeros+1:]...)
	}
	return strconv.AppendInt(append(dst, "E-"...), int64(zeros+1), 10)
}

// AppendDate appends LocalDate's form of t's day.
func AppendDate(dst []byte, t time.Time) []byte {
	if t.Year() > 9999 {
		dst = append(dst, '+')
	}
	return t.AppendFormat(dst, time.DateOnly)
}

// AppendTimestamp appends java.sql.Timestamp's form of Unix milliseconds, in UTC.
// It refuses the years in which that class leaves the Gregorian calendar or four digits.
func AppendTimestamp(dst []byte, millis int64) ([]byte, error) {
	t := time.UnixMilli(millis).UTC()
	if t.Year() < 1583 || t.Year() > 9999 {
		return dst, fmt.Errorf("a timestamp as text must be in the years 1583 to 9999, not %d", t.Year())
	}
	if t.Nanosecond() == 0 {
		return t.AppendFormat(dst, time.DateTime+".0"), nil
	}
	return t.AppendFormat(dst, time.DateTime+".999"), nil
}
