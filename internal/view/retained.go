package view

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/timeline"
)

// Query chooses slices for a read.
type Query struct {
	Horizon
	// Partitions, if not nil, are the only ones to look in.
	Partitions []string
	// KeepPartition and KeepGroup, if not nil, narrow the result.
	KeepPartition func(string) bool
	KeepGroup     func(GroupID) bool
}

// Of narrows the query to some file groups, so that no other partition is listed.
func (q Query) Of(groups map[GroupID]bool) Query {
	keep := q.KeepGroup
	q.Partitions, q.KeepGroup = []string{}, func(id GroupID) bool { return groups[id] && (keep == nil || keep(id)) }
	for id := range groups {
		q.Partitions = append(q.Partitions, id.Partition)
	}
	slices.Sort(q.Partitions)
	q.Partitions = slices.Compact(q.Partitions)
	return q
}

// Retained is like Slices, but fails with errs.HistoryCleaned if the cleaner has
// removed any of them: a listing alone would silently give older slices, or none.
// It calls current for the newest view once the partitions have been listed.
func (v *View) Retained(ctx context.Context, q Query, current func(context.Context) (*View, error)) (_ []Slice, err error) {
	partitions := q.Partitions
	if partitions == nil {
		if partitions, err = v.Partitions(ctx); err != nil {
			return nil, err
		}
	} else if _, err = v.slicesWith(ctx, q, partitions, nil); err != nil {
		return nil, err
	}
	gone, err := v.cleanedSince(ctx, q.Horizon, current)
	if err != nil {
		return nil, err
	}
	if q.Partitions == nil {
		partitions = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(partitions, maps.Keys(gone)))))
	}
	if q.KeepPartition != nil {
		partitions = slices.DeleteFunc(slices.Clone(partitions), func(p string) bool { return !q.KeepPartition(p) })
	}
	found, err := v.slicesWith(ctx, q, partitions, gone)
	for _, slice := range found {
		for _, file := range slice.Files() {
			if file.Size == cleaned {
				return nil, errs.New(errs.HistoryCleaned, "this version of the table is past its retention: %s has been cleaned", slice.Key(file.Name))
			}
		}
	}
	return found, err
}

// CleanedUpTo returns the time from which the last clean, if there is one, left all history.
func (v *View) CleanedUpTo(ctx context.Context) (string, error) {
	for _, clean := range slices.Backward(v.Timeline.Instants()) {
		if clean.Action == timeline.Clean {
			retainsFrom, err := v.addCleaned(ctx, clean, map[string][]File{})
			return cmp.Or(retainsFrom, clean.Time), err
		}
	}
	return "", nil
}

// reach is where a horizon cuts a timeline.
type reach struct {
	// moment is the last time that it takes in.
	moment string
	// whole is a time before which it shows every write. A slow write makes it earlier than moment.
	whole string
	// asOf is set if it shows just the writes up to that commit.
	asOf string
}

func (v *View) reachOf(ctx context.Context, h Horizon) (r reach, _ error) {
	latest := v.Timeline.Latest()
	r.moment = min(latest, cmp.Or(h.AsOf, latest), cmp.Or(h.Until, latest))
	r.whole = r.moment
	hidesOne := false
	for _, write := range v.Timeline.Select(func(i timeline.Instant) bool { return i.Action.WritesData() }) {
		shown, err := v.Shows(ctx, h, write.Time)
		switch {
		case err != nil:
			return r, err
		case !shown:
			r.whole, hidesOne = min(r.whole, write.Time), true
		case hidesOne:
			r.asOf = ""
		default:
			r.asOf = write.Time
		}
	}
	if h.Until == "" || v.Timeline.Layout().Legacy {
		return r, nil
	}
	hidden, err := v.Timeline.History(ctx, h.Until)
	for _, instant := range hidden {
		if instant.Action.WritesData() {
			r.whole, r.asOf = min(r.whole, instant.Time), ""
		}
	}
	return r, err
}

// cleanedSince returns the files deleted by the cleans that could have touched what a horizon shows.
func (v *View) cleanedSince(ctx context.Context, h Horizon, current func(context.Context) (*View, error)) (map[string][]File, error) {
	r, err := v.reachOf(ctx, h)
	if err != nil {
		return nil, err
	}
	// A clean can be archived between listing the timeline and reading its plan.
	for attempt := 0; ; attempt++ {
		now, err := current(ctx)
		if err != nil {
			return nil, err
		}
		if err := v.checkNotUndone(ctx, h, now); err != nil {
			return nil, err
		}
		if savepoint, _ := now.Timeline.Find(r.asOf, timeline.Savepoint); savepoint.IsCompleted() {
			return nil, nil
		}
		if gone, err := now.cleanedAfter(ctx, r); !errors.Is(err, errs.NotFound) || attempt == 3 {
			return gone, err
		}
	}
}

func (v *View) checkNotUndone(ctx context.Context, h Horizon, now *View) error {
	for _, commit := range v.Timeline.Commits() {
		if shown, err := v.Shows(ctx, h, commit.Time); err != nil {
			return err
		} else if shown && !now.Timeline.IsCommitted(commit.Time) {
			return errs.New(errs.HistoryCleaned, "commit %s has been undone by a restore", commit.Time)
		}
	}
	return nil
}

func (v *View) cleanedAfter(ctx context.Context, r reach) (gone map[string][]File, err error) {
	t, moment, retainsFrom := v.Timeline, r.moment, ""
	archived := moment != "" && t.IsArchived(moment)
	gone = map[string][]File{}
	for _, clean := range t.Instants() {
		if clean.Action != timeline.Clean || clean.Time <= moment && !archived {
			continue
		}
		deleted := map[string][]File{}
		if retainsFrom, err = v.addCleaned(ctx, clean, deleted); err != nil {
			return nil, err
		}
		for partition, files := range deleted {
			if retainsFrom == "" || retainsFrom > r.whole {
				gone[partition] = append(gone[partition], files...)
			}
		}
	}
	// Cleans since an archived moment may be archived too, so only the last one's promise counts.
	if !archived || retainsFrom != "" && retainsFrom <= r.whole {
		return gone, nil
	}
	history, err := t.History(ctx, moment)
	if slices.ContainsFunc(history, func(i timeline.Instant) bool { return i.Action == timeline.Clean }) {
		err = errs.New(errs.HistoryCleaned, "the table as of %s is past its retention", moment)
	}
	return gone, err
}
