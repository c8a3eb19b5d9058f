package column

import (
	"encoding/binary"
	"math"
)

// FloatRank maps a float to a number in the same order, with -0 before 0. A NaN has no place in it.
func FloatRank(value float64) uint64 {
	bits := math.Float64bits(value)
	return bits ^ (uint64(int64(bits)>>63) | 1<<63)
}

// PrefixMasks[n] keeps the first n bytes of a big-endian number.
var PrefixMasks = func() (masks [9]uint64) {
	for n := range masks {
		masks[n] = ^(math.MaxUint64 >> (8 * n))
	}
	return masks
}()

// Prefix returns the first eight bytes, padded with zeros, as a big-endian number.
func Prefix(value []byte) uint64 {
	if cap(value) >= 8 {
		return binary.BigEndian.Uint64(value[:8]) & PrefixMasks[min(len(value), 8)]
	}
	var padded [8]byte
	copy(padded[:], value)
	return binary.BigEndian.Uint64(padded[:])
}
