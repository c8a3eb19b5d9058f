// Package hfile reads and writes the sorted key-value files, HBase's version 3,
// that Hudi's metadata table is made of.
package hfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"sync"

	"github.com/klauspost/compress/gzip"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hudi-go/hudi/internal/wire"
)

// The first bytes of each kind of block.
const (
	dataMagic     = "DATABLK*"
	rootMagic     = "IDXROOT2"
	fileInfoMagic = "FILEINF2"
	trailerMagic  = `TRABLK"$`
	leafMagic     = "IDXLEAF2"
	innerMagic    = "IDXINTE2"
)

// The fields of the trailer, by their Protobuf numbers.
const (
	fileInfoOffset protowire.Number = iota + 1
	loadOnOpenOffset
	indexBytes
	totalBytes
	indexCount
	metaCount
	entryCount
	indexLevels
	firstBlockOffset
	lastBlockOffset
	comparatorClass
	compression
)

const (
	headerSize, trailerSize = 33, 4096
	majorVersion            = 3
	gzipped, uncompressed   = 1, 2
	bytesPerChecksum        = 16 << 10

	// MaxKeySize is the most bytes that a key can have.
	MaxKeySize = math.MaxInt16
	// maxBlockSize bounds what a damaged file can make us allocate. A block is as large as its largest record.
	maxBlockSize = 1 << 30
)

// keySuffix completes an HBase cell's key: no column family, the latest timestamp, and the type Put.
const keySuffix = "\x00\x7f\xff\xff\xff\xff\xff\xff\xff\x04"

func appendKey(dst, key []byte) []byte {
	return append(append(binary.BigEndian.AppendUint16(dst, uint16(len(key))), key...), keySuffix...)
}

// rowOf returns the key that a cell's key starts with.
func rowOf(c *wire.Cursor, cellKey []byte) []byte {
	inner := wire.Cursor{Data: cellKey}
	row := inner.Take(inner.Uint(2))
	if inner.Err != nil {
		c.Fail(inner.Err)
	}
	return row
}

// appendVInt appends Hadoop's variable-length form of a number that is not negative.
func appendVInt(dst []byte, n int) []byte {
	if n <= math.MaxInt8 {
		return append(dst, byte(n))
	}
	width := (bits.Len(uint(n)) + 7) / 8
	return append(append(dst, byte(-112-width)), binary.BigEndian.AppendUint64(nil, uint64(n))[8-width:]...)
}

func readVInt(c *wire.Cursor) uint64 {
	first := int8(c.Uint(1))
	if first >= 0 {
		return uint64(first)
	}
	if first >= -112 || first < -120 {
		c.Fail(errors.New("a length is negative"))
		return 0
	}
	return c.Uint(-112 - int(first))
}

// block is a block as it is stored, without its checksums.
type block struct {
	magic   string
	size    int // once inflated
	payload []byte
}

func readBlock(c *wire.Cursor) (b block) {
	b.magic = string(c.Take(8))
	stored := uint64(c.Uint32())
	b.size = int(c.Uint32())
	c.Take(8 + 1 + 4) // the previous block, and the kind and span of the checksums, to which gzip's own is preferred
	payload := uint64(c.Uint32()) - headerSize
	b.payload = c.Take(payload)
	c.Take(stored - payload)
	return b
}

func (b block) append(dst []byte, previous int64) []byte {
	checksums := 4 * ((headerSize + len(b.payload) + bytesPerChecksum - 1) / bytesPerChecksum)
	dst = binary.BigEndian.AppendUint32(append(dst, b.magic...), uint32(len(b.payload)+checksums))
	dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(dst, uint32(b.size)), uint64(previous))
	dst = binary.BigEndian.AppendUint32(append(dst, 0), bytesPerChecksum) // of the kind that is all zeros
	dst = binary.BigEndian.AppendUint32(dst, uint32(headerSize+len(b.payload)))
	return append(append(dst, b.payload...), make([]byte, checksums)...)
}

var (
	inflaters = sync.Pool{New: func() any { return new(gzip.Reader) }}
	deflaters = sync.Pool{New: func() any { w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed); return w }}
)

// content returns the block's bytes, in the buffer if they have to be inflated.
func (b block) content(codec uint64, magic string, buffer *bytes.Buffer) ([]byte, error) {
	const mostInflation = 1032 // of deflate
	switch {
	case b.magic != magic:
		return nil, fmt.Errorf("a block of the kind %q stands where one of %q should", b.magic, magic)
	case codec == uncompressed:
		return b.payload, nil
	case b.size > min(maxBlockSize, mostInflation*len(b.payload)):
		return nil, fmt.Errorf("a block claims %d bytes", b.size)
	}
	inflater := inflaters.Get().(*gzip.Reader)
	defer inflaters.Put(inflater)
	if err := inflater.Reset(bytes.NewReader(b.payload)); err != nil {
		return nil, err
	}
	buffer.Reset()
	buffer.Grow(b.size + bytes.MinRead)
	n, err := buffer.ReadFrom(io.LimitReader(inflater, int64(b.size)+1))
	if err == nil && n != int64(b.size) {
		err = errors.New("a block's size is not the one that it states")
	}
	return buffer.Bytes(), err
}

func deflated(magic string, content []byte, buffer *bytes.Buffer) block {
	deflater := deflaters.Get().(*gzip.Writer)
	defer deflaters.Put(deflater)
	buffer.Reset()
	deflater.Reset(buffer)
	_, _ = deflater.Write(content) // a buffer takes all
	_ = deflater.Close()
	return block{magic, len(content), buffer.Bytes()}
}

// eachField calls visit with each number or byte string of a Protobuf message.
func eachField(message []byte, visit func(field protowire.Number, n uint64, data []byte)) error {
	for len(message) > 0 {
		field, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return protowire.ParseError(size)
		}
		_, _, tag := protowire.ConsumeTag(message)
		switch kind {
		case protowire.VarintType:
			n, _ := protowire.ConsumeVarint(message[tag:])
			visit(field, n, nil)
		case protowire.BytesType:
			data, _ := protowire.ConsumeBytes(message[tag:])
			visit(field, 0, data)
		}
		message = message[size:]
	}
	return nil
}

func appendField(message []byte, field protowire.Number, data []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, field, protowire.BytesType), data)
}
