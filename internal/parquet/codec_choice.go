package parquet

import (
	"cmp"
	"slices"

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

// sample estimates, from its first values, what Snappy would save on a column.
func (w *chunkWriter) sample(l *leaf, parts []leafRows) plainChunk {
	const sampleBytes, worthSampling = 16 << 10, 64 << 10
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
	w.body = w.body[:0]
	for i, left := 0, 1+c.values*sampleBytes/c.raw; left > 0 && i < len(parts); i++ {
		some := parts[i].Range(0, min(left, parts[i].values))
		w.body, left = appendPlain(w.body, &some), left-some.Count()
	}
	c.compressed = int(float64(c.raw) * float64(len(compress(c.codec, &w.compressed, w.body))) / float64(len(w.body)))
	return c
}

// chooseCodecs leaves uncompressed the columns on which Snappy saves least, as
// long as the row group grows by no more than a fifth. Snappy takes about the same
// time for every value, at each write, rewrite and read, however little it saves.
func chooseCodecs(chunks []plainChunk, otherBytes int) {
	spare := otherBytes
	for _, c := range chunks {
		spare += c.compressed
	}
	spare /= 5
	saving := func(c plainChunk) float64 { return float64(c.raw-c.compressed) / float64(max(c.values, 1)) }
	slices.SortStableFunc(chunks, func(a, b plainChunk) int { return cmp.Compare(saving(a), saving(b)) })
	for i, c := range chunks {
		if saved := c.raw - c.compressed; saved != 0 && saved <= spare {
			chunks[i].codec, spare = format.Uncompressed, spare-max(saved, 0)
		}
	}
}
