package rows

import (
	"iter"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

func isMap[T any]() bool {
	_, is := any(new(T)).(*map[string]any)
	return is
}

// ColumnsOf returns the column names that T's fields map to, or nil for a map.
func ColumnsOf[T any]() ([]string, error) {
	if isMap[T]() {
		return nil, nil
	}
	goType, _, err := rowStruct[T]()
	if err != nil {
		return nil, err
	}
	members, err := membersOf(goType)
	return memberNames(members), err
}

// Decoder converts batches to structs, pointers to them, or maps. A field of T that is not among the batches' stays zero.
type Decoder[T any] func(b *column.Batch, from int, into []T) error

// NewDecoder returns a decoder of batches that have the given fields.
func NewDecoder[T any](fields []schema.Field) (Decoder[T], error) {
	if isMap[T]() {
		return func(b *column.Batch, from int, into []T) error {
			for i := range into {
				*any(&into[i]).(*map[string]any) = rowMap(fields, b.Cols, from+i)
			}
			return nil
		}, nil
	}
	row := &schema.Type{Kind: schema.Struct, Fields: fields}
	decode, err := compileRowDecoder[T](row)
	return func(b *column.Batch, from int, into []T) error {
		return decode(&column.Vector{Type: row, Len: b.Len, Children: b.Cols}, from, runOf(into), nil)
	}, err
}

// Block converts the next few rows, in the memory of the last block. A nil batch has none.
func (decode Decoder[T]) Block(last []T, b *column.Batch, from int) ([]T, error) {
	block := last[:0]
	if b == nil {
		return block, nil
	}
	clear(column.Extend(&block, min(blockRows, b.Len-from)))
	return block, decode(b, from, block)
}

// ToValues converts batches with the given fields.
func ToValues[T any](batches iter.Seq2[*column.Batch, error], fields []schema.Field) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var zero T
		decoder, err := NewDecoder[T](fields)
		if err != nil {
			yield(zero, err)
			return
		}
		var block []T
		for batch, err := range batches {
			for from := 0; err == nil && from < batch.Len; from += len(block) {
				block, err = decoder.Block(block, batch, from)
				for i := 0; err == nil && i < len(block); i++ {
					if !yield(block[i], nil) {
						return
					}
				}
			}
			if err != nil {
				yield(zero, err)
				return
			}
		}
	}
}
