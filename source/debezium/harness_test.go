package debezium_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/debezium"
)

// outcome is what a round made of some messages.
type outcome struct {
	schema  *schema.Schema
	rows    []string // the values of each, as JSON
	offsets []string
	bad     []string
	retries int
}

// messages makes one of each "value" or "key\tvalue". An empty value is a tombstone.
func messages(texts ...string) (all []source.Message) {
	for i, text := range texts {
		m := source.Message{Topic: "t", Offset: int64(i), Value: []byte(text)}
		if key, value, keyed := strings.Cut(text, "\t"); keyed && key != "" && key[0] == '{' {
			m.Key, m.Value = []byte(key), []byte(value)
		}
		all = append(all, m)
	}
	return all
}

// try decodes as the streamer does, asking again while the schema changes.
func try(t testing.TB, d *debezium.Decoder, req source.Request, texts ...string) (o outcome, _ error) {
	for ; o.retries < 3; o.retries++ {
		decoding, err := d.Prepare(t.Context(), req)
		if err != nil {
			return o, err
		}
		batch, err := decoding.Decode(messages(texts...))
		if errors.Is(err, source.ErrSchemaChanged) {
			continue
		}
		for _, bad := range batch.Bad {
			o.bad = append(o.bad, bad.Place+": "+bad.Err.Error())
		}
		if o.schema = decoding.Schema; batch.Rows == nil {
			return o, err
		}
		b, _, err := rows.FromArrow(batch.Rows, 0, int(batch.Rows.NumRows()))
		for row := 0; err == nil && row < b.Len; row++ {
			var values []string
			for _, v := range b.Cols {
				switch {
				case v.IsNull(row):
					values = append(values, "null")
				case v.Type.Nested():
					text, _ := json.Marshal(rows.Value(v, row)) // empty for a NaN
					values = append(values, string(text))
				default:
					values = append(values, string(v.Text(nil, row)))
				}
			}
			o.rows = append(o.rows, strings.Join(values, " "))
			o.offsets = append(o.offsets, strings.TrimPrefix(batch.Origin(row).Place, "t partition 0 offset "))
		}
		return o, err
	}
	t.Fatal("the schema does not settle")
	return o, nil
}

func decode(t *testing.T, d *debezium.Decoder, req source.Request, texts ...string) outcome {
	t.Helper()
	o, err := try(t, d, req, texts...)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func (o outcome) expect(t *testing.T, want ...string) {
	t.Helper()
	if got := strings.Join(o.rows, "\n"); got != strings.Join(want, "\n") || o.bad != nil {
		t.Errorf("got\n%s\nwant\n%s\nbad: %q", got, strings.Join(want, "\n"), o.bad)
	}
}

// expectValue checks a round of one row with one column: its value, or after a ! a part of why it is bad.
func (o outcome) expectValue(t *testing.T, want string) {
	t.Helper()
	if reason, bad := strings.CutPrefix(want, "!"); !bad {
		o.expect(t, want+" false")
	} else if len(o.bad) != 1 || o.rows != nil || !strings.Contains(o.bad[0], reason) {
		t.Errorf("got %q and bad %q, want a bad record with %q", o.rows, o.bad, reason)
	}
}

func avroSchema(fields string) *schema.Schema {
	return testkit.Must(schema.ParseAvro(`{"type":"record","name":"r","fields":[` + fields + `]}`))
}

// single is a schema of the one column v.
func single(avroType string) *schema.Schema {
	return avroSchema(`{"name":"v","type":["null",` + avroType + `]}`)
}

// enveloped wraps an event in the schema of rows that have the given Connect fields.
func enveloped(fields, event string) string {
	row := `{"type":"struct","optional":true,"fields":[` + fields + `],"field":`
	return `{"schema":{"type":"struct","fields":[` + row + `"before"},` + row + `"after"},{"type":"string","field":"op"}]},"payload":` + event + `}`
}

func created(row string) string { return `{"before":null,"after":` + row + `,"op":"c","ts_ms":1}` }

const (
	money  = `{"type":"bytes","logicalType":"decimal","precision":10,"scale":2}`
	date   = `{"type":"int","logicalType":"date"}`
	micros = `{"type":"long","logicalType":"timestamp-micros"}`
	millis = `{"type":"long","logicalType":"timestamp-millis"}`
	clock  = `{"type":"long","logicalType":"time-micros"}`
)

var orders = avroSchema(`{"name":"id","type":"long"},{"name":"price","type":` + money + `},{"name":"day","type":` + date + `,"default":1}`)
