// Package logfile reads and writes the blocks of Hudi's log files.
package logfile

import (
	"bytes"
	"encoding/binary"
	"io"
	"maps"
	"slices"

	"github.com/hudi-go/hudi/internal/wire"
)

// BlockType says what a block holds.
type BlockType uint32

// The block types, by Hudi's numbers.
const (
	Command BlockType = iota
	Deletes
	Damaged // never stored: it stands for bytes that are not a whole block
	AvroData
	HFileData
	ParquetData
	CDCData
)

// HeaderKey names an entry of a block's header.
type HeaderKey uint32

// The header keys that we use, by Hudi's numbers.
const (
	InstantTime    HeaderKey = 0
	TargetInstant  HeaderKey = 1
	Schema         HeaderKey = 2
	CommandType    HeaderKey = 3
	CompactedTimes HeaderKey = 4
	IsPartial      HeaderKey = 7
)

// Block is one block of a log file.
type Block struct {
	Type    BlockType
	Header  map[HeaderKey]string // of a damaged block, what could be read
	Content []byte
	// From and To are its place in the file.
	From, To int64
}

var magic = []byte("#HUDI#")

const formatVersion = 1

// Append appends the block's bytes to a file's.
func (b *Block) Append(file []byte) []byte {
	start := len(file)
	file = binary.BigEndian.AppendUint64(append(file, magic...), 0)
	body := len(file)
	for _, n := range []uint32{formatVersion, uint32(b.Type), uint32(len(b.Header))} {
		file = binary.BigEndian.AppendUint32(file, n)
	}
	for _, key := range slices.Sorted(maps.Keys(b.Header)) {
		file = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(file, uint32(key)), uint32(len(b.Header[key])))
		file = append(file, b.Header[key]...)
	}
	file = append(binary.BigEndian.AppendUint64(file, uint64(len(b.Content))), b.Content...)
	file = binary.BigEndian.AppendUint32(file, 0) // an empty footer
	file = binary.BigEndian.AppendUint64(file, uint64(len(file)-start))
	binary.BigEndian.PutUint64(file[body-8:], uint64(len(file)-body))
	return file
}

// Split cuts a file into blocks, which point into it. Whether damage matters
// depends on whose it is, so it is returned as a block too.
func Split(file []byte) (blocks []Block) {
	for at := 0; at < len(file); {
		block, size := parseBlock(file[at:])
		if block.Type == Damaged {
			if size = 1 + bytes.Index(file[at+1:], magic); size == 0 {
				size = len(file) - at
			}
		}
		block.From, block.To = int64(at), int64(at+size)
		blocks, at = append(blocks, block), at+size
	}
	return blocks
}

// parseHead reads a block up to its content. The rest of the bytes may not be there.
func parseHead(c *wire.Cursor, whole bool) (b Block, contentSize uint64, known bool) {
	const maxInstant = 64
	b = Block{Header: map[HeaderKey]string{}}
	version := c.Uint32()
	b.Type = BlockType(c.Uint32())
	for range min(c.Uint32(), maxHeaderEntries) {
		if key, value := HeaderKey(c.Uint32()), c.Take(uint64(c.Uint32())); c.Err == nil && (whole || key == InstantTime && len(value) <= maxInstant) {
			b.Header[key] = string(value)
		}
	}
	_, hasTarget := b.Header[TargetInstant]
	return b, c.Uint64(), c.Err == nil && version == formatVersion && b.Type <= CDCData && (b.Type != Command || hasTarget)
}

const (
	maxHeaderEntries = 64
	headBytes        = 1 << 16
)

func parseBlock(data []byte) (_ Block, size int) {
	c := wire.Cursor{Data: data}
	if !bytes.Equal(c.Take(uint64(len(magic))), magic) {
		return Block{Type: Damaged, Header: map[HeaderKey]string{}}, 0
	}
	length := c.Uint64()
	body := len(data) - len(c.Data)
	whole := length >= 8 && length <= uint64(len(c.Data)) && binary.BigEndian.Uint64(c.Data[length-8:]) == length+uint64(len(magic))
	if whole {
		c.Data = c.Data[:length-8]
	} else {
		c.Data = c.Data[:min(len(c.Data), headBytes)] // enough to learn whose it is
	}
	b, contentSize, known := parseHead(&c, whole)
	b.Content = c.Take(contentSize)
	for range min(c.Uint32(), maxHeaderEntries) { // the footer
		c.Uint32()
		c.Take(uint64(c.Uint32()))
	}
	// A block has no checksum, so all that it says twice must agree.
	if !whole || !known || c.End() != nil {
		b.Type, b.Content = Damaged, nil
	}
	return b, body + int(length)
}

// Heads is like Split for a file that is too large to hold, and whose headers are small.
// The blocks have no Content: From and To are its place. One that is damaged is the last.
func Heads(file io.ReaderAt, size int64) (blocks []Block, _ error) {
	for at := int64(0); at < size; {
		head := make([]byte, min(size-at, headBytes))
		if n, err := file.ReadAt(head, at); n < len(head) {
			return nil, err
		}
		c := wire.Cursor{Data: head}
		isBlock := bytes.Equal(c.Take(uint64(len(magic))), magic)
		length := c.Uint64()
		body := at + int64(len(head)-len(c.Data))
		b, contentSize, known := parseHead(&c, true)
		b.From = at + int64(len(head)-len(c.Data))
		b.To, at = b.From+int64(contentSize), body+int64(length)
		if !isBlock || !known || length > uint64(size-body) || contentSize > length || b.To > at {
			b.Type, at = Damaged, size
		}
		blocks = append(blocks, b)
	}
	return blocks, nil
}
