// Package encode writes column batches as JSON lines, CSV, Parquet, or a table
// for a terminal.
package encode

import (
	"context"
	"io"
	"iter"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
)

// WriteAll writes every batch, in order, in a format of [New] or as "parquet". It
// encodes on all cores, so a batch must not change once it has been yielded.
func WriteAll(ctx context.Context, format string, w io.Writer, fields []schema.Field, batches iter.Seq2[*column.Batch, error]) error {
	if format == "parquet" {
		return writeParquet(ctx, w, fields, batches)
	}
	out, err := New(format, w, fields)
	if err != nil {
		return err
	}
	if lines, ok := out.(*lineWriter); ok {
		return lines.writeAll(ctx, batches)
	}
	// A table's layout depends on the rows before.
	for batch, err := range batches {
		if err == nil {
			err = out.Write(batch)
		}
		if err != nil {
			return err
		}
	}
	return out.Close()
}

// Writer writes batches that have a column for each of its fields.
type Writer interface {
	Write(*column.Batch) error
	// Flush writes the rows that are being held back.
	Flush() error
	// Close ends the output. It leaves the underlying writer open.
	Close() error
}

// New returns a writer for the format "jsonl", "csv", "csv-raw" or "table".
// Only "csv" guards text that a spreadsheet would run: see [IsFormula].
func New(format string, w io.Writer, fields []schema.Field) (Writer, error) {
	switch format {
	case "jsonl":
		return newJSONLines(w, fields), nil
	case "csv", "csv-raw":
		return newCSV(w, fields, format == "csv"), nil
	case "table":
		return newTable(w, fields), nil
	}
	return nil, errs.New(errs.Invalid, "unknown format %q: use table, jsonl, csv or csv-raw", format)
}

// output collects text into writes of a good size.
type output struct {
	w   io.Writer
	buf []byte
}

func (o *output) flush() error {
	if len(o.buf) == 0 {
		return nil
	}
	_, err := o.w.Write(o.buf)
	o.buf = o.buf[:0]
	return err
}
