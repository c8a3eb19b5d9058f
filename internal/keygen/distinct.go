package keygen

import (
	"bytes"

	"github.com/hudi-go/hudi/internal/column"
)

// labels is a text for each row of a batch, with every text held once.
type labels struct {
	texts column.Set
	of    []int32 // for each row, its member of texts
}

// blockRows is how many rows are tested at once for being a run of one value.
const blockRows = 256

// label gives each row of v a text, calling appendText only for the first row
// that has each value, and the first null.
func label(v *column.Vector, appendText func(dst []byte, row int) ([]byte, error)) (*labels, error) {
	const unknown = -1
	out := &labels{of: make([]int32, v.Len)}
	out.texts.Reset(0, 0)
	var values column.Set
	values.Reset(v.Width, 0)
	textOf := []int32{unknown} // for null, then for each member of values
	var scratch []byte
	for from := 0; from < v.Len; from += blockRows {
		block := out.of[from:min(from+blockRows, v.Len)]
		todo := block
		if isRun(v, from, from+len(block)) {
			todo = block[:1]
		}
		part := v.Range(from, from+len(todo))
		values.InsertAll(&part, todo)
		column.Fill(column.Extend(&textOf, 1+values.Len()-len(textOf)), unknown)
		for i, member := range todo {
			if v.IsNull(from + i) {
				member = -1
			}
			text := &textOf[1+member]
			if *text == unknown {
				var err error
				if scratch, err = appendText(scratch[:0], from+i); err != nil {
					return nil, err
				}
				*text = out.texts.Insert(scratch)
			}
			todo[i] = *text
		}
		column.Fill(block[len(todo):], block[0])
	}
	return out, nil
}

// isRun reports whether the rows from from up to to hold one value and no null.
func isRun(v *column.Vector, from, to int) bool {
	// Bytes that equal themselves shifted by one value repeat that value.
	data, width := v.Bytes(from, to), len(v.At(from))
	if len(data) != width*(to-from) || !bytes.Equal(data[width:], data[:len(data)-width]) {
		return false
	}
	if v.Width == 0 {
		for i, offset := range v.Offsets[from:to] {
			if int(offset-v.Offsets[from]) != i*width {
				return false
			}
		}
	}
	return v.Valid == nil || bytes.IndexByte(v.Valid[from:to], 0) < 0
}

// longs views numbers as a vector that is fit for label.
func longs(numbers []int64) *column.Vector {
	return &column.Vector{Len: len(numbers), Values: column.Values{Width: 8, Data: column.BytesOf(numbers)}}
}
