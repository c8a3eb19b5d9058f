package txn

import (
	"context"
	"slices"

	"github.com/hudi-go/hudi/internal/avrometa"
	"github.com/hudi-go/hudi/timeline"
)

// RestorePlan lists what a restore to a savepoint would undo, newest first.
func RestorePlan(t *timeline.Timeline, savepoint timeline.Instant) *timeline.RestorePlan {
	plan := &timeline.RestorePlan{Version: 2, Savepoint: savepoint.Time}
	for _, instant := range slices.Backward(t.Instants()) {
		if instant.Action.WritesData() && (instant.Time > savepoint.Time || !instant.IsCompleted() && instant.Action != timeline.Compaction) {
			if instant.IsCompleted() {
				instant.Action = instant.Action.Final()
			}
			plan.Instants = append(plan.Instants, timeline.InstantInfo{Time: instant.Time, Action: instant.Action})
		}
	}
	return plan
}

// Restore carries out a plan. If it is cut short, the next writer finishes it before anything else.
func (l *Locked) Restore(ctx context.Context, plan *timeline.RestorePlan) (timeline.Instant, error) {
	content, err := avrometa.Marshal(plan)
	if err != nil {
		return timeline.Instant{}, err
	}
	restore, err := l.Request(ctx, timeline.Restore, content)
	if err != nil {
		return restore, err
	}
	return l.resumeRestore(ctx, restore)
}

func (l *Locked) finishRestores(ctx context.Context) error {
	for _, instant := range l.Timeline.Instants() {
		if instant.Action == timeline.Restore && !instant.IsCompleted() {
			if _, err := l.resumeRestore(ctx, instant); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Locked) resumeRestore(ctx context.Context, restore timeline.Instant) (timeline.Instant, error) {
	plan, err := timeline.Read[timeline.RestorePlan](ctx, l.Timeline, restore.In(timeline.Requested))
	if err == nil {
		err = l.Put(ctx, restore.In(timeline.Inflight), nil)
	}
	if err == nil {
		err = l.Invalidate(ctx)
	}
	if err != nil {
		return restore, err
	}
	result := &timeline.RestoreMetadata{Time: restore.Time, Version: 1, Instants: plan.Instants, Rollbacks: map[string][]timeline.RollbackMetadata{}}
	// Newest first, so that a reader always finds the table as some commit left it.
	for _, target := range plan.Instants {
		undone, err := l.undo(ctx, target, restore.Time, false)
		if err != nil {
			return restore, err
		}
		result.Times, result.Rollbacks[target.Time] = append(result.Times, target.Time), []timeline.RollbackMetadata{*undone}
	}
	if restore, err = CompleteWith(ctx, l, restore, result); err != nil {
		return restore, err
	}
	if err := l.Reload(ctx); err != nil {
		return restore, err
	}
	return restore, l.buildForWrite(ctx)
}
