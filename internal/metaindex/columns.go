package metaindex

import (
	"context"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/metarecord"
	"github.com/hudi-go/hudi/internal/metatable"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/schema"
)

// indexed is a column that has statistics.
type indexed struct {
	metarecord.Column
	path []int
	id   string // how its keys start
}

func newIndexed(row *schema.Type, name string, typed bool) (indexed, bool) {
	path, t := row.Find(name)
	if t == nil {
		return indexed{}, false
	}
	c, ok := metarecord.NewColumn(name, t, typed)
	return indexed{c, path, metarecord.NameID(name)}, ok
}

// usualColumns returns those that Hudi indexes by default.
func usualColumns(shape *state.Shape, typed bool) (names []string) {
	const most = 32
	everything, counted := shape.Props.Version == 6, 0
	for i, f := range shape.Target.Row.Fields {
		c, ok := metarecord.NewColumn(f.Name, f.Type, typed)
		switch {
		case !ok, i < meta.Count && !shape.Props.HasMetaFields():
		case everything, i == meta.CommitTime, i == meta.RecordKey, i == meta.PartitionPath:
			names = append(names, f.Name)
		case i >= meta.Count && counted < most && c.IsSound():
			// Whether these count depends on the job's record type.
			if names = append(names, f.Name); typed || f.Type.Kind != schema.Bytes && f.Type.Kind != schema.Fixed && f.Type.Kind != schema.Decimal {
				counted++
			}
		}
	}
	return names
}

// columns returns those that the table's definition lists, and those that Spark's next write will add to it:
// its queries skip a file that has statistics for only some of their columns. There are none without the partition.
func (u *Update) columns(partition string) (all []indexed) {
	if u.changes[partition] == nil {
		return nil
	}
	shape := u.source.Shape
	usual := usualColumns(shape, u.definitions.IsTyped(shape.Props, props.ColumnStats))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(usual, u.definitions.ByName[props.ColumnStats].Fields...)))) {
		if c, ok := newIndexed(shape.Target.Row, name, u.definitions.IsTyped(shape.Props, partition)); ok {
			all = append(all, c)
		}
	}
	return all
}

func partitionSuffix(partition string) string {
	return metarecord.NameID(metarecord.PartitionKey(partition))
}

func fileSuffix(partition, name string) string {
	return partitionSuffix(partition) + metarecord.FileID(name)
}

// dataFile is a base file or a log, and what is known of its columns.
type dataFile struct {
	view.Slice // of it alone
	name       string
	bounds     []column.Bounds // with no zone where they are not known
}

func newDataFile(id view.GroupID, file view.File, columns int) *dataFile {
	return &dataFile{view.SliceOf(id, file), file.Name, make([]column.Bounds, columns)}
}

// lookUp fills in the bounds that the metadata table has.
func lookUp(ctx context.Context, s *metatable.Snapshot, columns []indexed, files []*dataFile) error {
	var keys column.Values
	keys.Clear(0)
	for _, f := range files {
		suffix := fileSuffix(f.Partition, f.name)
		for _, c := range columns {
			keys.Add(column.View(c.id + suffix))
		}
	}
	return s.Get(ctx, props.ColumnStats, &keys, func(key int, r metarecord.Record) {
		f, c := files[key/len(columns)], key%len(columns)
		if bounds, ok := columns[c].Bounds(r.Stats); ok && r.Stats.File == f.name {
			f.bounds[c] = bounds
		}
	})
}

func (c indexed) knows(b column.Bounds) bool {
	return len(b.Rows) == 1 && b.Nulls[0] >= 0 && (!b.Min.IsNull(0) || b.Nulls[0] == b.Rows[0] || c.IsFloat())
}

// measure fills in the other bounds from the file's footer or, failing that, from its rows.
func (f *dataFile) measure(ctx context.Context, source fileslice.Source, columns []indexed) error {
	unknown := func() []int32 {
		return column.Where(len(columns), func(c int) bool { return !columns[c].knows(f.bounds[c]) })
	}
	if len(unknown()) == 0 {
		return nil
	}
	r, err := source.Open(ctx, f.Slice)
	if err != nil {
		return err
	}
	for _, c := range unknown() {
		if r.File == nil {
			break
		}
		if bounds, ok := r.File.GroupBounds(columns[c].path, columns[c].Type); ok {
			f.bounds[c] = bounds.Total()
		}
	}
	var wanted []int
	left := unknown()
	for _, c := range left {
		wanted, f.bounds[c] = append(wanted, columns[c].path[0]), noRows(columns[c].Type)
	}
	return eachBatch(ctx, source, r, slices.Compact(slices.Sorted(slices.Values(wanted))), func(b *column.Batch) {
		for _, c := range left {
			f.bounds[c] = f.bounds[c].With(column.EachRow(b.Field(columns[c].path)).Total())
		}
	})
}

func noRows(t *schema.Type) column.Bounds { return column.EachRow(column.New(t)).Total() }

func eachBatch(ctx context.Context, source fileslice.Source, r *fileslice.Reader, columns []int, use func(*column.Batch)) error {
	if len(columns) == 0 {
		return nil
	}
	if r.File == nil {
		batches, err := r.Logged(ctx, columns)
		for _, b := range batches {
			use(b)
		}
		return err
	}
	for b, err := range source.Scan(ctx, []view.Slice{r.Slice}, fileslice.Scan{Columns: columns}) {
		if err != nil {
			return err
		}
		use(b)
	}
	return nil
}
