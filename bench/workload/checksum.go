package workload

import (
	"fmt"
	"iter"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/zeebo/xxh3"
)

// Checksum identifies some rows, whatever their order and their Arrow encoding.
type Checksum struct {
	Rows int64
	Sum  uint64 // of a hash of each row, so that rows can be added and taken away
}

func (c Checksum) String() string { return fmt.Sprintf("%d rows with checksum %016x", c.Rows, c.Sum) }

// SumBatches returns the checksum of the named columns of some record batches.
func SumBatches(batches iter.Seq2[arrow.RecordBatch, error], columns []string) (sum Checksum, _ error) {
	for batch, err := range batches {
		if err == nil {
			err = sum.add(batch, Query{Columns: columns})
		}
		if err != nil {
			return Checksum{}, err
		}
	}
	return sum, nil
}

// SumRows returns the checksum of the named columns of the structs or maps that scan visits.
func (d *Dataset) SumRows(scan func(visit func(row any)) error, columns []string) (Checksum, error) {
	all := d.Schema.Arrow()
	fields := make([]arrow.Field, len(columns))
	for i, name := range columns {
		fields[i] = all.Field(all.FieldIndices(name)[0])
	}
	return SumBatches(func(yield func(arrow.RecordBatch, error) bool) {
		builder, wanted := newBatchBuilder(arrow.NewSchema(fields, nil)), true
		err := scan(func(row any) {
			if builder.add(row); builder.Field(0).Len() == batchRows {
				batch := builder.NewRecordBatch()
				wanted = wanted && yield(batch, nil)
			}
		})
		if wanted {
			yield(builder.NewRecordBatch(), err)
		}
	}, columns)
}

// add adds the part of a batch that a query selects.
func (c *Checksum) add(batch arrow.RecordBatch, q Query) error {
	columns := make([]arrow.Array, len(q.Columns))
	selected := func(int) bool { return true }
	for i, name := range q.Columns {
		found := batch.Schema().FieldIndices(name)
		if len(found) != 1 {
			return fmt.Errorf("the rows have %d columns named %s", len(found), name)
		}
		columns[i] = batch.Column(found[0])
		if name == q.Field {
			values := columns[i].(*array.Int32)
			selected = func(row int) bool { return values.Value(row) <= q.AtMost }
		}
	}
	hash, err := tupleHasher(columns)
	if err != nil {
		return err
	}
	for row := range int(batch.NumRows()) {
		if selected(row) {
			c.Rows++
			c.Sum += hash(row)
		}
	}
	return nil
}

// hasher hashes the value in a row.
type hasher func(row int) uint64

const nullHash = 0x6e756c6c6e756c6c

// mix depends on the order of its arguments, so values that swap columns change a row's hash.
func mix(hash, value uint64) uint64 {
	hash = (hash ^ value) * 0x9e3779b97f4a7c15
	hash = (hash ^ hash>>32) * 0xbf58476d1ce4e5b9
	return hash ^ hash>>29
}

func tupleHasher(columns []arrow.Array) (_ hasher, err error) {
	hashers := make([]hasher, len(columns))
	for i, column := range columns {
		if hashers[i], err = columnHasher(column); err != nil {
			return nil, err
		}
	}
	return func(row int) uint64 {
		hash := uint64(1)
		for _, of := range hashers {
			hash = mix(hash, of(row))
		}
		return hash
	}, nil
}

func columnHasher(column arrow.Array) (hasher, error) {
	hash, err := valueHasher(column)
	if err != nil || column.NullN() == 0 {
		return hash, err
	}
	return func(row int) uint64 {
		if column.IsNull(row) {
			return nullHash
		}
		return hash(row)
	}, nil
}

func valueHasher(column arrow.Array) (hasher, error) {
	switch c := column.(type) {
	case *array.Int32:
		return func(row int) uint64 { return uint64(c.Value(row)) }, nil
	case *array.Int64:
		return func(row int) uint64 { return uint64(c.Value(row)) }, nil
	case *array.Float64:
		return func(row int) uint64 { return math.Float64bits(c.Value(row)) }, nil
	case interface{ Value(int) string }:
		return func(row int) uint64 { return xxh3.HashString(c.Value(row)) }, nil
	case *array.Decimal128:
		scale := uint64(c.DataType().(*arrow.Decimal128Type).Scale)
		return func(row int) uint64 { return mix(mix(scale, uint64(c.Value(row).HighBits())), c.Value(row).LowBits()) }, nil
	case *array.Timestamp:
		nanoseconds := uint64(c.DataType().(*arrow.TimestampType).Unit.Multiplier())
		return func(row int) uint64 { return uint64(c.Value(row)) * nanoseconds }, nil
	case *array.Dictionary:
		entry, err := columnHasher(c.Dictionary())
		return func(row int) uint64 { return entry(c.GetValueIndex(row)) }, err
	case *array.Struct:
		members := make([]arrow.Array, c.NumField())
		for i := range members {
			members[i] = c.Field(i)
		}
		return tupleHasher(members)
	case array.ListLike:
		element, err := columnHasher(c.ListValues())
		return func(row int) uint64 {
			start, end := c.ValueOffsets(row)
			hash := uint64(end - start)
			for i := start; i < end; i++ {
				hash = mix(hash, element(int(i)))
			}
			return hash
		}, err
	}
	return nil, fmt.Errorf("no dataset has a column of type %s", column.DataType())
}
