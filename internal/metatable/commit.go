package metatable

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/hfile"
	"github.com/hudi-go/hudi/internal/logfile"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
)

// Lock is the data table's lock, under which alone the metadata table changes.
type Lock interface {
	// NextTime returns a time after all those of the data table.
	NextTime(ctx context.Context) (string, error)
	// Publish creates a file, and Confirm succeeds, unless the lock has been lost.
	Publish(ctx context.Context, key string, content []byte) error
	Confirm(ctx context.Context) error
}

// write is an instant of the metadata table in the making.
type write struct {
	*Snapshot
	lock    Lock
	instant timeline.Instant
	token   string

	mu    sync.Mutex
	stats map[string][]timeline.WriteStat
}

func (s *Snapshot) begin(ctx context.Context, lock Lock, instant timeline.Instant) (*write, error) {
	w := &write{Snapshot: s, lock: lock, instant: instant, token: fmt.Sprintf("0-%d-0", rand.N(1_000_000)), stats: map[string][]timeline.WriteStat{}}
	states := []timeline.State{timeline.Requested, timeline.Inflight}
	return w, parallel.Each(ctx, len(states), len(states), func(ctx context.Context, i int) error {
		// A version 6 log's name does not tell whose it is, so its instant must outlast a power failure.
		options := storage.PutOptions{IfAbsent: true, Volatile: i > 0 || !s.Timeline.Layout().Legacy}
		if err := s.Loc.Put(ctx, s.Timeline.Key(instant.In(states[i])), nil, options); !errors.Is(err, errs.Exists) {
			return err
		}
		return nil
	})
}

