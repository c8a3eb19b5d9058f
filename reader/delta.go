package reader

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// Delta is what one commit did to a table's rows. It is immutable and holds nothing open.
// Read it with [Events] or its Arrow method. The rows have the table's newest schema.
type Delta struct {
	// Instant and Metadata are the commit's. Do not change the metadata.
	timeline.Instant
	Metadata *timeline.CommitMetadata
	// Full says that this is no commit but a snapshot, with an insert for every row. It replaces all that came before.
	Full bool
	// Position is the Since of a follower that goes on after this.
	Position string

	after  *Snapshot
	before view.Horizon
	// removed and added are the groups that have only one version, and changed the others.
	removed, added []FileSlice
	changed        []groupDelta
}

type groupDelta struct {
	before, after FileSlice
	base          timeline.WriteStat // of the new base file, if there is one
	logs, cdc     []view.File        // that the commit wrote
}

func wholeTable(ctx context.Context, s *state.State, until string) (d *Delta, err error) {
	d = &Delta{Full: true, Metadata: &timeline.CommitMetadata{}, after: &Snapshot{state: s, shape: s.Shape, horizon: view.Horizon{Until: until}}}
	d.added, err = s.Retained(ctx, view.Query{Horizon: d.after.horizon})
	return d, err
}

func planDelta(ctx context.Context, s *state.State, commit timeline.Instant, metadata *timeline.CommitMetadata) (*Delta, error) {
	d := &Delta{
		Instant: commit, Metadata: metadata, before: view.Horizon{Until: justBefore(commit.Completed)},
		after: &Snapshot{state: s, shape: s.Shape, horizon: view.Horizon{Until: commit.Completed}, touched: map[view.GroupID]bool{}},
	}
	stats := map[view.GroupID][]timeline.WriteStat{}
	for stat := range metadata.Stats() {
		if _, isData := view.ParseName(path.Base(stat.Path)); isData {
			id := view.GroupID{Partition: stat.Partition, FileID: stat.FileID}
			stats[id], d.after.touched[id] = append(stats[id], stat), true
		}
	}
	touched := maps.Clone(d.after.touched)
	for partition, ids := range metadata.Replaced {
		for _, id := range ids {
			touched[view.GroupID{Partition: partition, FileID: id}] = true
		}
	}
	if len(touched) == 0 {
		return d, nil
	}
	old, err := s.Retained(ctx, view.Query{Horizon: d.before}.Of(touched))
	if err != nil {
		return nil, err
	}
	current, err := s.Retained(ctx, view.Query{Horizon: d.after.horizon}.Of(d.after.touched))
	if err != nil {
		return nil, err
	}
	return d, d.match(old, current, stats)
}

func (d *Delta) match(old, current []FileSlice, stats map[view.GroupID][]timeline.WriteStat) error {
	before := map[view.GroupID]FileSlice{}
	for _, slice := range old {
		before[slice.GroupID] = slice
	}
	props := d.after.shape.Props
	for _, slice := range current {
		g := groupDelta{before: before[slice.GroupID], after: slice}
		if err := g.note(stats[slice.GroupID]); err != nil {
			return err
		}
		// Without keys, rows cannot be matched: all go, and all come.
		if delete(stats, slice.GroupID); g.before.Instant == "" || !props.HasMetaFields() && len(props.Key) == 0 {
			d.added = append(d.added, slice)
		} else {
			d.changed = append(d.changed, g)
			delete(before, slice.GroupID)
		}
	}
	for id, unmatched := range stats {
		if !slices.Contains(d.Metadata.Replaced[id.Partition], id.FileID) {
			return missingFile(unmatched[0].Path)
		}
	}
	d.removed = slices.DeleteFunc(old, func(slice FileSlice) bool { _, gone := before[slice.GroupID]; return !gone })
	return nil
}

// note finds the commit's files. A listing alone would take one that is missing for no change.
func (g *groupDelta) note(stats []timeline.WriteStat) error {
	for _, stat := range stats {
		named := func(f view.File) bool { return f.Name == path.Base(stat.Path) }
		at := slices.IndexFunc(g.after.Logs, named)
		switch {
		case at >= 0:
			g.logs = append(g.logs, g.after.Logs[at])
		case !named(g.after.Base):
			return missingFile(stat.Path)
		case cmp.Or(stat.PrevCommit, "null") != "null" && g.before.Instant == "" && stat.Rows > stat.Inserts:
			return missingFile("the one before " + stat.Path)
		default:
			g.base = stat
			for _, key := range slices.Sorted(maps.Keys(stat.CDCFiles)) {
				g.cdc = append(g.cdc, view.File{Name: path.Base(key), Size: stat.CDCFiles[key]})
			}
		}
	}
	return nil
}

func missingFile(which any) error {
	return errs.New(errs.Corrupt, "a committed file is missing: %v", which)
}

// Rows returns the rows that the commit inserted or updated, as it left them. That takes less work than its events.
func (d *Delta) Rows() (*Snapshot, error) {
	rows := *d.after
	if d.Full {
		return &rows, nil
	}
	rows.written = filter.Eq(meta.Fields[meta.CommitTime].Name, d.Time)
	return &rows, rows.checkHasCommitTimes()
}
