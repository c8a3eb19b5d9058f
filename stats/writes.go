package stats

import (
	"context"
	"slices"
	"time"

	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// Writes describes the completed writes on the active timeline, whoever made them. Compactions and clusterings are left out.
type Writes struct {
	Commits int `json:"commits"`
	// First and Last are their instants.
	First string `json:"first,omitempty"`
	Last  string `json:"last,omitempty"`
	timeline.Totals
	// Median and Longest are times from request to completion. Table version 6 does not record them.
	Median  time.Duration `json:"medianNanos"`
	Longest time.Duration `json:"longestNanos"`
}

func (s *survey) measureWrites(ctx context.Context) error {
	w := &s.report.Writes
	s.recent = map[view.GroupID]bool{}
	var times []time.Duration
	for _, commit := range s.Timeline.Commits() {
		metadata, err := s.Timeline.Metadata(ctx, commit)
		if err != nil {
			return err
		}
		if metadata.Operation.IsService() {
			continue
		}
		if w.Commits++; w.First == "" {
			w.First = commit.Time
		}
		w.Last, w.Totals = commit.Time, w.Plus(metadata.Totals())
		for stat := range metadata.Stats() {
			if stat.PrevCommit == "null" {
				s.recent[view.GroupID{Partition: stat.Partition, FileID: stat.FileID}] = true
			}
		}
		// Both are in one zone, so which it is does not matter.
		requested, err := timeline.ParseTime(commit.Time, time.UTC)
		if completed, _ := timeline.ParseTime(commit.Completed, time.UTC); err == nil && completed.After(requested) {
			times = append(times, completed.Sub(requested))
		}
	}
	if slices.Sort(times); len(times) > 0 {
		w.Median, w.Longest = times[len(times)/2], times[len(times)-1]
	}
	return nil
}
