//go:build interop

package interop_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/table"
)

// cowColumn is a field, and the values that it takes in turn.
type cowColumn struct {
	name, avro string
	sql        string // the type in Spark, for a scalar
	values     string // a JSON array; a scalar's are in ascending order, then any null
}

func cowLogical(base, logical string) string {
	return fmt.Sprintf(`{"type": %q, "logicalType": %q}`, base, logical)
}

func cowDecimal(precision, scale int) string {
	return fmt.Sprintf(`{"type": "bytes", "logicalType": "decimal", "precision": %d, "scale": %d}`, precision, scale)
}

func cowOrNull(avro string) string { return `["null", ` + avro + `]` }
func cowList(avro string) string   { return `{"type": "array", "items": ` + avro + `}` }
func cowMap(avro string) string    { return `{"type": "map", "values": ` + avro + `}` }

// cowScalars are the scalar types that every release reads.
var cowScalars = []cowColumn{
	{"flag", `"boolean"`, "boolean", `[false, true]`},
	{"i32", `"int"`, "int", `[-2147483648, -1, 0, 1, 2147483647]`},
	{"i64", `"long"`, "bigint", `[-9223372036854775808, -1, 0, 9223372036854775807]`},
	{"f32", `"float"`, "float", `["-Infinity", -1.5, 0, 0.25, "Infinity", "NaN"]`},
	{"f64", `"double"`, "double", `["-Infinity", -0.0, 5e-324, 0.1, 1.7976931348623157e308, "NaN"]`},
	{"text", `"string"`, "string", `["", "a\n\u0000", "é", "Ａ", "😀"]`},
	{"blob", `"bytes"`, "binary", `["", "AA==", "fw==", "gAE=", "//8="]`},
	{"hash", `{"type": "fixed", "name": "%s", "size": 3}`, "binary", `["AAAA", "f///", "gAAA", "////"]`},
	{"state", `{"type": "enum", "name": "%s", "symbols": ["NEW", "PAID", "GONE"]}`, "string", `["GONE", "NEW", "PAID"]`},
	{"dec2", cowDecimal(2, 0), "decimal(2,0)", `["-99", "0", "99"]`},
	{"dec9", cowDecimal(9, 2), "decimal(9,2)", `["-9999999.99", "-0.01", "0.00", "1.28", "9999999.99"]`},
	{"dec18", cowDecimal(18, 4), "decimal(18,4)", `["-99999999999999.9999", "0.0000", "0.0255", "99999999999999.9999"]`},
	{"dec38", cowDecimal(38, 9), "decimal(38,9)", `["-99999999999999999999999999999.999999999", "-0.000000001", "0.000000000", "99999999999999999999999999999.999999999"]`},
	{"day", cowLogical("int", "date"), "date", `["1969-12-31", "1970-01-01", "2024-02-29", "9999-12-31"]`},
	{"micros", cowLogical("long", "timestamp-micros"), "timestamp", `["1969-12-31T23:59:59.999999Z", "1970-01-01T00:00:00Z", "2024-02-29T10:00:00.000001Z"]`},
	{"millis", cowLogical("long", "timestamp-millis"), "timestamp", `["1969-12-31T23:59:59.999Z", "1970-01-01T00:00:00Z", "2024-02-29T10:00:00.001Z"]`},
}

// cowRewritable leaves out the columns that a release cannot write: see TestCOWTypesThatSparkCannotWrite.
func cowRewritable(peer cowPeer) []cowColumn {
	lacks := map[cowPeer][]string{cowV6: {"hash", "millis", "state", "prices"}, cowV8: {"hash", "millis"}, cowV9: {"hash", "prices"}}
	return slices.DeleteFunc(slices.Concat(cowScalars, cowNested), func(c cowColumn) bool { return slices.Contains(lacks[peer], c.name) })
}

func cowColumnsNamed(names ...string) []cowColumn {
	return slices.DeleteFunc(slices.Concat(cowScalars, cowNested), func(c cowColumn) bool { return !slices.Contains(names, c.name) })
}

// cowAncient are times, Go's zero among them, that Spark refuses unless the footer says which calendar they are in.
var cowAncient = []cowColumn{
	{name: "old_day", avro: cowLogical("int", "date"), values: `["0001-01-01", "1500-03-01"]`},
	{name: "old_time", avro: cowLogical("long", "timestamp-micros"), values: `["0001-01-01T00:00:00Z", "1800-01-01T00:00:00.5Z"]`},
}

