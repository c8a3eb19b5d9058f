package parquet

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"iter"

	"github.com/parquet-go/parquet-go/format"
)

// createdBy marks the files that can be patched. It has the form that
// parquet-mr parses, without which that ignores the statistics of strings.
const createdBy = "hudi-go version 1.0.0 (build 1)"

// gregorian is how a file tells Spark that its old dates are not Julian. Without
// it Spark refuses any date before 1582 or timestamp before 1900, such as Go's zero time.
var gregorian = ShortEntry("org.apache.spark.version", "3.5.0")

// Writer assembles row groups into a file.
type Writer struct {
	layout *Layout
	out    *bufio.Writer
	size   int64
	meta   format.FileMetaData
	pages  [][]pageInfo // of every chunk so far, in order
}

// NewWriter starts a file.
func NewWriter(out io.Writer, layout *Layout) *Writer {
	w := &Writer{layout: layout, out: bufio.NewWriterSize(out, 32<<10)}
	w.meta = format.FileMetaData{Version: 1, Schema: layout.elements, RowGroups: []format.RowGroup{}, CreatedBy: createdBy}
	for range layout.tree.leaves {
		w.meta.ColumnOrders = append(w.meta.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	w.write([]byte(magic))
	return w
}

// write leaves any error in the buffer, which returns it from every later call.
func (w *Writer) write(data []byte) {
	_, _ = w.out.Write(data)
	w.size += int64(len(data))
}

// Size returns the bytes written so far.
func (w *Writer) Size() int64 { return w.size }

// Append writes a row group, unless it is empty, and releases it.
func (w *Writer) Append(g *Group) error {
	defer g.Release()
	if g.rows == 0 {
		return nil
	}
	group := format.RowGroup{NumRows: int64(g.rows), FileOffset: w.size, Ordinal: int16(len(w.meta.RowGroups))}
	for i, l := range w.layout.tree.leaves {
		c := &g.chunks[i]
		meta, rows := c.describe(l, w.size)
		// Some readers take a column with a page missing without complaint.
		if rows != g.rows {
			return fmt.Errorf("column %s has %d rows in a row group of %d", l.name(), rows, g.rows)
		}
		group.Columns = append(group.Columns, format.ColumnChunk{FileOffset: w.size, MetaData: meta})
		group.TotalByteSize += meta.TotalUncompressedSize
		group.TotalCompressedSize += meta.TotalCompressedSize
		w.pages = append(w.pages, c.pages)
		w.write(c.data)
	}
	w.meta.RowGroups = append(w.meta.RowGroups, group)
	w.meta.NumRows += group.NumRows
	_, err := w.out.Write(nil)
	return err
}

func (c *chunk) describe(l *leaf, offset int64) (meta format.ColumnMetaData, rows int) {
	meta = format.ColumnMetaData{
		Type: l.physical, Encoding: []format.Encoding{format.RLE, format.Plain}, PathInSchema: l.path, Codec: c.codec,
		NumValues: int64(c.slots), TotalUncompressedSize: int64(c.uncompressed), TotalCompressedSize: int64(len(c.data)),
		DataPageOffset: offset + int64(c.dictionarySize),
	}
	if c.dictionarySize > 0 {
		meta.DictionaryPageOffset, meta.Encoding[1] = offset, format.PlainDictionary
	}
	var all minMax
	for _, p := range c.pages {
		all.include(l, p.minMax)
		meta.Statistics.NullCount += int64(p.nulls)
		rows += p.rows
	}
	if !all.nan {
		meta.Statistics.MinValue, meta.Statistics.MaxValue = all.min, all.max
	}
	return meta, rows
}

// Footer describes what has been appended, for reading its statistics.
func (w *Writer) Footer() *Footer {
	f := &Footer{meta: w.meta, tree: w.layout.tree, size: w.size, starts: []int64{0}}
	for g := range f.Groups() {
		f.starts = append(f.starts, f.starts[g]+int64(f.GroupRows(g)))
	}
	return f
}

// Entry is a pair in a file's footer. Its value comes in pieces, so that a long one need not be in memory.
type Entry struct {
	Key   string
	Size  int
	Value iter.Seq2[[]byte, error]
}

// ShortEntry returns an entry whose value is at hand.
func ShortEntry(key, value string) Entry {
	return Entry{key, len(value), func(yield func([]byte, error) bool) { yield([]byte(value), nil) }}
}

// Close writes the page index and the footer. It does not close the underlying writer.
func (w *Writer) Close(entries ...Entry) error {
	var buffer []byte
	w.eachChunk(func(c *format.ColumnChunk, pages []pageInfo) {
		if index := columnIndexOf(pages); index != nil {
			buffer = appendThrift(buffer[:0], index)
			c.ColumnIndexOffset, c.ColumnIndexLength = w.size, int32(len(buffer))
			w.write(buffer)
		}
	})
	w.eachChunk(func(c *format.ColumnChunk, pages []pageInfo) {
		buffer = appendThrift(buffer[:0], offsetIndexOf(pages, c.MetaData.DataPageOffset))
		c.OffsetIndexOffset, c.OffsetIndexLength = w.size, int32(len(buffer))
		w.write(buffer)
	})
	start := w.size
	if err := w.writeFooter(append([]Entry{gregorian}, entries...)); err != nil {
		return err
	}
	w.write(append(binary.LittleEndian.AppendUint32(nil, uint32(w.size-start)), magic...))
	return w.out.Flush()
}

// writeFooter encodes the footer with a mark for each entry's value, and writes the values in their places.
func (w *Writer) writeFooter(entries []Entry) error {
	const mark = "\x00value\x00"
	meta := w.meta
	for _, entry := range entries {
		meta.KeyValueMetadata = append(meta.KeyValueMetadata, format.KeyValue{Key: entry.Key, Value: mark})
	}
	// Statistics come before the entries, and may hold anything. Nothing of the user's comes after.
	encoded := append([]byte{byte(len(mark))}, mark...)
	parts := bytes.Split(appendThrift(nil, &meta), encoded)
	first := len(parts) - len(entries)
	w.write(bytes.Join(parts[:first], encoded))
	for i, entry := range entries {
		w.write(binary.AppendUvarint(nil, uint64(entry.Size)))
		end := w.size + int64(entry.Size)
		for piece, err := range entry.Value {
			if err != nil {
				return err
			}
			w.write(piece)
		}
		if w.size != end {
			return fmt.Errorf("the footer's entry %s is not of the size that it declared", entry.Key)
		}
		w.write(parts[first+i])
	}
	return nil
}

func (w *Writer) eachChunk(visit func(*format.ColumnChunk, []pageInfo)) {
	leaves := len(w.layout.tree.leaves)
	for i, pages := range w.pages {
		visit(&w.meta.RowGroups[i/leaves].Columns[i%leaves], pages)
	}
}

func columnIndexOf(pages []pageInfo) *format.ColumnIndex {
	var index format.ColumnIndex
	for _, p := range pages {
		if p.nan {
			return nil
		}
		index.NullPages = append(index.NullPages, p.min == nil)
		index.MinValues, index.MaxValues = append(index.MinValues, p.min), append(index.MaxValues, p.max)
		index.NullCounts = append(index.NullCounts, int64(p.nulls))
	}
	return &index
}

func offsetIndexOf(pages []pageInfo, offset int64) *format.OffsetIndex {
	var index format.OffsetIndex
	row := int64(0)
	for _, p := range pages {
		index.PageLocations = append(index.PageLocations, format.PageLocation{Offset: offset, CompressedPageSize: int32(p.size), FirstRowIndex: row})
		offset, row = offset+int64(p.size), row+int64(p.rows)
	}
	return &index
}
