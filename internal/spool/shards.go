package spool

import (
	"iter"

	"github.com/zeebo/xxh3"

	"github.com/hudi-go/hudi/internal/column"
)

// Shards divides rows into up to n batches by the hash of a column, so that each fits in memory and has all the rows of its values.
func Shards(spans iter.Seq2[column.Span, error], by, n int, limits Limits) iter.Seq2[*column.Batch, error] {
	return func(yield func(*column.Batch, error) bool) {
		if n == 1 {
			yield(Load(spans))
			return
		}
		shards := New[int](limits)
		defer shards.Close()
		for span, err := range spans {
			if err == nil {
				err = addByHash(shards, span.Batch.Slice(span.From, span.To), by, n)
			}
			if err != nil {
				yield(nil, err)
				return
			}
		}
		if err := shards.Settle(); err != nil {
			yield(nil, err)
			return
		}
		for _, shard := range shards.Keys() {
			if !yield(Load(shards.Drain(shard))) {
				return
			}
		}
	}
}

func addByHash(shards *Spool[int], b *column.Batch, by, n int) error {
	shardOf := make([]int32, b.Len)
	for row := range shardOf {
		shardOf[row] = int32(xxh3.Hash(b.Cols[by].At(row)) % uint64(n))
	}
	for shard, rows := range b.Scatter(shardOf, n) {
		if err := shards.Add(shard, rows, false); err != nil {
			return err
		}
	}
	return nil
}
