package jdbc

import (
	"database/sql"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/decode"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
)

// field is a column of the database's result.
type field struct {
	name string
	sqlType
	natural *schema.Type
}

func (d *dialect) field(c *sql.ColumnType) field {
	f := field{name: c.Name(), sqlType: d.describe(c.DatabaseTypeName())}
	if f.natural = (&schema.Type{Kind: f.kind, Nullable: true}); f.kind == schema.Decimal {
		precision, scale, known := c.DecimalSize()
		if !known {
			precision, scale = int64(f.digits), 0
		}
		f.natural = decimalType(int(precision), int(scale)).OrNull()
	}
	if f.array {
		f.natural = &schema.Type{Kind: schema.List, Nullable: true, Elem: f.natural}
	}
	return f
}

// decimalType is the nearest that a table has. A value that it cannot hold exactly is a bad record.
func decimalType(precision, scale int) *schema.Type {
	const scales = 1 << 11 // PostgreSQL's may be negative, in 11 bits
	if precision == 0 {
		return schema.DecimalOf(schema.MaxPrecision, 18) // as Spark does
	}
	if scale >= scales/2 {
		precision, scale = precision+scales-scale, 0
	}
	scale = min(scale, schema.MaxPrecision)
	return schema.DecimalOf(min(max(precision, scale), schema.MaxPrecision), scale)
}

// schemaOf returns the fields' types, or where a table has the same values in another type, as one of Spark's may, that type.
func schemaOf(fields []field, stored *schema.Schema) (*schema.Schema, error) {
	out := make([]schema.Field, len(fields))
	for i, f := range fields {
		if out[i] = (schema.Field{Name: decode.FieldName(f.name), Type: f.natural}); stored == nil {
			continue
		}
		if _, t := stored.Row().Find(out[i].Name); t != nil && suits(f.natural, t) {
			out[i].Type = t.OrNull()
		}
	}
	s := schema.New(out...)
	return s, s.Err()
}

func suits(natural, stored *schema.Type) bool {
	switch natural.Kind {
	case schema.Decimal, schema.Timestamp:
		return stored.Kind == natural.Kind
	case schema.Time:
		return stored.Kind == schema.Time || stored.Kind == schema.Timestamp
	case schema.Int, schema.Long:
		return stored.Kind == schema.Boolean
	case schema.List:
		return stored.Kind == schema.List && suits(natural.Elem, stored.Elem)
	}
	return false
}

// findColumn returns the position of the incremental column.
func (d *dialect) findColumn(fields []field, name string) (int, error) {
	wanted := d.unquote(name)
	i := slices.IndexFunc(fields, func(f field) bool { return f.name == wanted })
	if i < 0 {
		i = slices.IndexFunc(fields, func(f field) bool { return strings.EqualFold(f.name, wanted) })
	}
	if i < 0 {
		names := make([]string, len(fields))
		for i, f := range fields {
			names[i] = f.name
		}
		return 0, errs.New(errs.Invalid, "the incremental column %s is not among %s", name, strings.Join(names, ", "))
	}
	if t := fields[i].natural; slices.Contains([]schema.Kind{schema.Boolean, schema.Float, schema.Bytes, schema.List}, t.Kind) {
		return 0, errs.New(errs.Invalid, "the incremental column %s is %v, which a checkpoint cannot hold", name, t)
	}
	return i, nil
}
