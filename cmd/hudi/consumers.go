package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hudi-go/hudi/table"
)

func consumersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "consumers TABLE",
		Short: "List the named consumers that hold the cleaner back, or drop one",
		Example: `  hudi consumers orders
  hudi consumers orders --drop billing`,
		Args: arguments(1, 1),
	}
	var drop string
	verbatim("NAME").define(cmd, &drop, "drop", "forget this consumer")
	cmd.RunE = onTable(func(ctx context.Context, t *table.Table, _ []string) error {
		if cmd.Flags().Changed("drop") {
			return t.DropConsumer(ctx, drop)
		}
		all, err := t.Consumers(ctx)
		for i := 0; i < len(all) && err == nil; i++ {
			err = printLine(cmd, all[i])
		}
		return err
	})
	return cmd
}
