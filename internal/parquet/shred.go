package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

// shred takes a top-level vector apart and passes each leaf's rows to emit.
// Those of a flat column with no nulls are the vector's own memory.
func (n *node) shred(v *column.Vector, emit func(*leaf, leafRows)) {
	if l := n.leaves[0]; !n.typ.Nested() && (l.maxDef == 0 || v.FirstNull() < 0) {
		emit(l, leafRows{allDefined(v.Len), l.toPhysical(v.Range(0, v.Len))})
		return
	}
	n.descend(v, slots{def: make([]byte, v.Len), entry: column.Sequence(v.Len), rows: v.Len}, emit)
}

// slots are the levels of some rows, worked out as far as one node.
type slots struct {
	rep   []byte
	def   []byte  // set only where the slot has ended
	entry []int32 // the slot's row in the node's vector; -1 if it has ended at a null or an empty list
	rows  int
}

func (n *node) descend(v *column.Vector, s slots, emit func(*leaf, leafRows)) {
	if n.typ.Nullable && v.Valid != nil {
		s.def, s.entry = slices.Clone(s.def), slices.Clone(s.entry)
		for i, entry := range s.entry {
			if entry >= 0 && v.Valid[entry] == 0 {
				s.def[i], s.entry[i] = n.defined-1, -1
			}
		}
	}
	switch n.typ.Kind {
	case schema.Struct:
	case schema.List, schema.Map:
		s = n.expand(v.Offsets, s)
	default:
		emit(n.leaves[0], n.leaves[0].collect(v, s))
	}
	for i, child := range n.children {
		child.descend(v.Children[i], s, emit)
	}
}

// expand gives each element of a list or map a slot.
func (n *node) expand(offsets []int32, s slots) slots {
	most := len(s.entry) + int(offsets[len(offsets)-1]-offsets[0])
	rep, def, entries, at := make([]byte, most), make([]byte, most), make([]int32, most), 0
	column.Fill(rep, n.rep+1)
	for i, entry := range s.entry {
		if rep[at] = 0; s.rep != nil {
			rep[at] = s.rep[i]
		}
		switch {
		case entry < 0:
			def[at], entries[at] = s.def[i], -1
			at++
		case offsets[entry] == offsets[entry+1]:
			def[at], entries[at] = n.defined, -1
			at++
		default:
			for element := offsets[entry]; element < offsets[entry+1]; element++ {
				entries[at] = element
				at++
			}
		}
	}
	return slots{rep[:at], def[:at], entries[:at], s.rows}
}

func (l *leaf) collect(v *column.Vector, s slots) leafRows {
	def, present, count := make([]byte, len(s.entry)), make([]int32, len(s.entry)+1), 0
	for i, entry := range s.entry {
		has := flag(entry >= 0)
		def[i] = s.def[i] + has*(l.maxDef-s.def[i])
		present[count] = entry
		count += int(has)
	}
	out := leafRows{levels: levels{rep: s.rep, def: def, rows: s.rows, slots: len(def), values: count}}
	if count > 0 && int(present[count-1]-present[0]) == count-1 {
		out.Values = v.Range(int(present[0]), int(present[0])+count)
	} else {
		out.Clear(v.Width)
		out.AddTaken(&v.Values, present[:count])
	}
	out.Values = l.toPhysical(out.Values)
	return out
}

// toPhysical is the inverse of toLogical, for the types that a Layout has.
func (l *leaf) toPhysical(values column.Values) column.Values {
	if l.typ.Kind != schema.Decimal {
		return values
	}
	decimals, n := column.Vector{Values: values}, values.Count()
	out := column.Values{Data: make([]byte, 0, n*l.width+8)}
	out.Clear(l.width)
	for i := range n {
		if l.width > 0 && l.width <= 8 {
			end := len(out.Data) + l.width
			out.Data = binary.BigEndian.AppendUint64(out.Data, decimals.Decimal(i).LowBits()<<(64-8*l.width))[:end]
			continue
		}
		if out.Data = column.AppendBigEndian(out.Data, decimals.Decimal(i), l.width); l.width == 0 {
			out.Offsets = append(out.Offsets, int32(len(out.Data)))
		}
	}
	return out
}
