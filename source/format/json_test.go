package format_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/format"
)

var orders = parse(`{"name":"id","type":"long"},
	{"name":"price","type":["null",{"type":"bytes","logicalType":"decimal","precision":10,"scale":2}]},
	{"name":"state","type":"string","default":"new"}`)

func TestJSON(t *testing.T) {
	expect(t, decode(t, &format.JSON{}, source.Request{Schema: orders, Fallback: notes},
		`{"id":9007199254740993,"price":39.90,"state":"paid"}`, `{"price":1}`, tombstone, `{"id":"x"}`, `{"id":2}`, "\x00\x00\x00\x00\x01\x02", ``),
		"0: 9007199254740993 39.90 paid", "4: 2 <nil> new", `1! field "id": it is absent`, `3! field "id"`, "5! AvroKafkaSource", "6! JSON")
}

func TestJSONTakesTheTablesSchemaOrFails(t *testing.T) {
	expect(t, decode(t, &format.JSON{}, source.Request{Fallback: notes}, `{"id":1,"note":"a"}`), "0: 1 a <nil>")
	if _, err := new(format.JSON).Prepare(t.Context(), source.Request{}); err == nil || !strings.Contains(err.Error(), "schema.file") {
		t.Error(err)
	}
}

func TestAnUnknownFieldGetsOneWarning(t *testing.T) {
	var log strings.Builder
	d := &format.JSON{Logger: slog.New(slog.NewTextHandler(&log, nil))}
	r := source.Request{Schema: parse(`{"name":"items","type":{"type":"array","items":{"type":"record","name":"item","fields":[{"name":"n","type":"int"}]}}}`)}
	for range 2 {
		expect(t, decode(t, d, r, `{"extra":{"a":[1]},"items":[{"n":1,"colour":"red"},{"colour":"blue","n":2}]}`), "0: [map[n:1] map[n:2]]")
	}
	if text := log.String(); strings.Count(text, "\n") != 2 || !strings.Contains(text, "field=extra\n") || !strings.Contains(text, "field=items.colour\n") {
		t.Error(text)
	}
}

func BenchmarkJSON(b *testing.B) {
	s := parse(`{"name":"id","type":"long"},{"name":"customer","type":"string"},{"name":"city","type":["null","string"]},{"name":"amount","type":"double"},
		{"name":"quantity","type":"int"},{"name":"ts","type":"long"},{"name":"state","type":"string","default":"new"}`)
	for name, last := range map[string]string{"whole": `,"state":"paid"`, "default": ""} {
		values := make([]string, 10_000)
		for i := range values {
			values[i] = fmt.Sprintf(`{"id":%d,"customer":"customer-%07d","city":"Lisbon","amount":%d.25,"quantity":3,"ts":1700000000000%s}`, i, i, i, last)
		}
		all, decoding := messages(values...), testkit.Must(new(format.JSON).Prepare(b.Context(), source.Request{Schema: s}))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if batch := testkit.Must(decoding.Decode(all)); len(batch.Bad) > 0 {
					b.Fatal(batch.Bad[0].Err)
				}
			}
			b.ReportMetric(float64(b.N*len(all))/b.Elapsed().Seconds(), "messages/s")
		})
	}
}
