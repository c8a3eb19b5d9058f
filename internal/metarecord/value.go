package metarecord

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

// Wrapper is the Avro record in which a bound is stored.
type Wrapper int

// The wrappers, in the order of their union.
const (
	Null Wrapper = iota
	Boolean
	Int
	Long
	Float
	Double
	Bytes
	String
	Date
	Decimal
	TimeMicros
	TimestampMicros
	LocalDate
)

var wrapperNames = [...]string{
	"null", "BooleanWrapper", "IntWrapper", "LongWrapper", "FloatWrapper", "DoubleWrapper", "BytesWrapper",
	"StringWrapper", "DateWrapper", "DecimalWrapper", "TimeMicrosWrapper", "TimestampMicrosWrapper", "LocalDateWrapper",
}

// Value is a bound.
type Value struct {
	Wrapper Wrapper
	Int     int64  // of the integers, dates and times
	Raw     string // the bytes of any other
}

func (v Value) isInteger() bool {
	return v.Wrapper == Int || v.Wrapper == Long || v.Wrapper == Date || v.Wrapper >= TimeMicros
}

func (v Value) isFloat() bool { return v.Wrapper == Float || v.Wrapper == Double }

func (v Value) width() uint64 {
	return [len(wrapperNames)]uint64{Boolean: 1, Float: 4, Double: 8}[v.Wrapper]
}

func (v Value) float() float64 {
	switch v.Wrapper {
	case Float:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32([]byte(v.Raw))))
	case Double:
		return math.Float64frombits(binary.LittleEndian.Uint64([]byte(v.Raw)))
	}
	return float64(v.Int)
}

// floatValue returns a bound of a float or a double column.
func floatValue(wrapper Wrapper, f float64) Value {
	if wrapper == Float {
		return Value{Wrapper: Float, Raw: string(binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(f))))}
	}
	return Value{Wrapper: Double, Raw: string(binary.LittleEndian.AppendUint64(nil, math.Float64bits(f)))}
}

// outer returns the lesser of two bounds, or with a sign of 1 the greater, in the type of the newer.
func outer(older, newer Value, logical Logical, sign int) Value {
	var order int
	switch {
	case older.Wrapper == Null, newer.Wrapper == Null:
		return cmp.Or(newer, older)
	case older.isInteger() && newer.isInteger():
		older.Wrapper, order = newer.Wrapper, cmp.Compare(older.Int, newer.Int)
	case newer.isFloat() && (older.isFloat() || older.isInteger()):
		// Negated, since Go puts NaN first and Spark puts it last.
		older, order = floatValue(newer.Wrapper, older.float()), -cmp.Compare(-older.float(), -newer.float())
	case older.Wrapper != newer.Wrapper && (older.Wrapper != Bytes || newer.Wrapper != Decimal): // as Hudi 0.15's compaction relabels a decimal
	case newer.Wrapper == Decimal || logical == logicalDecimal:
		a, _ := column.DecimalFromBigEndian([]byte(older.Raw))
		b, _ := column.DecimalFromBigEndian([]byte(newer.Raw))
		order = a.Cmp(b)
	default:
		order = strings.Compare(older.Raw, newer.Raw)
	}
	if order == sign {
		return older
	}
	return newer
}

// Logical is Hudi's number for a column's type. Version 1 of the statistics has none.
type Logical int64

const (
	logicalDecimal   Logical = 10
	logicalTime      Logical = 13 // in milliseconds; each finer unit is the next number
	logicalTimestamp Logical = 15
	logicalLocal     Logical = 18
)

// wrappedScale and wrappedPrecision are those of every decimal in version 1.
const wrappedScale, wrappedPrecision = 15, 30

// Column converts the bounds of one column to and from their stored form.
type Column struct {
	Name string
	Type *schema.Type

	wrapper Wrapper
	logical Logical
}

var plainForms = map[schema.Kind]struct {
	wrapper Wrapper
	logical Logical
}{
	schema.Boolean: {Boolean, 2}, schema.Int: {Int, 3}, schema.Long: {Long, 4}, schema.Float: {Float, 5}, schema.Double: {Double, 6},
	schema.String: {String, 7}, schema.Bytes: {Bytes, 8}, schema.Fixed: {Bytes, 9}, schema.Decimal: {Bytes, logicalDecimal}, schema.Date: {Int, 12},
	schema.Time: {Long, logicalTime}, schema.Timestamp: {Long, logicalTimestamp},
}

// NewColumn reports false for a type that has no statistics. typed chooses version 2.
func NewColumn(name string, t *schema.Type, typed bool) (Column, bool) {
	form, ok := plainForms[t.Kind]
	c := Column{name, t, form.wrapper, form.logical}
	if t.Kind == schema.Time || t.Kind == schema.Timestamp {
		if t.Local {
			c.logical = logicalLocal
		}
		if c.logical += map[schema.Unit]Logical{schema.Micros: 1, schema.Nanos: 2}[t.Unit]; column.WidthOf(t) == 4 {
			c.wrapper = Int
		}
	}
	if !typed {
		c.logical, c.wrapper = 0, cmp.Or(map[schema.Kind]Wrapper{schema.Date: Date, schema.Decimal: Decimal}[t.Kind], c.wrapper)
	}
	return c, ok
}

