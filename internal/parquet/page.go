package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/hudi-go/hudi/internal/column"
)

// indexWidth is the size of a decoded dictionary index.
const indexWidth = 4

// page is the decoded content of a data page, or of part of one.
type page struct {
	levels
	// data holds the values: PLAIN, except that a boolean takes a byte; or else dictionary indexes.
	data    []byte
	width   int // of one value; 0 if each has a length before it
	indexed bool
}

var errShortPage = errors.New("a page ends before its last value")

// cut removes the first rows and returns them.
func (p *page) cut(l *leaf, rows int) (page, error) {
	head := page{levels: p.levels.cut(l, rows), width: p.width, indexed: p.indexed}
	size := head.values * p.width
	if p.width == 0 && p.values == 0 {
		size = len(p.data)
	} else if p.width == 0 {
		size = plainSize(p.data, head.values)
	}
	if size > len(p.data) {
		return head, errShortPage
	}
	head.data, p.data = p.data[:size], p.data[size:]
	return head, nil
}

// plainSize returns the length of n PLAIN byte arrays, which is past the end of data if it lacks them.
func plainSize(data []byte, n int) (size int) {
	for ; n > 0 && size+4 <= len(data); n-- {
		size += 4 + int(binary.LittleEndian.Uint32(data[size:]))
	}
	return size + 4*n
}

func (p *page) add(l *leaf, more page) {
	p.levels.add(l, more.levels)
	copy(column.Extend(&p.data, len(more.data)), more.data)
}

// reset empties p for values of the leaf, or for indexes, and keeps its memory.
func (p *page) reset(l *leaf, indexed bool) {
	p.levels.reset()
	if p.data, p.width, p.indexed = p.data[:0], l.width, indexed; indexed {
		p.width = indexWidth
	}
}

// appendPlain appends values in the form of page.data.
func appendPlain(dst []byte, values *column.Values) []byte {
	n := values.Count()
	if values.Width > 0 {
		copy(column.Extend(&dst, len(values.Data)), values.Data)
		return dst
	}
	if n == 0 {
		return dst
	}
	at, src, start := len(dst), values.Data, int(values.Offsets[0])
	column.Extend(&dst, len(values.Bytes(0, n))+4*n+column.Slack)
	for _, end := range values.Offsets[1:] {
		length := int(end) - start
		binary.LittleEndian.PutUint32(dst[at:at+4], uint32(length))
		column.CopyShort(dst, at+4, src, start, length)
		at, start = at+4+length, int(end)
	}
	return dst[:at]
}

// readPlain appends the first n values of data, in the form of page.data, and returns the rest.
func readPlain(dst *column.Values, data []byte, n int) ([]byte, error) {
	if size := n * dst.Width; dst.Width > 0 && size <= len(data) {
		copy(column.Extend(&dst.Data, size), data)
		return data[size:], nil
	}
	if dst.Width > 0 || 4*n > len(data) {
		return nil, errShortPage
	}
	room := len(data) - 4*n
	if room > 64*n {
		room = min(room, plainSize(data, n)) // the rest of the page may be far more than n values need
	}
	at, from := len(dst.Data), 0
	out := column.Grow(dst.Data, room+column.Slack)
	out = out[:cap(out)]
	ends := column.Extend(&dst.Offsets, n)
	for i := range ends {
		length := int(binary.LittleEndian.Uint32(data[from : from+4]))
		if from += 4; length > len(data)-from-4*(n-1-i) {
			return nil, errShortPage
		}
		column.CopyShort(out, at, data, from, length)
		at, from = at+length, from+length
		ends[i] = int32(at)
	}
	dst.Data = out[:at]
	return data[from:], nil
}
