package metatable

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/metarecord"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// Reader is the metadata table of one state of the data table. It lists each partition when that is first needed.
type Reader struct {
	Table  *Table
	Props  *props.Table
	Data   *timeline.Timeline
	Logger *slog.Logger

	mu        sync.Mutex
	snapshots map[string]*Snapshot
}

// Use calls read with a partition, and reports whether that could answer. If not, the data files must.
func (r *Reader) Use(ctx context.Context, partition string, read func(*Snapshot) error) (answered bool, _ error) {
	if !r.Props.HasIndex(partition) {
		return false, nil
	}
	s, err := r.snapshot(ctx, partition)
	if err == nil {
		err = read(s)
	}
	if IsUnusable(err) {
		r.Logger.WarnContext(ctx, "going without the metadata table", "partition", partition, "cause", err)
		return false, nil
	}
	return err == nil, err
}

func (r *Reader) snapshot(ctx context.Context, partition string) (*Snapshot, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.snapshots[partition]; s != nil {
		return s, nil
	}
	s, err := r.Table.Read(ctx, r.Props, r.Data, partition)
	if err != nil {
		return nil, err
	}
	if r.snapshots == nil {
		r.snapshots = map[string]*Snapshot{}
	}
	r.snapshots[partition] = s
	return s, nil
}

// Lister finds files in the metadata table, or else in storage.
type Lister struct {
	Reader  *Reader
	Storage view.Lister

	asked atomic.Int64
	mu    sync.Mutex
	all   map[string][]view.File
}

func filesOf(r metarecord.Record) []view.File {
	files := make([]view.File, 0, len(r.Files))
	for name, size := range r.Files {
		files = append(files, view.File{Name: name, Size: size})
	}
	return files
}

// Partition implements [view.Lister].
func (l *Lister) Partition(ctx context.Context, partition string) (files []view.File, _ error) {
	const singly = 64 // after which one scan is cheaper than the lookups to come
	answered, err := l.Reader.Use(ctx, props.Files, func(s *Snapshot) error {
		if l.asked.Add(1) > singly {
			all, err := l.scanned(ctx, s)
			files = all[partition]
			return err
		}
		var key column.Values
		key.Clear(0)
		key.Add(column.View(metarecord.PartitionKey(partition)))
		return s.Get(ctx, props.Files, &key, func(_ int, r metarecord.Record) { files = filesOf(r) })
	})
	if answered || err != nil {
		return files, err
	}
	return l.Storage.Partition(ctx, partition)
}

// All implements [view.Lister].
func (l *Lister) All(ctx context.Context) (all map[string][]view.File, _ error) {
	answered, err := l.Reader.Use(ctx, props.Files, func(s *Snapshot) (err error) {
		all, err = s.Files(ctx)
		return err
	})
	if answered || err != nil {
		return all, err
	}
	return l.Storage.All(ctx)
}

func (l *Lister) scanned(ctx context.Context, s *Snapshot) (_ map[string][]view.File, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.all == nil {
		l.all, err = s.Files(ctx)
	}
	return l.all, err
}

// Files returns the files of each partition that is listed.
func (s *Snapshot) Files(ctx context.Context) (map[string][]view.File, error) {
	all, listed := map[string][]view.File{}, map[string]int64{}
	for group := range s.Groups(props.Files) {
		err := s.Scan(ctx, props.Files, group, func(key []byte, r metarecord.Record) error {
			if r.Type == metarecord.PartitionList {
				listed = r.Files
			} else {
				all[metarecord.PartitionPath(string(key))] = filesOf(r)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(all, func(partition string, _ []view.File) bool {
		_, ok := listed[metarecord.PartitionKey(partition)]
		return !ok
	})
	return all, nil
}
