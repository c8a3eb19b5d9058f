package parquet

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	gzipcodec "github.com/parquet-go/parquet-go/compress/gzip"
	zstdcodec "github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
)

// Codec names a compression, as Hudi's options do.
type Codec string

// The codecs that can be written. LZ4 can also be read.
const (
	Snappy       Codec = "snappy"
	Zstd         Codec = "zstd"
	Gzip         Codec = "gzip"
	Uncompressed Codec = "uncompressed"
)

func (c Codec) format() (format.CompressionCodec, error) {
	switch c {
	case "", Snappy:
		return format.Snappy, nil
	case Zstd:
		return format.Zstd, nil
	case Gzip:
		return format.Gzip, nil
	case Uncompressed:
		return format.Uncompressed, nil
	}
	return 0, errs.New(errs.Invalid, "codec %q is not one of snappy, zstd, gzip and uncompressed", c)
}

var (
	gzipEncoder = gzipcodec.Codec{Level: gzipcodec.DefaultCompression}
	zstdEncoder = zstdcodec.Codec{Level: zstdcodec.SpeedDefault}
	zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) { return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true)) })
	gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}
)

// compress returns src compressed, in the memory of *scratch unless the codec is none.
func compress(codec format.CompressionCodec, scratch *[]byte, src []byte) []byte {
	switch codec { // writing to memory does not fail
	case format.Snappy:
		*scratch = s2.EncodeSnappy((*scratch)[:cap(*scratch)], src)
	case format.Zstd:
		*scratch, _ = zstdEncoder.Encode((*scratch)[:0], src)
	case format.Gzip:
		*scratch, _ = gzipEncoder.Encode((*scratch)[:0], src)
	default:
		return src
	}
	return *scratch
}

// The most that each codec can expand its input, which bounds what a corrupt header can make us allocate.
var maxExpansion = map[format.CompressionCodec]int{format.Snappy: 32, format.Lz4Raw: 256, format.Gzip: 1100, format.Zstd: 1 << 15}

// padding is the spare capacity after a page that lets decoders load whole words.
const padding = 64

var errPageSize = errors.New("a page does not have the size that its header gives")

// maxUnmeasured is the most that is allocated for a tightly packed page on its header's word alone.
const maxUnmeasured = 16 << 20

// inflatesTo reports whether src holds size bytes, without keeping them. LZ4 cannot be streamed, and is believed.
func inflatesTo(codec format.CompressionCodec, src []byte, size int) bool {
	const maxWindow = 128 << 20 // that of zstd's highest level
	var stream io.Reader
	switch codec {
	case format.Gzip:
		reader, err := gzip.NewReader(bytes.NewReader(src))
		if err != nil {
			return false
		}
		stream = reader
	case format.Zstd:
		reader, err := zstd.NewReader(bytes.NewReader(src), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		if err != nil {
			return false
		}
		defer reader.Close()
		stream = reader
	default:
		return true
	}
	_, err := io.CopyN(io.Discard, stream, int64(size))
	return err == nil
}

// decompress returns the size bytes in src, in the memory of *scratch unless the codec is none.
func decompress(codec format.CompressionCodec, scratch *[]byte, src []byte, size int) (out []byte, err error) {
	expansion, known := maxExpansion[codec]
	switch {
	case codec == format.Uncompressed && len(src) == size:
		return src, nil
	case codec != format.Uncompressed && !known:
		return nil, errs.New(errs.Unsupported, "the %v codec is not supported", codec)
	case size < 0 || size > expansion*len(src):
		return nil, errPageSize
	case size == 0:
		return nil, nil
	case size > maxUnmeasured && size > maxExpansion[format.Snappy]*len(src) && !inflatesTo(codec, src, size):
		return nil, errPageSize
	}
	*scratch = column.Grow((*scratch)[:0], size+padding)
	out = (*scratch)[:size]
	n := size
	switch codec {
	case format.Snappy:
		if n, err = s2.DecodedLen(src); n == size {
			_, err = s2.Decode(out, src)
		}
	case format.Lz4Raw:
		n, err = lz4.UncompressBlock(src, out)
	case format.Gzip:
		reader := gzipReaders.Get().(*gzip.Reader)
		defer gzipReaders.Put(reader)
		if err = reader.Reset(bytes.NewReader(src)); err == nil {
			n, err = io.ReadFull(reader, (*scratch)[:size+1]) // one more, to reach gzip's checksum
		}
		if n == size && errors.Is(err, io.ErrUnexpectedEOF) {
			err = nil
		}
	default:
		var decoder *zstd.Decoder
		if decoder, err = zstdDecoder(); err == nil {
			out, err = decoder.DecodeAll(src, out[:0])
			n = len(out)
		}
	}
	if err == nil && n != size {
		err = errPageSize
	}
	return out, err
}
