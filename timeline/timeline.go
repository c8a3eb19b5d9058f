// Package timeline reads the log of actions that makes a folder a Hudi table:
// its instants, their metadata and the archived history.
package timeline

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/hudi-go/hudi/internal/avrometa"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage"
)

// Layout says where a table keeps its timeline.
type Layout struct {
	Dir, HistoryDir string
	// Legacy is the layout of table version 6: commits in JSON, and no completion times.
	Legacy bool
}

// Timeline is the active instants at one moment. It is immutable.
type Timeline struct {
	loc      storage.Location
	layout   Layout
	instants []Instant
	writes   map[string]Instant // those that write data, by time
	start    string             // writes before it are archived
	undone   []string           // sorted times before start that are not archived
	extent   [2]string          // the first write, and start: one of them moves whenever writes are archived
	contents *sync.Map          // parsed files by name, shared with the timelines before and after
	history  *historyCache
}

// Load lists a timeline. Given the one loaded before, it keeps what that has read.
//
// A listing is not atomic: it can show a commit and miss an earlier one. So a
// listing that shows a change is repeated until two agree, unless the caller
// says that it holds the table's lock.
func Load(ctx context.Context, loc storage.Location, layout Layout, previous *Timeline, locked bool) (*Timeline, error) {
	var instants, before []Instant
	if previous != nil {
		before = previous.instants
	}
	for settled := false; !settled; before = instants {
		entries, err := loc.List(ctx, layout.Dir, storage.ListOptions{KeysOnly: true})
		if err != nil {
			return nil, err
		}
		instants = make([]Instant, 0, len(entries))
		for _, entry := range entries {
			if instant, ok := parseFileName(path.Base(entry.Key)); ok {
				instants = append(instants, instant)
			}
		}
		instants = latestStates(instants)
		settled = locked || slices.Equal(completedOf(instants), completedOf(before))
	}
	t := &Timeline{loc: loc, layout: layout, instants: instants, contents: new(sync.Map), history: new(historyCache)}
	if previous != nil && previous.layout == layout {
		if slices.Equal(previous.instants, t.instants) {
			return previous, nil
		}
		t.contents, t.history = previous.contents, previous.history
		for _, old := range previous.instants {
			if _, ok := t.Find(old.Time, old.Action); !ok {
				t.contents.Delete(old.FileName())
				t.contents.Delete(old.In(Requested).FileName())
			}
		}
	}
	t.index()
	return t, t.findUndone(ctx)
}

// findUndone notes the writes that a restore removed from the gap after a savepoint, where they would pass for archived.
func (t *Timeline) findUndone(ctx context.Context) error {
	for _, instant := range t.instants {
		if instant.Action != Restore || t.start == t.extent[0] {
			continue
		}
		plan, err := Read[RestorePlan](ctx, t, instant.In(Requested))
		if errors.Is(err, errs.NotFound) {
			continue
		} else if err != nil {
			return err
		}
		for _, target := range plan.Instants {
			t.undone = append(t.undone, target.Time)
		}
	}
	slices.Sort(t.undone)
	return nil
}

func completedOf(instants []Instant) []Instant {
	return slices.DeleteFunc(slices.Clone(instants), func(i Instant) bool { return !i.IsCompleted() })
}

// latestStates reduces the files of each instant to one Instant.
func latestStates(files []Instant) []Instant {
	slices.SortFunc(files, func(a, b Instant) int {
		if a.Time != b.Time {
			return strings.Compare(a.Time, b.Time)
		}
		return cmp.Or(cmp.Compare(a.Action.Final(), b.Action.Final()), stateRank[a.State]-stateRank[b.State])
	})
	instants := files[:0]
	for _, file := range files {
		if last := len(instants) - 1; last >= 0 && instants[last].Time == file.Time && instants[last].Action.Final() == file.Action.Final() {
			instants[last].State, instants[last].Completed = file.State, file.Completed
		} else {
			instants = append(instants, file)
		}
	}
	return instants
}

func (t *Timeline) index() {
	t.writes = make(map[string]Instant, len(t.instants))
	for _, instant := range t.instants {
		if !instant.Action.WritesData() {
			continue
		}
		t.writes[instant.Time], t.extent[0] = instant, cmp.Or(t.extent[0], instant.Time)
		// A savepoint keeps its commit here while later ones are archived.
		if _, saved := t.Find(instant.Time, Savepoint); t.start == "" && !saved {
			t.start = instant.Time
		}
	}
	t.start = cmp.Or(t.start, t.extent[0])
	t.extent[1] = t.start
}

