package basefile

import (
	"bytes"
	"crypto/rand"
	"io"
	"slices"

	"github.com/hudi-go/hudi/internal/bloom"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/parquet"
	"github.com/hudi-go/hudi/internal/spool"
	"github.com/hudi-go/hudi/schema"
)

// Writer writes one base file.
type Writer struct {
	format *Format
	name   string
	id     string // in parked; names repeat across partitions
	file   *parquet.Writer
	parked *Filters
	filter bloom.Joiner
	size   int64
	rows   int64
}

// Filters holds the bloom filters of open files until their footers are written. Each can be an eighth of its file.
type Filters = spool.Spool[string]

var letterType = &schema.Type{Kind: schema.Boolean} // a byte a row

// NewWriter starts the file with the given name.
func (f *Format) NewWriter(out io.Writer, name string, parked *Filters) *Writer {
	return &Writer{format: f, name: name, id: rand.Text(), file: parquet.NewWriter(out, f.Layout), parked: parked, size: f.overhead}
}

// Append adds a row group, and releases it.
func (w *Writer) Append(g *Group) error {
	if g.Rows() > 0 {
		w.size, w.rows = w.size+g.Size(), w.rows+int64(g.Rows())
		g.SetConstant(meta.FileName, w.name)
		w.filter.Count(g.filter)
		letters := &column.Vector{Type: letterType, Len: len(g.filter), Values: column.Values{Width: 1, Data: g.filter}}
		if err := w.parked.Add(w.id, (&column.Batch{Len: letters.Len, Cols: []*column.Vector{letters}}).All(), false); err != nil {
			return err
		}
	}
	return w.file.Append(g.Group)
}

// HasRoom reports whether the file would stay within the format's size with the group. An empty file has room.
func (w *Writer) HasRoom(g *Group) bool { return w.rows == 0 || w.size+g.Size() <= w.format.MaxSize }

// Rows returns the number of rows so far.
func (w *Writer) Rows() int64 { return w.rows }

// Close writes the footer, and returns the file's statistics and size.
func (w *Writer) Close() (*column.Summary, int64, error) {
	summary := column.Summarize(w.format.Scalars, w.file.Footer().GroupBounds)
	entries := []parquet.Entry{parquet.ShortEntry(bloomTypeKey, dynamicBloom)}
	if keys := summary.Of(keyPath); !keys.Min.IsNull(0) && boundsInUTF16(keys.Min.At(0), keys.Max.At(0)) {
		entries = append(entries, parquet.ShortEntry(minKeyKey, string(keys.Min.At(0))), parquet.ShortEntry(maxKeyKey, string(keys.Max.At(0))))
	}
	size, text := w.filter.Join(w.filterRows)
	// The filter comes last, so that a reader that skips it finds the rest of the footer in the file's tail.
	err := w.file.Close(append(entries, parquet.Entry{Key: bloomKey, Size: size, Value: text})...)
	return summary, w.file.Size(), err
}

func (w *Writer) filterRows(yield func(bloom.Row, error) bool) {
	for span, err := range w.parked.Drain(w.id) {
		if err != nil {
			yield(nil, err)
			return
		}
		if !yield(span.Batch.Cols[0].Bytes(span.From, span.To), nil) {
			return
		}
	}
}

// boundsInUTF16 reports whether bounds in byte order are sure to be bounds in
// Java's order too. The two differ only between U+E000..U+FFFF and the
// characters above. A missing range is harmless; a wrong one makes duplicates.
func boundsInUTF16(least, greatest []byte) bool {
	return bytes.IndexByte(least, 0xee) < 0 && bytes.IndexByte(least, 0xef) < 0 &&
		!slices.ContainsFunc(greatest, func(b byte) bool { return b >= 0xf0 })
}
