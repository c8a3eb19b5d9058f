package column

import (
	"bytes"
	"cmp"

	"github.com/hudi-go/hudi/schema"
)

// Comparer returns a function that orders row i of a against row j of b. They
// are scalars of one type. Null comes first and NaN last, as in Spark.
func Comparer(a, b *Vector) func(i, j int) int {
	values := valueComparer(a, b)
	if a.Valid == nil && b.Valid == nil {
		return values
	}
	return func(i, j int) int {
		switch aNull, bNull := a.IsNull(i), b.IsNull(j); {
		case aNull && bNull:
			return 0
		case aNull:
			return -1
		case bNull:
			return 1
		}
		return values(i, j)
	}
}

func valueComparer(a, b *Vector) func(i, j int) int {
	switch a.Type.Kind {
	case schema.Int, schema.Long, schema.Date, schema.Time, schema.Timestamp:
		if a.Width == 4 {
			return numberComparer[int32](a, b)
		}
		return numberComparer[int64](a, b)
	case schema.Float, schema.Double:
		// cmp.Compare puts NaN first; negating both sides and swapping them puts it last.
		return func(i, j int) int { return cmp.Compare(-b.Float(j), -a.Float(i)) }
	case schema.Decimal:
		return func(i, j int) int { return a.Decimal(i).Cmp(b.Decimal(j)) }
	default:
		return func(i, j int) int { return bytes.Compare(a.At(i), b.At(j)) }
	}
}

func numberComparer[T int32 | int64](a, b *Vector) func(i, j int) int {
	x, y := As[T](a.Data), As[T](b.Data)
	return func(i, j int) int { return cmp.Compare(x[i], y[j]) }
}

// RowComparer compares rows by several columns, from left to right.
func RowComparer(a, b []*Vector) func(i, j int) int {
	if len(a) == 1 {
		return Comparer(a[0], b[0])
	}
	comparers := make([]func(i, j int) int, len(a))
	for c := range a {
		comparers[c] = Comparer(a[c], b[c])
	}
	return func(i, j int) int {
		for _, compare := range comparers {
			if order := compare(i, j); order != 0 {
				return order
			}
		}
		return 0
	}
}
