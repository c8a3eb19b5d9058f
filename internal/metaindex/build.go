package metaindex

import (
	"context"
	"iter"
	"runtime"
	"slices"

	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/metatable"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/view"
)

// Build writes a metadata table with the named partitions, for a table that has none in force, and reports whether it wrote definitions.
// With unique it refuses a key that is in two file groups.
func Build(ctx context.Context, s *state.State, lock metatable.Lock, names []string, unique bool) (defined bool, _ error) {
	definitions, err := s.Meta.Definitions(ctx, s.Props)
	if err != nil {
		return false, err
	}
	definitions = define(s, definitions.ByName[props.ColumnStats].Fields, names)
	live, err := s.AllSlices(ctx, view.Horizon{})
	if err != nil {
		return false, err
	}
	u := newUpdate(fileslice.Source{State: s, Shape: s.Shape}, definitions, names, func(name string) int { return groupsFor(name, live) })
	defer u.Close()
	if keys := u.changes[props.RecordIndex]; keys != nil {
		keys.Unique = unique
	}
	if err := u.describe(ctx, live); err != nil {
		return false, err
	}
	if err := lock.Confirm(ctx); err != nil {
		return false, err
	}
	snapshot, err := s.Meta.Create(ctx, s.Props, s.Timeline)
	for _, name := range metatable.Maintained {
		if changes := u.changes[name]; changes != nil && err == nil {
			err = snapshot.Bootstrap(ctx, lock, changes)
		}
	}
	if err != nil {
		return false, err
	}
	return len(definitions.ByName) > 0, s.Meta.Define(ctx, s.Props, definitions)
}

// groupsFor returns how many file groups a partition gets. It never has more, so the record index has room for a table to grow.
func groupsFor(name string, live []view.Slice) int {
	const fewest, dataPerGroup = 10, 1 << 30
	var size int64
	for _, slice := range live {
		size += slice.Size()
	}
	if name == props.RecordIndex {
		return max(fewest, int(size/dataPerGroup/4))
	}
	return 1
}

// define describes the partitions as Hudi 1.x needs. fields are the columns that had statistics before, if any had.
func define(s *state.State, fields, names []string) metatable.Definitions {
	d, typed := metatable.Definitions{ByName: map[string]metatable.Definition{}}, s.Props.Version >= 9
	if len(fields) == 0 {
		fields = usualColumns(s.Shape, typed)
	}
	stats := metatable.Definition{Name: props.ColumnStats, Type: props.ColumnStats, Function: props.ColumnStats, Options: map[string]string{}}
	stats.Fields = slices.DeleteFunc(fields, func(name string) bool { c, ok := newIndexed(s.Target.Row, name, typed); return !ok || !c.IsSound() })
	if typed {
		stats.Version = "V2"
	}
	if s.Props.Version >= 8 && slices.Contains(names, props.ColumnStats) {
		d.ByName[props.ColumnStats] = stats
	}
	if typed && slices.Contains(names, props.RecordIndex) {
		d.ByName[props.RecordIndex] = metatable.Definition{
			Name: props.RecordIndex, Type: props.RecordIndex, Fields: []string{}, Options: map[string]string{"isPartitioned": "false"}, Version: "V1",
		}
	}
	return d
}

// describe adds the records of a whole table.
func (u *Update) describe(ctx context.Context, live []view.Slice) error {
	if err := u.describeFiles(ctx); err != nil {
		return err
	}
	if err := u.describeStats(ctx, live); err != nil {
		return err
	}
	return u.describeKeys(ctx, live)
}

func (u *Update) describeFiles(ctx context.Context) error {
	files, err := committedFiles(ctx, u.source.State)
	if err != nil {
		return err
	}
	return u.List(files)
}

// committedFiles returns every file that has not been cleaned, by partition.
func committedFiles(ctx context.Context, s *state.State) (map[string][]view.File, error) {
	groups, err := s.AllGroups(ctx)
	files := map[string][]view.File{}
	for _, group := range groups {
		for _, slice := range group.Slices {
			files[group.Partition] = append(append(files[group.Partition], slice.Files()...), slice.CDC...)
		}
	}
	return files, err
}

func (u *Update) describeStats(ctx context.Context, live []view.Slice) error {
	w := u.newStatsWriter()
	if w == nil {
		return nil
	}
	for path, files := range filesByPartition(live, len(w.ofFiles)) {
		if err := w.add(ctx, partitionFiles{path: path, fresh: files}); err != nil {
			return err
		}
	}
	return w.flush(ctx)
}

// filesByPartition takes slices that are in order of partition.
func filesByPartition(live []view.Slice, columns int) iter.Seq2[string, []*dataFile] {
	return func(yield func(string, []*dataFile) bool) {
		var files []*dataFile
		for i, slice := range live {
			for _, file := range slice.Files() {
				files = append(files, newDataFile(slice.GroupID, file, columns))
			}
			if i+1 == len(live) || live[i+1].Partition != slice.Partition {
				if !yield(slice.Partition, files) {
					return
				}
				files = nil
			}
		}
	}
}

func (u *Update) describeKeys(ctx context.Context, live []view.Slice) error {
	if u.changes[props.RecordIndex] == nil {
		return nil
	}
	return parallel.Each(ctx, len(live), runtime.GOMAXPROCS(0), func(ctx context.Context, i int) error {
		place, err := u.placing(u.changes[props.RecordIndex], live[i].GroupID, live[i].Instant)
		if err != nil {
			return err
		}
		return u.eachKeys(ctx, live[i:i+1], place)
	})
}
