package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hudi-go/hudi/bench/workload"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

// soakPlan says when a soak looks at its table, and over how many commits before.
type soakPlan struct{ early, last, window int }

var fullSoak = soakPlan{early: 500, last: 2000, window: 100}

const (
	commitInterval = 3 * time.Second
	pastRetention  = time.Hour // the default is 15 minutes
	recentRows     = 5_000     // updates fall among this many of the newest rows

	mostActiveWrites = 50
	mostGrowth       = 2.0 // from the early look to the last
	mostStoredBytes  = 3.0 // as a multiple of the live bytes
)

// soakResult is how one table fared.
type soakResult struct {
	Start                  string
	Early, Last            checkpoint
	StoredBytes, LiveBytes int64 // once the retention has passed
}

// checkpoint is the state of a table after a commit.
type checkpoint struct {
	Commit           int
	Rows             int64
	MostActiveWrites int // at any commit so far
	LiveFiles        int
	CommitSeconds    float64 // the median over the window
	ScanSecondsARow  float64
}

// soak gives a merge-on-read table with default options a small commit every
// few seconds, by a clock of its own, and reports whether it stays fast and small.
func soak(ctx context.Context, o options, out io.Writer) error {
	r := struct {
		setting
		Results []soakResult
	}{setting: describeSetting(o.data)}
	for _, preloaded := range []bool{false, true} {
		result, err := fullSoak.run(ctx, o.data, o.dir, preloaded)
		if err != nil {
			return fmt.Errorf("soaking the %s table: %w", result.Start, err)
		}
		r.Results = append(r.Results, result)
		if err := saveJSON(o.json, r); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintf(out, "%s\n\n%s", r.setting, fullSoak.markdown(r.Results))
	return err
}

// soaker is a table in a soak.
type soaker struct {
	*table.Table
	data    *workload.Dataset
	model   *workload.Model
	path    string
	elapsed atomic.Int64 // by the table's clock, which its heartbeats read too

	history          []workload.Step
	seconds          []float64
	mostActiveWrites int
}

func (p soakPlan) run(ctx context.Context, data *workload.Dataset, dir string, preloaded bool) (r soakResult, err error) {
	r.Start = "empty"
	var steps []workload.Step
	if preloaded {
		r.Start, steps = "preloaded", data.Loaded(true).Steps
	}
	loads := len(steps)
	steps = append(steps, data.SmallCommits(p.last, recentRows, preloaded)...)

	log.Printf("soaking the %s table", r.Start)
	s := &soaker{data: data, model: workload.NewModel(data), path: filepath.Join(dir, r.Start)}
	began := time.Now()
	clock := table.WithClock(func() time.Time { return began.Add(time.Duration(s.elapsed.Load())) })
	if s.Table, err = table.Create(ctx, storage.Dir(s.path), table.Config{Schema: data.Schema, Type: table.MergeOnRead}, clock); err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, s.Close(ctx)) }()

	looks := map[int]*checkpoint{p.early: &r.Early, p.last: &r.Last}
	for i, step := range steps {
		commit := i + 1 - loads
		err := s.commit(ctx, step)
		if look := looks[commit]; err == nil && look != nil {
			*look, err = s.look(ctx, commit, p.window)
		}
		if err != nil {
			return r, fmt.Errorf("commit %d: %w", commit, err)
		}
	}

	s.elapsed.Add(int64(pastRetention))
	if _, err := s.Clean(ctx); err != nil {
		return r, err
	}
	if _, r.LiveBytes, err = s.inspect(ctx); err != nil {
		return r, err
	}
	r.StoredBytes, err = folderBytes(s.path)
	return r, err
}

