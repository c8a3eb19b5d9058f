package keygen

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/joda"
	"github.com/hudi-go/hudi/schema"
)

// clock formats the values of a partition field as times.
type clock struct {
	field
	output *joda.Pattern
	zone   *time.Location // of the output; nil only where strings keep their own

	unit     time.Duration // of a number
	parser   *joda.Parser  // of a string
	nullText string        // the string that Hudi parses in place of a null
}

var scalarUnits = map[string]time.Duration{
	"NANOSECONDS": time.Nanosecond, "MICROSECONDS": time.Microsecond, "MILLISECONDS": time.Millisecond,
	"SECONDS": time.Second, "MINUTES": time.Minute, "HOURS": time.Hour, "DAYS": 24 * time.Hour,
}

var epochUnits = map[string]time.Duration{
	"UNIX_TIMESTAMP": time.Second, "EPOCHMILLISECONDS": time.Millisecond, "EPOCHMICROSECONDS": time.Microsecond,
}

var (
	errNotSet     = errors.New("it must be set")
	errOutOfRange = errors.New("the value is out of range for a time")
)

func newClock(t Time, f field) (*clock, error) {
	c := &clock{field: f}
	var err error
	if c.output, err = joda.Compile(t.OutputFormat); err != nil {
		return nil, c.badOption(outputFormatOption, err)
	}
	if c.zone, err = optionalZone(t.OutputZone); err != nil {
		return nil, c.badOption(outputZoneOption, err)
	}
	if f.isText() {
		return c, c.expectStrings(t)
	}
	c.zone = cmp.Or(c.zone, time.UTC)
	return c, c.expectNumbers(t)
}

func optionalZone(id string) (*time.Location, error) {
	if id == "" {
		return nil, nil
	}
	return joda.Zone(id)
}

func (c *clock) badOption(name string, err error) error {
	return errs.New(errs.Invalid, "partition field %q: %s%s: %w", c.name, timePrefix, name, err)
}

func (c *clock) wrongType(t Time, want string) error {
	return c.badOption(typeOption, fmt.Errorf("a field of type %v needs %s, not %q", c.typ, want, t.Type))
}

func (t Time) forStrings() bool { return t.Type == "DATE_STRING" || t.Type == "MIXED" }

func (c *clock) expectStrings(t Time) error {
	if !t.forStrings() {
		return c.wrongType(t, "DATE_STRING")
	}
	if len(t.InputFormats) == 0 {
		return c.badOption(inputFormatOption, errNotSet)
	}
	zone, err := optionalZone(t.InputZone)
	if err != nil {
		return c.badOption(inputZoneOption, err)
	}
	patterns := make([]*joda.Pattern, len(t.InputFormats))
	for i, format := range t.InputFormats {
		if patterns[i], err = joda.Compile(strings.TrimSpace(format)); err != nil {
			return c.badOption(inputFormatOption, err)
		}
	}
	if c.parser, err = joda.NewParser(patterns, zone); err != nil {
		return c.badOption(inputFormatOption, err)
	}
	c.nullText = string(patterns[0].Append(nil, time.UnixMilli(1).In(cmp.Or(zone, c.zone, time.UTC))))
	return nil
}

func (c *clock) expectNumbers(t Time) error {
	switch {
	case c.typ.Kind == schema.Boolean:
		return errs.New(errs.Invalid, "partition field %q: a boolean cannot be formatted as a time", c.name)
	case t.Type == "SCALAR":
		if c.unit = scalarUnits[strings.ToUpper(cmp.Or(t.ScalarUnit, "SECONDS"))]; c.unit == 0 {
			return c.badOption(scalarUnitOption, fmt.Errorf("%q is not a unit from NANOSECONDS to DAYS", t.ScalarUnit))
		}
	case t.forStrings() && c.asDateTime:
		// Such a timestamp brings its own unit, so Hudi takes any type.
		c.unit = time.Millisecond
	default:
		if c.unit = epochUnits[t.Type]; c.unit == 0 {
			return c.wrongType(t, "UNIX_TIMESTAMP, EPOCHMILLISECONDS, EPOCHMICROSECONDS or SCALAR")
		}
	}
	return nil
}

// appendTime formats a row of strings, or of what coarsen returned.
func (c *clock) appendTime(dst []byte, v *column.Vector, row int) ([]byte, error) {
	if !c.isText() {
		return c.output.Append(dst, time.UnixMilli(v.Int(row)).In(c.zone)), nil
	}
	text := c.nullText
	if !v.IsNull(row) {
		text = column.StringOf(v.At(row))
	}
	t, err := c.parser.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s is not a time: %w", column.Quote(text), err)
	}
	return c.output.Append(dst, t.In(cmp.Or(c.zone, t.Location()))), nil
}

// coarsen turns numbers into Unix milliseconds, moved back to the start of the
// day or hour that the output shows, so that few distinct values remain to be formatted.
func (c *clock) coarsen(v *column.Vector) (*column.Vector, error) {
	starts := make([]int64, v.Len)
	var from, to int64
	for row := range starts {
		millis, ok := c.millis(v, row)
		if !ok || millis < -maxMillis || millis > maxMillis {
			return nil, errs.At(row, c.name, errOutOfRange)
		}
		if millis < from || millis >= to {
			from, to = c.output.Span(time.UnixMilli(millis).In(c.zone))
		}
		starts[row] = from
	}
	return longs(starts), nil
}

// maxMillis is well within the years that both Joda and Go can show.
const maxMillis = 1 << 62

func (c *clock) millis(v *column.Vector, row int) (int64, bool) {
	var n int64
	switch kind := c.typ.Kind; {
	case v.IsNull(row):
		n = 1 // Hudi's stand-in
	case c.asDateTime:
		return c.dateTimeMillis(v, row), true
	case kind == schema.Float || kind == schema.Double:
		f := v.Float(row)
		if math.IsNaN(f) || math.Abs(f) >= math.MaxInt64 {
			return 0, false
		}
		n = int64(f)
	case kind == schema.Decimal:
		var buffer [schema.MaxPrecision + 3]byte
		whole, _, _ := bytes.Cut(v.Text(buffer[:0], row), []byte("."))
		var err error
		if n, err = strconv.ParseInt(string(whole), 10, 64); err != nil {
			return 0, false
		}
	default:
		n = v.Int(row)
	}
	switch c.unit {
	case time.Nanosecond:
		return n / 1e6, true
	case time.Microsecond:
		return n / 1e3, true
	default:
		each := c.unit.Milliseconds()
		return n * each, math.Abs(float64(n))*float64(each) <= maxMillis
	}
}
