package column

import "encoding/binary"

// PackBits appends bytes that are each 0 or 1 to dst as a bitmap, lowest bit first.
func PackBits(dst, flags []byte) []byte {
	for len(flags) > 0 {
		var eight [8]byte
		flags = flags[copy(eight[:], flags):]
		dst = append(dst, byte(binary.LittleEndian.Uint64(eight[:])*0x0102040810204080>>56))
	}
	return dst
}

// UnpackBits fills flags with the bits of bitmap from the given one on.
func UnpackBits(flags, bitmap []byte, first int) {
	for i := range flags {
		bit := uint(first + i)
		flags[i] = bitmap[bit/8] >> (bit % 8) & 1
	}
}
