package decode

import (
	"bytes"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/encode"
	"github.com/hudi-go/hudi/schema"
)

func (f *csvFormat) appendCell(dst *jsonColumn, c cell, parser *jx.Decoder) error {
	text := f.unguarded(c)
	if dst.Type.Kind != schema.String {
		text = bytes.TrimSpace(text)
	}
	switch {
	case f.isNull(c), len(text) == 0 && !encode.IsText(dst.Type), isNullWord(text, dst.Type):
		dst.AppendNulls(1)
		return nil
	case dst.Type.Nested():
		return readWhole(parser, text, dst.append)
	default:
		return f.appendScalar(dst.Vector, column.StringOf(text))
	}
}

// isNullWord reports whether text is how databases export a null, and cannot be a value of t.
func isNullWord(text []byte, t *schema.Type) bool {
	switch t.Kind {
	case schema.String, schema.Enum, schema.Bytes, schema.Fixed:
		return false
	}
	return string(text) == encode.NullCell || string(text) == "NULL" || string(text) == "null"
}

var booleanWords = map[string]bool{
	"1": true, "t": true, "y": true, "yes": true,
	"0": false, "f": false, "n": false, "no": false,
}

func (f *csvFormat) appendScalar(v *column.Vector, text string) error {
	switch v.Type.Kind {
	case schema.Int, schema.Long, schema.Float, schema.Double, schema.Decimal:
		plain, err := f.plainNumber(text, v.Type.Kind == schema.Int || v.Type.Kind == schema.Long)
		if err != nil {
			return err
		}
		return v.AppendText(plain)
	case schema.Boolean:
		if len(text) < len("true") {
			if value, ok := booleanWords[strings.ToLower(text)]; ok {
				return v.AppendBool(value)
			}
		}
	case schema.Date, schema.Time, schema.Timestamp:
		unfit := v.AppendText(text)
		if unfit == nil {
			return nil
		}
		iso, err := f.DateOrder.isoForm(text)
		if err != nil || v.AppendText(iso) == nil {
			return err
		}
		return unfit
	}
	return v.AppendText(text)
}

func (f *csvFormat) observeCell(s *shape, c cell) {
	text := column.StringOf(bytes.TrimSpace(c.text))
	switch {
	case f.isNull(c), text == "" && !f.hasContent(c):
	case strings.EqualFold(text, "true"), strings.EqualFold(text, "false"):
		s.seen |= booleans
	case isNonFinite(text):
		s.seen |= nonFinite
	case !looksLikeCode(text) && s.observeNumber(f.inferredNumber(text)):
	default:
		s.seen |= temporalSort(text)
	}
}

// looksLikeCode reports whether text is like 12E3, which programs would write as 1.2E4 or 12E+3.
func looksLikeCode(text string) bool {
	_, rest := cutDigits(text)
	return len(rest) > 1 && (rest[0] == 'e' || rest[0] == 'E') && rest[1] != '+' && rest[1] != '-'
}

// temporalSort says whether text is an ISO 8601 date, a timestamp in whole microseconds, or neither.
func temporalSort(text string) sorts {
	switch t, ok := column.ParseTimestamp(text); {
	case !ok || t.Nanosecond()%int(time.Microsecond) != 0:
		return texts
	case len(text) == len(time.DateOnly):
		return dates
	default:
		return timestamps
	}
}
