// Package reader reads a table: it plans which file slices a query needs, then
// scans them. Package table makes the snapshots and repeats the names that most programs use.
package reader

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/timeline"
)

// Snapshot is the rows of a table at one moment, or those of them that a range
// of commits wrote. It is immutable and safe for concurrent use. It holds nothing
// open; once its files are past the table's retention, reading it fails with
// table.ErrHistoryCleaned.
type Snapshot struct {
	state   *state.State
	shape   *state.Shape
	horizon view.Horizon

	written filter.Expr           // the commit times of the rows
	touched map[view.GroupID]bool // the groups that hold them; nil if any may
}

// Range chooses commits. Times are instants, or the start of one: 20240131 is that midnight.
type Range struct {
	// Since and Until compare completion times. Since is excluded, so that one
	// read's Position is the next one's Since. Empty means no limit.
	Since, Until string
	// Start and End compare requested times, and are both included, as in Flink.
	Start, End string
}

// checked returns the range with whole instants.
func (r Range) checked() (_ Range, err error) {
	for _, bound := range []*string{&r.Since, &r.Until, &r.Start, &r.End} {
		if *bound, err = instantTime(*bound); err != nil {
			break
		}
	}
	return r, err
}

func (r Range) has(i timeline.Instant) bool {
	return i.IsCompleted() && i.Action.WritesData() && i.Completed > r.Since && i.Time >= r.Start &&
		(r.Until == "" || i.Completed <= r.Until) && (r.End == "" || i.Time <= r.End)
}

// New returns the snapshot of the rows that the commits in r wrote, as of r's end.
// Programs get one from a table.Table.
func New(ctx context.Context, current *state.State, r Range) (_ *Snapshot, err error) {
	if r, err = r.checked(); err != nil {
		return nil, err
	}
	s := &Snapshot{state: current, shape: current.Shape, horizon: view.Horizon{AsOf: r.End, Until: r.Until}}
	if s.shape, err = current.ShapeAt(ctx, s.horizon); err != nil {
		return nil, err
	}
	if r.Since == "" && r.Start == "" {
		return s, nil
	}
	if err := s.checkHasCommitTimes(); err != nil {
		return nil, err
	}
	return s, s.limitTo(ctx, r)
}

func (s *Snapshot) checkHasCommitTimes() error {
	if !s.shape.Props.HasMetaFields() {
		return errs.New(errs.Unsupported, "the table does not store commit times (hoodie.populate.meta.fields=false), so it cannot be read incrementally")
	}
	return nil
}

// instantTime checks a time and pads it to milliseconds.
func instantTime(text string) (string, error) {
	const date, full = len("20240131"), len("20240131150405000")
	if text == "" || text == Earliest || text == "000" || text == "0" {
		return "", nil
	}
	padded := text
	if len(text) >= date && len(text) < full && len(text)%2 == 0 {
		padded += "000000000"[:full-len(text)]
	}
	if _, err := timeline.ParseTime(padded, time.UTC); err != nil || len(padded) != full {
		return "", errs.New(errs.Invalid, "%q is not an instant such as 20240131150405000", text)
	}
	return padded, nil
}

func (s *Snapshot) limitTo(ctx context.Context, r Range) error {
	t, commitTime := s.state.Timeline, meta.Fields[meta.CommitTime].Name
	commits := t.Select(r.has)
	reachesHistory := t.IsArchived(max(r.Since, r.Start))
	if s.written = filter.Ge(commitTime, r.Start); t.Layout().Legacy {
		s.written = filter.And(s.written, filter.Gt(commitTime, r.Since))
	} else if r.Since != "" {
		archived, err := t.History(ctx, r.Since)
		if err != nil {
			return err
		}
		archived = slices.DeleteFunc(archived, func(i timeline.Instant) bool { return !r.has(i) })
		var times []string
		for _, commit := range slices.Concat(archived, commits) {
			times = append(times, commit.Time)
		}
		s.written, reachesHistory = filter.In(commitTime, times...), len(archived) > 0
	}
	if reachesHistory {
		return nil
	}
	s.touched = map[view.GroupID]bool{}
	for _, commit := range commits {
		metadata, err := t.Metadata(ctx, commit)
		if err != nil {
			return err
		}
		for stat := range metadata.Stats() {
			if metadata.Operation != timeline.OpCompact {
				s.touched[view.GroupID{Partition: stat.Partition, FileID: stat.FileID}] = true
			}
		}
	}
	return nil
}

// Schema returns the table's fields at the time of the snapshot, without the
// meta columns. It is nil for an empty table that records none.
func (s *Snapshot) Schema() *schema.Schema { return s.shape.Schema }

// Position returns the Since of a read that goes on where this snapshot ends:
// the completion time of its last commit, or "" if it has none.
func (s *Snapshot) Position() (position string) {
	t := s.state.Timeline
	shown, firstHidden := []string{}, ""
	for _, instant := range t.Instants() {
		if !instant.Action.WritesData() {
			continue
		}
		// Version 6 goes by requested time, so a position must not pass a write that has yet to complete.
		if !instant.IsCompleted() && t.Layout().Legacy && instant.Action != timeline.Compaction {
			break
		}
		if (s.horizon.AsOf == "" || instant.Time <= s.horizon.AsOf) && (s.horizon.Until == "" || instant.Completed <= s.horizon.Until) {
			shown = append(shown, instant.Completed)
		} else if instant.IsCompleted() {
			firstHidden = min(cmp.Or(firstHidden, instant.Completed), instant.Completed)
		}
	}
	// Where a later commit overtook one that is shown, repeating rows is better than skipping them.
	for _, completed := range shown {
		if firstHidden == "" || completed < firstHidden {
			position = max(position, completed)
		}
	}
	if position == "" {
		return max(s.horizon.Until, s.horizon.AsOf)
	}
	return position
}
