package txn

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/metaindex"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// Txn is one attempt to write data under one instant.
type Txn struct {
	// Start is the table as it was when the instant was requested or claimed.
	Start   *state.State
	Instant timeline.Instant
	// Token keeps this attempt's files apart from those of any other at the same instant.
	Token string

	keepPlan           bool
	invitation         string // set if it writes as the guest of another process
	invited, hasStrays bool   // guests may write for it; some of their files were not wanted
	stopHeartbeat      func()
	ended              bool
	mirrored           *state.State // the last in which it began a commit to the metadata table

	mu         sync.Mutex
	files      []string
	unsynced   []*dataFile
	partitions map[string]func() error // each checked once
	unmarked   []string
}

func newTxn(s *state.State, instant timeline.Instant) *Txn {
	return &Txn{Start: s, Instant: instant.In(timeline.Inflight), Token: fmt.Sprintf("0-%d-0", rand.N(1_000_000)), partitions: map[string]func() error{}}
}

// own returns the transaction of an instant that this process keeps alive.
func (l *Locked) own(ctx context.Context, instant timeline.Instant) *Txn {
	x := newTxn(l.State, instant)
	x.stopHeartbeat = keepBeating(ctx, l.Table, instant.Time)
	return x
}

// Planner decides, under the lock, the action to request and its plan. An empty action begins nothing.
type Planner func(ctx context.Context, now *state.State) (action timeline.Action, plan []byte, err error)

// Begin requests an instant and marks it inflight. The caller must defer Abort, unless the Txn is nil.
func Begin(ctx context.Context, t *state.Table, planner Planner) (x *Txn, err error) {
	err = insisting(ctx, t, func() (err error) {
		x, err = begin(ctx, t, planner)
		return err
	})
	return x, err
}

func begin(ctx context.Context, t *state.Table, planner Planner) (x *Txn, err error) {
	err = WithLock(ctx, t, func(ctx context.Context, l *Locked) error {
		action, plan, err := planner(ctx, l.State)
		if err != nil || action == "" {
			return err
		}
		instant := timeline.Instant{Action: action, State: timeline.Requested}
		if instant.Time, err = l.NextTime(ctx); err != nil {
			return err
		}
		x = l.own(ctx, instant)
		if err = beat(ctx, t, instant.Time, t.Now()); err == nil {
			err = l.request(ctx, instant, plan)
		}
		// A successor may have chosen the same time, so what is there is not ours to delete.
		if err != nil && errors.Is(l.Confirm(context.WithoutCancel(ctx)), errs.LockLost) {
			x.stopHeartbeat()
			x = nil
		}
		return err
	})
	return x.started(ctx, err)
}

// started makes the instant durable before any data file can be: a file with no
// instant would count as committed once archival had passed it.
func (x *Txn) started(ctx context.Context, err error) (*Txn, error) {
	if x != nil && err == nil {
		err = putState(ctx, x.Start, x.Instant, nil)
	}
	// After a stall, that may have brought back an instant that was rolled back.
	if x != nil && err == nil {
		err = x.checkExists(ctx, timeline.Requested)
	}
	if x != nil && err != nil {
		x.Abort(ctx)
		return nil, err
	}
	return x, err
}

// Claim takes on a plan that was scheduled earlier, undoing any attempt that died.
// It returns nil if the plan is gone, complete, or in the hands of a live writer.
func Claim(ctx context.Context, t *state.Table, planned timeline.Instant) (x *Txn, err error) {
	err = WithLock(ctx, t, func(ctx context.Context, l *Locked) error {
		instant, found := l.Timeline.Find(planned.Time, planned.Action)
		if !found || instant.IsCompleted() {
			return nil
		}
		if instant.State == timeline.Inflight {
			if abandoned, err := IsAbandoned(ctx, l.State, instant); err != nil || !abandoned {
				return err
			}
			if err := l.Rollback(ctx, instant); err != nil {
				return err
			}
			if instant, found = l.Timeline.Find(planned.Time, planned.Action); !found {
				return nil
			}
		}
		x = l.own(ctx, instant)
		x.keepPlan = true
		if err := beat(ctx, t, instant.Time, t.Now()); err != nil {
			return err
		}
		return l.Put(ctx, x.Instant, nil)
	})
	return x.started(ctx, err)
}

