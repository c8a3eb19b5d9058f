package verify

import (
	"context"
	"path"
	"slices"

	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// ledger is the newest slice of each file group by the word of the commits alone. A listing
// cannot tell that a file is missing: it just gives the slice before.
type ledger struct {
	legacy      bool
	cleanedUpTo string
	groups      map[view.GroupID]*groupLedger
	// oldest is the first commit on record, and archived the times of those that are not active.
	oldest   string
	archived map[string]bool
}

type groupLedger struct {
	start string // of the newest slice, or when the group was replaced
	files map[string]recorded
}

type recorded struct {
	place string // the time that decides its slice
	size  int64
}

func (l *ledger) startSlice(id view.GroupID, time string) *groupLedger {
	g := l.groups[id]
	if g == nil {
		g = &groupLedger{files: map[string]recorded{}}
		l.groups[id] = g
	}
	if time > g.start {
		g.start = time
		for name, file := range g.files {
			if file.place < time {
				delete(g.files, name)
			}
		}
	}
	return g
}

// add takes commits in any order.
func (l *ledger) add(commit timeline.Instant, metadata *timeline.CommitMetadata) {
	if l.oldest == "" || commit.Time < l.oldest {
		l.oldest = commit.Time
	}
	for stat := range metadata.Stats() {
		file := path.Base(stat.Path)
		name, isData := view.ParseName(file)
		place, start := name.Instant, name.Instant
		if name.IsLog() {
			if start = ""; !l.legacy {
				place = commit.Completed
			}
		}
		if g := l.startSlice(view.GroupID{Partition: stat.Partition, FileID: stat.FileID}, start); isData && place >= g.start {
			g.files[file] = recorded{place, max(stat.Size, g.files[file].size)}
			for log, size := range stat.CDCFiles {
				if commit.Time >= l.cleanedUpTo { // a purge deletes them
					g.files[path.Base(log)] = recorded{place, size}
				}
			}
		}
	}
	for partition, ids := range metadata.Replaced {
		for _, id := range ids {
			l.startSlice(view.GroupID{Partition: partition, FileID: id}, commit.Completed+"~") // after any file of a writer that it overtook
		}
	}
}

func readLedger(ctx context.Context, s *state.State) (l *ledger, err error) {
	t := s.Timeline
	l = &ledger{legacy: t.Layout().Legacy, groups: map[view.GroupID]*groupLedger{}, archived: map[string]bool{}}
	if l.cleanedUpTo, err = s.CleanedUpTo(ctx); err != nil {
		return nil, err
	}
	for _, commit := range t.Commits() {
		metadata, err := t.Metadata(ctx, commit)
		if err != nil {
			return nil, err
		}
		l.add(commit, metadata)
	}
	return l, t.EachArchived(ctx, "", "", func(commit timeline.Instant, metadata *timeline.CommitMetadata) error {
		l.add(commit, metadata)
		l.archived[commit.Time] = true
		return nil
	})
}

func (r *Report) checkFiles(ctx context.Context, s *state.State) error {
	l, err := readLedger(ctx, s)
	if err != nil {
		return err
	}
	listed, err := view.StorageLister{Loc: s.Loc, Partitioned: len(s.Props.Partition) > 0, Unmarked: true}.All(ctx)
	if err != nil {
		return err
	}
	partitions, err := s.Partitions(ctx)
	if err != nil {
		return err
	}
	sizes := map[string]int64{}
	for partition, files := range listed {
		for _, file := range files {
			sizes[path.Join(partition, file.Name)] = file.Size
		}
	}
	for id, g := range l.groups {
		for name, file := range g.files {
			size, exists := sizes[id.Key(name)]
			_, marked := slices.BinarySearch(partitions, id.Partition)
			switch {
			case !exists:
				r.note(Missing, id.Key(name), "it was committed, and nothing has replaced it")
			case size < file.size:
				r.note(Truncated, id.Key(name), "it has %d bytes of %d", size, file.size)
			case !marked:
				r.note(Missing, id.Key(view.PartitionMarker), "without it, readers skip the partition")
			}
		}
	}
	if err := r.checkSavepoints(ctx, s.Timeline, sizes); err != nil {
		return err
	}
	// Any write that made a listed file was requested before this.
	if s, err = s.Refresh(ctx); err != nil {
		return err
	}
	return r.checkOrphans(ctx, s.Timeline, l, sizes)
}

func (r *Report) checkSavepoints(ctx context.Context, t *timeline.Timeline, sizes map[string]int64) error {
	for _, instant := range t.Select(func(i timeline.Instant) bool { return i.Action == timeline.Savepoint && i.IsCompleted() }) {
		savepoint, err := timeline.Read[timeline.SavepointMetadata](ctx, t, instant)
		if err != nil {
			return err
		}
		for partition, saved := range savepoint.Partitions {
			for _, name := range saved.Files {
				// In version 6 it also lists the logs of later commits, which a restore deletes.
				parsed, _ := view.ParseName(name)
				if _, exists := sizes[path.Join(partition, name)]; !exists && (!parsed.IsLog() || !t.Layout().Legacy) {
					r.note(Missing, path.Join(partition, name), "savepoint %s needs it", instant.Time)
				}
			}
		}
	}
	return nil
}

func (r *Report) checkOrphans(ctx context.Context, t *timeline.Timeline, l *ledger, sizes map[string]int64) error {
	written := map[string]bool{}
	for _, commit := range t.Commits() {
		metadata, err := t.Metadata(ctx, commit)
		if err != nil {
			return err
		}
		for stat := range metadata.Stats() {
			written[path.Join(stat.Partition, path.Base(stat.Path))] = true
		}
	}
	for key := range sizes {
		name, isData := view.ParseName(path.Base(key))
		write, active := t.Write(name.Instant)
		switch {
		// A version 6 log is not named for its write.
		case !isData, name.Token == view.RetiredToken, name.IsLog() && (l.legacy || name.Extension != ""):
		case active && write.IsCompleted() && !written[key]:
			r.note(Orphan, key, "commit %s does not list it", name.Instant)
		case active, l.archived[name.Instant]:
		case !t.IsArchived(name.Instant):
			r.note(Orphan, key, "the timeline has no write %s; readers will take the file as committed once archival passes that time", name.Instant)
		case name.Instant > l.oldest:
			r.note(Orphan, key, "the history has no write %s, yet readers take the file as committed", name.Instant)
		}
	}
	return nil
}
