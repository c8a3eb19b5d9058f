package main

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/spf13/cobra"

	"github.com/hudi-go/hudi/internal/encode"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/table"
)

// follow is the part of the read command that goes commit by commit.
type follow struct {
	changes, waits bool
	table.FollowOptions
}

func (f *follow) define(cmd *cobra.Command) {
	boolean.define(cmd, &f.changes, "changes", "print each commit's changes, as rows of op (i, u or d), before and after")
	boolean.define(cmd, &f.waits, "follow", "print each commit's rows or changes as it completes, until interrupted")
	duration.define(cmd, &f.Poll, "poll", "the time between two looks at an idle table (default 1s)")
	verbatim("NAME").define(cmd, &f.Consumer, "consumer", "resume where the last run of this name ended, and keep\nwhat follows from being cleaned")
	duration.define(cmd, &f.Expiry, "consumer-expiry", "how long a stopped consumer holds the cleaner back (default 24h)")
	boolean.define(cmd, &f.RestartIfBehind, "restart-if-behind", "if the next commit has been cleaned, go on from a snapshot")
	for _, whole := range []string{"as-of", "read-optimized"} {
		cmd.MarkFlagsMutuallyExclusive(whole, "changes")
		cmd.MarkFlagsMutuallyExclusive(whole, "follow")
	}
}

func (f *follow) check(cmd *cobra.Command, format string) error {
	switch {
	case !f.changes && !f.waits && slices.ContainsFunc([]string{"poll", "consumer", "consumer-expiry", "restart-if-behind"}, cmd.Flags().Changed):
		return usageError(cmd, errors.New("--poll, --consumer, --consumer-expiry and --restart-if-behind need --follow or --changes"))
	case format == "parquet" && (f.waits || f.Consumer != ""):
		return usageError(cmd, errors.New("a Parquet file cannot be read until it ends: with --follow or --consumer, choose another format"))
	}
	return nil
}

func (r *read) runFollow(ctx context.Context, t *table.Table) error {
	r.Range, r.NoWait = r.commits, !r.waits
	if r.format == "parquet" {
		return r.writeChanges(ctx, t)
	}
	var out encode.Writer
	var printed *schema.Schema
	for d, err := range t.Follow(ctx, r.FollowOptions) {
		if r.waits && ctx.Err() != nil {
			return nil // which is how following ends
		}
		fields, batches, err := r.contentOf(ctx, d, err)
		if current := schema.New(fields...); err == nil && (out == nil || !current.Row().Equal(printed.Row())) {
			printed = current
			out, err = encode.New(r.format, r.cmd.OutOrStdout(), fields)
		}
		if err != nil {
			return err
		}
		for batch, err := range r.withinLimit(ctx, batches, fields) {
			if err == nil {
				err = out.Write(batch)
			}
			if err != nil {
				return err
			}
		}
		// A consumer's position is saved only after its rows are out.
		if err := out.Flush(); err != nil || r.limit == 0 {
			return err
		}
	}
	return nil
}

func (r *read) contentOf(ctx context.Context, d *table.Delta, err error) ([]schema.Field, iter.Seq2[arrow.RecordBatch, error], error) {
	if err != nil {
		return nil, nil, err
	}
	if d.Full && r.changes {
		logger(r.cmd).WarnContext(ctx, "earlier changes have been cleaned: starting from a snapshot, with an insert for every row")
	}
	if r.changes {
		fields, err := d.Fields(r.options()...)
		return fields, d.Arrow(ctx, r.options()...), err
	}
	rows, err := d.Rows()
	if err != nil {
		return nil, nil, err
	}
	fields, err := rows.Fields(r.options()...)
	return fields, rows.Arrow(ctx, r.options()...), err
}

// writeChanges writes the changes so far as one file.
func (r *read) writeChanges(ctx context.Context, t *table.Table) error {
	now, err := t.Snapshot(ctx)
	if err != nil {
		return err
	}
	fields, err := now.EventFields(r.options()...)
	if err != nil {
		return err
	}
	return encode.WriteAll(ctx, r.format, r.cmd.OutOrStdout(), fields, r.withinLimit(ctx, func(yield func(arrow.RecordBatch, error) bool) {
		for d, err := range t.Follow(ctx, r.FollowOptions) {
			_, batches, err := r.contentOf(ctx, d, err)
			if err != nil {
				yield(nil, err)
				return
			}
			for batch, err := range batches {
				if !yield(batch, err) {
					return
				}
			}
		}
	}, fields))
}
