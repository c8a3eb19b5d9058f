// Package project brings rows from a file, which has the schema it was written
// with, into a table's stored layout: the meta columns, then today's fields.
package project

import (
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/fieldid"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
)

// Target is the layout to bring rows into.
type Target struct {
	Row *schema.Type
	IDs *fieldid.History // nil if fields are matched by name
	// Keys is set for a table that does not store its record keys, with the columns that it needs.
	Keys       *keygen.Generator
	KeyColumns []int
}

// AllColumns returns the position of every column but the file name, which a rewrite never keeps.
func (t *Target) AllColumns() []int {
	var all []int
	for c := range t.Row.Fields {
		if c != meta.FileName {
			all = append(all, c)
		}
	}
	return all
}

// Empty returns a batch with no rows that has the given columns.
func (t *Target) Empty(columns []int) *column.Batch {
	b := &column.Batch{Cols: make([]*column.Vector, len(t.Row.Fields))}
	for _, c := range columns {
		b.Cols[c] = column.New(t.Row.Fields[c].Type)
	}
	return b
}

// Plan converts some columns of one file.
type Plan struct {
	// Read lists the file's columns that Apply needs.
	Read    []int
	target  *Target
	file    *schema.Type
	columns []int
	from    []int // for each of columns, its position in Read, or -1
	spare   []int // read only to compute keys
}

// Plan prepares to fill the given columns from a file whose row type is file, after any renaming.
func (t *Target) Plan(file *schema.Type, columns []int) *Plan {
	p := &Plan{target: t, file: file}
	if t.Keys != nil && slices.Contains(columns, meta.RecordKey) {
		p.spare = slices.DeleteFunc(slices.Clone(t.KeyColumns), func(c int) bool { return slices.Contains(columns, c) })
	}
	p.columns = slices.Compact(slices.Sorted(slices.Values(slices.Concat(columns, p.spare))))
	for _, c := range p.columns {
		if at := file.FieldIndex(t.Row.Fields[c].Name); at >= 0 {
			p.from, p.Read = append(p.from, len(p.Read)), append(p.Read, at)
		} else {
			p.from = append(p.from, -1)
		}
	}
	return p
}

// Apply converts a batch whose columns are those in Read.
func (p *Plan) Apply(read *column.Batch) (out *column.Batch, err error) {
	out = &column.Batch{Len: read.Len, Cols: make([]*column.Vector, len(p.target.Row.Fields))}
	for i, c := range p.columns {
		field := p.target.Row.Fields[c]
		if p.from[i] < 0 {
			out.Cols[c] = column.Nulls(field.Type, read.Len)
			continue
		}
		stored := relabel(read.Cols[p.from[i]], p.file.Fields[p.Read[p.from[i]]].Type)
		if out.Cols[c], err = rows.Evolve(stored, field.Type); err != nil {
			return nil, errs.New(errs.SchemaMismatch, "stored field %q cannot be read as %v: %v", field.Name, field.Type, err)
		}
	}
	if p.target.Keys != nil && out.Cols[meta.RecordKey] != nil {
		out.Cols[meta.RecordKey], err = p.target.Keys.Keys(&column.Batch{Len: out.Len, Cols: out.Cols[meta.Count:]})
	}
	for _, c := range p.spare {
		out.Cols[c] = nil
	}
	return out, err
}

// relabel gives a vector a type that differs from its own only in names.
func relabel(v *column.Vector, t *schema.Type) *column.Vector {
	if v.Type == t || !t.Nested() {
		return v
	}
	out := *v
	out.Type, out.Children = t, slices.Clone(v.Children)
	for i, child := range column.ChildTypes(t) {
		out.Children[i] = relabel(v.Children[i], child)
	}
	return &out
}

// Find returns the position in a file of the scalar at a path of the target, or nil if the file lacks it.
func (t *Target) Find(file *schema.Type, path []int) []int {
	var found []int
	row := t.Row
	for _, c := range path {
		at := file.FieldIndex(row.Fields[c].Name)
		if at < 0 {
			return nil
		}
		found, file, row = append(found, at), file.Fields[at].Type, row.Fields[c].Type
	}
	if file.Nested() {
		return nil
	}
	return found
}
