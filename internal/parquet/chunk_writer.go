package parquet

import (
	"hash/crc32"
	"math"
	"math/bits"
	"slices"
	"sort"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/hudi-go/hudi/internal/column"
)

// chunk is an encoded column chunk that has no place in a file yet.
type chunk struct {
	data           []byte
	codec          format.CompressionCodec
	dictionarySize int // of the dictionary page that data starts with, if it does
	uncompressed   int
	slots          int
	pages          []pageInfo
}

// pageInfo is what the page index says of a page.
type pageInfo struct {
	size, rows, nulls int
	minMax
}

// chunkWriter encodes one chunk at a time, into memory that it is lent.
type chunkWriter struct {
	layout *Layout
	leaf   *leaf
	out    []byte
	start  int // of the chunk in out
	chunk
	// undecided is the number of rows in a chunk whose first page has yet to show whether compression pays.
	undecided int

	set        column.Set
	indexes    []int32
	dictionary rankedDictionary
	pending    page

	body, runs, compressed []byte
}

var chunkWriters = sync.Pool{New: func() any { return new(chunkWriter) }}

func (w *chunkWriter) begin(l *leaf, codec format.CompressionCodec) {
	w.leaf, w.start, w.chunk, w.undecided = l, len(w.out), chunk{codec: codec}, 0
}

func (w *chunkWriter) end() chunk {
	w.data = w.out[w.start:]
	return w.chunk
}

// encode writes all the parts as one chunk, with a dictionary if that pays.
func (w *chunkWriter) encode(l *leaf, parts []leafRows) chunk {
	if indexed := w.index(l, parts); indexed != nil {
		return w.write(l, w.layout.codec, &w.set.Values, indexed)
	}
	return w.write(l, w.layout.codec, nil, parts)
}

const maxDictionaryBytes = 1 << 20

// index builds a dictionary, and returns the parts with indexes for values. It
// gives up as soon as the values so far suggest that they recur under four times.
func (w *chunkWriter) index(l *leaf, parts []leafRows) []leafRows {
	const step = 1024
	total := 0
	for _, part := range parts {
		total += part.values
	}
	if total < 4 || l.physical == format.Boolean {
		return nil
	}
	affordable := float64(total) / 4
	w.set.Reset(l.width, 0)
	w.indexes = slices.Grow(w.indexes[:0], total)
	indexed := slices.Clone(parts)
	nextCheck := min(step, total)
	for p, part := range parts {
		first := len(w.indexes)
		for from := 0; from < part.values; {
			some := part.Range(from, min(from+nextCheck-len(w.indexes), part.values))
			w.set.InsertAll(&some, column.Extend(&w.indexes, some.Count()))
			if from += some.Count(); len(w.indexes) < nextCheck {
				continue
			}
			expected := affordable * -math.Expm1(-float64(len(w.indexes))/affordable)
			if float64(w.set.Len()) > expected+1 || len(w.set.Data) > maxDictionaryBytes {
				return nil
			}
			nextCheck = min(nextCheck+step, total)
		}
		indexed[p].Values = column.Values{Width: indexWidth, Data: column.BytesOf(w.indexes[first:])}
	}
	return indexed
}

// write cuts the parts into pages. With a dictionary, their values are indexes.
func (w *chunkWriter) write(l *leaf, codec format.CompressionCodec, dictionary *column.Values, parts []leafRows) chunk {
	w.begin(l, codec)
	for _, part := range parts {
		w.undecided += part.rows
	}
	if dictionary != nil {
		w.dictionary.reset(l, dictionary)
	}
	p := &w.pending
	p.reset(l, dictionary != nil)
	for _, part := range parts {
		for from := 0; part.rows > 0; {
			head := part.cut(l, part.fitting(l, from, w.layout.pageRows-p.rows, maxPageBytes-len(p.data)))
			values := part.Range(from, from+head.values)
			p.levels.add(l, head)
			p.data, from = appendPlain(p.data, &values), from+head.values
			if p.rows == w.layout.pageRows || len(p.data) >= maxPageBytes {
				w.writePage(p)
				p.reset(l, p.indexed)
			}
		}
	}
	if p.rows > 0 {
		w.writePage(p)
	}
	return w.end()
}

