// Package fileslice reads a file slice: a base file with its logs merged over it.
package fileslice

import (
	"context"
	"slices"

	"github.com/hudi-go/hudi/internal/basefile"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/merge"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/view"
)

// Source opens the slices of one state of a table.
type Source struct {
	State   *state.State
	Shape   *state.Shape // the layout to read into
	Horizon view.Horizon
}

// Reader reads one slice.
type Reader struct {
	view.Slice
	source Source
	// File is nil if the slice has only logs.
	File *basefile.Reader
}

// Open reads the footer of a slice's base file.
func (s Source) Open(ctx context.Context, slice view.Slice) (r *Reader, err error) {
	r = &Reader{Slice: slice, source: s}
	if slice.HasBase() {
		r.File, err = s.State.Footers.Open(ctx, s.State.Loc, slice.Key(slice.Base.Name), slice.Base.Size, slice.Instant, s.Shape.Target)
	}
	return r, err
}

// overlay is the logs' last word on some keys, met with the base file's rows.
type overlay struct {
	rule    *merge.Rule
	columns []int
	logged  merge.Versions // one for each key that the logs have
	keyOf   []int32        // the key of each logged version
	hits    basefile.Hits
	stored  merge.Versions // one for each hit; empty until it is needed
	met     []int32        // the hits whose key is logged
	merged  merge.Versions // one for each of met,
	changed []bool         // unless the stored row stands
	alone   []int32        // the logged versions whose key is not in the base file
}

func (r *Reader) newOverlay(columns []int) (*overlay, error) {
	rule, err := r.source.Shape.Rule()
	if err != nil {
		return nil, err
	}
	all := slices.Concat(columns, rule.Columns(), []int{meta.RecordKey})
	return &overlay{rule: rule, columns: slices.Compact(slices.Sorted(slices.Values(all)))}, nil
}

// fold reduces the versions of the keys in a set, given each version's number in it or -1.
func (o *overlay) fold(all merge.Versions, members []int32) {
	renumbered := map[int32]int32{}
	rows := column.Where(all.Len, func(i int) bool { return members[i] >= 0 })
	keyOf := make([]int32, len(rows))
	for i, row := range rows {
		number, seen := renumbered[members[row]]
		if !seen {
			number = int32(len(o.keyOf))
			renumbered[members[row]], o.keyOf = number, append(o.keyOf, members[row])
		}
		keyOf[i] = number
	}
	o.logged = o.rule.Fold(all.Take(rows), keyOf, len(o.keyOf))
}

// meet merges each hit with the logged version of its key, given the row of each key's version or -1.
func (o *overlay) meet(loggedRow func(key int32) int32) {
	inBase := make([]bool, len(o.keyOf))
	var rivals []int32
	for hit, key := range o.hits.Keys {
		if row := loggedRow(key); row >= 0 {
			o.met, rivals, inBase[row] = append(o.met, int32(hit)), append(rivals, row), true
		}
	}
	o.merged, o.changed = o.rule.Merge(o.stored.Take(o.met), o.logged.Take(rivals))
	o.alone = column.Where(len(inBase), func(row int) bool { return !inBase[row] })
}

func (r *Reader) take(ctx context.Context, columns []int, positions []int64) (merge.Versions, error) {
	if len(positions) == 0 {
		return merge.Rows(r.source.Shape.Target.Empty(columns)), nil
	}
	batch, err := r.File.Take(ctx, columns, positions)
	if err != nil {
		return merge.Versions{}, err
	}
	return merge.Rows(batch), nil
}

// Changes is what a slice's logs do to its base file.
type Changes struct {
	basefile.Edits
	// Added is the rows whose keys the base file lacks.
	Added *column.Batch
	// Records is how many versions the logs hold.
	Records int
}

// Changes merges the logs, then any more versions, over the base file. The rows
// have at least the given columns; more, if given, must have just those.
func (r *Reader) Changes(ctx context.Context, columns []int, more ...merge.Versions) (*Changes, error) {
	if len(r.Logs) == 0 && len(more) == 0 {
		return &Changes{Added: &column.Batch{}}, nil
	}
	o, err := r.newOverlay(columns)
	if err != nil {
		return nil, err
	}
	parts, err := r.versions(ctx, o.rule, o.columns)
	if parts = append(parts, more...); err != nil || len(parts) == 0 {
		return &Changes{Added: &column.Batch{}}, err
	}
	all, keys := merge.Concat(parts...), new(column.Set)
	keys.Reset(0, all.Len)
	keyOf := make([]int32, all.Len)
	keys.InsertAll(&all.Cols[meta.RecordKey].Values, keyOf)
	o.logged, o.keyOf = o.rule.Fold(all, keyOf, keys.Len()), column.Sequence(keys.Len())

	if r.File != nil {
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

// Found is the current version in a slice of some keys. A key that the logs
// delete is found as that delete; a key that the base file repeats is found for each row.
type Found struct {
	merge.Versions
	Keys []int32 // members of the set
	// Positions is each key's row in the base file, or -1 if it has none there.
	Positions []int64
	// Logged says whether the version is from the logs.
	Logged []bool
}

// Find looks keys up. The versions have the given columns, and those that decide
// merges. With logsOnly, the caller knows that the base file holds none of the keys.
func (r *Reader) Find(ctx context.Context, keys *basefile.Keys, columns []int, logsOnly bool) (_ *Found, err error) {
	o := &overlay{columns: columns}
	if r.File != nil && !logsOnly {
		if o.hits, err = r.File.Locate(ctx, keys); err != nil {
			return nil, err
		}
	}
	var parts []merge.Versions
	if len(r.Logs) > 0 {
		hits := o.hits
		if o, err = r.newOverlay(columns); err != nil {
			return nil, err
		}
		o.hits = hits
		if parts, err = r.versions(ctx, o.rule, o.columns); err != nil {
			return nil, err
		}
	}
	// The keys are in hand, so reading them again would be wasted.
	others := slices.DeleteFunc(slices.Clone(o.columns), func(c int) bool { return c == meta.RecordKey })
	if o.stored, err = r.take(ctx, others, o.hits.Positions); err != nil {
		return nil, err
	}
	o.stored.Cols[meta.RecordKey] = (&column.Vector{Type: meta.Text, Values: keys.Values}).Take(o.hits.Keys)
	found := &Found{o.stored, o.hits.Keys, o.hits.Positions, make([]bool, len(o.hits.Keys))}
	if len(parts) == 0 {
		return found, nil
	}
	all := merge.Concat(parts...)
	members := make([]int32, all.Len)
	keys.FindAll(&all.Cols[meta.RecordKey].Values, members)
	o.fold(all, members)
	rowOf := make(map[int32]int32, len(o.keyOf))
	for row, key := range o.keyOf {
		rowOf[key] = int32(row) + 1
	}
	o.meet(func(key int32) int32 { return rowOf[key] - 1 })

	rows := column.Sequence(o.stored.Len)
	for i, hit := range o.met {
		if o.changed[i] {
			rows[hit], found.Logged[hit] = int32(o.stored.Len+i), true
		}
	}
	for _, row := range o.alone {
		rows = append(rows, int32(o.stored.Len+o.merged.Len)+row)
		found.Keys, found.Positions, found.Logged = append(found.Keys, o.keyOf[row]), append(found.Positions, -1), append(found.Logged, true)
	}
	found.Versions = merge.Concat(o.stored, o.merged, o.logged).Take(rows)
	found.Lacks = nil
	return found, nil
}
