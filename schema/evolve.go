package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
)

// promotions are the changes of type that Hudi allows.
var promotions = map[Kind][]Kind{
	Int: {Long, Float, Double, String}, Long: {Float, Double, String}, Float: {Double, String}, Double: {String},
	String: {Bytes}, Bytes: {String},
}

// Evolve returns s changed so that it holds rows of the schema to: with to's new
// fields, which must be nullable, at the end, and with types promoted or made
// nullable. It keeps the fields that to lacks, and the types that are wider than
// to's. It returns s itself if nothing changes.
func (s *Schema) Evolve(to *Schema) (*Schema, error) { return s.evolve(to, true) }

// Extend is like [Schema.Evolve], but makes only the changes that cannot be a
// mistake: new fields, int to long, and float to double. It leaves every other
// difference to be settled value by value.
func (s *Schema) Extend(to *Schema) (*Schema, error) { return s.evolve(to, false) }

func (s *Schema) evolve(to *Schema, explicit bool) (*Schema, error) {
	if to.err != nil {
		return nil, to.err
	}
	row, err := evolveType(s.row, to.row, "", explicit)
	if err != nil {
		return nil, errs.New(errs.SchemaMismatch, "the schema cannot change so: %w", err)
	}
	if row.Equal(s.row) {
		return s, nil
	}
	evolved := s.With(row.Fields...)
	return evolved, evolved.err
}

func evolveType(from, to *Type, path string, explicit bool) (_ *Type, err error) {
	out := *from
	out.Nullable = from.Nullable || explicit && to.Nullable
	switch lossless := from.Kind == Int && to.Kind == Long || from.Kind == Float && to.Kind == Double; {
	case from.Kind == Struct && to.Kind == Struct:
		out.Fields, err = evolveFields(from, to, path, explicit)
	case from.Kind == to.Kind && from.Nested():
		out.Elem, err = evolveType(from.Elem, to.Elem, path, explicit)
	case lossless, explicit && slices.Contains(promotions[from.Kind], to.Kind):
		out.Kind = to.Kind
	case !explicit, from.String() == to.String(), slices.Contains(promotions[to.Kind], from.Kind):
	default:
		err = fmt.Errorf("field %q is %v, which cannot become %v", path, from, to)
	}
	return &out, err
}

func evolveFields(from, to *Type, path string, explicit bool) (fields []Field, err error) {
	fields = slices.Clone(from.Fields)
	for _, f := range to.Fields {
		inner := strings.TrimPrefix(path+"."+f.Name, ".")
		switch i := from.FieldIndex(f.Name); {
		case i >= 0:
			if fields[i].Type, err = evolveType(fields[i].Type, f.Type, inner, explicit); err != nil {
				return nil, err
			}
		case !f.Type.Nullable:
			return nil, fmt.Errorf("the table has no field %q, and a new field must be nullable (in a struct, a pointer)", inner)
		default:
			// Rows that are stored already read as null, whatever default the field has.
			fields = append(fields, Field{Name: f.Name, Type: f.Type, Doc: f.Doc})
		}
	}
	return fields, nil
}
