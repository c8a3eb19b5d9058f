package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

// minMax is the least and greatest of some physical values. Both are nil if there are none.
type minMax struct {
	min, max []byte
	// A NaN has no place in Parquet's order, and Spark would skip it wrongly, so it voids the statistics.
	nan bool
}

// rank maps a physical value to a number. Values of different rank are in that order.
func (l *leaf) rank(value []byte) uint64 {
	const sign = 1 << 63
	switch l.physical {
	case format.Int32:
		return uint64(int32(binary.LittleEndian.Uint32(value))) ^ sign
	case format.Int64:
		return binary.LittleEndian.Uint64(value) ^ sign
	case format.Float, format.Double:
		return column.FloatRank(floatOf(value))
	}
	if l.typ.Kind != schema.Decimal {
		return column.Prefix(value)
	}
	if l.width == 0 {
		return 0
	}
	return column.Prefix(value) ^ sign
}

func floatOf(value []byte) float64 {
	if len(value) == 4 {
		return float64(column.As[float32](value)[0])
	}
	return column.As[float64](value)[0]
}

func (l *leaf) compare(a, b []byte) int {
	if l.typ.Kind == schema.Decimal && l.width == 0 {
		x, _ := column.DecimalFromBigEndian(a) // we encoded both
		y, _ := column.DecimalFromBigEndian(b)
		return x.Cmp(y)
	}
	return cmp.Or(cmp.Compare(l.rank(a), l.rank(b)), bytes.Compare(a, b))
}

func (l *leaf) isFloat() bool { return l.physical == format.Float || l.physical == format.Double }

func (m *minMax) include(l *leaf, other minMax) {
	m.nan = m.nan || other.nan
	if other.min == nil {
		return
	}
	if m.min == nil || l.compare(other.min, m.min) < 0 {
		m.min = other.min
	}
	if m.max == nil || l.compare(other.max, m.max) > 0 {
		m.max = other.max
	}
}

// minMaxOfPlain scans a page's data, and returns slices of it.
func (l *leaf) minMaxOfPlain(data []byte) (m minMax) {
	switch {
	case len(data) == 0:
	case l.physical == format.Int32:
		return minMaxOfNumbers(column.As[int32](data))
	case l.physical == format.Int64:
		return minMaxOfNumbers(column.As[int64](data))
	case l.physical == format.Float:
		return minMaxOfNumbers(column.As[float32](data))
	case l.physical == format.Double:
		return minMaxOfNumbers(column.As[float64](data))
	case l.width == 0 && l.typ.Kind != schema.Decimal:
		return minMaxOfStrings(data)
	default:
		var low, high uint64
		for len(data) > 0 {
			var value []byte
			if l.width > 0 {
				value, data = data[:l.width], data[l.width:]
			} else {
				value, data, _ = cutPrefixed(data)
			}
			if rank := l.rank(value); m.min == nil || rank <= low || rank >= high {
				m.include(l, minMax{min: value, max: value})
				low, high = l.rank(m.min), l.rank(m.max)
			}
		}
	}
	return m
}

func minMaxOfNumbers[T int32 | int64 | float32 | float64](values []T) minMax {
	low, high, nan := values[0], values[0], false
	for _, value := range values {
		if value < low {
			low = value
		}
		if value > high {
			high = value
		}
		if value != value {
			nan = true
		}
	}
	return minMax{column.BytesOf([]T{low}), column.BytesOf([]T{high}), nan}
}

func minMaxOfStrings(data []byte) minMax {
	least := data[4:plainSize(data, 1)]
	greatest := least
	low, high := column.Prefix(least), column.Prefix(least)
	for at := 0; at < len(data); {
		// Most values are told from both extremes by their first eight bytes.
		for at+12 <= len(data) {
			window := (*[12]byte)(data[at:])
			length := int(binary.LittleEndian.Uint32(window[:4]))
			prefix := binary.BigEndian.Uint64(window[4:]) & column.PrefixMasks[min(length, 8)]
			if prefix <= low || prefix == high {
				break
			}
			if prefix > high {
				greatest, high = data[at+4:at+4+length], prefix
			}
			at += 4 + length
		}
		if at == len(data) {
			break
		}
		value := data[at+4 : at+plainSize(data[at:], 1)]
		if prefix := column.Prefix(value); prefix >= high && bytes.Compare(value, greatest) > 0 {
			greatest, high = value, prefix
		} else if prefix <= low && bytes.Compare(value, least) < 0 {
			least, low = value, prefix
		}
		at += 4 + len(value)
	}
	return minMax{min: least, max: greatest}
}

