package schema_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/linkedin/goavro/v2"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
)

func record(fields string) string { return `{"type":"record","name":"r","fields":[` + fields + `]}` }

func TestAvroRoundTrip(t *testing.T) {
	for seed := range 200 {
		s := schema.New(testkit.RandomFields(rand.New(rand.NewPCG(uint64(seed), 0)), 4, 3)...)
		text := s.Avro("my-table")
		if _, err := goavro.NewCodec(text); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if parsed, err := schema.ParseAvro(text); err != nil || !parsed.Row().Equal(s.Row()) {
			t.Fatalf("%s: got %v, %v", text, parsed, err)
		}
	}
}

func TestEvolvingKeepsAvroNames(t *testing.T) {
	old := testkit.Must(schema.ParseAvro(`{"type":"record","name":"com.shop.Order","fields":[
		{"name":"from","type":{"type":"record","name":"Address","fields":[{"name":"zip","type":"int"}]}},
		{"name":"to","type":["Address","null"]}, {"name":"note","type":["string","null"],"default":"none"}]}`))
	evolved := testkit.Must(old.Evolve(schema.Of[struct{ Added *bool }]()))
	want := `{"type":"record","name":"Order","namespace":"com.shop","fields":[` +
		`{"name":"from","type":{"type":"record","name":"Address","namespace":"com.shop","fields":[{"name":"zip","type":"int"}]}},` +
		`{"name":"to","type":["null","com.shop.Address"],"default":null},{"name":"note","type":["string","null"],"default":"none"},` +
		`{"name":"Added","type":["null","boolean"],"default":null}]}`
	if got := evolved.Avro("orders"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestBadAvroSchemasAreRefused(t *testing.T) {
	doubling := `{"name":"f0","type":{"type":"record","name":"t0","fields":[{"name":"a","type":"int"}]}}`
	for i := 1; i < 40; i++ {
		doubling += fmt.Sprintf(`,{"name":"f%d","type":{"type":"record","name":"t%[1]d","fields":[{"name":"a","type":"t%d"},{"name":"b","type":"t%[2]d"}]}}`, i, i-1)
	}
	for text, want := range map[string]string{
		`"int"`: "not a record", `{`: "JSON", record(""): "no fields", record(doubling): "more than",
		record(`{"name":"a","type":["int","string"]}`):                                        "unions",
		record(`{"name":"next","type":["null","r"]}`):                                         "contains itself",
		record(`{"name":"a b","type":"int"}`):                                                 `"a b"`,
		record(`{"name":"a","type":"int"},{"name":"A","type":"int"}`):                         "twice",
		record(`{"name":"a","type":{"type":"bytes","logicalType":"decimal","precision":39}}`): "precision",
	} {
		if _, err := schema.ParseAvro(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want it to mention %q", text, err, want)
		}
	}
}

func TestPromotions(t *testing.T) {
	of := func(kind schema.Kind) *schema.Schema {
		return schema.New(schema.Field{Name: "f", Type: &schema.Type{Kind: schema.List, Elem: &schema.Type{Kind: kind}}})
	}
	for _, c := range []struct{ from, to, evolved, extended schema.Kind }{
		{schema.Int, schema.Long, schema.Long, schema.Long},
		{schema.Float, schema.Double, schema.Double, schema.Double},
		{schema.Long, schema.Int, schema.Long, schema.Long},
		{schema.Long, schema.Double, schema.Double, schema.Long},
		{schema.Int, schema.String, schema.String, schema.Int},
		{schema.Bytes, schema.String, schema.String, schema.Bytes},
		{schema.Date, schema.String, 0, schema.Date},
		{schema.Boolean, schema.Int, 0, schema.Boolean},
	} {
		evolved, err := of(c.from).Evolve(of(c.to))
		if (err != nil) != (c.evolved == 0) || err == nil && !evolved.Row().Equal(of(c.evolved).Row()) {
			t.Errorf("evolving %v to %v gave %v, %v", c.from, c.to, evolved, err)
		}
		if extended := testkit.Must(of(c.from).Extend(of(c.to))); !extended.Row().Equal(of(c.extended).Row()) {
			t.Errorf("extending %v by %v gave %v", c.from, c.to, extended)
		}
	}
}

func FuzzParseAvro(f *testing.F) {
	f.Add(schema.New(testkit.RandomFields(rand.New(rand.NewPCG(1, 0)), 6, 2)...).Avro("t"))
	f.Add(record(`{"name":"a","type":{"type":"enum","name":"e","symbols":["A"]},"default":"A"},{"name":"b","type":["null","e"]}`))
	f.Fuzz(func(t *testing.T, text string) {
		s, err := schema.ParseAvro(text)
		if err != nil {
			return
		}
		s.Arrow()
		if again, err := schema.ParseAvro(s.With(s.Fields()...).Avro("t")); err != nil || !again.Row().Equal(s.Row()) {
			t.Errorf("written anew it is %v, %v", again, err)
		}
	})
}
