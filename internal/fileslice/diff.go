package fileslice

import (
	"context"
	"slices"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/internal/basefile"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/predicate"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// Events is some rows that changed in the same way. Before is nil for inserts,
// After is nil for deletes, and for updates the two match row by row.
type Events struct{ Before, After *column.Batch }

// Image returns a batch that is not nil.
func (e Events) Image() *column.Batch {
	if e.After == nil {
		return e.Before
	}
	return e.After
}

// Op returns Hudi's letter for the kind of change.
func (e Events) Op() string {
	switch {
	case e.Before == nil:
		return "i"
	case e.After == nil:
		return "d"
	}
	return "u"
}

// Diff finds what changed between two versions of a file group. Its Suspect methods
// gather the keys that may have changed, and Compare then looks at just those.
type Diff struct {
	before, after *Reader
	suspects      column.Set
}

// NewDiff takes readers of one layout.
func NewDiff(before, after *Reader) *Diff {
	d := &Diff{before: before, after: after}
	d.suspects.Reset(0, 0)
	return d
}

// Suspect adds some keys.
func (d *Diff) Suspect(keys *column.Vector) {
	d.suspects.InsertAll(&keys.Values, make([]int32, keys.Len))
}

// SuspectLogged adds the keys in some of the group's logs.
func (d *Diff) SuspectLogged(ctx context.Context, logs []view.File) error {
	only := Reader{Slice: view.Slice{GroupID: d.after.GroupID, Logs: logs}, source: d.after.source}
	o, err := only.newOverlay(nil)
	if err != nil {
		return err
	}
	parts, err := only.versions(ctx, o.rule, o.columns)
	for _, part := range parts {
		d.Suspect(part.Cols[meta.RecordKey])
	}
	return err
}

// SuspectRewritten adds the keys that the commit of the new base file wrote or removed.
func (d *Diff) SuspectRewritten(ctx context.Context, stat timeline.WriteStat) (err error) {
	var written *predicate.Predicate
	if shape := d.after.source.Shape; shape.Props.HasMetaFields() {
		if written, err = predicate.Bind(filter.Eq(meta.Fields[meta.CommitTime].Name, d.after.Instant), shape.Target.Row); err != nil {
			return err
		}
	}
	if err := d.after.eachKeys(ctx, written, d.Suspect); err != nil {
		return err
	}
	if stat.Deletes == 0 && len(d.before.Logs) == 0 && d.before.File.Rows()+stat.Inserts == d.after.File.Rows() {
		return nil
	}
	var remaining column.Set
	var copies, members []int32
	remaining.Reset(0, int(d.after.File.Rows()))
	err = d.after.eachKeys(ctx, nil, func(keys *column.Vector) {
		members = members[:0]
		remaining.InsertAll(&keys.Values, column.Extend(&members, keys.Len))
		clear(column.Extend(&copies, remaining.Len()-len(copies)))
		for _, member := range members {
			copies[member]++
		}
	})
	if err != nil {
		return err
	}
	return d.before.eachKeys(ctx, nil, func(keys *column.Vector) {
		members = members[:0]
		remaining.FindAll(&keys.Values, column.Extend(&members, keys.Len))
		for row, member := range members {
			if member < 0 || copies[member] == 0 {
				d.suspects.Insert(keys.At(row))
			} else {
				copies[member]--
			}
		}
	})
}

func (r *Reader) eachKeys(ctx context.Context, where *predicate.Predicate, use func(*column.Vector)) error {
	for batch, err := range r.source.Scan(ctx, []view.Slice{r.Slice}, Scan{Columns: []int{meta.RecordKey}, Filter: where}) {
		if err != nil {
			return err
		}
		use(batch.Cols[meta.RecordKey])
	}
	return nil
}

// Compare emits the changes to the rows that a scan would keep, until emit returns false.
// It holds about the given bytes of rows at a time.
func (d *Diff) Compare(ctx context.Context, scan Scan, memory int, emit func(Events) bool) error {
	step, columns := d.suspects.Len(), slices.Concat(scan.Columns, scan.Filter.Columns(), []int{meta.CommitTime})
	columns = slices.Compact(slices.Sorted(slices.Values(columns)))
	if f := d.after.File; f != nil && f.Rows() > 0 {
		const inflation = 3 // of a row, from its encoding to memory
		step = min(step, 1+memory/2/(1+inflation*int(f.GroupBytes(0))/max(f.GroupRows(0), 1)))
	}
	for from := 0; from < d.suspects.Len(); from += step {
		some := new(column.Set)
		some.Reset(0, step)
		for i := from; i < min(from+step, d.suspects.Len()); i++ {
			if key := d.suspects.At(i); scan.Keys == nil || scan.Keys.Find(key) >= 0 {
				some.Insert(key)
			}
		}
		var sides [2]*Found
		for i, r := range []*Reader{d.before, d.after} {
			var err error
			if sides[i], err = r.Find(ctx, basefile.NewKeys(some), columns, false); err != nil {
				return err
			}
		}
		if !scan.pair(sides[0], sides[1], some.Len(), emit) {
			return nil
		}
	}
	return nil
}

// kept returns the rows that are live and pass the filter.
func (scan Scan) kept(f *Found) []int32 {
	return slices.DeleteFunc(scan.passing(f.Batch), func(row int32) bool { return f.Ops[row].IsDelete() })
}

// pair matches rows by key. A key can have several rows on either side, where Insert has repeated it.
func (scan Scan) pair(before, after *Found, keys int, emit func(Events) bool) bool {
	// first and next chain each key's unmatched rows of before, counting from 1.
	first, next := make([]int32, keys), make([]int32, before.Len+1)
	for _, row := range slices.Backward(scan.kept(before)) {
		key := before.Keys[row]
		first[key], next[row+1] = row+1, first[key]
	}
	written := slices.DeleteFunc(scan.kept(after), func(row int32) bool {
		for link := &first[after.Keys[row]]; *link != 0; link = &next[*link] {
			if isSameRow(before.Batch, int(*link-1), after.Batch, int(row), scan.Columns) {
				*link = next[*link]
				return true
			}
		}
		return false
	})
	var deleted, replaced, updated, inserted []int32
	for _, row := range written {
		if link := &first[after.Keys[row]]; *link == 0 {
			inserted = append(inserted, row)
		} else {
			replaced, updated, *link = append(replaced, *link-1), append(updated, row), next[*link]
		}
	}
	for _, link := range first {
		for ; link != 0; link = next[link] {
			deleted = append(deleted, link-1)
		}
	}
	return scan.emitEvents(before.Batch, after.Batch, deleted, replaced, updated, inserted, emit)
}

func (scan Scan) emitEvents(before, after *column.Batch, deleted, replaced, updated, inserted []int32, emit func(Events) bool) bool {
	before, after = scan.project(before), scan.project(after)
	return (len(deleted) == 0 || emit(Events{Before: before.Take(deleted)})) &&
		(len(updated) == 0 || emit(Events{before.Take(replaced), after.Take(updated)})) &&
		(len(inserted) == 0 || emit(Events{After: after.Take(inserted)}))
}

func isSameRow(a *column.Batch, i int, b *column.Batch, j int, columns []int) bool {
	differs := func(c int) bool { return c != meta.FileName && !column.Equal(a.Cols[c], i, b.Cols[c], j) }
	return !differs(meta.CommitTime) && !slices.ContainsFunc(columns, differs)
}
