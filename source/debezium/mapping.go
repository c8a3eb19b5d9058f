package debezium

import (
	"encoding/binary"
	"fmt"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
)

// convert appends row i of src, which is not null, to dst.
type convert func(dst, src *column.Vector, i int) error

func (c convert) orNull(dst, src *column.Vector, i int) error {
	if src.IsNull(i) {
		dst.AppendNulls(1)
		return nil
	}
	return c(dst, src, i)
}

// mappings fill the round's columns from the structs of one layout.
type mappings struct{ row, source mapping }

// mapping has a member for each field of a wanted struct.
type mapping []member

type member struct {
	field   schema.Field
	from    int // -1 if messages lack the field
	convert convert
}

// converter makes the conversions of one layout, and is their scratch memory.
type converter struct {
	*Decoder
	parser       jx.Decoder
	text, binary []byte
	digits       digits
}

func (r *round) mapLayout(l *layout) *mappings {
	c, wanted := &converter{Decoder: r.Decoder}, r.columns.Row()
	for _, f := range l.row.wire.Fields {
		if wanted.FieldIndex(f.Name) < 0 {
			r.warnUnknown(f.Name)
		}
	}
	to := &mappings{row: c.mapStruct(l.row, wanted)}
	for i, m := range to.row {
		if m.from >= 0 && isText(m.field.Type) {
			to.row[i].convert = m.convert.respelling
		}
	}
	if l.source != nil {
		to.source = c.mapStruct(l.source, r.Database.sourceBlock())
	}
	return to
}

func (c *converter) mapStruct(from *encoding, to *schema.Type) mapping {
	m := make(mapping, len(to.Fields))
	for i, f := range to.Fields {
		if m[i] = (member{field: f, from: from.wire.FieldIndex(f.Name)}); m[i].from >= 0 {
			m[i].convert = c.compile(from.children[m[i].from], f.Type)
		}
	}
	return m
}

func (m *member) append(dst *column.Vector, src []*column.Vector, i int) error {
	if m.from < 0 {
		return inField(m.field.Name, rows.AppendDefault(dst, m.field))
	}
	return inField(m.field.Name, m.convert.orNull(dst, src[m.from], i))
}

func (m mapping) appendImage(dst []*column.Vector, src image) error {
	for c := range m {
		f := &m[c]
		if f.from >= 0 && f.field.Default != nil && src.cols[f.from].IsNull(0) && len(src.absent[f.from]) > 0 {
			f = &member{field: f.field, from: -1}
		}
		if err := f.append(dst[c], src.cols, 0); err != nil {
			return err
		}
	}
	return nil
}

func inField(name string, err error) error {
	if err == nil || name == "" {
		return err
	}
	return fmt.Errorf("field %q: %w", name, err)
}

func (c *converter) compile(from *encoding, to *schema.Type) convert {
	wire := from.wire.Kind
	switch {
	case from.meaning == untold:
		return c.untold
	case from.meaning == scaledBytes:
		return c.fixedScale(from.scale)
	case from.meaning == variableScale && !to.Nested():
		return c.variableScale
	case wire == schema.Struct && to.Kind == schema.Struct:
		return c.mapStruct(from, to).appendStruct
	case wire == to.Kind && to.Nested():
		return appendElements(c.compile(from.children[0], to.Elem))
	case wire == schema.List && to.Kind == schema.String:
		return c.listAsText
	case from.wire.Nested() || to.Nested():
		return func(*column.Vector, *column.Vector, int) error {
			return fmt.Errorf("a %v does not fit %v", from.wire.Kind, to)
		}
	case from.meaning == count && isTemporal(to.Kind):
		return func(dst, src *column.Vector, i int) error {
			return appendCount(dst, src.Int(i), from.natural.Kind, from.unit)
		}
	case (from.meaning == bits || wire == schema.Boolean) && to.Kind == schema.Long:
		return appendBits
	case isInteger(wire):
		return func(dst, src *column.Vector, i int) error { return c.appendInteger(dst, src.Int(i)) }
	case wire == to.Kind && wire != schema.String && wire != schema.Bytes:
		return func(dst, src *column.Vector, i int) error { dst.PushBytes(src.At(i)); return nil }
	case wire == schema.String:
		return func(dst, src *column.Vector, i int) error { return appendText(dst, column.StringOf(src.At(i))) }
	case wire == schema.Bytes && to.Kind != schema.String:
		return func(dst, src *column.Vector, i int) error { return dst.AppendBytes(src.At(i)) }
	}
	return func(dst, src *column.Vector, i int) error {
		c.text = src.Text(c.text[:0], i)
		return dst.AppendText(column.StringOf(c.text))
	}
}

func (m mapping) appendStruct(dst, src *column.Vector, i int) error {
	for c := range m {
		if err := m[c].append(dst.Children[c], src.Children, i); err != nil {
			return err
		}
		if member := dst.Children[c]; spellsUnavailable(member, member.Len-1) {
			return errCannotKeep
		}
	}
	dst.Added(1)
	return nil
}

func appendBits(dst, src *column.Vector, i int) error {
	var n [8]byte
	if copy(n[:], src.At(i)) < len(src.At(i)) {
		return fmt.Errorf("%d bytes of bits do not fit %v", len(src.At(i)), dst.Type)
	}
	return dst.AppendInt(int64(binary.LittleEndian.Uint64(n[:])))
}

// appendInteger appends a number that nothing says the meaning of.
func (c *converter) appendInteger(dst *column.Vector, n int64) error {
	switch kind := dst.Type.Kind; {
	case isTemporal(kind):
		return c.appendUntoldCount(dst, n)
	case kind == schema.Boolean && (n == 0 || n == 1): // MySQL's BOOLEAN is TINYINT(1)
		return dst.AppendBool(n == 1)
	case kind == schema.String:
		c.text = strconv.AppendInt(c.text[:0], n, 10)
		return dst.AppendBytes(c.text)
	}
	return dst.AppendInt(n)
}
