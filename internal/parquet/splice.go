package parquet

import (
	"bytes"
	"encoding/binary"

	"github.com/hudi-go/hudi/internal/column"
)

// rowIndex tells where each row of a page starts, and where the last one ends.
type rowIndex struct {
	page
	firstSlot []int32 // among the levels; empty if each row has one
	firstByte []int32 // in the data; empty if each row has one value of one width
}

// build indexes the page. Past the first rows it is only right about the end.
func (x *rowIndex) build(l *leaf, p page, rows int) error {
	x.page, x.firstSlot, x.firstByte = p, x.firstSlot[:0], x.firstByte[:0]
	complete, size := p.values == p.slots, p.values*p.width
	switch {
	case p.width == 0 && l.maxRep == 0 && complete:
		starts := column.Extend(&x.firstByte, rows+1)
		for row := range rows {
			if starts[row] = int32(size); size+4 > len(p.data) {
				return errShortPage
			}
			size += 4 + int(binary.LittleEndian.Uint32(p.data[size:size+4]))
		}
		starts[rows] = int32(size)
	case l.maxRep > 0 || !complete:
		size = x.walkLevels(l)
	}
	if size > len(p.data) {
		return errShortPage
	}
	if p.width > 0 {
		x.data = p.data[:size]
	}
	return nil
}

// walkLevels indexes a page that has nulls or lists, and returns the size of its values.
func (x *rowIndex) walkLevels(l *leaf) (size int) {
	n, row := x.slots, 0
	slots, starts := column.Extend(&x.firstSlot, x.rows+2), column.Extend(&x.firstByte, x.rows+2)
	for slot := range n {
		slots[row], starts[row] = int32(slot), int32(size)
		row += int(flag(l.maxRep == 0 || x.rep[slot] == 0))
		if has := flag(len(x.def) == 0 || x.def[slot] == l.maxDef); x.width > 0 {
			size += int(has) * x.width
		} else if has == 1 {
			if size+4 > len(x.data) {
				return len(x.data) + 1
			}
			size += 4 + int(binary.LittleEndian.Uint32(x.data[size:size+4]))
		}
	}
	slots[row], starts[row] = int32(n), int32(size)
	return size
}

// dataOf returns the values of the rows from from up to to.
func (x *rowIndex) dataOf(from, to int) []byte {
	switch {
	case len(x.firstByte) == 0:
		return x.data[from*x.width : to*x.width]
	case to == x.rows:
		return x.data[x.firstByte[from]:]
	}
	return x.data[x.firstByte[from]:x.firstByte[to]]
}

// levelsOf returns the levels of the rows from from up to to, for a page that has nulls or lists.
func (x *rowIndex) levelsOf(l *leaf, from, to int) levels {
	if len(x.firstSlot) == 0 {
		return allDefined(to - from)
	}
	first, end := int(x.firstSlot[from]), int(x.firstSlot[to])
	lv := levels{rows: to - from, slots: end - first, values: end - first}
	if l.maxRep > 0 {
		lv.rep = x.rep[first:end]
	}
	if len(x.def) > 0 {
		lv.def = x.def[first:end]
		lv.values = bytes.Count(lv.def, []byte{l.maxDef})
	}
	return lv
}

// differs reports whether edits change the old page, whose first row is first.
func (p *patcher) differs(first int, edits []Edit, hasLevels bool) bool {
	for i, edit := range edits {
		row := int(edit.Row) - first
		if edit.Delete || !bytes.Equal(p.oldRows.dataOf(row, row+1), p.freshRows.dataOf(i, i+1)) {
			return true
		}
		if hasLevels {
			if before, after := p.oldRows.levelsOf(p.leaf, row, row+1), p.freshRows.levelsOf(p.leaf, i, i+1); !before.equal(&after) {
				return true
			}
		}
	}
	return false
}

// splice sets p.spliced to a page with edits applied, unless they change nothing.
// fresh has the rows that replace those of old, whose first row is first.
func (p *patcher) splice(old page, first int, edits []Edit, fresh page) (changed bool, _ error) {
	if len(edits) == 0 {
		return false, nil
	}
	l, out := p.leaf, &p.spliced
	if err := p.oldRows.build(l, old, int(edits[len(edits)-1].Row)-first+1); err != nil {
		return false, err
	}
	if err := p.freshRows.build(l, fresh, fresh.rows); err != nil {
		return false, err
	}
	hasLevels := len(p.oldRows.firstSlot)+len(p.freshRows.firstSlot) > 0
	if !p.differs(first, edits, hasLevels) {
		return false, nil
	}
	out.reset(l, old.indexed)
	out.data = column.Grow(out.data, len(old.data)+len(fresh.data))
	add := func(x *rowIndex, from, to int) {
		if from == to {
			return
		}
		if out.data = append(out.data, x.dataOf(from, to)...); hasLevels {
			out.levels.add(l, x.levelsOf(l, from, to))
		}
	}
	kept, used := 0, 0
	for _, edit := range edits {
		add(&p.oldRows, kept, int(edit.Row)-first)
		if kept = int(edit.Row) - first + 1; !edit.Delete {
			add(&p.freshRows, used, used+1)
			used++
		}
	}
	if add(&p.oldRows, kept, old.rows); !hasLevels {
		out.rows = old.rows - len(edits) + used
		out.slots, out.values = out.rows, out.rows
	}
	return true, nil
}
