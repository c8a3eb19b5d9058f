package metaindex

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/metarecord"
	"github.com/hudi-go/hudi/internal/metatable"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// placing returns a function that records keys as being in a file group.
func (u *Update) placing(id view.GroupID, time string) (func(*column.Vector) error, error) {
	zone, err := u.source.Shape.Props.Zone()
	if err != nil {
		return nil, err
	}
	at, err := timeline.ParseTime(time, zone)
	place := &metarecord.Place{Partition: id.Partition, FileID: id.FileID, Millis: at.UnixMilli()}
	return u.changes[props.RecordIndex].Sharing(metarecord.Record{Type: metarecord.KeyPlace, Place: place}), err
}

func (u *Update) eachKeys(ctx context.Context, slices []view.Slice, use func(*column.Vector) error) error {
	for batch, err := range u.source.Scan(ctx, slices, fileslice.Scan{Columns: []int{meta.RecordKey}}) {
		if err == nil {
			err = use(batch.Cols[meta.RecordKey])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (u *Update) commitKeys(ctx context.Context, time string, metadata *timeline.CommitMetadata, written []fileslice.Written) error {
	changes := u.changes[props.RecordIndex]
	if changes == nil || metadata.Operation == timeline.OpCompact {
		return nil
	}
	for partition, ids := range metadata.Replaced {
		if metadata.Operation == timeline.OpCluster {
			break // every key gets a new place
		}
		live, err := u.source.State.Slices(ctx, view.Horizon{}, partition)
		if err != nil {
			return err
		}
		slices.Sort(ids)
		live = slices.DeleteFunc(live, func(s view.Slice) bool { _, replaced := slices.BinarySearch(ids, s.FileID); return !replaced })
		if err := u.eachKeys(ctx, live, changes.Delete); err != nil {
			return err
		}
	}
	return parallel.Each(ctx, len(written), runtime.GOMAXPROCS(0), func(ctx context.Context, i int) error {
		place, err := u.placing(written[i].Slice().GroupID, time)
		for _, keys := range written[i].DeletedKeys {
			err = cmp.Or(err, changes.Delete(keys))
		}
		for keys, readErr := range u.source.Inserted(ctx, written[i]) {
			if err = cmp.Or(err, readErr); err != nil {
				break
			}
			err = place(keys)
		}
		return err
	})
}

// Locate returns the positions of the keys that each file group holds. It reports false if the record index cannot tell.
func Locate(ctx context.Context, s *state.State, keys *column.Values) (found map[view.GroupID][]int32, known bool, err error) {
	var mu sync.Mutex
	var exact bool
	found = map[view.GroupID][]int32{}
	known, err = s.Index.Use(ctx, props.RecordIndex, func(snapshot *metatable.Snapshot) error {
		exact = !snapshot.MayBeAhead(props.RecordIndex)
		return snapshot.Get(ctx, props.RecordIndex, keys, func(key int, r metarecord.Record) {
			if r.Place != nil {
				id := view.GroupID{Partition: r.Place.Partition, FileID: r.Place.FileID}
				mu.Lock()
				defer mu.Unlock()
				found[id] = append(found[id], int32(key))
			}
		})
	})
	if known && !exact {
		var now *timeline.Timeline
		now, err = timeline.Load(ctx, s.Loc, s.Timeline.Layout(), s.Timeline, false)
		known = err == nil && slices.Equal(now.Commits(), s.Timeline.Commits())
	}
	if !known {
		return nil, false, err
	}
	// Some Hudi releases leave the keys of an overwritten group, or miss that they have moved.
	partitions := make([]string, 0, len(found))
	for id := range found {
		partitions = append(partitions, id.Partition)
	}
	live, err := s.Slices(ctx, view.Horizon{}, slices.Compact(slices.Sorted(slices.Values(partitions)))...)
	live = slices.DeleteFunc(live, func(slice view.Slice) bool { return found[slice.GroupID] == nil })
	return found, err == nil && len(live) == len(found), err
}
