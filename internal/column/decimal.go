package column

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/hudi-go/hudi/schema"
)

// Decimal returns the unscaled value of row i of a decimal vector.
func (v *Vector) Decimal(i int) decimal128.Num { return As[decimal128.Num](v.Data)[i] }

// DecimalFromBigEndian reads a two's complement number, as Avro and Parquet store it.
func DecimalFromBigEndian(b []byte) (decimal128.Num, error) {
	var full [16]byte
	if len(b) > 0 && b[0] >= 0x80 {
		Fill(full[:], 0xff)
	}
	for ; len(b) > 16; b = b[1:] {
		if b[0] != full[0] || b[1]>>7 != full[0]>>7 {
			return decimal128.Num{}, errors.New("a decimal exceeds 128 bits")
		}
	}
	copy(full[16-len(b):], b)
	return decimal128.New(int64(binary.BigEndian.Uint64(full[:])), binary.BigEndian.Uint64(full[8:])), nil
}

// AppendBigEndian appends n in two's complement: in size bytes, or in the fewest if size is 0.
func AppendBigEndian(dst []byte, n decimal128.Num, size int) []byte {
	var full [16]byte
	binary.BigEndian.PutUint64(full[:], uint64(n.HighBits()))
	binary.BigEndian.PutUint64(full[8:], n.LowBits())
	sign := byte(n.HighBits() >> 63)
	if size == 0 {
		for size = 16; size > 1 && full[16-size] == sign && full[17-size]>>7 == sign>>7; size-- {
		}
	}
	for ; size > 16; size-- {
		dst = append(dst, sign)
	}
	return append(dst, full[16-size:]...)
}

// parseDecimal reads text such as -12.5 or 1.25E3 exactly. It never rounds.
func parseDecimal(text string, t *schema.Type) (decimal128.Num, error) {
	unfit := func(why string) (decimal128.Num, error) {
		return decimal128.Num{}, fmt.Errorf("%s does not fit %v: %s", Quote(text), t, why)
	}
	digits, negative := strings.CutPrefix(text, "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	shift := t.Scale
	if e := strings.IndexAny(digits, "eE"); e >= 0 {
		exponent, err := strconv.ParseInt(digits[e+1:], 10, 16)
		if err != nil {
			return unfit("it is not a number")
		}
		digits, shift = digits[:e], shift+int(exponent)
	}
	whole, fraction, _ := strings.Cut(digits, ".")
	if len(whole)+len(fraction) == 0 {
		return unfit("it is not a number")
	}
	var hi, lo uint64
	significant, kept := 0, len(whole)+shift
	for i := range max(len(whole)+len(fraction), kept) {
		digit := byte(0)
		if i < len(whole) {
			digit = whole[i] - '0'
		} else if i-len(whole) < len(fraction) {
			digit = fraction[i-len(whole)] - '0'
		}
		switch {
		case digit > 9:
			return unfit("it is not a number")
		case i >= kept && digit != 0:
			return unfit("it has too many decimal places")
		case i >= kept || significant == 0 && digit == 0:
			continue
		}
		if significant++; significant > t.Precision {
			return unfit("it is too large")
		}
		carry, low := bits.Mul64(lo, 10)
		low, overflow := bits.Add64(low, uint64(digit), 0)
		hi, lo = hi*10+carry+overflow, low
	}
	n := decimal128.New(int64(hi), lo)
	if negative {
		n = n.Negate()
	}
	return n, nil
}

// appendDecimal appends n with exactly scale decimal places.
func appendDecimal(dst []byte, n decimal128.Num, scale int) []byte {
	if n.Sign() < 0 {
		dst, n = append(dst, '-'), n.Negate()
	}
	var buffer [40]byte
	digits := strconv.AppendUint(buffer[:0], n.LowBits(), 10)
	if n.HighBits() != 0 {
		digits = []byte(n.BigInt().String())
	}
	whole := len(digits) - scale
	if whole > 0 {
		dst, digits = append(dst, digits[:whole]...), digits[whole:]
	} else {
		dst = append(dst, '0')
	}
	if scale > 0 {
		dst = append(dst, '.')
	}
	for ; whole < 0; whole++ {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}