// rankedDictionary finds the extremes among indexes without comparing their values each time.
type rankedDictionary struct {
	*column.Values
	ranks []uint64
	// extremes are the least and greatest of all entries. A page that has both needs no further look.
	extremes [2]int32
}

func (d *rankedDictionary) reset(l *leaf, values *column.Values) {
	d.Values, d.ranks = values, d.ranks[:0]
	// Strings that all start alike differ in rank only past that start.
	var shared []byte
	if l.width == 0 && l.typ.Kind != schema.Decimal && values.Count() > 0 {
		shared = values.At(0)
		for i := range values.Count() {
			for !bytes.HasPrefix(values.At(i), shared) {
				shared = shared[:min(len(shared), 64)-1]
			}
		}
	}
	for i := range values.Count() {
		d.ranks = append(d.ranks, l.rank(values.At(i)[len(shared):]))
	}
	if d.extremes = [2]int32{-1, -1}; len(d.ranks) > 0 {
		d.extremes = d.extremesOf(l, column.Sequence(len(d.ranks)))
	}
}

func (d *rankedDictionary) extremesOf(l *leaf, indexes []int32) [2]int32 {
	least, greatest, ranks := indexes[0], indexes[0], d.ranks
	if len(ranks) == 1 {
		return [2]int32{}
	}
	low, high := ranks[least], ranks[least]
	for _, i := range indexes {
		// Without branches, since few distinct values make the extremes recur at random.
		rank := ranks[i]
		if flag(rank <= low)&flag(i != least)|flag(rank >= high)&flag(i != greatest) == 0 {
			continue
		}
		if rank < low || rank == low && l.compare(d.At(int(i)), d.At(int(least))) < 0 {
			least, low = i, rank
		}
		if rank > high || rank == high && l.compare(d.At(int(i)), d.At(int(greatest))) > 0 {
			greatest, high = i, rank
		}
		if d.extremes == [2]int32{least, greatest} {
			break
		}
	}
	return [2]int32{least, greatest}
}

func (d *rankedDictionary) minMax(l *leaf, indexes []int32) minMax {
	if len(indexes) == 0 {
		return minMax{}
	}
	extremes := d.extremesOf(l, indexes)
	m := minMax{min: d.At(int(extremes[0])), max: d.At(int(extremes[1]))}
	if m.min == nil || m.max == nil { // a dictionary of just the empty string
		m.min, m.max = []byte{}, []byte{}
	}
	m.nan = l.isFloat() && (math.IsNaN(floatOf(m.min)) || math.IsNaN(floatOf(m.max)))
	return m
}

// maxBound is the most bytes of a string that statistics keep.
const maxBound = 128

// stored returns a copy of m in the form that a file records.
func (m minMax) stored(l *leaf) minMax {
	if m.min == nil {
		return m
	}
	low, high := m.min, m.max
	if l.width == 0 && l.typ.Kind != schema.Decimal {
		low, high = lowerBound(low, l.typ.Kind == schema.String), upperBound(high, l.typ.Kind == schema.String)
	}
	m.min, m.max = append([]byte{}, low...), append([]byte{}, high...)
	// The format wants zeros to cover both signs.
	if l.isFloat() && floatOf(m.min) == 0 {
		m.min[l.width-1] = 0x80
	}
	if l.isFloat() && floatOf(m.max) == 0 {
		m.max[l.width-1] = 0
	}
	return m
}

func lowerBound(value []byte, isText bool) []byte {
	if len(value) <= maxBound {
		return value
	}
	end := maxBound
	for isText && end > 0 && !utf8.RuneStart(value[end]) {
		end--
	}
	return value[:end]
}

// upperBound shortens a long value by raising the last byte that can be raised.
func upperBound(value []byte, isText bool) []byte {
	prefix := lowerBound(value, isText)
	for end := len(prefix); end > 0 && len(prefix) < len(value); end-- {
		raised := append(bytes.Clone(prefix[:end-1]), prefix[end-1]+1)
		if raised[end-1] != 0 && (!isText || utf8.Valid(raised)) {
			return raised
		}
	}
	return value
}
