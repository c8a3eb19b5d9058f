package rows

import (
	"context"
	"iter"
	"slices"

	"github.com/hudi-go/hudi/schema"
)

// Appender converts rows of type T as they arrive: structs, pointers to them, or maps.
type Appender[T any] struct {
	// Start returns an empty chunk.
	Start func() *Input
	add   func(in *Input, row T, deleting bool) error
}

// NewAppender returns an appender for the wanted fields. It is not safe for concurrent use.
func NewAppender[T any](want Want) (Appender[T], error) {
	addMap := func(in *Input, row map[string]any, deleting bool) error {
		wanted := want
		wanted.IgnoreOthers = want.IgnoreOthers || deleting
		return appendMap(in, row, wanted)
	}
	if add, isMap := any(addMap).(func(*Input, T, bool) error); isMap {
		return Appender[T]{want.empty, add}, nil
	}
	w, err := newStructWriter[T](want)
	current := make([]T, 1)
	return Appender[T]{func() *Input { return w.start() }, func(in *Input, row T, deleting bool) error {
		current[0], w.deleting = row, deleting
		return w.add(in, current)
	}}, err
}

// Add appends a row. After an error the chunk must be truncated or dropped.
func (a Appender[T]) Add(in *Input, row T) error { return a.add(in, row, false) }

// Delete appends a delete of the row's key.
func (a Appender[T]) Delete(in *Input, row T) error {
	in.Deletes = append(in.Deletes, int32(in.Len))
	return a.add(in, row, true)
}

// Truncate keeps the first n rows.
func (in *Input) Truncate(n int) {
	before := func(rows []int32) []int32 {
		at, _ := slices.BinarySearch(rows, int32(n))
		return rows[:at]
	}
	for c, values := range in.Cols {
		if values != nil {
			values.Truncate(n)
		}
		if absent, some := in.Absent[c]; some {
			in.Absent[c] = before(absent)
		}
	}
	in.Len, in.Deletes = n, before(in.Deletes)
}

// gather converts rows one at a time, as they arrive.
func gather[T any](ctx context.Context, rows iter.Seq2[T, error], want Want) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		const checkEvery = 16
		a, err := NewAppender[T](want)
		if err != nil {
			yield(nil, err)
			return
		}
		in := a.Start()
		for row, err := range rows {
			if err == nil && in.Len%checkEvery == 0 {
				err = ctx.Err()
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if err := a.Add(in, row); err != nil {
				yield(Ready(nil, err), nil)
				return
			}
			if in.Len%checkEvery == 0 && (in.Len >= ChunkRows || in.All().Size() >= ChunkBytes) {
				if !yield(Ready(in, nil), nil) {
					return
				}
				in = a.Start()
			}
		}
		if in.Len > 0 {
			yield(Ready(in, nil), nil)
		}
	}
}

// Declares is the [Typed] of rows of type T.
type Declares[T any] struct{}

// DeclaredSchema returns nil for maps, and for a struct that can be written but does not tell its schema, as one with a field of type any.
func (Declares[T]) DeclaredSchema(context.Context) (*schema.Schema, error) {
	if declared := schema.Of[T](); declared.Err() == nil {
		return declared, nil
	}
	return nil, nil
}
