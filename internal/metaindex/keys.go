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
func (u *Update) placing(into *metatable.Changes, id view.GroupID, time string) (func(*column.Vector) error, error) {
	zone, err := u.source.Shape.Props.Zone()
	if err != nil {
		return nil, err
	}
	at, err := timeline.ParseTime(time, zone)
	place := &metarecord.Place{Partition: id.Partition, FileID: id.FileID, Millis: at.UnixMilli()}
	return into.Sharing(metarecord.Record{Type: metarecord.KeyPlace, Place: place}), err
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
	leaving := metatable.NewChanges(u.snapshot.Schema, props.RecordIndex, changes.Groups, u.source.State.Share(6))
	defer leaving.Close()
	if metadata.Operation != timeline.OpCluster { // which gives every key a new place
		if err := u.addReplaced(ctx, leaving, time, metadata.Replaced); err != nil {
			return err
		}
	}
	err := parallel.Each(ctx, len(written), runtime.GOMAXPROCS(0), func(ctx context.Context, i int) error {
		id := written[i].Slice().GroupID
		place, err := u.placing(changes, id, time)
		leave, _ := u.placing(leaving, id, time)
		for _, keys := range written[i].DeletedKeys {
			err = cmp.Or(err, leave(keys))
		}
		for keys, readErr := range u.source.Inserted(ctx, written[i]) {
			if err = cmp.Or(err, readErr); err != nil {
				break
			}
			err = place(keys)
		}
		return err
	})
	if err != nil {
		return err
	}
	return parallel.Each(ctx, leaving.Groups, runtime.GOMAXPROCS(0), func(ctx context.Context, group int) error { return u.deleteLeaving(ctx, leaving, group) })
}

func (u *Update) addReplaced(ctx context.Context, leaving *metatable.Changes, time string, replaced map[string][]string) error {
	for partition, ids := range replaced {
		live, err := u.source.State.Slices(ctx, view.Horizon{}, partition)
		if err != nil {
			return err
		}
		ids = slices.Sorted(slices.Values(ids))
		for i, slice := range live {
			if _, goes := slices.BinarySearch(ids, slice.FileID); !goes {
				continue
			}
			leave, err := u.placing(leaving, slice.GroupID, time)
			if err == nil {
				err = u.eachKeys(ctx, live[i:i+1], leave)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// deleteLeaving deletes the keys that the index has in the group that they leave. An insert or an overwrite may have put one in another since.
func (u *Update) deleteLeaving(ctx context.Context, leaving *metatable.Changes, group int) error {
	const keysAtOnce = 64 << 10
	keys, places := column.New(meta.Text), [][]byte(nil)
	flush := func() error {
		gone := make([]bool, keys.Len)
		err := u.snapshot.Get(ctx, props.RecordIndex, &keys.Values, func(key int, stored metarecord.Record) {
			left, _ := u.snapshot.Schema.Decode(places[key])
			gone[key] = stored.Place != nil && stored.Place.Partition == left.Place.Partition && stored.Place.FileID == left.Place.FileID
		})
		err = cmp.Or(err, u.changes[props.RecordIndex].Delete(keys.Take(column.Where(keys.Len, func(key int) bool { return gone[key] }))))
		keys.Reset()
		places = places[:0]
		return err
	}
	err := leaving.Each(group, func(key, place []byte) error {
		keys.PushBytes(key)
		if places = append(places, place); keys.Len < keysAtOnce {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}

// LastRestore returns the time of the last restore that has completed, or "".
func LastRestore(t *timeline.Timeline) (time string) {
	for _, instant := range t.Instants() {
		if instant.Action == timeline.Restore && instant.IsCompleted() {
			time = max(time, instant.Time)
		}
	}
	return time
}

// KeysAreStale reports whether the record index may be that of the table before a restore. Hudi can
// build a metadata table anew as its restore begins, and then corrects only the files and statistics.
func KeysAreStale(s *state.State) bool {
	return s.Props.HasIndex(props.RecordIndex) && LastRestore(s.Timeline) > s.Props.Settings.Restored
}

// Locate returns the positions of the keys that each file group holds. It reports false if the record index cannot tell.
func Locate(ctx context.Context, s *state.State, keys *column.Values) (found map[view.GroupID][]int32, known bool, err error) {
	if KeysAreStale(s) {
		return nil, false, nil
	}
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
