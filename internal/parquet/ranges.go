package parquet

// Range is the rows from From up to To.
type Range struct{ From, To int }

// AddRange appends a range that does not start before the last one does, joining the two if they touch.
func AddRange(ranges []Range, r Range) []Range {
	if last := len(ranges) - 1; last >= 0 && r.From <= ranges[last].To {
		ranges[last].To = max(ranges[last].To, r.To)
		return ranges
	}
	if r.From >= r.To {
		return ranges
	}
	return append(ranges, r)
}

// RangesWhere returns the rows of the zones that keep accepts, given each zone's length.
func RangesWhere(lengths []int64, keep func(zone int) bool) (ranges []Range) {
	start := 0
	for zone, length := range lengths {
		if keep(zone) {
			ranges = AddRange(ranges, Range{start, start + int(length)})
		}
		start += int(length)
	}
	return ranges
}

// Union returns the rows that are in either.
func Union(a, b []Range) (ranges []Range) {
	for len(a) > 0 || len(b) > 0 {
		if len(a) == 0 || len(b) > 0 && b[0].From < a[0].From {
			a, b = b, a
		}
		ranges, a = AddRange(ranges, a[0]), a[1:]
	}
	return ranges
}

// Intersect returns the rows that are in both.
func Intersect(a, b []Range) (ranges []Range) {
	for len(a) > 0 && len(b) > 0 {
		if b[0].To < a[0].To {
			a, b = b, a
		}
		if both := (Range{max(a[0].From, b[0].From), a[0].To}); both.From < both.To {
			ranges = AddRange(ranges, both)
		}
		a = a[1:]
	}
	return ranges
}

// Positions tells where in a file the rows that are read from some ranges are.
type Positions struct {
	start  int64
	ranges []Range
	read   int // rows of earlier batches, less those of the ranges that were dropped
}

// NewPositions starts at the first of the ranges of the row group that starts at start.
func NewPositions(start int64, ranges []Range) *Positions { return &Positions{start, ranges, 0} }

// Of returns the position of a row of the current batch. Rows must be asked for in order.
func (p *Positions) Of(row int) int64 {
	for p.read+row >= p.ranges[0].To-p.ranges[0].From {
		p.read, p.ranges = p.read-(p.ranges[0].To-p.ranges[0].From), p.ranges[1:]
	}
	return p.start + int64(p.ranges[0].From+p.read+row)
}

// Advance moves past a batch of n rows.
func (p *Positions) Advance(n int) { p.read += n }
