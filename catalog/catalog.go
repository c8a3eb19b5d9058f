// Package catalog registers a Hudi table in a catalog, as Hudi's HiveSyncTool does, so that
// Spark and other engines find it by name:
//
//	metastore, err := hive.New(hive.Options{URIs: []string{"thrift://metastore:9083"}})
//	results, err := catalog.Sync(ctx, orders, catalog.Target{Catalog: metastore, Database: "shop"})
//
// Packages hive and glue have the adapters, and [Catalog] is the interface for your own.
package catalog

import "context"

// Catalog stores table definitions in Hive's terms. It knows nothing of Hudi, and never deletes data.
// Any call may be repeated, or race with the same call from another process.
type Catalog interface {
	// EnsureDatabase creates a database unless it exists.
	EnsureDatabase(ctx context.Context, name string) error
	// Table fails with table.ErrNotFound if there is no such table, or no such database.
	Table(ctx context.Context, database, name string) (Table, error)
	// CreateTable creates an external table. It fails with table.ErrExists if the name is taken.
	CreateTable(ctx context.Context, t Table) error
	// UpdateTable replaces a table's columns, format and properties, and gives its partitions
	// the same columns. It keeps all else that the catalog knows of the table.
	UpdateTable(ctx context.Context, t Table) error

	// Partitions returns all of a table's partitions, in any order.
	Partitions(ctx context.Context, t Table) ([]Partition, error)
	// AddPartitions adds those that do not exist, with t's columns and format. There may be any number.
	AddPartitions(ctx context.Context, t Table, partitions []Partition) error
	// DropPartitions drops those that exist, which it finds by their values.
	DropPartitions(ctx context.Context, t Table, partitions []Partition) error
}

// Table is a catalog's definition of a table.
type Table struct {
	Database, Name string
	Location       string
	// Columns do not include the PartitionKeys.
	Columns, PartitionKeys []Column
	Format                 Format
	Properties             map[string]string
}

// String returns the qualified name.
func (t Table) String() string { return t.Database + "." + t.Name }

// Column has a Hive type, such as array<decimal(10,2)>.
type Column struct{ Name, Type, Comment string }

// Format names the Java classes with which Hive reads and writes a table.
type Format struct {
	Input, Output, SerDe string
	SerDeProperties      map[string]string
}

// Partition is a folder of a table.
type Partition struct {
	// Values has the plain text of each partition key, with nothing escaped.
	Values   []string
	Location string
	// InputFormat is the table's Format.Input when the partition was added.
	InputFormat string
}
