package javatext

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// LongRoom is the spare capacity that lets AppendLong work without growing dst.
const LongRoom = 24

// AppendLong appends n in decimal, eight digits at a time, since integer keys
// are made for every row. It may overwrite dst's spare capacity.
func AppendLong(dst []byte, n int64) []byte {
	dst = slices.Grow(dst, LongRoom)
	u := uint64(n)
	if n < 0 {
		dst, u = append(dst, '-'), -u
	}
	switch {
	case u < 1e8:
		return appendLeading(dst, u)
	case u < 1e16:
		dst = appendLeading(dst, u/1e8)
	default:
		dst = binary.LittleEndian.AppendUint64(appendLeading(dst, u/1e16), eightDigits(u/1e8%1e8)|zeroChars)
	}
	return binary.LittleEndian.AppendUint64(dst, eightDigits(u%1e8)|zeroChars)
}

// AppendLongs appends each number as AppendLong does, and sets ends to dst's length after each.
func AppendLongs[T int32 | int64](dst []byte, numbers []T, ends []int32) []byte {
	for i, n := range numbers {
		if at := len(dst); uint64(n) < 1e8 && cap(dst)-at >= 8 { // appendLeading, which is too large to inline
			digits := eightDigits(uint64(n))
			zeros := bits.TrailingZeros64(digits|1<<56) / 8
			binary.LittleEndian.PutUint64(dst[at:at+8], (digits|zeroChars)>>(8*zeros&63))
			dst = dst[:at+8-zeros]
		} else {
			dst = AppendLong(dst, int64(n))
		}
		ends[i] = int32(len(dst))
	}
	return dst
}

const zeroChars = 0x3030303030303030

// appendLeading appends u, which is below 1e8, without leading zeros.
func appendLeading(dst []byte, u uint64) []byte {
	digits := eightDigits(u)
	zeros := bits.TrailingZeros64(digits|1<<56) / 8
	return binary.LittleEndian.AppendUint64(dst, (digits|zeroChars)>>(8*zeros&63))[:len(dst)+8-zeros]
}

// eightDigits spreads u, which is below 1e8, over the bytes of a word, first
// digit lowest. Each step halves all lanes at once, dividing by multiplication.
func eightDigits(u uint64) uint64 {
	fours := u/1e4 | u%1e4<<32
	hundreds := fours * 10486 >> 20 & 0x0000007f0000007f
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000f000f000f000f
	return tens | (twos-10*tens)<<8
}
