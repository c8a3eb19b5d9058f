package debezium

import (
	"cmp"
	"context"
	"slices"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
)

// round is the columns that one round's events are given.
type round struct {
	*Decoder
	ctx      context.Context
	declared bool
	stored   *schema.Schema // the table's own columns, or nil
	columns  *schema.Schema // the round's; nil until a message has told them
	output   *schema.Schema // columns, with the added ones
}

func (d *Decoder) newRound(ctx context.Context, req source.Request) (*round, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	r := &round{Decoder: d, ctx: ctx, stored: d.ownColumns(req.Fallback)}
	if isEnvelope(req.Schema) {
		// HoodieStreamer's provider names the topic's subject, whose schema is that of whole events.
		l, err := avroLayout(req.Schema.Avro("events"))
		if err == nil {
			_, err = r.learn(l.columns(r.stored))
		}
		if err != nil {
			return nil, errs.New(errs.Invalid, "debezium: the declared schema: %w", err)
		}
	} else {
		r.columns, r.declared = d.ownColumns(req.Schema), req.Schema != nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if r.columns = cmp.Or(r.columns, d.learned, r.stored); r.columns == nil {
		return r, nil
	}
	leading, trailing := d.Database.added()
	r.output = r.columns.With(slices.Concat(leading, r.columns.Fields(), trailing)...)
	return r, r.output.Err()
}

func isEnvelope(s *schema.Schema) bool {
	if s == nil {
		return false
	}
	_, after := s.Row().Find("after")
	return after != nil && after.Kind == schema.Struct && s.Row().FieldIndex("before") >= 0 && s.Row().FieldIndex("op") >= 0
}

// ownColumns leaves out the columns that Hudi and the decoder add.
func (d *Decoder) ownColumns(s *schema.Schema) *schema.Schema {
	if s == nil {
		return nil
	}
	added := &schema.Type{Fields: slices.Concat(d.Database.added())}
	var fields []schema.Field
	for _, f := range s.Fields() {
		if meta.Is(f.Name) || added.FieldIndex(f.Name) >= 0 {
			continue
		}
		if d.Database != "" {
			f.Type = f.Type.OrNull() // a delete is a row here, and may have only its key
		}
		fields = append(fields, f)
	}
	return s.With(fields...)
}

// admit returns [source.ErrSchemaChanged] unless the round has the columns that a message offers, or declared ones.
func (r *round) admit(offered *schema.Schema) error {
	if r.declared {
		return nil
	}
	learned, err := r.learn(offered)
	if err == nil && (r.columns == nil || !learned.Row().Equal(r.columns.Row())) {
		return source.ErrSchemaChanged
	}
	return err
}

// learn widens the known columns. A type that no table could change to is left to be settled value by value.
func (r *round) learn(offered *schema.Schema) (*schema.Schema, error) {
	if offered = r.ownColumns(offered); offered.Err() != nil {
		return nil, offered.Err()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.learned == nil {
		r.learned = offered
		return offered, nil
	}
	wider, err := r.learned.Evolve(offered)
	if err != nil {
		if wider, err = r.learned.Extend(offered); err != nil {
			return nil, err
		}
	}
	r.learned = wider
	return wider, nil
}
