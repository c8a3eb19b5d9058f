// Package metatable reads and writes Hudi's metadata table: a merge-on-read table of HFiles inside
// the data table, whose commits have the times of the data table's. It knows nothing of data files.
package metatable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/metarecord"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
)

// Root is the metadata table's folder.
const Root = ".hoodie/metadata"

// Maintained lists the partitions that we keep current, in the order in which they are built.
var Maintained = []string{props.Files, props.ColumnStats, props.RecordIndex, props.PartitionStats}

// Table is the metadata table of one open table. It keeps the indexes of the files that it has read.
type Table struct {
	Loc storage.Location

	uncompacted atomic.Int64                      // commits, as of the last that this process made
	timeline    atomic.Pointer[timeline.Timeline] // the last that was listed, which keeps what it has read
	mu          sync.Mutex
	opened      map[string]map[view.File][]*layer // by partition
}

// Snapshot is some partitions, as a timeline of the data table shows them. It is safe for concurrent use.
type Snapshot struct {
	*Table
	// Timeline is the metadata table's own.
	Timeline *timeline.Timeline
	Schema   *metarecord.Schema

	props      *props.Table
	data       *timeline.Timeline
	settled    map[string]bool // whether each of the data table's instants has completed
	latest     string          // of the data table's times
	partitions map[string][]*group
	logged     map[string][]string // the commits that wrote to each log
	damage     error
}

// group is a file group, with its current slice.
type group struct {
	view.Slice
	files []view.File // all that it has, committed or not
}

func keyOf(partition, name string) string { return path.Join(Root, partition, name) }

func layoutOf(p *props.Table) timeline.Layout {
	if p.Layout.Legacy {
		return timeline.Layout{Dir: Root + "/.hoodie", HistoryDir: Root + "/.hoodie/archived", Legacy: true}
	}
	return timeline.Layout{Dir: Root + "/.hoodie/timeline", HistoryDir: Root + "/.hoodie/timeline/history"}
}

// Load lists some partitions for the holder of the table's lock.
func (t *Table) Load(ctx context.Context, p *props.Table, data *timeline.Timeline, partitions ...string) (*Snapshot, error) {
	return t.load(ctx, p, data, partitions, func(context.Context) error { return nil })
}

// Read lists a partition that is in force. It fails with NotFound if that has since been dropped.
func (t *Table) Read(ctx context.Context, p *props.Table, data *timeline.Timeline, partition string) (*Snapshot, error) {
	s, err := t.load(ctx, p, data, []string{partition}, func(ctx context.Context) error {
		// One that is being deleted would look like one with fewer records.
		inForce, err := p.StillHasIndex(ctx, t.Loc, partition)
		if err == nil && !inForce {
			return errs.New(errs.NotFound, "the metadata table's %s has been dropped", partition)
		}
		return err
	})
	if err == nil {
		err = s.Check()
	}
	return s, err
}

// load looks twice at what seems damaged: a compaction may have completed during the listing, or a rebuild reused a name.
func (t *Table) load(ctx context.Context, p *props.Table, data *timeline.Timeline, partitions []string, check func(context.Context) error) (*Snapshot, error) {
	s, err := t.list(ctx, p, data, partitions, check)
	if err == nil && s.damage != nil {
		t.timeline.Store(nil)
		return t.list(ctx, p, data, partitions, check)
	}
	return s, err
}

// list lists the files before the timeline, which then knows of them all.
func (t *Table) list(ctx context.Context, p *props.Table, data *timeline.Timeline, partitions []string, check func(context.Context) error) (*Snapshot, error) {
	s := &Snapshot{
		Table: t, Schema: metarecord.SchemaFor(p.Version), props: p, data: data,
		settled: map[string]bool{}, latest: data.Latest(), partitions: map[string][]*group{}, logged: map[string][]string{},
	}
	for _, instant := range data.Instants() {
		if instant.Action != timeline.Savepoint {
			s.settled[instant.Time] = instant.IsCompleted()
		}
	}
	listed := make([][]storage.Entry, len(partitions))
	err := parallel.Each(ctx, len(listed), len(listed), func(ctx context.Context, i int) (err error) {
		listed[i], err = t.Loc.List(ctx, keyOf(partitions[i], ""), storage.ListOptions{})
		return err
	})
	if err != nil {
		return nil, err
	}
	err = parallel.Each(ctx, 2, 2, func(ctx context.Context, i int) (err error) {
		if i == 0 {
			return check(ctx)
		}
		// One listing is enough: all that the data timeline needs was there before it began.
		s.Timeline, err = timeline.Load(ctx, t.Loc, layoutOf(p), t.timeline.Load(), true)
		return err
	})
	if err != nil || len(partitions) == 0 {
		return s, err
	}
	t.timeline.Store(s.Timeline)
	writes, err := s.recent(ctx)
	if IsUnusable(err) {
		s.damage, writes = err, nil
	} else if err != nil {
		return nil, err
	}
	for i, partition := range partitions {
		s.partitions[partition] = s.arrange(partition, listed[i])
		s.damage = cmp.Or(s.damage, s.holdTo(partition, writes))
		s.forgetOthers(partition)
	}
	return s, nil
}

