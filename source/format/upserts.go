package format

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
)

var (
	deletedField = schema.Field{Name: source.DeletedField, Type: &schema.Type{Kind: schema.Boolean}}
	errNoKey     = errors.New("the message has neither a key nor a value")
)

// Upserts decodes a topic as Flink's upsert-kafka does: a value is the newest form of its row,
// and a null value deletes the row that the message's key names. It adds [source.DeletedField].
type Upserts struct {
	// Key decodes the keys of tombstones, as rows of KeyFields.
	Key, Value source.Decoder
	// KeyFields are the top-level fields of a row that the message's key has too.
	KeyFields []string
}

// side is the decoding of either the keys or the values.
type side struct {
	source.Decoding
	decoder source.Decoder
	isKey   bool
}

// Prepare implements [source.Decoder].
func (u Upserts) Prepare(ctx context.Context, r source.Request) (_ source.Decoding, err error) {
	if u.Key == nil || u.Value == nil || len(u.KeyFields) == 0 {
		return source.Decoding{}, errs.New(errs.Invalid, "upserts need a key format, a value format and the key's fields")
	}
	r.Schema, r.Fallback = without(r.Schema, deletedField), without(r.Fallback, deletedField)
	values, keys := side{decoder: u.Value}, side{decoder: u.Key, isKey: true}
	if values.Decoding, err = u.Value.Prepare(ctx, r); err != nil {
		return source.Decoding{}, err
	}
	traits := source.Traits{Changelog: true, GlobalKeys: true}
	plain := without(cmp.Or(values.Schema, r.Fallback), deletedField)
	if plain == nil {
		// There is no table, so nothing to delete, and the first value will bring the schema.
		return source.Decoding{Traits: traits, Decode: values.Decode}, nil
	}
	keySchema, err := u.keySchema(plain)
	if err != nil {
		return source.Decoding{}, err
	}
	if keys.Decoding, err = u.Key.Prepare(ctx, source.Request{Schema: keySchema}); err != nil {
		return source.Decoding{}, err
	}
	s := plain.With(slices.Concat(plain.Fields(), []schema.Field{deletedField})...)
	as := s.Arrow()
	return source.Decoding{Schema: s, Traits: traits, Decode: func(messages []source.Message) (source.Batch, error) {
		c := &collector{messages: messages}
		for _, d := range []side{values, keys} {
			if err := c.decodeSide(d, plain); err != nil {
				return source.Batch{}, err
			}
		}
		return c.batch(as), nil
	}}, s.Err()
}

func (u Upserts) keySchema(row *schema.Schema) (*schema.Schema, error) {
	fields := make([]schema.Field, len(u.KeyFields))
	for i, name := range u.KeyFields {
		at := row.Row().FieldIndex(name)
		if at < 0 {
			return nil, errs.New(errs.Invalid, "the key field %q is not in the schema %v", name, row)
		}
		// With no default, a key that lacks the field cannot delete some other row.
		fields[i] = schema.Field{Name: row.Fields()[at].Name, Type: row.Fields()[at].Type}
	}
	return schema.New(fields...), nil
}

// decodeSide adds either the tombstones or the other messages, as rows of plain and the deleted flag.
func (c *collector) decodeSide(d side, plain *schema.Schema) error {
	var messages []source.Message
	var positions []int32
	for i, m := range c.messages {
		if (m.Value == nil) != d.isKey {
			continue
		}
		if d.isKey {
			m.Value = m.Key
		}
		if m.Value == nil {
			c.reject(int32(i), errNoKey)
			continue
		}
		messages, positions = append(messages, m), append(positions, int32(i))
	}
	if len(messages) == 0 {
		return nil
	}
	b, err := d.Decode(messages)
	if err != nil {
		return err
	}
	bad, err := locate(messages, len(b.Bad), func(i int) string { return b.Bad[i].Place })
	for i, at := range bad {
		cause := b.Bad[i].Err
		if d.isKey {
			cause = fmt.Errorf("the tombstone's key %s: %w", column.Quote(string(messages[at].Key)), cause)
		}
		c.reject(positions[at], cause)
	}
	if err != nil || b.Rows == nil || b.Rows.NumRows() == 0 {
		return err
	}
	from, err := origins(d.decoder, b, messages)
	if err != nil {
		return err
	}
	batch, fields, err := rows.FromArrow(b.Rows, 0, len(from))
	if err == nil {
		batch, err = rows.Project(batch, fields, plain.Fields())
	}
	if err != nil {
		return err
	}
	flag := column.New(deletedField.Type)
	column.Push(flag, d.isKey)
	batch.Cols = append(batch.Cols, flag.Take(make([]int32, batch.Len)))
	c.add(piece{batch, column.Gather(positions, from)})
	return nil
}
