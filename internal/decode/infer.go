package decode

import (
	"context"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/schema"
)

// Infer returns one schema for the rows of all the sources. Its fields are
// nullable, in order of first appearance, and without Hudi's meta columns. Text
// files are read to the end, and a type that a file declares beats one inferred from text.
func Infer(ctx context.Context, sources ...Source) (*schema.Schema, error) {
	return InferDespite(ctx, nil, sources...)
}

// ErrNoFields is the fault of input that has nothing to infer a schema from.
var ErrNoFields = errs.New(errs.Invalid, "the input has no fields to infer a schema from: give a schema")

// InferDespite is [Infer] past bad records, and past the sources whose failure excuse turns into nil. Without excuse it is Infer.
func InferDespite(ctx context.Context, excuse func(source int, err error) error, sources ...Source) (*schema.Schema, error) {
	row := &shape{isRow: true}
	for i, source := range sources {
		err := row.observeSource(ctx, source, excuse != nil)
		if err != nil && excuse != nil {
			err = excuse(i, err)
		}
		if err != nil {
			return nil, err
		}
		if len(row.members) > MaxColumns {
			return nil, errTooManyColumns
		}
	}
	var fields []schema.Field
	for _, m := range row.members {
		if !meta.Is(m.name) {
			fields = append(fields, m.field())
		}
	}
	if len(fields) == 0 {
		return nil, ErrNoFields
	}
	s := schema.New(fields...)
	if err := s.Err(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *shape) observeSource(ctx context.Context, source Source, skipBad bool) error {
	if text, ok := source.(textSource); ok {
		return text.observe(ctx, s, skipBad)
	}
	declared, err := source.Schema(ctx)
	if err != nil {
		return err
	}
	for _, f := range nullable(declared.Row()).Fields {
		m := s.named(f.Name)
		if m.declared == nil {
			m.declared = &f
			continue
		}
		both := wider(m.declared.Type, f.Type)
		if both == nil {
			return errs.New(errs.SchemaMismatch, "field %q is %v in one file and %v in another: give a schema", f.Name, m.declared.Type, f.Type)
		}
		m.declared.Type = both
	}
	return nil
}

func (m *member) field() schema.Field {
	inferred := m.fittingType()
	if m.declared == nil {
		return schema.Field{Name: m.name, Type: inferred}
	}
	f := *m.declared
	if both := wider(f.Type, inferred); both != nil {
		f.Type = both
	}
	return f
}

// wider returns a type that holds the values of two nullable types, or nil.
func wider(a, b *schema.Type) *schema.Type {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Equal(b), a.Kind == schema.Int && b.Kind == schema.Long,
		(a.Kind == schema.Int || a.Kind == schema.Float) && b.Kind == schema.Double:
		return b
	case a.Kind == schema.String && b.Kind == schema.Enum:
		return a
	case a.Kind == schema.Decimal && b.Kind == schema.Decimal:
		scale := max(a.Scale, b.Scale)
		if precision := max(a.Precision-a.Scale, b.Precision-b.Scale) + scale; precision <= schema.MaxPrecision {
			return schema.DecimalOf(precision, scale).OrNull()
		}
	}
	return nil
}
