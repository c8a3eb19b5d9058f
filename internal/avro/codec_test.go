package avro_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/linkedin/goavro/v2"

	"github.com/hudi-go/hudi/internal/avro"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/rows"
)

// randomType is an Avro type with a maker of values, each as goavro takes it
// and as [rows.Value] gives it.
type randomType struct {
	json, branch string
	value        func() (native, want any)
}

type generator struct {
	*rand.Rand
	names   int
	records []randomType
}

func (g *generator) name() string {
	g.names++
	return fmt.Sprintf("n%d", g.names)
}

func (g *generator) long() int64 { return int64(g.Uint64()) >> g.IntN(64) }

func (g *generator) text() string { return strings.Repeat("é\x00z", g.IntN(30)) }

func same(json, branch string, value func() any) randomType {
	return randomType{json, branch, func() (any, any) { v := value(); return v, v }}
}

func (g *generator) scalar() randomType {
	name := g.name()
	primitive := func(name string, value func() any) randomType { return same(`"`+name+`"`, name, value) }
	logical := func(base, logical string, value func() any) randomType {
		return same(fmt.Sprintf(`{"type":%q,"logicalType":%q}`, base, logical), base+"."+logical, value)
	}
	decimal := func(unscaled int64) (any, any) {
		r := big.NewRat(unscaled, 100)
		return r, r.FloatString(2)
	}
	choices := []randomType{
		primitive("boolean", func() any { return g.IntN(2) == 0 }),
		primitive("int", func() any { return int32(g.long()) }),
		primitive("long", func() any { return g.long() }),
		primitive("float", func() any { return g.Float32() }),
		primitive("double", func() any { return g.NormFloat64() }),
		primitive("string", func() any { return g.text() }),
		primitive("bytes", func() any { return []byte(g.text()) }),
		same(`{"type":"fixed","size":3,"name":"`+name+`"}`, name, func() any { return []byte{1, byte(g.long()), 3} }),
		same(`{"type":"enum","symbols":["A","B"],"name":"`+name+`"}`, name, func() any { return []string{"A", "B"}[g.IntN(2)] }),
		logical("int", "date", func() any { return time.Unix(86400*(g.Int64N(40000)-20000), 0).UTC() }),
		logical("int", "time-millis", func() any { return time.Duration(g.IntN(86400e3)) * time.Millisecond }),
		logical("long", "timestamp-micros", func() any { return time.UnixMicro(g.Int64N(1e15)).UTC() }),
		{`{"type":"bytes","logicalType":"decimal","precision":30,"scale":2}`, "bytes.decimal", func() (any, any) { return decimal(g.long()) }},
		// goavro cannot pad a decimal, so these values fill all eight bytes.
		{`{"type":"fixed","name":"` + name + `","size":8,"logicalType":"decimal","precision":18,"scale":2}`, name, func() (any, any) {
			return decimal((1e17 + g.Int64N(8e17)) * (1 - 2*g.Int64N(2)))
		}},
	}
	return choices[g.IntN(len(choices))]
}

func (g *generator) record(depth int) randomType {
	name, fields := g.name(), make([]randomType, 1+g.IntN(5))
	texts := make([]string, len(fields))
	for i := range fields {
		fields[i] = g.field(depth + 1)
		texts[i] = fmt.Sprintf(`{"name":"f%d","type":%s}`, i, fields[i].json)
	}
	value := func() (any, any) { return members(fields) }
	g.records = append(g.records, randomType{`"` + name + `"`, name, value})
	return randomType{fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(texts, ",")), name, value}
}

func members(types []randomType) (native, want map[string]any) {
	native, want = map[string]any{}, map[string]any{}
	for i, t := range types {
		key := fmt.Sprintf("f%d", i)
		native[key], want[key] = t.value()
	}
	return native, want
}

func (g *generator) plain(depth int) randomType {
	switch choice := g.IntN(8); {
	case depth > 3 || choice > 3:
		return g.scalar()
	case choice == 0:
		elem := g.field(depth + 1)
		return randomType{`{"type":"array","items":` + elem.json + `}`, "array", func() (any, any) {
			n := g.IntN(4)
			native, want := make([]any, n), make([]any, n)
			for i := range n {
				native[i], want[i] = elem.value()
			}
			return native, want
		}}
	case choice == 1:
		elem := g.field(depth + 1)
		return randomType{`{"type":"map","values":` + elem.json + `}`, "map", func() (any, any) {
			return members([]randomType{elem, elem, elem}[:g.IntN(4)])
		}}
	case choice == 2 && len(g.records) > 0:
		return g.records[g.IntN(len(g.records))]
	default:
		return g.record(depth)
	}
}

