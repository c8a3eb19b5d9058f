package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/lock"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

var errCreatedMeanwhile = errors.New("another writer has just created the table")

// createFor creates a table for its first write. If that fails, it removes the
// table again, since a wrong key or schema is fixed and would block the corrected retry.
func createFor(ctx context.Context, loc storage.Location, config table.Config, opts []table.Option, write func(context.Context, *table.Table) error) error {
	before, err := survey(ctx, loc)
	if err != nil {
		return err
	}
	t, err := table.Create(ctx, loc, config, opts...)
	if errors.Is(err, table.ErrExists) {
		return errCreatedMeanwhile
	} else if err != nil {
		return err
	}
	failure := write(ctx, t)
	if failure != nil {
		// An interrupt is one of the failures, so it must not stop the removal.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		if err := removeUnwritten(ctx, t, loc, before); err != nil {
			failure = errors.Join(failure, fmt.Errorf("the empty table at %v could not be removed: %w", loc, err))
		}
	}
	return errors.Join(failure, t.Close(ctx))
}

// contents is what a location holds at its top level.
type contents struct {
	files    []storage.Entry
	folders  []string
	noFolder bool // it is a local folder that does not exist
}

func survey(ctx context.Context, loc storage.Location) (found contents, err error) {
	if folder := loc.Traits().Path; folder != "" {
		_, err := os.Lstat(folder)
		found.noFolder = errors.Is(err, os.ErrNotExist)
	}
	found.files, err = loc.List(ctx, "", storage.ListOptions{KeysOnly: true, Descend: func(dir string) bool {
		found.folders = append(found.folders, dir)
		return false
	}})
	return found, err
}

// removeUnwritten removes a new table, unless some writer has committed to it or is about to.
func removeUnwritten(ctx context.Context, t *table.Table, loc storage.Location, before contents) (err error) {
	lease, err := lock.Auto{}.Acquire(ctx, loc)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lease.Release(ctx)) }()
	line, err := t.Timeline(ctx)
	if err != nil || slices.ContainsFunc(line.Instants(), func(i timeline.Instant) bool { return i.Action.WritesData() }) {
		return err
	}
	// Without its properties it is no table, whatever else a crash may leave.
	own := []string{props.PropertiesKey, props.SettingsKey}
	for _, rollback := range line.Instants() {
		own = append(own, line.Key(rollback), line.Key(rollback.In(timeline.Inflight)), line.Key(rollback.In(timeline.Requested)))
	}
	added, err := addedByTable(ctx, loc, before)
	if err != nil {
		return err
	}
	for _, key := range append(own, added...) {
		if err := loc.Discard(ctx, key); err != nil {
			return err
		}
	}
	if before.noFolder {
		_ = os.Remove(loc.Traits().Path) // this fails, rightly, if the folder is in use again
	}
	return nil
}

// addedByTable returns the new top-level names that hold only what a table with no rows leaves.
func addedByTable(ctx context.Context, loc storage.Location, before contents) (added []string, _ error) {
	const metaFolder, partitionMarker = ".hoodie", ".hoodie_partition_metadata"
	isForeign := func(file storage.Entry) bool { return !strings.HasPrefix(path.Base(file.Key), partitionMarker) }
	now, err := survey(ctx, loc)
	if err != nil {
		return nil, err
	}
	for _, file := range now.files {
		if !isForeign(file) && !slices.Contains(before.files, file) {
			added = append(added, file.Key)
		}
	}
	for _, folder := range now.folders {
		if slices.Contains(before.folders, folder) {
			continue
		}
		files, err := loc.List(ctx, folder, storage.ListOptions{KeysOnly: true, Descend: func(string) bool { return true }})
		if err != nil {
			return nil, err
		}
		if folder == metaFolder || !slices.ContainsFunc(files, isForeign) {
			added = append(added, folder)
		}
	}
	return added, nil
}
