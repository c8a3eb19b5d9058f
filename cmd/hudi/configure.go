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
		Short: "Remove Hudi's metadata table",
		Long: `Remove Hudi's metadata table, and the settings that ask for one. No rows are lost: it is an index
of the files. Spark must not be writing meanwhile, and builds another at its next write unless it has
hoodie.metadata.enable=false.`,
		Example: `  hudi drop-metadata made-by-spark`,
		Args:    arguments(1, 1),
		RunE:    onTable(func(ctx context.Context, t *table.Table, _ []string) error { return t.DropMetadataTable(ctx) }),
	}
}

func dropIndexCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "drop-index TABLE NAME",
		Short: "Remove one index from Hudi's metadata table",
		Long: `Remove one partition of Hudi's metadata table. Writing is refused beside a secondary, expression or
bloom filter index, which it would leave stale; the refusal gives the name.`,
		Example: `  hudi drop-index made-by-spark secondary_index_by_city`,
		Args:    arguments(2, 2),
		RunE:    onTable(func(ctx context.Context, t *table.Table, args []string) error { return t.DropIndex(ctx, args[0]) }),
	}
}
