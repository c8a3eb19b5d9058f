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
