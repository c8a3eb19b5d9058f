package column

import (
	"cmp"
	"math"
	"slices"

	"github.com/hudi-go/hudi/schema"
)

// ranked is a row with a number that never contradicts its order.
type ranked struct {
	rank uint64
	row  int32
}

// Order returns the rows in the order of [RowComparer], with equal rows as they came.
// It sorts by digits of the first column, and compares only the rows that those leave tied.
func Order(by []*Vector) []int32 {
	rows, compare := radixSort(ranks(by[0])), RowComparer(by, by)
	order := make([]int32, len(rows))
	for from, to := 0, 0; from < len(rows); from = to {
		for ; to < len(rows) && rows[to].rank == rows[from].rank; to++ {
			order[to] = rows[to].row
		}
		if to-from > 1 {
			slices.SortFunc(order[from:to], func(i, j int32) int { return cmp.Or(compare(int(i), int(j)), int(i-j)) })
		}
	}
	return order
}

func ranks(v *Vector) []ranked {
	rank, rows := rankerOf(v), make([]ranked, v.Len)
	for i := range rows {
		if rows[i].row = int32(i); !v.IsNull(i) {
			rows[i].rank = rank(i)
		}
	}
	return rows
}

func rankerOf(v *Vector) func(row int) uint64 {
	const sign = 1 << 63
	switch v.Type.Kind {
	case schema.Int, schema.Long, schema.Date, schema.Time, schema.Timestamp:
		return func(row int) uint64 { return uint64(v.Int(row)) ^ sign }
	case schema.Float, schema.Double:
		return func(row int) uint64 {
			value := v.Float(row)
			if math.IsNaN(value) {
				return math.MaxUint64
			} else if value == 0 { // of either sign
				return sign
			}
			return FloatRank(value)
		}
	case schema.Decimal:
		return func(row int) uint64 {
			d := v.Decimal(row)
			if low := int64(d.LowBits()); d.HighBits() == low>>63 {
				return uint64(low) ^ sign
			}
			return ^uint64(d.HighBits() >> 63)
		}
	}
	shared := sharedPrefix(v)
	return func(row int) uint64 { return Prefix(v.At(row)[shared:]) }
}

// sharedPrefix returns how many bytes all the values start with, which say nothing of their order.
func sharedPrefix(v *Vector) int {
	var prefix []byte
	seen := false
	for row := range v.Len {
		if v.IsNull(row) {
			continue
		}
		value, n := v.At(row), 0
		if !seen {
			prefix, seen = value, true
		}
		for n < len(prefix) && n < len(value) && prefix[n] == value[n] {
			n++
		}
		prefix = prefix[:n]
	}
	return len(prefix)
}

// radixSort is stable, and passes over the digits in which no two ranks differ.
func radixSort(rows []ranked) []ranked {
	const digitBits = 11
	var differing uint64
	for _, r := range rows {
		differing |= r.rank ^ rows[0].rank
	}
	spare := make([]ranked, len(rows))
	for shift := 0; differing>>shift != 0; shift += digitBits {
		const mask = 1<<digitBits - 1
		if differing>>shift&mask == 0 {
			continue
		}
		var next [mask + 1]int32
		for _, r := range rows {
			next[r.rank>>shift&mask]++
		}
		total := int32(0)
		for digit, count := range next {
			next[digit], total = total, total+count
		}
		for _, r := range rows {
			at := &next[r.rank>>shift&mask]
			spare[*at] = r
			*at++
		}
		rows, spare = spare, rows
	}
	return rows
}
