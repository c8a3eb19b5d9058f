package hive

import (
	"context"
	"slices"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/internal/errs"
)

const partitionValues, partitionDatabase, partitionTable, partitionStorage, partitionProperties = 1, 2, 3, 6, 7

// batch is the number of partitions in a request, as in Hive's own client.
const batch = 300

// Partitions implements [catalog.Catalog].
func (m *Metastore) Partitions(ctx context.Context, t catalog.Table) (partitions []catalog.Partition, _ error) {
	const all = int16(-1)
	result, err := m.call(ctx, "get_partition_names", record{1: t.Database, 2: t.Name, 3: all}, nil)
	if err != nil {
		return nil, err
	}
	for names := range slices.Chunk(list[string](result, 0), batch) {
		result, err := m.call(ctx, "get_partitions_by_names", record{1: t.Database, 2: t.Name, 3: listOf(names)}, nil)
		if err != nil {
			return nil, err
		}
		for _, p := range list[record](result, 0) {
			storage := field[record](p, partitionStorage)
			partitions = append(partitions, catalog.Partition{
				Values: list[string](p, partitionValues), Location: field[string](storage, storageLocation), InputFormat: field[string](storage, storageInput),
			})
		}
	}
	return partitions, nil
}

// AddPartitions implements [catalog.Catalog].
func (m *Metastore) AddPartitions(ctx context.Context, t catalog.Table, partitions []catalog.Partition) error {
	const ifNotExists, needResult = 4, 5
	storage := describe(nil, t)
	for some := range slices.Chunk(partitions, batch) {
		records := make([]record, len(some))
		for i, p := range some {
			records[i] = record{
				partitionValues: listOf(p.Values), partitionDatabase: t.Database, partitionTable: t.Name,
				partitionStorage: storage.with(record{storageLocation: p.Location}), partitionProperties: mapOf(nil),
			}
		}
		request := record{1: t.Database, 2: t.Name, 3: listOf(records), ifNotExists: true, needResult: false}
		if _, err := m.call(ctx, "add_partitions_req", record{1: request}, nil); err != nil {
			return err
		}
	}
	return nil
}

// DropPartitions implements [catalog.Catalog].
func (m *Metastore) DropPartitions(ctx context.Context, t catalog.Table, partitions []catalog.Partition) error {
	const deleteData = 4
	for _, p := range partitions {
		_, err := m.call(ctx, "drop_partition", record{1: t.Database, 2: t.Name, 3: listOf(p.Values), deleteData: false}, exceptions{1: errs.NotFound})
		if err = unless(err, errs.NotFound); err != nil {
			return err
		}
	}
	return nil
}
