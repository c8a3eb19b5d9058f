package filter_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/internal/errs"
)

func TestParse(t *testing.T) {
	one := json.Number("1")
	for text, want := range map[string]filter.Expr{
		"a=1":                                    filter.Eq("a", one),
		"a.b <> -1.5e3":                          filter.Ne("a.b", json.Number("-1.5e3")),
		`"order" >= 'it''s' `:                    filter.Ge("order", "it's"),
		"`größe` < DATE '2024-01-31'":            filter.Lt("größe", "2024-01-31"),
		"a = 1 or b = true AND not c <= 1":       filter.Or(filter.Eq("a", one), filter.And(filter.Eq("b", true), filter.Not(filter.Le("c", one)))),
		"(a > 1 OR a is null) and b IS NOT NULL": filter.And(filter.Or(filter.Gt("a", one), filter.IsNull("a")), filter.NotNull("b")),
		"a NOT IN ('x', '')":                     filter.Not(filter.In("a", "x", "")),
		"a between 1 and 1 and b = false":        filter.And(filter.And(filter.Ge("a", one), filter.Le("a", one)), filter.Eq("b", false)),
	} {
		if got, err := filter.Parse(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"": "a field name", "a": "a comparison", "a = paid": "single quotes", `a = "x"`: "single quotes", "a = 'open": "single quotes",
		"a = 1 b": "AND, OR", "(a = 1": ")", "a = 1; drop": "AND, OR", strings.Repeat("(", 1000): "nesting",
	} {
		if _, err := filter.Parse(text); !errors.Is(err, errs.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want it to mention %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("not (a.b in (1, 'x') or `c` between date '2024-01-31' and 2) and d is not null")
	f.Fuzz(func(t *testing.T, text string) {
		if e, err := filter.Parse(text); err == nil && e.Op == "" {
			t.Error("text that parses keeps every row")
		}
	})
}