func (g *generator) field(depth int) randomType {
	t := g.plain(depth)
	form := []string{"", `["null",%s]`, `[%s, "null"]`, `[%s]`}[g.IntN(4)]
	if form == "" {
		return t
	}
	return randomType{json: fmt.Sprintf(form, t.json), value: func() (any, any) {
		if strings.Contains(form, "null") && g.IntN(3) == 0 {
			return nil, nil
		}
		native, want := t.value()
		return goavro.Union(t.branch, native), want
	}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAgreesWithGoavro(t *testing.T) {
	for seed := range uint64(300) {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		record := g.record(0)
		oracle, codec := must(goavro.NewCodec(record.json)), must(avro.NewCodec(record.json))
		fields := codec.Schema().Fields()
		batch, skipped := column.NewBatch(fields), &column.Batch{Cols: make([]*column.Vector, len(fields))}
		for row := range 10 {
			native, want := record.value()
			data := must(oracle.BinaryFromNative(nil, native))
			for _, dst := range []*column.Batch{batch, skipped} {
				if rest, err := codec.Decode(dst, append(data, 7)); err != nil || !bytes.Equal(rest, []byte{7}) || dst.Len != row+1 {
					t.Fatalf("seed %d: Decode left %v, %v", seed, rest, err)
				}
			}
			if got := rows.Value(&column.Vector{Type: codec.Schema().Row(), Children: batch.Cols}, row); !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d: decoded %v, want %v", seed, got, want)
			}
			if encoded := must(codec.Append(nil, batch, row)); !bytes.Equal(encoded, data) {
				t.Fatalf("seed %d: encoded %x, want %x", seed, encoded, data)
			}
			if _, err := codec.Decode(column.NewBatch(fields), data[:g.IntN(len(data))]); !errors.Is(err, errs.Corrupt) {
				t.Fatalf("seed %d: a truncated record gave %v", seed, err)
			}
		}
	}
}

func oneField(typeJSON string) string {
	return `{"type":"record","name":"r","fields":[{"name":"f","type":` + typeJSON + `}]}`
}

func TestBlocksWithSizes(t *testing.T) {
	codec := must(avro.NewCodec(oneField(`{"type":"array","items":"int"}`)))
	data := []byte{3, 4, 2, 4, 2, 6, 0} // two elements in two bytes, then one
	batch := column.NewBatch(codec.Schema().Fields())
	for _, dst := range []*column.Batch{batch, {Cols: []*column.Vector{nil}}} {
		if rest, err := codec.Decode(dst, data); err != nil || len(rest) != 0 {
			t.Fatalf("Decode left %v, %v", rest, err)
		}
	}
	if got := fmt.Sprint(rows.Value(batch.Cols[0], 0)); got != "[1 2 3]" {
		t.Errorf("got %s", got)
	}
}

func TestCorruptValues(t *testing.T) {
	huge := []byte{0xfe, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f}
	for typeJSON, data := range map[string][]byte{
		`"boolean"`:                      {2},
		`"int"`:                          huge,
		`"long"`:                         bytes.Repeat([]byte{0xff}, 11),
		`"string"`:                       huge,
		`"bytes"`:                        {1},
		`["null","int"]`:                 {4, 0},
		`["int"]`:                        {1, 0},
		`{"type":"array","items":"int"}`: huge,
		`{"type":"enum","name":"e","symbols":["A"]}`:                                   {2},
		`{"type":"array","items":["null",{"type":"fixed","name":"x","size":1000000}]}`: append([]byte{0x80, 0x40}, make([]byte, 4097)...),
	} {
		codec := must(avro.NewCodec(oneField(typeJSON)))
		if _, err := codec.Decode(column.NewBatch(codec.Schema().Fields()), data); !errors.Is(err, errs.Corrupt) {
			t.Errorf("%s: got %v", typeJSON, err)
		}
	}
}

func TestAppendRefusesWhatTheSchemaForbids(t *testing.T) {
	codec := must(avro.NewCodec(oneField(`{"type":"enum","name":"e","symbols":["A"]}`)))
	batch := column.NewBatch(codec.Schema().Fields())
	batch.Cols[0].PushBytes([]byte("B"))
	batch.Cols[0].AppendNulls(1)
	for row, want := range []string{`row 0, field "f": "B" is not a symbol`, `row 1, field "f": the value is null`} {
		if _, err := codec.Append(nil, batch, row); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for seed := range uint64(20) {
		record := (&generator{Rand: rand.New(rand.NewPCG(seed, 0))}).record(0)
		native, _ := record.value()
		f.Add(record.json, must(must(goavro.NewCodec(record.json)).BinaryFromNative(nil, native)))
	}
	f.Fuzz(func(t *testing.T, schemaJSON string, data []byte) {
		codec, err := avro.NewCodec(schemaJSON)
		if err != nil {
			return
		}
		batch := column.NewBatch(codec.Schema().Fields())
		checked, checkErr := codec.Check(data)
		rest, err := codec.Decode(batch, data)
		if err != nil {
			return
		}
		if checkErr != nil || len(checked) != len(rest) {
			t.Errorf("decoding leaves %d bytes, but checking %d and %v", len(rest), len(checked), checkErr)
		}
		first := must(codec.Append(nil, batch, 0))
		must(codec.Decode(batch, first))
		if second := must(codec.Append(nil, batch, 1)); !bytes.Equal(first, second) {
			t.Errorf("%x came back as %x", first, second)
		}
	})
}

func BenchmarkCodec(b *testing.B) {
	codec := must(avro.NewCodec(`{"type":"record","name":"r","fields":[{"name":"id","type":"long"},
		{"name":"name","type":["null","string"]},{"name":"price","type":["null","double"]},
		{"name":"tags","type":{"type":"array","items":"string"}}]}`))
	data := []byte("\x80\x89\x7a\x02\x16hello world\x02\x00\x00\x00\x00\x00\x00\xf8\x3f\x04\x02a\x02b\x00")
	batch := column.NewBatch(codec.Schema().Fields())
	b.Run("decode", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if batch.Len == rows.ChunkRows {
				batch = batch.Empty()
			}
			must(codec.Decode(batch, data))
		}
	})
	b.Run("append", func(b *testing.B) {
		b.ReportAllocs()
		must(codec.Decode(batch, data))
		var out []byte
		for b.Loop() {
			out = must(codec.Append(out[:0], batch, 0))
		}
	})
}
