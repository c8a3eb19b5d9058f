package writer

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/basefile"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/logfile"
	"github.com/hudi-go/hudi/internal/merge"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/output"
	"github.com/hudi-go/hudi/internal/spool"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// edit is some changes to the rows of one slice.
type edit struct {
	rows      merge.Versions
	positions []int64 // of the rows that they replace
	areNew    bool    // they replace no live row
	// deleted has the keys and ordering values of the stored rows that go.
	deleted     *column.Batch
	deletedAt   []int64
	mustRewrite bool // a log cannot express it
}

// groupChanges is all that a write does to one file group, apart from appending rows.
type groupChanges struct {
	Slice view.Slice
	// byPosition is for a copy-on-write file, whose edits are spooled by window
	// and streamed. Otherwise they are merged by key, from window 0.
	byPosition  bool
	windows     map[int64]bool
	deleted     []*column.Batch
	deletedAt   []int64
	mustRewrite bool
	output.Written
}

// window is a bin of the rows that replace some consecutive rows of a file.
type window struct {
	view.GroupID
	number int64
}

const windowRows = 128 << 10

// changesTo returns the record of a group's changes. The caller holds the attempt's mutex, or has the group to itself.
func (a *attempt) changesTo(slice view.Slice) *groupChanges {
	g := a.groups[slice.GroupID]
	if g == nil {
		rewrites := a.shape.Props.Type == config.CopyOnWrite
		g = &groupChanges{Slice: slice, byPosition: rewrites && len(slice.Logs) == 0, windows: map[int64]bool{}, mustRewrite: rewrites}
		a.groups[slice.GroupID] = g
	}
	return g
}

