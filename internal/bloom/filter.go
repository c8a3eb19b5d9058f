package bloom

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
)

// ErrMalformed says that the text is not a filter.
var ErrMalformed = errors.New("the bloom filter is malformed")

// Filter is a stored filter. It reads only the parts of the text that it needs.
type Filter struct {
	source *io.SectionReader
	text   []byte // all of it, once loaded
	rows   []storedRow
}

type storedRow struct {
	offset int64 // of its header, in decoded bytes
	hashes int
	bits   modulus
}

func (r storedRow) end() int64 { return r.offset + headerSize + int64(r.bits.divisor+7)/8 }

var sextets = func() (table [256]byte) {
	for value, letter := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/" {
		table[letter] = byte(value)
	}
	return table
}()

// Open reads a filter's headers. With whole, it reads all the text at once.
func Open(text *io.SectionReader, dynamic, whole bool) (*Filter, error) {
	const maxHashes, shortText = 256, 2 << 10
	f := &Filter{source: text}
	if whole || text.Size() < shortText {
		f.text = make([]byte, text.Size())
		if _, err := text.ReadAt(f.text, 0); err != nil && len(f.text) > 0 {
			return nil, err
		}
	}
	count, offset := 1, int64(0)
	if dynamic {
		front, err := f.decode(0, dynamicSize)
		if err != nil {
			return nil, err
		}
		count, offset = int(binary.BigEndian.Uint32(front[dynamicSize-4:])), dynamicSize
	}
	for range count {
		header, err := f.decode(offset, headerSize)
		if err != nil {
			return nil, err
		}
		hashes, bitCount := binary.BigEndian.Uint32(header[4:]), int32(binary.BigEndian.Uint32(header[9:]))
		if int32(binary.BigEndian.Uint32(header)) != -1 || header[8] != murmur || hashes == 0 || hashes > maxHashes || bitCount <= 0 {
			return nil, ErrMalformed
		}
		row := storedRow{offset, int(hashes), newModulus(int(bitCount))}
		if f.rows, offset = append(f.rows, row), row.end(); offset > text.Size()/4*3 {
			return nil, ErrMalformed
		}
	}
	if count == 0 {
		return nil, ErrMalformed
	}
	return f, nil
}

func (f *Filter) letters(from, to int64) ([]byte, error) {
	if to > f.source.Size() {
		return nil, ErrMalformed
	}
	if f.text != nil {
		return f.text[from:to], nil
	}
	letters := make([]byte, to-from)
	if n, err := f.source.ReadAt(letters, from); n < len(letters) {
		return nil, err
	}
	return letters, nil
}

func (f *Filter) decode(offset, size int64) ([]byte, error) {
	letters, err := f.letters(offset/3*4, (offset+size+2)/3*4)
	if err != nil {
		return nil, err
	}
	decoded, err := base64.StdEncoding.AppendDecode(nil, letters)
	if err != nil || int64(len(decoded)) < offset%3+size {
		return nil, ErrMalformed
	}
	return decoded[offset%3:][:size], nil
}

func (f *Filter) isSet(row *storedRow, hash uint32) (bool, error) {
	position := int64(row.bits.position(hash))
	// Within a byte Hudi counts bits from the lowest, and base64 from the highest.
	bit := 8*(row.offset+headerSize) + (position ^ 7)
	letter, err := f.letters(bit/6, bit/6+1)
	return err == nil && sextets[letter[0]]>>(5-bit%6)&1 == 1, err
}

// Rows returns the number of rows.
func (f *Filter) Rows() int { return len(f.rows) }

// Probe calls found with each of the keys and each row that may hold it, in
// key order, until found returns false.
func (f *Filter) Probe(keys *column.Values, found func(key, row int) bool) error {
	var k hasher
	var chain []uint32 // computed only as far as some row has all its bits set
	for key := range keys.Count() {
		k.load(keys.At(key))
		chain = append(chain[:0], k.next(0))
		for r := range f.rows {
			row, holds := &f.rows[r], true
			for h := 0; h < row.hashes && holds; h++ {
				if h == len(chain) {
					chain = append(chain, k.next(chain[h-1]))
				}
				var err error
				if holds, err = f.isSet(row, chain[h]); err != nil {
					return err
				}
			}
			if holds && !found(key, r) {
				return nil
			}
		}
	}
	return nil
}

// Split is the inverse of Join, for a filter that was opened whole. It returns
// nil for one that Join did not make.
func (f *Filter) Split() []Row {
	rows := make([]Row, len(f.rows))
	for i, row := range f.rows {
		if (row.offset+2)%3 != 0 || (row.end()+2)%3 != 0 {
			return nil
		}
		rows[i] = slices.Clip(f.text[(row.offset+2)/3*4 : (row.end()+2)/3*4])
	}
	last := bytes.Clone(rows[len(rows)-1])
	closing := last[len(last)-4:]
	base64.StdEncoding.Encode(closing, []byte{firstByte(closing), 0xff, 0xff})
	rows[len(rows)-1] = last
	return rows
}
