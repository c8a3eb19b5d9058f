package glue

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/glue"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"

	"github.com/hudi-go/hudi/catalog"
)

// The most partitions that Glue takes in one request.
const mostRead, mostWritten, mostDeleted = 1000, 100, 25

// Partitions implements [catalog.Catalog].
func (c *Catalog) Partitions(ctx context.Context, t catalog.Table) ([]catalog.Partition, error) {
	stored, err := c.partitions(ctx, t)
	partitions := make([]catalog.Partition, len(stored))
	for i, p := range stored {
		storage := orZero(p.StorageDescriptor)
		partitions[i] = catalog.Partition{Values: p.Values, Location: aws.ToString(storage.Location), InputFormat: aws.ToString(storage.InputFormat)}
	}
	return partitions, err
}

func (c *Catalog) partitions(ctx context.Context, t catalog.Table) (all []types.Partition, _ error) {
	pages := glue.NewGetPartitionsPaginator(c.client, &glue.GetPartitionsInput{
		CatalogId: c.id, DatabaseName: &t.Database, TableName: &t.Name, ExcludeColumnSchema: new(true), MaxResults: new(int32(mostRead)),
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, page.Partitions...)
	}
	return all, nil
}

// AddPartitions implements [catalog.Catalog].
func (c *Catalog) AddPartitions(ctx context.Context, t catalog.Table, partitions []catalog.Partition) error {
	for some := range slices.Chunk(partitions, mostWritten) {
		request := &glue.BatchCreatePartitionInput{CatalogId: c.id, DatabaseName: &t.Database, TableName: &t.Name}
		for _, p := range some {
			request.PartitionInputList = append(request.PartitionInputList,
				types.PartitionInput{Values: p.Values, StorageDescriptor: describe(types.StorageDescriptor{Location: &p.Location}, t)})
		}
		result, err := c.client.BatchCreatePartition(ctx, request)
		if err == nil {
			err = firstFault(result.Errors, new(types.AlreadyExistsException))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// DropPartitions implements [catalog.Catalog].
func (c *Catalog) DropPartitions(ctx context.Context, t catalog.Table, partitions []catalog.Partition) error {
	for some := range slices.Chunk(partitions, mostDeleted) {
		request := &glue.BatchDeletePartitionInput{CatalogId: c.id, DatabaseName: &t.Database, TableName: &t.Name}
		for _, p := range some {
			request.PartitionsToDelete = append(request.PartitionsToDelete, types.PartitionValueList{Values: p.Values})
		}
		result, err := c.client.BatchDeletePartition(ctx, request)
		if err == nil {
			err = firstFault(result.Errors, new(types.EntityNotFoundException))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// cascade gives every partition the table's columns. Athena refuses a partition whose types differ from its table's.
func (c *Catalog) cascade(ctx context.Context, t catalog.Table) error {
	partitions, err := c.partitions(ctx, t)
	if err != nil {
		return err
	}
	columns := columnsOf(t.Columns, nil)
	for some := range slices.Chunk(partitions, mostWritten) {
		request := &glue.BatchUpdatePartitionInput{CatalogId: c.id, DatabaseName: &t.Database, TableName: &t.Name}
		for _, p := range some {
			storage := orZero(p.StorageDescriptor)
			storage.Columns = columns
			request.Entries = append(request.Entries, types.BatchUpdatePartitionRequestEntry{PartitionValueList: p.Values, PartitionInput: &types.PartitionInput{
				Values: p.Values, StorageDescriptor: &storage, Parameters: p.Parameters, LastAccessTime: p.LastAccessTime, LastAnalyzedTime: p.LastAnalyzedTime,
			}})
		}
		result, err := c.client.BatchUpdatePartition(ctx, request)
		if err != nil {
			return err
		}
		faults := make([]types.PartitionError, len(result.Errors))
		for i, fault := range result.Errors {
			faults[i] = types.PartitionError{PartitionValues: fault.PartitionValueList, ErrorDetail: fault.ErrorDetail}
		}
		if err := firstFault(faults, new(types.EntityNotFoundException)); err != nil {
			return err
		}
	}
	return nil
}

// firstFault looks through a batch's own errors, which come with a successful reply.
func firstFault(faults []types.PartitionError, harmless interface{ ErrorCode() string }) error {
	for _, fault := range faults {
		if detail := orZero(fault.ErrorDetail); aws.ToString(detail.ErrorCode) != harmless.ErrorCode() {
			return fmt.Errorf("the partition %q: %s: %s", fault.PartitionValues, aws.ToString(detail.ErrorCode), aws.ToString(detail.ErrorMessage))
		}
	}
	return nil
}
