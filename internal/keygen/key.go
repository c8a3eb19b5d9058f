package keygen

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/javatext"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
)

// What stands for a missing value in a key that names its fields.
const (
	nullMark  = "__null__"
	emptyMark = "__empty__"
)

var (
	errNoKey       = errors.New("a record key cannot be null or empty")
	errNoKeyFields = errs.New(errs.Invalid, "the table has no key fields: its keys are generated")
	errKeysTooLong = errs.New(errs.Invalid, "the keys of one batch are over %d bytes", math.MaxInt32)
)

// Keys returns the record key of each row. Only the key fields' columns are needed.
// The result may share memory with b.
func (g *Generator) Keys(b *column.Batch) (*column.Vector, error) {
	cols := make([]*column.Vector, len(g.key))
	for i := range g.key {
		var err error
		if cols[i], err = g.key[i].in(b); err != nil {
			return nil, err
		}
	}
	return g.keys(cols)
}

// Integers returns the key field if it is one integer with no null, and otherwise nil.
// Such keys cannot be bad, so they can wait for [AppendIntegers].
func (g *Generator) Integers(b *column.Batch) *column.Vector {
	if len(g.key) != 1 || g.named || g.key[0].typ.Kind != schema.Long && g.key[0].typ.Kind != schema.Int {
		return nil
	}
	if v := b.Field(g.key[0].path); v != nil && v.FirstNull() < 0 {
		return v
	}
	return nil
}

// AppendIntegers appends the keys for a vector that [Generator.Integers] returned.
func AppendIntegers(keys, numbers *column.Vector) {
	ends := column.Extend(&keys.Offsets, numbers.Len)
	if keys.Len += numbers.Len; numbers.Width == 8 {
		keys.Data = javatext.AppendLongs(keys.Data, column.As[int64](numbers.Data), ends)
	} else {
		keys.Data = javatext.AppendLongs(keys.Data, column.As[int32](numbers.Data), ends)
	}
}

// KeyOf returns the record key for one value of each key field.
func (g *Generator) KeyOf(values ...any) (string, error) {
	if len(g.key) == 0 {
		return "", errNoKeyFields
	}
	if len(values) != len(g.key) {
		return "", errs.New(errs.Invalid, "a key needs one value for each of %d fields, not %d", len(g.key), len(values))
	}
	cols := make([]*column.Vector, len(values))
	for i, f := range g.key {
		cols[i] = column.New(f.typ)
		if err := rows.AppendValue(cols[i], values[i]); err != nil {
			return "", badKeyValue(f.name, err)
		}
	}
	keys, err := g.keys(cols)
	if e, ok := errors.AsType[*errs.RowError](err); ok {
		return "", badKeyValue(e.Field, e.Err)
	} else if err != nil {
		return "", err
	}
	return string(keys.At(0)), nil
}

func badKeyValue(field string, err error) error {
	return errs.New(errs.Invalid, "key field %q: %w", field, err)
}

// Generated returns n keys for a table with no key fields.
func Generated(instant string, task, firstRow, n int) *column.Vector {
	prefix := fmt.Appendf(nil, "%s_%d_", instant, task)
	keys := newKeys(n, len(prefix)+textLength(int64(firstRow+n)))
	data := keys.Data
	for i := range n {
		data = javatext.AppendLong(append(data, prefix...), int64(firstRow+i))
		keys.Offsets[i+1] = int32(len(data))
	}
	keys.Data = data
	return keys
}

// newKeys returns a vector for the caller to fill with n keys of about the given length.
func newKeys(n, length int) *column.Vector {
	values := column.Values{Data: make([]byte, 0, n*length+javatext.LongRoom), Offsets: make([]int32, n+1)}
	return &column.Vector{Type: meta.Text, Len: n, Values: values}
}

func textLength(n int64) int {
	var buffer [javatext.LongRoom]byte
	return len(javatext.AppendLong(buffer[:0], n))
}

func (g *Generator) keys(cols []*column.Vector) (*column.Vector, error) {
	if len(cols) == 0 {
		return nil, errNoKeyFields
	}
	f, v := &g.key[0], cols[0]
	switch {
	case g.named:
		return g.rowByRow(cols)
	case v.FirstNull() >= 0:
		return nil, errs.At(v.FirstNull(), f.name, errNoKey)
	case f.isText():
		for row := range v.Len {
			if v.Offsets[row] == v.Offsets[row+1] {
				return nil, errs.At(row, f.name, errNoKey)
			}
		}
		return &column.Vector{Type: meta.Text, Len: v.Len, Values: v.Values}, nil
	case v.Len > 0 && (f.typ.Kind == schema.Long || f.typ.Kind == schema.Int):
		keys := newKeys(v.Len, max(textLength(v.Int(0)), textLength(v.Int(v.Len/2)), textLength(v.Int(v.Len-1))))
		keys.Reset()
		AppendIntegers(keys, v)
		return filled(keys, keys.Data)
	default:
		return g.rowByRow(cols)
	}
}

func (g *Generator) rowByRow(cols []*column.Vector) (*column.Vector, error) {
	const sample = 16 // rows from which to guess the length of the rest
	keys := newKeys(cols[0].Len, 0)
	data := keys.Data
	for row := range keys.Len {
		if row == sample {
			data = slices.Grow(data, min((len(data)/sample+4)*keys.Len, 64<<20))
		}
		var err error
		if data, err = g.appendKey(data, cols, row); err != nil {
			return nil, err
		}
		keys.Offsets[row+1] = int32(len(data))
	}
	return filled(keys, data)
}

func filled(keys *column.Vector, data []byte) (*column.Vector, error) {
	if len(data) > math.MaxInt32 {
		return nil, errKeysTooLong
	}
	keys.Data = data
	return keys, nil
}

func (g *Generator) appendKey(dst []byte, cols []*column.Vector, row int) ([]byte, error) {
	blank := true
	for i, v := range cols {
		f := &g.key[i]
		if i > 0 {
			dst = append(dst, ',')
		}
		if g.named {
			dst = append(append(dst, f.name...), ':')
		}
		switch {
		case v.IsNull(row):
			dst = append(dst, nullMark...)
		case f.isText() && len(v.At(row)) == 0:
			dst = append(dst, emptyMark...)
		default:
			var err error
			if dst, err = f.appendText(dst, v, row); err != nil {
				return nil, errs.At(row, f.name, err)
			}
			blank = false
		}
	}
	if blank {
		return nil, errs.At(row, g.key[0].name, errNoKey)
	}
	return dst, nil
}
