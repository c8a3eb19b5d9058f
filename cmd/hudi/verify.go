package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hudi-go/hudi/table"
)

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify TABLE",
		Short: "Check a table's files and rows, and fail if any is at fault",
		Long: `Read all of a table, and report missing, truncated, corrupt and orphan files, duplicate keys,
rows in the wrong bucket, wrong bloom filters, a stale metadata table and stuck instants. Without
--rebuild it changes nothing, and writers can go on.`,
		Example: "  hudi verify orders\n  hudi verify orders --rebuild",
		Args:    arguments(1, 1),
	}
	var asJSON, rebuild bool
	boolean.define(cmd, &rebuild, "rebuild", "first build the metadata table again from the data files")
	boolean.define(cmd, &asJSON, "json", "print the report as JSON")
	cmd.RunE = onTable(func(ctx context.Context, t *table.Table, _ []string) error {
		if rebuild {
			if err := t.RebuildMetadataTable(ctx); err != nil {
				return err
			}
		}
		report, err := t.Verify(ctx)
		if err != nil {
			return err
		}
		if asJSON {
			err = printDocument(cmd, report)
		} else {
			err = printReport(cmd, report)
		}
		if len(report.Faults) > 0 { // even if the output was closed
			return fmt.Errorf("faults found: %d", len(report.Faults))
		}
		return err
	})
	return cmd
}

func printReport(cmd *cobra.Command, report *table.Report) error {
	for _, fault := range report.Faults {
		fault.Path, fault.Detail = visible(fault.Path), printable(fault.Detail)
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), fault); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "read %d rows in %d files\n", report.Rows, report.Files)
	return err
}
