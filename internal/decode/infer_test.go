package decode_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/decode"
	"github.com/hudi-go/hudi/internal/rows"
)

func expectSchema(t *testing.T, want string, sources ...decode.Source) {
	t.Helper()
	s, err := decode.Infer(t.Context(), sources...)
	if err != nil || s.String() != "struct<"+want+">" {
		t.Errorf("got %v (%v), want %s", s, err, want)
		return
	}
	for _, source := range sources {
		if _, err := inputs(source, rows.Want{Row: s.Row()}); err != nil {
			t.Errorf("the rows do not fit %v: %v", s, err)
		}
	}
}

func TestInferJSON(t *testing.T) {
	var manyKeys []string
	for i := range decode.MaxStructFields + 1 {
		manyKeys = append(manyKeys, fmt.Sprintf(`{"k%d":1}`, i))
	}
	for values, want := range map[string]string{
		`null`:                        "string",
		`true null`:                   "boolean",
		`1 -9223372036854775808`:      "long",
		`1 9223372036854775808`:       "decimal(38,0)",
		`1 0.30000000000000004 1e300`: "double",
		`1.5 "NaN"`:                   "double",
		`0.5 9007199254740993`:        "decimal(38,1)",
		`0.12345678901234567890`:      "decimal(38,20)",
		`1e400`:                       "string",
		`1 "1" {"a":1}`:               "string",
		`"2024-01-31"`:                "string",
		`[] [[1],null] [[1.5]]`:       "list<list<double>>",
		`{"b":1} {"a":"x","b":null}`:  "struct<b: long, a: string>",
		`{}`:                          "map<string>",
		`{"a":1} {"b-c":2.5}`:         "map<double>",
		`{"a":1,"A":2}`:               "map<long>",
		strings.Join(manyKeys, " "):   "map<long>",
	} {
		expectSchema(t, "v: "+want, jsonOf(`{"v":`+strings.ReplaceAll(values, " ", "}\n{\"v\":")+"}"))
	}
}

func TestInferCSV(t *testing.T) {
	for values, want := range map[string]string{
		``:                                "string",
		`TRUE false`:                      "boolean",
		`1  "2"`:                          "long",
		`1 ""`:                            "string",
		`1 007`:                           "string",
		`+49`:                             "string",
		`12E3`:                            "string",
		`"1,234"`:                         "string",
		`1 1.50 1e-07 NaN`:                "double",
		`2024-01-31`:                      "date",
		`2024-01-31 2024-01-31T10:00:00Z`: "timestamp-micros",
		`2024-01-31T10:00:00.123456789Z`:  "string",
		`31.01.2024`:                      "string",
	} {
		expectSchema(t, "id: long, v: "+want, csvOf("id,v\n1,"+strings.ReplaceAll(values, " ", "\n1,")))
	}
	expectSchema(t, "Unit_price: double, _2nd_ip: string", csvOf("Unit price (€);2nd ip\n1,5;192.168.100.200"))
}

func TestInferAcrossBlocksAndFiles(t *testing.T) {
	expectSchema(t, "a: double, b: boolean", jsonOf(strings.Repeat("{\"a\":1234567890}\n", 300_000)+`{"a":0.5,"b":true}`))
	expectSchema(t, "a: long, b: double, c: string", csvOf("a,b\n,1"), jsonOf(`{"B":0.5,"A":1,"c":null,"_hoodie_file_name":"f"}`))
	expectSchema(t, "n: long", jsonOf(`{"n":null}`), avroColumn(`"int"`), avroColumn(`["null","long"]`))
	expectSchema(t, "n: date", jsonOf(`{"n":"2024-01-31"}`), avroColumn(`{"type":"int","logicalType":"date"}`))
}

func TestInferRefuses(t *testing.T) {
	for message, sources := range map[string][]decode.Source{
		"no fields to infer":        {jsonOf("{}")},
		`and "1" is no name`:        {csvOf("1,a\n2,b")},
		"nest deeper than":          {jsonOf(`{"a":` + strings.Repeat("[", decode.MaxDepth+1))},
		"int in one file and bytes": {avroColumn(`"int"`), avroColumn(`"bytes"`)},
	} {
		if _, err := decode.Infer(t.Context(), sources...); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %s", err, message)
		}
	}
}