func (s *soaker) commit(ctx context.Context, step workload.Step) error {
	rows, write := table.Arrow(slices.Collect(s.data.Arrow(step.Batch))...), s.Upsert
	if step.Action == workload.Load {
		write = s.BulkInsert
	}
	s.elapsed.Add(int64(commitInterval))
	start := time.Now()
	if _, err := write(ctx, rows); err != nil {
		return err
	}
	s.history, s.seconds = append(s.history, step), append(s.seconds, time.Since(start).Seconds())

	active, err := s.Timeline(ctx)
	if err != nil {
		return err
	}
	writes := active.Select(func(i timeline.Instant) bool { return i.Action.WritesData() })
	s.mostActiveWrites = max(s.mostActiveWrites, len(writes))
	return nil
}

func (s *soaker) look(ctx context.Context, commit, window int) (c checkpoint, err error) {
	c = checkpoint{Commit: commit, MostActiveWrites: s.mostActiveWrites, CommitSeconds: quantile(s.seconds[len(s.seconds)-window:], 0.5)}
	if c.LiveFiles, _, err = s.inspect(ctx); err != nil {
		return c, err
	}
	scans := make([]float64, 5)
	for i := range scans {
		start := time.Now()
		snapshot, err := freshSnapshot(ctx, &job{Table: s.path})
		if err == nil {
			c.Rows, err = countArrow(ctx, snapshot, s.data.Whole())
		}
		if err != nil {
			return c, err
		}
		scans[i] = time.Since(start).Seconds()
	}
	c.ScanSecondsARow = quantile(scans, 0.5) / float64(c.Rows)
	return c, nil
}

// inspect checks the table's rows against the model, and measures the files that hold them.
func (s *soaker) inspect(ctx context.Context) (files int, bytes int64, err error) {
	want, modelErr := s.model.After(s.history, s.data.Whole())
	got, readErr := sumTable(ctx, &job{Table: s.path, Query: s.data.Whole()})
	snapshot, snapshotErr := s.Snapshot(ctx)
	if err := errors.Join(modelErr, readErr, snapshotErr); err != nil {
		return 0, 0, err
	}
	live, err := snapshot.Plan(ctx)
	for _, slice := range live {
		files, bytes = files+len(slice.Files()), bytes+slice.Size()
	}
	return files, bytes, errors.Join(err, compareRows(*got.Checksum, want))
}

func (p soakPlan) markdown(results []soakResult) string {
	t := markdownTable{{"Start", "Measure", fmt.Sprint("Commit ", p.early), fmt.Sprint("Commit ", p.last), "Target"}}
	whole := func(n float64) string { return fmt.Sprintf("%.0f", n) }
	for _, r := range results {
		growth := func(measure string, early, last float64, format func(float64) string) {
			t.add(r.Start, measure, format(early), format(last),
				fmt.Sprintf("grows at most %gx: %s", mostGrowth, verdict(last/early, last/early <= mostGrowth)))
		}
		t.add(r.Start, "Rows", fmt.Sprint(r.Early.Rows), fmt.Sprint(r.Last.Rows))
		t.add(r.Start, "Most active write instants so far", fmt.Sprint(r.Early.MostActiveWrites), fmt.Sprint(r.Last.MostActiveWrites),
			fmt.Sprintf("at most %d: %s", mostActiveWrites, metOrMissed(r.Last.MostActiveWrites <= mostActiveWrites)))
		growth("Live files", float64(r.Early.LiveFiles), float64(r.Last.LiveFiles), whole)
		growth(fmt.Sprintf("Median of the last %d commits", p.window), r.Early.CommitSeconds, r.Last.CommitSeconds, duration)
		growth("Scan time a row, opening included", r.Early.ScanSecondsARow, r.Last.ScanSecondsARow,
			func(seconds float64) string { return figure(seconds*1e9, " ns") })
		stored := float64(r.StoredBytes) / float64(r.LiveBytes)
		t.add(r.Start, "On storage after the retention and a clean", absent,
			fmt.Sprintf("%s for %s live", size(float64(r.StoredBytes)), size(float64(r.LiveBytes))),
			fmt.Sprintf("at most %gx: %s", mostStoredBytes, verdict(stored, stored <= mostStoredBytes)))
	}
	return t.String()
}
