package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

// The properties that say what a catalog table was last synced to. They are written last, and removed before any partition changes.
const (
	timelineMark   = "hudi-go.sync.timeline"
	partitionsMark = "hudi-go.sync.partitions"
	// Hudi's own sync goes on from these.
	lastCommitMark     = "last_commit_time_sync"
	lastCompletionMark = "last_commit_completion_time_sync"
)

// Result is what a sync did to one catalog table.
type Result struct {
	// Table is the qualified name.
	Table   string `json:"table"`
	Created bool   `json:"created"`
	// Altered says that the columns, the format or the properties were changed.
	Altered bool `json:"altered"`
	// Added and Dropped count partitions.
	Added   int `json:"added"`
	Dropped int `json:"dropped"`
}

// run is one call of Sync.
type run struct {
	Target
	table    *table.Table
	timeline *timeline.Timeline
	config   table.Config
	location string
	fields   []schema.Field
	layout   layout
	folders  func() (folders, error)
}

// Sync brings a catalog up to date with a table, however far behind it is, and returns a result for
// each of the table's names. If no instant has completed since the last sync, it only reads each definition.
//
// It changes nothing, and fails, if a name belongs to a table at another location (table.ErrExists) or
// with other partition keys (table.ErrSchemaMismatch). After any other failure, the next sync does the rest.
func Sync(ctx context.Context, t *table.Table, target Target) ([]Result, error) {
	s, err := begin(ctx, t, target)
	if err != nil {
		return nil, err
	}
	views := s.views(s.config)
	found, exists := make([]Table, len(views)), make([]bool, len(views))
	for i, v := range views {
		if found[i], err = s.find(ctx, v); err != nil && !errors.Is(err, errs.NotFound) {
			return nil, fmt.Errorf("syncing %v: %w", found[i], err)
		}
		exists[i] = err == nil
	}
	results, failures := make([]Result, len(views)), make([]error, len(views))
	for i, v := range views {
		results[i].Table, err = found[i].String(), nil
		if !exists[i] {
			found[i], err = s.create(ctx, v, found[i], &results[i])
		}
		if err == nil {
			err = s.update(ctx, v, found[i], &results[i])
		}
		if err != nil {
			failures[i] = fmt.Errorf("syncing %s: %w", results[i].Table, err)
		}
	}
	return results, cmp.Or(failures...) // the names mostly fail alike
}

func begin(ctx context.Context, t *table.Table, target Target) (s *run, err error) {
	if err := target.check(); err != nil {
		return nil, err
	}
	s = &run{Target: target, table: t, location: t.Location().URI}
	if s.location == "" || strings.HasPrefix(s.location, "blob:") {
		return nil, errs.New(errs.Invalid, "a catalog needs the table's URI as other engines know it: set storage.Location.URI")
	}
	// The timeline comes first, so that the marks never claim more than the snapshot has.
	if s.timeline, err = t.Timeline(ctx); err != nil {
		return nil, err
	}
	snapshot, err := t.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if snapshot.Schema() == nil {
		return nil, errs.New(errs.Invalid, "the table has no schema to register until its first commit")
	}
	if s.fields = snapshot.Schema().Fields(); !s.OmitMeta {
		if s.fields, err = snapshot.Fields(table.WithMeta()); err != nil {
			return nil, err
		}
	}
	s.config = t.Config()
	s.layout = newLayout(s.config, s.fields, target)
	s.folders = sync.OnceValues(func() (folders, error) { return s.layout.foldersOf(ctx, snapshot) })
	return s, nil
}

// find returns the catalog's table for a view, if it is ours to change. With an error it returns the outline of a new one.
func (s *run) find(ctx context.Context, v View) (Table, error) {
	outline := Table{Location: s.location, PartitionKeys: s.layout.columns(), Properties: map[string]string{"EXTERNAL": "TRUE"}}
	outline.Database, outline.Name = s.name(s.config, v)
	found, err := s.Catalog.Table(ctx, outline.Database, outline.Name)
	switch {
	case err != nil:
		return outline, err
	case !sameLocation(found.Location, s.location):
		return outline, errs.New(errs.Exists, "the name belongs to a table at %q, not %q", found.Location, s.location)
	case !slices.Equal(names(found.PartitionKeys), names(outline.PartitionKeys)):
		return outline, errs.New(errs.SchemaMismatch, "the catalog's table has the partition keys %q, not %q",
			names(found.PartitionKeys), names(outline.PartitionKeys))
	}
	return found, nil
}

func names(columns []Column) []string {
	all := make([]string, len(columns))
	for i, c := range columns {
		all[i] = strings.ToLower(c.Name)
	}
	return all
}

// create reads the table back, since another process may have come first, and a catalog may spell the location its own way.
func (s *run) create(ctx context.Context, v View, outline Table, result *Result) (Table, error) {
	if !s.RequireDatabase {
		if err := s.Catalog.EnsureDatabase(ctx, outline.Database); err != nil {
			return outline, err
		}
	}
	err := s.Catalog.CreateTable(ctx, s.define(v, outline))
	if result.Created = err == nil; err != nil && !errors.Is(err, errs.Exists) {
		return outline, err
	}
	return s.find(ctx, v)
}

// update changes the columns last, since a catalog may refuse that for good, and Spark can do without it.
func (s *run) update(ctx context.Context, v View, stored Table, result *Result) error {
	wanted := s.define(v, stored)
	altered := !sameDefinition(stored, wanted)
	instants := digest(s.timeline.Select(timeline.Instant.IsCompleted), wanted.Location)
	if !altered && !s.Full && stored.Properties[timelineMark] == instants {
		return nil
	}
	f, err := s.folders()
	if err != nil {
		return err
	}
	store := func(t Table) (err error) {
		if !sameDefinition(stored, t) {
			err, stored = s.Catalog.UpdateTable(ctx, t), t
		}
		return err
	}
	partitions := digest(f.in(wanted))
	var behind error
	if altered || s.Full || f.unreadable != nil || stored.Properties[partitionsMark] != partitions {
		// Without its marks, a sync that stops half-way cannot pass for the one before, should the table return to that state.
		delete(wanted.Properties, timelineMark)
		delete(wanted.Properties, partitionsMark)
		interim := wanted
		interim.Columns = stored.Columns
		if err := store(interim); err != nil {
			return err
		}
		if len(interim.PartitionKeys) > 0 {
			behind = s.reconcile(ctx, interim, f, result)
		}
	}
	if behind == nil {
		wanted.Properties = merged(wanted.Properties, s.commitMarks())
		wanted.Properties[timelineMark], wanted.Properties[partitionsMark] = instants, partitions
	}
	err = store(wanted)
	result.Altered = altered && err == nil
	return errors.Join(behind, err)
}

func (s *run) commitMarks() map[string]string {
	marks := map[string]string{}
	for _, commit := range s.timeline.Commits() {
		marks[lastCommitMark], marks[lastCompletionMark] = commit.Time, max(marks[lastCompletionMark], commit.Completed)
	}
	return marks
}

func digest(values ...any) string {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%q", values) // a hash takes everything
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}
