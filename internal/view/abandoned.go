package view

import (
	"context"
	"errors"
	"slices"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/timeline"
)

// WasAbandoned reports whether the error from reading a log only means that its writer gave up after
// it was listed. That can be so in version 6 alone, where a log's name does not tell its commit.
func (v *View) WasAbandoned(ctx context.Context, id GroupID, log string, cause error, current func() (*timeline.Timeline, error)) bool {
	name, _ := ParseName(log)
	if !v.Timeline.Layout().Legacy || !name.IsLog() || !errors.Is(cause, errs.NotFound) {
		return false
	}
	if recorded, err := v.Recorded(ctx, id, log); err != nil || len(recorded) > 0 {
		return false
	}
	if !v.Timeline.IsArchived(name.Instant) {
		return true
	}
	// An archived commit's log is not recorded either. But a clean that took it is
	// still on the timeline or else has finished, and taken the rest of the slice.
	now, err := current()
	return err == nil && !(&View{Timeline: now}).mayClean(ctx, id.Partition, log) && v.stillHasSlice(ctx, id, name.Instant)
}

func (v *View) mayClean(ctx context.Context, partition, name string) bool {
	gone := map[string][]File{}
	for _, instant := range v.Timeline.Instants() {
		if instant.Action != timeline.Clean {
			continue
		}
		if _, err := v.addCleaned(ctx, instant, gone); err != nil && !errors.Is(err, errs.NotFound) {
			return true
		}
	}
	return slices.Contains(gone[partition], File{name, cleaned})
}

// stillHasSlice looks in storage for the slice's base file or, in a group that has only logs, for any file.
func (v *View) stillHasSlice(ctx context.Context, id GroupID, instant string) bool {
	files, err := v.lister.Partition(ctx, id.Partition)
	remaining := groups{}.with(files, func(Name) bool { return true })[id.FileID]
	bases := slices.DeleteFunc(slices.Clone(remaining), func(e entry) bool { return e.parsed.IsLog() })
	return err == nil && len(remaining) > 0 && (len(bases) == 0 || slices.ContainsFunc(bases, func(e entry) bool { return e.parsed.Instant == instant }))
}
