package txn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/storage"
)

const markersRoot = ".hoodie/.temp"

func markerDir(instant string) string { return markersRoot + "/" + instant }

// Create starts a data file, after leaving the marker by which a rollback finds
// it. replaces says that it is a new version of a base file.
func (x *Txn) Create(ctx context.Context, partition string, name view.Name, replaces bool) (storage.Writer, error) {
	key := path.Join(partition, name.String())
	// Our own rollbacks also list the table, so only a name that does not tell its instant needs a durable marker.
	kind, options := "CREATE", storage.PutOptions{IfAbsent: true, Volatile: true}
	if replaces {
		kind = "MERGE"
	} else if name.IsLog() && x.Start.Timeline.Layout().Legacy {
		kind, options.Volatile = "APPEND", false
	}
	x.mu.Lock()
	x.files = append(x.files, key)
	if x.partitions[partition] == nil {
		x.partitions[partition] = sync.OnceValue(func() error { return x.markPartition(ctx, partition) })
	}
	markPartition := x.partitions[partition]
	x.mu.Unlock()

	if !replaces && !name.IsLog() {
		if err := markPartition(); err != nil {
			return nil, err
		}
	}
	if err := x.Start.Loc.Put(ctx, markerDir(x.Instant.Time)+"/"+key+".marker."+kind, nil, options); err != nil && !errors.Is(err, errs.Exists) {
		return nil, err
	}
	if err := x.checkInflight(ctx); err != nil {
		return nil, err
	}
	w, err := x.Start.Loc.Create(ctx, key)
	if err != nil {
		return nil, err
	}
	return fencedFile{w, func() error { return x.checkInflight(ctx) }}, nil
}

// checkInflight stops a writer that has been rolled back from adding files, which
// would count as committed once their time was older than the active timeline.
func (x *Txn) checkInflight(ctx context.Context) error {
	_, err := x.Start.Loc.Stat(ctx, x.Start.Timeline.Key(x.Instant))
	if errors.Is(err, errs.NotFound) {
		return conflict("%s %s has been rolled back", x.Instant.Action, x.Instant.Time)
	}
	return err
}

// fencedFile checks again before it closes, which is when a file appears in a bucket.
type fencedFile struct {
	storage.Writer
	check func() error
}

func (f fencedFile) Close() error {
	if err := f.check(); err != nil {
		f.Abort()
		return err
	}
	return f.Writer.Close()
}

// MarkedGroups returns the file groups that pending writes have begun to write to.
func MarkedGroups(ctx context.Context, s *state.State) (map[view.GroupID]bool, error) {
	groups := map[view.GroupID]bool{}
	for _, instant := range s.Timeline.Instants() {
		if instant.IsCompleted() || !instant.Action.WritesData() {
			continue
		}
		files, err := markedFiles(ctx, s.Table, instant.Time)
		if err != nil {
			return nil, err
		}
		for _, key := range files {
			name, _ := view.ParseName(path.Base(key))
			groups[view.GroupID{Partition: partitionOf(key), FileID: name.FileID}] = true
		}
	}
	return groups, nil
}

// markPartition writes the file without which Hudi does not see a folder as a partition.
func (x *Txn) markPartition(ctx context.Context, partition string) error {
	key := path.Join(partition, view.PartitionMarker)
	if _, err := x.Start.Loc.Stat(ctx, key); !errors.Is(err, errs.NotFound) {
		return err
	}
	if err := x.checkNesting(ctx, partition); err != nil {
		return err
	}
	depth := len(strings.FieldsFunc(partition, func(r rune) bool { return r == '/' }))
	content := props.Properties{"commitTime": x.Instant.Time, "partitionDepth": strconv.Itoa(depth)}.Format("partition metadata")
	if err := x.Start.Loc.Put(ctx, key, content, storage.PutOptions{IfAbsent: true}); err != nil {
		if errors.Is(err, errs.Exists) {
			return nil
		}
		return err
	}
	// Another writer may have been making the other partition at the same time.
	err := x.checkNesting(ctx, partition)
	if errors.Is(err, errs.Invalid) {
		return errors.Join(err, x.Start.Loc.Delete(ctx, key))
	}
	return err
}

// checkNesting refuses a new partition that is inside another, or has another inside it.
func (x *Txn) checkNesting(ctx context.Context, partition string) (err error) {
	if partition == "" || x.Start.Props.Keys.URLEncode {
		return nil
	}
	nested := keygen.CheckNesting(partition, func(outer string) bool {
		_, statErr := x.Start.Loc.Stat(ctx, path.Join(outer, view.PartitionMarker))
		err = cmp.Or(err, ignoreMissing(statErr))
		return statErr == nil
	})
	inside, listErr := x.Start.Loc.List(ctx, partition, storage.ListOptions{Descend: always, KeysOnly: true})
	for _, entry := range inside {
		if path.Base(entry.Key) == view.PartitionMarker && nested == nil {
			nested = keygen.CheckNesting(partitionOf(entry.Key), func(outer string) bool { return outer == partition })
		}
	}
	if nested != nil {
		return errs.New(errs.Invalid, "%w", nested)
	}
	return cmp.Or(err, listErr)
}

var (
	markerSuffix = regexp.MustCompile(`\.marker\.[A-Z]+$`)
	markerList   = regexp.MustCompile(`^MARKERS\d+$`) // as Spark's timeline server writes
)

func always(string) bool { return true }

// markedFiles returns the data files that an instant's markers name.
func markedFiles(ctx context.Context, t *state.Table, instant string) (files []string, _ error) {
	entries, err := t.Loc.List(ctx, markerDir(instant), storage.ListOptions{Descend: always, KeysOnly: true})
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		markers := strings.TrimPrefix(entry.Key, markerDir(instant)+"/")
		if markerList.MatchString(markers) {
			content, err := t.Loc.Read(ctx, entry.Key)
			if err != nil {
				return nil, fmt.Errorf("reading markers: %w", err)
			}
			markers = string(content)
		}
		for marker := range strings.Lines(markers) {
			file := markerSuffix.ReplaceAllString(strings.TrimRight(marker, "\r\n"), "")
			if _, isData := view.ParseName(path.Base(file)); isData {
				files = append(files, strings.TrimPrefix(file, "/"))
			}
		}
	}
	return files, nil
}
