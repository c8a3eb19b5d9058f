package column

import (
	"bytes"

	"github.com/hudi-go/hudi/schema"
)

// Equal reports whether row i of a is the same as row j of b, which has the same type.
func Equal(a *Vector, i int, b *Vector, j int) bool {
	switch {
	case a.IsNull(i) || b.IsNull(j):
		return a.IsNull(i) == b.IsNull(j)
	case !a.Type.Nested():
		return bytes.Equal(a.At(i), b.At(j))
	}
	n := 1
	if a.Type.Kind != schema.Struct {
		if n = int(a.Offsets[i+1] - a.Offsets[i]); n != int(b.Offsets[j+1]-b.Offsets[j]) {
			return false
		}
		i, j = int(a.Offsets[i]), int(b.Offsets[j])
	}
	for c := range a.Children {
		for k := range n {
			if !Equal(a.Children[c], i+k, b.Children[c], j+k) {
				return false
			}
		}
	}
	return true
}
