package parquet

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/hudi-go/hudi/internal/column"
)

var compact thrift.CompactProtocol

// appendThrift cannot fail for the format's own structs.
func appendThrift(dst []byte, value any) []byte {
	encoded, _ := thrift.Marshal(&compact, value)
	return append(dst, encoded...)
}

// unmarshal decodes the struct at the start of data, and returns its length.
// Byte slices in the result point into data.
func unmarshal(data []byte, into any) (int, error) {
	w := walker{buf: data}
	if w.walk(thriftStruct, 0); w.err != nil {
		return 0, w.err
	}
	return w.pos, thrift.Unmarshal(&compact, data[:w.pos], into)
}

// The compact protocol's type codes.
const (
	thriftTrue = iota + 1
	thriftFalse
	thriftByte
	thriftI16
	thriftI32
	thriftI64
	thriftDouble
	thriftBinary
	thriftList
	thriftSet
	thriftMap
	thriftStruct
)

const (
	maxThriftDepth   = 16
	maxThriftStructs = 2 << 20
	keyValuesField   = 5       // of FileMetaData
	largeValue       = 2 << 10 // a longer footer value is read only on demand
	firstFooterRead  = 8 << 10
)

var errShortThrift = errors.New("metadata ends early")

// walker steps over a Thrift struct before the library decodes it, because the
// library allocates whatever size a list claims and nests without limit.
//
// Given a source, it reads a footer as it goes, and cuts out the large
// key-value entries without reading them: a bloom filter can be a tenth of the file.
type walker struct {
	buf     []byte
	pos     int
	err     error
	structs int

	source       io.ReaderAt
	next, end    int64 // the part of the source that follows buf
	field, entry int   // where the walk is: the top-level field, and the element of its list
	cut          map[int]extent
}

// extent is a range of bytes in a file.
type extent struct{ offset, size int64 }

func (e extent) end() int64 { return e.offset + e.size }

func (w *walker) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *walker) remaining() int64 { return int64(len(w.buf)-w.pos) + w.end - w.next }

func (w *walker) skip(n uint64) {
	if n > uint64(w.remaining()) {
		w.fail(errShortThrift)
	}
	if w.err != nil {
		return
	}
	if missing := w.pos + int(n) - len(w.buf); missing > 0 {
		more := min(int64(max(missing, len(w.buf)/2, firstFooterRead)), w.end-w.next)
		w.fail(readAt(w.source, column.Extend(&w.buf, int(more)), w.next))
		w.next += more
	}
	w.pos += int(n)
}

func (w *walker) byte() byte {
	if w.pos < len(w.buf) {
		w.pos++
	} else if w.skip(1); w.err != nil {
		return 0
	}
	return w.buf[w.pos-1]
}

func (w *walker) varint() (n uint64) {
	for shift := 0; shift < 7*binary.MaxVarintLen64; shift += 7 {
		b := w.byte()
		if n |= uint64(b&0x7f) << shift; b < 0x80 {
			return n
		}
	}
	w.fail(errors.New("metadata holds an overlong number"))
	return 0
}

func (w *walker) walk(kind byte, depth int) {
	if depth > maxThriftDepth || w.structs > maxThriftStructs {
		w.fail(errors.New("metadata is too large or too deeply nested"))
	}
	if w.err != nil {
		return
	}
	switch kind {
	case thriftTrue, thriftFalse, thriftByte:
		w.skip(1)
	case thriftI16, thriftI32, thriftI64:
		w.varint()
	case thriftDouble:
		w.skip(8)
	case thriftBinary:
		w.skip(w.varint())
	case thriftList, thriftSet:
		w.walkList(depth)
	case thriftStruct:
		w.walkStruct(depth)
	default: // Parquet has no maps
		w.fail(errors.New("metadata holds an unknown type"))
	}
}

func (w *walker) walkList(depth int) {
	header := w.byte()
	n := uint64(header >> 4)
	if n == 15 {
		n = w.varint()
	}
	for i := uint64(0); i < n && w.err == nil; i++ {
		if depth == 1 {
			w.entry = int(i)
		}
		w.walk(header&15, depth+1)
	}
}

func (w *walker) walkStruct(depth int) {
	w.structs++
	for id := 0; w.err == nil; {
		header := w.byte()
		if header == 0 {
			return
		}
		if id += int(header >> 4); header>>4 == 0 {
			id = int(w.varint() >> 1)
		}
		if depth == 0 {
			w.field = id
		}
		switch kind := header & 15; {
		case kind == thriftTrue || kind == thriftFalse:
		case kind == thriftBinary && w.source != nil && w.field == keyValuesField && depth == 2 && id == 2:
			w.cutIfLarge()
		default:
			w.walk(kind, depth+1)
		}
	}
}

// cutIfLarge leaves an empty string in the place of a large one, and notes where that is stored.
func (w *walker) cutIfLarge() {
	lengthAt := w.pos
	n := w.varint()
	if n <= largeValue || n > uint64(w.remaining()) {
		w.skip(n)
		return
	}
	buffered := len(w.buf) - w.pos
	value := extent{w.next - int64(buffered), int64(n)}
	w.cut[w.entry], w.next = value, max(w.next, value.end())
	rest := w.buf[w.pos+min(buffered, int(n)):]
	w.buf, w.pos = append(append(w.buf[:lengthAt], 0), rest...), lengthAt+1
}
