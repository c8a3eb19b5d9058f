package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hudi-go/hudi/internal/fieldid"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

func timelineCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "timeline TABLE",
		Short: "List a table's instants, with what each commit did",
		Example: `  hudi timeline orders
  hudi timeline orders --all --json`,
		Args: arguments(1, 1),
	}
	var asJSON, all bool
	boolean.define(cmd, &asJSON, "json", "print a JSON array")
	boolean.define(cmd, &all, "all", "also list the archived history")
	cmd.RunE = onTable(func(ctx context.Context, t *table.Table, _ []string) error {
		entries, err := listTimeline(ctx, t, all)
		switch {
		case err != nil:
			return err
		case asJSON:
			return printDocument(cmd, entries)
		}
		return printTimeline(cmd.OutOrStdout(), entries)
	})
	return cmd
}

// entry is an instant and, if that is a completed write, what it did.
type entry struct {
	timeline.Instant
	Archived  bool               `json:"archived,omitempty"`
	Operation timeline.Operation `json:"operation,omitempty"`
	*timeline.Totals
	Metadata map[string]string `json:"metadata,omitempty"`
}

func listTimeline(ctx context.Context, t *table.Table, all bool) ([]entry, error) {
	line, err := t.Timeline(ctx)
	if err != nil {
		return nil, err
	}
	entries := []entry{}
	for _, instant := range line.Instants() {
		entries = append(entries, entry{Instant: instant})
	}
	if all {
		history, err := line.History(ctx, "")
		if err != nil {
			return nil, err
		}
		for _, instant := range history {
			// Archival copies an instant before it deletes it, so one can be in both.
			if !slices.ContainsFunc(line.Instants(), func(active timeline.Instant) bool {
				return active.Time == instant.Time && active.Action.Final() == instant.Action.Final()
			}) {
				entries = append(entries, entry{Instant: instant, Archived: true})
			}
		}
		slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.Time, b.Time) })
	}
	for i := range entries {
		if err := entries[i].describe(ctx, line); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (e *entry) describe(ctx context.Context, line *timeline.Timeline) error {
	// Version 6's archive would be read whole for each.
	if !e.IsCompleted() || !e.Action.WritesData() || e.Archived && line.Layout().Legacy {
		return nil
	}
	commit, err := line.Metadata(ctx, e.Instant)
	if err != nil {
		return err
	}
	e.take(commit)
	return nil
}

func (e *entry) take(commit *timeline.CommitMetadata) {
	e.Operation, e.Totals, e.Metadata = commit.Operation, new(commit.Totals()), maps.Clone(commit.Extra)
	delete(e.Metadata, timeline.SchemaKey)
	delete(e.Metadata, fieldid.LatestKey)
	delete(e.Metadata, timeline.CheckpointsKey)
}

func (e *entry) state() string {
	if e.Archived {
		return "archived"
	}
	return string(e.State)
}

func printTimeline(w io.Writer, entries []entry) error {
	var p page
	p.line("INSTANT\tCOMPLETED\tACTION\tSTATE\tOPERATION\tINSERTS\tUPDATES\tDELETES\tFILES\tBYTES\tMETADATA")
	for _, e := range entries {
		totals := "\t\t\t\t"
		if e.Totals != nil {
			totals = fmt.Sprintf("%d\t%d\t%d\t%d\t%d", e.Inserts, e.Updates, e.Deletes, e.Files, e.Bytes)
		}
		p.line("%s\t%s\t%s\t%s\t%s\t%s\t%s", e.Time, e.Completed, e.Action, e.state(), visible(string(e.Operation)), totals, formatMetadata(e.Metadata))
	}
	return p.print(w)
}

func formatMetadata(entries map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		pairs = append(pairs, visible(key)+"="+visible(entries[key]))
	}
	return strings.Join(pairs, " ")
}

// visible quotes text that has a space, or is not printable.
func visible(text string) string {
	if strings.Contains(text, " ") {
		return strconv.Quote(text)
	}
	return printable(text)
}

// printable quotes text that has anything that a terminal would act on.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
