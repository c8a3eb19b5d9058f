package debezium_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/debezium"
)

// FuzzDecode checks that a message is rows or a bad record, never both, and leaves nothing behind for the next.
func FuzzDecode(f *testing.F) {
	_, client := serveSchemas(f)
	declared := avroSchema(`{"name":"id","type":"long"},{"name":"price","type":` + money + `},{"name":"at","type":` + micros + `},{"name":"clock","type":` + clock + `},
		{"name":"days","type":{"type":"array","items":` + date + `}},{"name":"tags","type":{"type":"map","values":"boolean"}},{"name":"text","type":"string"},
		{"name":"net","type":{"type":"record","name":"n","fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}]}}`)
	const row = `{"id":1,"price":"D5Y=","at":1709287200125,"clock":36000000001,"days":[1],"tags":{"a":true},"text":["x"],"net":{"scale":1,"value":"AY8="}}`
	const event = `{"before":{"id":2},"after":` + row + `,"op":"u","ts_ms":1,"source":{"lsn":1,"file":"b.1","pos":4}}`
	const fields = `{"type":"int32","field":"id"},{"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"},"field":"price"},
		{"type":"int64","name":"io.debezium.time.Timestamp","field":"at"},{"type":"array","items":{"type":"int32","name":"io.debezium.time.Date"},"field":"days"},
		{"type":"map","keys":{"type":"string"},"values":{"type":"boolean"},"field":"tags"},{"type":"array","items":{"type":"string"},"field":"text"},
		{"type":"struct","name":"io.debezium.data.VariableScaleDecimal","fields":[{"type":"int32","field":"scale"},{"type":"bytes","field":"value"}],"field":"net"}`
	for setup := range uint8(9) {
		for _, text := range []string{event, `{"id":1}` + "\t" + event, enveloped(fields, event), avroCreate, avroDelete} {
			f.Add(setup, text)
		}
	}
	f.Fuzz(func(t *testing.T, setup uint8, text string) {
		if len(text) > 4 && text[0] == 0 {
			text = "\x00\x00\x00\x00" + string(2-text[4]%2) + text[5:] // any other id costs a request
		}
		d := &debezium.Decoder{Registry: client, Database: []debezium.Database{"", debezium.Postgres, debezium.MySQL}[setup%3]}
		req := []source.Request{{Schema: declared}, {Fallback: declared}, {}}[setup/3%3]
		o, err := try(t, d, req, text, text)
		if err != nil && (req.Schema != nil || req.Fallback != nil || !errors.Is(err, errs.Invalid)) {
			t.Fatal(err)
		}
		if half := len(o.rows) / 2; !slices.Equal(o.rows[:half], o.rows[half:]) || len(o.bad) == 1 || half > 0 && o.bad != nil {
			t.Fatalf("got %q and bad %q", o.rows, o.bad)
		}
	})
}
