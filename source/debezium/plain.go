package debezium

import (
	"fmt"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

// untold converts a boolean, decimal, date, time or timestamp of plain JSON, in whichever encoding it is seen to have.
func (c *converter) untold(dst, src *column.Vector, i int) (err error) {
	raw, isDecimal := column.StringOf(src.At(i)), dst.Type.Kind == schema.Decimal
	c.parser.ResetBytes(src.At(i))
	switch found := c.parser.Next(); {
	case found == jx.String:
		if c.text, err = c.parser.StrAppend(c.text[:0]); err != nil {
			return err
		}
		if isDecimal {
			return c.appendUntoldDecimal(dst, c.text)
		}
		return appendText(dst, column.StringOf(c.text))
	case found == jx.Object && isDecimal:
		return c.appendScaleObject(dst)
	case found == jx.Number && !isDecimal:
		n, err := strconv.ParseInt(raw, 10, 64)
		if err != nil {
			return fmt.Errorf("the number %s does not fit %v", column.Quote(raw), dst.Type)
		}
		return c.appendInteger(dst, n)
	}
	return dst.AppendText(raw)
}
