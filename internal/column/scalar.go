package column

import (
	"fmt"
	"math"
	"strconv"
	"time"
	"unsafe"

	"github.com/hudi-go/hudi/schema"
)

// The Append methods in this file convert one Go value to the vector's type.
// They refuse a value that would not read back the same, except that times are
// cut to the type's unit, a date or local timestamp drops the zone, and floats
// are rounded to the type's width.

// MaxValueSize is the most bytes that one string or bytes value may have.
const MaxValueSize = 256 << 20

const secondsPerDay = 24 * 60 * 60

// Push appends a value that is already in the vector's stored form.
func Push[T any](v *Vector, value T) {
	As[T](Extend(&v.Data, int(unsafe.Sizeof(value))))[0] = value
	v.Added(1)
}

// PushBytes appends a string, bytes or fixed value without any check.
func (v *Vector) PushBytes(value []byte) {
	v.Add(value)
	v.Added(1)
}

// Quote shortens and quotes a value for an error message.
func Quote(text string) string {
	const most = 60
	if len(text) > most {
		return strconv.Quote(text[:most]) + "..."
	}
	return strconv.Quote(text)
}

func (v *Vector) unfit(what string) error { return fmt.Errorf("%s does not fit %v", what, v.Type) }

// AppendBool appends a boolean.
func (v *Vector) AppendBool(b bool) error {
	if v.Type.Kind != schema.Boolean {
		return v.unfit("a boolean")
	}
	Push(v, b)
	return nil
}

// AppendInt appends an integer. For a date, time or timestamp it is the stored count of days or units.
func (v *Vector) AppendInt(n int64) error {
	switch kind := v.Type.Kind; {
	case kind == schema.Time && (n < 0 || n >= secondsPerDay*v.Type.Unit.PerSecond()):
	case kind == schema.Int || kind == schema.Long || kind == schema.Date || kind == schema.Time || kind == schema.Timestamp:
		if v.Width == 8 {
			Push(v, n)
			return nil
		}
		if int64(int32(n)) == n {
			Push(v, int32(n))
			return nil
		}
	case kind == schema.Float && int64(float32(n)) == n, kind == schema.Double && int64(float64(n)) == n:
		return v.AppendFloat(float64(n), 64)
	case kind == schema.Decimal:
		return v.AppendText(strconv.FormatInt(n, 10))
	}
	return v.unfit("the integer " + strconv.FormatInt(n, 10))
}

// AppendUint appends an unsigned integer.
func (v *Vector) AppendUint(n uint64) error {
	if n <= math.MaxInt64 {
		return v.AppendInt(int64(n))
	}
	if v.Type.Kind == schema.Decimal {
		return v.AppendText(strconv.FormatUint(n, 10))
	}
	return v.unfit("the integer " + strconv.FormatUint(n, 10))
}

// AppendFloat appends a number that was held in the given number of bits.
func (v *Vector) AppendFloat(f float64, bits int) error {
	switch v.Type.Kind {
	case schema.Double:
		if bits == 32 {
			// Hudi widens through the shortest text, so that 1.1 stays 1.1.
			f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'g', -1, 32), 64)
		}
		Push(v, f)
		return nil
	case schema.Float:
		if math.IsInf(float64(float32(f)), 0) == math.IsInf(f, 0) {
			Push(v, float32(f))
			return nil
		}
	case schema.Decimal:
		return v.AppendText(strconv.FormatFloat(f, 'g', -1, bits))
	case schema.Int, schema.Long, schema.Date, schema.Time, schema.Timestamp:
		// From 2^53 on, the float may be a neighbour of the number that was meant.
		if f == math.Trunc(f) && math.Abs(f) < 1<<53 {
			return v.AppendInt(int64(f))
		}
	}
	return v.unfit("the number " + strconv.FormatFloat(f, 'g', -1, bits))
}

// AppendBytes appends bytes, which a string or enum takes as its text.
func (v *Vector) AppendBytes(b []byte) error {
	switch kind := v.Type.Kind; {
	case len(b) > MaxValueSize:
		return fmt.Errorf("a value of %d bytes is over the limit of %d", len(b), MaxValueSize)
	case len(v.Data)+len(b) > math.MaxInt32-Slack:
		return fmt.Errorf("one batch of this column is over %d bytes: pass the rows through an iterator", math.MaxInt32)
	case kind == schema.String || kind == schema.Bytes || kind == schema.Enum || kind == schema.Fixed && len(b) == v.Width:
		v.PushBytes(b)
		return nil
	}
	return v.unfit(fmt.Sprintf("a value of %d bytes", len(b)))
}

// AppendString appends a Go string: as it is to a string or bytes type, and
// parsed to the types that Go has no exact form of. A number or boolean refuses it.
func (v *Vector) AppendString(s string) error {
	switch v.Type.Kind {
	case schema.String, schema.Enum, schema.Bytes, schema.Fixed:
		return v.AppendBytes(View(s))
	case schema.Decimal, schema.Date, schema.Time, schema.Timestamp:
		return v.AppendText(s)
	default:
		return v.unfit("the string " + Quote(s))
	}
}

// AppendTime appends an instant. A date or local timestamp takes what t's own wall clock shows.
func (v *Vector) AppendTime(t time.Time) error {
	seconds := t.Unix()
	if v.Type.Kind == schema.Date || v.Type.Local {
		_, offset := t.Zone()
		seconds += int64(offset)
	}
	switch v.Type.Kind {
	case schema.Date:
		return v.AppendInt(FloorDiv(seconds, secondsPerDay))
	case schema.Timestamp:
		per := v.Type.Unit.PerSecond()
		if limit := math.MaxInt64/per - 1; -limit <= seconds && seconds <= limit {
			Push(v, seconds*per+int64(t.Nanosecond())/(1e9/per))
			return nil
		}
	}
	return v.unfit("the time " + t.Format(time.RFC3339))
}

// AppendDuration appends a time of day, or the nanoseconds of d to any other type.
func (v *Vector) AppendDuration(d time.Duration) error {
	if v.Type.Kind == schema.Time {
		return v.AppendInt(FloorDiv(int64(d), 1e9/v.Type.Unit.PerSecond()))
	}
	return v.AppendInt(int64(d))
}

// FloorDiv divides by a positive number, rounding down.
func FloorDiv(n, by int64) int64 {
	if n%by < 0 {
		return n/by - 1
	}
	return n / by
}

// Int returns row i of an int, long, date, time or timestamp vector, as stored.
func (v *Vector) Int(i int) int64 {
	if v.Width == 4 {
		return int64(As[int32](v.Data)[i])
	}
	return As[int64](v.Data)[i]
}

// Float returns row i of a float or double vector.
func (v *Vector) Float(i int) float64 {
	if v.Width == 4 {
		return float64(As[float32](v.Data)[i])
	}
	return As[float64](v.Data)[i]
}

// Time returns row i of a date or timestamp vector, in UTC.
func (v *Vector) Time(i int) time.Time {
	n := v.Int(i)
	switch {
	case v.Type.Kind == schema.Date:
		return time.Unix(n*secondsPerDay, 0).UTC()
	case v.Type.Unit == schema.Micros:
		return time.UnixMicro(n).UTC()
	case v.Type.Unit == schema.Millis:
		return time.UnixMilli(n).UTC()
	default:
		return time.Unix(0, n).UTC()
	}
}

// Duration returns row i of a time-of-day vector.
func (v *Vector) Duration(i int) time.Duration {
	return time.Duration(v.Int(i) * (1e9 / v.Type.Unit.PerSecond()))
}
