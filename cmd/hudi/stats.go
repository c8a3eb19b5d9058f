package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/hudi-go/hudi/stats"
	"github.com/hudi-go/hudi/table"
)

func statsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stats TABLE",
		Short: "Say why a table is slow or large, and what fixes it",
		Long: `Print a table's recent writes, files, partitions and backlog, and then its findings, each with the
command that fixes it. A healthy table has none. It reads no rows and changes nothing.`,
		Example: `  hudi stats orders
  hudi stats orders --json`,
		Args: arguments(1, 1),
	}
	var asJSON bool
	boolean.define(cmd, &asJSON, "json", "print the report as JSON")
	cmd.RunE = onTable(func(ctx context.Context, t *table.Table, _ []string) error {
		report, err := t.Stats(ctx)
		if err != nil {
			return err
		}
		for i, finding := range report.Findings {
			report.Findings[i] = finding.At(cmd.Flags().Arg(0)) // which has any options of the URL
		}
		if asJSON {
			return printDocument(cmd, report)
		}
		return printStats(cmd.OutOrStdout(), report)
	})
	return cmd
}

func printStats(out io.Writer, r *table.Stats) error {
	var p page
	describeWrites(&p, r.Writes)
	f, b := r.Files, r.Backlog
	p.line("Base files\t%d, %s", f.Base, formatSize(f.BaseBytes))
	p.line("Log files\t%d, %s", f.Logs, formatSize(f.LogBytes))
	p.line("Small files\t%.0f%% of %d file groups are under %s", 100*f.SmallShare, f.Groups, formatSize(f.SmallSize))
	p.line("To compact\t%d slices, %s", b.Compaction.Slices, formatSize(b.Compaction.Bytes))
	p.line("To cluster\t%d slices, %s", b.Clustering.Slices, formatSize(b.Clustering.Bytes))
	p.line("To clean\t%d files", b.ExpiredFiles)
	p.line("Timeline\t%d active instants, %d pending", b.ActiveInstants, b.PendingInstants)
	describePartitions(&p, r.Partitions)
	describeSizes(&p, f)
	if len(r.Findings) == 0 {
		p.line("\nNo findings.")
	}
	for _, finding := range r.Findings {
		p.line("\n%s: %s\n  %s", finding.Kind, printable(finding.Detail), finding.Fix)
	}
	return p.print(out)
}

func describeWrites(p *page, w stats.Writes) {
	if w.Commits == 0 {
		p.line("Commits\tnone on the active timeline")
		return
	}
	p.line("Commits\t%d on the active timeline, from %s to %s", w.Commits, w.First, w.Last)
	if w.Longest > 0 {
		p.line("Write time\tmedian %v, longest %v", w.Median, w.Longest)
	}
	p.line("Rows\t%d inserted, %d updated, %d deleted; %s written", w.Inserts, w.Updates, w.Deletes, formatSize(w.Bytes))
}

func describePartitions(p *page, spread stats.Partitions) {
	if spread.Count == 0 || spread.Largest[0].Path == "" {
		return
	}
	p.line("Partitions\t%d; the largest is %.1f times the median of %s", spread.Count, spread.Skew, formatSize(spread.MedianBytes))
	p.line("\nLARGEST PARTITIONS\tGROUPS\tSIZE")
	for _, partition := range spread.Largest {
		p.line("%s\t%d\t%s", visible(partition.Path), partition.Groups, formatSize(partition.Bytes))
	}
}

func describeSizes(p *page, f stats.Files) {
	p.line("\nFILE SIZE\tBASE\tLOGS\t")
	for i, sizes := range f.Sizes {
		label := formatSize(sizes.From) + " or more"
		if i+1 < len(f.Sizes) {
			label = "under " + formatSize(f.Sizes[i+1].From)
		}
		p.line("%s\t%d\t%d\t%s", label, sizes.Base, sizes.Logs, gauge(int64(sizes.Base+sizes.Logs), int64(f.Base+f.Logs), 40))
	}
}
