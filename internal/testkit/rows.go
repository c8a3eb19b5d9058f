// Package testkit has what the tests of several packages share.
package testkit

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/hudi-go/hudi/internal/encode"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/reader"
	"github.com/hudi-go/hudi/schema"
)

// JSONRows reads a snapshot through Arrow, as `hudi read --format jsonl` shows it, with exact numbers.
func JSONRows(t testing.TB, snapshot *reader.Snapshot, opts ...reader.Option) []map[string]any {
	t.Helper()
	fields, err := snapshot.Fields(opts...)
	if err != nil {
		t.Fatal(err)
	}
	var text bytes.Buffer
	out, err := encode.New("jsonl", &text, fields)
	if err != nil {
		t.Fatal(err)
	}
	source := &rows.Arrow{Stable: true, Batches: func(yield func(arrow.RecordBatch, error) bool) { snapshot.Arrow(t.Context(), opts...)(yield) }}
	for chunk, err := range source.Chunks(t.Context(), rows.Want{Row: &schema.Type{Kind: schema.Struct, Fields: fields}}) {
		if err != nil {
			t.Fatal(err)
		}
		if err := out.Write(&Must(chunk()).Batch); err != nil {
			t.Fatal(err)
		}
	}
	if err := out.Close(); err != nil {
		t.Fatal(err)
	}
	return ParseJSONLines(t, text.Bytes())
}

// ParseJSONLines keeps numbers as json.Number.
func ParseJSONLines(t testing.TB, text []byte) (all []map[string]any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	for decoder.More() {
		var row map[string]any
		if err := decoder.Decode(&row); err != nil {
			t.Fatal(err)
		}
		all = append(all, row)
	}
	return all
}

// Must panics on an error, which fails the test at the line that caused it.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// SameRows fails the test unless both have the same rows of the given fields, in any order.
// Numbers are compared as the fields' types hold them, so 1.1 equals its widening to a double.
func SameRows(t testing.TB, fields []schema.Field, got, want []map[string]any) {
	t.Helper()
	row := &schema.Type{Kind: schema.Struct, Fields: fields}
	lines := func(all []map[string]any) (texts []string) {
		for _, each := range all {
			texts = append(texts, string(Must(json.Marshal(canonical(each, row)))))
		}
		slices.Sort(texts)
		return texts
	}
	SameLines(t, lines(got), lines(want))
}

// SameLines fails the test unless two sorted lists are equal, and shows a few of the differences.
func SameLines(t testing.TB, got, want []string) {
	t.Helper()
	if slices.Equal(got, want) {
		return
	}
	only := func(in, notIn []string) []string {
		some := slices.DeleteFunc(slices.Clone(in), func(line string) bool { _, found := slices.BinarySearch(notIn, line); return found })
		return some[:min(len(some), 4)]
	}
	t.Fatalf("got %d rows, want %d\nunexpected: %v\nmissing:    %v", len(got), len(want), only(got, want), only(want, got))
}

func canonical(value any, t *schema.Type) any {
	switch x := value.(type) {
	case json.Number:
		if f, _ := x.Float64(); t != nil && t.Kind == schema.Float {
			return float32(f)
		} else if t != nil && t.Kind == schema.Double {
			return f
		}
	case []any:
		out := make([]any, len(x))
		for i, element := range x {
			out[i] = canonical(element, elemOf(t))
		}
		return out
	case map[string]any:
		out := map[string]any{}
		for name, member := range x {
			memberType := elemOf(t)
			if t != nil && t.Kind == schema.Struct {
				_, memberType = t.Find(name)
			}
			out[name] = canonical(member, memberType)
		}
		return out
	}
	return value
}

func elemOf(t *schema.Type) *schema.Type {
	if t == nil {
		return nil
	}
	return t.Elem
}
