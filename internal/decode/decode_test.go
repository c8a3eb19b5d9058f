package decode_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/decode"
	"github.com/hudi-go/hudi/internal/encode"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func file(name, content string) decode.File {
	return decode.File{Name: name, Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }}
}

func jsonOf(text string) decode.Source { return decode.JSON(file("a.jsonl", text)) }
func csvOf(text string) decode.Source  { return decode.CSV(file("a.csv", text), decode.CSVOptions{}) }

var table = must(schema.ParseAvro(`{"type":"record","name":"r","fields":[
	{"name":"id","type":"long"},
	{"name":"name","type":["null","string"]},
	{"name":"ok","type":["null","boolean"]},
	{"name":"x","type":["null","double"]},
	{"name":"unit_price","type":["null",{"type":"bytes","logicalType":"decimal","precision":24,"scale":2}]},
	{"name":"day","type":["null",{"type":"int","logicalType":"date"}]},
	{"name":"at","type":["null",{"type":"long","logicalType":"timestamp-micros"}]},
	{"name":"clock","type":["null",{"type":"int","logicalType":"time-millis"}]},
	{"name":"raw","type":["null","bytes"]},
	{"name":"tags","type":["null",{"type":"array","items":["null","string"]}]},
	{"name":"counts","type":["null",{"type":"map","values":"int"}]},
	{"name":"place","type":["null",{"type":"record","name":"p","fields":[
		{"name":"city","type":["null","string"]},{"name":"floor","type":"int","default":1}]}]}]}`))

var wantTable = rows.Want{Row: table.Row()}

func inputs(source rows.Source, want rows.Want) (all []*rows.Input, err error) {
	for chunk, err := range source.Chunks(context.Background(), want) {
		if err != nil {
			return nil, err
		}
		in, err := chunk()
		if err != nil {
			return nil, err
		}
		all = append(all, in)
	}
	return all, nil
}

// describe gives a line for each row, with the values that are not null.
func describe(fields []schema.Field, batches ...*rows.Input) string {
	var lines []string
	for _, in := range batches {
		for row := range in.Len {
			var values []string
			for i, v := range in.Cols {
				if v != nil && !v.IsNull(row) {
					values = append(values, fields[i].Name+"="+string(encode.AppendJSON(nil, v, row)))
				}
			}
			lines = append(lines, strings.Join(values, " "))
		}
	}
	return strings.Join(lines, "\n")
}

func expectRows(t *testing.T, source rows.Source, want rows.Want, lines string) {
	t.Helper()
	all, err := inputs(source, want)
	if got := describe(want.Row.Fields, all...); err != nil || got != lines {
		t.Errorf("got %.500s (%v), want %.500s", got, err, lines)
	}
}

func expectRowError(t *testing.T, source rows.Source, message string) {
	t.Helper()
	_, err := inputs(source, wantTable)
	if _, ok := errors.AsType[*errs.RowError](err); !ok || !strings.Contains(err.Error(), message) {
		t.Errorf("got %v, want a row error with %s", err, message)
	}
}

func randomRows(seed uint64, n int) *rows.Input {
	r := rand.New(rand.NewPCG(seed, 0))
	pieces := []string{"a", "é", `"`, ",", ";", "|", "\t", "\n", "\r", " ", "=", "-", "'", `\N`, "}\n{", `\ud800`, "NULL", "0", "\x00"}
	text := func() (s string) {
		for range r.IntN(4) {
			s += pieces[r.IntN(len(pieces))]
		}
		return s
	}
	in := &rows.Input{Batch: *column.NewBatch(table.Fields())}
	for ; in.Len < n; in.Len++ {
		for i, value := range []any{
			int64(r.Uint64()) >> r.IntN(64), text(), r.IntN(2) == 0,
			[]float64{0, 1.234, math.NaN(), math.Inf(-1), math.Float64frombits(r.Uint64() >> 2)}[r.IntN(5)],
			fmt.Sprintf("%d.5", int64(r.Uint64())), r.IntN(50000) - 9000, r.Int64N(1e16), r.IntN(86400e3), []byte("\xf8" + text())[r.IntN(2):],
			[]any{text(), nil}[:r.IntN(3)], map[string]any{text(): 1, text(): 2}, map[string]any{"city": text()},
		} {
			if i > 0 && r.IntN(4) == 0 {
				value = nil
			}
			if err := rows.AppendValue(in.Cols[i], value); err != nil {
				panic(err)
			}
		}
	}
	return in
}

func encoded(format string, fields []schema.Field, b *column.Batch) string {
	var out strings.Builder
	w := must(encode.New(format, &out, fields))
	if err := errors.Join(w.Write(b), w.Close()); err != nil {
		panic(err)
	}
	return out.String()
}

var readers = map[string]func(string) decode.Source{"jsonl": jsonOf, "csv": csvOf}

func TestOutputReadsBack(t *testing.T) {
	for seed := range uint64(50) {
		in := randomRows(seed, 20)
		for format, read := range readers {
			expectRows(t, read(encoded(format, table.Fields(), &in.Batch)), wantTable, describe(table.Fields(), in))
			for i := range in.Cols {
				fields, one := table.Fields()[i:i+1], &rows.Input{Batch: column.Batch{Len: in.Len, Cols: in.Cols[i : i+1]}}
				expectRows(t, read(encoded(format, fields, &one.Batch)), rows.Want{Row: schema.New(fields...).Row()}, describe(fields, one))
			}
		}
	}
}

