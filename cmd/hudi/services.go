package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/hudi-go/hudi/table"
)

// serviceRun is what the commands that run a table service have in common.
type serviceRun struct {
	cmd        *cobra.Command
	dryRun     bool
	partitions []string
	settings   *settings
}

// newServiceRun adds --dry-run, and the flags of the settings that are saved before a real run.
func newServiceRun(cmd *cobra.Command, saved ...[]setting) *serviceRun {
	s := &serviceRun{cmd: cmd, settings: defineSettings(cmd, append(saved, zoneFlags)...)}
	boolean.define(cmd, &s.dryRun, "dry-run", "print what would be done, and change nothing")
	return s
}

func (s *serviceRun) definePartitions() {
	partitionList.define(s.cmd, &s.partitions, "partitions", "only in the partitions with these paths")
}

// options returns those that the common flags ask for, then the others.
func (s *serviceRun) options(others ...table.ServiceOption) (opts []table.ServiceOption) {
	if s.dryRun {
		opts = append(opts, table.DryRun())
	}
	if s.partitions != nil {
		opts = append(opts, table.InPartitions(s.partitions...))
	}
	return append(opts, others...)
}

// does makes the command call serve, and print the result.
func (s *serviceRun) does(serve func(ctx context.Context, t *table.Table, args []string) (table.Result, error)) *cobra.Command {
	s.cmd.RunE = onTable(func(ctx context.Context, t *table.Table, args []string) error {
		if !s.dryRun {
			if err := s.settings.save(ctx, t); err != nil {
				return err
			}
		}
		result, err := serve(ctx, t, args)
		if err != nil {
			return err
		}
		return printLine(s.cmd, struct {
			DryRun bool `json:"dryRun,omitempty"`
			table.Result
		}{s.dryRun, result})
	})
	return s.cmd
}

func compactCommand() *cobra.Command {
	s := newServiceRun(&cobra.Command{
		Use:   "compact TABLE",
		Short: "Merge the logs of a merge-on-read table into base files",
		Long:  "Merge the logs of a merge-on-read table into base files, after running any pending plans.",
		Example: `  hudi compact orders
  hudi compact orders --schedule --partitions 2024-01-31
  hudi compact orders --instant 20240131150405000`,
		Args: arguments(1, 1),
	})
	var schedule bool
	var planned string
	s.definePartitions()
	boolean.define(s.cmd, &schedule, "schedule", "only write the plan, for --instant or Spark to run")
	instant.define(s.cmd, &planned, "instant", "only run the plan with this instant")
	s.cmd.MarkFlagsMutuallyExclusive("instant", "schedule")
	s.cmd.MarkFlagsMutuallyExclusive("instant", "partitions")
	return s.does(func(ctx context.Context, t *table.Table, _ []string) (table.Result, error) {
		switch {
		case schedule:
			return t.ScheduleCompaction(ctx, s.options()...)
		case s.cmd.Flags().Changed("instant"):
			return t.ExecuteCompaction(ctx, planned, s.options()...)
		}
		return t.Compact(ctx, s.options()...)
	})
}

func clusterCommand() *cobra.Command {
	s := newServiceRun(&cobra.Command{
		Use:   "cluster TABLE",
		Short: "Merge each partition's small files, or sort its rows",
		Example: `  hudi cluster orders --dry-run
  hudi cluster orders --sort-by customer,ts --partitions 2024-01-31`,
		Args: arguments(1, 1),
	})
	var sortBy []string
	s.definePartitions()
	fieldList.define(s.cmd, &sortBy, "sort-by", "sort every file by these fields")
	return s.does(func(ctx context.Context, t *table.Table, _ []string) (table.Result, error) {
		return t.Cluster(ctx, s.options(table.ClusterBy(sortBy...))...)
	})
}

func cleanCommand() *cobra.Command {
	s := newServiceRun(&cobra.Command{
		Use:   "clean TABLE",
		Short: "Delete the files that are past the retention, and archive old instants",
		Long: `Delete the file versions that are past the table's retention, and archive old instants.

The table remembers a retention given here, except in a dry run. The default is the longer of
10 commits and 15 minutes; a table that another engine created has none.`,
		Example: `  hudi clean orders
  hudi clean orders --retain-commits 3 --dry-run`,
		Args: arguments(1, 1),
	}, retentionFlags)
	return s.does(func(ctx context.Context, t *table.Table, _ []string) (table.Result, error) {
		opts := s.options()
		if wanted := t.Config(); s.dryRun && len(s.settings.differing(wanted)) > 0 {
			s.settings.apply(&wanted)
			opts = append(opts, table.Retain(wanted.Retention))
		}
		result, err := t.Clean(ctx, opts...)
		if err != nil {
			return result, err
		}
		archived, err := t.Archive(ctx, opts...)
		result.Removed = archived.Removed
		return result, err
	})
}

func savepointCommand() *cobra.Command {
	s := newServiceRun(&cobra.Command{
		Use:   "savepoint TABLE [INSTANT]",
		Short: "Keep the table as of a commit, so that it can be restored",
		Long: `Keep the table as of a commit, by default the last, from being cleaned. Nothing from that commit on
is archived until the savepoint is deleted.`,
		Example: `  hudi savepoint orders --comment "before the backfill"
  hudi savepoint orders 20240131150405000 --delete`,
		Args: arguments(1, 2),
	})
	var remove bool
	var comment string
	boolean.define(s.cmd, &remove, "delete", "delete the savepoint at INSTANT")
	verbatim("TEXT").define(s.cmd, &comment, "comment", "a note to store in the savepoint")
	s.cmd.MarkFlagsMutuallyExclusive("delete", "comment")
	return s.does(func(ctx context.Context, t *table.Table, args []string) (table.Result, error) {
		var commit string
		if len(args) > 0 {
			commit = args[0]
		}
		switch {
		case !remove:
			return t.Savepoint(ctx, commit, comment, s.options()...)
		case commit == "":
			return table.Result{}, usageError(s.cmd, errors.New("--delete needs the savepoint's instant"))
		}
		return t.DeleteSavepoint(ctx, commit, s.options()...)
	})
}

func restoreCommand() *cobra.Command {
	s := newServiceRun(&cobra.Command{
		Use:   "restore TABLE INSTANT",
		Short: "Undo, for good, every write after a savepoint",
		Example: `  hudi restore orders 20240131150405000 --dry-run
  hudi restore orders 20240131150405000`,
		Args: arguments(2, 2),
	})
	return s.does(func(ctx context.Context, t *table.Table, args []string) (table.Result, error) {
		return t.Restore(ctx, args[0], s.options()...)
	})
}

func purgeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "purge TABLE",
		Short: "Erase all history, and with it the bytes of deleted rows",
		Long: `Compact, then erase all history, so that the bytes of deleted and overwritten rows are in no file of
the table. Earlier instants can no longer be read.`,
		Example: `  hudi delete customers --where "id = 42" && hudi purge customers`,
		Args:    arguments(1, 1),
	}
	s := &serviceRun{cmd: cmd, settings: defineSettings(cmd, zoneFlags)}
	return s.does(func(ctx context.Context, t *table.Table, _ []string) (table.Result, error) { return t.Purge(ctx) })
}
