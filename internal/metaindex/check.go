package metaindex

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"path"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/metarecord"
	"github.com/hudi-go/hudi/internal/metatable"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// checker compares a metadata table with the data files.
type checker struct {
	*Update
	live []view.Slice
	note func(path, detail string)
}

// Check calls note with the path and the fault wherever the metadata table disagrees with the data files, which s lists from storage.
func Check(ctx context.Context, s *state.State, note func(path, detail string)) error {
	names := slices.DeleteFunc(s.Props.Indexes(), func(name string) bool { return !slices.Contains(metatable.Maintained, name) })
	definitions, err := s.Meta.Definitions(ctx, s.Props)
	if err != nil || len(names) == 0 {
		return err
	}
	if definitions.IsPartitioned() {
		names = slices.DeleteFunc(names, func(name string) bool { return name == props.RecordIndex })
	}
	snapshot, err := s.Meta.Load(ctx, s.Props, s.Timeline, names...)
	if err != nil {
		return err
	}
	if err := snapshot.Check(); err != nil {
		note(metatable.Root, err.Error())
		return nil
	}
	c := checker{Update: newUpdate(fileslice.Source{State: s, Shape: s.Shape}, definitions, names, snapshot.Groups), note: note}
	defer c.Close()
	c.snapshot = snapshot
	if c.live, err = s.AllSlices(ctx, view.Horizon{}); err != nil {
		return err
	}
	for _, check := range []func(context.Context) error{c.checkFiles, c.checkStats, c.checkKeys} {
		if err := check(ctx); metatable.IsDamage(err) {
			note(metatable.Root, err.Error())
		} else if err != nil && !errors.Is(err, errs.Corrupt) { // damage to a data file is not ours to report
			return err
		}
	}
	return nil
}

func (c *checker) checkFiles(ctx context.Context) error {
	s := c.source.State
	listed, err := c.snapshot.Files(ctx)
	if err != nil {
		return err
	}
	committed, err := committedFiles(ctx, s)
	if err != nil {
		return err
	}
	isPending := func(actions ...timeline.Action) bool {
		return slices.ContainsFunc(s.Timeline.Instants(), func(i timeline.Instant) bool { return !i.IsCompleted() && slices.Contains(actions, i.Action) })
	}
	// A version 6 log is not named for its write, which may not have committed.
	unsureOfLogs := s.Timeline.Layout().Legacy && isPending(timeline.DeltaCommit, timeline.Rollback)
	sizes := sizesByPath(listed)
	for key, size := range sizesByPath(committed) {
		name, _ := view.ParseName(path.Base(key))
		if recorded, ok := sizes[key]; !ok && (!name.IsLog() || !unsureOfLogs) {
			c.note(key, "the metadata table does not list it")
		} else if ok && recorded != size && !name.IsLog() {
			c.note(key, fmt.Sprintf("it has %d bytes, and the metadata table says %d", size, recorded))
		}
	}
	stored, err := view.StorageLister{Loc: s.Loc, Partitioned: len(s.Props.Partition) > 0, Unmarked: true}.All(ctx)
	if err != nil || isPending(timeline.Clean, timeline.Restore) {
		return err
	}
	exists := sizesByPath(stored)
	for key := range sizes {
		if _, ok := exists[key]; !ok {
			c.note(key, "the metadata table lists it, but it is not there")
		}
	}
	return nil
}

func sizesByPath(files map[string][]view.File) map[string]int64 {
	sizes := map[string]int64{}
	for partition, own := range files {
		for _, file := range own {
			sizes[path.Join(partition, file.Name)] = file.Size
		}
	}
	return sizes
}

