package parquet

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/format"
)

// plainChunk is a column of a row group that has no use for a dictionary.
type plainChunk struct {
	leaf  *leaf
	parts []leafRows
	codec format.CompressionCodec
	// Estimates of its size without and with compression.
	values, raw, compressed int
}

// estimate is the size to which Snappy shrank a column's last sample, and for how many more bytes that stands.
type estimate struct{ perMille, bytesLeft atomic.Int64 }

// sample estimates, from its first values, what Snappy would save on a column.
func (w *chunkWriter) sample(l *leaf, parts []leafRows) plainChunk {
	const sampleBytes, worthSampling, sampleStandsFor = 48 << 10, 96 << 10, 4 << 20
	c := plainChunk{leaf: l, parts: parts, codec: w.layout.codec}
	for _, part := range parts {
		c.values += part.values
		if c.raw += len(part.Bytes(0, part.values)); l.width == 0 {
			c.raw += 4 * part.values
		}
	}
	if l.physical == format.Boolean {
		c.raw /= 8
	}
	if c.compressed = c.raw; c.codec != format.Snappy || c.raw < worthSampling || l.physical == format.Boolean {
		return c
	}
	estimate := &w.layout.estimates[l.index]
	if estimate.bytesLeft.Add(-int64(c.raw)) < 0 {
		w.body = w.body[:0]
		for i, left := 0, 1+c.values*sampleBytes/c.raw; left > 0 && i < len(parts); i++ {
			some := parts[i].Range(0, min(left, parts[i].values))
			w.body, left = appendPlain(w.body, &some), left-some.Count()
		}
		estimate.perMille.Store(1000 * int64(len(compress(c.codec, &w.compressed, w.body))) / int64(len(w.body)))
		estimate.bytesLeft.Store(sampleStandsFor)
	}
	c.compressed = int(int64(c.raw) * estimate.perMille.Load() / 1000)
	return c
}

// chooseCodecs leaves uncompressed the columns that Snappy shrinks least, as long as the row group
// grows by no more than a quarter. It is slowest on just those, at each write, rewrite and read.
func chooseCodecs(chunks []plainChunk, otherBytes int) {
	spare := otherBytes
	for _, c := range chunks {
		spare += c.compressed
	}
	spare /= 4
	saving := func(c plainChunk) float64 { return float64(c.raw-c.compressed) / float64(max(c.raw, 1)) }
	slices.SortStableFunc(chunks, func(a, b plainChunk) int { return cmp.Compare(saving(a), saving(b)) })
	for i, c := range chunks {
		if saved := c.raw - c.compressed; saved != 0 && saved <= spare {
			chunks[i].codec, spare = format.Uncompressed, spare-max(saved, 0)
		}
	}
}
