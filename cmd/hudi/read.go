package main

import (
	"context"
	"iter"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/spf13/cobra"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/encode"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/table"
)

// read is one run of the read command.
type read struct {
	cmd *cobra.Command

	format              string
	columns, keys       []string
	where               filter.Expr
	meta, readOptimized bool
	limit               int
	asOf                string
	commits             table.Range
	follow
}

func readCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "read TABLE",
		Short: "Print a table's rows, now or at an earlier time",
		Long: `Print a table's rows, in no particular order: all of them, those at an earlier instant, or those that
a range of commits inserted or updated. With --changes or --follow it goes commit by commit, from the
earliest unless it is told otherwise, and --since can also be "now".

An INSTANT is yyyyMMddHHmmssSSS, as write and timeline print it, or its start: 20240131 is that midnight.`,
		Example: `  hudi read orders --columns id,total --where "status = 'paid' AND total >= 10"
  hudi read orders --key 42 --format jsonl
  hudi read orders --as-of 20240131150405000 --format parquet > january.parquet
  hudi read orders --since 20240131150407123 --format csv
  hudi read orders --changes --follow --since now --format jsonl`,
		Args: arguments(1, 1),
	}
	r := &read{cmd: cmd, format: "table"}
	cmd.RunE = onTable(func(ctx context.Context, t *table.Table, _ []string) error { return r.run(ctx, t) })
	cmd.Flags().SortFlags = false
	oneOf("FORMAT", "table", "jsonl", "csv", "csv-raw", "parquet").define(cmd, &r.format, "format",
		"table, jsonl, csv, parquet, or csv-raw, which does not guard\ntext that a spreadsheet would run as a formula")
	fieldList.define(cmd, &r.columns, "columns", "print only these columns")
	condition.define(cmd, &r.where, "where", "print only the rows that match, written as in SQL")
	repeated("KEY").define(cmd, &r.keys, "key", "print only the row with this record key, such as 42 or\nid:42,region:eu; can be repeated")
	count.define(cmd, &r.limit, "limit", "print at most this many rows")
	boolean.define(cmd, &r.meta, "meta", "add Hudi's _hoodie_ columns")
	boolean.define(cmd, &r.readOptimized, "read-optimized", "read a merge-on-read table as last compacted")
	instant.define(cmd, &r.asOf, "as-of", "read the table as the commits up to this instant left it")
	instant.define(cmd, &r.commits.Since, "since", "read what the commits completed after this time wrote")
	instant.define(cmd, &r.commits.Until, "until", "leave out the commits completed after this time")
	instant.define(cmd, &r.commits.Start, "start-commit", "read what this commit, or earliest, and later ones wrote")
	instant.define(cmd, &r.commits.End, "end-commit", "leave out the commits after this one")
	for _, other := range []string{"since", "until", "start-commit", "end-commit"} {
		cmd.MarkFlagsMutuallyExclusive("as-of", other)
	}
	r.define(cmd)
	return cmd
}

var instant = verbatim("INSTANT")

func (r *read) run(ctx context.Context, t *table.Table) error {
	if err := r.check(r.cmd, r.format); err != nil {
		return err
	}
	if !r.cmd.Flags().Changed("limit") {
		r.limit = math.MaxInt
	}
	if r.changes || r.waits {
		return r.runFollow(ctx, t)
	}
	snapshot, err := r.snapshot(ctx, t)
	if err != nil {
		return err
	}
	opts := r.options()
	fields, err := snapshot.Fields(opts...)
	if err != nil {
		return err
	}
	return encode.WriteAll(ctx, r.format, r.cmd.OutOrStdout(), fields, r.withinLimit(ctx, snapshot.Arrow(ctx, opts...), fields))
}

func (r *read) snapshot(ctx context.Context, t *table.Table) (*table.Snapshot, error) {
	if r.cmd.Flags().Changed("as-of") {
		return t.AsOf(ctx, r.asOf)
	}
	return t.Incremental(ctx, r.commits)
}

func (r *read) options() []table.ReadOption {
	opts := []table.ReadOption{table.Where(r.where)}
	if len(r.columns) > 0 {
		opts = append(opts, table.Columns(r.columns...))
	}
	if len(r.keys) > 0 {
		opts = append(opts, table.WithKeys(r.keys...))
	}
	if r.meta {
		opts = append(opts, table.WithMeta())
	}
	if r.readOptimized {
		opts = append(opts, table.ReadOptimized())
	}
	return opts
}

// withinLimit yields as many rows as are left of the limit, and asks for no more.
func (r *read) withinLimit(ctx context.Context, batches iter.Seq2[arrow.RecordBatch, error], fields []schema.Field) iter.Seq2[*column.Batch, error] {
	return func(yield func(*column.Batch, error) bool) {
		source := &rows.Arrow{Batches: batches, Stable: true}
		for chunk, err := range source.Chunks(ctx, rows.Want{Row: &schema.Type{Kind: schema.Struct, Fields: fields}}) {
			var in *rows.Input
			if err == nil {
				in, err = chunk()
			}
			if err != nil {
				yield(nil, err)
				return
			}
			n := min(in.Len, r.limit)
			if r.limit -= n; !yield(in.Slice(0, n), nil) || r.limit == 0 {
				return
			}
		}
	}
}
