package main

import (
	"fmt"
	"log/slog"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/storage/hdfs"
	"github.com/hudi-go/hudi/streamer/job"
	"github.com/hudi-go/hudi/table"
)

func streamCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stream",
		Short: "Feed a table from Kafka, files, a database or another table, exactly once",
		Long: `Run a HoodieStreamer job, with its own flags and properties, from where it or this command last stopped.
Each round is logged, and its commit printed as a line of JSON.`,
		Example: `  hudi stream --props orders.properties --target-base-path s3a://lake/orders --source-class JsonKafkaSource --continuous
  hudi stream --props orders.properties --target-base-path orders --dry-run`,
		Args: arguments(0, 0),
	}
	var dryRun bool
	flags := job.Flags()
	cmd.Flags().SortFlags = false
	cmd.Flags().AddFlagSet(flags)
	completeFromUsage(cmd)
	boolean.define(cmd, &dryRun, "dry-run", "list each setting as honoured, not needed or refused, and run nothing")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		defaultFS, err := hdfs.Opener{}.DefaultFS()
		if err != nil {
			return err
		}
		log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
		j, err := job.Load(cmd.Context(), flags, job.Environment{Openers: openers, DefaultFS: defaultFS, Logger: log})
		if j != nil && dryRun {
			printSettings(cmd, j.Settings())
		}
		if err != nil || dryRun {
			return err
		}
		j.Streamer.TableOptions = tableOptions(cmd)
		j.Streamer.OnCommit = func(commit *table.Commit, _ source.Position) { _ = printLine(cmd, commit) } // a closed output does not stop the job
		return j.Run(cmd.Context())
	}
	return cmd
}

func printSettings(cmd *cobra.Command, settings []job.Setting) {
	columns := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, s := range settings {
		if s.Note != "" {
			s.Note = "  # " + s.Note
		}
		_, _ = fmt.Fprintf(columns, "%s\t%s=%s%s\n", s.Status, printable(s.Key), printable(s.Value), s.Note)
	}
	_ = columns.Flush() // the status says whether the job would run
}
