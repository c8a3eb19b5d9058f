package avro

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"

	"github.com/hudi-go/hudi/internal/errs"
)

// MaxBlockSize is the most bytes that a block of an Avro file may have, compressed or not.
const MaxBlockSize = 256 << 20

// Magic starts every container file.
const Magic = "Obj\x01"

const syncSize = 16

var errBlockSize = errs.New(errs.Corrupt, "a size or count is negative or over the limit of %d MiB", MaxBlockSize>>20)

// Container reads the framing of an Avro object container file.
type Container struct {
	name  string
	r     *bufio.Reader
	Codec *Codec
	// Metadata is the header's entries.
	Metadata map[string]string
	// Inflate decompresses a block's data.
	Inflate func([]byte) ([]byte, error)
	sync    [syncSize]byte
}

// Block is some records of a container.
type Block struct {
	Records int64
	Data    []byte // compressed
}

// OpenContainer reads the header of the file with the given name.
func OpenContainer(name string, r *bufio.Reader) (*Container, error) {
	c := &Container{name: name, r: r}
	metadata, err := c.readHeader()
	if err != nil {
		return nil, c.fault(err)
	}
	c.Metadata = metadata
	if c.Inflate = inflaters[metadata["avro.codec"]]; c.Inflate == nil {
		return nil, errs.New(errs.Unsupported, "%s is compressed with %q: use null, deflate, snappy or zstandard", name, metadata["avro.codec"])
	}
	if c.Codec, err = CodecFor(metadata["avro.schema"]); err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	return c, nil
}

// Next returns the next block. It reports false at the end of the file.
func (c *Container) Next() (Block, bool, error) {
	if _, err := c.r.Peek(1); errors.Is(err, io.EOF) {
		return Block{}, false, nil
	}
	b, err := c.readBlock()
	if err != nil {
		return b, false, c.fault(err)
	}
	return b, true, nil
}

// fault tells a damaged file from one that could not be read.
func (c *Container) fault(err error) error {
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errs.CorruptFile(c.name, errors.New("it ends too soon"))
	case errors.Is(err, errs.Corrupt):
		return errs.CorruptFile(c.name, err)
	default:
		return fmt.Errorf("reading %s: %w", c.name, err)
	}
}

func (c *Container) readHeader() (map[string]string, error) {
	var magic [len(Magic)]byte
	if _, err := io.ReadFull(c.r, magic[:]); err != nil {
		return nil, err
	}
	if string(magic[:]) != Magic {
		return nil, errs.New(errs.Corrupt, "it is not an Avro object container file")
	}
	metadata := map[string]string{}
	for {
		count, err := binary.ReadVarint(c.r)
		if err == nil && count < 0 {
			count = -count
			_, err = c.readSize()
		}
		if err != nil {
			return nil, err
		}
		if count == 0 {
			_, err := io.ReadFull(c.r, c.sync[:])
			return metadata, err
		}
		for range count {
			key, err := c.readBytes()
			if err != nil {
				return nil, err
			}
			value, err := c.readBytes()
			if err != nil {
				return nil, err
			}
			metadata[string(key)] = string(value)
		}
	}
}

func (c *Container) readSize() (int64, error) {
	n, err := binary.ReadVarint(c.r)
	if err == nil && (n < 0 || n > MaxBlockSize) {
		err = errBlockSize
	}
	return n, err
}

// readBytes takes memory only as the bytes arrive, whatever length the file claims.
func (c *Container) readBytes() ([]byte, error) {
	size, err := c.readSize()
	if err != nil {
		return nil, err
	}
	data := bytes.NewBuffer(make([]byte, 0, min(size, 1<<20)+bytes.MinRead))
	_, err = io.CopyN(data, c.r, size)
	return data.Bytes(), err
}

func (c *Container) readBlock() (b Block, err error) {
	if b.Records, err = c.readSize(); err != nil {
		return b, err
	}
	if b.Data, err = c.readBytes(); err != nil {
		return b, err
	}
	var marker [syncSize]byte
	if _, err = io.ReadFull(c.r, marker[:]); err == nil && marker != c.sync {
		err = errs.New(errs.Corrupt, "a block does not end with the file's sync marker")
	}
	return b, err
}

var inflaters = map[string]func([]byte) ([]byte, error){
	"": stored, "null": stored, "deflate": inflateDeflate, "snappy": inflateSnappy, "zstandard": inflateZstandard,
}

func stored(data []byte) ([]byte, error) { return data, nil }

func inflateDeflate(data []byte) ([]byte, error) {
	inflated, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(data)), MaxBlockSize+1))
	if len(inflated) > MaxBlockSize {
		return nil, errBlockSize
	}
	return inflated, err
}

func inflateSnappy(data []byte) ([]byte, error) {
	const bestRatio = 32 // above what the format can reach
	end := len(data) - crc32.Size
	if end < 0 {
		return nil, io.ErrUnexpectedEOF
	}
	if size, err := snappy.DecodedLen(data[:end]); err == nil && size > min(MaxBlockSize, bestRatio*end) {
		return nil, errBlockSize
	}
	inflated, err := snappy.Decode(nil, data[:end])
	if err == nil && crc32.ChecksumIEEE(inflated) != binary.BigEndian.Uint32(data[end:]) {
		err = errors.New("a block fails its checksum")
	}
	return inflated, err
}

// The decoder starts no goroutines while it is used only on whole blocks.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(MaxBlockSize))
})

func inflateZstandard(data []byte) ([]byte, error) {
	const bestRatio = 1 << 15
	var frame zstd.Header
	if frame.Decode(data) == nil && frame.FrameContentSize > bestRatio*uint64(len(data)) {
		return nil, errBlockSize
	}
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, fmt.Errorf("starting zstandard: %w", err)
	}
	return decoder.DecodeAll(data, nil)
}
