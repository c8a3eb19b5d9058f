package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

// onTable makes a command of a function of the table that the first argument
// names. The function is given the other arguments.
func onTable(use func(ctx context.Context, t *table.Table, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		loc, err := storage.Open(ctx, args[0])
		if err != nil {
			return err
		}
		t, err := table.Open(ctx, loc, tableOptions(cmd)...)
		if err != nil {
			return err
		}
		return errors.Join(use(ctx, t, args[1:]), t.Close(ctx))
	}
}

func tableOptions(cmd *cobra.Command) []table.Option {
	return []table.Option{table.WithLogger(logger(cmd))}
}
