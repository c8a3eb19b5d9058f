package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/parquet-go/parquet-go/format"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

// leafRows is some rows of one leaf: their levels, and the values that are not null, in physical form.
type leafRows struct {
	levels
	column.Values
}

// assemble builds the node's vector, which must come to length rows, from its
// leaves. It takes over their memory.
func (n *node) assemble(decoded []leafRows, length int) (*column.Vector, error) {
	l := n.leaves[0]
	first := &decoded[l.index]
	v := &column.Vector{Type: n.typ}
	childLength := n.shape(v, l, &first.levels)
	if v.Len != length {
		return nil, fmt.Errorf("the levels of column %s do not match those beside it", l.name())
	}
	if !n.typ.Nested() {
		if present := v.Len - bytes.Count(v.Valid, []byte{0}); present != first.Count() {
			return nil, fmt.Errorf("the levels of column %s call for %d values, and it has %d", l.name(), present, first.Count())
		}
		values, err := l.toLogical(first.Values)
		v.Values = spread(values, v.Valid)
		return v, err
	}
	for _, child := range n.children {
		member, err := child.assemble(decoded, childLength)
		if err != nil {
			return nil, err
		}
		v.Children = append(v.Children, member)
	}
	return v, nil
}

// shape sets the length, validity and list offsets of v from the levels of a
// leaf beneath the node, and returns the length of v's children.
func (n *node) shape(v *column.Vector, l *leaf, lv *levels) int {
	complete := lv.values == lv.slots
	isList := n.typ.Kind == schema.List || n.typ.Kind == schema.Map
	switch {
	case complete && n.rep == l.maxRep:
		v.Len = lv.slots
		return v.Len
	case l.maxRep == 0 && l.maxDef == 1 && n.defined == 1:
		v.Len, v.Valid = lv.slots, lv.def
		return v.Len
	}
	valid, nulls, elements := make([]byte, lv.slots+1), byte(0), int32(0)
	if isList {
		v.Offsets = make([]int32, lv.slots+1)
	}
	// The loop writes each slot's entry, and keeps it only if the slot starts a value.
	at := 0
	for i := range lv.slots {
		rep, def := byte(0), l.maxDef
		if l.maxRep > 0 {
			rep = lv.rep[i]
		}
		if !complete {
			def = lv.def[i]
		}
		starts := flag(rep <= n.rep) & flag(def >= n.exists)
		valid[at] = flag(def >= n.defined)
		nulls |= starts &^ valid[at]
		if isList {
			v.Offsets[at] = elements
			elements += int32(flag(rep <= n.rep+1) & flag(def > n.defined))
		}
		at += int(starts)
	}
	if v.Len = at; nulls != 0 {
		v.Valid = valid[:at]
	}
	if !isList {
		return at
	}
	v.Offsets = append(v.Offsets[:at], elements)
	return int(elements)
}

// flag compiles to no branch.
func flag(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// spread makes room among the values for the rows that are null, in place.
func spread(values column.Values, valid []byte) column.Values {
	next := values.Count()
	switch nulls := len(valid) - next; {
	case valid == nil:
	case values.Width == 0:
		column.Extend(&values.Offsets, nulls)
		for i := len(valid); i > next; i-- {
			values.Offsets[i] = values.Offsets[next]
			next -= int(valid[i-1])
		}
	default:
		clear(column.Extend(&values.Data, nulls*values.Width))
		spreadFixed(&values, valid, next)
	}
	return values
}

// spreadFixed leaves a neighbour's value in each null row.
func spreadFixed(values *column.Values, valid []byte, count int) {
	switch values.Width {
	case 4:
		spreadSlice(column.As[uint32](values.Data), valid, count)
	case 8:
		spreadSlice(column.As[uint64](values.Data), valid, count)
	default:
		for i := len(valid) - 1; i >= count; i-- {
			count -= int(valid[i])
			copy(values.At(i), values.At(count))
		}
	}
}

func spreadSlice[T uint32 | uint64](values []T, valid []byte, count int) {
	for i := len(valid) - 1; i >= count; i-- {
		count -= int(valid[i])
		values[i] = values[count]
	}
}

// toLogical converts physical values to the form that a vector of the leaf's type holds.
func (l *leaf) toLogical(values column.Values) (column.Values, error) {
	if l.typ.Kind == schema.Decimal {
		return l.toDecimals(&values)
	}
	if l.physical != format.Int96 && !l.unsigned && !l.nanoTime {
		return values, nil
	}
	out := make([]int64, values.Count())
	for i := range out {
		switch value := values.At(i); {
		case l.physical == format.Int96:
			const epochJulianDay, microsPerDay = 2440588, 86400e6
			day := int64(binary.LittleEndian.Uint32(value[8:])) - epochJulianDay
			out[i] = day*microsPerDay + int64(binary.LittleEndian.Uint64(value))/1000
		case l.nanoTime:
			out[i] = int64(binary.LittleEndian.Uint64(value)) / 1000
		case len(value) == 4:
			out[i] = int64(binary.LittleEndian.Uint32(value))
		default:
			if out[i] = int64(binary.LittleEndian.Uint64(value)); out[i] < 0 {
				return column.Values{Width: 8}, errors.New("an unsigned value does not fit a long")
			}
		}
	}
	return column.Values{Width: 8, Data: column.BytesOf(out)}, nil
}

func (l *leaf) toDecimals(values *column.Values) (_ column.Values, err error) {
	out := make([]decimal128.Num, values.Count())
	for i := 0; i < len(out) && err == nil; i++ {
		switch value := values.At(i); {
		case l.physical == format.Int32:
			out[i] = decimal128.FromI64(int64(int32(binary.LittleEndian.Uint32(value))))
		case l.physical == format.Int64:
			out[i] = decimal128.FromI64(int64(binary.LittleEndian.Uint64(value)))
		case len(value) > 0 && len(value) <= 8 && cap(value) >= 8:
			out[i] = decimal128.FromI64(int64(binary.BigEndian.Uint64(value[:8])) >> (64 - 8*len(value)))
		default:
			out[i], err = column.DecimalFromBigEndian(value)
		}
	}
	return column.Values{Width: 16, Data: column.BytesOf(out)}, err
}
