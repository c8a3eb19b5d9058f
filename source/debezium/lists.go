package debezium

import (
	"crypto/md5"
	"errors"

	"github.com/google/uuid"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

// appendElements converts a list or a map.
func appendElements(element convert) convert {
	return func(dst, src *column.Vector, i int) error {
		if isUnavailable(src, i) {
			return errors.New("the update left this large value out, and only a string or bytes can keep the stored one: give the table REPLICA IDENTITY FULL")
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

// unavailableUUID is Java's UUID.nameUUIDFromBytes of the placeholder.
var unavailableUUID = func() string {
	id := uuid.UUID(md5.Sum([]byte(unavailable)))
	id[6], id[8] = id[6]&0x0f|0x30, id[8]&0x3f|0x80
	return id.String()
}()

// isUnavailable knows the forms that the placeholder takes in a list or map: one element or key, or a number for each byte.
func isUnavailable(v *column.Vector, i int) bool {
	elements, from, n := v.Children[0], int(v.Offsets[i]), int(v.Offsets[i+1]-v.Offsets[i])
	if kind := elements.Type.Kind; kind == schema.String || kind == schema.Bytes {
		return n == 1 && (string(elements.At(from)) == unavailable || string(elements.At(from)) == unavailableUUID)
	}
	if n != len(unavailable) || !isInteger(elements.Type.Kind) {
		return false
	}
	for e := range n {
		if elements.Int(from+e) != int64(unavailable[e]) {
			return false
		}
	}
	return true
}
