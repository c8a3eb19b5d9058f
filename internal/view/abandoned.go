package view

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/timeline"
)

// ErrAbandoned stands for a log that was never committed, and has been deleted.
var ErrAbandoned = errors.New("the log's writer gave up")

// Excuse returns [ErrAbandoned] in place of the error from reading a log, if that only means that its writer gave up
// after it was listed. That can be so in version 6 alone, where a log's name does not tell its commit.
func (v *View) Excuse(ctx context.Context, id GroupID, log string, cause error, current func() (*timeline.Timeline, error)) error {
	name, _ := ParseName(log)
	if !v.Timeline.Layout().Legacy || !name.IsLog() || !errors.Is(cause, errs.NotFound) {
		return cause
	}
	if recorded, err := v.Recorded(ctx, id, log); err != nil || len(recorded) > 0 {
		return cmp.Or(err, cause)
	}
	if !v.Timeline.IsArchived(name.Instant) {
		return ErrAbandoned
	}
	// An archived commit's log is not recorded either. But a clean that took it is
	// still on the timeline or else has finished, and taken the rest of the slice.
	now, err := current()
	if err != nil {
		return err
	}
	if planned, err := (&View{Timeline: now}).cleans(ctx, id.Partition, log); err != nil || planned {
		return cmp.Or(err, cause)
	}
	if remains, err := v.stillHasSlice(ctx, id, name.Instant); err != nil || !remains {
		return cmp.Or(err, cause)
	}
	return ErrAbandoned
}

func (v *View) cleans(ctx context.Context, partition, name string) (bool, error) {
	gone := map[string][]File{}
	for _, instant := range v.Timeline.Instants() {
		if instant.Action != timeline.Clean {
			continue
		}
		if _, err := v.addCleaned(ctx, instant, gone); err != nil && !errors.Is(err, errs.NotFound) {
			return false, err
		}
	}
	return slices.Contains(gone[partition], File{name, cleaned}), nil
}

// stillHasSlice looks in storage for the slice's base file or, in a group that has only logs, for any file.
func (v *View) stillHasSlice(ctx context.Context, id GroupID, instant string) (bool, error) {
	files, err := v.lister.Partition(ctx, id.Partition)
	remaining := groups{}.with(files, func(Name) bool { return true })[id.FileID]
	bases := slices.DeleteFunc(slices.Clone(remaining), func(e entry) bool { return e.parsed.IsLog() })
	return len(remaining) > 0 && (len(bases) == 0 || slices.ContainsFunc(bases, func(e entry) bool { return e.parsed.Instant == instant })), err
}
