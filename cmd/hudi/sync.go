package main

import (
	"context"
	"crypto/tls"
	"errors"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/catalog/glue"
	"github.com/hudi-go/hudi/catalog/hive"
	"github.com/hudi-go/hudi/table"
)

func syncCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync TABLE",
		Short: "Register a table in a Hive Metastore or in Glue, or bring it up to date there",
		Long: `Register a table's columns and partitions in a catalog, and print a line of JSON for each of its names.
With neither --metastore nor --glue, the metastore is the one that hive-site.xml names.`,
		Example: `  hudi sync s3a://lake/orders --metastore thrift://metastore:9083 --database shop
  hudi sync s3://lake/orders --glue --database shop --timestamps`,
		Args: arguments(1, 1),
	}
	var (
		target          catalog.Target
		metastore       hive.Options
		aws             glue.Options
		useGlue, useTLS bool
	)
	cmd.Flags().SortFlags = false
	uris := fieldList
	uris.name = "URIS"
	uris.define(cmd, &metastore.URIs, "metastore", "a Hive Metastore, as thrift://host:9083; several are tried in turn")
	boolean.define(cmd, &useTLS, "metastore-tls", "reach it over TLS")
	boolean.define(cmd, &useGlue, "glue", "use the AWS Glue Data Catalog")
	verbatim("NAME").define(cmd, &aws.Region, "glue-region", "its region (default by the AWS settings)")
	verbatim("URL").define(cmd, &aws.Endpoint, "glue-endpoint", "a private endpoint or an emulator")
	verbatim("ID").define(cmd, &aws.CatalogID, "glue-catalog-id", "another account's catalog")
	verbatim("NAME").define(cmd, &target.Database, "database", `the database, which is created if need be (default "default")`)
	verbatim("NAME").define(cmd, &target.Table, "table", "the name in the catalog (default the table's own)")
	viewList.define(cmd, &target.Views, "views", "the names of a merge-on-read table: plain or plain-ro, ro, rt (default plain,ro,rt)")
	fieldList.define(cmd, &target.PartitionKeys, "partition-keys", "a name for each folder of a partition's path (default the partition fields)")
	boolean.define(cmd, &target.Timestamps, "timestamps", "give timestamp fields Hive's type timestamp, not bigint")
	boolean.define(cmd, &target.Comments, "comments", "copy the fields' docs to the columns")
	propertyList.define(cmd, &target.Properties, "property", "a table property; can be repeated")
	boolean.define(cmd, &target.Full, "full", "compare every partition, to mend changes made by hand")
	cmd.RunE = onTable(func(ctx context.Context, t *table.Table, _ []string) (err error) {
		if useTLS {
			metastore.TLS = &tls.Config{}
		}
		switch {
		case useGlue && (useTLS || metastore.URIs != nil), !useGlue && aws.Region+aws.Endpoint+aws.CatalogID != "":
			return usageError(cmd, errors.New("give either --glue and its flags, or those of a metastore"))
		case useGlue:
			target.Catalog, err = glue.New(ctx, aws)
		default:
			var client *hive.Metastore
			if client, err = hive.New(metastore); err == nil {
				defer client.Close() //nolint:errcheck // every request has been answered
			}
			target.Catalog = client
		}
		if err != nil {
			return err
		}
		results, err := catalog.Sync(ctx, t, target)
		for i := 0; err == nil && i < len(results); i++ {
			err = printLine(cmd, results[i])
		}
		return err
	})
	return cmd
}

var (
	view = choice("VIEW", map[string]catalog.View{
		"plain": {}, "plain-ro": {ReadOptimized: true}, "ro": {Suffix: "_ro", ReadOptimized: true}, "rt": {Suffix: "_rt"},
	})

	viewList = syntax[[]catalog.View]{
		name: "VIEWS",
		parse: func(text string, views []catalog.View) ([]catalog.View, error) {
			for word := range strings.SplitSeq(text, ",") {
				v, err := view.parse(word, catalog.View{})
				if err != nil {
					return nil, err
				}
				views = append(views, v)
			}
			return views, nil
		},
		format: func([]catalog.View) string { return "" },
	}

	propertyList = syntax[map[string]string]{
		name: "KEY=VALUE",
		parse: func(text string, before map[string]string) (map[string]string, error) {
			key, value, found := strings.Cut(text, "=")
			if !found || key == "" {
				return nil, errors.New("give KEY=VALUE")
			}
			all := map[string]string{}
			maps.Copy(all, before)
			all[key] = value
			return all, nil
		},
		format: func(map[string]string) string { return "" },
	}
)
