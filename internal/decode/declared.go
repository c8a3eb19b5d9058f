package decode

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
)

// declared returns the schema that a file suggests by the type of its rows.
func declared(file string, row *schema.Type) (*schema.Schema, error) {
	s := schema.New(slices.DeleteFunc(nullable(row).Fields, func(f schema.Field) bool { return meta.Is(f.Name) })...)
	if err := s.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return s, nil
}

// adapt is [rows.Adapt] for rows that have a place in a file.
func adapt(batch *column.Batch, fields []schema.Field, want rows.Want, where func(row int) string) (*rows.Input, error) {
	in, err := rows.Adapt(batch, fields, want)
	if e, ok := errors.AsType[*errs.RowError](err); ok {
		e.Where = where(int(e.Row))
	}
	if err != nil {
		return nil, err
	}
	in.Where = where
	return in, nil
}

// nullable returns t with null allowed, and the default, at every level.
func nullable(t *schema.Type) *schema.Type {
	return mapTypes(t, func(t *schema.Type) {
		t.Nullable = true
		for i := range t.Fields {
			t.Fields[i].Default = nil
		}
	})
}

// mapTypes returns a deep copy of t, with change applied at every level.
func mapTypes(t *schema.Type, change func(*schema.Type)) *schema.Type {
	out := *t
	if t.Elem != nil {
		out.Elem = mapTypes(t.Elem, change)
	}
	out.Fields = slices.Clone(t.Fields)
	for i, f := range t.Fields {
		out.Fields[i].Type = mapTypes(f.Type, change)
	}
	change(&out)
	return &out
}
