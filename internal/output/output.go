// Package output writes the data files of one commit, for writes and services
// alike, and keeps their statistics.
package output

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/hudi-go/hudi/internal/basefile"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/spool"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/txn"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
)

// Output is safe for concurrent use.
type Output struct {
	*txn.Txn
	Source fileslice.Source
	Format *basefile.Format
	// Workers is how many row groups of one file are encoded at once.
	Workers int

	filters *basefile.Filters
	mu      sync.Mutex
	written []Written
}

// Written is a finished file.
type Written = fileslice.Written

// New returns the output of a transaction that writes files of the given shape. The caller must Close it.
func New(x *txn.Txn, shape *state.Shape) (*Output, error) {
	format, err := shape.Format()
	source := fileslice.Source{State: x.Start, Shape: shape}
	return &Output{Txn: x, Source: source, Format: format, Workers: runtime.GOMAXPROCS(0), filters: spool.New[string](x.Start.Share(8))}, err
}

// Close frees what is needed only while files are being written.
func (o *Output) Close() { o.filters.Close() }

// RunJobs does n jobs, which come to about the given bytes, and shares the cores among them.
func (o *Output) RunJobs(ctx context.Context, n int, bytes int64, limit int, do func(ctx context.Context, i int) error) error {
	const smallJob, overlappingSyncs = 1 << 20, 32
	cores := runtime.GOMAXPROCS(0)
	// Some are always waiting for storage. Each holds about two row groups.
	automatic := min(2*cores, max(2, o.Start.Memory/(2*o.Format.GroupBytes)))
	if bytes < smallJob*int64(n) {
		automatic = max(automatic, overlappingSyncs)
	}
	limit = cmp.Or(limit, automatic)
	o.Workers = max(1, min(cores, automatic)/max(1, min(n, limit)))
	return parallel.Each(ctx, n, limit, do)
}

func (o *Output) add(w Written) {
	w.BytesWritten = w.Size
	o.mu.Lock()
	defer o.mu.Unlock()
	o.written = append(o.written, w)
}

// Add takes in a base file that a guest of the transaction wrote.
func (o *Output) Add(stat timeline.WriteStat) {
	o.add(Written{WriteStat: stat, Bounds: new(column.Summary)})
}

// AdoptAdded is the transaction's Adopt, for those files.
func (o *Output) AdoptAdded() {
	var keys []string
	for _, w := range o.Written() {
		keys = slices.AppendSeq(append(keys, w.Path), maps.Keys(w.CDCFiles))
	}
	o.Adopt(keys)
}

// Written returns the finished files, by path.
func (o *Output) Written() []Written {
	slices.SortFunc(o.written, func(a, b Written) int { return cmp.Compare(a.Path, b.Path) })
	return o.written
}

// Metadata describes the finished files.
func (o *Output) Metadata(op timeline.Operation, extra map[string]string) *timeline.CommitMetadata {
	m := &timeline.CommitMetadata{Operation: op, Compacted: op == timeline.OpCompact, Files: map[string][]timeline.WriteStat{}, Extra: map[string]string{}}
	maps.Copy(m.Extra, extra)
	for _, w := range o.Written() {
		m.Files[w.Partition] = append(m.Files[w.Partition], w.WriteStat)
	}
	return m
}

// Commit is the transaction's, for the finished files.
func (o *Output) Commit(ctx context.Context, metadata *timeline.CommitMetadata, intent txn.Intent) (timeline.Instant, error) {
	intent.Written = o.Written()
	return o.Txn.Commit(ctx, metadata, intent)
}

// File is a base file that is being written. Its writer must call Finish or Abort.
type File struct {
	*basefile.Writer
	Written
	output   *Output
	sink     storage.Writer
	replaces *fileslice.Reader // nil in a new file group
}

// NoBucket is the bucket of a file group in a table that has none.
const NoBucket = -1

// NewGroup starts the first file of a new file group.
func (o *Output) NewGroup(ctx context.Context, partition string, bucket int) (*File, error) {
	id, err := o.NewGroupID(ctx, partition, bucket)
	if err != nil {
		return nil, err
	}
	return o.create(ctx, view.Slice{GroupID: id})
}

// NewNamedGroup is NewGroup for a task that may be run twice. Each run then writes a version of the same group, and not a second copy of its rows.
func (o *Output) NewNamedGroup(ctx context.Context, partition, name string) (*File, error) {
	id := uuid.NewSHA1(uuid.Nil, []byte(o.Instant.Time+name))
	id[0] |= 0x10 // so as not to start like a bucket's
	return o.create(ctx, view.Slice{GroupID: view.GroupID{Partition: partition, FileID: id.String() + "-0"}})
}

