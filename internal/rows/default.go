package rows

import (
	"bytes"
	"encoding/json"
	"fmt"

	"golang.org/x/text/encoding/charmap"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
)

// defaults returns n rows of the field's default, or null.
func defaults(f schema.Field, n int) (*column.Vector, error) {
	v := column.New(f.Type)
	if err := AppendDefault(v, f); err != nil {
		return nil, errs.InField(f.Name, err)
	}
	return v.Take(make([]int32, n)), nil
}

// AppendDefault appends the field's Avro default, or null if it has none.
func AppendDefault(v *column.Vector, f schema.Field) error {
	if f.Default == nil || string(f.Default) == "null" {
		v.AppendNulls(1)
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(f.Default))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return fmt.Errorf("reading the field's default: %w", err)
	}
	text, isText := value.(string)
	if kind := v.Type.Kind; !isText || kind != schema.Bytes && kind != schema.Fixed && kind != schema.Decimal {
		return AppendValue(v, value)
	}
	// Avro writes bytes as one code point each.
	raw, err := charmap.ISO8859_1.NewEncoder().Bytes([]byte(text))
	if err != nil {
		return fmt.Errorf("reading the field's default: %w", err)
	}
	if v.Type.Kind != schema.Decimal {
		return v.AppendBytes(raw)
	}
	n, err := column.DecimalFromBigEndian(raw)
	column.Push(v, n)
	return err
}
