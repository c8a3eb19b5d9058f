package debezium

import (
	"errors"
	"fmt"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source/registry"
)

// avroReader reads events that are Avro, in the registry's framing.
type avroReader struct {
	*round
	forms map[int]*avroForm // by the schema's id
	last  *avroForm
}

// avroForm reads the events of one schema.
type avroForm struct {
	id  int
	err error
	*layout
	to                              *mappings
	envelope                        *column.Batch
	before, after, source, op, time *column.Vector // of envelope; the source and time may be nil
}

func (r *avroReader) read(message []byte, e *event) (*mappings, error) {
	if r.Registry == nil {
		return nil, errors.New("the message looks like Avro from a Schema Registry, but no registry is configured")
	}
	id, payload, err := registry.Unframe(message)
	if err != nil {
		return nil, err
	}
	form := r.form(id)
	if form.err != nil {
		return nil, form.err
	}
	for _, v := range form.envelope.Cols {
		if v != nil {
			v.Reset()
		}
	}
	rest, err := form.codec.Decode(form.envelope, payload)
	if err != nil {
		return nil, err
	}
	if len(rest) > 0 {
		return nil, fmt.Errorf("%d bytes follow the Avro record", len(rest))
	}
	e.op, e.before, e.after, e.source = form.op.At(0), imageOf(form.before), imageOf(form.after), imageOf(form.source)
	if e.timed = form.time != nil && !form.time.IsNull(0); e.timed {
		e.time = form.time.Int(0)
	}
	return form.to, checkOp(e.op)
}

func imageOf(v *column.Vector) image {
	if v == nil || v.IsNull(0) {
		return image{}
	}
	return image{cols: v.Children}
}

func (r *avroReader) form(id int) *avroForm {
	if r.last != nil && r.last.id == id {
		return r.last
	}
	if r.last = r.forms[id]; r.last == nil {
		if r.forms == nil {
			r.forms = map[int]*avroForm{}
		}
		r.last = &avroForm{id: id}
		r.last.err, r.forms[id] = r.compile(r.last), r.last
	}
	return r.last
}

func (r *avroReader) compile(form *avroForm) error {
	text, err := r.Registry.Text(r.ctx, form.id)
	if errors.Is(err, registry.ErrNoSchema) {
		return err
	} else if err != nil {
		return fault{err}
	}
	if form.layout, err = avroLayout(text); err != nil {
		return fmt.Errorf("schema %d: %w", form.id, err)
	}
	row := form.codec.Schema().Row()
	form.envelope = &column.Batch{Cols: make([]*column.Vector, len(row.Fields))}
	want := func(name string, kind schema.Kind) *column.Vector {
		i := row.FieldIndex(name)
		if i < 0 || row.Fields[i].Type.Kind != kind {
			return nil
		}
		form.envelope.Cols[i] = column.New(row.Fields[i].Type)
		return form.envelope.Cols[i]
	}
	form.before, form.after, form.op = want("before", schema.Struct), want("after", schema.Struct), want("op", schema.String)
	if form.op == nil || form.before == nil || form.after == nil || !form.before.Type.OrNull().Equal(form.after.Type.OrNull()) {
		return fmt.Errorf("schema %d: %w", form.id, errNotEnvelope)
	}
	if r.Database != "" {
		form.source, form.time = want("source", schema.Struct), want("ts_ms", schema.Long)
	}
	if err := r.admit(form.columns(r.stored)); err != nil {
		return err
	}
	form.to = r.mapLayout(form.layout)
	return nil
}
