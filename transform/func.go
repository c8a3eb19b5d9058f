package transform

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
)

// ErrSkip, from the function of a [Func], leaves the row out.
var ErrSkip = errors.New("skip this row")

// Func changes rows one by one. In is a struct or map[string]any, and Out a struct, which gives the schema.
// An error other than [ErrSkip] makes the row a bad record.
//
// A delete stays a delete, unless Out has [source.DeletedField] and says otherwise. The function is called
// for it too, since it may change the key, with zero for the fields that the delete lacks. Do not skip it for those.
func Func[In, Out any](change func(In) (Out, error)) Transformer {
	return binder(func(in *schema.Schema) (_ Step, err error) {
		f := &function[In, Out]{change: change, in: in, out: schema.Of[Out](), flag: in.Row().FieldIndex(source.DeletedField)}
		names, err := rows.ColumnsOf[In]()
		if err = errors.Join(err, f.out.Err()); err != nil {
			return Step{}, err
		}
		for _, name := range names {
			if meta.WithDeleteFlag(in).Row().FieldIndex(name) < 0 {
				return Step{}, errs.New(errs.SchemaMismatch, "the function takes the field %q, which is not among %v", name, in)
			}
		}
		if f.decode, err = rows.NewDecoder[In](in.Fields()); err != nil {
			return Step{}, err
		}
		if f.appender, err = rows.NewAppender[Out](rows.Want{Row: f.out.Row()}); err != nil {
			return Step{}, err
		}
		if f.carries = f.flag >= 0 && f.out.Row().FieldIndex(source.DeletedField) < 0; f.carries {
			f.out = f.out.With(append(slices.Clip(f.out.Fields()), in.Fields()[f.flag])...)
		}
		step, err := batchwise(in, f.out, names, f.apply)
		if names == nil { // a map is given every field
			step.Untouched = nil
		}
		return step, err
	})
}

type function[In, Out any] struct {
	change   func(In) (Out, error)
	in, out  *schema.Schema
	flag     int  // of the input, or -1
	carries  bool // the flag to the output
	decode   rows.Decoder[In]
	appender rows.Appender[Out]
}

func (f *function[In, Out]) apply(b source.Batch) (result source.Batch, _ error) {
	values, err := columnsOf(b, f.in)
	if err != nil {
		return result, err
	}
	var kept []int32
	out, one := f.appender.Start(), make([]In, 1)
	for row := range values.Len {
		clear(one)
		switch err := f.addRow(out, values, row, one); {
		case err == nil:
			kept = append(kept, int32(row))
		case !errors.Is(err, ErrSkip):
			out.Truncate(len(kept))
			result.Bad = append(result.Bad, badRow(b, row, one[0], err))
		}
	}
	if f.carries {
		out.Cols = append(out.Cols, values.Cols[f.flag].Take(kept))
	}
	result.Rows, result.Origin = rows.ToArrow(&out.Batch, f.out.Arrow()), originOf(b, kept)
	return result, nil
}

func (f *function[In, Out]) addRow(out *rows.Input, values *column.Batch, row int, one []In) error {
	add := f.appender.Add
	if f.flag >= 0 && rows.Value(values.Cols[f.flag], row) == true {
		add, values, row = f.appender.Delete, withZeros(values.Slice(row, row+1)), 0
	}
	if err := f.decode(values, row, one); err != nil {
		return err
	}
	changed, err := f.change(one[0])
	if err != nil {
		return err
	}
	return add(out, changed)
}

// withZeros replaces the nulls in the one row of a delete, which need not fit their Go fields.
func withZeros(row *column.Batch) *column.Batch {
	filled := &column.Batch{Len: 1, Cols: slices.Clone(row.Cols)}
	for c, values := range row.Cols {
		if values.IsNull(0) {
			filled.Cols[c] = column.Nulls(values.Type, 1)
			clearNulls(filled.Cols[c])
		}
	}
	return filled
}

func clearNulls(v *column.Vector) {
	v.Valid = nil
	for _, child := range v.Children {
		clearNulls(child)
	}
}

func badRow(b source.Batch, row int, value any, err error) source.BadRecord {
	bad := source.BadRecord{Record: source.Record{Place: fmt.Sprintf("the row %+v", value)}, Err: errs.WithoutRow(err)}
	if b.Origin != nil {
		bad.Record = b.Origin(row)
	}
	return bad
}
