package decode

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/encode"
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
	if _, ofRow := rows.FaultOfRow(err); ofRow && want.SetAside {
		return adaptSingly(batch, fields, want, where)
	}
	if e, ok := errors.AsType[*errs.RowError](err); ok {
		e.Where = where(int(e.Row))
	}
	if err != nil {
		return nil, err
	}
	in.Where = where
	return in, nil
}

// adaptSingly sets aside the rows that do not fit.
func adaptSingly(batch *column.Batch, fields []schema.Field, want rows.Want, where func(row int) string) (*rows.Input, error) {
	var bad []rows.Bad
	var read []schema.Field // the columns that are not wanted may not have been
	var cols []*column.Vector
	for i, v := range batch.Cols {
		if v != nil {
			read, cols = append(read, fields[i]), append(cols, v)
		}
	}
	kept, err := rows.Sift(column.Sequence(batch.Len), func(some []int32) error {
		_, err := rows.Adapt(batch.Take(some), fields, want)
		return err
	}, func(row int32, cause error) error {
		bad = append(bad, rows.Bad{Where: where(int(row)), Raw: encode.AppendJSONRow(nil, read, cols, int(row)), Err: cause})
		return nil
	})
	if err != nil {
		return nil, err
	}
	in, err := adapt(batch.Take(kept), fields, want, func(row int) string { return where(int(kept[row])) })
	if err == nil {
		in.Bad = bad
	}
	return in, err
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
