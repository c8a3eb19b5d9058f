package decode

import (
	"github.com/go-faster/jx"

	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
)

// RawJSON is the type of a field that takes a value's JSON text, quotes and all,
// for a caller that gives it a meaning of its own. It is known by its address.
var RawJSON = &schema.Type{Kind: schema.String, Nullable: true}

// Only replaces the rows with the one object that message holds. The result is valid until the next call.
func (d *JSONDecoder) Only(message []byte) (*rows.Input, error) {
	d.in.Truncate(0)
	d.row.Truncate(0)
	return d.in, d.Append(message)
}

// ReadWhole has read parse text, which must hold one value and nothing more.
func ReadWhole(p *jx.Decoder, text []byte, read func(*jx.Decoder) error) error {
	return readWhole(p, text, func(p *jx.Decoder) error { return syntax(read(p)) })
}

// FieldName returns the name under which decoders look for a column that its source calls name.
func FieldName(name string) string { return fieldName(name) }
