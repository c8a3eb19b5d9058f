package debezium_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/linkedin/goavro/v2"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/debezium"
	"github.com/hudi-go/hudi/source/registry"
)

// avroEnvelope has the shape that Confluent's converter registers, whose decimals have 64 digits unless told otherwise.
func avroEnvelope(more string) string {
	return `{"type":"record","name":"Envelope","namespace":"shop.orders","fields":[
		{"name":"before","type":["null",{"type":"record","name":"Value","fields":[
			{"name":"id","type":"int"},
			{"name":"price","type":{"type":"bytes","scale":2,"precision":64,"logicalType":"decimal","connect.name":"org.apache.kafka.connect.data.Decimal"}},
			{"name":"at","type":[{"type":"long","connect.default":0,"connect.name":"io.debezium.time.Timestamp"},"null"],"default":0}` + more + `]}],"default":null},
		{"name":"after","type":["null","Value"],"default":null},
		{"name":"source","type":{"type":"record","name":"Source","namespace":"io.debezium.connector.postgresql","fields":[
			{"name":"name","type":"string"},{"name":"lsn","type":["null","long"]}]}},
		{"name":"op","type":"string"},{"name":"ts_ms","type":["null","long"],"default":null}]}`
}

var avroVersions = []string{
	avroEnvelope(""),
	avroEnvelope(`,{"name":"net","type":{"type":"record","name":"VariableScaleDecimal","namespace":"io.debezium.data",
		"fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}],"connect.name":"io.debezium.data.VariableScaleDecimal"}},
		{"name":"gross","type":"io.debezium.data.VariableScaleDecimal"}`),
	`{"type":"record","name":"Flat","fields":[{"name":"id","type":"int"}]}`,
}

func serveSchemas(t testing.TB) (*srfake.Registry, *registry.Client) {
	fake := srfake.New()
	t.Cleanup(fake.Close)
	for i, text := range avroVersions {
		fake.SeedSchema("t-value", i+1, i+1, sr.Schema{Schema: text})
	}
	return fake, testkit.Must(registry.New(fake.URL()))
}

// framed encodes an event of one of avroVersions, whose row is in Avro's JSON.
func framed(id byte, op, image, row string) string {
	codec := testkit.Must(goavro.NewCodec(strings.ReplaceAll(avroVersions[id-1], `"logicalType":"decimal",`, "")))
	native, _, err := codec.NativeFromTextual([]byte(`{"` + image + `":{"shop.orders.Value":` + row + `},"op":"` + op + `",
		"source":{"name":"shop","lsn":{"long":40}},"ts_ms":{"long":7}}`))
	return string(testkit.Must(codec.BinaryFromNative([]byte{0, 0, 0, 0, id}, testkit.Must(native, err))))
}

var (
	avroCreate = framed(1, "c", "after", `{"id":1,"price":"\u000f\u0096","at":{"long":1500}}`)
	avroDelete = framed(2, "d", "before", `{"id":1,"price":"\u0000","at":null,"net":{"scale":1,"value":"\u00ff"},"gross":{"scale":0,"value":"\u0002"}}`)
)

func TestAvro(t *testing.T) {
	fake, client := serveSchemas(t)
	decode(t, &debezium.Decoder{Registry: client}, source.Request{}, avroCreate, avroDelete, "").expect(t,
		"1 39.90 1970-01-01T00:00:01.5Z null null false", "1 0.00 null -0.100000000000000000 2.000000000000000000 true")

	subject := testkit.Must(schema.ParseAvro(strings.ReplaceAll(avroVersions[0], `"precision":64`, `"precision":10`)))
	o := decode(t, &debezium.Decoder{Registry: client, Database: debezium.Postgres}, source.Request{Schema: subject}, avroCreate)
	if o.expect(t, "c 7 shop null null null 40 null 1 39.90 1970-01-01T00:00:01.5Z"); o.retries != 0 {
		t.Errorf("the declared envelope took %d retries", o.retries)
	}

	for text, want := range map[string]string{
		avroCreate[:9]: "ends inside", avroCreate + "x": "1 bytes follow", "\x00\x00\x00\x00\x03\x02": "not the schema of a change event",
		"\x00\x00\x00\x00\x09": registry.ErrNoSchema.Error(), framed(1, "t", "after", `{"id":1,"price":"a"}`): "truncated",
	} {
		o := decode(t, &debezium.Decoder{Registry: client}, source.Request{}, text, avroCreate)
		if len(o.rows) != 1 || len(o.bad) != 1 || !strings.Contains(o.bad[0], want) {
			t.Errorf("got %q and bad %q, want %q", o.rows, o.bad, want)
		}
	}

	fake.Close()
	if _, err := try(t, &debezium.Decoder{Registry: client}, source.Request{}, "\x00\x00\x00\x00\x0a"); !errors.Is(err, source.ErrUnavailable) {
		t.Errorf("without a registry, got %v", err)
	}
}
