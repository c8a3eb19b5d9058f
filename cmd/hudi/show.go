package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

func showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show TABLE [INSTANT]",
		Short: "Print a commit with its files and checkpoints, and the options that Spark needs",
		Long: `Print a commit, by default the last to complete, with its files and checkpoints. It may be archived.
Then print the options that a Spark job needs in order to write the table.`,
		Example: `  hudi show orders
  hudi show orders 20240131150405000 --json
  hudi show orders --checkpoint
  hudi show orders --checkpoint --source billing`,
		Args: arguments(1, 2),
	}
	var asJSON, onlyPosition bool
	var source string
	boolean.define(cmd, &asJSON, "json", "print JSON")
	boolean.define(cmd, &onlyPosition, "checkpoint", "print only the newest source position, or that of INSTANT")
	verbatim("NAME").define(cmd, &source, "source", "the checkpoint to print, of several (default the streamer's)")
	cmd.RunE = onTable(func(ctx context.Context, t *table.Table, args []string) error {
		if source != "" && !onlyPosition {
			return usageError(cmd, errors.New("--source needs --checkpoint"))
		}
		line, err := t.Timeline(ctx)
		if err != nil {
			return err
		}
		s := shown{Spark: props.SparkOptions(t.Config(), len(t.Indexes()) > 0)}
		if onlyPosition && len(args) == 0 { // the last commit may be another engine's, which carries none
			err = s.takeNewestPositions(ctx, line)
		} else {
			err = s.takeCommit(ctx, line, args)
		}
		switch {
		case err != nil:
			return err
		case onlyPosition:
			return s.printPosition(cmd, source, asJSON)
		case asJSON:
			return printDocument(cmd, s)
		}
		return s.print(cmd.OutOrStdout())
	})
	return cmd
}

// shown is what the show command prints. Its entry is nil on a table with no commit.
type shown struct {
	*entry
	Written []writtenFile `json:"written,omitempty"`
	// Replaced has file ids by partition.
	Replaced map[string][]string `json:"replaced,omitempty"`
	// Checkpoints has positions by the name of their source.
	Checkpoints map[string]string   `json:"checkpoints,omitempty"`
	Spark       []props.SparkOption `json:"spark"`
}

type writtenFile struct {
	Path    string `json:"path"`
	Rows    int64  `json:"rows"`
	Inserts int64  `json:"inserts"`
	Updates int64  `json:"updates"`
	Deletes int64  `json:"deletes"`
	Bytes   int64  `json:"bytes"`
}

// findEntry returns the instant that the argument names, or else the last commit, if there is one.
func findEntry(ctx context.Context, line *timeline.Timeline, args []string) (*entry, error) {
	if commits := line.Commits(); len(args) == 0 && len(commits) == 0 {
		return nil, nil
	} else if len(args) == 0 {
		return &entry{Instant: slices.MaxFunc(commits, func(a, b timeline.Instant) int { return cmp.Compare(a.Completed, b.Completed) })}, nil
	}
	if write, found := line.Write(args[0]); found { // a savepoint has its commit's time
		return &entry{Instant: write}, nil
	}
	isWanted := func(i timeline.Instant) bool { return i.Time == args[0] }
	if others := line.Select(isWanted); len(others) > 0 {
		return &entry{Instant: others[0]}, nil
	}
	history, err := line.History(ctx, "")
	if at := slices.IndexFunc(history, isWanted); at >= 0 {
		return &entry{Instant: history[at], Archived: true}, nil
	}
	return nil, cmp.Or(err, fmt.Errorf("the table has no instant %q: 'hudi timeline --all' lists them", args[0]))
}

func (s *shown) takeCommit(ctx context.Context, line *timeline.Timeline, args []string) (err error) {
	if s.entry, err = findEntry(ctx, line, args); s.entry == nil || !s.IsCompleted() || !s.Action.WritesData() {
		return err
	}
	commit, err := line.Metadata(ctx, s.Instant)
	if err != nil {
		return err
	}
	s.take(commit)
	for f := range commit.Stats() {
		s.Written = append(s.Written, writtenFile{f.Path, f.Rows, f.Inserts, f.Updates, f.Deletes, f.BytesWritten})
	}
	s.Replaced = commit.Replaced
	checkpoints, err := line.CheckpointsIn(s.Instant, commit)
	return cmp.Or(err, s.takePositions(checkpoints))
}

func (s *shown) takeNewestPositions(ctx context.Context, line *timeline.Timeline) error {
	newest, err := line.Checkpoints(ctx)
	return cmp.Or(err, s.takePositions(newest.Sources))
}

func (s *shown) takePositions(checkpoints map[string]timeline.Checkpoint) error {
	s.Checkpoints = map[string]string{}
	for name, c := range checkpoints {
		if s.Checkpoints[name] = c.Position; name == timeline.StreamerCheckpoint {
			progress, err := timeline.ProgressOf(c)
			if err != nil {
				return fmt.Errorf("the streamer's checkpoint: %w", err)
			}
			s.Checkpoints[name] = progress.Checkpoint // as its --checkpoint takes it
		}
	}
	return nil
}

func (s *shown) printPosition(cmd *cobra.Command, source string, asJSON bool) error {
	names := slices.Sorted(maps.Keys(s.Checkpoints))
	if source == "" && len(names) == 1 {
		source = names[0]
	}
	position, found := s.Checkpoints[cmp.Or(source, timeline.StreamerCheckpoint)]
	switch {
	case len(names) == 0:
		return errors.New("there is no checkpoint")
	case !found:
		return fmt.Errorf("give --source as one of %q", names)
	case asJSON:
		return printLine(cmd, position)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), printable(position))
	return err
}

func (s *shown) print(out io.Writer) error {
	var p page
	if s.entry == nil {
		p.line("The table has no commit.")
	} else {
		s.describeCommit(&p)
	}
	p.line("\nTo write this table, run Spark's JVM in the timeline's zone, and set:")
	for _, option := range s.Spark {
		p.line("  %s=%s\t# %s", option.Key, printable(option.Value), option.Why)
	}
	return p.print(out)
}

func (s *shown) describeCommit(p *page) {
	p.line("Instant\t%s\nAction\t%s\nState\t%s", s.Time, s.Action, s.state())
	if s.Totals == nil {
		return
	}
	p.line("Completed\t%s\nOperation\t%s", s.Completed, visible(string(s.Operation)))
	p.line("Rows\t%d inserted, %d updated, %d deleted", s.Inserts, s.Updates, s.Deletes)
	p.line("Files\t%d, %s", s.Files, formatSize(s.Bytes))
	for _, name := range slices.Sorted(maps.Keys(s.Checkpoints)) {
		p.line("Checkpoint\t%s=%s", visible(name), visible(s.Checkpoints[name]))
	}
	if len(s.Metadata) > 0 {
		p.line("Metadata\t%s", formatMetadata(s.Metadata))
	}
	for _, partition := range slices.Sorted(maps.Keys(s.Replaced)) {
		p.line("Replaced\t%d file groups in %q", len(s.Replaced[partition]), partition)
	}
	if len(s.Written) > 0 {
		p.line("\nFILE\tROWS\tINSERTS\tUPDATES\tDELETES\tSIZE")
	}
	for _, f := range s.Written {
		p.line("%s\t%d\t%d\t%d\t%d\t%s", visible(f.Path), f.Rows, f.Inserts, f.Updates, f.Deletes, formatSize(f.Bytes))
	}
}
