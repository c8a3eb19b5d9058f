package format_test

import (
	"errors"
	"testing"

	"github.com/linkedin/goavro/v2"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/format"
	"github.com/hudi-go/hudi/source/registry"
)

// encode writes a record, given in Avro's JSON, with another implementation than ours.
func encode(fields, value string) string {
	codec := testkit.Must(goavro.NewCodec(record(fields)))
	native, _, err := codec.NativeFromTextual([]byte(value))
	return string(testkit.Must(codec.BinaryFromNative(nil, testkit.Must(native, err))))
}

// serve registers records under the ids from 1 on.
func serve(t *testing.T, versions ...string) (_ *registry.Client, frame func(id int, value string) string) {
	fake := srfake.New()
	t.Cleanup(fake.Close)
	for i, fields := range versions {
		fake.SeedSchema("t-value", i+1, i+1, sr.Schema{Schema: record(fields)})
	}
	return testkit.Must(registry.New(fake.URL())), func(id int, value string) string {
		return string([]byte{0, 0, 0, 0, byte(id)}) + encode(versions[id-1], value)
	}
}

func TestWriterSchemasResolveToTheDeclaredOne(t *testing.T) {
	place := func(fields string) string {
		return `{"name":"at","type":{"type":"array","items":{"type":"record","name":"p","fields":[` + fields + `]}}}`
	}
	current := `{"name":"id","type":"int"},{"name":"state","type":"string","default":"new"},` + place(`{"name":"x","type":"double"},{"name":"z","type":"int","default":9}`)
	client, frame := serve(t, place(`{"name":"y","type":"int"},{"name":"x","type":"int"}`)+`,{"name":"old","type":"string"},{"name":"id","type":"long"}`,
		current, `{"name":"state","type":"string"}`)
	whole := frame(2, `{"id":2,"state":"paid","at":[{"x":0.5,"z":1}]}`)
	expect(t, decode(t, &format.Avro{Registry: client}, source.Request{Schema: parse(current)},
		frame(1, `{"id":1,"old":"o","at":[{"x":3,"y":4}]}`), whole[:len(whole)-3], whole, tombstone, frame(1, `{"id":5000000000,"old":"o","at":[]}`),
		frame(1, `{"id":3,"old":"o","at":[]}`), frame(3, `{"state":"s"}`), "\x00\x00\x00\x00\x09", `{"id":1}`, "\x02\x00", whole+"x"),
		"0: 1 new [map[x:3 z:9]]", "2: 2 paid [map[x:0.5 z:1]]", "5: 3 new []",
		"1! ends inside", `4! field "id"`, `6! field "id": it is absent`, "7! schema 9", "8! JsonKafkaSource", "9! remove schema.registry.url", "10! 1 bytes follow")
}

func TestTheSchemaIsLearntFromTheMessages(t *testing.T) {
	client, frame := serve(t, `{"name":"id","type":"int"},{"name":"old","type":"string"}`, `{"name":"id","type":"long"},{"name":"note","type":"string"}`, `{"name":"id","type":"boolean"}`)
	d, first, second := &format.Avro{Registry: client}, frame(1, `{"id":1,"old":"o"}`), frame(2, `{"id":5000000000,"note":"n"}`)
	expect(t, decode(t, d, source.Request{}, first), "0: 1 o")
	expect(t, decode(t, d, source.Request{}, second, first, frame(3, `{"id":true}`)), "0: 5000000000 <nil> n", "1: 1 o <nil>", "2! cannot become")

	settled := testkit.Must(d.Prepare(t.Context(), source.Request{}))
	if _, err := settled.Decode(messages(first, second)); err != nil {
		t.Errorf("schemas that have been seen give %v", err)
	}
	for i, f := range settled.Schema.Fields() {
		if f.Type.Nullable != (i > 0) {
			t.Errorf("%s has nullability %v", f.Name, f.Type.Nullable)
		}
	}
}

func TestARegistryThatIsDownIsNotTheMessagesFault(t *testing.T) {
	fake := srfake.New()
	fake.Close()
	d := testkit.Must((&format.Avro{Registry: testkit.Must(registry.New(fake.URL()))}).Prepare(t.Context(), source.Request{Schema: notes}))
	if _, err := d.Decode(messages("\x00\x00\x00\x00\x01\x02")); !errors.Is(err, source.ErrUnavailable) {
		t.Error(err)
	}
}

func TestBareAvro(t *testing.T) {
	const fields = `{"name":"id","type":"long"},{"name":"note","type":["string","null"]}`
	zero := encode(fields, `{"id":0,"note":{"string":"starts with a zero byte"}}`)
	expect(t, decode(t, &format.Avro{}, source.Request{Schema: parse(fields)}, "\x00\x00\x00\x00\x01"+zero, zero, tombstone, `{"id":1}`, encode(fields, `{"id":4,"note":null}`)),
		"1: 0 starts with a zero byte", "4: 4 <nil>", "0! set schema.registry.url", "3! JsonKafkaSource")
	if _, err := new(format.Avro).Prepare(t.Context(), source.Request{Fallback: notes}); err == nil {
		t.Error("bare records are read with the table's schema, which need not be their writer's")
	}
}
