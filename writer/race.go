package writer

import (
	"context"
	"iter"
	"path"
	"slices"

	"github.com/hudi-go/hudi/internal/basefile"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/output"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// addedOurs reports whether a file that another writer has committed meanwhile
// adds a key, or a bucket, that this attempt also took to be new. Java lets both
// stand, and so leaves a duplicate.
func (a *attempt) addedOurs(ctx context.Context, now *state.State, other timeline.WriteStat) (bool, error) {
	if other.Inserts == 0 && other.PrevCommit != "null" {
		return false, nil
	}
	id := view.GroupID{Partition: other.Partition, FileID: other.FileID}
	theirBucket, _ := id.Bucket()
	global := a.shape.Props.Index.Global
	var ours []iter.Seq2[column.Span, error]
	for _, d := range a.inserts.Keys() {
		switch {
		case d.partition != other.Partition && !global:
		case d.bucket == theirBucket && a.shape.Props.NonBlocking:
			// It is enough that both chose the same group.
			return slices.ContainsFunc(a.Written(), func(w output.Written) bool {
				bucket, _ := view.GroupID{FileID: w.FileID}.Bucket()
				return w.Partition == id.Partition && bucket == theirBucket && w.FileID != id.FileID
			}), nil
		case d.bucket == theirBucket:
			return true, nil
		case d.bucket == output.NoBucket && a.Operation == timeline.OpUpsert:
			ours = append(ours, a.inserts.Spans(d))
		}
	}
	// Keys that come back to a group are new too.
	for _, g := range a.groups {
		if g.Inserts > 0 && (global || g.Slice.Partition == other.Partition) && a.shape.Bucketer() == nil {
			return true, nil
		}
	}
	file := view.SliceOf(id, view.File{Name: path.Base(other.Path), Size: other.Size})
	if len(ours) == 0 || !file.HasBase() {
		return len(ours) > 0, nil
	}
	theirs, err := fileslice.Source{State: now, Shape: now.Shape}.Open(ctx, file)
	if err != nil {
		return false, err
	}
	return a.holdsAny(ctx, theirs.File, ours)
}

func (a *attempt) holdsAny(ctx context.Context, file *basefile.Reader, rows []iter.Seq2[column.Span, error]) (bool, error) {
	const keysAtOnce = 1 << 20
	set := new(column.Set)
	set.Reset(0, 0)
	holds := func() (bool, error) {
		hits, err := file.Locate(ctx, basefile.NewKeys(set))
		set.Reset(0, 0)
		return len(hits.Keys) > 0, err
	}
	for _, spans := range rows {
		for span, err := range spans {
			if err != nil {
				return false, err
			}
			keys := span.Batch.Cols[meta.RecordKey].Range(span.From, span.To)
			if set.InsertAll(&keys, make([]int32, span.Len())); set.Len() < keysAtOnce {
				continue
			}
			if held, err := holds(); held || err != nil {
				return held, err
			}
		}
	}
	return holds()
}
