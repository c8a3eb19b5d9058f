package javatext

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
)

// AppendFloat appends a Float (32 bits) or a Double (64).
//
// Java before 19 does not always choose the shortest digits: it writes 2e23 as
// 1.9999999999999998E23. AppendFloat refuses every number where that can happen.
func AppendFloat(dst []byte, f float64, bits int) ([]byte, error) {
	if !math.IsInf(f, 0) && doubtful(math.Abs(f), bits) {
		var buffer [32]byte
		if mantissa, _, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], f, 'e', -1, bits), []byte("e")); !exact(f, mantissa) {
			return dst, fmt.Errorf("the text of %s differs between Java releases: use a decimal or string field",
				strconv.FormatFloat(f, 'g', -1, bits))
		}
	}
	return AppendShortestFloat(dst, f, bits), nil
}

// AppendShortestFloat is AppendFloat as Java 19 and later have it, for any number.
func AppendShortestFloat(dst []byte, f float64, bits int) []byte {
	switch {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	}
	magnitude := math.Abs(f)
	var buffer [32]byte
	mantissa, exponent, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], f, 'e', -1, bits), []byte("e"))
	if f == 0 || 1e-3 <= magnitude && magnitude < 1e7 {
		return withFraction(strconv.AppendFloat(dst, f, 'f', -1, bits), len(dst))
	}
	if dst = append(withFraction(append(dst, mantissa...), len(dst)), 'E'); exponent[0] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(exponent[1:], "0")...)
}

// doubtful reports whether Java may give more than the shortest digits: where
// neighbours are over 1 apart, for subnormals, and for a power of two, whose
// neighbours are unevenly far.
func doubtful(magnitude float64, bits int) bool {
	smallest, largest := 0x1p-1022, 0x1p53
	if bits == 32 {
		smallest, largest = 0x1p-126, 0x1p24
	}
	fraction, _ := math.Frexp(magnitude)
	return magnitude < smallest || magnitude > largest || fraction == 0.5
}

// exact reports whether only zeros follow the given mantissa of f, as far as Java looks.
func exact(f float64, mantissa []byte) bool {
	var buffer [40]byte
	long, _, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], f, 'e', 24, 64), []byte("e"))
	rest, ok := bytes.CutPrefix(long, mantissa)
	return ok && len(bytes.TrimLeft(rest, ".0")) == 0
}

// withFraction makes the number at dst[start:] end in a fraction.
func withFraction(dst []byte, start int) []byte {
	if bytes.IndexByte(dst[start:], '.') < 0 {
		return append(dst, ".0"...)
	}
	return dst
}