// IsSound reports whether every Hudi release that knows the version of the statistics stores the column's bounds, and reads them rightly.
func (c Column) IsSound() bool {
	switch t := c.Type; {
	case t.Kind == schema.Timestamp && t.Unit == schema.Nanos:
		return false
	case c.logical != 0:
		return true
	case t.Kind == schema.Decimal:
		return t.Scale <= wrappedScale && t.Precision-t.Scale <= wrappedPrecision-wrappedScale
	default:
		return t.Kind != schema.Timestamp || t.Unit == schema.Micros && !t.Local
	}
}

// IsFloat reports whether the column can hold a NaN.
func (c Column) IsFloat() bool { return c.wrapper == Float || c.wrapper == Double }

// Stats returns the record of one zone's bounds, which are known unless the column holds a NaN. It reports false if they do not fit.
func (c Column) Stats(file string, b column.Bounds) (_ *Stats, fits bool) {
	s := &Stats{File: file, Column: c.Name, Rows: b.Rows[0], Nulls: b.Nulls[0], Logical: c.logical}
	if c.logical == logicalDecimal {
		s.PrecisionScale = fmt.Sprintf("%d,%d", c.Type.Precision, c.Type.Scale)
	}
	if !b.Min.IsNull(0) {
		s.Min, s.Max = c.wrap(b.Min), c.wrap(b.Max)
	} else if s.Nulls != s.Rows && c.IsFloat() {
		// Spark skips a file that has no bounds.
		s.Min, s.Max = floatValue(c.wrapper, math.Inf(-1)), floatValue(c.wrapper, math.Inf(1))
	}
	return s, s.Nulls == s.Rows || s.Min.Wrapper != Null && s.Max.Wrapper != Null
}

func (c Column) wrap(v *column.Vector) Value {
	out := Value{Wrapper: c.wrapper}
	switch t := c.Type; {
	case c.logical == 0 && t.Kind == schema.Timestamp && t.Unit == schema.Millis:
		out.Int = v.Int(0) * 1000 // in microseconds, as Spark reads it
	case out.isInteger():
		out.Int = v.Int(0)
	case c.IsFloat() && math.IsNaN(v.Float(0)):
		return floatValue(c.wrapper, math.Inf(1)) // Spark's cache of the statistics loses a NaN, and the partition with it
	case t.Kind != schema.Decimal:
		out.Raw = string(v.At(0))
	case c.wrapper == Bytes:
		out.Raw = string(column.AppendBigEndian(nil, v.Decimal(0), 0))
	default:
		unscaled, fits := rescale(v.Decimal(0), t.Scale, wrappedScale, wrappedPrecision)
		if !fits {
			return Value{}
		}
		out.Raw = string(column.AppendBigEndian(nil, unscaled, 0))
	}
	return out
}

func rescale(n decimal128.Num, from, to, precision int) (decimal128.Num, bool) {
	if to > from && !n.FitsInPrecision(int32(max(precision-(to-from), 1))) {
		return n, false
	}
	scaled, err := n.Rescale(int32(from), int32(to))
	return scaled, err == nil && scaled.FitsInPrecision(int32(precision))
}

// Bounds returns a record as one zone. It reports false if there is none, or its bounds are missing or were taken in another type.
func (c Column) Bounds(s *Stats) (b column.Bounds, ok bool) {
	if s == nil || s.Deleted || s.Nulls < 0 || s.Nulls > s.Rows {
		return b, false
	}
	b = column.Bounds{Min: column.New(c.Type), Max: column.New(c.Type), Nulls: []int64{s.Nulls}, Rows: []int64{s.Rows}}
	if s.Min.Wrapper == Null && s.Max.Wrapper == Null {
		b.Min.AppendNulls(1)
		b.Max.AppendNulls(1)
		return b, s.Nulls == s.Rows
	}
	if !c.IsSound() || s.Logical != c.logical && (c.Type.Kind != schema.Long || s.Min.Wrapper != Int) {
		return b, false
	}
	return b, c.unwrap(b.Min, s.Min, s) && c.unwrap(b.Max, s.Max, s)
}

func (c Column) unwrap(into *column.Vector, v Value, s *Stats) bool {
	switch t := c.Type; {
	case v.isInteger():
		return Value{Wrapper: c.wrapper}.isInteger() && into.AppendInt(v.Int) == nil
	case v.Wrapper != c.wrapper:
		return false
	case t.Kind == schema.Fixed && len(v.Raw) != t.Size:
		return false
	case t.Kind != schema.Decimal:
		into.PushBytes([]byte(v.Raw))
		return true
	}
	unscaled, err := column.DecimalFromBigEndian([]byte(v.Raw))
	fits := strings.HasSuffix(s.PrecisionScale, fmt.Sprint(",", c.Type.Scale))
	if v.Wrapper == Decimal {
		unscaled, fits = rescale(unscaled, wrappedScale, c.Type.Scale, schema.MaxPrecision)
	}
	column.Push(into, unscaled)
	return err == nil && fits
}

// CanRuleOut reports whether bounds that Hudi may have taken are in our order, and are of every row. Java orders bytes by
// their signs, and text by UTF-16, which differs from UTF-8 past U+DFFF. It leaves out a row group that has a NaN.
func (c Column) CanRuleOut(b column.Bounds) bool {
	if len(b.Rows) == 0 || c.IsFloat() || c.Type.Kind == schema.Bytes || c.Type.Kind == schema.Fixed {
		return false
	}
	differs := func(r rune) bool { return r >= 0xe000 }
	return c.Type.Kind != schema.String || b.Min.IsNull(0) || !bytes.ContainsFunc(b.Min.At(0), differs) && !bytes.ContainsFunc(b.Max.At(0), differs)
}
