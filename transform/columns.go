package transform

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
)

type binder func(in *schema.Schema) (Step, error)

func (b binder) Bind(_ context.Context, in *schema.Schema) (Step, error) { return b(in) }

// batchwise returns the step that changes each batch by itself, and looks at the values of only the given fields.
func batchwise(in, out *schema.Schema, reads []string, change func(source.Batch) (source.Batch, error)) (Step, error) {
	var untouched []string
	for i, f := range in.Fields() {
		if !slices.ContainsFunc(reads, func(name string) bool { return in.Row().FieldIndex(name) == i }) {
			untouched = append(untouched, f.Name)
		}
	}
	return Step{Schema: out, Untouched: untouched, Apply: func(_ context.Context, batches iter.Seq2[source.Batch, error]) iter.Seq2[source.Batch, error] {
		return func(yield func(source.Batch, error) bool) {
			for b, err := range batches {
				if err == nil {
					b, err = change(b)
				}
				if !yield(b, err) || err != nil {
					return
				}
			}
		}
	}}, out.Err()
}

// columnsOf returns a batch's rows with the types of its schema.
func columnsOf(b source.Batch, s *schema.Schema) (*column.Batch, error) {
	values, fields, err := rows.FromArrow(b.Rows, 0, int(b.Rows.NumRows()))
	if err != nil {
		return nil, err
	}
	return rows.Project(values, fields, s.Fields())
}

// originOf returns the origins of some of a batch's rows.
func originOf(b source.Batch, kept []int32) func(int) source.Record {
	if b.Origin == nil {
		return nil
	}
	return func(row int) source.Record { return b.Origin(int(kept[row])) }
}

// Rename gives top-level fields, named by the map's keys, the names that are its values.
func Rename(names map[string]string) Transformer {
	return binder(func(in *schema.Schema) (Step, error) {
		fields := slices.Clone(in.Fields())
		for _, from := range slices.Sorted(maps.Keys(names)) {
			at := in.Row().FieldIndex(from)
			if at < 0 {
				return Step{}, errs.New(errs.SchemaMismatch, "there is no field %q to rename among %v", from, in)
			}
			fields[at].Name = names[from]
		}
		out := schema.New(fields...)
		return batchwise(in, out, nil, func(b source.Batch) (source.Batch, error) {
			b.Rows = array.NewRecordBatch(out.Arrow(), b.Rows.Columns(), b.Rows.NumRows())
			return b, nil
		})
	})
}

// Flatten replaces each struct by its fields, so that a.b becomes a_b, at any depth. Lists and maps stay.
func Flatten() Transformer {
	return binder(func(in *schema.Schema) (Step, error) {
		fields, paths := leavesOf(in.Row(), "", nil, false)
		out := schema.New(fields...)
		return batchwise(in, out, nil, func(b source.Batch) (source.Batch, error) {
			values, err := columnsOf(b, in)
			if err != nil {
				return b, err
			}
			flat := &column.Batch{Len: values.Len}
			for _, path := range paths {
				flat.Cols = append(flat.Cols, values.Field(path))
			}
			b.Rows = rows.ToArrow(flat, out.Arrow())
			return b, nil
		})
	})
}

func leavesOf(t *schema.Type, prefix string, at []int, nullable bool) (fields []schema.Field, paths [][]int) {
	for i, f := range t.Fields {
		path := append(slices.Clip(at), i)
		if f.Name = prefix + f.Name; f.Type.Kind == schema.Struct {
			inner, innerPaths := leavesOf(f.Type, f.Name+"_", path, nullable || f.Type.Nullable)
			fields, paths = append(fields, inner...), append(paths, innerPaths...)
			continue
		}
		if nullable {
			f.Type, f.Default = f.Type.OrNull(), nil
		}
		fields, paths = append(fields, f), append(paths, path)
	}
	return fields, paths
}

// DropDeletes removes the rows that are deletes, and the column that marks them.
func DropDeletes() Transformer {
	return binder(func(in *schema.Schema) (Step, error) {
		flag := in.Row().FieldIndex(source.DeletedField)
		if flag < 0 {
			return batchwise(in, in, nil, func(b source.Batch) (source.Batch, error) { return b, nil })
		}
		out := meta.WithoutDeleteFlag(in)
		return batchwise(in, out, []string{source.DeletedField}, func(b source.Batch) (source.Batch, error) {
			values, err := columnsOf(b, in)
			if err != nil {
				return b, err
			}
			kept := column.Where(values.Len, func(row int) bool { return rows.Value(values.Cols[flag], row) != true })
			values.Cols = slices.Delete(values.Cols, flag, flag+1)
			return source.Batch{Rows: rows.ToArrow(values.Take(kept), out.Arrow()), Origin: originOf(b, kept)}, nil
		})
	})
}

// Add appends a text field with one value, unless the rows have a field of that name.
func Add(name, value string) Transformer {
	return binder(func(in *schema.Schema) (Step, error) {
		out, text := in, &schema.Type{Kind: schema.String}
		if in.Row().FieldIndex(name) < 0 {
			out = in.With(append(slices.Clip(in.Fields()), schema.Field{Name: name, Type: text.OrNull()})...)
		}
		return batchwise(in, out, nil, func(b source.Batch) (source.Batch, error) {
			values, err := columnsOf(b, in)
			if err == nil && out != in {
				values.Cols = append(values.Cols, column.Repeat(text, value, values.Len))
				b.Rows = rows.ToArrow(values, out.Arrow())
			}
			return b, err
		})
	})
}
