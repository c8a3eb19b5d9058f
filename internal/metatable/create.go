package metatable

import (
	"context"
	"fmt"
	"slices"

	"github.com/hudi-go/hudi/internal/hfile"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
)

var groupPrefixes = map[string]string{
	props.Files: "files", props.ColumnStats: "col-stats", props.RecordIndex: "record-index", props.PartitionStats: "partition-stats",
}

// Remove deletes a partition that is out of force, or with "" the whole metadata table.
func (t *Table) Remove(ctx context.Context, partition string) error {
	return t.Loc.Discard(ctx, keyOf(partition, ""))
}

// Create starts a metadata table in place of any that is out of force. Each partition is then added by Bootstrap.
func (t *Table) Create(ctx context.Context, p *props.Table, data *timeline.Timeline) (*Snapshot, error) {
	// What Remove deletes can return after a power failure, so its files are first deleted for good.
	old, err := t.Loc.List(ctx, Root, storage.ListOptions{Descend: func(string) bool { return true }, KeysOnly: true})
	if err != nil {
		return nil, err
	}
	keys := make([]string, len(old))
	for i, entry := range old {
		keys[i] = entry.Key
	}
	if err := t.Loc.Delete(ctx, keys...); err != nil {
		return nil, err
	}
	if err := t.Loc.MakeDir(ctx, layoutOf(p).HistoryDir); err != nil {
		return nil, err
	}
	if err := t.Loc.Put(ctx, keyOf("", props.PropertiesKey), p.OfMetadataTable().Format("Hudi table properties"), storage.PutOptions{}); err != nil {
		return nil, err
	}
	t.uncompacted.Store(0)
	t.timeline.Store(nil)
	return t.Load(ctx, p, data)
}

// Bootstrap writes the first base files of a partition.
func (s *Snapshot) Bootstrap(ctx context.Context, lock Lock, c *Changes) error {
	number := slices.Index(Maintained, c.Partition)
	time := fmt.Sprintf("%s%03d", bootstrapTime, number)
	if s.Timeline.Layout().Legacy {
		last := bootstrapTime
		for _, instant := range s.data.Select(timeline.Instant.IsCompleted) {
			last = instant.Time
		}
		time = fmt.Sprintf("%s%03d", last, 10+number)
	}
	w, err := s.begin(ctx, lock, timeline.Instant{Time: time, Action: timeline.DeltaCommit})
	if err != nil {
		return err
	}
	if err := s.Loc.MakeDir(ctx, keyOf(c.Partition, "")); err != nil {
		return err
	}
	if err := s.Loc.Put(ctx, keyOf(c.Partition, view.PartitionMarker), props.PartitionMarker(c.Partition, time), storage.PutOptions{}); err != nil {
		return err
	}
	err = eachGroup(ctx, []*Changes{c}, true, func(ctx context.Context, c *Changes, group int) error {
		id := view.GroupID{Partition: c.Partition, FileID: fmt.Sprintf("%s-%04d-0", groupPrefixes[c.Partition], group)}
		return w.createBase(ctx, view.Slice{GroupID: id}, func(file *hfile.Writer) error {
			return c.Each(group, func(key, value []byte) error { file.Add(key, value); return nil })
		})
	})
	if err != nil {
		return err
	}
	return w.complete(ctx, "BULK_INSERT_PREPPED", nil)
}
