package keygen_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
)

func of(kind schema.Kind) *schema.Type { return &schema.Type{Kind: kind, Nullable: true} }

var (
	text = of(schema.String)
	long = of(schema.Long)
)

// rowOf returns a row type whose fields are named a, b, c and so on.
func rowOf(types ...*schema.Type) *schema.Type {
	row := of(schema.Struct)
	for i, t := range types {
		row.Fields = append(row.Fields, schema.Field{Name: string(rune('a' + i)), Type: t})
	}
	return row
}

// batchOf takes the values row after row.
func batchOf(t testing.TB, row *schema.Type, values ...any) *column.Batch {
	t.Helper()
	b := column.NewBatch(row.Fields)
	for i, value := range values {
		if err := rows.AppendValue(b.Cols[i%len(b.Cols)], value); err != nil {
			t.Fatal(err)
		}
	}
	b.Len = len(values) / len(b.Cols)
	return b
}

func generator(t testing.TB, c keygen.Config, row *schema.Type) *keygen.Generator {
	t.Helper()
	g, err := keygen.New(c, row)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func texts(v *column.Vector) []string {
	if v == nil {
		return nil
	}
	out := make([]string, v.Len)
	for i := range out {
		if out[i] = "<null>"; !v.IsNull(i) {
			out[i] = string(v.Text(nil, i))
		}
	}
	return out
}

func fields(list string) []string { return strings.Fields(list) }

func wantRefusal(t *testing.T, err error, row int64, field string) {
	t.Helper()
	if e, ok := errors.AsType[*errs.RowError](err); !ok || e.Row != row || e.Field != field {
		t.Errorf("got error %v, want one for row %d, field %q", err, row, field)
	}
}
