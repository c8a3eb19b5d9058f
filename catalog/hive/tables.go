package hive

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/internal/errs"
)

// The field ids of hive_metastore.thrift.
const (
	tableName, tableDatabase, tableOwner, tableStorage, tableKeys, tableProperties, tableType = 1, 2, 3, 7, 8, 9, 12

	storageColumns, storageLocation, storageInput, storageOutput, storageSerDe = 1, 2, 3, 4, 7

	serDeClass, serDeProperties = 2, 3

	columnName, columnType, columnComment = 1, 2, 3
)

var _ catalog.Catalog = (*Metastore)(nil)

// EnsureDatabase implements [catalog.Catalog]. It looks first, since a user may be allowed only that.
func (m *Metastore) EnsureDatabase(ctx context.Context, name string) error {
	_, err := m.call(ctx, "get_database", record{1: name}, exceptions{1: errs.NotFound})
	if errors.Is(err, errs.NotFound) {
		_, err = m.call(ctx, "create_database", record{1: record{1: name}}, exceptions{1: errs.Exists})
	}
	return unless(err, errs.Exists)
}

func unless(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}

// Table implements [catalog.Catalog].
func (m *Metastore) Table(ctx context.Context, database, name string) (catalog.Table, error) {
	r, err := m.table(ctx, database, name)
	if err != nil {
		return catalog.Table{}, err
	}
	return tableIn(r), nil
}

func (m *Metastore) table(ctx context.Context, database, name string) (record, error) {
	names, classes := record{1: database, 2: name}, exceptions{2: errs.NotFound}
	result, err := m.call(ctx, "get_table_req", record{1: names}, classes)
	found := field[record](field[record](result, 0), 1)
	if errors.Is(err, errUnknownMethod) { // before Hive 2.3
		result, err = m.call(ctx, "get_table", names, classes)
		found = field[record](result, 0)
	}
	if err == nil && found == nil {
		err = errors.New("the metastore's reply has no table")
	}
	return found, err
}

// CreateTable implements [catalog.Catalog].
func (m *Metastore) CreateTable(ctx context.Context, t catalog.Table) error {
	_, err := m.call(ctx, "create_table", record{1: record{
		tableName: t.Name, tableDatabase: t.Database, tableOwner: m.options.User, tableType: "EXTERNAL_TABLE",
		tableStorage: describe(record{storageLocation: t.Location}, t), tableKeys: columnsOf(t.PartitionKeys), tableProperties: mapOf(t.Properties),
	}}, exceptions{1: errs.Exists})
	return err
}

// UpdateTable implements [catalog.Catalog].
func (m *Metastore) UpdateTable(ctx context.Context, t catalog.Table) error {
	r, err := m.table(ctx, t.Database, t.Name)
	if err != nil {
		return err
	}
	cascade := len(t.PartitionKeys) > 0 && !slices.Equal(tableIn(r).Columns, t.Columns)
	r[tableStorage], r[tableProperties] = describe(field[record](r, tableStorage), t), mapOf(t.Properties)
	// Otherwise the metastore lists the files of an unpartitioned table, for statistics that count every version.
	environment := mapOf(map[string]string{"CASCADE": strconv.FormatBool(cascade), "DO_NOT_UPDATE_STATS": "true"})
	_, err = m.call(ctx, "alter_table_with_environment_context", record{1: t.Database, 2: t.Name, 3: r, 4: record{1: environment}}, nil)
	return err
}

func tableIn(r record) catalog.Table {
	storage := field[record](r, tableStorage)
	serDe := field[record](storage, storageSerDe)
	return catalog.Table{
		Database: field[string](r, tableDatabase), Name: field[string](r, tableName), Location: field[string](storage, storageLocation),
		Columns: columnsIn(storage, storageColumns), PartitionKeys: columnsIn(r, tableKeys), Properties: textMap(r, tableProperties),
		Format: catalog.Format{
			Input: field[string](storage, storageInput), Output: field[string](storage, storageOutput),
			SerDe: field[string](serDe, serDeClass), SerDeProperties: textMap(serDe, serDeProperties),
		},
	}
}

// describe returns a storage descriptor with a table's columns and format.
func describe(storage record, t catalog.Table) record {
	return storage.with(record{
		storageColumns: columnsOf(t.Columns), storageInput: t.Format.Input, storageOutput: t.Format.Output,
		storageSerDe: field[record](storage, storageSerDe).with(record{serDeClass: t.Format.SerDe, serDeProperties: mapOf(t.Format.SerDeProperties)}),
	})
}

func columnsIn(r record, id int16) (columns []catalog.Column) {
	for _, c := range list[record](r, id) {
		columns = append(columns, catalog.Column{Name: field[string](c, columnName), Type: field[string](c, columnType), Comment: field[string](c, columnComment)})
	}
	return columns
}

func columnsOf(columns []catalog.Column) collection {
	records := make([]record, len(columns))
	for i, c := range columns {
		records[i] = record{columnName: c.Name, columnType: c.Type, columnComment: c.Comment}
	}
	return listOf(records)
}
