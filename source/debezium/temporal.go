package debezium

import (
	"fmt"
	"strings"
	"time"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

var units = map[string]schema.Unit{"millis": schema.Millis, "micros": schema.Micros, "nanos": schema.Nanos}

// In seconds, from 1970 where they are dates.
const (
	day        = 24 * 60 * 60
	firstYear  = -62_135_596_800 // the start of the year 1
	lastYear   = 253_402_300_800 // the end of 9999
	usualRange = 230 * 365 * day // about 1740 to 2200
)

// appendText is [column.Vector.AppendText], except that Debezium ends even dates and times of day with a Z.
func appendText(dst *column.Vector, text string) error {
	if dst.Type.Kind == schema.Time || dst.Type.Kind == schema.Date && len(text) == len(time.DateOnly)+1 {
		text = strings.TrimSuffix(text, "Z")
	}
	return dst.AppendText(text)
}

// appendCount appends a count of days or units, which stands for a value of the given kind.
func appendCount(dst *column.Vector, n int64, kind schema.Kind, unit schema.Unit) error {
	per := unit.PerSecond()
	seconds, nanos := n/per, n%per*(1e9/per)
	if kind == schema.Date {
		seconds, nanos = n*day, 0
	}
	switch to := dst.Type.Kind; {
	case kind == schema.Date && n != int64(int32(n)):
	case to == schema.Time && kind == schema.Time && seconds >= 0 && seconds < day:
		return dst.AppendDuration(time.Duration(seconds*1e9 + nanos))
	case to == schema.Timestamp, to == schema.Date && kind != schema.Time && seconds%day == 0 && nanos == 0:
		return dst.AppendTime(time.Unix(seconds, nanos).UTC())
	}
	return fmt.Errorf("the %v %d does not fit %v", kind, n, dst.Type)
}

// appendUntoldCount appends a count whose unit no schema gives. Debezium picks the unit
// by the database column's precision, so that of the table's column says little.
func (c *converter) appendUntoldCount(dst *column.Vector, n int64) error {
	t := dst.Type
	if t.Kind == schema.Date {
		if n < firstYear/day || n >= lastYear/day {
			return fmt.Errorf("%d is not a count of days between the years 1 and 9999", n)
		}
		return dst.AppendInt(n)
	}
	unit, known := unitOfTimestamp(n)
	mayBeMillis := firstYear*1e3 <= n && n < lastYear*1e3
	if t.Kind == schema.Time {
		unit, known = unitOfTime(n)
		mayBeMillis = n < day*1e3
	}
	switch {
	case t.Unit == schema.Millis && mayBeMillis && (!known || c.Times != ""):
		unit = schema.Millis
	case c.Times != "":
		unit = units[c.Times]
	case !known:
		return fmt.Errorf(`the size of %d does not tell the unit of this %v: set hoodie.streamer.source.kafka.debezium.time.unit (in Go, Times) to millis, micros or nanos, or have the converter send schemas`, n, t.Kind)
	}
	return appendCount(dst, n, t.Kind, unit)
}

// unitOfTimestamp finds the unit in which n is a usual date, if no coarser one makes it a date at all.
// It disregards the finer units, in which n would be within 84 days of the start of 1970.
func unitOfTimestamp(n int64) (_ schema.Unit, known bool) {
	for _, unit := range [...]schema.Unit{schema.Millis, schema.Micros, schema.Nanos} {
		if seconds := n / unit.PerSecond(); firstYear <= seconds && seconds < lastYear {
			distance := max(seconds, -seconds)
			return unit, n == 0 || usualRange/1000 <= distance && distance < usualRange
		}
	}
	return schema.Micros, false
}

// unitOfTime knows the counts that are too large for a day of milliseconds.
func unitOfTime(n int64) (_ schema.Unit, known bool) {
	if n >= day*1e6 {
		return schema.Nanos, true
	}
	return schema.Micros, n == 0 || n >= day*1e3
}
