package avro

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
)

var errNull = errors.New("the value is null, but the field is not nullable")

// Append appends the encoding of one row of b, whose columns are the schema's
// fields. A column that is nil counts as null. An error is an [errs.RowError].
func (c *Codec) Append(dst []byte, b *column.Batch, row int) ([]byte, error) {
	dst, err := appendFields(dst, c.fields, c.schema.Fields(), b.Cols, row)
	if err != nil {
		return nil, errs.AtRow(row, err)
	}
	return dst, nil
}

func appendFields(dst []byte, plans []plan, fields []schema.Field, cols []*column.Vector, row int) (_ []byte, err error) {
	for i := range plans {
		if dst, err = plans[i].append(dst, cols[i], row); err != nil {
			return nil, errs.InField(fields[i].Name, err)
		}
	}
	return dst, nil
}

func (p *plan) append(dst []byte, v *column.Vector, row int) ([]byte, error) {
	if v == nil || v.IsNull(row) {
		if p.nullBranch < 0 {
			return nil, errNull
		}
		return binary.AppendVarint(dst, p.nullBranch), nil
	}
	if p.union {
		dst = binary.AppendVarint(dst, p.valueBranch)
	}
	switch p.kind {
	case schema.String, schema.Bytes:
		return appendBytes(dst, v.At(row)), nil
	case schema.Int, schema.Long, schema.Date, schema.Time, schema.Timestamp:
		return binary.AppendVarint(dst, v.Int(row)), nil
	case schema.Enum:
		ordinal, ok := p.ordinals[string(v.At(row))]
		if !ok {
			return nil, fmt.Errorf("%s is not a symbol of %v", column.Quote(string(v.At(row))), v.Type)
		}
		return binary.AppendVarint(dst, ordinal), nil
	case schema.Decimal:
		if p.size > 0 {
			return column.AppendBigEndian(dst, v.Decimal(row), p.size), nil
		}
		var buffer [16]byte
		return appendBytes(dst, column.AppendBigEndian(buffer[:0], v.Decimal(row), 0)), nil
	case schema.Struct:
		return appendFields(dst, p.children, v.Type.Fields, v.Children, row)
	case schema.List, schema.Map:
		return p.appendElements(dst, v, int(v.Offsets[row]), int(v.Offsets[row+1]))
	default: // booleans, floats and fixed values are in memory as they are in Avro
		return append(dst, v.At(row)...), nil
	}
}

func appendBytes(dst, value []byte) []byte {
	return append(binary.AppendVarint(dst, int64(len(value))), value...)
}

func (p *plan) appendElements(dst []byte, v *column.Vector, from, to int) (_ []byte, err error) {
	if from < to {
		dst = binary.AppendVarint(dst, int64(to-from))
	}
	for element := from; element < to; element++ {
		for i := range p.children {
			if dst, err = p.children[i].append(dst, v.Children[i], element); err != nil {
				return nil, err
			}
		}
	}
	return append(dst, 0), nil
}
