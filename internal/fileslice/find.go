package fileslice

import (
	"context"
	"slices"

	"github.com/hudi-go/hudi/internal/basefile"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/merge"
	"github.com/hudi-go/hudi/internal/meta"
)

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
