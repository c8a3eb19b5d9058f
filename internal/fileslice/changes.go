package fileslice

import (
	"context"
	"slices"

	"github.com/hudi-go/hudi/internal/basefile"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/merge"
	"github.com/hudi-go/hudi/internal/meta"
)

// Changes is what a slice's logs do to its base file.
type Changes struct {
	basefile.Edits
	// Added is the rows whose keys the base file lacks.
	Added *column.Batch
	// Records is how many versions the logs hold.
	Records int
}

// Delete also removes the base file's rows at some ascending positions, and the added rows with some keys.
func (c *Changes) Delete(positions []int64, keys []*column.Vector) {
	var edited basefile.Edits
	var kept []int32
	for row := int32(0); len(positions)+len(c.Positions) > 0; {
		position := slices.Min(slices.Concat(positions[:min(1, len(positions))], c.Positions[:min(1, len(c.Positions))]))
		deleted := len(positions) > 0 && positions[0] == position
		if deleted {
			positions = positions[1:]
		}
		if len(c.Positions) > 0 && c.Positions[0] == position {
			if deleted = deleted || c.Deleted[0]; !deleted {
				kept = append(kept, row)
			}
			if !c.Deleted[0] {
				row++
			}
			c.Positions, c.Deleted = c.Positions[1:], c.Deleted[1:]
		}
		edited.Positions, edited.Deleted = append(edited.Positions, position), append(edited.Deleted, deleted)
	}
	if edited.Rows = c.Rows; len(kept) < c.Rows.Len() {
		edited.Rows = c.Rows.Batch.Take(kept).All()
	}
	if c.Edits = edited; c.Added.Len == 0 || len(keys) == 0 {
		return
	}
	var doomed column.Set
	doomed.Reset(0, 0)
	for _, some := range keys {
		doomed.InsertAll(&some.Values, make([]int32, some.Len))
	}
	c.Added = c.Added.Take(column.Where(c.Added.Len, func(row int) bool { return doomed.Find(c.Added.Cols[meta.RecordKey].At(row)) < 0 }))
}

// Changes merges the logs over the base file. The rows have at least the given columns.
func (r *Reader) Changes(ctx context.Context, columns []int) (*Changes, error) {
	return r.ChangesWith(ctx, columns, merge.Versions{})
}

// ChangesWith is like Changes, with more versions after the logs. They must have just the given columns.
func (r *Reader) ChangesWith(ctx context.Context, columns []int, more merge.Versions) (*Changes, error) {
	return r.changes(ctx, columns, more, false)
}

// changes may, with rowsOnly, give the rows that replace the base file's as added ones, and leave out which those are.
func (r *Reader) changes(ctx context.Context, columns []int, more merge.Versions, rowsOnly bool) (*Changes, error) {
	if len(r.Logs) == 0 && more.Batch == nil {
		return &Changes{Added: &column.Batch{}}, nil
	}
	o, err := r.newOverlay(columns)
	if err != nil {
		return nil, err
	}
	parts, err := r.versions(ctx, o.rule, o.columns)
	if more.Batch != nil {
		parts = append(parts, more)
	}
	if err != nil || len(parts) == 0 {
		return &Changes{Added: &column.Batch{}}, err
	}
	all, keys := merge.Concat(parts...), new(column.Set)
	keys.Reset(0, all.Len)
	keyOf := make([]int32, all.Len)
	keys.InsertAll(&all.Cols[meta.RecordKey].Values, keyOf)
	o.logged, o.keyOf = o.rule.Fold(all, keyOf, keys.Len()), column.Sequence(keys.Len())

	if r.File != nil && (!rowsOnly || !r.losesToAll(o.rule, o.logged)) {
		if o.hits, err = r.File.Locate(ctx, basefile.NewKeys(keys)); err != nil {
			return nil, err
		}
	}
	var needed []int
	if o.rule.NeedsWholeRows(o.logged) {
		needed = o.columns
	} else if o.rule.EventTime {
		needed = o.rule.OrderingColumns()
	}
	if o.stored, err = r.take(ctx, needed, o.hits.Positions); err != nil {
		return nil, err
	}
	o.meet(func(key int32) int32 { return key })

	c := &Changes{Records: all.Len}
	var replacements []int32
	for i, hit := range o.met {
		if deleted := o.merged.Ops[i].IsDelete(); o.changed[i] {
			if c.Positions, c.Deleted = append(c.Positions, o.hits.Positions[hit]), append(c.Deleted, deleted); !deleted {
				replacements = append(replacements, int32(i))
			}
		}
	}
	c.Rows = o.merged.Take(replacements).All()
	c.Added = o.logged.Take(slices.DeleteFunc(o.alone, func(row int32) bool { return o.logged.Ops[row].IsDelete() })).Batch
	return c, nil
}

// losesToAll reports whether the base file's statistics show that none of its rows beats, or adds to, a logged version.
func (r *Reader) losesToAll(rule *merge.Rule, logged merge.Versions) bool {
	if rule.NeedsWholeRows(logged) || len(rule.Paths) > 1 || slices.Contains(rule.Ordering, merge.BinlogPosition) {
		return false
	}
	if !rule.EventTime {
		return true
	}
	values := rule.OrderingOf(logged.Batch)[0]
	bounds, known := r.File.GroupBounds(rule.Paths[0], values.Type)
	if !known {
		return false
	}
	greatest := bounds.Total().Max
	compare := column.Comparer(greatest, values)
	for row, op := range logged.Ops {
		if !op.IsDelete() && (greatest.IsNull(0) || values.IsNull(row) || compare(0, row) > 0) {
			return false
		}
	}
	return true
}
