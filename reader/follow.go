package reader

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/pace"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/timeline"
)

// Where a follower can start, besides a position.
const (
	// Earliest is the first commit or, once the table has been cleaned, a snapshot.
	Earliest = "earliest"
	// Now is after the last commit.
	Now = "now"
)

// FollowOptions say which commits to follow, and how. The zero value follows all of them, for ever.
type FollowOptions struct {
	// Range chooses the commits. Its Since can also be a [Delta]'s Position, [Earliest] or [Now].
	Range
	// Poll is the time between two looks at an idle table. The default is a second.
	Poll time.Duration
	// NoWait ends at the last commit that has completed.
	NoWait bool
	// RestartIfBehind goes on from a snapshot when the next commit has been cleaned, or a restore has
	// undone an earlier one. Without it, that is table.ErrHistoryCleaned.
	RestartIfBehind bool

	// Consumer is a name under which the table remembers the position, and keeps what follows it from being
	// cleaned. A Delta counts as consumed when the loop asks for the next. The follower resumes from there,
	// unless Since is a position or Earliest. Run one follower of a name at a time.
	Consumer string
	// Expiry is how long after it was last heard of that the consumer holds the cleaner back. The default is a day.
	Expiry time.Duration
}

type follower struct {
	FollowOptions
	*state.State
	yield func(*Delta) bool

	at position
	// needsSnapshot is set if what follows the position cannot be read, and snapshotOf is the last instant that a snapshot has seen.
	needsSnapshot bool
	snapshotOf    string
	saved         timeline.Consumer
}

var errStopped = errors.New("the loop has ended")

