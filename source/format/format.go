// Package format has the decoders that turn a log's messages into rows: [JSON] and [Avro] for
// plain rows, and [Upserts] and [WithOffsets], which build on other decoders.
package format

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
)

// piece is the rows of some messages.
type piece struct {
	rows *column.Batch
	from []int32 // the message of each row, ascending
}

func (p piece) take(kept []int32) piece { return piece{p.rows.Take(kept), column.Gather(p.from, kept)} }

// interleave joins one or more pieces in the order of their messages.
func interleave(pieces []piece) piece {
	var all piece
	var spans []column.Span
	for _, p := range pieces {
		spans, all.from = append(spans, p.rows.All()), append(all.from, p.from...)
	}
	if all.rows = column.Concat(spans); slices.IsSorted(all.from) {
		return all
	}
	order, _ := column.GroupBy(all.from, int(slices.Max(all.from))+1)
	return all.take(order)
}

// collector gathers the outcome of decoding some messages.
type collector struct {
	messages []source.Message
	pieces   []piece
	faults   []fault
}

type fault struct {
	message int32
	err     error
}

func (c *collector) add(p piece) {
	if p.rows.Len > 0 {
		c.pieces = append(c.pieces, p)
	}
}

func (c *collector) reject(message int32, err error) {
	c.faults = append(c.faults, fault{message, err})
}

func (c *collector) batch(as *arrow.Schema) (b source.Batch) {
	messages := c.messages
	slices.SortStableFunc(c.faults, func(a, b fault) int { return int(a.message - b.message) })
	for _, f := range c.faults {
		b.Bad = append(b.Bad, source.BadRecord{Record: messages[f.message].Record(), Err: f.err})
	}
	if len(c.pieces) > 0 {
		all := interleave(c.pieces)
		b.Rows = rows.ToArrow(all.rows, as)
		b.Origin = func(row int) source.Record { return messages[all.from[row]].Record() }
	}
	return b
}

// without returns s less the named fields, or nil if s is nil.
func without(s *schema.Schema, fields ...schema.Field) *schema.Schema {
	if s == nil {
		return nil
	}
	unwanted := &schema.Type{Fields: fields}
	kept := slices.DeleteFunc(slices.Clone(s.Fields()), func(f schema.Field) bool { return unwanted.FieldIndex(f.Name) >= 0 })
	if len(kept) == len(s.Fields()) {
		return s
	}
	return s.With(kept...)
}

// required reports whether a message must give the field.
func required(f schema.Field) bool { return !f.Type.Nullable && f.Default == nil }
