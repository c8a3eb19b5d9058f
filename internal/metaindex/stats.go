package metaindex

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/metarecord"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// partitionFiles is the live files of a partition: those that get records, and those that have them.
type partitionFiles struct {
	path       string
	fresh, old []*dataFile
}

// statsWriter adds the statistics of some partitions at a time.
type statsWriter struct {
	*Update
	ofFiles, ofPartitions []indexed // the same columns, in each one's form
	tight                 bool
	waiting               []partitionFiles
	files                 int
}

// newStatsWriter returns nil if there are no statistics to keep.
func (u *Update) newStatsWriter() *statsWriter {
	w := &statsWriter{Update: u, ofFiles: u.columns(props.ColumnStats), ofPartitions: u.columns(props.PartitionStats), tight: true}
	if w.ofFiles == nil {
		w.ofFiles = w.ofPartitions
	}
	if w.ofFiles == nil {
		return nil
	}
	return w
}

func (u *Update) commitStats(ctx context.Context, time string, metadata *timeline.CommitMetadata, written []fileslice.Written) error {
	w, s := u.newStatsWriter(), u.source.State
	if w == nil {
		return nil
	}
	// Hudi applies logs in the order of their requests, so a write that overtakes another must not replace that one's totals.
	w.tight = !slices.ContainsFunc(s.Timeline.Instants(), func(i timeline.Instant) bool { return i.Action.WritesData() && !i.IsCompleted() && i.Time < time })
	byPartition := map[string][]fileslice.Written{}
	for partition := range metadata.Replaced {
		byPartition[partition] = nil
	}
	for _, file := range written {
		byPartition[file.Partition] = append(byPartition[file.Partition], file)
	}
	for _, partition := range slices.Sorted(maps.Keys(byPartition)) {
		p, rewritten := partitionFiles{path: partition}, map[string]bool{}
		for _, file := range byPartition[partition] {
			f := w.freshFile(file)
			p.fresh, rewritten[f.FileID] = append(p.fresh, f), rewritten[f.FileID] || f.HasBase()
		}
		err := w.addOld(ctx, &p, time, rewritten, metadata.Replaced[partition])
		if err == nil {
			err = w.add(ctx, p)
		}
		if err != nil {
			return err
		}
	}
	return w.flush(ctx)
}

func (w *statsWriter) freshFile(file fileslice.Written) *dataFile {
	slice := file.Slice()
	f := newDataFile(slice.GroupID, slice.Files()[0], len(w.ofFiles))
	for i, c := range w.ofFiles {
		if f.bounds[i] = noRows(c.Type); file.Bounds != nil {
			f.bounds[i] = file.Bounds.Of(c.path)
		}
	}
	return f
}

// addOld finds the files of a partition that stay live after a commit.
func (w *statsWriter) addOld(ctx context.Context, p *partitionFiles, time string, rewritten map[string]bool, replaced []string) error {
	if w.ofPartitions == nil {
		return nil
	}
	s := w.source.State
	live, err := s.Slices(ctx, view.Horizon{}, p.path)
	gone := map[string]bool{}
	for _, id := range replaced {
		gone[id] = true
	}
	for _, slice := range live {
		for _, file := range slice.Files() {
			// The logs that were written while a compaction ran go over its base file.
			name, _ := view.ParseName(file.Name)
			write, _ := s.Timeline.Write(name.Instant)
			if !gone[slice.FileID] && (!rewritten[slice.FileID] || max(name.Instant, write.Completed) >= time) {
				p.old = append(p.old, newDataFile(slice.GroupID, file, len(w.ofFiles)))
			}
		}
	}
	return err
}

func (w *statsWriter) add(ctx context.Context, p partitionFiles) error {
	const boundsAtOnce = 32 << 10
	if w.waiting, w.files = append(w.waiting, p), w.files+len(p.fresh)+len(p.old); w.files*len(w.ofFiles) < boundsAtOnce {
		return nil
	}
	return w.flush(ctx)
}

func (w *statsWriter) flush(ctx context.Context) error {
	const parallelFiles = 8
	var fresh, old []*dataFile
	for _, p := range w.waiting {
		fresh, old = append(fresh, p.fresh...), append(old, p.old...)
	}
	if len(old) > 0 && w.changes[props.ColumnStats] != nil {
		if err := lookUp(ctx, w.snapshot, w.ofFiles, old); err != nil {
			return err
		}
	}
	all := slices.Concat(fresh, old)
	err := parallel.Each(ctx, len(all), parallelFiles, func(ctx context.Context, i int) error { return all[i].measure(ctx, w.source, w.ofFiles) })
	if err == nil && w.changes[props.ColumnStats] != nil {
		err = w.putFiles(fresh)
	}
	if err == nil && w.ofPartitions != nil {
		err = w.putPartitions()
	}
	w.waiting, w.files = nil, 0
	return err
}

func (w *statsWriter) putFiles(files []*dataFile) error {
	records := make(map[string]metarecord.Record, len(files)*len(w.ofFiles))
	for _, f := range files {
		stats, allFit := make([]*metarecord.Stats, len(w.ofFiles)), true
		for i := 0; i < len(stats) && allFit; i++ {
			stats[i], allFit = w.ofFiles[i].Stats(f.name, f.bounds[i])
		}
		// Spark always reads a file that has no statistics at all.
		suffix := fileSuffix(f.Partition, f.name)
		for i := 0; i < len(stats) && allFit; i++ {
			records[w.ofFiles[i].id+suffix] = metarecord.Record{Type: metarecord.FileStats, Stats: stats[i]}
		}
	}
	return w.changes[props.ColumnStats].Put(records)
}

func (w *statsWriter) putPartitions() error {
	records, emptied := map[string]metarecord.Record{}, column.New(meta.Text)
	for _, p := range w.waiting {
		files, suffix := slices.Concat(p.fresh, p.old), partitionSuffix(p.path)
		for i, c := range w.ofPartitions {
			var total metarecord.Record
			for _, f := range files {
				stats, _ := c.Stats(p.path, f.bounds[i]) // those that may not fit are not in Hudi's list
				total = metarecord.Merge(total, metarecord.Record{Type: metarecord.PartitionStats, Stats: stats})
			}
			if total.Stats != nil {
				total.Stats.Tight, records[c.id+suffix] = w.tight, total
			} else if w.tight {
				emptied.PushBytes([]byte(c.id + suffix))
			}
		}
	}
	changes := w.changes[props.PartitionStats]
	return errors.Join(changes.Delete(emptied), changes.Put(records))
}
