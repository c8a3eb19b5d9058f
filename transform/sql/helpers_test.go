//go:build cgo

package sql_test

import (
	"fmt"
	"iter"
	"strings"
	"testing"
	"unicode"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/javatext"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/transform"
	"github.com/hudi-go/hudi/transform/sql"
)

func field(name string, kind schema.Kind) schema.Field {
	return schema.Field{Name: name, Type: &schema.Type{Kind: kind, Nullable: true}}
}

// batchOf names each row's origin by its first value.
func batchOf(in *schema.Schema, values ...[]any) source.Batch {
	b := column.NewBatch(in.Fields())
	for _, row := range values {
		for i, value := range row {
			if value == nil {
				b.Cols[i].AppendNulls(1)
			} else if err := rows.AppendValue(b.Cols[i], value); err != nil {
				panic(err)
			}
		}
		b.Len++
	}
	return source.Batch{Rows: rows.ToArrow(b, in.Arrow()), Origin: func(row int) source.Record {
		return source.Record{Place: fmt.Sprint("offset ", values[row][0])}
	}}
}

func each(batches ...source.Batch) iter.Seq2[source.Batch, error] {
	return func(yield func(source.Batch, error) bool) {
		for _, b := range batches {
			if !yield(b, nil) {
				return
			}
		}
	}
}

func bind(t testing.TB, query string, in *schema.Schema) (transform.Step, error) {
	transformer, err := sql.New(query, sql.Options{SpillDir: t.TempDir()})
	if err != nil {
		return transform.Step{}, err
	}
	return transformer.Bind(t.Context(), in)
}

func columnsOf(b source.Batch) *column.Batch {
	columns, _, err := rows.FromArrow(b.Rows, 0, int(b.Rows.NumRows()))
	return testkit.Must(columns, err)
}

type result struct {
	schema       *schema.Schema
	rows, places []string
	bad          []source.BadRecord
}

func run(t testing.TB, query string, in *schema.Schema, batches ...source.Batch) (result, error) {
	step, err := bind(t, query, in)
	if err != nil {
		return result{}, err
	}
	out := result{schema: step.Schema}
	for b, err := range step.Apply(t.Context(), each(batches...)) {
		if err != nil {
			return out, err
		}
		if out.bad = append(out.bad, b.Bad...); b.Rows == nil {
			continue
		}
		columns := columnsOf(b)
		for i := range columns.Len {
			if out.rows = append(out.rows, show(&column.Vector{Type: step.Schema.Row(), Children: columns.Cols}, i)); b.Origin != nil {
				out.places = append(out.places, b.Origin(i).Place)
			}
		}
	}
	return out, nil
}

func show(v *column.Vector, i int) string {
	var parts []string
	switch kind := v.Type.Kind; {
	case v.IsNull(i):
		return "null"
	case kind == schema.Struct:
		for _, member := range v.Children {
			parts = append(parts, show(member, i))
		}
		return "(" + strings.Join(parts, ", ") + ")"
	case kind == schema.List:
		for at := v.Offsets[i]; at < v.Offsets[i+1]; at++ {
			parts = append(parts, show(v.Children[0], int(at)))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case kind == schema.Map:
		for at := int(v.Offsets[i]); at < int(v.Offsets[i+1]); at++ {
			parts = append(parts, string(v.Children[0].At(at))+": "+show(v.Children[1], at))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case kind == schema.Float, kind == schema.Double:
		return string(javatext.AppendShortestFloat(nil, v.Float(i), 64))
	case kind == schema.String:
		for _, r := range string(v.At(i)) {
			if unicode.IsPrint(r) {
				parts = append(parts, string(r))
			} else {
				parts = append(parts, fmt.Sprintf("<%x>", r))
			}
		}
		return `"` + strings.Join(parts, "") + `"`
	}
	return string(v.Text(nil, i))
}
