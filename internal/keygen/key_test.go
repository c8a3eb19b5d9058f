package keygen_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/schema"
)

var simpleKey = keygen.Config{Kind: keygen.Simple, Key: fields("a")}

func TestValuesAsKeys(t *testing.T) {
	for _, c := range []struct {
		typ    *schema.Type
		asText bool
		value  any
		want   string
	}{
		{typ: text, value: "a:b, c", want: "a:b, c"},
		{typ: long, value: int64(math.MinInt64), want: "-9223372036854775808"},
		{typ: of(schema.Int), value: -7, want: "-7"},
		{typ: of(schema.Boolean), value: true, want: "true"},
		{typ: of(schema.Float), value: 1.1, want: "1.1"},
		{typ: of(schema.Double), value: 1e7, want: "1.0E7"},
		{typ: schema.DecimalOf(9, 2), value: "1.5", want: "1.50"},
		{typ: schema.DecimalOf(20, 10), value: "0", want: "0E-10"},
		{typ: schema.DecimalOf(20, 10), value: "-0.000000123", want: "-1.230E-7"},
		{typ: of(schema.Date), value: "2024-01-15", want: "2024-01-15"},
		{typ: of(schema.Time), value: "00:00:01", want: "1000000"},
		{typ: of(schema.Timestamp), value: 1700000000120456, want: "1700000000120456"},
		{typ: of(schema.Timestamp), asText: true, value: 1700000000120456, want: "2023-11-14 22:13:20.12"},
		{typ: of(schema.Timestamp), asText: true, value: -1, want: "1970-01-01 00:00:00.0"},
		{typ: &schema.Type{Kind: schema.Timestamp, Local: true}, asText: true, value: 5, want: "5"},
	} {
		config := simpleKey
		config.TimestampAsText = c.asText
		if got, err := generator(t, config, rowOf(c.typ)).KeyOf(c.value); got != c.want || err != nil {
			t.Errorf("%v %v: got %q, %v; want %q", c.typ, c.value, got, err, c.want)
		}
	}
}

func TestKeyForms(t *testing.T) {
	row := rowOf(long, text, rowOf(text))
	b := batchOf(t, row, 0, "skipped", nil, 1, "x,y", map[string]any{"a": "in"}, 22, "", nil).Slice(1, 3)
	for _, c := range []struct {
		config keygen.Config
		want   string
	}{
		{simpleKey, "1 22"},
		{keygen.Config{Kind: keygen.Complex, Key: fields("a")}, "a:1 a:22"},
		{keygen.Config{Kind: keygen.Complex, Key: fields("a"), BareSingleKey: true}, "1 22"},
		{keygen.Config{Kind: keygen.Complex, Key: fields("b a"), BareSingleKey: true}, "b:x,y,a:1 b:__empty__,a:22"},
		{keygen.Config{Kind: keygen.NonPartitioned, Key: fields("a")}, "1 22"},
		{keygen.Config{Kind: keygen.Custom, Key: fields("a c.a")}, "a:1,c.a:in a:22,c.a:__null__"},
	} {
		keys, err := generator(t, c.config, row).Keys(b)
		if got := texts(keys); !slices.Equal(got, fields(c.want)) {
			t.Errorf("%+v: got %q, %v; want %s", c.config, got, err, c.want)
		}
	}
}

func TestStringKeysShareTheInput(t *testing.T) {
	b := batchOf(t, rowOf(text), "x", "yy")
	keys, err := generator(t, simpleKey, rowOf(text)).Keys(b)
	if err != nil || &keys.Data[0] != &b.Cols[0].Data[0] {
		t.Errorf("the keys are a copy, or failed: %v", err)
	}
}

func TestRefusedKeys(t *testing.T) {
	refused := func(c keygen.Config, row *schema.Type, values ...any) {
		t.Helper()
		_, err := generator(t, c, row).Keys(batchOf(t, row, values...))
		wantRefusal(t, err, 1, "a")
	}
	refused(simpleKey, rowOf(long), 1, nil)
	refused(simpleKey, rowOf(text), "x", "")
	refused(simpleKey, rowOf(of(schema.Double)), 1.5, 2e23)
	refused(keygen.Config{Kind: keygen.Complex, Key: fields("a b")}, rowOf(long, text), nil, "x", nil, "")

	g := generator(t, simpleKey, rowOf(long))
	for _, values := range [][]any{{}, {1, 2}, {"x"}, {nil}} {
		if _, err := g.KeyOf(values...); !errors.Is(err, errs.Invalid) || strings.Contains(err.Error(), "row") {
			t.Errorf("KeyOf(%v): %v", values, err)
		}
	}
}

func TestGenerated(t *testing.T) {
	got := texts(keygen.Generated("20240115", 3, 9, 2))
	if want := fields("20240115_3_9 20240115_3_10"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
