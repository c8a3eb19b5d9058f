package debezium

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/decode"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/source"
)

var errNoColumns = fault{errs.New(errs.Invalid, "debezium: plain JSON has no schema, and there is no table to take one from: declare the rows' schema")}

// jsonReader reads events that are JSON, with or without a schema.
type jsonReader struct {
	*round
	parser jx.Decoder
	op     []byte
	forms  map[string]*jsonForm // by the text of the schema, which plain JSON has none of
	last   *jsonForm
}

// jsonForm reads the events of one schema.
type jsonForm struct {
	schema string
	err    error
	*mappings
	before, after, source *decode.JSONDecoder
}

// pieces is the text of an envelope's members. Each is nil if it is null or absent.
type pieces struct {
	schema, before, after, source, time []byte
	tombstone                           bool
}

// read returns nil for a tombstone.
func (r *jsonReader) read(m *source.Message, e *event) (*mappings, error) {
	var text pieces
	r.op = r.op[:0]
	err := decode.ReadWhole(&r.parser, m.Value, func(*jx.Decoder) error { return r.split(&text, true) })
	if err != nil {
		return nil, err
	}
	if text.tombstone && len(r.op) == 0 {
		return nil, nil
	}
	if err := checkOp(r.op); err != nil {
		return nil, err
	}
	form := r.form(text.schema)
	if form.err != nil {
		return nil, form.err
	}
	if e.op, e.timed = r.op, text.time != nil && r.Database != ""; e.timed {
		if e.time, err = strconv.ParseInt(column.StringOf(text.time), 10, 64); err != nil {
			return nil, fmt.Errorf("ts_ms is %s, not a whole number", column.Quote(string(text.time)))
		}
	}
	if r.op[0] == opDelete && text.before == nil {
		text.before = r.keyObject(m.Key)
	}
	if e.before, err = readImage(form.before, text.before); err == nil {
		e.after, err = readImage(form.after, text.after)
	}
	if err == nil && r.Database != "" {
		e.source, err = readImage(form.source, text.source)
	}
	return form.mappings, err
}

// split reads an event, or at the top level also the envelope around one.
func (r *jsonReader) split(into *pieces, top bool) error {
	p := &r.parser
	if p.Next() == jx.Null {
		into.tombstone = true
		return p.Null()
	}
	members, err := p.ObjIter()
	for err == nil && members.Next() {
		switch key := members.Key(); {
		case top && string(key) == "payload":
			err = r.split(into, false)
		case top && string(key) == "schema":
			into.schema, err = rawValue(p)
		case string(key) == "before":
			into.before, err = rawValue(p)
		case string(key) == "after":
			into.after, err = rawValue(p)
		case string(key) == "source":
			into.source, err = rawValue(p)
		case string(key) == "ts_ms":
			into.time, err = rawValue(p)
		case string(key) == "op" && p.Next() == jx.String:
			r.op, err = p.StrAppend(r.op[:0])
		default:
			err = p.Skip()
		}
	}
	if err != nil {
		return err
	}
	return members.Err()
}

func rawValue(p *jx.Decoder) ([]byte, error) {
	if p.Next() == jx.Null {
		return nil, p.Null()
	}
	return p.Raw()
}

func readImage(d *decode.JSONDecoder, text []byte) (image, error) {
	if text == nil {
		return image{}, nil
	}
	in, err := d.Only(text)
	if e, ok := errors.AsType[*errs.RowError](err); ok {
		return image{}, inField(e.Field, e.Err)
	}
	return image{in.Cols, in.Absent}, err
}

func (r *jsonReader) form(schemaText []byte) *jsonForm {
	if r.last != nil && r.last.schema == string(schemaText) {
		return r.last
	}
	if r.last = r.forms[string(schemaText)]; r.last == nil {
		if r.forms == nil {
			r.forms = map[string]*jsonForm{}
		}
		r.last = &jsonForm{schema: string(schemaText)}
		r.last.err, r.forms[r.last.schema] = r.compile(r.last), r.last
	}
	return r.last
}

func (r *jsonReader) compile(form *jsonForm) error {
	l, offered := &layout{}, r.stored
	switch {
	case form.schema != "":
		var err error
		if l, err = connectLayout(form.schema); err != nil {
			return err
		}
		offered = l.columns(r.stored)
	case r.columns == nil:
		return errNoColumns
	default:
		l.row = plainEncoding(r.columns.Row())
	}
	if offered != nil {
		if err := r.admit(offered); err != nil {
			return err
		}
	}
	l.source = plainEncoding(r.Database.sourceBlock())
	row := rows.Want{Row: l.row.wire, Unknown: r.warnUnknown}
	form.mappings = r.mapLayout(l)
	form.before, form.after = decode.NewJSONDecoder(row), decode.NewJSONDecoder(row)
	form.source = decode.NewJSONDecoder(rows.Want{Row: l.source.wire, IgnoreOthers: true})
	return nil
}

// keyObject returns the object of a message key's fields, without any envelope, or nil if it has none.
func (r *jsonReader) keyObject(key []byte) []byte {
	var payload []byte
	hasSchema := false
	r.parser.ResetBytes(key)
	err := r.parser.ObjBytes(func(p *jx.Decoder, name []byte) (err error) {
		if hasSchema = hasSchema || string(name) == "schema"; string(name) != "payload" {
			return p.Skip()
		}
		payload, err = rawValue(p)
		return err
	})
	switch {
	case err != nil:
		return nil
	case hasSchema && bytes.HasPrefix(payload, []byte("{")):
		return payload
	}
	return key
}

// keyColumns appends the positions of the round's columns that a message key names.
func (r *jsonReader) keyColumns(positions []int, key []byte) []int {
	if len(key) == 0 {
		return positions
	}
	r.parser.ResetBytes(r.keyObject(key))
	for members, err := r.parser.ObjIter(); err == nil && members.Next(); err = r.parser.Skip() {
		if c := r.columns.Row().FieldIndex(column.StringOf(members.Key())); c >= 0 {
			positions = append(positions, c)
		}
	}
	return positions
}
