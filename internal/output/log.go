package output

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/logfile"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/view"
)

// Log is what one commit logs for one file group. No key is both written and deleted.
type Log struct {
	Rows iter.Seq2[*column.Batch, error] // with every column but the file name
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
	err = o.eachBlock(slice, log, func(block *logfile.Block, rows *column.Batch) error {
		buffer = block.Append(buffer[:0])
		if w.Size += int64(len(buffer)); rows != nil {
			w.Rows, w.Bounds = w.Rows+int64(rows.Len), o.widened(w.Bounds, rows)
		}
		_, err := sink.Write(buffer)
		return err
	})
	if err == nil {
		err = sink.Close()
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", w.Path, err)
	}
	o.add(w)
	return nil
}

// widened returns the statistics of some more rows together with those so far, which may be nil.
func (o *Output) widened(earlier *column.Summary, rows *column.Batch) *column.Summary {
	return column.Summarize(o.Format.Scalars, func(path []int) column.Bounds {
		bounds := column.EachRow(rows.Field(path))
		if earlier != nil {
			return bounds.Total().With(earlier.Of(path))
		}
		return bounds
	})
}

// BlockBytes is what the rows of a log block should take in memory. A batch of over twice that is cut.
const BlockBytes = 8 << 20

func rowsPerBlock(rows *column.Batch) int { return 1 + 2*BlockBytes*rows.Len/(1+rows.All().Size()) }

// eachBlock encodes a log. It gives write the rows of each block but that of the deletes.
func (o *Output) eachBlock(slice view.Slice, log Log, write func(*logfile.Block, *column.Batch) error) error {
	shape := o.Source.Shape
	for all, err := range log.Rows {
		if err != nil {
			return err
		}
		step := rowsPerBlock(all)
		for from := 0; from < all.Len; from += step {
			rows := all.Slice(from, min(from+step, all.Len))
			rows.Cols = slices.Clone(rows.Cols)
			rows.Cols[meta.FileName] = column.Repeat(meta.Text, slice.FileID, rows.Len)
			var block *logfile.Block
			if shape.Props.Files.ParquetLogs {
				block, err = logfile.ParquetBlock(o.Instant.Time, shape.LogSchemaText(), o.Format.Layout, rows)
			} else {
				block, err = logfile.AvroBlock(o.Instant.Time, shape.LogSchemaText(), rows)
			}
			if err == nil {
				err = write(block, rows)
			}
			if err != nil {
				return err
			}
		}
	}
	if log.Deleted == nil {
		return nil
	}
	return write(logfile.DeleteBlock(o.Instant.Time, shape.LogSchemaText(), slice.Partition, log.Deleted, log.Ordering), nil)
}
