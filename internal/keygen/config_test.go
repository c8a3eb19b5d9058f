package keygen_test

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/schema"
)

func TestParseKind(t *testing.T) {
	for name, want := range map[string]keygen.Kind{
		"SIMPLE":             keygen.Simple,
		"non_partition_avro": keygen.NonPartitioned,
		"org.apache.hudi.keygen.TimestampBasedKeyGenerator": keygen.Timestamp,
		"org.apache.hudi.keygen.ComplexAvroKeyGenerator":    keygen.Complex,
		"com.example.SimpleKeyGenerator":                    "",
		"USER_PROVIDED":                                     "",
		"":                                                  "",
	} {
		if got, ok := keygen.ParseKind(name); got != want || ok != (want != "") {
			t.Errorf("%q: got %q, %v; want %q", name, got, ok, want)
		}
	}
}

func TestCustomPartitionFields(t *testing.T) {
	c := keygen.Config{Kind: keygen.Custom, Partition: fields("a:SIMPLE b.c:timestamp")}
	if got := c.PartitionFields(); !slices.Equal(got, fields("a b.c")) || !c.NeedsTime() {
		t.Errorf("got %q, NeedsTime %v", got, c.NeedsTime())
	}
	if c.Partition = c.Partition[:1]; c.NeedsTime() {
		t.Error("a simple field needs no time options")
	}
}

func TestNewNamesTheFault(t *testing.T) {
	row := rowOf(text, long, of(schema.Bytes))
	number := func(options keygen.Time) keygen.Config {
		return keygen.Config{Kind: keygen.Timestamp, Partition: fields("b"), Time: options}
	}
	for want, config := range map[string]keygen.Config{
		`"FANCY"`:           {Kind: "FANCY"},
		`key field "z"`:     {Kind: keygen.Simple, Key: fields("z")},
		"type bytes":        {Kind: keygen.Simple, Partition: fields("c")},
		"one key field":     {Kind: keygen.Simple, Key: fields("a b")},
		"a:SIMPLE":          {Kind: keygen.Custom, Partition: fields("a")},
		"output.dateformat": number(keygen.Time{Type: "SCALAR"}),
		"output.timezone":   number(keygen.Time{Type: "SCALAR", OutputFormat: "y", OutputZone: "UTC+8"}),
		"time.unit":         number(keygen.Time{Type: "SCALAR", OutputFormat: "y", ScalarUnit: "WEEKS"}),
		"timestamp.type":    number(keygen.Time{Type: "DATE_STRING", OutputFormat: "y"}),
		"needs DATE_STRING": timePartition(keygen.Time{OutputFormat: "y"}),
		"input.dateformat":  timePartition(keygen.Time{Type: "MIXED", OutputFormat: "y"}),
	} {
		if _, err := keygen.New(config, row); !errors.Is(err, errs.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %s", err, want)
		}
	}
}

func TestTimeProperties(t *testing.T) {
	from := func(properties map[string]string) keygen.Time {
		return keygen.TimeFromProperties(func(key string) string { return properties[key] })
	}
	want := keygen.Time{Type: "DATE_STRING", InputFormats: []string{"MMM d, yyyy", "yyyyMMdd"},
		OutputFormat: "yyyy/MM", InputZone: "GMT+8:00", OutputZone: "GMT+8:00"}
	got := from(map[string]string{
		"hoodie.keygen.timebased.timestamp.type":                        "DATE_STRING",
		"hoodie.deltastreamer.keygen.timebased.timestamp.type":          "SCALAR",
		"hoodie.deltastreamer.keygen.timebased.output.dateformat":       "yyyy/MM",
		"hoodie.keygen.timebased.input.dateformat":                      "MMM d, yyyy | yyyyMMdd",
		"hoodie.keygen.timebased.input.dateformat.list.delimiter.regex": `\|`,
		"hoodie.keygen.timebased.output.timezone":                       "UTC",
		"hoodie.keygen.timebased.timezone":                              "GMT+8:00",
	})
	if again := from(want.Properties()); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(again, want) {
		t.Errorf("read %+v, and %+v after a round trip; want %+v", got, again, want)
	}
}
