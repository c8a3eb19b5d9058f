package debezium

import (
	"errors"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

// appendElements converts a list or a map.
func appendElements(element convert) convert {
	return func(dst, src *column.Vector, i int) error {
		if isUnavailable(src, i) {
			return errCannotKeep
		}
		from, to, last := int(src.Offsets[i]), int(src.Offsets[i+1]), len(dst.Children)-1
		if dst.Type.Kind == schema.Map {
			dst.Children[0].AppendRange(src.Children[0], from, to)
		}
		for e := from; e < to; e++ {
			if err := element.orNull(dst.Children[last], src.Children[last], e); err != nil {
				return err
			}
		}
		dst.EndList()
		return nil
	}
}

// listAsText writes a list as Spark casts one to a string, which is how HoodieStreamer stores it.
func (c *converter) listAsText(dst, src *column.Vector, i int) error {
	elements := src.Children[0]
	if elements.Type.Nested() {
		return errors.New("a list of structs or lists does not fit string")
	}
	if isUnavailable(src, i) {
		return dst.AppendText(unavailable)
	}
	c.text = append(c.text[:0], '[')
	for e := int(src.Offsets[i]); e < int(src.Offsets[i+1]); e++ {
		if e > int(src.Offsets[i]) {
			c.text = append(c.text, ", "...)
		}
		if elements.IsNull(e) {
			c.text = append(c.text, "null"...)
		} else {
			c.text = elements.Text(c.text, e)
		}
	}
	c.text = append(c.text, ']')
	return dst.AppendBytes(c.text)
}
