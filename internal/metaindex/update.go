// Package metaindex works out what the metadata table says of the data files: for a commit, for a
// clean, or from scratch. It also puts that to use, to skip files and to find keys.
package metaindex

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/metarecord"
	"github.com/hudi-go/hudi/internal/metatable"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// CheckMaintained refuses a table with an index that a commit of ours would leave stale.
func CheckMaintained(p *props.Table) error {
	others := slices.DeleteFunc(p.Indexes(), func(name string) bool { return slices.Contains(metatable.Maintained, name) })
	return refusal(append(others, p.UnfinishedIndexes()...)...)
}

func refusal(indexes ...string) error {
	if len(indexes) == 0 {
		return nil
	}
	return errs.New(errs.Unsupported, "a write from here would leave an index of the table stale: drop %s with Table.DropIndex or `hudi drop-index`",
		strings.Join(indexes, " and "))
}

// Update is records for the partitions of the metadata table. Its user must close it.
type Update struct {
	source      fileslice.Source
	definitions metatable.Definitions
	snapshot    *metatable.Snapshot // nil if there are no earlier records
	changes     map[string]*metatable.Changes
}

func newUpdate(source fileslice.Source, definitions metatable.Definitions, names []string, groups func(string) int) *Update {
	s := source.State
	u := &Update{source: source, definitions: definitions, changes: map[string]*metatable.Changes{}}
	for _, name := range names {
		parts := 16
		if name == props.RecordIndex {
			parts = 3
		}
		u.changes[name] = metatable.NewChanges(metarecord.SchemaFor(s.Props.Version), name, groups(name), s.Share(parts))
	}
	return u
}

// Close frees the records.
func (u *Update) Close() {
	for _, c := range u.changes {
		c.Close()
	}
}

// Settled returns every partition in force, once anything that a dead writer left pending there has been dealt with.
func Settled(ctx context.Context, s *state.State, lock metatable.Lock) (*metatable.Snapshot, error) {
	for {
		snapshot, err := s.Meta.Load(ctx, s.Props, s.Timeline, s.Props.Indexes()...)
		if err != nil {
			return nil, err
		}
		if err := snapshot.Check(); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrGone, err)
		}
		if changed, err := snapshot.Settle(ctx, lock); err != nil || !changed {
			return snapshot, err
		}
	}
}

// Mirror commits what fill adds, under the time of a pending instant and in place of any earlier attempt's.
func Mirror(ctx context.Context, source fileslice.Source, lock metatable.Lock, time string, fill func(*Update) error) error {
	s := source.State
	definitions, err := s.Meta.Definitions(ctx, s.Props)
	if err != nil {
		return err
	}
	if definitions.IsPartitioned() && s.Props.HasIndex(props.RecordIndex) {
		return refusal("the partitioned " + props.RecordIndex)
	}
	snapshot, err := Settled(ctx, s, lock)
	if err == nil && snapshot.Has(time) {
		if err = lock.Confirm(ctx); err == nil {
			err = snapshot.Undo(ctx, time)
		}
		if err == nil {
			snapshot, err = Settled(ctx, s, lock)
		}
	}
	if err != nil {
		return err
	}
	u := newUpdate(source, definitions, s.Props.Indexes(), snapshot.Groups)
	defer u.Close()
	u.snapshot = snapshot
	if err := fill(u); err != nil {
		return err
	}
	return snapshot.Commit(ctx, lock, time, slices.Collect(maps.Values(u.changes)))
}

// ErrGone says that the table's properties list a metadata table whose files are not all there.
var ErrGone = errors.New("the metadata table has gone")

// Commit adds the records of a write or a service.
func (u *Update) Commit(ctx context.Context, time string, metadata *timeline.CommitMetadata, written []fileslice.Written) error {
	files := map[string][]view.File{}
	for stat := range metadata.Stats() {
		files[stat.Partition] = append(files[stat.Partition], view.File{Name: path.Base(stat.Path), Size: stat.Size})
		for name, size := range stat.CDCFiles {
			files[stat.Partition] = append(files[stat.Partition], view.File{Name: path.Base(name), Size: size})
		}
	}
	if err := u.List(files); err != nil {
		return err
	}
	if err := u.commitStats(ctx, time, metadata, written); err != nil {
		return err
	}
	return u.commitKeys(ctx, time, metadata, written)
}

// List adds files, by partition.
func (u *Update) List(files map[string][]view.File) error {
	partitions, records := map[string]int64{}, map[string]metarecord.Record{}
	for partition, added := range files {
		partitions[metarecord.PartitionKey(partition)], records[metarecord.PartitionKey(partition)] = 0, fileList(added)
	}
	if _, taken := records[metarecord.AllPartitions]; taken {
		return errs.New(errs.Invalid, "a table with a metadata table cannot have a partition named %s", metarecord.AllPartitions)
	}
	records[metarecord.AllPartitions] = metarecord.Record{Type: metarecord.PartitionList, Files: partitions}
	return u.changes[props.Files].Put(records)
}

func fileList(files []view.File) metarecord.Record {
	r := metarecord.Record{Type: metarecord.FileList, Files: make(map[string]int64, len(files))}
	for _, file := range files {
		if file.Size != 0 { // which Hudi refuses
			r.Files[file.Name] = file.Size
		}
	}
	return r
}

// Clean removes what a clean has deleted.
func (u *Update) Clean(result *timeline.CleanMetadata) error {
	records, stats := map[string]metarecord.Record{}, u.changes[props.ColumnStats]
	columns := u.columns(props.ColumnStats)
	for partition, cleaned := range result.Partitions {
		var files []view.File
		keys := column.New(meta.Text)
		for _, name := range cleaned.Planned {
			files = append(files, view.File{Name: name, Size: metarecord.Removed})
			suffix := fileSuffix(partition, name)
			for _, c := range columns {
				keys.PushBytes([]byte(c.id + suffix))
			}
		}
		if records[metarecord.PartitionKey(partition)] = fileList(files); stats != nil {
			if err := stats.Delete(keys); err != nil {
				return err
			}
		}
	}
	return u.changes[props.Files].Put(records)
}
