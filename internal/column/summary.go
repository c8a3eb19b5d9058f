package column

import (
	"slices"

	"github.com/hudi-go/hudi/schema"
)

// Summary is the bounds of all the scalars of a file. It is packed, and refers
// to none of the rows, since a commit holds one for each file that it writes.
type Summary struct {
	paths   [][]int
	rows    int64
	scalars []scalarSummary
	values  Values // each scalar's least, then its greatest
}

type scalarSummary struct {
	typ   *schema.Type
	nulls int64
	known bool
}

// ScalarPaths returns, in order, the paths of the scalars that are not inside a list or map.
func ScalarPaths(t *schema.Type) (paths [][]int) {
	for i, f := range t.Fields {
		if f.Type.Kind == schema.Struct {
			for _, inner := range ScalarPaths(f.Type) {
				paths = append(paths, append([]int{i}, inner...))
			}
		} else if !f.Type.Nested() {
			paths = append(paths, []int{i})
		}
	}
	return paths
}

// Summarize totals the bounds at each of the paths, which it shares.
func Summarize(paths [][]int, boundsOf func(path []int) Bounds) *Summary {
	s := &Summary{paths: paths, scalars: make([]scalarSummary, len(paths))}
	s.values.Clear(0)
	for i, path := range paths {
		total := boundsOf(path).Total()
		s.rows, s.scalars[i] = total.Rows[0], scalarSummary{total.Min.Type, total.Nulls[0], !total.Min.IsNull(0)}
		s.values.Add(total.Min.At(0))
		s.values.Add(total.Max.At(0))
	}
	return s
}

// Of returns one zone for the scalar at a path, or none if the summary lacks it.
func (s *Summary) Of(path []int) Bounds {
	i, found := slices.BinarySearchFunc(s.paths, path, slices.Compare)
	if !found {
		return Bounds{}
	}
	scalar := s.scalars[i]
	bound := func(at int) *Vector {
		if !scalar.known {
			return Nulls(scalar.typ, 1)
		}
		v := New(scalar.typ)
		v.PushBytes(s.values.At(at))
		return v
	}
	return Bounds{bound(2 * i), bound(2*i + 1), []int64{scalar.nulls}, []int64{s.rows}}
}
