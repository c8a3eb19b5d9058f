package decode_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/hudi-go/hudi/internal/decode"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/rows"
)

var jsonRows = map[string]string{
	"":      "",
	" [ ] ": "",
	"\n{\"id\":1}\r\n\r\n{\"ID\":2}{\"id\":3}\n":                   "id=1\nid=2\nid=3",
	"[\n {\n  \"id\": 1\n },\n {\"id\": 2}\n]\n":                   "id=1\nid=2",
	"{\n\"place\":\n{}\n}\n{\n\"name\":\"}\"}":                     `place={"city":null,"floor":1}` + "\n" + `name="}"`,
	`{"id":9007199254740993,"Unit price":12345678901234567890.12}`: `id=9007199254740993 unit_price="12345678901234567890.12"`,
	`{"id":"5","ok":"true","x":"-Infinity","raw":"AQI="}`:          `id=5 ok=true x="-Infinity" raw="AQI="`,
	`{"day":1,"at":"2024-01-31 12:00:00+02:00"}`:                   `day="1970-01-02" at="2024-01-31T10:00:00Z"`,
	`{"name":1.50,"tags":[true,{"a":1},"\ud83d\ude00\\ud83d"]}`:    `name="1.50" tags=["true","{\"a\":1}","😀\\ud83d"]`,
	`{"_hoodie_commit_time":"1","id":1e3}`:                         `id=1000`,
}

var jsonFaults = map[string]string{
	"{\"id\":1}\n\n{\"nope\":1}":      `a.jsonl line 3, field "nope": the table has no such field`,
	`{"place":{"nope":1}}`:            `field "place.nope": the table has no such field`,
	`{"id":1,"ID":2}`:                 `field "ID": it is given twice`,
	`{"counts":{"a":1,"a":2}}`:        `field "counts": the key "a" is given twice`,
	`{"id":21000000000000000000}`:     `does not fit long`,
	`{"id":1.5}`:                      `"1.5" does not fit long`,
	`{"id":[1]}`:                      `a JSON array does not fit long`,
	`{"tags":["a",1,}`:                `invalid JSON`,
	`{"unit_price":0.125}`:            `too many decimal places`,
	"{\"id\":1\n{\"id\":2}\n":         `line 1: invalid JSON`,
	"{\"id\":1}\n{\"name\":\"a":       `line 2, field "name": invalid JSON`,
	"{\"id\":1}\n7\n":                 `line 2: a record must be a JSON object`,
	"{\"id\":1} x {}\n":               `line 1: a record must be a JSON object`,
	"[{\"id\":1},\n":                  `line 2: the file ends before its array does`,
	"{\"id\":1}\n{\"name\":\"\xe9\"}": `line 2: the text is not valid UTF-8`,
	`{"id":1,"name":"\ud83d"}`:        `\ud83d is half of a character`,
}

func TestJSON(t *testing.T) {
	for text, want := range jsonRows {
		expectRows(t, jsonOf(text), wantTable, want)
	}
	for text, message := range jsonFaults {
		expectRowError(t, jsonOf(text), message)
	}
	expectRows(t, jsonOf(`{"other":{"a":[1]},"id":1}`), rows.Want{Row: table.Row(), IgnoreOthers: true}, "id=1")
}

func TestDecoderDropsOnlyBadMessages(t *testing.T) {
	d := decode.NewJSONDecoder(wantTable)
	if err := d.Append([]byte(`{"id":1,"name":null,"tags":["a"]}`)); err != nil {
		t.Fatal(err)
	}
	for message := range jsonFaults {
		if e, ok := errors.AsType[*errs.RowError](d.Append([]byte(message))); !ok || e.Row != 1 {
			t.Errorf("%s gave %v", message, e)
		}
	}
	if err := d.Append([]byte(`{"tags":["b"],"counts":{"c":3}}`)); err != nil {
		t.Fatal(err)
	}
	in := d.Take()
	if got, want := describe(table.Fields(), in), "id=1 tags=[\"a\"]\ntags=[\"b\"] counts={\"c\":3}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := [][]int32{in.Absent[0], in.Absent[1], in.Absent[2], in.Absent[9]}; !reflect.DeepEqual(got, [][]int32{{1}, {1}, {0, 1}, nil}) {
		t.Errorf("absent rows: %v", got)
	}
	if left := d.Take().Len; left != 0 {
		t.Errorf("%d rows are left", left)
	}
}

func FuzzJSON(f *testing.F) {
	for _, cases := range []map[string]string{jsonRows, jsonFaults} {
		for text := range cases {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkRows(t, jsonOf(text))
		d := decode.NewJSONDecoder(wantTable)
		if err := d.Append([]byte(text)); err != nil && d.Take().All().Size() > 0 {
			t.Errorf("a part of the row outlived %v", err)
		}
	})
}