// Commit checks the attempt against what others have done meanwhile, and
// publishes it. Once it returns nil, the commit is durable.
func (x *Txn) Commit(ctx context.Context, metadata *timeline.CommitMetadata, intent Intent) (completed timeline.Instant, err error) {
	if err := syncFiles(ctx, x.unsynced); err != nil {
		return completed, err
	}
	if err := x.markPartitions(ctx); err != nil {
		return completed, err
	}
	if err := x.awaitStorageClock(ctx); err != nil {
		return completed, err
	}
	err = Insist(ctx, x.Start.Table, func(ctx context.Context, l *Locked) error {
		if err := x.check(ctx, l, metadata, intent); err != nil {
			return err
		}
		if err := x.dismissGuests(ctx, l.Confirm); err != nil {
			return err
		}
		content, err := metadata.Encode(x.Instant.Action, l.Timeline.Layout())
		if err != nil {
			return err
		}
		x.mirrored = l.State
		err = l.Mirror(ctx, intent.Shape, x.Instant.Time, func(u *metaindex.Update) error { return u.Commit(ctx, x.Instant.Time, metadata, intent.Written) })
		if err != nil {
			return err
		}
		if completed, err = l.Complete(ctx, x.Instant, content); err == nil {
			timeline.Remember(l.Timeline, completed, metadata)
		} else if errors.Is(err, errs.Conflict) {
			err = x.explainLostLock(ctx, err)
		}
		return err
	})
	if err == nil || errors.Is(err, errs.OutcomeUnknown) {
		x.end(ctx, func(ctx context.Context) error {
			if err != nil {
				return err
			}
			if x.hasStrays { // whose markers are left for Sweep, in case one is stored late
				return x.Start.Loc.Discard(ctx, heartbeatKey(x.Instant.Time))
			}
			return forget(ctx, x.Start.Table, x.Instant.Time)
		})
	}
	return completed, err
}

// explainLostLock returns nil if a successor published the commit, which may have been archived since.
func (x *Txn) explainLostLock(ctx context.Context, lost error) error {
	ctx, cancel := detached(ctx)
	defer cancel()
	now, err := x.Start.Refresh(ctx)
	var known []timeline.Instant
	if err == nil && now.Timeline.IsArchived(x.Instant.Time) {
		known, err = now.Timeline.History(ctx, "")
	}
	if err != nil {
		return errs.New(errs.OutcomeUnknown, "%v, and the commit may or may not have been published: %v", lost, err)
	}
	if !slices.ContainsFunc(append(known, now.Timeline.Commits()...), func(i timeline.Instant) bool { return i.Time == x.Instant.Time }) {
		return lost
	}
	// Another writer that ran the same plan would have deleted all of our files first.
	if x.keepPlan && !slices.ContainsFunc(x.files, func(key string) bool { _, err := now.Loc.Stat(ctx, key); return !errors.Is(err, errs.NotFound) }) {
		return lost
	}
	return nil
}