func (a *attempt) route(slice view.Slice, e edit) error {
	if e.rows.Len == 0 && len(e.deletedAt) == 0 {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	g := a.changesTo(slice)
	if g.mustRewrite = g.mustRewrite || e.mustRewrite; len(e.deletedAt) > 0 {
		g.deleted, g.deletedAt = append(g.deleted, e.deleted), append(g.deletedAt, e.deletedAt...)
	}
	if e.areNew {
		g.Inserts, g.InsertedKeys = g.Inserts+int64(e.rows.Len), append(g.InsertedKeys, e.rows.Cols[meta.RecordKey])
	} else {
		g.Updates += int64(e.rows.Len)
	}
	b := withOps(e.rows)
	b.Cols[meta.CommitTime], b.Cols[meta.SeqNo], b.Cols[meta.PartitionPath] = nil, nil, nil
	if !g.byPosition {
		return a.routed.Add(window{slice.GroupID, 0}, b.All(), false)
	}
	b.Cols = append(b.Cols, &column.Vector{Type: positionType, Len: b.Len, Values: column.Values{Width: 8, Data: column.BytesOf(e.positions)}})
	for from := 0; from < b.Len; {
		number := e.positions[from] / windowRows
		to, _ := slices.BinarySearch(e.positions, (number+1)*windowRows)
		if err := a.routed.Add(window{slice.GroupID, number}, column.Span{Batch: b, From: from, To: to}, false); err != nil {
			return err
		}
		g.windows[number], from = true, to
	}
	return nil
}

func (a *attempt) stamp(partition string) basefile.Stamp {
	return basefile.Stamp{Instant: a.Instant.Time, Partition: partition}
}

// folded returns one version for each key: a base file can repeat a key, and two deletes can find the same row.
func (a *attempt) folded(v merge.Versions) merge.Versions {
	var keys column.Set
	keys.Reset(0, v.Len)
	keyOf := make([]int32, v.Len)
	keys.InsertAll(&v.Cols[meta.RecordKey].Values, keyOf)
	return a.rule.Fold(v, keyOf, keys.Len())
}

// deletes returns a group's deletes, each with the largest ordering value that it must beat, and counts them.
func (a *attempt) deletes(g *groupChanges) merge.Versions {
	if len(g.deleted) == 0 {
		return merge.Versions{}
	}
	var parts []merge.Versions
	for _, b := range g.deleted {
		keys := &column.Batch{Len: b.Len, Cols: make([]*column.Vector, a.width)}
		for _, c := range append(a.rule.OrderingColumns(), meta.RecordKey) {
			keys.Cols[c] = b.Cols[c]
		}
		parts = append(parts, merge.Versions{Batch: keys, Ops: slices.Repeat([]merge.Op{merge.Delete}, b.Len)})
	}
	all := a.folded(merge.Concat(parts...))
	g.Deletes, g.DeletedKeys = int64(all.Len), []*column.Vector{all.Cols[meta.RecordKey]}
	return all
}

// keyed returns the rows that some edits write, stamped, with one for each key.
func (a *attempt) keyed(g *groupChanges, spans []column.Span) merge.Versions {
	if len(spans) == 0 {
		return merge.Versions{}
	}
	v := a.folded(versionsOf(column.Concat(spans), a.width))
	v.Batch = a.stamp(g.Slice.Partition).Fill(v.Batch, a.width)
	return v
}

// logged yields the rows of a group's edits and then the inserts, a block at a time. The edits of one key are in one span.
func (a *attempt) logged(g *groupChanges, inserts iter.Seq2[column.Span, error]) iter.Seq2[*column.Batch, error] {
	return func(yield func(*column.Batch, error) bool) {
		var block []column.Span
		size := 0
		for _, spans := range []iter.Seq2[column.Span, error]{a.routed.Drain(window{g.Slice.GroupID, 0}), inserts} {
			for span, err := range spans {
				if err != nil {
					yield(nil, err)
					return
				}
				if block, size = append(block, span), size+span.Size(); size >= output.BlockBytes {
					if !yield(a.keyed(g, block).Batch, nil) {
						return
					}
					block, size = nil, 0
				}
			}
		}
		if len(block) > 0 {
			yield(a.keyed(g, block).Batch, nil)
		}
	}
}

// writeGroup writes a group's changes, and appends nothing.
func (a *attempt) writeGroup(ctx context.Context, g *groupChanges) error {
	if !g.mustRewrite {
		return a.writeLog(ctx, g, func(func(column.Span, error) bool) {})
	}
	f, err := a.rewrite(ctx, g, nil)
	if err != nil {
		return err
	}
	return f.Finish(ctx)
}

func (a *attempt) writeLog(ctx context.Context, g *groupChanges, inserts iter.Seq2[column.Span, error]) error {
	log := output.Log{Rows: a.logged(g, inserts)}
	if plan := a.planned[g.Slice.GroupID]; plan.Action == timeline.Compaction {
		log.Compaction = plan.Time
	}
	if deletes := a.deletes(g); deletes.Batch != nil {
		log.Deleted = deletes.Cols[meta.RecordKey]
		// With the stored row's own value, a later upsert that would beat that row beats the delete too.
		if ordering := a.rule.OrderingOf(deletes.Batch); a.rule.EventTime && len(ordering) == 1 && logfile.CanOrderDeletes(ordering[0].Type) {
			log.Ordering = ordering[0]
		}
	}
	return a.WriteLog(ctx, g.Slice, log, g.Written)
}

// rewrite starts a group's next base file with its logs, its changes and then a tail of new rows.
func (a *attempt) rewrite(ctx context.Context, g *groupChanges, tail []column.Span) (*output.File, error) {
	old, err := a.Source.Open(ctx, g.Slice)
	if err != nil {
		return nil, err
	}
	appended := int64(column.Rows(tail))
	a.deletes(g)
	slices.Sort(g.deletedAt)
	g.deletedAt = slices.Compact(slices.DeleteFunc(g.deletedAt, func(position int64) bool { return position < 0 }))
	g.Deletes = max(g.Deletes, int64(len(g.deletedAt)))
	var edits basefile.EditSource
	if g.byPosition {
		edits = &editStream{attempt: a, group: g.Slice.GroupID, windows: slices.Sorted(maps.Keys(g.windows)), deleted: g.deletedAt}
	} else {
		spans, err := spool.Collect(a.routed.Drain(window{g.Slice.GroupID, 0}))
		if err != nil {
			return nil, err
		}
		changes, err := old.ChangesWith(ctx, a.shape.Target.AllColumns(), a.keyed(g, spans))
		if err != nil {
			return nil, err
		}
		changes.Delete(g.deletedAt, g.DeletedKeys)
		edits, tail = &changes.Edits, append([]column.Span{changes.Added.All()}, tail...)
	}
	f, err := a.Rewrite(ctx, old, edits, tail...)
	if err != nil {
		return nil, err
	}
	f.FirstAppended -= appended
	f.Inserts, f.Updates, f.Deletes, f.InsertedKeys, f.DeletedKeys = g.Inserts, g.Updates, g.Deletes, g.InsertedKeys, g.DeletedKeys
	return f, nil
}

// editStream hands a rewrite its edits one window at a time.
type editStream struct {
	*attempt
	group   view.GroupID
	windows []int64
	deleted []int64
	loaded  *column.Batch // in order of position
}

// Cut implements [basefile.EditSource].
func (s *editStream) Cut(end int64) (e basefile.Edits, err error) {
	if err := s.load(end); err != nil {
		return e, err
	}
	var updated []int64
	if s.loaded != nil {
		updated = s.positions(s.loaded)
		n, _ := slices.BinarySearch(updated, end)
		e.Rows = s.stamp(s.group.Partition).Fill(s.loaded.Slice(0, n), s.width).All()
		updated, s.loaded = updated[:n], s.loaded.Slice(n, s.loaded.Len)
	}
	e.Positions, e.Deleted = make([]int64, 0, len(updated)), make([]bool, 0, len(updated))
	for len(updated) > 0 || len(s.deleted) > 0 && s.deleted[0] < end {
		next, isDelete := &updated, len(updated) == 0 || len(s.deleted) > 0 && s.deleted[0] < updated[0]
		if isDelete {
			next = &s.deleted
		}
		e.Positions, e.Deleted, *next = append(e.Positions, (*next)[0]), append(e.Deleted, isDelete), (*next)[1:]
	}
	return e, nil
}

func (s *editStream) positions(b *column.Batch) []int64 {
	return column.As[int64](b.Cols[s.width+1].Data)
}

func (s *editStream) load(end int64) error {
	var spans []column.Span
	if s.loaded != nil && s.loaded.Len > 0 {
		spans = append(spans, s.loaded.All())
	}
	before := len(spans)
	for ; len(s.windows) > 0 && s.windows[0]*windowRows < end; s.windows = s.windows[1:] {
		more, err := spool.Collect(s.routed.Drain(window{s.group, s.windows[0]}))
		if err != nil {
			return err
		}
		spans = append(spans, more...)
	}
	if len(spans) == before {
		return nil
	}
	s.loaded = column.Concat(spans)
	if positions := s.positions(s.loaded); !slices.IsSorted(positions) {
		order := column.Sequence(len(positions))
		slices.SortFunc(order, func(i, j int32) int { return cmp.Compare(positions[i], positions[j]) })
		s.loaded = s.loaded.Take(order)
	}
	return nil
}
