package service

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/metaindex"
	"github.com/hudi-go/hudi/internal/metatable"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/txn"
	"github.com/hudi-go/hudi/timeline"
)

// maintainMetadata compacts, cleans and archives the metadata table.
func maintainMetadata(ctx context.Context, l *txn.Locked) error {
	return l.Mend(ctx, compactMetadata(ctx, l))
}

func compactMetadata(ctx context.Context, l *txn.Locked) error {
	if len(l.Props.Indexes()) == 0 {
		return nil
	}
	snapshot, err := metaindex.Settled(ctx, l.State, l)
	if err != nil {
		return err
	}
	if done, err := snapshot.Compact(ctx, l); err != nil || !done {
		return err
	}
	if snapshot, err = metaindex.Settled(ctx, l.State, l); err != nil {
		return err
	}
	if err := l.Confirm(ctx); err != nil {
		return err
	}
	if err := snapshot.Clean(ctx); err != nil {
		return err
	}
	return moveToHistory(ctx, l, snapshot.Timeline, planMetadataArchival(l.State, snapshot))
}

// planMetadataArchival keeps all that the data table keeps, which Hudi may yet roll back or restore.
func planMetadataArchival(s *state.State, snapshot *metatable.Snapshot) []timeline.Instant {
	commits := s.Timeline.Commits()
	limit, found := snapshot.CompactedUpTo(snapshot.Timeline)
	if !found || len(commits) == 0 {
		return nil
	}
	// A clean that completed late would go before what is archived, which would then look uncommitted.
	if pending := s.Timeline.Select(func(i timeline.Instant) bool { return !i.IsCompleted() }); len(pending) > 0 {
		limit = min(limit, pending[0].Time)
	}
	archived := archivableBefore(snapshot.Timeline, min(limit, commits[0].Time))
	const worthAFile = 10
	if len(archived) < worthAFile {
		return nil
	}
	return archived
}

// metadataLimit lowers a time to that of the first commit that the metadata table has not compacted.
func metadataLimit(ctx context.Context, s *state.State, limit string) (string, error) {
	if len(s.Props.Indexes()) == 0 {
		return limit, nil
	}
	snapshot, err := s.Meta.Load(ctx, s.Props, s.Timeline)
	if err != nil {
		return "", err
	}
	if uncompacted, found := snapshot.CompactedUpTo(s.Timeline); found {
		return min(limit, uncompacted), nil
	}
	return limit, nil
}

// RebuildMetadataTable builds the metadata table again from the data files.
func RebuildMetadataTable(ctx context.Context, t *state.Table) error {
	return txn.WithLock(ctx, t, func(ctx context.Context, l *txn.Locked) error {
		if len(l.Props.Indexes())+len(l.Props.WantedIndexes()) == 0 {
			return errs.New(errs.NotFound, "the table has no metadata table: ask for one with Config.Metadata (--metadata-table)")
		}
		return rebuildMetadata(ctx, l)
	})
}

func rebuildMetadata(ctx context.Context, l *txn.Locked) error {
	if len(l.Props.Indexes()) > 0 {
		if err := l.CheckBuildable(); err != nil {
			return err
		}
	}
	if err := l.Invalidate(ctx); err != nil {
		return err
	}
	return l.BuildIndexes(ctx, false)
}

// DropMetadataTable takes Hudi's metadata table out of force, then deletes it, as Hudi does.
func DropMetadataTable(ctx context.Context, t *state.Table) error {
	return txn.Unchecked(ctx, t, func(ctx context.Context, l *txn.Locked) error { return dropIndex(ctx, l, props.Files) })
}

// DropIndex does the same for one of its partitions.
func DropIndex(ctx context.Context, t *state.Table, name string) error {
	return txn.Unchecked(ctx, t, func(ctx context.Context, l *txn.Locked) error {
		present := slices.Concat(l.Props.Indexes(), l.Props.UnfinishedIndexes())
		isSecondary := func(other string) bool { return strings.HasPrefix(other, "secondary_index") }
		switch {
		case !slices.Contains(present, name):
			return errs.New(errs.NotFound, "the table has no index %q; it has %v", name, present)
		case name == props.Files:
			return errs.New(errs.Invalid, "the other indexes need the list of files: drop it with Table.DropMetadataTable or `hudi drop-metadata`")
		case name == props.RecordIndex && slices.ContainsFunc(present, isSecondary):
			return errs.New(errs.Invalid, "%s needs the record index: drop that first", present[slices.IndexFunc(present, isSecondary)])
		}
		return dropIndex(ctx, l, name)
	})
}

func dropIndex(ctx context.Context, l *txn.Locked, name string) error {
	goes := func(other string) bool {
		return other == name || name == props.Files || name == props.ColumnStats && other == props.PartitionStats
	}
	definitions, err := l.Meta.Definitions(ctx, l.Props)
	if err != nil && (name != props.Files || !errors.Is(err, errs.Corrupt)) {
		return err
	}
	maps.DeleteFunc(definitions.ByName, func(other string, _ metatable.Definition) bool { return goes(other) })
	before := l.Props
	folders := slices.DeleteFunc(slices.Concat(before.Indexes(), before.UnfinishedIndexes()), func(other string) bool { return !goes(other) })
	changed := before.NotWanting(name)
	if len(folders) > 0 {
		changed = changed.WithIndexes(slices.DeleteFunc(before.Indexes(), goes), slices.DeleteFunc(before.UnfinishedIndexes(), goes), len(definitions.ByName) > 0)
	}
	if err := l.Save(ctx, changed); err != nil {
		return err
	}
	if name == props.Files {
		folders = []string{""}
	}
	for _, folder := range folders {
		if err := l.Meta.Remove(ctx, folder); err != nil {
			return err
		}
	}
	return l.Meta.Define(ctx, before, definitions)
}
