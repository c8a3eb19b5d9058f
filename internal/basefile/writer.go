package basefile

import (
	"bytes"
	"io"
	"slices"
	"sync"

	"github.com/hudi-go/hudi/internal/bloom"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/parquet"
)

// Writer writes one base file.
type Writer struct {
	format  *Format
	name    string
	file    *parquet.Writer
	filters []bloom.Row
	size    int64
	rows    int64
}

// NewWriter starts the file with the given name.
func (f *Format) NewWriter(out io.Writer, name string) *Writer {
	return &Writer{format: f, name: name, file: parquet.NewWriter(out, f.Layout), size: f.overhead}
}

// Append adds a row group, and releases it.
func (w *Writer) Append(g *Group) error {
	if g.Rows() > 0 {
		w.size, w.rows, w.filters = w.size+g.Size(), w.rows+int64(g.Rows()), append(w.filters, g.filter)
		g.SetConstant(meta.FileName, w.name)
	}
	return w.file.Append(g.Group)
}

// HasRoom reports whether the file would stay within the format's size with the group. An empty file has room.
func (w *Writer) HasRoom(g *Group) bool { return w.rows == 0 || w.size+g.Size() <= w.format.MaxSize }

// Rows returns the number of rows so far.
func (w *Writer) Rows() int64 { return w.rows }

// Close writes the footer, and returns it with the file's size.
func (w *Writer) Close() (*parquet.Footer, int64, error) {
	footer := w.file.Footer()
	entries := [][2]string{{bloomTypeKey, dynamicBloom}}
	if keys := footer.GroupBounds(keyPath).Total(); !keys.Min.IsNull(0) && boundsInUTF16(keys.Min.At(0), keys.Max.At(0)) {
		entries = append(entries, [2]string{minKeyKey, string(keys.Min.At(0))}, [2]string{maxKeyKey, string(keys.Max.At(0))})
	}
	// The filter comes last, so that a reader that skips it finds the rest of the footer in the file's tail.
	text := filterTexts.Get().(*[]byte)
	defer filterTexts.Put(text)
	*text = bloom.Join((*text)[:0], w.filters)
	err := w.file.Close(append(entries, [2]string{bloomKey, column.StringOf(*text)})...)
	return footer, w.file.Size(), err
}

var filterTexts = sync.Pool{New: func() any { return new([]byte) }}

// boundsInUTF16 reports whether bounds in byte order are sure to be bounds in
// Java's order too. The two differ only between U+E000..U+FFFF and the
// characters above. A missing range is harmless; a wrong one makes duplicates.
func boundsInUTF16(least, greatest []byte) bool {
	return bytes.IndexByte(least, 0xee) < 0 && bytes.IndexByte(least, 0xef) < 0 &&
		!slices.ContainsFunc(greatest, func(b byte) bool { return b >= 0xf0 })
}
