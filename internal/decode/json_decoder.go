package decode

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
)

// JSONDecoder collects JSON objects as rows. It is not safe for concurrent use.
//
// Numbers go through [rows.AppendNumber], and strings are parsed as the text of
// their field's type. A string field takes any other value as its JSON text.
type JSONDecoder struct {
	want   rows.Want
	in     *rows.Input
	row    *jsonColumn
	parser jx.Decoder
}

// NewJSONDecoder returns a decoder with no rows.
func NewJSONDecoder(want rows.Want) *JSONDecoder {
	d := &JSONDecoder{want: want}
	d.Take()
	return d
}

// Take returns the rows so far, and starts again with none.
func (d *JSONDecoder) Take() *rows.Input {
	taken := d.in
	d.row = newJSONColumn(column.New(d.want.Row), "", d.want.Unknown)
	d.row.position = func(name string) (int, error) { return columnPosition(d.want, name) }
	d.in = &rows.Input{Batch: column.Batch{Cols: d.row.Children}}
	return taken
}

// Append adds the one object that message holds, and keeps no reference to it.
// After an error, which is an [errs.RowError], the rows are as they were before.
func (d *JSONDecoder) Append(message []byte) error {
	row := d.in.Len
	var err error
	switch {
	case len(message) > MaxRecordSize:
		err = errRecordSize
	case !utf8.Valid(message):
		err = errNotUTF8
	default:
		err = readWhole(&d.parser, message, func(p *jx.Decoder) error { return readRecord(p, d.appendRecord) })
	}
	if err == nil {
		return nil
	}
	d.in.Len = row
	d.row.Truncate(row)
	for i, absent := range d.in.Absent {
		kept, _ := slices.BinarySearch(absent, int32(row))
		if d.in.Absent[i] = absent[:kept]; kept == 0 {
			delete(d.in.Absent, i)
		}
	}
	return errs.AtRow(row, err)
}

func (d *JSONDecoder) appendRecord(p *jx.Decoder) error {
	err := d.row.appendStruct(p, func(i int) error {
		if d.in.Absent == nil {
			d.in.Absent = map[int][]int32{}
		}
		d.in.Absent[i] = append(d.in.Absent[i], int32(d.in.Len))
		return d.row.appendDefault(i)
	})
	d.in.Len = d.row.Len
	return err
}

// readWhole has read parse text, which must hold one value and nothing more.
func readWhole(p *jx.Decoder, text []byte, read func(*jx.Decoder) error) error {
	p.ResetBytes(text)
	if err := read(p); err != nil {
		return err
	}
	if !atEnd(p) {
		return syntax(errors.New("more text follows the value"))
	}
	return checkSurrogates(text)
}

// syntax explains an error of the parser, and passes nil through.
func syntax(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("invalid JSON: %w", err)
}

// jsonColumn appends JSON values to a vector.
type jsonColumn struct {
	*column.Vector
	children []*jsonColumn
	text     []byte         // the latest string, unescaped
	absent   *column.Vector // the field's default, once it has been needed

	// For a struct.
	position func(name string) (int, error)
	keys     map[string]*jsonKey
	start    jsonKey // stands before an object's first key

	mapKeys column.Set // of the latest map
}

// jsonKey is a key that has been seen. Objects mostly repeat their order of
// keys, so next usually saves a look-up.
type jsonKey struct {
	name     string
	position int
	next     *jsonKey
}

// newJSONColumn takes the path of v's fields up to their names, and [rows.Want.Unknown].
func newJSONColumn(v *column.Vector, prefix string, unknown func(path string)) *jsonColumn {
	c := &jsonColumn{Vector: v}
	for i, child := range v.Children {
		inner := prefix
		if v.Type.Kind == schema.Struct && child.Type.Nested() {
			inner += v.Type.Fields[i].Name + "."
		}
		c.children = append(c.children, newJSONColumn(child, inner, unknown))
	}
	if v.Type.Kind == schema.Struct {
		c.keys = map[string]*jsonKey{}
		c.position = func(name string) (int, error) { return memberPosition(v.Type, prefix, name, unknown) }
	}
	return c
}

