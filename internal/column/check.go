package column

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"unicode/utf8"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
)

// Check returns a row error for a value that v's type does not allow: a null,
// broken UTF-8, an unknown symbol or too many digits. If live is not nil, only
// the rows where it is 1 count.
func (v *Vector) Check(live []byte) error {
	if !v.Type.Nullable && v.FirstNull() >= 0 {
		for i, valid := range v.Valid {
			if valid == 0 && (live == nil || live[i] == 1) {
				return errs.AtRow(i, errors.New("the value is null or missing, but the field is not nullable"))
			}
		}
	}
	switch v.Type.Kind {
	case schema.Struct:
		live = both(live, v.Valid)
		for i, child := range v.Children {
			if err := child.Check(live); err != nil {
				return errs.InField(v.Type.Fields[i].Name, err)
			}
		}
	case schema.List, schema.Map:
		return v.checkElements(both(live, v.Valid))
	case schema.String:
		if !v.isUTF8() {
			return v.checkEach(live, "is not valid UTF-8", func(i int) bool { return utf8.Valid(v.At(i)) })
		}
	case schema.Enum:
		return v.checkEach(live, "is not a symbol of "+v.Type.String(), func(i int) bool {
			return slices.Contains(v.Type.Symbols, StringOf(v.At(i)))
		})
	case schema.Decimal:
		return v.checkEach(live, "is too large for "+v.Type.String(), func(i int) bool {
			return v.Decimal(i).FitsInPrecision(int32(v.Type.Precision))
		})
	}
	return nil
}

func (v *Vector) checkEach(live []byte, fault string, ok func(i int) bool) error {
	for i := range v.Len {
		if !v.IsNull(i) && (live == nil || live[i] == 1) && !ok(i) {
			return errs.AtRow(i, fmt.Errorf("%s %s", Quote(string(v.Text(nil, i))), fault))
		}
	}
	return nil
}

// isUTF8 checks all the values in one pass.
func (v *Vector) isUTF8() bool {
	data := v.Bytes(0, v.Len)
	if isASCII(data) {
		return true
	}
	end := v.Offsets[v.Len]
	return utf8.Valid(data) && !slices.ContainsFunc(v.Offsets[:v.Len], func(start int32) bool {
		return start < end && !utf8.RuneStart(v.Data[start])
	})
}

func isASCII(data []byte) bool {
	var all uint64
	blocks := As[[8]uint64](data)
	for i := range blocks {
		b := &blocks[i]
		all |= b[0] | b[1] | b[2] | b[3] | b[4] | b[5] | b[6] | b[7]
	}
	for _, b := range data[64*len(blocks):] {
		all |= uint64(b)
	}
	return all&0x8080808080808080 == 0
}

func (v *Vector) checkElements(live []byte) error {
	first, end := v.Offsets[0], v.Offsets[v.Len]
	var liveElements []byte
	if live != nil {
		liveElements = make([]byte, end-first)
		for i, isLive := range live {
			Fill(liveElements[v.Offsets[i]-first:v.Offsets[i+1]-first], isLive)
		}
	}
	for _, child := range v.Children {
		if e, ok := errors.AsType[*errs.RowError](child.Slice(int(first), int(end)).Check(liveElements)); ok {
			return errs.AtRow(sort.Search(v.Len, func(i int) bool { return int64(v.Offsets[i+1]-first) > e.Row }), e)
		}
	}
	return nil
}

// both intersects two masks, where nil means all ones.
func both(a, b []byte) []byte {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	out := make([]byte, len(a))
	for i := range out {
		out[i] = a[i] & b[i]
	}
	return out
}
