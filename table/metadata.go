package table

import (
	"context"

	"github.com/hudi-go/hudi/service"
)

// Indexes names the partitions of the table's metadata table, such as files and record_index, as last seen.
func (t *Table) Indexes() []string { return t.state.Last().Props.Indexes() }

// DropIndex removes one partition of the metadata table. This library refuses to write
// beside a secondary, expression or bloom filter index, which it would leave stale.
func (t *Table) DropIndex(ctx context.Context, name string) error {
	return t.use(func() error { return service.DropIndex(ctx, t.state, name) })
}

// DropMetadataTable removes the metadata table, and the settings that ask for one. No rows are lost. Spark
// must not be writing meanwhile, and builds another at its next write unless it has hoodie.metadata.enable=false.
func (t *Table) DropMetadataTable(ctx context.Context) error {
	return t.use(func() error { return service.DropMetadataTable(ctx, t.state) })
}

// RebuildMetadataTable builds the metadata table again from the data files. Other writers wait meanwhile.
func (t *Table) RebuildMetadataTable(ctx context.Context) error {
	return t.use(func() error { return service.RebuildMetadataTable(ctx, t.state) })
}
