package table

import (
	"context"
	"slices"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/index"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/predicate"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/service"
	"github.com/hudi-go/hudi/timeline"
	"github.com/hudi-go/hudi/writer"
)

// Commit is a write that has completed, and is durable. Its Time is the instant to travel back to.
type Commit = writer.Commit

// WriteOption adjusts a write.
type WriteOption = writer.Option

// WithMetadata stores entries of your own in the commit. Anyone who can read the table can read them.
func WithMetadata(entries map[string]string) WriteOption { return writer.WithMetadata(entries) }

// SortBy orders the new rows of each partition by these fields, or by record key if none is given.
func SortBy(fields ...string) WriteOption { return writer.SortBy(fields...) }

// WithSchema evolves the table's schema in the same commit, as [Table.Evolve] does.
func WithSchema(s *schema.Schema) WriteOption { return writer.WithSchema(s) }

// WithIndex finds keys with an index of your own.
func WithIndex(i index.Index) WriteOption { return writer.WithIndex(i) }

// AllowMissingFields lets an upsert's input lack whole columns or nested fields that
// are nullable or have a default. Their stored values are overwritten.
func AllowMissingFields() WriteOption { return writer.AllowMissingFields() }

// OnlyNewKeys makes an upsert leave the stored rows alone, and so an insert that makes no duplicates.
func OnlyNewKeys() WriteOption { return writer.OnlyNewKeys() }

// KeepWhere makes an upsert keep the stored value of each text or bytes field that it gives as the placeholder.
// If the table has no such row, the write fails with a [RowError].
func KeepWhere(placeholder string) WriteOption { return writer.KeepWhere(placeholder) }

// Upsert adds the rows whose keys are new, and merges the others with the stored
// rows by the table's merge rule. A row whose _hoodie_is_deleted field is true
// deletes its key, whether or not the table stores that field.
func (t *Table) Upsert(ctx context.Context, rows Rows, opts ...WriteOption) (*Commit, error) {
	return t.writeRows(ctx, timeline.OpUpsert, rows, opts)
}

// Insert adds rows without looking for their keys, so it can leave duplicates. It fills small files first.
func (t *Table) Insert(ctx context.Context, rows Rows, opts ...WriteOption) (*Commit, error) {
	return t.writeRows(ctx, timeline.OpInsert, rows, opts)
}

// BulkInsert is like Insert, but makes only new files, and writes them while the rows are still arriving.
func (t *Table) BulkInsert(ctx context.Context, rows Rows, opts ...WriteOption) (*Commit, error) {
	return t.writeRows(ctx, timeline.OpBulkInsert, rows, opts)
}

// Delete removes the rows with the given rows' keys, whatever their ordering
// values. Only the key fields are needed; without a partition, all are searched.
// So they are if the partition value is null or empty, unless the default partition has the key.
func (t *Table) Delete(ctx context.Context, keys Rows, opts ...WriteOption) (*Commit, error) {
	return t.writeRows(ctx, timeline.OpDelete, keys, opts)
}

// DeleteWhere removes the rows that match a filter. To remove them all, use OverwriteTable with no rows.
func (t *Table) DeleteWhere(ctx context.Context, condition filter.Expr, opts ...WriteOption) (*Commit, error) {
	if predicate.KeepsAll(condition) {
		return nil, errs.New(errs.Invalid, "the filter is empty or has an empty alternative, and would delete every row")
	}
	return t.write(ctx, writer.Request{Operation: timeline.OpDelete, Where: condition}, opts)
}

// OverwritePartitions replaces the content of each partition that the rows belong to.
func (t *Table) OverwritePartitions(ctx context.Context, rows Rows, opts ...WriteOption) (*Commit, error) {
	return t.writeRows(ctx, timeline.OpInsertOverwrite, rows, opts)
}

// OverwriteTable replaces the content of the whole table.
func (t *Table) OverwriteTable(ctx context.Context, rows Rows, opts ...WriteOption) (*Commit, error) {
	return t.writeRows(ctx, timeline.OpInsertOverwriteTable, rows, opts)
}

// DeletePartitions empties the partitions with the given paths, such as "dt=2024-01-31".
func (t *Table) DeletePartitions(ctx context.Context, paths []string, opts ...WriteOption) (*Commit, error) {
	return t.write(ctx, writer.Request{Operation: timeline.OpDeletePartition, Partitions: paths}, opts)
}

// DeletePartitionsOf empties the partitions that the rows belong to. Only the partition fields are needed.
func (t *Table) DeletePartitionsOf(ctx context.Context, rows Rows, opts ...WriteOption) (*Commit, error) {
	return t.writeRows(ctx, timeline.OpDeletePartition, rows, opts)
}

// Evolve commits a change of schema: new nullable fields, and types that are
// promoted or made nullable, at any depth. [schema.Schema.Evolve] has the rules.
func (t *Table) Evolve(ctx context.Context, to *schema.Schema) (*Commit, error) {
	return t.write(ctx, writer.Request{Operation: timeline.OpAlterSchema}, []WriteOption{WithSchema(to)})
}

func (t *Table) writeRows(ctx context.Context, op timeline.Operation, rows Rows, opts []WriteOption) (*Commit, error) {
	if rows == nil {
		return nil, errs.New(errs.Invalid, "the rows are nil")
	}
	return t.write(ctx, writer.Request{Operation: op, Rows: rows}, opts)
}

func (t *Table) write(ctx context.Context, request writer.Request, opts []WriteOption) (*Commit, error) {
	request.Compact = t.compactPartition
	return t.committing(ctx, request.Operation, func(ctx context.Context) (*Commit, error) { return writer.Write(ctx, t.state, request, opts...) })
}

func (t *Table) compactPartition(ctx context.Context, partition string) error {
	_, err := service.Reported(t.state, ServiceCompact, nil, func() (Result, error) { return service.Compact(ctx, t.state, InPartitions(partition)) })
	return err
}

// committing runs a write, and then the services that it makes due.
func (t *Table) committing(ctx context.Context, op timeline.Operation, write func(context.Context) (*Commit, error)) (*Commit, error) {
	if t.background.isClosed() {
		return nil, errClosed
	}
	commit, err := t.reported(ctx, op, write)
	if err != nil {
		return nil, err
	}
	var partitions []string
	for _, file := range commit.Written {
		partitions = append(partitions, file.Partition)
	}
	partitions = slices.Compact(partitions)
	if service.RunsIn(t.state.Last(), Inline) {
		t.runDue(ctx, Inline, partitions)
	}
	if service.RunsIn(t.state.Last(), Background) {
		t.background.wake(ctx, partitions, func(ctx context.Context, partitions []string) { t.runDue(ctx, Background, partitions) })
	}
	return commit, nil
}
