package format

import (
	"bytes"
	"context"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
)

// offsetFields are nullable, so that they can be added to a table that has rows.
var offsetFields = []schema.Field{
	{Name: "_hoodie_kafka_source_offset", Type: &schema.Type{Kind: schema.Long, Nullable: true}},
	{Name: "_hoodie_kafka_source_partition", Type: &schema.Type{Kind: schema.Int, Nullable: true}},
	{Name: "_hoodie_kafka_source_timestamp", Type: &schema.Type{Kind: schema.Long, Nullable: true}},
	{Name: "_hoodie_kafka_source_key", Type: &schema.Type{Kind: schema.String, Nullable: true}},
}

// WithOffsets adds to each of d's rows the offset, partition, time (in milliseconds) and key (as text)
// of its message, in the columns _hoodie_kafka_source_offset, _partition, _timestamp and _key.
func WithOffsets(d source.Decoder) source.Decoder { return withOffsets{d} }

type withOffsets struct{ inner source.Decoder }

func (w withOffsets) Prepare(ctx context.Context, r source.Request) (source.Decoding, error) {
	r.Schema, r.Fallback = without(r.Schema, offsetFields...), without(r.Fallback, offsetFields...)
	d, err := w.inner.Prepare(ctx, r)
	if err != nil || d.Schema == nil {
		return d, err
	}
	s := d.Schema.With(slices.Concat(d.Schema.Fields(), offsetFields)...)
	if err := s.Err(); err != nil {
		return source.Decoding{}, err
	}
	whole, added := s.Arrow(), schema.New(offsetFields...).Arrow()
	return source.Decoding{Schema: s, Traits: d.Traits, Decode: func(messages []source.Message) (source.Batch, error) {
		b, err := d.Decode(messages)
		if err != nil || b.Rows == nil {
			return b, err
		}
		from, err := origins(w.inner, b, messages)
		if err != nil {
			return source.Batch{}, err
		}
		columns := slices.Concat(b.Rows.Columns(), rows.ToArrow(offsetColumns(messages, from), added).Columns())
		b.Rows = array.NewRecordBatch(whole, columns, b.Rows.NumRows())
		return b, nil
	}}, nil
}

func offsetColumns(messages []source.Message, from []int32) *column.Batch {
	b := column.NewBatch(offsetFields)
	b.Len = len(from)
	for _, i := range from {
		m := &messages[i]
		column.Push(b.Cols[0], m.Offset)
		column.Push(b.Cols[1], m.Partition)
		column.Push(b.Cols[2], m.Time.UnixMilli())
		switch key := b.Cols[3]; {
		case m.Key == nil:
			key.AppendNulls(1)
		case utf8.Valid(m.Key):
			key.PushBytes(m.Key)
		default:
			key.PushBytes(bytes.ToValidUTF8(m.Key, []byte(string(utf8.RuneError))))
		}
	}
	return b
}
