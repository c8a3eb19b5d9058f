// Package logfile reads and writes the blocks of Hudi's log files.
package logfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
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

func parseBlock(data []byte) (b Block, size int) {
	const maxHeaderEntries, maxInstant = 64, 64
	b = Block{Type: Damaged, Header: map[HeaderKey]string{}}
	c := cursor{data: data}
	if !bytes.Equal(c.take(uint64(len(magic))), magic) {
		return b, 0
	}
	length := c.uint64()
	body := len(data) - len(c.data)
	whole := length >= 8 && length <= uint64(len(c.data)) && binary.BigEndian.Uint64(c.data[length-8:]) == length+uint64(len(magic))
	if whole {
		c.data = c.data[:length-8]
	} else {
		c.data = c.data[:min(len(c.data), 1<<16)] // enough to learn whose it is
	}
	version, kind := c.uint32(), BlockType(c.uint32())
	for range min(c.uint32(), maxHeaderEntries) {
		if key, value := HeaderKey(c.uint32()), c.take(uint64(c.uint32())); c.err == nil && (whole || key == InstantTime && len(value) <= maxInstant) {
			b.Header[key] = string(value)
		}
	}
	content := c.take(c.uint64())
	for range min(c.uint32(), maxHeaderEntries) { // the footer
		c.uint32()
		c.take(uint64(c.uint32()))
	}
	// A block has no checksum, so all that it says twice must agree.
	_, hasTarget := b.Header[TargetInstant]
	if whole && c.err == nil && len(c.data) == 0 && version == formatVersion && kind <= CDCData && (kind != Command || hasTarget) {
		b.Type, b.Content = kind, content
	}
	return b, body + int(length)
}

var (
	errShort = errors.New("a block ends early")
	errLong  = errors.New("a block goes on after its last record")
)

// cursor reads big-endian fields, and keeps its first error.
type cursor struct {
	data []byte
	err  error
}

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.data)) {
		c.data, c.err = nil, errShort
		return nil
	}
	head := c.data[:n]
	c.data = c.data[n:]
	return head
}

// end returns the first error, or one for bytes that are left over, as a damaged count leaves them.
func (c *cursor) end() error {
	if c.err == nil && len(c.data) > 0 {
		return errLong
	}
	return c.err
}

func (c *cursor) uint32() uint32 {
	if b := c.take(4); b != nil {
		return binary.BigEndian.Uint32(b)
	}
	return 0
}

func (c *cursor) uint64() uint64 { return uint64(c.uint32())<<32 | uint64(c.uint32()) }

// long reads an Avro int or long.
func (c *cursor) long() int64 {
	n, size := binary.Varint(c.data)
	if size <= 0 {
		c.data, c.err = nil, errShort
		return 0
	}
	c.data = c.data[size:]
	return n
}

// bytes reads an Avro string or bytes.
func (c *cursor) bytes() []byte { return c.take(uint64(c.long())) }

// items calls read for each item of an Avro array.
func (c *cursor) items(read func()) {
	for n := c.long(); n != 0 && c.err == nil; n = c.long() {
		if n < 0 {
			n = -n
			c.long() // the size in bytes
		}
		for ; n > 0 && c.err == nil; n-- {
			read()
		}
	}
}
