package column

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hudi-go/hudi/schema"
)

const (
	timeLayout  = "15:04:05.999999999"
	localLayout = time.DateOnly + "T" + timeLayout
)

// Parsing accepts a fraction of a second after any layout that has seconds.
var timestampLayouts = []string{
	time.RFC3339, time.DateOnly, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07",
	"2006-01-02T15:04", "2006-01-02T15:04Z07:00",
}

// ParseTimestamp reads an ISO 8601 date or timestamp, with a T or a space
// before the time. Text with no zone is in UTC.
func ParseTimestamp(text string) (time.Time, bool) {
	if day := len(time.DateOnly); len(text) > day && text[day] == ' ' {
		text = text[:day] + "T" + text[day+1:]
	} else if len(text) == day {
		t, err := time.Parse(time.DateOnly, text)
		return t, err == nil
	}
	for _, layout := range timestampLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// AppendText appends a scalar in the form that Text gives. It keeps no reference to text.
func (v *Vector) AppendText(text string) error {
	hint := ""
	switch v.Type.Kind {
	case schema.String, schema.Enum:
		return v.AppendBytes(View(text))
	case schema.Boolean:
		if isTrue := strings.EqualFold(text, "true"); isTrue || strings.EqualFold(text, "false") {
			return v.AppendBool(isTrue)
		}
	case schema.Int, schema.Long:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return v.AppendInt(n)
		}
		// 5.0 and 1e3 are whole numbers too.
		if n, err := parseDecimal(text, wholeNumber); err == nil && n.BigInt().IsInt64() {
			return v.AppendInt(int64(n.LowBits()))
		}
	case schema.Float, schema.Double:
		// Go alone would also take hexadecimal and digit separators.
		if f, err := strconv.ParseFloat(text, 8*v.Width); err == nil && !strings.ContainsAny(text, "xX_") {
			return v.AppendFloat(f, 8*v.Width)
		}
	case schema.Decimal:
		n, err := parseDecimal(text, v.Type)
		if err == nil {
			Push(v, n)
		}
		return err
	case schema.Bytes, schema.Fixed:
		if b, err := base64.StdEncoding.DecodeString(text); err == nil {
			return v.AppendBytes(b)
		}
		hint = ": write bytes in base64"
	case schema.Date, schema.Timestamp:
		t, ok := ParseTimestamp(text)
		if hour, minute, second := t.Clock(); ok && (v.Type.Kind == schema.Timestamp || hour+minute+second+t.Nanosecond() == 0) {
			return v.AppendTime(t)
		}
		if hint = ": write it like 2024-01-31"; v.Type.Kind == schema.Timestamp {
			hint += "T15:04:05Z"
		}
	case schema.Time:
		for _, layout := range []string{time.TimeOnly, "15:04"} {
			if t, err := time.Parse(layout, text); err == nil {
				return v.AppendDuration(t.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)))
			}
		}
		hint = ": write it like 15:04:05"
	}
	return fmt.Errorf("%s does not fit %v%s", Quote(text), v.Type, hint)
}

var wholeNumber = schema.DecimalOf(19, 0)

// Text appends row i, a scalar that is not null, to dst: a decimal exactly,
// dates and times in ISO 8601, bytes in base64.
func (v *Vector) Text(dst []byte, i int) []byte {
	switch v.Type.Kind {
	case schema.Boolean:
		return strconv.AppendBool(dst, v.Data[i] != 0)
	case schema.Int, schema.Long:
		return strconv.AppendInt(dst, v.Int(i), 10)
	case schema.Float, schema.Double:
		f, format := v.Float(i), byte('f')
		if magnitude := max(f, -f); magnitude != 0 && magnitude < 1e-6 || magnitude >= 1e21 {
			format = 'e'
		}
		return strconv.AppendFloat(dst, f, format, -1, 8*v.Width)
	case schema.Decimal:
		return appendDecimal(dst, v.Decimal(i), v.Type.Scale)
	case schema.Bytes, schema.Fixed:
		return base64.StdEncoding.AppendEncode(dst, v.At(i))
	case schema.Date:
		return v.Time(i).AppendFormat(dst, time.DateOnly)
	case schema.Time:
		return time.Time{}.Add(v.Duration(i)).AppendFormat(dst, timeLayout)
	case schema.Timestamp:
		if v.Type.Local {
			return v.Time(i).AppendFormat(dst, localLayout)
		}
		return v.Time(i).AppendFormat(dst, time.RFC3339Nano)
	default:
		return append(dst, v.At(i)...)
	}
}