func (c *checker) checkStats(ctx context.Context) error {
	columns := c.columns(props.ColumnStats)
	for path, files := range filesByPartition(c.live, len(columns)) {
		if len(columns) == 0 {
			break
		}
		if err := lookUp(ctx, c.snapshot, columns, files); err != nil {
			return err
		}
		for _, f := range files {
			recorded := f.bounds
			f.bounds = make([]column.Bounds, len(columns))
			if err := f.measure(ctx, c.source, columns); err != nil {
				return err
			}
			for i, own := range columns {
				if own.CanRuleOut(recorded[i]) && !own.covers(recorded[i], f.bounds[i]) {
					c.note(f.Key(f.name), "it has values of "+own.Name+" that its statistics in the metadata table rule out")
				}
			}
		}
		if err := c.checkPartitionStats(ctx, path, files); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) checkPartitionStats(ctx context.Context, partition string, files []*dataFile) error {
	columns := c.columns(props.PartitionStats)
	if len(columns) == 0 {
		return nil
	}
	var keys column.Values
	keys.Clear(0)
	for _, own := range columns {
		keys.Add([]byte(own.id + partitionSuffix(partition)))
	}
	records := make([]*metarecord.Stats, len(columns))
	if err := c.snapshot.Get(ctx, props.PartitionStats, &keys, func(key int, r metarecord.Record) { records[key] = r.Stats }); err != nil {
		return err
	}
	for i, own := range columns {
		recorded, comparable := own.Bounds(records[i])
		if records[i] == nil && slices.Contains(c.definitions.ByName[props.ColumnStats].Fields, own.Name) {
			recorded, comparable = noRows(own.Type), true // for which Spark skips the partition
		}
		if comparable && (own.IsFloat() || own.CanRuleOut(recorded)) && slices.ContainsFunc(files, func(f *dataFile) bool { return !own.covers(recorded, f.bounds[i]) }) {
			c.note(partition, "it has values of "+own.Name+" that its statistics in the metadata table rule out")
		}
	}
	return nil
}

// covers reports whether all the values that are known to be in one zone are within another's bounds.
func (c indexed) covers(outer, inner column.Bounds) bool {
	stats, _ := c.Stats("", inner)
	if stored, ok := c.Bounds(stats); ok && !inner.Min.IsNull(0) {
		inner = stored // which has no NaN
	}
	// The bounds in a footer of a long string are looser than the values.
	const shortened = 100
	if inner.Min.IsNull(0) || inner.Min.Width == 0 && max(len(inner.Min.At(0)), len(inner.Max.At(0))) > shortened {
		return true
	}
	return !outer.Min.IsNull(0) && column.Comparer(outer.Min, inner.Min)(0, 0) <= 0 && column.Comparer(outer.Max, inner.Max)(0, 0) >= 0
}

type placedKey struct {
	key   []byte
	place metarecord.Place
}

var errStopped = errors.New("stopped")

func (c *checker) checkKeys(ctx context.Context) error {
	expected := c.changes[props.RecordIndex]
	if expected == nil {
		return nil
	}
	if err := c.describeKeys(ctx, c.live); err != nil {
		return err
	}
	for group := range expected.Groups {
		if err := c.checkKeyGroup(ctx, expected, group); err != nil {
			return err
		}
	}
	return nil
}

// checkKeyGroup looks for each key that the data files have. One that only the index has costs a lookup, and does no harm.
func (c *checker) checkKeyGroup(ctx context.Context, expected *metatable.Changes, group int) error {
	var scanErr error
	next, stop := iter.Pull(func(yield func(placedKey) bool) {
		scanErr = c.snapshot.Scan(ctx, props.RecordIndex, group, func(key []byte, r metarecord.Record) error {
			if r.Place != nil && !yield(placedKey{key, *r.Place}) {
				return errStopped
			}
			return nil
		})
	})
	defer stop()
	noted := map[view.GroupID]bool{}
	found, more := next()
	return expected.Each(group, func(key, value []byte) error {
		for more && bytes.Compare(found.key, key) < 0 {
			found, more = next()
		}
		want, err := c.snapshot.Schema.Decode(value)
		if err = cmp.Or(scanErr, err); err != nil {
			return err
		}
		id := view.GroupID{Partition: want.Place.Partition, FileID: want.Place.FileID}
		if right := more && bytes.Equal(found.key, key) && found.place.Partition == id.Partition && found.place.FileID == id.FileID; !right && !noted[id] {
			noted[id] = true
			c.note(id.Key(id.FileID), fmt.Sprintf("the record index does not place the key %s in this file group", column.Quote(string(key))))
		}
		return nil
	})
}
