package glue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/glue"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/internal/errs"
)

// Table implements [catalog.Catalog].
func (c *Catalog) Table(ctx context.Context, database, name string) (catalog.Table, error) {
	t, err := c.table(ctx, database, name)
	if err != nil {
		return catalog.Table{}, err
	}
	storage := orZero(t.StorageDescriptor)
	serDe := orZero(storage.SerdeInfo)
	return catalog.Table{
		Database: database, Name: name, Location: aws.ToString(storage.Location),
		Columns: columnsIn(storage.Columns), PartitionKeys: columnsIn(t.PartitionKeys), Properties: t.Parameters,
		Format: catalog.Format{
			Input: aws.ToString(storage.InputFormat), Output: aws.ToString(storage.OutputFormat),
			SerDe: aws.ToString(serDe.SerializationLibrary), SerDeProperties: serDe.Parameters,
		},
	}, nil
}

func (c *Catalog) table(ctx context.Context, database, name string) (*types.Table, error) {
	found, err := c.client.GetTable(ctx, &glue.GetTableInput{CatalogId: c.id, DatabaseName: &database, Name: &name})
	switch {
	case is[*types.EntityNotFoundException](err):
		return nil, errs.New(errs.NotFound, "%w", err)
	case err != nil:
		return nil, err
	case found.Table == nil:
		return nil, errors.New("the reply from Glue has no table")
	}
	return found.Table, nil
}

// CreateTable implements [catalog.Catalog]. It spells s3a as s3, which is all that Athena reads.
func (c *Catalog) CreateTable(ctx context.Context, t catalog.Table) error {
	if rest, isS3 := strings.CutPrefix(t.Location, "s3a://"); isS3 {
		t.Location = "s3://" + rest
	}
	_, err := c.client.CreateTable(ctx, &glue.CreateTableInput{CatalogId: c.id, DatabaseName: &t.Database, TableInput: &types.TableInput{
		Name: &t.Name, TableType: new("EXTERNAL_TABLE"), Parameters: t.Properties, PartitionKeys: columnsOf(t.PartitionKeys, nil),
		StorageDescriptor: describe(types.StorageDescriptor{Location: &t.Location}, t),
	}})
	if is[*types.AlreadyExistsException](err) {
		return errs.New(errs.Exists, "%w", err)
	}
	return err
}

// UpdateTable implements [catalog.Catalog].
func (c *Catalog) UpdateTable(ctx context.Context, t catalog.Table) error {
	old, err := c.table(ctx, t.Database, t.Name)
	if err != nil {
		return err
	}
	storage := orZero(old.StorageDescriptor)
	// The partitions come first, since only the table's old columns would tell a later sync to finish them.
	if len(t.PartitionKeys) > 0 && !slices.Equal(columnsIn(storage.Columns), t.Columns) {
		if err := c.cascade(ctx, t); err != nil {
			return err
		}
	}
	_, err = c.client.UpdateTable(ctx, &glue.UpdateTableInput{
		CatalogId: c.id, DatabaseName: &t.Database, VersionId: old.VersionId, SkipArchive: new(!c.keepVersions),
		TableInput: &types.TableInput{
			Name: &t.Name, Parameters: t.Properties, StorageDescriptor: describe(storage, t),
			Description: old.Description, Owner: old.Owner, Retention: old.Retention, TableType: old.TableType, PartitionKeys: old.PartitionKeys,
			LastAccessTime: old.LastAccessTime, LastAnalyzedTime: old.LastAnalyzedTime,
		},
	})
	return err
}

func orZero[T any](pointer *T) T { return *cmp.Or(pointer, new(T)) }

// describe returns a storage descriptor with a table's columns and format.
func describe(storage types.StorageDescriptor, t catalog.Table) *types.StorageDescriptor {
	serDe := orZero(storage.SerdeInfo)
	serDe.SerializationLibrary, serDe.Parameters = &t.Format.SerDe, t.Format.SerDeProperties
	storage.Columns, storage.InputFormat, storage.OutputFormat, storage.SerdeInfo = columnsOf(t.Columns, storage.Columns), &t.Format.Input, &t.Format.Output, &serDe
	return &storage
}

func columnsIn(stored []types.Column) (columns []catalog.Column) {
	for _, c := range stored {
		columns = append(columns, catalog.Column{Name: aws.ToString(c.Name), Type: aws.ToString(c.Type), Comment: aws.ToString(c.Comment)})
	}
	return columns
}

// columnsOf keeps the parameters of the old columns of the same names.
func columnsOf(columns []catalog.Column, old []types.Column) []types.Column {
	parameters := map[string]map[string]string{}
	for _, c := range old {
		parameters[aws.ToString(c.Name)] = c.Parameters
	}
	stored := make([]types.Column, len(columns))
	for i, c := range columns {
		stored[i] = types.Column{Name: &c.Name, Type: &c.Type, Comment: optional(c.Comment), Parameters: parameters[c.Name]}
	}
	return stored
}
