// Package encode writes column batches as text: JSON lines, CSV, or a table
// for a terminal.
package encode

import (
	"io"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
)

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

// lineWriter writes a line for each row.
type lineWriter struct {
	output
	appendRow func(dst []byte, cols []*column.Vector, row int) []byte
}

const writeSize = 64 << 10

func (w *lineWriter) Write(b *column.Batch) error {
	for row := range b.Len {
		if w.buf = append(w.appendRow(w.buf, b.Cols, row), '\n'); len(w.buf) < writeSize {
			continue
		}
		if err := w.flush(); err != nil {
			return err
		}
	}
	return nil
}

func (w *lineWriter) Flush() error { return w.flush() }
func (w *lineWriter) Close() error { return w.flush() }
