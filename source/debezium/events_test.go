package debezium_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/debezium"
)

func TestOperations(t *testing.T) {
	var log bytes.Buffer
	o := decode(t, &debezium.Decoder{Logger: slog.New(slog.NewTextHandler(&log, nil))}, source.Request{Schema: orders},
		`{"op":"r","after":{"id":9007199254740993,"price":39.90,"day":0,"extra":1}}`,
		created(`{"id":2,"price":"D5Y=","extra":2}`),
		`{"before":{"id":2,"price":1},"after":{"id":2,"price":"1.50","day":null},"op":"u"}`,
		`{"before":{"id":2,"day":null},"after":null,"op":"d"}`,
		``, `null`, `{"schema":null,"payload":null}`,
		`{"id":3}`+"\t"+`{"before":null,"op":"d"}`,
		`{"schema":{},"payload":{"id":4}}`+"\t"+`{"op":"d"}`,
	)
	o.expect(t, "9007199254740993 39.90 1970-01-01 false", "2 39.90 1970-01-02 false", "2 1.50 null false", "2 null null true",
		"3 null 1970-01-02 true", "4 null 1970-01-02 true")
	if got := strings.Join(o.offsets, ""); got != "012378" {
		t.Errorf("the rows come from the offsets %s", got)
	}
	if strings.Count(log.String(), "field=extra") != 1 {
		t.Errorf("want one warning, got %s", &log)
	}
}

func TestAnUpdateOfTheKeyIsADeleteAndAnInsert(t *testing.T) {
	const moves = `{"before":{"id":1,"price":1},"after":{"id":2,"price":1},"op":"u"}`
	const stays = `{"before":{"id":2,"price":1},"after":{"id":2,"price":2},"op":"u"}`
	const unknown = `{"before":{"id":null},"after":{"id":2,"price":3},"op":"u"}`
	want := []string{"1 1.00 1970-01-02 true", "2 1.00 1970-01-02 false", "2 2.00 1970-01-02 false", "2 3.00 1970-01-02 false"}
	req, key := source.Request{Fallback: orders}, `{"id":2}`+"\t"
	decode(t, &debezium.Decoder{Key: []string{"id"}}, req, moves, stays, unknown).expect(t, want...)
	decode(t, &debezium.Decoder{}, req, key+moves, key+stays, key+unknown).expect(t, want...)
}

func TestANewKeyHasNoValueToKeep(t *testing.T) {
	const placeholder = "__debezium_unavailable_value"
	for op, want := range map[string]string{"u": placeholder, "c": "!REPLICA IDENTITY FULL"} {
		decode(t, &debezium.Decoder{}, source.Request{Schema: single(`"string"`)}, `{"op":"`+op+`","after":{"v":"`+placeholder+`"}}`).expectValue(t, want)
	}
}

func TestThePlaceholderIsKnownInEachEncoding(t *testing.T) {
	const placeholder = "__debezium_unavailable_value"
	inBase64, inStruct := base64.StdEncoding.EncodeToString([]byte(placeholder)), `{"type":"record","name":"s","fields":[{"name":"a","type":"string"}]}`
	for _, c := range [][3]string{
		{`"string"`, `"` + inBase64 + `"`, placeholder},
		{`"string"`, `"` + hex.EncodeToString([]byte(placeholder)) + `"`, placeholder},
		{`"string"`, fmt.Sprintf("%q", fmt.Sprintf("{%q:%[1]q}", placeholder)), placeholder},
		{`"string"`, `["` + placeholder + `"]`, placeholder},
		{`"bytes"`, `"` + inBase64 + `"`, inBase64},
		{`{"type":"array","items":"string"}`, `["` + inBase64 + `"]`, "!REPLICA IDENTITY FULL"},
		{inStruct, `{"a":"` + placeholder + `"}`, "!REPLICA IDENTITY FULL"},
	} {
		decode(t, &debezium.Decoder{}, source.Request{Schema: single(c[0])}, `{"op":"u","after":{"v":`+c[1]+`}}`).expectValue(t, c[2])
	}
}

func TestABadEventLeavesItsNeighbours(t *testing.T) {
	good := created(`{"id":1,"price":1}`)
	for text, want := range map[string]string{
		`{"op":"t"}`:                     "truncated",
		`{"op":"m"}`:                     `the op "m" is none of`,
		`{"id":1,"price":1}`:             "no op",
		`{"op":"u","after":null}`:        "the op is u, but after is null",
		`{"op":"d"}`:                     "the op is d, but before is null",
		`{"op":"c","after":[]}`:          "object",
		`{"op":"c","after":{"id":1`:      "invalid JSON",
		good + good:                      "more text follows",
		good + "!":                       "more text follows",
		created(`{"id":"x"}`):            `field "id"`,
		created(`{"price":1.234}`):       "too many decimal places",
		"\x00\x00\x00\x00\x01":           "no registry",
		`{"schema":{"type":5},"op":"c"}`: "the message's schema",
		`{"before":{"id":1},"after":{"id":2,"day":true},"op":"u"}`: `field "day"`,
	} {
		o := decode(t, &debezium.Decoder{Key: []string{"id"}}, source.Request{Schema: orders}, good, text, good)
		if !slices.Equal(o.offsets, []string{"0", "2"}) || o.rows[0] != o.rows[1] || len(o.bad) != 1 ||
			!strings.Contains(o.bad[0], "offset 1: ") || !strings.Contains(o.bad[0], want) {
			t.Errorf("%s: got %q and bad %q, want %q", text, o.rows, o.bad, want)
		}
	}
}

