package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hudi-go/hudi/table"
)

func configureCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "configure TABLE",
		Short: "Change a table's settings, and print them",
		Long: `Change a table's settings for every writer, and print them as JSON. With no flags, only print them.

A count, size or duration of 0 restores the default. --table-type converts the table in place and
keeps its history.`,
		Example: `  hudi configure orders --table-type mor --compact-commits 10
  hudi configure orders --retain-hours 48 --max-file-size 256MiB
  hudi configure made-by-spark --timeline-zone Asia/Tokyo --index bucket --buckets 8`,
		Args: arguments(1, 1),
	}
	cmd.Flags().SortFlags = false
	flags := defineSettings(cmd, storageFlags, retentionFlags, upkeepFlags, unrecordedFlags)
	cmd.RunE = onTable(func(ctx context.Context, t *table.Table, _ []string) error {
		if err := flags.save(ctx, t); err != nil {
			return err
		}
		return printDocument(cmd, t.Config())
	})
	return cmd
}

func dropMetadataCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "drop-metadata TABLE",
		Short: "Remove Hudi's metadata table, so that the table can be written",
		Long: `Remove Hudi's metadata table, which a write from here would leave stale. No rows are lost: it is an
index of the files. Spark must not be writing meanwhile, and rebuilds it at its next write unless it
has hoodie.metadata.enable=false.`,
		Example: `  hudi drop-metadata made-by-spark`,
		Args:    arguments(1, 1),
		RunE:    onTable(func(ctx context.Context, t *table.Table, _ []string) error { return t.DropMetadataTable(ctx) }),
	}
}
