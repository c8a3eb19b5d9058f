package txn

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// Intent is what a commit relies on, beyond the file groups that it wrote.
type Intent struct {
	// Shape is what the files were written with.
	Shape   *state.Shape
	Written []fileslice.Written
	// Excludes, if not nil, is asked about each file that another write has
	// committed meanwhile, and returns true if this one should have seen it.
	Excludes func(ctx context.Context, now *state.State, other timeline.WriteStat) (bool, error)
	// Checkpoint, if not nil, is committed too.
	Checkpoint *Advance
}

// ErrPlanned is the conflict that no retry resolves: a file group is held by a clustering plan that nobody is running.
var ErrPlanned = errors.New("run it with Table.Cluster or `hudi cluster`")

func conflict(format string, args ...any) error {
	return errs.New(errs.Conflict, "conflict: %w", fmt.Errorf(format, args...))
}

// footprint is the file groups that a commit changes. The value is true for
// one that only gains a log that a compaction would carry forward.
type footprint map[view.GroupID]bool

func footprintOf(metadata *timeline.CommitMetadata, layout timeline.Layout) footprint {
	groups := footprint{}
	for stat := range metadata.Stats() {
		id := view.GroupID{Partition: stat.Partition, FileID: stat.FileID}
		name, _ := view.ParseName(path.Base(stat.Path))
		onlyLogs, seen := groups[id]
		groups[id] = (onlyLogs || !seen) && name.IsLog() && !layout.Legacy
	}
	for partition, ids := range metadata.Replaced {
		for _, id := range ids {
			groups[view.GroupID{Partition: partition, FileID: id}] = false
		}
	}
	return groups
}

func (x *Txn) check(ctx context.Context, l *Locked, metadata *timeline.CommitMetadata, intent Intent) error {
	if err := x.checkAlive(ctx, l); err != nil {
		return err
	}
	// A compaction takes the place of what was there when it was planned, and every later write builds on that.
	if x.Instant.Action != timeline.Compaction {
		mine := footprintOf(metadata, l.Timeline.Layout())
		if err := x.checkCompleted(ctx, l, mine, intent); err != nil {
			return err
		}
		if err := x.checkPlans(ctx, l, mine); err != nil {
			return err
		}
	}
	switch before, now := x.Start.SchemaText(), l.SchemaText(); {
	case intent.Shape.SchemaText() == before:
		l.RecordSchema(metadata.Extra)
	case x.isOvertaken(l):
		return conflict("a later commit would hide this one's change of schema")
	case now == before || now == intent.Shape.SchemaText():
		intent.Shape.RecordSchema(metadata.Extra)
	default:
		return conflict("another writer changed the schema too")
	}
	return x.carryCheckpoints(ctx, l, intent.Checkpoint, metadata.Extra)
}

// checkAlive is the fence against a writer that stalled for so long that another has undone its work.
func (x *Txn) checkAlive(ctx context.Context, l *Locked) error {
	if l.Props.Version != x.Start.Props.Version || l.Props.Type != x.Start.Props.Type {
		return conflict("the table's version or type has changed")
	}
	rollback, err := l.pendingRollbackOf(ctx, x.Instant.Time)
	if err != nil {
		return err
	}
	if now, _ := l.Timeline.Find(x.Instant.Time, x.Instant.Action); now.State != timeline.Inflight || rollback.Time != "" {
		return conflict("%s %s has been rolled back or taken over", x.Instant.Action, x.Instant.Time)
	}
	for i := 0; x.keepPlan && i < len(x.files); i++ {
		if _, err := l.Loc.Stat(ctx, x.files[i]); errors.Is(err, errs.NotFound) {
			return conflict("%s %s has been taken over", x.Instant.Action, x.Instant.Time)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (x *Txn) checkCompleted(ctx context.Context, l *Locked, mine footprint, intent Intent) error {
	for _, then := range x.Start.Timeline.Instants() {
		if !then.IsCompleted() && then.Action.WritesData() && l.Timeline.IsArchived(then.Time) {
			return conflict("%s %s ended, and left the timeline, during this write", then.Action, then.Time)
		}
	}
	for _, other := range l.Timeline.Commits() {
		if then, _ := x.Start.Timeline.Write(other.Time); then.IsCompleted() {
			continue
		}
		theirs, err := l.Timeline.Metadata(ctx, other)
		if err != nil {
			return err
		}
		for id := range footprintOf(theirs, l.Timeline.Layout()) {
			onlyLogs, both := mine[id]
			// A log joins the newest slice at its completion, so it is read over whatever they wrote.
			if onlyLogs && intent.Shape.Props.NonBlocking && !slices.Contains(theirs.Replaced[id.Partition], id.FileID) {
				continue
			}
			if both && (theirs.Operation != timeline.OpCompact || x.isHiddenBy(other, onlyLogs)) {
				return conflict("commit %s also wrote to file group %s", other.Time, id.Key(id.FileID))
			}
		}
		for stat := range theirs.Stats() {
			if intent.Excludes == nil || theirs.Operation.IsService() {
				break
			}
			if excluded, err := intent.Excludes(ctx, l.State, stat); err != nil {
				return err
			} else if excluded {
				return conflict("commit %s also added rows to partition %q", other.Time, stat.Partition)
			}
		}
	}
	return nil
}

// isHiddenBy reports whether a compaction's base file would hide what this commit wrote to the same group.
func (x *Txn) isHiddenBy(compaction timeline.Instant, onlyLogs bool) bool {
	return compaction.Time > x.Instant.Time && !onlyLogs
}

func (x *Txn) checkPlans(ctx context.Context, l *Locked, mine footprint) error {
	planned, err := PendingPlans(ctx, l.Timeline)
	if err != nil {
		return err
	}
	yielding := map[timeline.Instant]bool{}
	for id, onlyLogs := range mine {
		other, held := planned[id]
		if !held || other.Time == x.Instant.Time {
			continue
		}
		plan, err := ClusteringPlan(ctx, l.Timeline, other)
		switch {
		case err != nil:
			return err
		case plan == nil && x.isHiddenBy(other, onlyLogs):
			return conflict("compaction %s was planned over file group %s", other.Time, id.Key(id.FileID))
		case plan != nil && plan.Extra[YieldsKey] == "":
			return conflict("file group %s is held by the pending clustering %s: %w", id.Key(id.FileID), other.Time, ErrPlanned)
		case plan != nil:
			yielding[other] = true
		}
	}
	for other := range yielding {
		if err := l.Rollback(ctx, other); err != nil {
			return err
		}
	}
	return nil
}