// create writes a file of a group. fill returns the number of records.
func (w *write) create(ctx context.Context, id view.GroupID, name view.Name, previous string, fill func(io.Writer) (int64, error)) error {
	name.FileID, name.Token = id.FileID, w.token
	key := keyOf(id.Partition, name.String())
	sink, err := w.Loc.Create(ctx, key)
	if err != nil {
		return err
	}
	defer sink.Abort()
	counted := &countingWriter{Writer: sink}
	stat := timeline.WriteStat{FileID: id.FileID, Partition: id.Partition, Path: id.Key(name.String()), PrevCommit: cmp.Or(previous, "null")}
	if stat.Rows, err = fill(counted); err == nil {
		err = sink.Close()
	}
	// Hudi could take a base file of a writer that lost the lock for its successor's.
	if err == nil && !name.IsLog() {
		if err = w.lock.Confirm(ctx); err != nil {
			err = errors.Join(err, w.Loc.Delete(context.WithoutCancel(ctx), key))
		}
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", key, err)
	}
	if stat.Size, stat.BytesWritten, stat.LogVersion = counted.size, counted.size, int32(name.LogVersion); name.IsLog() {
		stat.LogFiles = []string{name.String()}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stats[id.Partition] = append(w.stats[id.Partition], stat)
	return nil
}

type countingWriter struct {
	io.Writer
	size int64
}

func (w *countingWriter) Write(p []byte) (int, error) {
	w.size += int64(len(p))
	return w.Writer.Write(p)
}

// createBase writes a base file of what fill adds.
func (w *write) createBase(ctx context.Context, slice view.Slice, fill func(*hfile.Writer) error) error {
	return w.create(ctx, slice.GroupID, view.Name{Instant: w.instant.Time, Extension: ".hfile"}, slice.Instant, func(out io.Writer) (int64, error) {
		buffered := bufio.NewWriterSize(out, 256<<10)
		file := hfile.NewWriter(buffered)
		if err := fill(file); err != nil {
			return 0, err
		}
		return file.Entries(), cmp.Or(file.Close(map[string]string{schemaKey: w.Schema.Text}), buffered.Flush())
	})
}

func (w *write) complete(ctx context.Context, operation timeline.Operation, extra map[string]string) (err error) {
	layout, completed := w.Timeline.Layout(), w.instant.In(timeline.Completed)
	if completed.Completed = completed.Time; !layout.Legacy {
		if completed.Completed, err = w.lock.NextTime(ctx); err != nil {
			return err
		}
		// A log that completed before a compaction's time would be taken as merged by it.
		if floor := max(w.lastCompaction(), completed.Time); completed.Completed <= floor {
			at, err := timeline.ParseTime(floor, time.UTC)
			if err != nil {
				return errs.CorruptFile(layout.Dir, err)
			}
			completed.Completed = timeline.FormatTime(at.Add(time.Millisecond))
		}
	}
	metadata := &timeline.CommitMetadata{
		Files: w.stats, Operation: operation, Compacted: operation == timeline.OpCompact, Extra: map[string]string{timeline.SchemaKey: w.Schema.Text},
	}
	maps.Copy(metadata.Extra, extra)
	content, err := metadata.Encode(completed.Action, layout)
	if err != nil {
		return err
	}
	if err = w.lock.Publish(ctx, w.Timeline.Key(completed), content); errors.Is(err, errs.OutcomeUnknown) {
		return errors.New(err.Error()) // either way, nothing is committed to the data table
	} else if err == nil {
		timeline.Remember(w.Timeline, completed, metadata)
	}
	return err
}

// eachGroup works on the groups of some changes, or with all unset on those that have any.
func eachGroup(ctx context.Context, changes []*Changes, all bool, do func(ctx context.Context, c *Changes, group int) error) error {
	return parallel.Each(ctx, len(changes), len(changes), func(ctx context.Context, i int) error {
		c := changes[i]
		return parallel.Each(ctx, c.Groups, c.workers(), func(ctx context.Context, group int) error {
			if rows, _ := c.rows.Size(group); rows == 0 && !all {
				return nil
			}
			return do(ctx, c, group)
		})
	})
}

// Commit logs changes under the time of a pending instant of the data table. They count once that completes.
func (s *Snapshot) Commit(ctx context.Context, lock Lock, time string, changes []*Changes) error {
	w, err := s.begin(ctx, lock, timeline.Instant{Time: time, Action: timeline.DeltaCommit})
	if err != nil {
		return err
	}
	err = eachGroup(ctx, changes, false, func(ctx context.Context, c *Changes, group int) error {
		g := s.partitions[c.Partition][group]
		name := s.nextLog(g, time)
		return w.create(ctx, g.GroupID, name, name.Instant, func(out io.Writer) (int64, error) {
			log := logWriter{write: w, partition: c.Partition, out: out, deleted: column.New(bytesType)}
			err := c.Each(group, log.add)
			return log.rows, cmp.Or(err, log.flush())
		})
	})
	if err != nil {
		return err
	}
	s.uncompacted.Store(int64(s.commitsSinceCompaction() + 1))
	return w.complete(ctx, "UPSERT_PREPPED", nil)
}

// nextLog names a group's next log.
func (s *Snapshot) nextLog(g *group, time string) view.Name {
	if !s.Timeline.Layout().Legacy {
		return view.Name{Instant: time, LogVersion: 1}
	}
	next := view.Name{Instant: g.Instant, LogVersion: 1}
	if len(g.Logs) > 0 {
		next, _ = view.ParseName(g.Logs[len(g.Logs)-1].Name)
		next.LogVersion++
	}
	return next
}

// logWriter cuts sorted changes into blocks, each of which has to be held until its size is known.
type logWriter struct {
	*write
	partition string
	out       io.Writer
	content   bytes.Buffer
	records   *hfile.Writer
	deleted   *column.Vector
	rows      int64
}

func (w *logWriter) add(key, value []byte) error {
	const blockBytes = 8 << 20
	if w.rows++; len(value) == 0 {
		w.deleted.PushBytes(key)
	} else {
		if w.records == nil {
			w.records = hfile.NewWriter(&w.content)
		}
		w.records.Add(key, value)
	}
	if w.content.Len()+len(w.deleted.Data) < blockBytes {
		return nil
	}
	return w.flush()
}

func (w *logWriter) flush() error {
	var blocks []byte
	if w.records != nil {
		if err := w.records.Close(map[string]string{schemaKey: w.Schema.Text}); err != nil {
			return err
		}
		blocks = logfile.HFileBlock(w.instant.Time, w.Schema.Text, w.content.Bytes()).Append(blocks)
	}
	if w.deleted.Len > 0 {
		blocks = logfile.DeleteBlock(w.instant.Time, w.Schema.Text, w.partition, w.deleted, nil).Append(blocks)
	}
	w.records = nil
	w.content.Reset()
	w.deleted.Reset()
	_, err := w.out.Write(blocks)
	return err
}

// Has reports whether an attempt has left anything under a time.
func (s *Snapshot) Has(time string) bool {
	_, found := s.Timeline.Write(time)
	return found || !s.Timeline.Layout().Legacy && slices.ContainsFunc(s.allGroups(), func(g *group) bool {
		return slices.ContainsFunc(g.files, func(f view.File) bool { return instantOf(f) == time })
	})
}

func (s *Snapshot) allGroups() []*group {
	return slices.Concat(slices.Collect(maps.Values(s.partitions))...)
}

// Undo removes what was written under the time of a pending instant. That must be done before
// the instant goes, since Hudi counts a commit here of which the data table has no trace.
func (s *Snapshot) Undo(ctx context.Context, time string) error {
	instant, found := s.Timeline.Write(time)
	if instant.IsCompleted() {
		if err := s.Loc.Delete(ctx, s.Timeline.Key(instant)); err != nil {
			return err
		}
	}
	groups := s.allGroups()
	err := parallel.Each(ctx, len(groups), parallelFiles, func(ctx context.Context, i int) error { return s.undoIn(ctx, groups[i], time) })
	if err != nil || !found {
		return err
	}
	return s.Loc.Delete(ctx, s.Timeline.Key(instant.In(timeline.Inflight)), s.Timeline.Key(instant.In(timeline.Requested)))
}

func (s *Snapshot) undoIn(ctx context.Context, g *group, time string) error {
	var doomed []string
	shared := false
	for _, f := range g.files {
		if instantOf(f) == time {
			doomed = append(doomed, keyOf(g.Partition, f.Name))
		}
	}
	// A version 6 log is named for its slice, and on HDFS Java appends to it.
	for i := 0; s.Timeline.Layout().Legacy && i < len(g.Logs); i++ {
		layers, err := s.layersOf(ctx, g.Partition, g.Logs[i])
		if err != nil && !errors.Is(err, errs.NotFound) {
			return err
		}
		isOthers := func(l *layer) bool { return l.instant != time && !l.nameless }
		if has := slices.ContainsFunc(layers, func(l *layer) bool { return l.instant == time }); has && slices.ContainsFunc(layers, isOthers) {
			shared = true
		} else if has {
			doomed = append(doomed, keyOf(g.Partition, g.Logs[i].Name))
		}
	}
	if name := s.nextLog(g, time); shared {
		name.FileID, name.Token = g.FileID, "1-0-1"
		if err := s.Loc.Put(ctx, keyOf(g.Partition, name.String()), logfile.RollbackBlock(time, time).Append(nil), storage.PutOptions{}); err != nil {
			return err
		}
	}
	return s.Loc.Delete(ctx, doomed...)
}
