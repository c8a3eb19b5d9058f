package parquet

import (
	"errors"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/hudi-go/hudi/internal/column"
)

// boundsBuilder collects the statistics of one leaf, for row groups or for pages.
type boundsBuilder struct {
	leaf *leaf
	column.Bounds
}

func newBounds(l *leaf) *boundsBuilder {
	return &boundsBuilder{l, column.Bounds{Min: column.New(l.typ), Max: column.New(l.typ)}}
}

func (b *boundsBuilder) add(low, high []byte, known bool, nulls, rows int64) {
	b.Nulls, b.Rows = append(b.Nulls, nulls), append(b.Rows, rows)
	l := b.leaf
	// Writers disagree on the order of INT96 and unsigned values.
	known = known && l.physical != format.Int96 && !l.unsigned &&
		(l.width == 0 || len(low) == l.width && len(high) == l.width) &&
		(!l.isFloat() || !math.IsNaN(floatOf(low)) && !math.IsNaN(floatOf(high)))
	if known {
		var both column.Values
		both.Clear(l.width)
		both.Add(low)
		both.Add(high)
		if logical, err := l.toLogical(both); err == nil {
			b.Min.PushBytes(logical.At(0))
			b.Max.PushBytes(logical.At(1))
			return
		}
	}
	b.Min.AppendNulls(1)
	b.Max.AppendNulls(1)
}

// GroupBounds returns the statistics of each row group for the scalar at a path of positions through structs.
func (f *Footer) GroupBounds(path []int) column.Bounds {
	l := f.tree.find(path)
	b := newBounds(l)
	for g := range f.Groups() {
		s := &f.chunk(g, l.index).MetaData.Statistics
		// An absent count is decoded as 0, so only ours can be believed.
		nulls := s.NullCount
		if nulls == 0 && l.maxDef > 0 && !f.IsOurs() {
			nulls = -1
		}
		b.add(s.MinValue, s.MaxValue, s.MinValue != nil && s.MaxValue != nil, nulls, int64(f.GroupRows(g)))
	}
	return b.Bounds
}

// PageBounds is like GroupBounds for the pages of one row group. It reports false if the file does not say.
func (f File) PageBounds(group int, path []int) (_ column.Bounds, ok bool, err error) {
	defer f.explain(&err)
	l := f.tree.find(path)
	if f.chunk(group, l.index).ColumnIndexOffset == 0 {
		return column.Bounds{}, false, nil
	}
	pages, err := f.pageInfos(group, l.index)
	b := newBounds(l)
	for _, p := range pages {
		b.add(p.min, p.max, p.min != nil, int64(p.nulls), int64(p.rows))
	}
	return b.Bounds, len(pages) > 0, err
}

// pageInfos reads a chunk's page index. Without a column index, each page is marked as holding a NaN.
func (f File) pageInfos(group, leaf int) ([]pageInfo, error) {
	locations, err := f.pageLocations(group, leaf)
	if err != nil {
		return nil, err
	}
	chunk := f.chunk(group, leaf)
	var index format.ColumnIndex
	known, err := f.readIndex(chunk.ColumnIndexOffset, chunk.ColumnIndexLength, &index)
	n := len(locations)
	if err == nil && known && n > 0 && (len(index.NullPages) != n || len(index.MinValues) != n || len(index.MaxValues) != n) {
		err = errors.New("a column index does not match its offset index")
	}
	if err != nil {
		return nil, err
	}
	pages, end := make([]pageInfo, n), int64(f.GroupRows(group))
	for i := n - 1; i >= 0; i-- {
		p := &pages[i]
		*p = pageInfo{size: int(locations[i].CompressedPageSize), rows: int(end - locations[i].FirstRowIndex), nulls: -1}
		if p.nan, end = !known, locations[i].FirstRowIndex; known && !index.NullPages[i] {
			p.min, p.max = append([]byte{}, index.MinValues[i]...), append([]byte{}, index.MaxValues[i]...)
		}
		if len(index.NullCounts) == n {
			p.nulls = int(index.NullCounts[i])
		}
	}
	return pages, nil
}
