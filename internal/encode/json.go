package encode

import (
	"io"
	"math"
	"strings"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

func newJSONLines(w io.Writer, fields []schema.Field) Writer {
	return newLineWriter(w, "", func() rowFormat {
		return func(dst []byte, cols []*column.Vector, row int) []byte { return AppendJSONRow(dst, fields, cols, row) }
	})
}

// AppendJSON appends one value as JSON. Whatever a JSON number cannot carry
// exactly is a string: decimals, NaN, infinities, dates, times and base64 bytes.
func AppendJSON(dst []byte, v *column.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(dst, "null"...)
	}
	switch v.Type.Kind {
	case schema.Boolean, schema.Int, schema.Long:
		return v.Text(dst, row)
	case schema.Float, schema.Double:
		if f := v.Float(row); !math.IsNaN(f) && !math.IsInf(f, 0) {
			return v.Text(dst, row)
		}
	case schema.String, schema.Enum:
		return appendString(dst, v.At(row))
	case schema.Struct:
		return AppendJSONRow(dst, v.Type.Fields, v.Children, row)
	case schema.List:
		return append(appendElements(append(dst, '['), v, row), ']')
	case schema.Map:
		return append(appendElements(append(dst, '{'), v, row), '}')
	}
	return append(appendText(append(dst, '"'), v, row), '"')
}

func appendString(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	copied := 0
	for i, c := range text {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, copied = append(append(dst, text[copied:i]...), '\\'), i+1
		if short := strings.IndexByte("\"\\\n\r\t", c); short >= 0 {
			dst = append(dst, `"\nrt`[short])
		} else {
			dst = append(dst, 'u', '0', '0', hex[c>>4], hex[c&0xf])
		}
	}
	return append(append(dst, text[copied:]...), '"')
}

// AppendJSONRow appends a row of some columns as an object.
func AppendJSONRow(dst []byte, fields []schema.Field, cols []*column.Vector, row int) []byte {
	dst = append(dst, '{')
	for i := range fields {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(append(dst, '"'), fields[i].Name...), '"', ':') // no Avro name needs an escape
		dst = AppendJSON(dst, cols[i], row)
	}
	return append(dst, '}')
}

func appendElements(dst []byte, v *column.Vector, row int) []byte {
	for e := v.Offsets[row]; e < v.Offsets[row+1]; e++ {
		if e > v.Offsets[row] {
			dst = append(dst, ',')
		}
		if dst = AppendJSON(dst, v.Children[0], int(e)); v.Type.Kind == schema.Map {
			dst = AppendJSON(append(dst, ':'), v.Children[1], int(e))
		}
	}
	return dst
}

// appendText appends a value that is not null, without quotes. Infinities are
// spelled as Java, JavaScript and Python all read them.
func appendText(dst []byte, v *column.Vector, row int) []byte {
	isFloat := v.Type.Kind == schema.Float || v.Type.Kind == schema.Double
	switch {
	case v.Type.Nested():
		return AppendJSON(dst, v, row)
	case isFloat && math.IsInf(v.Float(row), 1):
		return append(dst, "Infinity"...)
	case isFloat && math.IsInf(v.Float(row), -1):
		return append(dst, "-Infinity"...)
	default:
		return v.Text(dst, row)
	}
}
