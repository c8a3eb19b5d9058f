package rows

import (
	"errors"
	"sort"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/javatext"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/schema"
)

// ErrMissingField is the fault of an input that lacks one of the table's fields.
var ErrMissingField = errs.New(errs.SchemaMismatch, "the input has no such field")

// match returns the wanted position of each named source field, or -1 for one to skip.
func (w Want) match(names []string) ([]int, error) {
	positions := make([]int, len(names))
	taken := make([]bool, len(w.Row.Fields))
	for i, name := range names {
		at := w.Row.FieldIndex(name)
		switch positions[i] = at; {
		case at >= 0 && taken[at]:
			return nil, errs.InField(name, errFieldTwice)
		case at >= 0:
			taken[at] = true
		case !w.IgnoreOthers && !meta.Is(name):
			return nil, errs.InField(name, ErrUnknownField)
		}
	}
	return positions, nil
}

func namesOf(fields []schema.Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}

// Adapt converts a batch that has the given fields to the wanted ones.
func Adapt(batch *column.Batch, fields []schema.Field, want Want) (*Input, error) {
	positions, err := want.match(namesOf(fields))
	if err != nil {
		return nil, err
	}
	in := &Input{Batch: column.Batch{Len: batch.Len, Cols: make([]*column.Vector, len(want.Row.Fields))}}
	for i, at := range positions {
		if at < 0 {
			continue
		}
		if in.Cols[at], err = (converter{fillNested: want.FillNested}).convert(batch.Cols[i], want.Row.Fields[at].Type); err != nil {
			return nil, errs.InField(fields[i].Name, err)
		}
	}
	return in, nil
}

// Project returns just the wanted fields of a batch. Those that it lacks take their default, or null.
func Project(batch *column.Batch, fields, wanted []schema.Field) (*column.Batch, error) {
	want := Want{Row: &schema.Type{Kind: schema.Struct, Fields: wanted}, IgnoreOthers: true, FillNested: true}
	in, err := Adapt(batch, fields, want)
	if err != nil {
		return nil, err
	}
	return &in.Batch, in.FillMissing(want.Row)
}

// FillMissing gives the columns that the source lacks their defaults, or null.
func (in *Input) FillMissing(row *schema.Type) (err error) {
	for i := 0; i < len(in.Cols) && err == nil; i++ {
		if in.Cols[i] == nil {
			in.Cols[i], err = defaults(row.Fields[i], in.Len)
		}
	}
	return err
}

// Evolve converts values that were stored under an older schema. Unlike input,
// they may lack fields or have dropped ones, and numbers may have become text.
func Evolve(v *column.Vector, to *schema.Type) (*column.Vector, error) {
	return converter{stored: true}.convert(v, to)
}

type converter struct{ stored, fillNested bool }

func (c converter) convert(v *column.Vector, to *schema.Type) (*column.Vector, error) {
	from := v.Type
	if from == to {
		return v, nil
	}
	out := *v
	out.Type = to
	switch {
	case from.Kind == schema.Struct && to.Kind == schema.Struct:
		return &out, c.convertMembers(&out, from)
	case from.Kind == to.Kind && from.Nested():
		last := len(v.Children) - 1
		elements, err := c.convert(v.Children[last], to.Elem)
		if e, ok := errors.AsType[*errs.RowError](err); ok {
			return nil, errs.AtRow(sort.Search(v.Len, func(i int) bool { return int64(v.Offsets[i+1]) > e.Row }), e)
		}
		out.Children = append(v.Children[:last:last], elements)
		return &out, err
	case sameBytes(from, to):
		return &out, nil
	}
	converted := column.New(to)
	for i := range v.Len {
		if v.IsNull(i) {
			converted.AppendNulls(1)
		} else if err := c.appendScalar(converted, v, i); err != nil {
			return nil, errs.AtRow(i, err)
		}
	}
	return converted, nil
}

func (c converter) convertMembers(v *column.Vector, from *schema.Type) error {
	positions, err := Want{Row: v.Type, IgnoreOthers: c.stored}.match(namesOf(from.Fields))
	if err != nil {
		return err
	}
	members := make([]*column.Vector, len(v.Type.Fields))
	for i, at := range positions {
		if at < 0 {
			continue
		}
		source := &column.Vector{Valid: v.Valid, Children: v.Children}
		if members[at], err = c.convert(source.Member([]int{i}), v.Type.Fields[at].Type); err != nil {
			return errs.InField(from.Fields[i].Name, err)
		}
	}
	for i, f := range v.Type.Fields {
		switch {
		case members[i] != nil:
		case c.stored:
			members[i] = column.Nulls(f.Type, v.Len)
		case !c.fillNested:
			return errs.InField(f.Name, ErrMissingField)
		default:
			if members[i], err = defaults(f, v.Len); err != nil {
				return err
			}
		}
	}
	v.Children = members
	return nil
}

// sameBytes reports whether values of one scalar type can be relabelled as another.
func sameBytes(from, to *schema.Type) bool {
	isText := func(t *schema.Type) bool {
		return t.Kind == schema.String || t.Kind == schema.Enum || t.Kind == schema.Bytes
	}
	return isText(from) && isText(to) ||
		from.Kind == to.Kind && from.Scale == to.Scale && from.Unit == to.Unit && column.WidthOf(from) == column.WidthOf(to)
}

func (c converter) appendScalar(dst, src *column.Vector, i int) error {
	from, to := src.Type.Kind, dst.Type.Kind
	switch {
	case c.stored && to == schema.String && (from == schema.Float || from == schema.Double):
		return dst.AppendBytes(javatext.AppendShortestFloat(nil, src.Float(i), 8*src.Width))
	case c.stored && to == schema.String && !src.Type.Nested():
		return dst.AppendBytes(src.Text(nil, i))
	case c.stored && (from == schema.Int || from == schema.Long) && (to == schema.Float || to == schema.Double):
		return dst.AppendFloat(float64(src.Int(i)), 64) // a promotion may round
	case c.stored && from == schema.Fixed && to == schema.Decimal:
		n, err := column.DecimalFromBigEndian(src.At(i))
		column.Push(dst, n)
		return err
	case from == schema.Timestamp && to == schema.Date:
		return dst.AppendText(string(src.Text(nil, i))) // refuses a time of day
	case from == schema.Decimal && to >= schema.Int && to <= schema.Double, from == schema.Decimal && to == schema.Decimal:
		return dst.AppendText(string(src.Text(nil, i)))
	case from == schema.Decimal, src.Type.Nested():
		return errs.New(errs.SchemaMismatch, "a %v does not fit %v", src.Type, dst.Type)
	case from == schema.Int || from == schema.Long:
		return dst.AppendInt(src.Int(i))
	}
	return AppendValue(dst, Value(src, i))
}