const cowPoint = `{"type": "record", "name": "%s", "fields": [{"name": "x", "type": "int"}, {"name": "label", "type": ["null", "string"], "default": null}]}`

var cowNested = []cowColumn{
	{name: "point", avro: cowPoint, values: `[{"x": 0, "label": null}, {"x": 0, "label": ""}, {"x": -7, "label": "é"}]`},
	{name: "ints", avro: cowList(`"int"`), values: `[[], [0], [1, 2, 3, 4, 5, 6, 7, 8, 9]]`},
	{name: "holes", avro: cowList(cowOrNull(`"string"`)), values: `[[], [null], [""], ["a", null, "b"]]`},
	{name: "grid", avro: cowList(cowOrNull(cowList(cowOrNull(`"long"`)))), values: `[[], [[]], [null], [[null]], [[1, 2], [], null, [0]]]`},
	{name: "points", avro: cowList(cowPoint), values: `[[], [{"x": 1, "label": null}, {"x": 2, "label": "b"}]]`},
	{name: "counts", avro: cowMap(cowOrNull(`"long"`)), values: `[{}, {"": 0}, {"a": null, "😀": 2}]`},
	{name: "prices", avro: cowMap(cowList(cowDecimal(9, 2))), values: `[{}, {"a": []}, {"a": ["1.50", "-0.01"], "b": ["0.00"]}]`},
	{
		name: "deep",
		avro: `{"type": "record", "name": "%s", "fields": [{"name": "inner", "default": null, "type": ["null", {"type": "record", "name": "%s_inner", "fields": [
			{"name": "at", "type": ` + cowLogical("long", "timestamp-micros") + `}, {"name": "flags", "type": ` + cowList(`"boolean"`) + `}]}]}]}`,
		values: `[{"inner": null}, {"inner": {"at": "1970-01-01T00:00:00Z", "flags": []}}, {"inner": {"at": "2024-02-29T10:00:00.5Z", "flags": [false, true]}}]`,
	},
}

// cowBothWays returns each column as it is, and in a nullable form.
func cowBothWays(columns ...cowColumn) (both []cowColumn) {
	for _, c := range columns {
		both = append(both, c, cowColumn{c.name + "_or_null", cowOrNull(c.avro), c.sql, strings.TrimSuffix(c.values, "]") + ", null]"})
	}
	return both
}

// cowWide is a table of any columns, besides id, ts, essay and part.
type cowWide struct {
	*cowTable
	values map[string][]any // by column
	parts  []string
}

func cowCreateWide(t *testing.T, peer cowPeer, columns []cowColumn, parts ...string) cowWide {
	t.Helper()
	fields, values := "", map[string][]any{}
	for _, c := range columns {
		fields += fmt.Sprintf(`{"name": %q, "type": %s}, `, c.name, strings.ReplaceAll(c.avro, "%s", c.name))
		values[c.name], _ = testkit.ParseJSONLines(t, []byte(`{"all": `+c.values+`}`))[0]["all"].([]any)
	}
	config := cowItemConfig()
	config.Schema = testkit.Must(schema.ParseAvro(`{"type": "record", "name": "wide", "fields": [{"name": "id", "type": "string"}, ` +
		fields + `{"name": "ts", "type": "long"}, {"name": "essay", "type": "string"}, {"name": "part", "type": "string"}]}`))
	config.Files = table.Files{SmallSize: -1, RowGroupRows: 9, PageRows: 3}
	return cowWide{cowCreate(t, peer, config), values, parts}
}

// rank returns which of its values a column has in row i at the ordering value ts.
// Neighbours share values, so that the statistics of pages and row groups differ.
func (w cowWide) rank(column string, i, ts int) int { return (i/6 + ts) % len(w.values[column]) }

// batch returns the numbered rows as they are at the ordering value ts. Each hundred has its own partition.
func (w cowWide) batch(ts int, numbers ...int) (rows []spark.Row) {
	for _, i := range numbers {
		row := spark.Row{"id": cowKey(i), "ts": ts, "essay": "", "part": w.parts[i/100]}
		if i == 4 {
			row["essay"] = strings.Repeat("😀 longer than a page", 30_000+ts)
		}
		for name, values := range w.values {
			row[name] = values[w.rank(name, i, ts)]
		}
		rows = append(rows, row)
	}
	return rows
}