// Layout returns where the timeline is kept.
func (t *Timeline) Layout() Layout { return t.layout }

// Key returns the path, from the table's root, of the file for an instant's state.
func (t *Timeline) Key(instant Instant) string { return t.layout.Dir + "/" + instant.FileName() }

// Instants returns every instant in its latest state, by requested time. The caller must not change them.
func (t *Timeline) Instants() []Instant { return t.instants }

// Select returns the instants that keep accepts, by requested time.
func (t *Timeline) Select(keep func(Instant) bool) []Instant {
	return slices.DeleteFunc(slices.Clone(t.instants), func(i Instant) bool { return !keep(i) })
}

// Commits returns the completed instants that wrote data, by requested time.
func (t *Timeline) Commits() []Instant {
	return t.Select(func(i Instant) bool { return i.IsCompleted() && i.Action.WritesData() })
}

// Find returns the instant with the given time and action.
func (t *Timeline) Find(time string, action Action) (Instant, bool) {
	at := sort.Search(len(t.instants), func(i int) bool { return t.instants[i].Time >= time })
	for ; at < len(t.instants) && t.instants[at].Time == time; at++ {
		if t.instants[at].Action.Final() == action.Final() {
			return t.instants[at], true
		}
	}
	return Instant{}, false
}

// Write returns the instant, in any state, that writes data at the given time.
func (t *Timeline) Write(time string) (Instant, bool) {
	instant, ok := t.writes[time]
	return instant, ok
}

// IsArchived reports whether a write at the given time is older than the active
// timeline. Hudi takes all such writes as committed.
func (t *Timeline) IsArchived(time string) bool {
	_, active := t.writes[time]
	_, undone := slices.BinarySearch(t.undone, time)
	return !active && !undone && time < t.start
}

// IsCommitted reports whether what was written at the given time counts.
func (t *Timeline) IsCommitted(time string) bool {
	return t.writes[time].IsCompleted() || t.IsArchived(time)
}

// Latest returns the greatest requested or completion time, or "" if there is no instant.
func (t *Timeline) Latest() (latest string) {
	for _, instant := range t.instants {
		latest = max(latest, instant.Time, instant.Completed)
	}
	return latest
}

// Record is the content of an instant's file.
type Record interface {
	CommitMetadata | RequestedReplaceMetadata | CompactionPlan | CleanerPlan | CleanMetadata |
		RollbackPlan | RollbackMetadata | SavepointMetadata | RestorePlan | RestoreMetadata
}

// Read returns the content of the file for an instant's state. The caller must not change it.
func Read[T Record](ctx context.Context, t *Timeline, instant Instant) (*T, error) {
	if known, ok := t.contents.Load(instant.FileName()); ok {
		if record, ok := known.(*T); ok {
			return record, nil
		}
	}
	data, err := t.loc.Read(ctx, t.Key(instant))
	if err != nil {
		return nil, err
	}
	record, err := decode[T](data)
	// Java takes an empty file for an empty record. Here that would bring back replaced rows, or let a savepoint's files be cleaned.
	if len(data) == 0 && instant.IsCompleted() && (instant.Action.Final() == ReplaceCommit || instant.Action == Savepoint) {
		err = errors.New("it is empty")
	}
	if err != nil {
		return nil, errs.CorruptFile(t.Key(instant), err)
	}
	// Java can be seen between creating a file and filling it.
	if len(data) > 0 {
		t.contents.Store(instant.FileName(), record)
	}
	return record, nil
}

func decode[T Record](data []byte) (*T, error) {
	record := new(T)
	if len(data) == 0 {
		return record, nil
	}
	if err := avrometa.Unmarshal(data, record); err != nil {
		return nil, err
	}
	return record, checkPaths(record)
}

// Remember saves a later Read of a file that the caller has just written.
func Remember[T Record](t *Timeline, instant Instant, record *T) {
	t.contents.Store(instant.FileName(), record)
}

// Metadata returns what a completed write recorded: its files, their statistics and the caller's own entries.
func (t *Timeline) Metadata(ctx context.Context, instant Instant) (*CommitMetadata, error) {
	if !instant.IsCompleted() || !instant.Action.WritesData() {
		return nil, errs.New(errs.Invalid, "%s is not a completed write", instant.FileName())
	}
	if !t.IsArchived(instant.Time) {
		metadata, err := Read[CommitMetadata](ctx, t, instant)
		if !errors.Is(err, errs.NotFound) {
			return metadata, err
		}
		t.history.forget() // it has been archived since the timeline was listed
	}
	return t.archivedMetadata(ctx, instant)
}
