package txn

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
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
		x.partitions[partition] = sync.OnceValue(func() error { return x.checkPartition(ctx, partition) })
	}
	checkPartition := x.partitions[partition]
	x.mu.Unlock()

	if !replaces && (!name.IsLog() || x.Start.Props.NonBlocking) {
		if err := checkPartition(); err != nil {
			return nil, err
		}
	}
	if err := x.Start.Loc.Put(ctx, markerDir(x.Instant.Time)+"/"+key+".marker."+kind, nil, options); err != nil && !errors.Is(err, errs.Exists) {
		return nil, err
	}
	if err := x.checkExists(ctx, timeline.Inflight); err != nil {
		return nil, err
	}
	w, err := x.Start.Loc.Create(ctx, key)
	if err != nil {
		return nil, err
	}
	return &dataFile{Writer: w, ctx: ctx, txn: x, key: key}, nil
}

// checkExists stops a writer that has been rolled back from adding files, which
// would count as committed once their time was older than the active timeline.
func (x *Txn) checkExists(ctx context.Context, pending timeline.State) error {
	if x.isGuest() {
		return x.checkInvited(ctx)
	}
	_, err := x.Start.Loc.Stat(ctx, x.Start.Timeline.Key(x.Instant.In(pending)))
	if errors.Is(err, errs.NotFound) {
		return conflict("%s %s has been rolled back", x.Instant.Action, x.Instant.Time)
	}
	return err
}

// dataFile is durable by the time of the commit, if not when it is closed.
type dataFile struct {
	storage.Writer
	ctx    context.Context
	txn    *Txn
	key    string
	queued bool
}

// syncBatch bounds the files that are kept open for their sync.
const syncBatch = 32

// Close checks the fence again, since this is when a file appears in a bucket.
// A sync is left for later where it can be: while it blocks, it keeps a core from encoding.
func (f *dataFile) Close() error {
	x := f.txn
	if err := x.checkExists(f.ctx, timeline.Inflight); err != nil {
		return err
	}
	finisher, canWait := f.Writer.(storage.Finisher)
	if !canWait {
		return f.Writer.Close()
	}
	finisher.Finish()
	var due []*dataFile
	x.mu.Lock()
	if f.queued, x.unsynced = true, append(x.unsynced, f); len(x.unsynced) == syncBatch {
		due, x.unsynced = x.unsynced, nil
	}
	x.mu.Unlock()
	return syncFiles(f.ctx, due)
}

func (f *dataFile) Abort() {
	if !f.queued {
		f.Writer.Abort()
	}
}

func syncFiles(ctx context.Context, files []*dataFile) error {
	defer abortFiles(files)
	return parallel.Each(ctx, len(files), syncBatch, func(_ context.Context, i int) error {
		if err := files[i].Writer.Close(); err != nil {
			return fmt.Errorf("syncing %s: %w", files[i].key, err)
		}
		return nil
	})
}

func abortFiles(files []*dataFile) {
	for _, f := range files {
		f.Writer.Abort()
	}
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
			if _, isData := view.ParseName(path.Base(file)); !isData {
				continue
			}
			// Without partitions, a name may have a slash before it.
			key := strings.TrimPrefix(file, "/")
			if !fs.ValidPath(key) || strings.HasPrefix(key, "file:") || key != file && strings.Contains(key, "/") {
				return nil, errs.CorruptFile(entry.Key, fmt.Errorf("the path %q is not inside the table", file))
			}
			files = append(files, key)
		}
	}
	return files, nil
}
