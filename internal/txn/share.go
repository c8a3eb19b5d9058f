package txn

import (
	"context"
	"errors"
	"slices"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
)

// Other processes can write a transaction's files as its guests. A job runner may run one twice, so the owner
// seals the instant, and then deletes what is marked and unwanted. A guest marks a file before it looks for the seal.

func sealKey(instant string) string { return markerDir(instant) + "/hudi-go.sealed" }

// Join lets this process write files for an instant that is inflight. The caller must defer Abort, and call Leave to keep them.
func Join(ctx context.Context, t *state.Table, time string) (*Txn, error) {
	s, err := t.Refresh(ctx)
	if err != nil {
		return nil, err
	}
	if err := CheckWritable(s); err != nil {
		return nil, err
	}
	instant, _ := s.Timeline.Write(time)
	if instant.State != timeline.Inflight {
		return nil, conflict("nothing is running under the instant %q", time)
	}
	x := newTxn(s, instant)
	x.guest = true
	return x, nil
}

// checkUnsealed looks at the timeline second, since the seal goes with the markers once the instant has completed.
func (x *Txn) checkUnsealed(ctx context.Context) error {
	s := x.Start
	_, err := s.Loc.Stat(ctx, sealKey(x.Instant.Time))
	if errors.Is(err, errs.NotFound) {
		var now *timeline.Timeline
		if now, err = timeline.Load(ctx, s.Loc, s.Timeline.Layout(), s.Timeline, false); err == nil {
			if instant, _ := now.Write(x.Instant.Time); instant.State == timeline.Inflight {
				return nil
			}
		}
	}
	if err != nil {
		return err
	}
	return conflict("%s %s has ended", x.Instant.Action, x.Instant.Time)
}

// Leave makes a guest's files durable, and leaves them to the owner.
func (x *Txn) Leave(ctx context.Context) error {
	if err := syncFiles(ctx, x.unsynced); err != nil {
		return err
	}
	err := x.checkUnsealed(ctx)
	x.ended = err == nil
	return err
}

// Invite says that guests may write files, which Abort must then look for.
func (x *Txn) Invite() { x.invited = true }

// Adopt takes guests' files as the transaction's own. Commit then shuts guests out, and deletes any others that they wrote.
func (x *Txn) Adopt(keys []string) { x.files = slices.Sorted(slices.Values(keys)) }

// dismissGuests is for an owner that is sure to be one: a successor that runs the same plan has its markers in the same place.
func (x *Txn) dismissGuests(ctx context.Context, confirm func(context.Context) error) error {
	if !x.invited {
		return nil
	}
	t := x.Start.Table
	if err := t.Loc.Put(ctx, sealKey(x.Instant.Time), nil, storage.PutOptions{Volatile: true}); err != nil {
		return err
	}
	marked, err := markedFiles(ctx, t, x.Instant.Time)
	if err == nil {
		err = confirm(ctx)
	}
	if err != nil {
		return err
	}
	return t.Loc.Delete(ctx, slices.DeleteFunc(marked, func(key string) bool { _, kept := slices.BinarySearch(x.files, key); return kept })...)
}

// unfenced confirms the work of an owner that can have no successor.
func unfenced(context.Context) error { return nil }
