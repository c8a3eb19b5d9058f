package format_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/format"
)

const tombstone = "<null>"

func record(fields string) string { return `{"type":"record","name":"r","fields":[` + fields + `]}` }

func parse(fields string) *schema.Schema { return testkit.Must(schema.ParseAvro(record(fields))) }

// messages numbers some values, each of which may follow a key and "=>".
func messages(values ...string) []source.Message {
	all := make([]source.Message, len(values))
	for i, value := range values {
		all[i] = source.Message{Topic: "t", Partition: 2, Offset: int64(i), Time: time.UnixMilli(int64(1000 + i))}
		if key, rest, ok := strings.Cut(value, "=>"); ok {
			all[i].Key, value = []byte(key), rest
		}
		if value != tombstone {
			all[i].Value = []byte(value)
		}
	}
	return all
}

// decode runs a round as the streamer does. It returns "offset: values" for each row, and then "offset! error" for each bad record.
func decode(t *testing.T, d source.Decoder, r source.Request, values ...string) (lines []string) {
	t.Helper()
	decoding := testkit.Must(d.Prepare(t.Context(), r))
	b, err := decoding.Decode(messages(values...))
	if errors.Is(err, source.ErrSchemaChanged) {
		decoding = testkit.Must(d.Prepare(t.Context(), r))
		b, err = decoding.Decode(messages(values...))
	}
	if err != nil {
		t.Fatal(err)
	}
	offset := func(r source.Record) string { return strings.TrimPrefix(r.Place, "t partition 2 offset ") }
	if b.Rows != nil {
		if !b.Rows.Schema().Equal(decoding.Schema.Arrow()) {
			t.Fatalf("the rows are %v, not %v", b.Rows.Schema(), decoding.Schema)
		}
		batch, _, err := rows.FromArrow(b.Rows, 0, int(b.Rows.NumRows()))
		testkit.Must(0, err)
		for row := range batch.Len {
			line := offset(b.Origin(row)) + ":"
			for _, v := range batch.Cols {
				line += fmt.Sprint(" ", rows.Value(v, row))
			}
			lines = append(lines, line)
		}
	}
	for _, bad := range b.Bad {
		lines = append(lines, fmt.Sprintf("%s! %v", offset(bad.Record), bad.Err))
	}
	return lines
}

// expect takes a row whole, and for a bad record a part of its error.
func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(got, want string) bool {
		offset, part, bad := strings.Cut(want, "! ")
		return got == want || bad && strings.HasPrefix(got, offset+"! ") && strings.Contains(got, part)
	}) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

var notes = parse(`{"name":"id","type":"long"},{"name":"note","type":"string"}`)

func upserts() format.Upserts {
	return format.Upserts{Key: &format.JSON{}, Value: &format.JSON{}, KeyFields: []string{"ID"}}
}

func TestUpsertsKeepDeletesInOrder(t *testing.T) {
	expect(t, decode(t, upserts(), source.Request{Schema: notes},
		`{"id":1}=>{"id":1,"note":"a"}`, `{"id":1}=>`+tombstone, `{}=>`+tombstone, `{"id":1}=>{"id":1,"note":"b"}`, `{`, tombstone, `{"id":2}=>`+tombstone),
		"0: 1 a false", "1: 1 <nil> true", "3: 1 b false", "6: 2 <nil> true", `2! tombstone's key "{}": field "id"`, "4! invalid JSON", "5! neither")
	if d := testkit.Must(upserts().Prepare(t.Context(), source.Request{Schema: notes})); !d.Changelog || !d.GlobalKeys {
		t.Errorf("the traits are %+v", d.Traits)
	}
	if _, err := upserts().Prepare(t.Context(), source.Request{Schema: parse(`{"name":"x","type":"int"}`)}); err == nil {
		t.Error("a key field may be missing from the schema")
	}
}

func TestUpsertsDeleteBeforeAnyValueHasShownItsSchema(t *testing.T) {
	client, frame := serve(t, `{"name":"id","type":"long"}`, `{"name":"id","type":"long"},{"name":"note","type":"string"}`)
	u := format.Upserts{Key: &format.Avro{Registry: client}, Value: &format.Avro{Registry: client}, KeyFields: []string{"id"}}
	gone := frame(1, `{"id":7}`) + "=>" + tombstone
	expect(t, decode(t, u, source.Request{Fallback: notes}, gone), "0: 7 <nil> true")
	expect(t, decode(t, u, source.Request{}, frame(2, `{"id":7,"note":"a"}`), gone), "0: 7 a false", "1: 7 <nil> true")
}

// twice gives two rows for each message that has a value.
type twice struct{ source.Decoder }

func (d twice) Prepare(ctx context.Context, r source.Request) (source.Decoding, error) {
	decoding, err := d.Decoder.Prepare(ctx, r)
	once := decoding.Decode
	decoding.Decode = func(all []source.Message) (source.Batch, error) {
		var doubled []source.Message
		for _, m := range all {
			doubled = append(doubled, m, m)
		}
		return once(doubled)
	}
	return decoding, err
}

func TestOffsetsAreThoseOfEachRowsMessage(t *testing.T) {
	const row = `{"id":1,"note":"a"}`
	d, r := format.WithOffsets(&format.JSON{}), source.Request{Schema: notes}
	expect(t, decode(t, d, r, "k=>"+row, row), "0: 1 a 0 2 1000 k", "1: 1 a 1 2 1001 <nil>")
	expect(t, decode(t, d, r, tombstone, "{", "\xff=>"+row), "2: 1 a 2 2 1002 \ufffd", "1! invalid JSON")
	expect(t, decode(t, format.WithOffsets(twice{&format.JSON{}}), r, tombstone, row), "1: 1 a 1 2 1001 <nil>", "1: 1 a 1 2 1001 <nil>")

	table := testkit.Must(d.Prepare(t.Context(), r)).Schema
	expect(t, decode(t, d, source.Request{Fallback: table}, row), "0: 1 a <nil> 0 2 1000 <nil>")
}
