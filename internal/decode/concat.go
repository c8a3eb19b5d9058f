package decode

import (
	"context"
	"iter"

	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
)

// Concat is the rows of several sources, one source after another.
type Concat []Source

// Chunks implements [rows.Source].
func (c Concat) Chunks(ctx context.Context, want rows.Want) iter.Seq2[rows.Chunk, error] {
	return func(yield func(rows.Chunk, error) bool) {
		for _, source := range c {
			for chunk, err := range source.Chunks(ctx, want) {
				if !yield(chunk, err) || err != nil {
					return
				}
			}
		}
	}
}

// DeclaredSchema implements [rows.Typed]. It has the fields of every source that declares any.
func (c Concat) DeclaredSchema(ctx context.Context) (all *schema.Schema, _ error) {
	for _, source := range c {
		typed, ok := source.(rows.Typed)
		if !ok {
			continue
		}
		s, err := typed.DeclaredSchema(ctx)
		if err == nil && all != nil {
			s, err = all.Extend(s)
		}
		if err != nil {
			return nil, err
		}
		all = s
	}
	return all, nil
}
