package output

import (
	"context"
	"fmt"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/logfile"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/view"
)

// Log is what one commit logs for one file group. No key is both written and deleted.
type Log struct {
	Rows *column.Batch // with every column but the file name; may be nil
	// Deleted has the keys to delete, and Ordering their ordering values, if they have any. Both may be nil.
	Deleted, Ordering *column.Vector
	// Compaction is the time of the compaction that is pending for the group, if one is.
	Compaction string
}

// WriteLog adds a log file to a slice. The counts and keys in w are the caller's to fill.
func (o *Output) WriteLog(ctx context.Context, slice view.Slice, log Log, w Written) error {
	name := view.Name{FileID: slice.FileID, Token: o.Token, Instant: o.Instant.Time, LogVersion: 1}
	if o.Start.Timeline.Layout().Legacy {
		name.Instant = max(slice.Instant, log.Compaction)
		for _, file := range slice.Logs {
			if other, _ := view.ParseName(file.Name); other.Instant == name.Instant {
				name.LogVersion = max(name.LogVersion, other.LogVersion+1)
			}
		}
	}
	sink, err := o.Create(ctx, slice.Partition, name, false)
	if err != nil {
		return err
	}
	defer sink.Abort()
	w.FileID, w.Partition, w.Path, w.PrevCommit = slice.FileID, slice.Partition, slice.Key(name.String()), name.Instant
	w.LogVersion, w.BaseFile, w.LogFiles = int32(name.LogVersion), slice.Base.Name, nil
	for i := 0; o.Source.Shape.Props.CDC != "" && i < len(slice.Logs); i++ { // on which Hudi's CDC readers replay this one
		w.LogFiles = append(w.LogFiles, slice.Logs[i].Name)
	}
	w.LogFiles = append(w.LogFiles, name.String())
	var buffer []byte
	err = o.eachBlock(slice, log, func(block *logfile.Block) error {
		buffer = block.Append(buffer[:0])
		w.Size += int64(len(buffer))
		_, err := sink.Write(buffer)
		return err
	})
	if err == nil {
		err = sink.Close()
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", w.Path, err)
	}
	if log.Rows != nil {
		w.Rows = int64(log.Rows.Len)
		w.Bounds = func(path []int) column.Bounds {
			if path[0] == meta.FileName {
				return column.EachRow(column.Repeat(meta.Text, slice.FileID, log.Rows.Len)).Total()
			}
			return column.EachRow(log.Rows.Field(path)).Total()
		}
	}
	o.add(w)
	return nil
}

func rowsPerBlock(rows *column.Batch) int {
	const blockBytes = 16 << 20
	return 1 + blockBytes*rows.Len/(1+rows.All().Size())
}

func (o *Output) eachBlock(slice view.Slice, log Log, write func(*logfile.Block) error) (err error) {
	shape := o.Source.Shape
	if log.Rows != nil {
		step := rowsPerBlock(log.Rows)
		for from := 0; from < log.Rows.Len && err == nil; from += step {
			rows := log.Rows.Slice(from, min(from+step, log.Rows.Len))
			rows.Cols = slices.Clone(rows.Cols)
			rows.Cols[meta.FileName] = column.Repeat(meta.Text, slice.FileID, rows.Len)
			var block *logfile.Block
			if shape.Props.Files.ParquetLogs {
				block, err = logfile.ParquetBlock(o.Instant.Time, shape.LogSchemaText(), o.Format.Layout, rows)
			} else {
				block, err = logfile.AvroBlock(o.Instant.Time, shape.LogSchemaText(), rows)
			}
			if err == nil {
				err = write(block)
			}
		}
	}
	if err != nil || log.Deleted == nil {
		return err
	}
	return write(logfile.DeleteBlock(o.Instant.Time, shape.LogSchemaText(), slice.Partition, log.Deleted, log.Ordering))
}
