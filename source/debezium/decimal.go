package debezium

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

// The values of decimal.handling.mode.
const (
	precise  = "precise"
	asString = "string"
	asDouble = "double"
)

// digits converts the two's complement of a decimal's digits.
type digits struct {
	n, wrap big.Int
	text    []byte
}

func (d *digits) append(dst *column.Vector, unscaled []byte, scale int) error {
	const mostBytes, mostPlaces = 256, 1000 // far beyond any column, but bounding the work
	if len(unscaled) == 0 || len(unscaled) > mostBytes || max(scale, -scale) > mostPlaces {
		return fmt.Errorf("a decimal of %d bytes and scale %d does not fit %v", len(unscaled), scale, dst.Type)
	}
	if t := dst.Type; t.Kind == schema.Decimal && t.Scale == scale {
		// The least 128-bit number is its own negation, and so passes for small.
		if n, err := column.DecimalFromBigEndian(unscaled); err == nil && n.Abs().Sign() >= 0 && n.FitsInPrecision(int32(t.Precision)) {
			column.Push(dst, n)
			return nil
		}
	}
	d.text = d.text[:0]
	if d.n.SetBytes(unscaled); unscaled[0] >= 0x80 {
		d.n.Sub(d.wrap.Lsh(d.wrap.SetInt64(1), uint(8*len(unscaled))), &d.n)
		d.text = append(d.text, '-')
	}
	first := len(d.text)
	for d.text = d.n.Append(d.text, 10); scale < 0; scale++ {
		d.text = append(d.text, '0')
	}
	for len(d.text)-first <= scale {
		d.text = slices.Insert(d.text, first, '0')
	}
	if scale > 0 {
		d.text = slices.Insert(d.text, len(d.text)-scale, '.')
	}
	return dst.AppendText(column.StringOf(d.text))
}

// fixedScale converts Connect's Decimal: bytes in Avro, and base64 or a number in JSON.
func (c *converter) fixedScale(scale int) convert {
	return func(dst, src *column.Vector, i int) (err error) {
		if src.Type.Kind != schema.String {
			return c.digits.append(dst, src.At(i), scale)
		}
		if c.parser.ResetBytes(src.At(i)); c.parser.Next() != jx.String {
			return dst.AppendText(column.StringOf(src.At(i)))
		}
		if c.text, err = c.parser.StrAppend(c.text[:0]); err != nil {
			return err
		}
		return c.appendBase64(dst, c.text, scale)
	}
}

func (c *converter) variableScale(dst, src *column.Vector, i int) error {
	return c.digits.append(dst, src.Children[1].At(i), int(src.Children[0].Int(i)))
}

func (c *converter) appendBase64(dst *column.Vector, text []byte, scale int) (err error) {
	if c.binary, err = base64.StdEncoding.AppendDecode(c.binary[:0], text); err != nil {
		return fmt.Errorf("the decimal %s is not base64", column.Quote(string(text)))
	}
	return c.digits.append(dst, c.binary, scale)
}

// appendScaleObject reads plain JSON's form of a decimal with its own scale, which the parser is at.
func (c *converter) appendScaleObject(dst *column.Vector) error {
	var scale int16
	var hasScale bool
	c.text = c.text[:0]
	err := c.parser.ObjBytes(func(p *jx.Decoder, name []byte) (err error) {
		switch string(name) {
		case "scale":
			scale, err = p.Int16()
			hasScale = true
		case "value":
			c.text, err = p.StrAppend(c.text[:0])
		default:
			err = p.Skip()
		}
		return err
	})
	if err != nil || !hasScale {
		return errors.New("a decimal that is an object must have a scale and a value")
	}
	return c.appendBase64(dst, c.text, int(scale))
}

// appendUntoldDecimal reads a string of plain JSON, which may be digits, or base64 at the column's scale.
func (c *converter) appendUntoldDecimal(dst *column.Vector, text []byte) error {
	number := column.StringOf(text)
	switch {
	case c.Decimals == precise, c.Decimals == "" && !isNumber(number):
		return c.appendBase64(dst, text, dst.Type.Scale)
	case c.Decimals == "" && len(text)%4 == 0 && !slices.Contains(text, '.') && c.appendBase64(dst, text, dst.Type.Scale) == nil:
		return fmt.Errorf("%s may be a decimal's digits, or base64 for %s: set the option Decimals to the connector's decimal.handling.mode, %q or %q",
			column.Quote(number), dst.Text(nil, dst.Len-1), precise, asString)
	}
	return dst.AppendText(number)
}

func isNumber(text string) bool {
	if text == "" || text[len(text)-1] == '=' {
		return false
	}
	_, err := strconv.ParseFloat(text, 64)
	return !errors.Is(err, strconv.ErrSyntax)
}
