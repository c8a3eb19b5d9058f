package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/table"
)

// folder is a partition of the Hudi table.
type folder struct {
	path   string
	values []string
}

// folders are a table's partitions, by the identity of their values.
type folders struct {
	live map[string]folder
	// skipped are the paths that give no values, and unreadable says why of the first.
	skipped    []string
	unreadable error
}

func identity(values []string) string { return fmt.Sprintf("%q", values) }

// foldersOf goes by the files, so that it matters neither how long ago the last sync was nor what has been archived.
func (l layout) foldersOf(ctx context.Context, snapshot *table.Snapshot) (folders, error) {
	f := folders{live: map[string]folder{}}
	if len(l.keys) == 0 {
		return f, nil
	}
	plan, err := snapshot.Plan(ctx)
	if err != nil {
		return f, err
	}
	paths := map[string]bool{}
	for _, slice := range plan {
		paths[slice.Partition] = true
	}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		values, err := l.values(path)
		id := identity(values)
		if other, taken := f.live[id]; err == nil && taken {
			err = fmt.Errorf("it has the same values as %q", other.path)
		}
		if err == nil {
			f.live[id] = folder{path, values}
		} else if f.skipped = append(f.skipped, path); f.unreadable == nil {
			f.unreadable = errs.New(errs.Unsupported, "the partition %q cannot be registered: %w", path, err)
		}
	}
	return f, nil
}

// in returns the partitions that a catalog table should have, in order of their identity.
func (f folders) in(t Table) (partitions []Partition) {
	for _, id := range slices.Sorted(maps.Keys(f.live)) {
		partitions = append(partitions, f.live[id].in(t))
	}
	return partitions
}

func (f folder) in(t Table) Partition {
	return Partition{Values: f.values, Location: strings.TrimSuffix(t.Location, "/") + "/" + f.path, InputFormat: t.Format.Input}
}

// has reports whether a catalog's partition is one of the folders, and as it should be.
func (f folders) has(t Table, p Partition) bool {
	found, live := f.live[identity(p.Values)]
	return live && p.InputFormat == t.Format.Input && sameLocation(p.Location, found.in(t).Location)
}

// reconcile makes a catalog table's partitions those of the Hudi table.
func (s *run) reconcile(ctx context.Context, t Table, f folders, result *Result) error {
	registered, err := s.Catalog.Partitions(ctx, t)
	if err != nil {
		return err
	}
	var wrong []Partition
	right, skipped := map[string]bool{}, map[string]bool{}
	for _, path := range f.skipped {
		skipped[canonical(folder{path: path}.in(t).Location)] = true
	}
	for _, p := range registered {
		id := identity(p.Values)
		_, live := f.live[id]
		// A partition elsewhere is someone's own, and one that we cannot read may have been registered by hand.
		if right[id] = f.has(t, p); !right[id] && (live || isInside(p.Location, t.Location) && !skipped[canonical(p.Location)]) {
			wrong = append(wrong, p)
		}
	}
	if wrong, err = s.stillWrong(ctx, t, wrong); err == nil && len(wrong) > 0 {
		err = s.Catalog.DropPartitions(ctx, t, wrong)
	}
	if err != nil {
		return err
	}
	result.Dropped = len(wrong)
	missing := slices.DeleteFunc(f.in(t), func(p Partition) bool { return right[identity(p.Values)] })
	if len(missing) > 0 {
		if err := s.Catalog.AddPartitions(ctx, t, missing); err != nil {
			return err
		}
	}
	result.Added = len(missing)
	return f.unreadable
}

// stillWrong spares the partitions that another writer has made and registered since our snapshot.
func (s *run) stillWrong(ctx context.Context, t Table, wrong []Partition) ([]Partition, error) {
	if len(wrong) == 0 {
		return nil, nil
	}
	snapshot, err := s.table.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	now, err := s.layout.foldersOf(ctx, snapshot)
	return slices.DeleteFunc(wrong, func(p Partition) bool { return now.has(t, p) }), err
}
