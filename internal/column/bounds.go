package column

import "slices"

// Bounds are the statistics of one column over several zones of rows, such as
// files or pages. The least and greatest values may be looser than the true ones.
type Bounds struct {
	Min, Max *Vector // a row for each zone; null where unknown, or if the zone has only nulls
	Nulls    []int64 // -1 where unknown
	Rows     []int64
}

// Total merges the zones into one.
func (b Bounds) Total() Bounds {
	var nulls, rows int64
	least, greatest, known := -1, -1, true
	lower, higher := Comparer(b.Min, b.Min), Comparer(b.Max, b.Max)
	for i := range b.Rows {
		if rows += b.Rows[i]; nulls >= 0 && b.Nulls[i] >= 0 {
			nulls += b.Nulls[i]
		} else {
			nulls = -1
		}
		if b.Min.IsNull(i) {
			known = known && b.Nulls[i] == b.Rows[i]
			continue
		}
		if least < 0 || lower(i, least) < 0 {
			least = i
		}
		if greatest < 0 || higher(i, greatest) > 0 {
			greatest = i
		}
	}
	if !known || least < 0 {
		return Bounds{Nulls(b.Min.Type, 1), Nulls(b.Min.Type, 1), []int64{nulls}, []int64{rows}}
	}
	return Bounds{b.Min.Slice(least, least+1), b.Max.Slice(greatest, greatest+1), []int64{nulls}, []int64{rows}}
}

// With returns the total of two zones.
func (b Bounds) With(other Bounds) Bounds {
	both := Bounds{New(b.Min.Type), New(b.Min.Type), slices.Concat(b.Nulls, other.Nulls), slices.Concat(b.Rows, other.Rows)}
	for _, zone := range []Bounds{b, other} {
		both.Min.AppendRange(zone.Min, 0, 1)
		both.Max.AppendRange(zone.Max, 0, 1)
	}
	return both.Total()
}

// EachRow returns a scalar vector as bounds, with a zone for each row.
func EachRow(v *Vector) Bounds {
	b := Bounds{Min: v, Max: v, Nulls: make([]int64, v.Len), Rows: slices.Repeat([]int64{1}, v.Len)}
	for i, valid := range v.Valid {
		b.Nulls[i] = int64(1 - valid)
	}
	return b
}