// NewGroupID names a new file group. Non-blocking writers all give a bucket the same name, unless an overwrite has used that up.
func (o *Output) NewGroupID(ctx context.Context, partition string, bucket int) (view.GroupID, error) {
	id := view.GroupID{Partition: partition, FileID: uuid.NewString() + "-0"}
	if bucket == NoBucket {
		// An id that starts like a bucket's would make the table look bucketed.
		for ; id.FileID[:3] == "000"; id.FileID = uuid.NewString() + "-0" {
		}
		return id, nil
	}
	if shared := sharedID(partition, bucket); o.Source.Shape.Props.NonBlocking && o.Instant.Action == timeline.DeltaCommit {
		if used, err := o.Start.Knows(ctx, shared); err != nil || !used {
			return shared, err
		}
	}
	id.FileID = fmt.Sprintf("%08d", bucket) + id.FileID[8:]
	return id, nil
}

// sharedID is the name that non-blocking writers, Java's too, give a bucket.
func sharedID(partition string, bucket int) view.GroupID {
	return view.GroupID{Partition: partition, FileID: fmt.Sprintf("%08d-0000-0000-0000-000000000000-0", bucket)}
}

func (o *Output) create(ctx context.Context, previous view.Slice) (*File, error) {
	name := view.Name{FileID: previous.FileID, Token: o.Token, Instant: o.Instant.Time, Extension: ".parquet"}
	sink, err := o.Create(ctx, previous.Partition, name, previous.Instant != "")
	if err != nil {
		return nil, err
	}
	stat := timeline.WriteStat{FileID: previous.FileID, Partition: previous.Partition, Path: previous.Key(name.String()), PrevCommit: cmp.Or(previous.Instant, "null")}
	return &File{o.Format.NewWriter(sink, name.String(), o.filters), Written{WriteStat: stat}, o, sink, nil}, nil
}

// Rewrite starts the next base file of a group with the rows of its slice, edited, and then the tail.
func (o *Output) Rewrite(ctx context.Context, old *fileslice.Reader, edits basefile.EditSource, tail ...column.Span) (*File, error) {
	if !o.CanRewrite(old.Slice) {
		return nil, NeedsCompaction{old.Partition}
	}
	f, err := o.create(ctx, old.Slice)
	if err != nil {
		return nil, err
	}
	f.replaces = old
	tail = slices.DeleteFunc(tail, func(s column.Span) bool { return s.Len() == 0 })
	if err := f.Carry(ctx, basefile.Rewrite{Old: old.File, Edits: edits, Tail: tail, Workers: o.Workers}); err != nil {
		f.Abort()
		return nil, err
	}
	f.FirstAppended = f.Rows()
	return f, nil
}

// Abort gives the file up. The transaction deletes it.
func (f *File) Abort() { f.sink.Abort() }

// Finish ends the file and adds it to the output.
func (f *File) Finish(ctx context.Context) error {
	defer f.Abort()
	summary, size, err := f.Close()
	if err == nil {
		err = f.sink.Close()
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", f.Path, err)
	}
	f.WriteStat.Rows, f.Size, f.Inserts = f.Rows(), size, f.Inserts+f.Rows()-f.FirstAppended
	f.Bounds = summary
	if f.replaces != nil && f.output.Source.Shape.Props.CDC != "" {
		if err := f.logChanges(ctx); err != nil {
			return err
		}
	}
	f.output.add(f.Written)
	return nil
}

// Encoded encodes a stream of row groups on several cores, and yields them in order.
func (o *Output) Encoded(ctx context.Context, groups iter.Seq2[[]column.Span, error], encode func([]column.Span) *basefile.Group) iter.Seq2[*basefile.Group, error] {
	return parallel.Flatten(ctx, o.Workers, 1, func(yield func(parallel.Task[*basefile.Group], error) bool) {
		for spans, err := range groups {
			if !yield(parallel.One(func(context.Context) (*basefile.Group, error) { return encode(spans), nil }), err) {
				return
			}
		}
	})
}

// Fill appends row groups to files. It asks next for a file at the start, and
// whenever one is full, unless sizes are unlimited.
func Fill(ctx context.Context, groups iter.Seq2[*basefile.Group, error], unlimited bool, next func(*basefile.Group) (*File, error)) error {
	var f *File
	defer func() {
		if f != nil {
			f.Abort()
		}
	}()
	for g, err := range groups {
		for err == nil && (f == nil || !unlimited && !f.HasRoom(g)) {
			if f != nil {
				err = f.Finish(ctx)
			}
			if err == nil {
				f, err = next(g)
			}
		}
		if err == nil {
			err = f.Append(g)
		}
		if err != nil {
			return err
		}
	}
	if f == nil {
		return nil
	}
	return f.Finish(ctx)
}
