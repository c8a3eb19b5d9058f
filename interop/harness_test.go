//go:build interop

package interop_test

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/interop/spark"
)

func TestHarnessRoundTripsEveryType(t *testing.T) {
	const avro = `{"type": "record", "name": "row", "fields": [
		{"name": "id", "type": "long"},
		{"name": "text", "type": ["null", "string"]},
		{"name": "absent", "type": ["null", "int"]},
		{"name": "floats", "type": {"type": "array", "items": "double"}},
		{"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 38, "scale": 9}},
		{"name": "blob", "type": "bytes"},
		{"name": "day", "type": {"type": "int", "logicalType": "date"}},
		{"name": "times", "type": {"type": "map", "values": {"type": "long", "logicalType": "timestamp-micros"}}},
		{"name": "inner", "type": {"type": "record", "name": "inner", "fields": [
			{"name": "wall", "type": {"type": "long", "logicalType": "local-timestamp-micros"}}]}}]}`
	want := spark.Row{
		"id": json.Number("9223372036854775807"), "text": "東京\n", "absent": nil,
		"floats": []any{json.Number("1.5"), "NaN", "-Infinity"}, "price": "12345678901234567890123456789.000000010",
		"blob": "AP8=", "day": "1969-12-31",
		"times": map[string]any{"whole": "2024-01-15T10:00:00Z", "early": "1969-12-31T23:59:59.12Z"},
		"inner": map[string]any{"wall": "2024-01-15T10:00:00.000001"},
	}
	session, path := sparkFor(t, "1.1.1"), t.TempDir()
	options := map[string]string{"hoodie.datasource.write.recordkey.field": "id", "hoodie.table.name": "named"}
	for range 2 {
		if err := session.Write(path, avro, []spark.Row{want}, options); err != nil {
			t.Fatal(err)
		}
		delete(options, "hoodie.table.name") // the second write must find it
	}
	got, err := session.Read(path, nil)
	if err != nil || len(got) != 1 {
		t.Fatalf("read %v, %v", got, err)
	}
	maps.DeleteFunc(got[0], func(name string, _ any) bool { return strings.HasPrefix(name, "_hoodie_") })
	if !reflect.DeepEqual(got[0], want) {
		t.Errorf("got  %v\nwant %v", got[0], want)
	}
}

func TestHarnessReportsRootCauses(t *testing.T) {
	session := sparkFor(t, "1.1.1")
	_, failedTask := session.SQL("SELECT raise_error('on purpose') FROM range(1)")
	_, badQuery := session.SQL("SELECT nothing")
	for want, err := range map[string]error{
		"java.lang.RuntimeException: on purpose": failedTask,
		"UNRESOLVED_COLUMN":                      badQuery,
		"ZeroDivisionError":                      session.Python("print('noise'); 1 / 0", nil, nil),
	} {
		if e, ok := errors.AsType[*spark.Error](err); !ok || !strings.Contains(e.Cause, want) || strings.Contains(e.Cause, "\tat ") {
			t.Errorf("got %v, want the cause %s", err, want)
		}
	}
}

func TestHarnessReportsAMissingRelease(t *testing.T) {
	if _, err := spark.Start(t.Context(), "0.0.0", nil); !errors.Is(err, spark.ErrNotInstalled) {
		t.Errorf("got %v, want ErrNotInstalled", err)
	}
}
