package output

import (
	"cmp"
	"context"
	"fmt"
	"path"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/logfile"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
)

// logChanges writes the change logs of a finished file that replaces a slice. They hold
// what a reader would derive from the two, so a table's feed is the same with them and without.
func (f *File) logChanges(ctx context.Context) error {
	o, old := f.output, f.replaces
	written, err := o.Source.Open(ctx, view.Slice{GroupID: old.GroupID, Instant: o.Instant.Time, Base: view.File{Name: path.Base(f.Path), Size: f.Size}})
	if err != nil {
		return err
	}
	var diff *fileslice.Diff
	if o.Instant.Action == timeline.Compaction { // whose changes Flink reads in place of the logs'
		base := *old
		base.Logs = nil
		diff = fileslice.NewDiff(&base, written)
		err = diff.SuspectLogged(ctx, old.Logs)
	} else {
		diff = fileslice.NewDiff(old, written)
		err = diff.SuspectRewritten(ctx, f.WriteStat)
	}
	if err != nil {
		return err
	}
	log := &changeLog{File: f}
	defer log.abort()
	f.CDCFiles = map[string]int64{}
	scan := fileslice.Scan{Columns: o.Source.Shape.Target.AllColumns()}
	if o.Source.Shape.Props.CDC == config.CDCKeyOnly {
		scan.Columns = []int{meta.RecordKey}
	}
	var writeErr error
	err = diff.Compare(ctx, scan, o.Start.Memory/8, func(e fileslice.Events) bool {
		writeErr = log.add(ctx, e)
		return writeErr == nil
	})
	if err = cmp.Or(err, writeErr); err == nil && len(f.CDCFiles) == 0 { // without one, Hudi's readers fail
		err = log.addBlock(ctx, logfile.Changes{Keys: column.New(meta.Text)})
	}
	if err != nil {
		return fmt.Errorf("logging the changes of %s: %w", f.Path, err)
	}
	return log.end()
}

// changeLog cuts changes into blocks and files of a size that a reader can hold.
type changeLog struct {
	*File
	key string
	out storage.Writer
}

func (l *changeLog) add(ctx context.Context, e fileslice.Events) error {
	image := e.Image()
	step := rowsPerBlock(image)
	for from := 0; from < image.Len; from += step {
		to := min(from+step, image.Len)
		fields := func(b *column.Batch) []*column.Vector {
			if b == nil {
				return nil
			}
			return b.Slice(from, to).Cols[meta.Count:]
		}
		if err := l.addBlock(ctx, logfile.Changes{Op: e.Op(), Keys: image.Cols[meta.RecordKey].Slice(from, to), Before: fields(e.Before), After: fields(e.After)}); err != nil {
			return err
		}
	}
	return nil
}

func (l *changeLog) addBlock(ctx context.Context, changes logfile.Changes) error {
	const fileBytes = 32 << 20
	o := l.output
	block, err := logfile.CDCBlock(o.Source.Shape.Props.CDC, o.Instant.Time, o.Source.Shape.SchemaText(), changes)
	if err == nil && l.out == nil {
		name := view.Name{FileID: l.FileID, Token: o.Token, Instant: o.Instant.Time, LogVersion: len(l.CDCFiles) + 1, Extension: ".cdc"}
		l.key = path.Join(l.Partition, name.String())
		l.out, err = o.Create(ctx, l.Partition, name, false)
	}
	if err != nil {
		return err
	}
	n, err := l.out.Write(block.Append(nil))
	if l.CDCFiles[l.key] += int64(n); err != nil || l.CDCFiles[l.key] < fileBytes {
		return err
	}
	return l.end()
}

func (l *changeLog) end() (err error) {
	if l.out != nil {
		err = l.out.Close()
	}
	l.abort()
	return err
}

func (l *changeLog) abort() {
	if l.out != nil {
		l.out.Abort()
	}
	l.out = nil
}

// CanRewrite reports false where Hudi's CDC readers would look for the slice's rows in its base file, and miss those in its logs.
func (o *Output) CanRewrite(slice view.Slice) bool {
	mode := o.Source.Shape.Props.CDC
	misread := mode == config.CDCKeyOnly && len(slice.Logs) > 0 || mode == config.CDCBefore && !slice.HasBase()
	return !misread || o.Instant.Action == timeline.Compaction
}

// NeedsCompaction is the conflict of a write that must rewrite a slice that it cannot.
type NeedsCompaction struct{ Partition string }

func (e NeedsCompaction) Error() string {
	return fmt.Sprintf("partition %q must be compacted before its change logs can record this write", e.Partition)
}

func (NeedsCompaction) Unwrap() error { return errs.Conflict }
