// Arrow writes and reads a table as Arrow record batches, with no work for each row.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

var tripSchema = arrow.NewSchema([]arrow.Field{
	{Name: "id", Type: arrow.PrimitiveTypes.Int64},
	{Name: "city", Type: arrow.BinaryTypes.String},
	{Name: "km", Type: arrow.PrimitiveTypes.Float64},
}, nil)

func tripBatch(ids []int64, cities []string, km []float64) arrow.RecordBatch {
	b := array.NewRecordBuilder(memory.DefaultAllocator, tripSchema)
	defer b.Release()
	b.Field(0).(*array.Int64Builder).AppendValues(ids, nil)
	b.Field(1).(*array.StringBuilder).AppendValues(cities, nil)
	b.Field(2).(*array.Float64Builder).AppendValues(km, nil)
	return b.NewRecordBatch()
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	fields, err := schema.FromArrow(tripSchema)
	if err != nil {
		return err
	}
	trips, err := table.Create(ctx, storage.In(memblob.OpenBucket(nil), "trips"),
		table.Config{Schema: fields, Key: []string{"id"}, Partition: []string{"city"}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, trips.Close(ctx)) }()

	// For more batches than fit in memory, there is table.ArrowSeq.
	batch := tripBatch([]int64{1, 2, 3, 4}, []string{"Lima", "Oslo", "Lima", "Lima"}, []float64{2.5, 11, 4, 0.75})
	defer batch.Release()
	commit, err := trips.BulkInsert(ctx, table.Arrow(batch))
	if err != nil {
		return err
	}
	fmt.Printf("wrote %d trips to %d files\n", commit.Inserts, commit.Files)

	snapshot, err := trips.Snapshot(ctx)
	if err != nil {
		return err
	}
	// This reads one column of one partition.
	var total float64
	for batch, err := range snapshot.Arrow(ctx, table.Columns("km"), table.Where(filter.Eq("city", "Lima"))) {
		if err != nil {
			return err
		}
		for _, km := range batch.Column(0).(*array.Float64).Float64Values() {
			total += km
		}
	}
	fmt.Printf("%v km in Lima\n", total)
	return nil
}
