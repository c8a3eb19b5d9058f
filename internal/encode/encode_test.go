package encode_test

import (
	"errors"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/encode"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
)

var formats = []string{"jsonl", "csv", "csv-raw", "table"}

func field(name string, kind schema.Kind) schema.Field {
	return schema.Field{Name: name, Type: &schema.Type{Kind: kind, Nullable: true}}
}

func batchOf(t testing.TB, fields []schema.Field, values ...[]any) *column.Batch {
	t.Helper()
	b := column.NewBatch(fields)
	for _, row := range values {
		for i, value := range row {
			if err := rows.AppendValue(b.Cols[i], value); err != nil {
				t.Fatal(err)
			}
		}
		b.Len++
	}
	return b
}

func encoded(t *testing.T, format string, fields []schema.Field, values ...[]any) string {
	t.Helper()
	var out strings.Builder
	w, err := encode.New(format, &out, fields)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(w.Write(batchOf(t, fields, values...)), w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

var (
	sampleFields = []schema.Field{
		field("text", schema.String), field("x", schema.Double), {Name: "price", Type: schema.DecimalOf(6, 2).OrNull()},
		field("at", schema.Timestamp), field("raw", schema.Bytes),
		{Name: "tags", Type: &schema.Type{Kind: schema.Map, Nullable: true, Elem: &schema.Type{Kind: schema.List, Elem: field("", schema.Long).Type}}},
	}
	sampleRows = [][]any{
		{"=1+1", -1.5, "-0.5", "2024-01-31T10:00:00.25Z", []byte{0xf8}, map[string]any{"a": []any{1, nil}}},
		{"", math.Inf(-1), nil, nil, nil, nil},
		{"日本\x1b\n\"", math.NaN(), 12, nil, []byte{}, map[string]any{}},
	}
)

func TestFormats(t *testing.T) {
	for format, want := range map[string]string{
		"jsonl": `{"text":"=1+1","x":-1.5,"price":"-0.50","at":"2024-01-31T10:00:00.25Z","raw":"+A==","tags":{"a":[1,null]}}
{"text":"","x":"-Infinity","price":null,"at":null,"raw":null,"tags":null}
{"text":"日本\u001b\n\"","x":"NaN","price":"12.00","at":null,"raw":"","tags":{}}
`,
		"csv": `text,x,price,at,raw,tags
"'=1+1",-1.5,-0.50,2024-01-31T10:00:00.25Z,"'+A==","{""a"":[1,null]}"
"",-Infinity,,,,
"日本` + "\x1b\n" + `""",NaN,12.00,,"",{}
`,
		"table": `text                 x  price  at                       raw   tags
-----------  ---------  -----  -----------------------  ----  --------------
=1+1              -1.5  -0.50  2024-01-31T10:00:00.25Z  +A==  {"a":[1,null]}
             -Infinity   NULL  NULL                     NULL  NULL
日本\x1b\n"        NaN  12.00  NULL                           {}
`,
	} {
		if got := encoded(t, format, sampleFields, sampleRows...); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", format, got, want)
		}
	}
}

func TestSingleColumnCSV(t *testing.T) {
	text := []schema.Field{field("s", schema.String)}
	for _, c := range []struct{ got, want string }{
		{encoded(t, "csv", text), "s\n"},
		{encoded(t, "csv", text, []any{nil}, []any{`\N`}, []any{"'@a"}, []any{"'a"}), "s\n\\N\n\"\\N\"\n\"''@a\"\n'a\n"},
		{encoded(t, "csv-raw", text, []any{"=1"}), "s\n=1\n"},
		{encoded(t, "csv", []schema.Field{field("n", schema.Int)}, []any{nil}), "n\n\"\"\n"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestTableRepeatsItsHeaderWhenAColumnWidens(t *testing.T) {
	values := make([][]any, 2001)
	column.Fill(values, []any{1})
	values[2000] = []any{123}
	want := "n\n-\n" + strings.Repeat("1\n", 2000) + "  n\n---\n123\n"
	if got := encoded(t, "table", []schema.Field{field("n", schema.Int)}, values...); got != want {
		t.Errorf("the output ends %q", got[len(got)-30:])
	}
}

func TestErrors(t *testing.T) {
	if _, err := encode.New("xml", io.Discard, sampleFields); !errors.Is(err, errs.Invalid) {
		t.Errorf("an unknown format gave %v", err)
	}
	reader, closed := io.Pipe()
	_ = reader.Close()
	for _, format := range formats {
		w, _ := encode.New(format, closed, sampleFields)
		if err := errors.Join(w.Write(batchOf(t, sampleFields, sampleRows...)), w.Close()); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}

func TestRowsDoNotAllocate(t *testing.T) {
	b := batchOf(t, sampleFields, sampleRows...)
	for _, format := range formats {
		w, _ := encode.New(format, io.Discard, sampleFields)
		if n := testing.AllocsPerRun(2000, func() { _ = w.Write(b) }); n > 0 {
			t.Errorf("%s: %v allocations for each batch", format, n)
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	batch := batchOf(b, sampleFields, sampleRows[0])
	for _, format := range formats {
		b.Run(format, func(b *testing.B) {
			w, _ := encode.New(format, io.Discard, sampleFields)
			for b.Loop() {
				if err := w.Write(batch); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