func (s *Snapshot) arrange(partition string, entries []storage.Entry) (groups []*group) {
	byID := map[string]*group{}
	for _, entry := range entries {
		file := view.File{Name: path.Base(entry.Key), Size: entry.Size}
		if name, ok := view.ParseName(file.Name); ok {
			if byID[name.FileID] == nil {
				byID[name.FileID] = &group{Slice: view.Slice{GroupID: view.GroupID{Partition: partition, FileID: name.FileID}}}
			}
			byID[name.FileID].files = append(byID[name.FileID].files, file)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		g := byID[id]
		view.SortLogs(g.files)
		var newest view.File
		if bases := s.bases(g); len(bases) > 0 {
			newest = bases[len(bases)-1]
		}
		s.startSlice(g, newest)
		groups = append(groups, g)
	}
	return groups
}

// startSlice makes a base file, which may be none, that of the group's current slice.
func (s *Snapshot) startSlice(g *group, base view.File) {
	g.Base, g.Instant = base, instantOf(base)
	g.Logs = slices.DeleteFunc(slices.Clone(g.files), func(f view.File) bool { return !s.isLogAfter(f, g.Instant) })
}

// forgetOthers frees what has been read of the files that a partition's slices no longer have.
func (s *Snapshot) forgetOthers(partition string) {
	current := map[view.File]bool{}
	for _, g := range s.partitions[partition] {
		for _, f := range g.Files() {
			current[f] = true
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.opened[partition], func(f view.File, _ []*layer) bool { return !current[f] })
}

func instantOf(f view.File) string {
	name, _ := view.ParseName(f.Name)
	return name.Instant
}

// bootstrapTime starts the times at which version 8 builds partitions. Such an instant can be added to a timeline that is partly archived.
const bootstrapTime = "00000000000000"

// bases returns a group's committed base files, oldest first.
func (s *Snapshot) bases(g *group) []view.File {
	instants := s.Timeline.Instants()
	start := slices.IndexFunc(instants, func(i timeline.Instant) bool {
		return i.Action.WritesData() && !strings.HasPrefix(i.Time, bootstrapTime)
	})
	return slices.DeleteFunc(slices.Clone(g.files), func(f view.File) bool {
		name, _ := view.ParseName(f.Name)
		write, active := s.Timeline.Write(name.Instant)
		return name.IsLog() || !write.IsCompleted() && (active || start < 0 || name.Instant > instants[start].Time)
	})
}

// isLogAfter reports whether a file is a log that belongs over the base file of the given time, or a later one.
func (s *Snapshot) isLogAfter(f view.File, base string) bool {
	name, _ := view.ParseName(f.Name)
	write, active := s.Timeline.Write(name.Instant)
	if !name.IsLog() || s.Timeline.Layout().Legacy || !active {
		return name.IsLog() && name.Instant >= base
	}
	return write.IsCompleted() && write.Completed > base && (name.Instant >= base || !strings.HasPrefix(name.Instant, bootstrapTime))
}

// counts reports whether the blocks of an instant are part of the snapshot. A commit reaches the metadata table first.
func (s *Snapshot) counts(time string) bool {
	if completed, mirrored := s.settled[time]; mirrored {
		return completed
	}
	// A longer time is one of the metadata table's own, in version 6.
	own, _ := s.Timeline.Write(time)
	return own.IsCompleted() && (time <= s.latest || len(time) > len(s.latest))
}

// Check fails with NotFound if the metadata table is not there, and with Corrupt if it lacks a file.
func (s *Snapshot) Check() error {
	if s.damage != nil {
		return s.damage
	}
	if len(s.Timeline.Commits()) == 0 {
		return errs.New(errs.NotFound, "%s has no commit", Root)
	}
	for partition, groups := range s.partitions {
		if len(groups) == 0 {
			return errs.New(errs.NotFound, "%s has no files", keyOf(partition, ""))
		}
		for i, g := range groups {
			if !strings.HasSuffix(strings.TrimSuffix(g.FileID, "-0"), fmt.Sprintf("-%04d", i)) {
				return errs.CorruptFile(keyOf(partition, ""), fmt.Errorf("file group %s is number %d", g.FileID, i))
			}
		}
	}
	return nil
}

// MayBeAhead reports whether a partition's base files may hold commits that the data timeline lacks.
func (s *Snapshot) MayBeAhead(partition string) bool {
	limit := s.latest + "999"
	if pending := s.data.Select(func(i timeline.Instant) bool { return !i.IsCompleted() }); len(pending) > 0 && s.Timeline.Layout().Legacy {
		limit = pending[0].Time
	}
	return slices.ContainsFunc(s.partitions[partition], func(g *group) bool {
		write, _ := s.Timeline.Write(g.Instant)
		return g.Instant > limit || strings.HasPrefix(g.Instant, bootstrapTime) && cmp.Or(write.Completed, s.lastCompaction()) > limit
	})
}

// Groups returns the number of a partition's file groups.
func (s *Snapshot) Groups(partition string) int { return len(s.partitions[partition]) }

// IsUnusable reports whether an error means that the metadata table cannot answer, though the data files can.
func IsUnusable(err error) bool {
	return errors.Is(err, errs.NotFound) || errors.Is(err, errs.Corrupt) || errors.Is(err, errs.Unsupported)
}

// IsDamage reports whether an error is about a damaged file of the metadata table.
func IsDamage(err error) bool { return strings.HasPrefix(errs.CorruptName(err), Root) }