// awaitStorageClock keeps a version 6 commit that starts a slice from being stamped before its own
// instant. Hudi 1.x takes the stamp as the completion time, and would give the slice's logs to the one before.
func (x *Txn) awaitStorageClock(ctx context.Context) error {
	s, traits := x.Start, x.Start.Loc.Traits()
	startsSlice := func(key string) bool { return strings.Contains(key, "_"+x.Instant.Time+".") }
	if !s.Timeline.Layout().Legacy || s.Props.Type != config.MergeOnRead || traits.InMemory || !slices.ContainsFunc(x.files, startsSlice) {
		return nil
	}
	lag := time.Second // object stores keep whole seconds
	if traits.Path != "" {
		lag = 15 * time.Millisecond // the kernel stamps files with the time of its last tick
	}
	zone, err := s.Zone(ctx)
	if err != nil {
		return err
	}
	requested, err := timeline.ParseTime(x.Instant.Time, zone)
	if err != nil {
		return err
	}
	select {
	case <-time.After(min(requested.Add(lag).Sub(s.Now()), 2*lag)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Abort removes all that the attempt wrote. After Commit has succeeded, or has left the outcome unknown, it does nothing.
func (x *Txn) Abort(ctx context.Context) {
	x.end(ctx, func(ctx context.Context) error {
		t := x.Start.Table
		abortFiles(x.unsynced)
		if err := t.Loc.Delete(ctx, x.files...); err != nil {
			return err
		}
		if x.keepPlan || x.isGuest() {
			return nil // the next attempt finds it abandoned
		}
		if err := x.dismissGuests(ctx, unfenced); err != nil {
			return err
		}
		if x.mirrored != nil {
			// No lock is needed: nothing is compacted, or written again, under a time that is pending.
			if err := unmirror(ctx, x.mirrored, unfenced, x.Instant.Time); err != nil {
				return err
			}
		}
		for _, pending := range []timeline.State{timeline.Inflight, timeline.Requested} {
			if err := t.Loc.Delete(ctx, x.Start.Timeline.Key(x.Instant.In(pending))); err != nil {
				return err
			}
		}
		return forget(ctx, t, x.Instant.Time)
	})
}

// end runs the clean-up once. What it leaves, the next writer may take over at once.
func (x *Txn) end(ctx context.Context, cleanUp func(context.Context) error) {
	if x.ended {
		return
	}
	x.ended = true
	if !x.isGuest() {
		x.stopHeartbeat()
	}
	ctx, cancel := detached(ctx)
	defer cancel()
	t := x.Start.Table
	err := cleanUp(ctx)
	if err != nil {
		t.Logger.WarnContext(ctx, "left for the next writer to clean up", "instant", x.Instant.Time, "error", err)
	}
	if x.isGuest() {
		return
	}
	if _, statErr := t.Loc.Stat(ctx, heartbeatKey(x.Instant.Time)); (err != nil || x.keepPlan) && !errors.Is(statErr, errs.NotFound) {
		_ = beat(ctx, t, x.Instant.Time, time.UnixMilli(0)) // otherwise it expires by itself
	}
}

// forget removes an instant's markers and heartbeat.
func forget(ctx context.Context, t *state.Table, instant string) error {
	if err := t.Loc.Discard(ctx, markerDir(instant)); err != nil {
		return err
	}
	return t.Loc.Discard(ctx, heartbeatKey(instant))
}

// PendingPlans returns the file groups that pending compactions and clusterings will rewrite, with their instants.
func PendingPlans(ctx context.Context, t *timeline.Timeline) (map[view.GroupID]timeline.Instant, error) {
	groups := map[view.GroupID]timeline.Instant{}
	for _, instant := range t.Instants() {
		if instant.IsCompleted() {
			continue
		}
		planned, err := plannedGroups(ctx, t, instant)
		if err != nil {
			return nil, err
		}
		for _, id := range planned {
			groups[id] = instant
		}
	}
	return groups, nil
}

func plannedGroups(ctx context.Context, t *timeline.Timeline, instant timeline.Instant) (groups []view.GroupID, _ error) {
	if instant.Action == timeline.Compaction {
		plan, err := timeline.Read[timeline.CompactionPlan](ctx, t, instant.In(timeline.Requested))
		for i := 0; err == nil && i < len(plan.Operations); i++ {
			groups = append(groups, view.GroupID{Partition: plan.Operations[i].Partition, FileID: plan.Operations[i].FileID})
		}
		return groups, ignoreMissing(err)
	}
	plan, err := ClusteringPlan(ctx, t, instant)
	for i := 0; plan != nil && i < len(plan.Groups); i++ {
		for _, slice := range plan.Groups[i].Slices {
			groups = append(groups, view.GroupID{Partition: slice.Partition, FileID: slice.FileID})
		}
	}
	return groups, err
}

// ClusteringPlan returns nil unless the instant is a clustering, which in version 6 only its plan tells.
func ClusteringPlan(ctx context.Context, t *timeline.Timeline, instant timeline.Instant) (*timeline.ClusteringPlan, error) {
	if instant.Action.Final() != timeline.ReplaceCommit {
		return nil, nil
	}
	requested, err := timeline.Read[timeline.RequestedReplaceMetadata](ctx, t, instant.In(timeline.Requested))
	if err != nil {
		return nil, ignoreMissing(err)
	}
	return requested.Plan, nil
}

// YieldsKey marks, in a clustering plan's extra metadata, one that is run at once
// by whoever made it. A writer that needs its files rolls it back rather than wait.
const YieldsKey = "hudi-go.yields"

func ignoreMissing(err error) error {
	if errors.Is(err, errs.NotFound) {
		return nil
	}
	return err
}