// fitting returns how many rows, from the value at from on, fill a page that has the given room.
func (r *leafRows) fitting(l *leaf, from, rows, bytes int) int {
	reaches := func(rows int) bool {
		rest := r.levels
		return len(r.Bytes(from, from+rest.cut(l, rows).values)) >= bytes
	}
	if rows = min(rows, r.rows); !reaches(rows) {
		return rows
	}
	return max(sort.Search(rows, reaches), 1)
}

func (w *chunkWriter) writePage(p *page) {
	l := w.leaf
	body := appendLevels(w.body[:0], &w.runs, p.rep, p.slots, l.maxRep)
	body = appendLevels(body, &w.runs, p.def, p.slots, l.maxDef)
	info := pageInfo{rows: p.rows, nulls: p.slots - p.values}
	header := format.DataPageHeader{
		NumValues: int32(p.slots), DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: int64(info.nulls)},
	}
	switch {
	case p.indexed:
		indexes := column.As[int32](p.data)
		header.Encoding, info.minMax = format.PlainDictionary, w.dictionary.minMax(l, indexes)
		body = w.appendIndexes(body, indexes)
	case l.physical == format.Boolean:
		info.minMax, body = l.minMaxOfPlain(p.data), column.PackBits(body, p.data)
	case len(body) > 0:
		info.minMax, body = l.minMaxOfPlain(p.data), append(body, p.data...)
	default:
		info.minMax = l.minMaxOfPlain(p.data)
	}
	if info.minMax, w.body = info.stored(l), body; len(body) == 0 {
		body = p.data
	}

	stored := compress(w.codec, &w.compressed, body)
	if w.undecided > 0 {
		stored = w.writeFront(p, body, stored)
	}
	info.size = w.appendPage(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)}, len(body), stored)
	w.slots += p.slots
	w.pages = append(w.pages, info)
}

func (w *chunkWriter) appendIndexes(body []byte, indexes []int32) []byte {
	width := bits.Len(uint(max(w.dictionary.Count()-1, 0)))
	if body = append(body, byte(width)); width == 0 {
		return appendRun(body, len(indexes), 0, 0)
	}
	w.runs, _ = (&rle.Encoding{BitWidth: width}).EncodeInt32(w.runs, indexes) // fails only for a width over 32
	return append(body, w.runs...)
}

// writeFront settles the chunk's codec by its first page, and writes the
// dictionary before that. It returns the page's body in the codec chosen.
func (w *chunkWriter) writeFront(first *page, body, stored []byte) []byte {
	pages := float64(w.undecided) / float64(first.rows)
	w.undecided = 0
	var entries, storedEntries, scratch []byte
	if first.indexed {
		entries = appendPlain(nil, w.dictionary.Values)
		storedEntries = compress(w.codec, &scratch, entries)
	}
	// Whoever chose a slower codec than Snappy cares more for size.
	worthwhile := 0.95
	if w.codec == format.Snappy {
		worthwhile = 0.8
	}
	if pages*float64(len(stored))+float64(len(storedEntries)) > worthwhile*(pages*float64(len(body))+float64(len(entries))) {
		w.codec, stored, storedEntries = format.Uncompressed, body, entries
	}
	if first.indexed {
		header := format.DictionaryPageHeader{NumValues: int32(w.dictionary.Count()), Encoding: format.PlainDictionary}
		w.dictionarySize = w.appendPage(format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)}, len(entries), storedEntries)
	}
	return stored
}

// appendPage returns the page's size, with its header.
func (w *chunkWriter) appendPage(header format.PageHeader, uncompressed int, body []byte) int {
	header.UncompressedPageSize, header.CompressedPageSize = int32(uncompressed), int32(len(body))
	header.CRC = int32(crc32.ChecksumIEEE(body))
	start := len(w.out)
	w.out = appendThrift(w.out, &header)
	w.uncompressed += len(w.out) - start + uncompressed
	copy(column.Extend(&w.out, len(body)), body)
	return len(w.out) - start
}

func (w *chunkWriter) copyPage(p *storedPage, info pageInfo) {
	copy(column.Extend(&w.out, len(p.whole)), p.whole)
	w.uncompressed += len(p.whole) - len(p.body) + int(p.header.UncompressedPageSize)
	w.slots += int(p.header.DataPageHeader.V.NumValues)
	w.pages = append(w.pages, info)
}
