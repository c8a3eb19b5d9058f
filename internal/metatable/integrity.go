package metatable

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// A listing cannot tell that a file is missing, or is one that a writer left after losing the lock.
// So the slices are held to what the last compaction, and the commits since, say that they wrote.

// basesKey is our entry in a compaction's metadata. It lists the base files that it left as they were.
const basesKey = "hudi-go.bases"

// recordedWrite is a completed write and its metadata.
type recordedWrite struct {
	timeline.Instant
	*timeline.CommitMetadata
}

// recent returns the last compaction, and the commits since that count.
func (s *Snapshot) recent(ctx context.Context) ([]recordedWrite, error) {
	last := s.lastCompaction()
	var writes []recordedWrite
	for _, instant := range s.Timeline.Commits() {
		if instant.Time == last || instant.Completed > last && (s.counts(instant.Time) || isBootstrap(instant)) {
			writes = append(writes, recordedWrite{Instant: instant})
		}
	}
	return writes, parallel.Each(ctx, len(writes), parallelFiles, func(ctx context.Context, i int) (err error) {
		writes[i].CommitMetadata, err = timeline.Read[timeline.CommitMetadata](ctx, s.Timeline, writes[i].Instant)
		return err
	})
}

// isBootstrap reports whether an instant may be the first of a partition. In version 6 that has a suffix.
func isBootstrap(i timeline.Instant) bool {
	return i.Action.Final() == timeline.DeltaCommit && (strings.HasPrefix(i.Time, bootstrapTime) || len(i.Time) > len(bootstrapTime+"000") && !strings.HasSuffix(i.Time, "003"))
}

// holdTo gives each group of a partition the base file that the writes name, and fails if any of their files is missing.
func (s *Snapshot) holdTo(partition string, writes []recordedWrite) error {
	groups, born := s.partitions[partition], ""
	for _, g := range groups { // Hudi can drop a partition, and build it again
		if first, _ := s.Timeline.Write(instantOf(g.files[0])); isBootstrap(first) || s.isIndexing(first.Time) {
			born = max(born, first.Completed)
		}
	}
	for _, w := range writes {
		var names []string
		for _, stat := range w.Files[partition] {
			names = append(names, path.Base(stat.Path))
		}
		for _, key := range strings.Fields(w.Extra[basesKey]) {
			if path.Dir(key) == partition {
				names = append(names, path.Base(key))
			}
		}
		for _, file := range names {
			name, isData := view.ParseName(file)
			if !isData || w.Completed < born {
				continue
			}
			g, found := findFile(groups, name.FileID, file)
			switch {
			case g == nil:
				return errs.CorruptFile(keyOf(partition, file), errors.New("it was committed, and is missing"))
			case name.IsLog():
				s.logged[keyOf(partition, file)] = append(s.logged[keyOf(partition, file)], w.Time)
			default:
				s.startSlice(g, found)
			}
		}
	}
	return nil
}

func (s *Snapshot) isIndexing(time string) bool {
	_, found := s.data.Find(time, timeline.Indexing)
	return found
}

func findFile(groups []*group, id, name string) (*group, view.File) {
	for _, g := range groups {
		if g.FileID != id {
			continue
		}
		if at := slices.IndexFunc(g.files, func(f view.File) bool { return f.Name == name }); at >= 0 {
			return g, g.files[at]
		}
	}
	return nil, view.File{}
}

// checkLogged fails unless a log has a block of each commit that wrote to it.
func (s *Snapshot) checkLogged(key string, layers []*layer) error {
	for _, time := range s.logged[key] {
		if !slices.ContainsFunc(layers, func(l *layer) bool { return l.instant == time }) {
			return errs.CorruptFile(key, fmt.Errorf("it has no block of commit %s", time))
		}
	}
	return nil
}

// keptBases returns the value of basesKey for a plan.
func (s *Snapshot) keptBases(plan *timeline.CompactionPlan) string {
	var keys []string
	for _, g := range s.allGroups() {
		isPlanned := func(op timeline.CompactionOperation) bool {
			return op.Partition == g.Partition && op.FileID == g.FileID
		}
		if g.HasBase() && !slices.ContainsFunc(plan.Operations, isPlanned) {
			keys = append(keys, g.Key(g.Base.Name))
		}
	}
	return strings.Join(keys, " ")
}