func (c *jsonColumn) append(p *jx.Decoder) (err error) {
	found, kind := p.Next(), c.Type.Kind
	switch {
	case c.Type == RawJSON && found != jx.Null:
	case found == jx.String && kind == schema.String && len(c.Data) < math.MaxInt32/2:
		// Unescaping straight into the column saves a copy.
		if c.Data, err = p.StrAppend(c.Data); err != nil {
			return syntax(err)
		}
		c.Offsets = append(c.Offsets, int32(len(c.Data)))
		c.Added(1)
		return nil
	case found == jx.String:
		if c.text, err = p.StrAppend(c.text[:0]); err != nil {
			return syntax(err)
		}
		return c.AppendText(column.StringOf(c.text))
	case found == jx.Null:
		c.AppendNulls(1)
		return syntax(p.Null())
	case found == jx.Object && kind == schema.Struct:
		return c.appendStruct(p, c.appendDefault)
	case found == jx.Object && kind == schema.Map:
		return c.appendMap(p)
	case found == jx.Array && kind == schema.List:
		return c.appendList(p)
	}
	// The parser's own Int64 misses some overflows, so numbers are taken as text.
	raw, err := p.Raw()
	switch {
	case err != nil:
		return syntax(err)
	case kind == schema.String:
		return c.AppendBytes(raw)
	case found == jx.Number:
		return c.appendNumber(column.StringOf(raw))
	case found == jx.Bool:
		return c.AppendBool(raw[0] == 't')
	default:
		return fmt.Errorf("a JSON %v does not fit %v", found, c.Type)
	}
}

// appendNumber takes a short cut for doubles, whose syntax the parser has checked.
func (c *jsonColumn) appendNumber(text string) error {
	if c.Type.Kind == schema.Double {
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			column.Push(c.Vector, f)
			return nil
		}
	}
	return rows.AppendNumber(c.Vector, text)
}

// appendStruct calls appendAbsent for each field that the object lacks.
func (c *jsonColumn) appendStruct(p *jx.Decoder, appendAbsent func(field int) error) error {
	members, err := p.ObjIter()
	if err != nil {
		return syntax(err)
	}
	for key := &c.start; members.Next(); {
		if key, err = c.keyAfter(key, members.Key()); err == nil {
			err = c.appendMember(p, key.position)
		}
		if err != nil {
			return errs.InField(string(members.Key()), err)
		}
	}
	if err := members.Err(); err != nil {
		return syntax(err)
	}
	for i, child := range c.Children {
		if child.Len == c.Len {
			if err := appendAbsent(i); err != nil {
				return errs.InField(c.Type.Fields[i].Name, err)
			}
		}
	}
	c.Added(1)
	return nil
}

// appendDefault parses a field's default only once, which costs more than a whole row.
func (c *jsonColumn) appendDefault(field int) error {
	child := c.children[field]
	if child.absent == nil {
		value := column.New(child.Type)
		if err := rows.AppendDefault(value, c.Type.Fields[field]); err != nil {
			return err
		}
		child.absent = value
	}
	child.AppendRange(child.absent, 0, 1)
	return nil
}

func (c *jsonColumn) keyAfter(previous *jsonKey, name []byte) (*jsonKey, error) {
	if previous.next != nil && previous.next.name == string(name) {
		return previous.next, nil
	}
	key := c.keys[string(name)]
	if key == nil {
		position, err := c.position(string(name))
		if err != nil {
			return nil, err
		}
		key = &jsonKey{name: string(name), position: position}
		c.keys[key.name] = key
	}
	previous.next = key
	return key, nil
}

func (c *jsonColumn) appendMember(p *jx.Decoder, position int) error {
	switch {
	case position == skipped:
		return syntax(p.Skip())
	case c.Children[position].Len > c.Len:
		return errTwice
	default:
		return c.children[position].append(p)
	}
}

func (c *jsonColumn) appendMap(p *jx.Decoder) error {
	entries, err := p.ObjIter()
	if err != nil {
		return syntax(err)
	}
	c.mapKeys.Reset(0, 0)
	for n := int32(0); entries.Next(); n++ {
		if c.mapKeys.Insert(entries.Key()) != n {
			return fmt.Errorf("the key %s is given twice", column.Quote(string(entries.Key())))
		}
		if err := c.Children[0].AppendBytes(entries.Key()); err != nil {
			return err
		}
		if err := c.children[1].append(p); err != nil {
			return err
		}
	}
	c.EndList()
	return syntax(entries.Err())
}

func (c *jsonColumn) appendList(p *jx.Decoder) error {
	elements, err := p.ArrIter()
	if err != nil {
		return syntax(err)
	}
	for elements.Next() {
		if err := c.children[0].append(p); err != nil {
			return err
		}
	}
	c.EndList()
	return syntax(elements.Err())
}
