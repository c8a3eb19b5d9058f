package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/rle"

	"github.com/hudi-go/hudi/internal/column"
)

// levels are the repetition and definition levels of some rows of a leaf. A
// slot is one pair of levels; it has a value if it is fully defined.
type levels struct {
	rep                 []byte // empty if the leaf is not repeated
	def                 []byte // empty if every slot has a value
	rows, slots, values int
}

func allDefined(rows int) levels { return levels{rows: rows, slots: rows, values: rows} }

// cut removes the first rows and returns them, along with any slots that
// precede them because they continue a row from the page before.
func (lv *levels) cut(l *leaf, rows int) levels {
	head := allDefined(rows)
	if l.maxRep > 0 {
		head.slots = lv.slotsOf(rows)
		head.values = head.slots
		head.rep, lv.rep = lv.rep[:head.slots], lv.rep[head.slots:]
	}
	if len(lv.def) > 0 {
		head.def, lv.def = lv.def[:head.slots], lv.def[head.slots:]
		head.values = bytes.Count(head.def, []byte{l.maxDef})
	}
	lv.rows, lv.slots, lv.values = lv.rows-rows, lv.slots-head.slots, lv.values-head.values
	return head
}

func (lv *levels) slotsOf(rows int) int {
	if rows == lv.rows {
		return lv.slots
	}
	// Each slot starts at most one row, so counting ahead by the rows still wanted never overshoots.
	at := 0
	for rows > 16 {
		step := rows
		rows -= bytes.Count(lv.rep[at:at+step], []byte{0})
		at += step
	}
	for ; rows > 0 || lv.rep[at] != 0; at++ {
		if lv.rep[at] == 0 {
			rows--
		}
	}
	return at
}

// add appends a copy of more.
func (lv *levels) add(l *leaf, more levels) {
	lv.rep = append(lv.rep, more.rep...)
	if more.values < more.slots {
		column.Fill(column.Extend(&lv.def, lv.slots-len(lv.def)), l.maxDef)
		lv.def = append(lv.def, more.def...)
	} else if len(lv.def) > 0 {
		column.Fill(column.Extend(&lv.def, more.slots), l.maxDef)
	}
	lv.rows, lv.slots, lv.values = lv.rows+more.rows, lv.slots+more.slots, lv.values+more.values
}

func (lv *levels) reset() { *lv = levels{rep: lv.rep[:0], def: lv.def[:0]} }

func (lv *levels) equal(other *levels) bool {
	return lv.slots == other.slots && lv.values == other.values && bytes.Equal(lv.rep, other.rep) &&
		(lv.values == lv.slots || bytes.Equal(lv.def, other.def))
}

// appendRun appends one RLE run of a value that fits a byte.
func appendRun(dst []byte, n int, value byte, bitWidth int) []byte {
	dst = binary.AppendUvarint(dst, uint64(n)<<1)
	if bitWidth > 0 {
		dst = append(dst, value)
	}
	return dst
}

// appendLevels appends n levels, with their length, as a version 1 page holds
// them. If there are none, all are the highest.
func appendLevels(dst []byte, scratch *[]byte, values []byte, n int, highest byte) []byte {
	if highest == 0 {
		return dst
	}
	if width := bits.Len8(highest); len(values) == 0 {
		*scratch = appendRun((*scratch)[:0], n, highest, width)
	} else {
		*scratch, _ = (&rle.Encoding{BitWidth: width}).EncodeLevels(*scratch, values) // fails only for a width over 8
	}
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(*scratch))), *scratch...)
}

var errRuns = errors.New("a page has fewer or more levels or indexes than its header gives")

// boundRuns returns the leading RLE and bit-packed runs of data that hold n
// values. It stops a damaged run length from becoming a huge allocation.
func boundRuns(data []byte, bitWidth, n int) ([]byte, error) {
	const padded = 1024 // writers round the last bit-packed run up
	at := 0
	for n > 0 {
		header, length := binary.Uvarint(data[at:])
		if length <= 0 || header>>1 > uint64(n+padded) {
			return nil, errRuns
		}
		count, size := int(header>>1), (bitWidth+7)/8
		if header&1 == 1 {
			count, size = 8*count, count*bitWidth
		}
		if at += length + size; at > len(data) || count > n+padded {
			return nil, errRuns
		}
		n -= count
	}
	return data[:at], nil
}

// decodeLevels decodes n levels into *scratch.
func decodeLevels(scratch *[]byte, data []byte, n int, highest byte) ([]byte, error) {
	width := bits.Len8(highest)
	data, err := boundRuns(data, width, n)
	if err != nil {
		return nil, err
	}
	if *scratch, err = (&rle.Encoding{BitWidth: width}).DecodeLevels(*scratch, data); err != nil {
		return nil, err
	}
	return (*scratch)[:n], nil
}

// isOneRun reports whether data starts with n repeats of value.
func isOneRun(data []byte, n int, value byte) bool {
	var buffer [binary.MaxVarintLen64 + 1]byte
	return bytes.HasPrefix(data, appendRun(buffer[:0], n, value, 1))
}
