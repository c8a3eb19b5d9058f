package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/table"
)

func deleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete TABLE (--where CONDITION | --partitions PATHS)",
		Short: "Delete the rows that match a condition, or whole partitions",
		Long: `Delete the rows that match a condition, or whole partitions, and print the commit as a line of JSON.
To delete by key, use write --op delete. The rows stay in the history until it is cleaned or purged.`,
		Example: `  hudi delete orders --where "status = 'void' AND total = 0"
  hudi delete orders --partitions day=2024-01-30,day=2024-01-31`,
		Args: arguments(1, 1),
	}
	var (
		where      filter.Expr
		partitions []string
		metadata   map[string]string
	)
	condition.define(cmd, &where, "where", "delete the rows that match, written as in SQL")
	partitionList.define(cmd, &partitions, "partitions", "delete the partitions with these paths")
	cmd.MarkFlagsOneRequired("where", "partitions")
	cmd.MarkFlagsMutuallyExclusive("where", "partitions")
	defineMetadata(cmd, &metadata)
	zone := defineSettings(cmd, zoneFlags)
	cmd.RunE = onTable(func(ctx context.Context, t *table.Table, _ []string) (err error) {
		if err := zone.save(ctx, t); err != nil {
			return err
		}
		var commit *table.Commit
		if partitions != nil {
			commit, err = t.DeletePartitions(ctx, partitions, table.WithMetadata(metadata))
		} else {
			commit, err = t.DeleteWhere(ctx, where, table.WithMetadata(metadata))
		}
		if err != nil {
			return err
		}
		return printLine(cmd, commit)
	})
	return cmd
}
