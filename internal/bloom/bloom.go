// Package bloom builds and probes the filter of record keys that Hudi keeps in
// a base file's footer, as base64 text.
//
// We write the dynamic kind, with one row for each row group, sized to its
// keys. Filters are probed and joined as text, and never decoded whole.
package bloom

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"sync"

	"github.com/segmentio/asm/base64"

	"github.com/hudi-go/hudi/internal/column"
)

// Six hashes at 43 bits a key give about 5 false positives in a million.
// Java's default of 30 hashes would take longer than writing the file.
const (
	hashCount  = 6
	bitsPerKey = 43
)

const (
	headerSize  = 13              // version, hash count, hash type, bit count
	dynamicSize = headerSize + 12 // then keys a row, keys in the last row, rows
	murmur      = 1
)

func appendHeader(dst []byte, bitCount int) []byte {
	dst = binary.BigEndian.AppendUint32(append(dst, 0xff, 0xff, 0xff, 0xff), hashCount)
	return binary.BigEndian.AppendUint32(append(dst, murmur), uint32(bitCount))
}

// Row is the text of one row of a filter.
//
// Every row starts with two 0xff bytes and has a length that three divides.
// Its text leaves those two bytes out and ends with the next row's, which makes
// it independent of the rows around it.
type Row []byte

// Build returns a row that holds all the keys.
func Build(keys ...*column.Values) Row {
	count := 0
	for _, some := range keys {
		count += some.Count()
	}
	size := (count*bitsPerKey/8+headerSize)/3*3 + 3
	scratch := scratches.Get().(*[]byte)
	defer scratches.Put(scratch)
	*scratch = (*scratch)[:0]
	row := column.Extend(scratch, size+2)
	clear(row)
	bitCount := 8 * (size - headerSize)
	appendHeader(row[:0], bitCount)
	row[size], row[size+1] = 0xff, 0xff

	set, mod := row[headerSize:size], newModulus(bitCount)
	var four [4]hasher
	pending := make([]chains, 0, 64)
	for _, some := range keys {
		for first, n := 0, some.Count(); first < n; first += len(four) {
			for i := range four {
				four[i].load(some.At(min(first+i, n-1)))
			}
			if column.Extend(&pending, 1)[0].compute(&four); len(pending) == cap(pending) {
				mark(set, mod, column.As[uint32](column.BytesOf(pending)))
				pending = pending[:0]
			}
		}
	}
	mark(set, mod, column.As[uint32](column.BytesOf(pending)))
	text := make(Row, base64.StdEncoding.EncodedLen(size))
	base64.StdEncoding.Encode(text, row[2:])
	return text
}

var scratches = sync.Pool{New: func() any { return new([]byte) }}

// Joiner makes the text of a filter from its rows, which it sees twice and never holds.
type Joiner struct{ rows, firstSize, size int }

// Count notes the next row.
func (j *Joiner) Count(row Row) {
	j.rows, j.firstSize, j.size = j.rows+1, cmp.Or(j.firstSize, len(row)), j.size+len(row)
}

// Join returns the size and the pieces of the text, given the rows that were counted.
func (j Joiner) Join(rows iter.Seq2[Row, error]) (size int, text iter.Seq2[[]byte, error]) {
	if j.rows == 0 {
		empty := Build()
		j.Count(empty)
		rows = func(yield func(Row, error) bool) { yield(empty, nil) }
	}
	// Java adds no keys to a filter that it has read, so the counts only need to be plausible.
	firstBits := 8 * (j.firstSize/4*3 - headerSize)
	header := appendHeader(nil, firstBits)
	for _, n := range []int{firstBits/bitsPerKey + 1, 0, j.rows} {
		header = binary.BigEndian.AppendUint32(header, uint32(n))
	}
	front := []byte(base64.StdEncoding.EncodeToString(append(header, 0xff, 0xff)))
	return len(front) + j.size, func(yield func([]byte, error) bool) {
		closing := front // what is yet to be yielded
		for row, err := range rows {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(closing, nil) || !yield(row[:len(row)-4], nil) {
				return
			}
			closing = row[len(row)-4:]
		}
		// No row follows the last, so its closing two bytes go.
		yield([]byte(base64.StdEncoding.EncodeToString([]byte{firstByte(closing)})), nil)
	}
}

// firstByte decodes the start of some base64 text.
func firstByte(text []byte) byte { return sextets[text[0]]<<2 | sextets[text[1]]>>4 }

// modulus takes remainders without dividing (Lemire, Kaser and Kurz, 2019).
type modulus struct{ inverse, divisor uint64 }

func newModulus(divisor int) modulus {
	return modulus{math.MaxUint64/uint64(divisor) + 1, uint64(divisor)}
}

// position is the bit for a hash: its magnitude as a signed number, modulo the size.
func (m modulus) position(hash uint32) uint64 {
	sign := uint32(int32(hash) >> 31)
	remainder, _ := bits.Mul64(m.inverse*uint64((hash^sign)-sign), m.divisor)
	return remainder
}
