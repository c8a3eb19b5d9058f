// Package merge decides between the versions of a row. Writes, merge-on-read
// scans, compaction and clustering all use it, so they cannot disagree.
//
// Batches here have a table's stored layout: the meta columns, then its fields.
package merge

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
)

// Spec is a merge rule in the terms of table version 9, which can express all of Hudi's built-in ones.
type Spec struct {
	// EventTime lets the larger ordering value win. Otherwise the later version does.
	EventTime bool
	Ordering  []string
	// The winner's fields that count as not given, and so keep the loser's value.
	SkipNulls, SkipDefaults bool
	Unavailable             string
	// A row whose DeleteField equals DeleteMarker is a delete.
	DeleteField, DeleteMarker string
	// Unknown names Java code that decides merges, which we cannot run.
	Unknown string
}

// BinlogPosition is the field, of the form file.position, that orders MySQL's changes before version 9.
const BinlogPosition = "_event_seq"

// Rule is a Spec for one schema.
type Rule struct {
	Spec
	// Paths holds the position of each ordering field.
	Paths       [][]int
	deleteField int
	isDeleted   int
	defaults    []*column.Vector
}

// New binds a spec to the type of a stored row.
func New(spec Spec, row *schema.Type) (*Rule, error) {
	if spec.Unknown != "" {
		return nil, errs.New(errs.Unsupported, "this table merges rows with %s, which is Java code", spec.Unknown)
	}
	r := &Rule{Spec: spec, deleteField: row.FieldIndex(spec.DeleteField), isDeleted: row.FieldIndex(meta.IsDeleted)}
	if r.isDeleted >= 0 && row.Fields[r.isDeleted].Type.Kind != schema.Boolean {
		r.isDeleted = -1
	}
	for _, name := range spec.Ordering {
		path, t := row.Find(name)
		if t != nil && !t.Nested() {
			r.Paths = append(r.Paths, path)
		} else if spec.EventTime {
			return nil, errs.New(errs.SchemaMismatch, "the table has no scalar field %q to order by", name)
		}
	}
	r.EventTime = r.EventTime && len(r.Paths) > 0
	if spec.SkipDefaults {
		for _, f := range row.Fields {
			value := column.New(f.Type)
			if err := rows.AppendDefault(value, f); err != nil {
				return nil, errs.InField(f.Name, err)
			}
			r.defaults = append(r.defaults, value)
		}
	}
	return r, nil
}

// Combines reports whether a merged row can have fields of both versions.
func (r *Rule) Combines() bool { return r.SkipNulls || r.SkipDefaults || r.Unavailable != "" }

// OrderingColumns returns the columns that hold the ordering fields.
func (r *Rule) OrderingColumns() []int {
	var columns []int
	for _, path := range r.Paths {
		columns = append(columns, path[0])
	}
	return columns
}

// Columns returns the columns that decide merges.
func (r *Rule) Columns() []int {
	return slices.DeleteFunc(append(r.OrderingColumns(), r.deleteField, r.isDeleted), func(c int) bool { return c < 0 })
}

// OrderingOf returns a batch's ordering values.
func (r *Rule) OrderingOf(b *column.Batch) []*column.Vector {
	values := make([]*column.Vector, len(r.Paths))
	for i, path := range r.Paths {
		values[i] = b.Field(path)
	}
	return values
}

// Order returns a function that compares the ordering values of row i of a and row j of b.
func (r *Rule) Order(a, b *column.Batch) func(i, j int) int {
	x, y := r.OrderingOf(a), r.OrderingOf(b)
	switch {
	case slices.Contains(x, nil) || slices.Contains(y, nil):
		return func(int, int) int { return 0 }
	case len(x) == 1 && r.Ordering[0] == BinlogPosition && x[0].Type.Kind == schema.String:
		return func(i, j int) int { return slices.Compare(binlogPosition(x[0].At(i)), binlogPosition(y[0].At(j))) }
	}
	return column.RowComparer(x, y)
}

func binlogPosition(text []byte) []uint64 {
	file, position, _ := strings.Cut(column.StringOf(text), ".")
	first, _ := strconv.ParseUint(file, 10, 64) // a malformed part counts as 0
	second, _ := strconv.ParseUint(position, 10, 64)
	return []uint64{first, second}
}

// OpsOf says which of a batch's rows are deletes. The flags, if not nil, mark more.
func (r *Rule) OpsOf(b *column.Batch, flags *column.Vector) []Op {
	ops := make([]Op, b.Len)
	if r.isDeleted >= 0 {
		r.markDeletes(ops, b, b.Cols[r.isDeleted], []byte("true"))
	}
	if r.deleteField >= 0 {
		r.markDeletes(ops, b, b.Cols[r.deleteField], []byte(r.DeleteMarker))
	}
	r.markDeletes(ops, b, flags, []byte("true"))
	return ops
}

func (r *Rule) markDeletes(ops []Op, b *column.Batch, v *column.Vector, marker []byte) {
	if v == nil || v.Type.Kind == schema.Boolean && string(marker) == "true" && bytes.IndexByte(v.Data, 1) < 0 {
		return
	}
	var text []byte
	deleteOp := r.DeleteOps(b)
	for i := range ops {
		if v.IsNull(i) {
			continue
		}
		if text = v.Text(text[:0], i); bytes.Equal(text, marker) {
			ops[i] = deleteOp(i)
		}
	}
}

// DeleteOps returns a function that tells which kind of delete a row would be.
// To Hudi, an ordering value that is null, or 0 of type int, is none at all.
func (r *Rule) DeleteOps(b *column.Batch) func(row int) Op {
	ordering := r.OrderingOf(b)
	return func(row int) Op {
		if len(ordering) == 0 || slices.ContainsFunc(ordering, func(v *column.Vector) bool { return v == nil || v.IsNull(row) }) ||
			len(ordering) == 1 && ordering[0].Type.Kind == schema.Int && ordering[0].Int(row) == 0 {
			return UnorderedDelete
		}
		return Delete
	}
}

// isGap reports whether a value counts as not given.
func (r *Rule) isGap(v *column.Vector, col, row int) bool {
	switch {
	case v.IsNull(row):
		return r.SkipNulls || r.SkipDefaults && r.defaults[col].IsNull(0)
	case v.Type.Nested():
		return false
	case r.SkipDefaults:
		return !r.defaults[col].IsNull(0) && bytes.Equal(v.At(row), r.defaults[col].At(0))
	}
	return r.Unavailable != "" && v.Width == 0 && string(v.At(row)) == r.Unavailable
}