func TestMistakesOfSetUpAreErrors(t *testing.T) {
	for want, d := range map[string]*debezium.Decoder{
		"declare the rows' schema": {}, "Database": {Database: "oracle"}, "Decimals": {Decimals: "exact"}, "Times": {Times: "days"},
	} {
		if _, err := try(t, d, source.Request{}, created(`{"id":1}`)); !errors.Is(err, errs.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestHoodieStreamersColumns(t *testing.T) {
	event := func(op, block string) string {
		return `{"before":{"v":1},"after":{"v":2},"op":"` + op + `","ts_ms":7,"source":{"name":"shop","ts_ms":6,"snapshot":"false",` + block + `}}`
	}
	req := source.Request{Schema: avroSchema(`{"name":"v","type":"int"}`)}
	o := decode(t, &debezium.Decoder{Database: debezium.Postgres}, req,
		event("c", `"schema":"public","txId":5,"lsn":40,"xmin":null`), event("d", `"lsn":41`), event("r", `"lsn":null`))
	o.expect(t, "c 7 shop public 6 5 40 null 2", "d 7 shop null 6 null 41 null 1", "r 7 shop null 6 null 0 null 2")
	if got := o.schema.String(); got != "struct<_change_operation_type: string, _upstream_event_processed_ts_ms: long, db_shard_source_partition: string, "+
		"db_schema_source_partition: string, _event_origin_ts_ms: long, _event_tx_id: long, _event_lsn: long, _event_xmin: long, v: int>" {
		t.Errorf("got %s", got)
	}

	o = decode(t, &debezium.Decoder{Database: debezium.MySQL}, req, event("u", `"file":"my.bin.000012","pos":154,"row":3`))
	o.expect(t, "u 7 shop 6 my.bin.000012 154 3 2 000012.154")
	if got := o.schema.String(); !strings.HasSuffix(got, "_event_bin_file: string, _event_pos: long, _event_row: int, v: int, _event_seq: string>") {
		t.Errorf("got %s", got)
	}
	again := decode(t, &debezium.Decoder{Database: debezium.MySQL}, source.Request{Fallback: o.schema}, event("u", `"pos":1`), created(`{"v":1}`))
	if !again.schema.Row().Equal(o.schema.Row()) || len(again.bad) != 2 ||
		!strings.Contains(again.bad[0], "no source.file") || !strings.Contains(again.bad[1], "no source block") {
		t.Errorf("got %v and bad %q", again.schema, again.bad)
	}
}

func TestSchemasAreLearnedAndWidened(t *testing.T) {
	const id, wideID, name = `{"type":"int32","field":"id"}`, `{"type":"int64","field":"id"}`, `{"type":"string","field":"full name"}`
	first, second := enveloped(id, created(`{"id":1}`)), enveloped(wideID+","+name, created(`{"id":4294967296,"full name":"é"}`))
	d := &debezium.Decoder{}
	decode(t, d, source.Request{}, first).expect(t, "1 false")
	o := decode(t, d, source.Request{}, first, second, first)
	if o.expect(t, "1 null false", "4294967296 é false", "1 null false"); o.retries != 1 || o.schema.Fields()[1].Name != "full_name" {
		t.Errorf("got %v after %d retries", o.schema, o.retries)
	}
	if o = decode(t, d, source.Request{Fallback: o.schema}, first, second); o.retries != 0 {
		t.Errorf("known schemas took %d retries", o.retries)
	}
	o = decode(t, &debezium.Decoder{}, source.Request{Schema: avroSchema(`{"name":"id","type":"long"}`)}, first, second)
	if o.expect(t, "1 false", "4294967296 false"); o.retries != 0 {
		t.Errorf("a declared schema took %d retries", o.retries)
	}
}

func TestRowsCostNoAllocations(t *testing.T) {
	const fields = `{"type":"int64","field":"id"},{"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"},"field":"price"}`
	update := `{"before":{"id":1,"price":"D5Y=","day":1},"after":{"id":1,"price":"D5Y=","day":1},"op":"u"}`
	for _, text := range []string{update, enveloped(fields, created(`{"id":1,"price":"D5Y="}`))} {
		decoding, err := (&debezium.Decoder{}).Prepare(t.Context(), source.Request{Schema: orders.With(orders.Fields()[:2]...)})
		many := messages(slices.Repeat([]string{`{"id":1}` + "\t" + text}, 5000)...)
		allocations := testing.AllocsPerRun(1, func() { _, err = decoding.Decode(many) })
		if err != nil || allocations > 1000 {
			t.Errorf("%d messages took %v allocations: %v", len(many), allocations, err)
		}
	}
}
