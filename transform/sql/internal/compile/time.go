package compile

import (
	"fmt"
	"strings"
	"time"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/joda"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

const secondsPerDay = 24 * 60 * 60

var defaultPattern = stringValue("yyyy-MM-dd HH:mm:ss")

// timeParts are the functions that extract can name too.
var timeParts = map[string]function{
	"year": native(intType, "year($1)", dateType), "quarter": native(intType, "quarter($1)", dateType),
	"month": native(intType, "month($1)", dateType), "week": native(intType, "week($1)", dateType), "day": native(intType, "day($1)", dateType),
	"dow": native(intType, "dayofweek($1) + 1", dateType), "doy": native(intType, "dayofyear($1)", dateType),
	"hour": native(intType, "hour($1)", timestampType), "minute": native(intType, "minute($1)", timestampType),
}

var timeFunctions = map[string]function{
	"year": timeParts["year"], "quarter": timeParts["quarter"], "month": timeParts["month"], "weekofyear": timeParts["week"],
	"day": timeParts["day"], "dayofweek": timeParts["dow"], "dayofyear": timeParts["doy"],
	"hour": timeParts["hour"], "minute": timeParts["minute"],
	"second":  native(intType, "second($1)", timestampType),
	"weekday": native(intType, "isodow($1) - 1", dateType),
	"date_part": {2, 2, func(c *compiler, a []value) value {
		part, ok := timeParts[strings.ToLower(a[0].mustString())]
		if !ok {
			syntax.Refuse("extracting %s", a[0].sql)
		}
		return part.build(c, a[1:])
	}},

	"current_timestamp": {0, 0, func(c *compiler, _ []value) value { return c.currentTime() }},
	"current_date":      {0, 0, func(c *compiler, _ []value) value { return c.cast(c.currentTime(), dateType) }},

	"date_add":   native(dateType, "$1 + $2", dateType, intType),
	"date_sub":   native(dateType, "$1 - $2", dateType, intType),
	"datediff":   native(intType, "$1 - $2", dateType, dateType),
	"add_months": native(dateType, "$1 + to_months($2)", dateType, intType),
	"last_day":   native(dateType, "last_day($1)", dateType),
	"make_date":  native(dateType, "CASE WHEN $2 BETWEEN 1 AND 12 AND $3 BETWEEN 1 AND day(last_day(make_date($1, least(greatest($2, 1), 12), 1))) THEN make_date($1, $2, $3) END", intType, intType, intType),
	"date_trunc": {2, 2, func(c *compiler, a []value) value { return c.truncateTime(a[1], a[0], timestampType) }},
	"trunc":      {2, 2, func(c *compiler, a []value) value { return c.truncateTime(a[0], a[1], dateType) }},

	"timestamp_seconds":   {1, 1, func(c *compiler, a []value) value { return c.cast(c.number(a[0]), timestampType) }},
	"timestamp_millis":    native(timestampType, "make_timestamp($1 * 1000)", longType),
	"timestamp_micros":    native(timestampType, "make_timestamp($1)", longType),
	"date_from_unix_date": native(dateType, "DATE '1970-01-01' + $1", intType),
	"unix_date":           native(intType, "$1 - DATE '1970-01-01'", dateType),
	"unix_seconds":        sinceEpoch(1e6),
	"unix_millis":         sinceEpoch(1e3),
	"unix_micros":         sinceEpoch(1),

	"from_utc_timestamp": inZone("from", func(t time.Time, zone *time.Location) time.Time { return t.Add(offsetAt(t, zone)) }),
	"to_utc_timestamp":   inZone("to", fromWallClock),

	"date_format": {2, 2, func(c *compiler, a []value) value { return c.formatTime(a[0], a[1]) }},
	"from_unixtime": function{2, 2, func(c *compiler, a []value) value {
		return c.formatTime(c.cast(c.coerce(a[0], longType), timestampType), a[1])
	}}.withDefaults(defaultPattern),
	"to_date":      {1, 2, func(c *compiler, a []value) value { return c.toTime(a, dateType) }},
	"to_timestamp": {1, 2, func(c *compiler, a []value) value { return c.toTime(a, timestampType) }},
	"unix_timestamp": {0, 2, func(c *compiler, a []value) value {
		if len(a) == 0 {
			a = []value{c.currentTime()}
		}
		return format(longType, "epoch_us($1) // 1000000", c.toTime(append(a[:len(a):len(a)], defaultPattern), timestampType))
	}},
}

func (c *compiler) currentTime() value {
	return typed(fmt.Sprintf("make_timestamp(%d)", c.now.UnixMicro()), timestampType)
}

func sinceEpoch(micros int64) function {
	return inGo(fmt.Sprint("epoch", micros), longType, func(r row) any { return column.FloorDiv(r.int(0), micros) }, timestampType)
}

func (c *compiler) formatTime(v, pattern value) value {
	p := compilePattern(pattern.mustString())
	return c.callGo("format "+pattern.sql, stringType, func(r row) any { return p.format(r.time(0)) }, c.coerce(v, timestampType))
}

// toTime converts a value, by a pattern if one follows it and it is not a time already.
func (c *compiler) toTime(args []value, to *schema.Type) value {
	if len(args) == 1 && to.Kind == schema.Timestamp || isTemporal(args[0].typ) {
		return c.cast(args[0], to)
	}
	text := c.coerce(args[0], stringType)
	if len(args) == 1 {
		return c.cast(text, to)
	}
	return c.callGo("parse "+args[1].sql, to, compilePattern(args[1].mustString()).parser(), text)
}

var (
	dateUnits  = map[string]string{"year": "year", "yyyy": "year", "yy": "year", "quarter": "quarter", "month": "month", "mon": "month", "mm": "month", "week": "week"}
	clockUnits = map[string]string{"day": "day", "dd": "day", "hour": "hour", "minute": "minute", "second": "second", "millisecond": "millisecond"}
)

func (c *compiler) truncateTime(v, unit value, t *schema.Type) value {
	spelt := strings.ToLower(unit.mustString())
	name := dateUnits[spelt]
	if name == "" && t.Kind == schema.Timestamp {
		name = clockUnits[spelt]
	}
	if name == "" {
		syntax.Refuse("truncating a %v to %s", t.Kind, unit.sql)
	}
	return format(t, "date_trunc('"+name+"', $1)", c.coerce(v, t))
}

// shift adds or subtracts an interval. A date stays one unless the interval has a time of day.
func (c *compiler) shift(v value, op string, by syntax.Interval) value {
	if v = plain(v); !isTemporal(v.typ) {
		syntax.Refuse("adding an interval to %v, without a cast to a date or timestamp,", v.typ)
	}
	t := v.typ
	if t.Kind == schema.Date && by.Clock {
		t = timestampType
	}
	return format(t, fmt.Sprintf("$1 %s to_months(%d) %[1]s to_microseconds(%[3]d)", op, by.Months, by.Micros), v)
}

func inZone(name string, convert func(time.Time, *time.Location) time.Time) function {
	return function{2, 2, func(c *compiler, args []value) value {
		zone, err := parseZone(args[1].mustString())
		if err != nil {
			syntax.Fail("%v", err)
		}
		return c.callGo(name+args[1].sql, timestampType, func(r row) any { return convert(r.time(0), zone) }, c.coerce(args[0], timestampType))
	}}
}

func parseZone(id string) (*time.Location, error) {
	if id == "Z" {
		return time.UTC, nil
	}
	if offset := strings.TrimPrefix(id, "UTC"); strings.HasPrefix(offset, "+") || strings.HasPrefix(offset, "-") {
		id = "GMT" + offset
	}
	return joda.Zone(id)
}

func offsetAt(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// fromWallClock takes the offset before a change for a reading that is skipped or repeated, as Java does.
func fromWallClock(wall time.Time, zone *time.Location) time.Time {
	before, after := offsetAt(wall.AddDate(0, 0, -1), zone), offsetAt(wall.AddDate(0, 0, 1), zone)
	if offsetAt(wall.Add(-before), zone) != before && offsetAt(wall.Add(-after), zone) == after {
		return wall.Add(-after)
	}
	return wall.Add(-before)
}