// Follow yields a table's commits in order of completion. Programs call table.Table.Follow.
func Follow(ctx context.Context, t *state.Table, o FollowOptions) iter.Seq2[*Delta, error] {
	return func(yield func(*Delta, error) bool) {
		f := &follower{FollowOptions: o, yield: func(d *Delta) bool { return yield(d, nil) }}
		err := f.start(ctx, t)
		for done := false; err == nil && !done; {
			if done, err = f.catchUp(ctx); err == nil && !done {
				err = f.wait(ctx)
			}
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	}
}

func (f *follower) start(ctx context.Context, t *state.Table) (err error) {
	if f.Poll < 0 || f.Expiry < 0 {
		return errs.New(errs.Invalid, "the polling interval and the expiry cannot be negative")
	}
	f.Poll, f.Expiry = cmp.Or(f.Poll, time.Second), cmp.Or(f.Expiry, 24*time.Hour)
	since := f.Since
	if f.Since = ""; f.Consumer != "" && (since == "" || since == Now) {
		if saved, err := t.Consumer(ctx, f.Consumer); err == nil {
			since = saved.Position
		} else if !errors.Is(err, errs.NotFound) {
			return err
		}
	}
	if f.Range, err = f.checked(); err != nil {
		return err
	}
	if f.State, err = t.Refresh(ctx); err != nil {
		return err
	}
	if since == Now {
		f.at = positionAt(f.Timeline, lastCompletion(f.Timeline))
	} else if f.at, err = parsePosition(since); err != nil {
		return err
	} else if f.at.time == "" && f.Start != "" {
		f.at.time = justBefore(f.Start)
	} else if f.at.time == "" {
		f.needsSnapshot, err = f.wasCleaned(ctx)
	}
	return err
}

func (f *follower) wasCleaned(ctx context.Context) (bool, error) {
	isClean := func(i timeline.Instant) bool { return i.Action == timeline.Clean }
	if slices.ContainsFunc(f.Timeline.Instants(), isClean) {
		return true, nil
	}
	history, err := f.Timeline.History(ctx, "")
	return slices.ContainsFunc(history, isClean), err
}

// catchUp yields all that the state has, and reports whether that is the end.
func (f *follower) catchUp(ctx context.Context) (done bool, err error) {
	if restores := f.pendingRestores(); len(restores) > 0 {
		if f.NoWait {
			err = errs.New(errs.Conflict, "restore %s has not finished; if its writer has died, the next write finishes it", restores[0].Time)
		}
		return false, err
	}
	if f.needsSnapshot {
		if err := f.yieldSnapshot(ctx); err != nil {
			return false, err
		}
	}
	if err = f.yieldCommits(ctx); errors.Is(err, errs.HistoryCleaned) && f.RestartIfBehind && (f.snapshotOf == "" || f.end() == "" || f.at.time < f.end()) {
		f.Logger.InfoContext(ctx, "restarting from a snapshot", "cause", err)
		if f.State, err = f.Refresh(ctx); err == nil {
			f.needsSnapshot = true
			return f.catchUp(ctx)
		}
	}
	return f.NoWait || f.isPastTheEnd(lastCompletion(f.Timeline)), err
}

func (f *follower) pendingRestores() []timeline.Instant {
	return f.Timeline.Select(func(i timeline.Instant) bool { return i.Action == timeline.Restore && !i.IsCompleted() })
}

// isPastTheEnd reports whether no more commits can join the range, given a time before which all are listed.
func (f *follower) isPastTheEnd(listed string) bool {
	end := f.end()
	return end != "" && listed >= end && !slices.ContainsFunc(pendingWrites(f.Timeline), func(i timeline.Instant) bool {
		return i.Time <= end && i.Action != timeline.Compaction && (f.Timeline.Layout().Legacy || listed < f.Until || f.Until == "")
	})
}

func (f *follower) end() string { return min(cmp.Or(f.Until, f.End), cmp.Or(f.End, f.Until)) }

// wait returns once the timeline has changed, or the clock has passed the end.
func (f *follower) wait(ctx context.Context) error {
	for {
		if f.Consumer != "" && f.saved.Name != "" && f.saved.Expires.Sub(f.Now()) < f.Expiry/4*3 {
			if err := f.save(ctx, f.saved.Holds); err != nil {
				return err
			}
		}
		if err := pace.Sleep(ctx, f.Poll); err != nil {
			return err
		}
		clock := f.Now()
		listed, err := timeline.Load(ctx, f.Loc, f.Timeline.Layout(), f.Timeline, false)
		if err != nil {
			return err
		}
		if listed != f.Timeline {
			f.State, err = f.Refresh(ctx)
			return err
		}
		// A commit can appear some time after the completion time that it chose, while it is pending.
		if f.end() != "" && len(f.pendingRestores()) == 0 && !slices.ContainsFunc(pendingWrites(listed), func(i timeline.Instant) bool { return i.Time <= f.end() && i.Action != timeline.Compaction }) {
			zone, err := f.Zone(ctx)
			if err != nil || timeline.FormatTime(clock.In(zone)) > f.end() {
				return cmp.Or(err, errStopped)
			}
		}
	}
}

func (f *follower) save(ctx context.Context, holds string) error {
	if f.Consumer == "" {
		return nil
	}
	f.saved = timeline.Consumer{Name: f.Consumer, Position: f.at.String(), Holds: holds, Expires: f.Now().Add(f.Expiry).UTC()}
	return f.SaveConsumer(ctx, f.saved)
}

// holdFor returns the instant from which history is needed to go on from a time, past the commit that began first of those to come.
func (f *follower) holdFor(time, firstToCome string) string {
	for _, write := range pendingWrites(f.Timeline) {
		time = min(time, write.Time)
	}
	return justBefore(min(time, cmp.Or(firstToCome, time)))
}

func (f *follower) yieldSnapshot(ctx context.Context) error {
	f.snapshotOf = lastCompletion(f.Timeline)
	next := positionAt(f.Timeline, min(f.snapshotOf, cmp.Or(f.end(), f.snapshotOf)))
	if err := f.save(ctx, f.holdFor(next.time, "")); err != nil {
		return err
	}
	d, err := wholeTable(ctx, f.State, next.time)
	if err != nil {
		return err
	}
	if d.Position = next.String(); !f.yield(d) {
		return errStopped
	}
	f.at, f.needsSnapshot = next, false
	return f.save(ctx, f.holdFor(next.time, ""))
}

func (f *follower) yieldCommits(ctx context.Context) error {
	if err := f.checkNotUndone(ctx); err != nil {
		return err
	}
	due, withheld, err := f.due(ctx)
	if err != nil {
		return err
	}
	// firstFrom has the least requested time of each tail of due.
	firstFrom := make([]string, len(due)+1)
	for _, commit := range withheld {
		firstFrom[len(due)] = min(commit.Time, cmp.Or(firstFrom[len(due)], commit.Time))
	}
	for i, commit := range slices.Backward(due) {
		firstFrom[i] = min(commit.Time, cmp.Or(firstFrom[i+1], commit.Time))
	}
	if f.saved.Name == "" {
		if err := f.save(ctx, f.holdFor(f.at.oldest(), firstFrom[0])); err != nil {
			return err
		}
	}
	archive := archiveReader{timeline: f.Timeline}
	for i, commit := range due {
		metadata, err := archive.metadataOf(ctx, due[i:])
		if err != nil {
			return err
		}
		next := positionAt(f.Timeline, max(f.at.time, commit.Completed), due[i+1:], withheld)
		if !metadata.Operation.IsService() {
			d, err := planDelta(ctx, f.State, commit, metadata)
			if err != nil {
				return err
			}
			if d.Position = next.String(); !f.yield(d) {
				return errStopped
			}
		}
		f.at = next
		if err := f.save(ctx, f.holdFor(next.time, firstFrom[i+1])); err != nil {
			return err
		}
	}
	return nil
}

// due returns the commits in the range that follow the position, in order, and those that only its End keeps out.
func (f *follower) due(ctx context.Context) (commits, withheld []timeline.Instant, err error) {
	if t := f.Timeline; !t.Layout().Legacy || t.IsArchived(f.at.oldest()) {
		commits, err = t.History(ctx, f.at.oldest())
	}
	endless := Range{Until: f.Until, Start: f.Start}
	commits = slices.DeleteFunc(append(commits, f.Timeline.Commits()...), func(i timeline.Instant) bool { return f.at.isPast(i) || !endless.has(i) })
	slices.SortFunc(commits, func(a, b timeline.Instant) int {
		return cmp.Or(cmp.Compare(a.Completed, b.Completed), cmp.Compare(a.Time, b.Time))
	})
	withheld = slices.DeleteFunc(slices.Clone(commits), f.has)
	return slices.DeleteFunc(commits, func(i timeline.Instant) bool { return !f.has(i) }), withheld, err
}

func (f *follower) checkNotUndone(ctx context.Context) error {
	for _, restore := range f.Timeline.Instants() {
		if restore.Action != timeline.Restore || restore.Completed <= max(f.at.time, f.snapshotOf) {
			continue
		}
		plan, err := timeline.Read[timeline.RestorePlan](ctx, f.Timeline, restore.In(timeline.Requested))
		if err != nil {
			return err
		}
		for _, undone := range plan.Instants {
			// When it completed is lost with it, so it may have been yielded if it had begun.
			if undone.Action != timeline.Compaction && f.at.isPast(timeline.Instant{Time: undone.Time, Completed: undone.Time}) {
				return errs.New(errs.HistoryCleaned, "commit %s, which is before position %s, has been undone by a restore", undone.Time, f.at)
			}
		}
	}
	return nil
}

// archiveReader reads archived commits many at a time, since they are stored together.
type archiveReader struct {
	timeline *timeline.Timeline
	loaded   map[string]*timeline.CommitMetadata
}

// metadataOf returns that of the first of some commits, which will be asked for in order.
func (r *archiveReader) metadataOf(ctx context.Context, commits []timeline.Instant) (*timeline.CommitMetadata, error) {
	const ahead = 64
	first := commits[0]
	if r.loaded[first.Time] == nil && r.timeline.IsArchived(first.Time) {
		r.loaded = map[string]*timeline.CommitMetadata{}
		err := r.timeline.EachArchived(ctx, justBefore(first.Completed), commits[min(ahead, len(commits))-1].Completed, func(i timeline.Instant, m *timeline.CommitMetadata) error {
			r.loaded[i.Time] = m
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if metadata := r.loaded[first.Time]; metadata != nil {
		return metadata, nil
	}
	metadata, err := r.timeline.Metadata(ctx, first)
	if errors.Is(err, errs.NotFound) {
		err = errs.New(errs.HistoryCleaned, "commit %s has been undone by a restore", first.Time)
	}
	return metadata, err
}
