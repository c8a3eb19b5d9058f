package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/storage/azure"
	"github.com/hudi-go/hudi/storage/gcs"
	"github.com/hudi-go/hudi/storage/hdfs"
	"github.com/hudi-go/hudi/storage/s3"
	"github.com/hudi-go/hudi/table"
)

var openers = []storage.Opener{s3.Opener{}, gcs.Opener{}, azure.Opener{}, hdfs.Opener{}}

// atLocation calls use with the location that a path or URL names, and closes it afterwards.
func atLocation(ctx context.Context, pathOrURL string, use func(storage.Location) error) error {
	loc, err := storage.Open(ctx, pathOrURL, openers...)
	if err != nil {
		return err
	}
	defer loc.Close() //nolint:errcheck // only idle connections are left, and a commit must not seem to fail over them
	return use(loc)
}

// onTable makes a command of a function of the table that the first argument
// names. The function is given the other arguments.
func onTable(use func(ctx context.Context, t *table.Table, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		return atLocation(ctx, args[0], func(loc storage.Location) error {
			t, err := table.Open(ctx, loc, tableOptions(cmd)...)
			if err != nil {
				return err
			}
			return errors.Join(use(ctx, t, args[1:]), t.Close(ctx))
		})
	}
}

func tableOptions(cmd *cobra.Command) []table.Option {
	opts := []table.Option{table.WithLogger(logger(cmd))}
	if terminal, ok := cmd.ErrOrStderr().(besideBar); ok {
		opts = append(opts, table.WithHooks(table.Hooks{Progress: terminal.bar.show}))
	}
	return opts
}