func TestManyBlocks(t *testing.T) {
	const n = 40_000
	in := randomRows(1, n)
	lines, csv := encoded("jsonl", table.Fields(), &in.Batch), encoded("csv", table.Fields(), &in.Batch)
	lastCSV := len(strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(csv), "\n"))
	want := describe(table.Fields(), in)
	for _, c := range []struct {
		source      decode.Source
		want, where string
	}{
		{jsonOf(lines + `{"id":7}`), want, fmt.Sprint("a.jsonl line ", n+1)},
		{jsonOf(strings.ReplaceAll(lines, "}\n", "\r\n}\r\n") + `{"id":7}`), want, fmt.Sprint("a.jsonl line ", 2*n+1)},
		{jsonOf("[" + strings.ReplaceAll(lines, "\n", ",") + `{"id":7}]`), want, "a.jsonl line 1"},
		{csvOf(csv + "7,,,,,,,,,,,"), want, fmt.Sprint("a.csv line ", lastCSV)},
	} {
		all := must(inputs(c.source, wantTable))
		last := all[len(all)-1]
		if where := last.Where(last.Len - 1); len(all) < 2 || where != c.where || describe(table.Fields(), all...) != c.want+"\nid=7" {
			t.Errorf("%d chunks that end at %s differ from the rows that end at %s", len(all), where, c.where)
		}
	}
}

func TestEncodingsAndCompression(t *testing.T) {
	const text = "id,name\n1,é\n"
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	must(io.WriteString(w, text))
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	for _, f := range []decode.File{
		file("a.csv.gz", zipped.String()),
		file("a.csv", "\ufeff"+text),
		file("a.csv", must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))),
	} {
		expectRows(t, decode.CSV(f, decode.CSVOptions{}), wantTable, `id=1 name="é"`)
	}
	cutShort := decode.CSV(file("a.csv.gz", zipped.String()[:zipped.Len()-4]), decode.CSVOptions{})
	if _, err := inputs(cutShort, wantTable); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a truncated file gave %v", err)
	}
}

func TestRecordSizeLimit(t *testing.T) {
	expectRowError(t, csvOf("id,name\n1,a\n2,\""+strings.Repeat("a", decode.MaxRecordSize)), "line 3: the record is over 64 MiB")
}

type closer struct {
	io.Reader
	closed bool
}

func (c *closer) Close() error {
	c.closed = true
	return nil
}

func TestFailuresReachTheCaller(t *testing.T) {
	failure := errors.New("the disk failed")
	for _, open := range []func(decode.File) decode.Source{decode.JSON, decode.Avro} {
		r := &closer{Reader: iotest.ErrReader(failure)}
		source := open(decode.File{Name: "a", Open: func() (io.ReadCloser, error) { return r, nil }})
		if _, err := inputs(source, wantTable); !errors.Is(err, failure) || errors.Is(err, errs.Corrupt) || !r.closed {
			t.Errorf("got %v, closed: %v", err, r.closed)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := jsonOf(`{"a":1}`).Schema(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled context gave %v", err)
	}
}

// checkRows requires well-formed rows or an error, whatever the input.
func checkRows(t *testing.T, source decode.Source) {
	wants := []rows.Want{{Row: table.Row(), IgnoreOthers: true}}
	if s, err := source.Schema(t.Context()); err == nil {
		wants = append(wants, rows.Want{Row: s.Row()})
	}
	for _, want := range wants {
		all, err := inputs(source, want)
		if err != nil && want.Row != table.Row() && strings.Contains(err.Error(), "does not fit") {
			t.Errorf("the inferred schema %v is wrong: %v", want.Row, err)
		}
		describe(want.Row.Fields, all...)
		for _, in := range all {
			for _, v := range in.Cols {
				if v != nil && v.Len != in.Len {
					t.Errorf("a column has %d of %d rows", v.Len, in.Len)
				}
			}
		}
	}
}

func BenchmarkText(b *testing.B) {
	const n = 100_000
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, `{"id":%d,"name":"customer number %d","ok":true,"x":%d.25,"unit_price":"1234.50","day":"2024-01-31",`+
			`"at":"2024-01-31T10:11:12.345Z","city":"San Francisco","status":"shipped","qty":%d}`+"\n", 1e9+i, i, i, i%100)
	}
	plain := must(jsonOf(lines.String()).Schema(b.Context())) // with strings for the decimal and the times
	fields := append(table.Fields()[:7:7], plain.Fields()[7:]...)
	want := rows.Want{Row: schema.New(fields...).Row()}
	var spans []column.Span
	for _, in := range must(inputs(jsonOf(lines.String()), want)) {
		spans = append(spans, in.All())
	}
	for format, read := range readers {
		source := read(encoded(format, fields, column.Concat(spans)))
		for name, run := range map[string]func(){
			"typed": func() { must(inputs(source, want)) },
			"plain": func() { must(inputs(source, rows.Want{Row: plain.Row()})) },
			"infer": func() { must(source.Schema(b.Context())) },
		} {
			b.Run(format+"/"+name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					run()
				}
				b.ReportMetric(float64(n*b.N)/b.Elapsed().Seconds(), "rows/s")
			})
		}
	}
}
