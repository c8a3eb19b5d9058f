package rows

import (
	"errors"
	"slices"

	"github.com/hudi-go/hudi/internal/errs"
)

// FaultOfRow tells one row's fault from one that all rows share.
func FaultOfRow(err error) (*errs.RowError, bool) {
	fault, ok := errors.AsType[*errs.RowError](err)
	return fault, ok && !errors.Is(err, errs.SchemaMismatch)
}

// Sift rejects the rows that try finds fault with, and returns the others.
func Sift(some []int32, try func(some []int32) error, reject func(row int32, cause error) error) ([]int32, error) {
	err := try(some)
	fault, ok := FaultOfRow(err)
	if !ok {
		return some, err
	}
	row := int(fault.Row)
	if err := reject(some[row], errs.WithoutRow(fault)); err != nil {
		return nil, err
	}
	// Halving keeps many bad rows from costing a pass over all the others each.
	rest := slices.Delete(slices.Clone(some), row, row+1)
	var kept []int32
	for half := range slices.Chunk(rest, len(rest)/2+1) {
		good, err := Sift(half, try, reject)
		if kept = append(kept, good...); err != nil {
			return nil, err
		}
	}
	return kept, nil
}
