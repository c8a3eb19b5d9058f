// Package stats measures a table from its timeline and the sizes of its files, and
// says what makes it slow or large. Programs call table.Table.Stats.
package stats

import (
	"cmp"
	"context"
	"errors"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/txn"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/service"
	"github.com/hudi-go/hudi/timeline"
)

// Report is a table's figures, and what is wrong with them.
type Report struct {
	Writes     Writes     `json:"writes"`
	Files      Files      `json:"files"`
	Partitions Partitions `json:"partitions"`
	Backlog    Backlog    `json:"backlog"`
	// Findings is empty for a healthy table.
	Findings []Finding `json:"findings"`
}

// Backlog is the work that awaits the table's services.
type Backlog struct {
	// Compaction and Clustering are what is due by the table's own triggers, or planned and not done.
	Compaction Work `json:"compaction"`
	Clustering Work `json:"clustering"`
	// ExpiredFiles counts those that a clean would delete.
	ExpiredFiles int `json:"expiredFiles"`
	// ActiveInstants is the length of the timeline that every reader lists, and PendingInstants how many of those have not completed.
	ActiveInstants  int `json:"activeInstants"`
	PendingInstants int `json:"pendingInstants"`
}

// Work is some file slices to rewrite.
type Work struct {
	Slices int   `json:"slices"`
	Bytes  int64 `json:"bytes"`
}

func (w *Work) add(inputs ...view.Slice) {
	for _, slice := range inputs {
		w.Slices, w.Bytes = w.Slices+1, w.Bytes+slice.Size()
	}
}

// survey is a report that is being made, with what it is made from.
type survey struct {
	report Report
	*state.State
	outlook service.Outlook
	live    []view.Slice
	pending []txn.Pending
	// recent are the file groups that writes of the active timeline began.
	recent map[view.GroupID]bool
}

// Table measures a table. It reads no rows and changes nothing.
func Table(ctx context.Context, t *state.Table) (report *Report, err error) {
	// An instant can be archived or undone between listing it and reading it.
	for range 5 {
		if report, err = measure(ctx, t); !errors.Is(err, errs.NotFound) {
			break
		}
	}
	return report, err
}

func measure(ctx context.Context, t *state.Table) (_ *Report, err error) {
	s := &survey{report: Report{Findings: []Finding{}}}
	if s.State, err = t.Refresh(ctx); err != nil {
		return nil, err
	}
	if s.live, err = s.AllSlices(ctx, view.Horizon{}); err != nil {
		return nil, err
	}
	if s.outlook, err = service.Survey(ctx, s.State); err != nil {
		return nil, err
	}
	if s.pending, err = txn.PendingInstants(ctx, s.State); err != nil {
		return nil, err
	}
	if err := errors.Join(s.measureWrites(ctx), s.measureBacklog(ctx)); err != nil {
		return nil, err
	}
	s.report.Files, s.report.Partitions = filesOf(s.live, s.outlook.SmallSize), partitionsOf(s.live)
	s.diagnose()
	report := s.report // a copy, which does not keep the view alive
	for i, f := range report.Findings {
		report.Findings[i] = f.At(cmp.Or(t.Loc.Traits().Path, t.Loc.URI))
	}
	return &report, nil
}

func (s *survey) measureBacklog(ctx context.Context) error {
	b := &s.report.Backlog
	b.ActiveInstants, b.PendingInstants = len(s.Timeline.Instants()), len(s.pending)
	if s.outlook.HasRetention {
		b.ExpiredFiles = s.outlook.Expired
	}
	b.Compaction.add(s.outlook.Compaction...)
	b.Clustering.add(s.outlook.Clustering...)
	planned, err := txn.PendingPlans(ctx, s.Timeline)
	for _, slice := range s.live {
		if plan, held := planned[slice.GroupID]; plan.Action == timeline.Compaction {
			b.Compaction.add(slice)
		} else if held {
			b.Clustering.add(slice)
		}
	}
	return err
}
