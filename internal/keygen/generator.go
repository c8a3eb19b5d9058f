package keygen

import (
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/javatext"
	"github.com/hudi-go/hudi/schema"
)

// Generator computes keys and partition paths for rows of one type. It is safe
// for concurrent use.
type Generator struct {
	key    []field
	named  bool // keys are name:value,name:value
	levels []level
}

// New binds a configuration to the type of the rows.
func New(c Config, row *schema.Type) (*Generator, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	g := &Generator{named: len(c.Key) > 1 || c.Kind == Complex && !c.BareSingleKey}
	for _, name := range c.Key {
		f, err := c.findField(row, "key", name)
		if err != nil {
			return nil, err
		}
		g.key = append(g.key, f)
	}
	for _, entry := range c.partitioning() {
		l, err := c.newLevel(row, entry)
		if err != nil {
			return nil, err
		}
		g.levels = append(g.levels, l)
	}
	return g, nil
}

// field is a key or partition field.
type field struct {
	name       string // as configured, which is how keys and folders spell it
	path       []int
	typ        *schema.Type
	asDateTime bool // a timestamp that Hudi sees as a java.sql.Timestamp, not as a number
}

func (c Config) findField(row *schema.Type, role, name string) (field, error) {
	path, t := row.Find(name)
	if t == nil {
		return field{}, errs.New(errs.Invalid, "the %s field %q is not in the schema", role, name)
	}
	if t.Nested() || t.Kind == schema.Bytes || t.Kind == schema.Fixed {
		return field{}, errs.New(errs.Invalid, "the %s field %q is of type %v, which Hudi has no dependable text for", role, name, t)
	}
	asDateTime := c.TimestampAsText && t.Kind == schema.Timestamp && !t.Local && t.Unit != schema.Nanos
	return field{name: name, path: path, typ: t, asDateTime: asDateTime}, nil
}

func (f *field) in(b *column.Batch) (*column.Vector, error) {
	if v := b.Field(f.path); v != nil {
		return v, nil
	}
	return nil, errs.New(errs.Invalid, "the rows lack the field %q", f.name)
}

func (f *field) isText() bool { return f.typ.Kind == schema.String || f.typ.Kind == schema.Enum }

// appendText appends Hudi's text for a row that is not null.
func (f *field) appendText(dst []byte, v *column.Vector, row int) ([]byte, error) {
	switch f.typ.Kind {
	case schema.String, schema.Enum, schema.Boolean:
		return v.Text(dst, row), nil
	case schema.Float, schema.Double:
		return javatext.AppendFloat(dst, v.Float(row), 8*v.Width)
	case schema.Decimal:
		plain := v.Text(dst, row)
		return javatext.AppendDecimal(plain[:len(dst)], plain[len(dst):]), nil
	case schema.Date:
		return javatext.AppendDate(dst, v.Time(row)), nil
	}
	if f.asDateTime {
		return javatext.AppendTimestamp(dst, f.dateTimeMillis(v, row))
	}
	return javatext.AppendLong(dst, v.Int(row)), nil
}

// dateTimeMillis cuts a timestamp to milliseconds, toward zero as Hudi does.
func (f *field) dateTimeMillis(v *column.Vector, row int) int64 {
	return v.Int(row) / (f.typ.Unit.PerSecond() / 1000)
}
