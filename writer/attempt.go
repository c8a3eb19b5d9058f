package writer

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/avrometa"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/internal/merge"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/output"
	"github.com/hudi-go/hudi/internal/predicate"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/internal/spool"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/txn"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// attempt is one try at committing a write, against the table as it was when the instant was requested.
type attempt struct {
	*write
	*output.Output
	shape   *state.Shape // of the files
	rule    *merge.Rule
	keys    *keygen.Generator
	width   int // of the stored layout
	where   *predicate.Predicate
	planned map[view.GroupID]timeline.Instant

	mu     sync.Mutex
	groups map[view.GroupID]*groupChanges
	// routed has the rows that replace stored ones, and inserts the new ones.
	routed  *spool.Spool[window]
	inserts *spool.Spool[destination]
	tasks   atomic.Int64 // numbers the row groups, for generated keys
}

func (w *write) replaces() bool {
	return w.Operation == timeline.OpInsertOverwrite || w.Operation == timeline.OpInsertOverwriteTable || w.Operation == timeline.OpDeletePartition
}

// begin requests an instant. Unless it fails, the caller must defer close.
func (w *write) begin(ctx context.Context) (*attempt, error) {
	a := &attempt{write: w, groups: map[view.GroupID]*groupChanges{}, inserts: w.input}
	x, err := txn.Begin(ctx, w.table, func(_ context.Context, now *state.State) (action timeline.Action, plan []byte, err error) {
		if a.shape = w.shape; now.Props != w.shape.Props || now.SchemaText() != w.base {
			if a.shape, err = w.shapeFor(now); err != nil {
				return "", nil, err
			}
		}
		switch {
		case w.replaces():
			plan, err = avrometa.Marshal(&timeline.RequestedReplaceMetadata{})
			return timeline.ReplaceCommit, plan, err
		case now.Props.Type == config.MergeOnRead:
			return timeline.DeltaCommit, nil, nil
		}
		return timeline.Commit, nil, nil
	})
	if err != nil {
		return nil, err
	}
	a.width = len(a.shape.Target.Row.Fields)
	if a.Output, err = output.New(x, a.shape); err == nil {
		a.rule, err = a.shape.Rule()
	}
	// Rows are merged before they are written, so no reader needs to know of this.
	if err == nil && w.sawPlaceholder.Load() {
		rule := *a.rule
		rule.Unavailable, a.rule = w.placeholder, &rule
	}
	if err == nil {
		a.keys, err = a.shape.Keys()
	}
	if err == nil {
		a.planned, err = txn.PendingPlans(ctx, x.Start.Timeline)
	}
	if err != nil {
		x.Abort(ctx)
		return nil, err
	}
	if a.routed = spool.New[window](w.table.Share(6)); w.looksUp() {
		a.inserts = spool.New[destination](w.table.Share(6))
	}
	return a, nil
}

func (a *attempt) close(ctx context.Context) {
	a.Abort(ctx)
	a.Close()
	if a.routed.Close(); a.inserts != a.input {
		a.inserts.Close()
	}
}

func (w *write) attempt(ctx context.Context) (*Commit, error) {
	a, err := w.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer a.close(ctx)
	if w.looksUp() {
		if err := a.locateAll(ctx); err != nil {
			return nil, err
		}
		if err := cmp.Or(a.routed.Settle(), a.inserts.Settle()); err != nil {
			return nil, err
		}
	}
	if w.Operation != timeline.OpDeletePartition {
		if err := a.writeFiles(ctx); err != nil {
			return nil, err
		}
	}
	return a.commit(ctx)
}

func (a *attempt) commit(ctx context.Context) (*Commit, error) {
	metadata := a.Metadata(a.Operation, a.metadata)
	intent := txn.Intent{Shape: a.shape, Excludes: a.addedOurs, Checkpoint: a.checkpoint}
	if a.replaces() {
		partitions, err := a.overwritten(ctx)
		if err != nil {
			return nil, err
		}
		if metadata.Replaced, err = a.groupsIn(ctx, partitions); err != nil {
			return nil, err
		}
		intent.Excludes = func(_ context.Context, _ *state.State, other timeline.WriteStat) (bool, error) {
			return a.Operation == timeline.OpInsertOverwriteTable || slices.Contains(partitions, other.Partition), nil
		}
	}
	completed, err := a.Commit(ctx, metadata, intent)
	if err != nil {
		return nil, err
	}
	commit := &Commit{Instant: completed, Operation: a.Operation, Totals: metadata.Totals()}
	for _, written := range a.Written() {
		commit.Written = append(commit.Written, File{written.WriteStat, written, a.Source})
	}
	a.table.Logger.DebugContext(ctx, "committed", "instant", completed.Time, "operation", a.Operation, "files", commit.Files)
	return commit, nil
}

func (a *attempt) overwritten(ctx context.Context) (partitions []string, _ error) {
	if a.Operation == timeline.OpInsertOverwriteTable {
		return a.Start.Partitions(ctx)
	}
	for _, d := range a.input.Keys() {
		partitions = append(partitions, d.partition)
	}
	return slices.Compact(slices.Sorted(slices.Values(append(partitions, a.Partitions...)))), nil
}

func (a *attempt) groupsIn(ctx context.Context, partitions []string) (map[string][]string, error) {
	live, err := a.Start.Slices(ctx, view.Horizon{}, partitions...)
	ids := map[string][]string{}
	for _, slice := range live {
		ids[slice.Partition] = append(ids[slice.Partition], slice.FileID)
	}
	for _, partition := range a.Partitions {
		if err == nil && ids[partition] == nil {
			err = errs.New(errs.NotFound, "the table has no partition %q", partition)
		}
	}
	return ids, err
}

// spooled yields rows of the input in this attempt's layout, which differs if another writer has changed the schema.
func (a *attempt) spooled(spans iter.Seq2[column.Span, error]) iter.Seq2[column.Span, error] {
	from, to := a.write.shape.Target.Row, a.shape.Target.Row
	if from.Equal(to) {
		return spans
	}
	return func(yield func(column.Span, error) bool) {
		for span, err := range spans {
			if err != nil {
				yield(span, err)
				return
			}
			old := span.Batch.Slice(span.From, span.To)
			b := &column.Batch{Len: old.Len, Cols: slices.Concat(old.Cols[:meta.Count], make([]*column.Vector, a.width-meta.Count), old.Cols[len(from.Fields):])}
			for c := meta.Count; c < a.width && !a.onlyRemoves() && err == nil; c++ {
				f := to.Fields[c]
				if at := from.FieldIndex(f.Name); at >= 0 {
					b.Cols[c], err = rows.Evolve(old.Cols[at], f.Type)
				} else if b.Cols[c] = column.Nulls(f.Type, b.Len); a.erases(a.rule) {
					err = errs.InField(f.Name, errWouldErase)
				}
			}
			if !yield(b.All(), err) || err != nil {
				return
			}
		}
	}
}
