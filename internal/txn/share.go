package txn

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
)

// Other processes can write a transaction's files as its guests. A job runner may run one twice, so the owner withdraws
// its invitation, and then deletes what is marked and unwanted. A guest marks a file before it looks for the invitation.

func invitationKey(instant, token string) string {
	return markerDir(instant) + "/hudi-go.open." + token
}

// Invite lets guests who have the transaction's token write files.
func (x *Txn) Invite(ctx context.Context) error {
	x.invited = true
	return x.Start.Loc.Put(ctx, invitationKey(x.Instant.Time, x.Token), nil, storage.PutOptions{Volatile: true})
}

// Join takes up an invitation. The caller must defer Abort, and call Leave to keep its files.
func Join(ctx context.Context, t *state.Table, time, token string) (*Txn, error) {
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
	x.invitation = invitationKey(time, token)
	return x, nil
}

func (x *Txn) isGuest() bool { return x.invitation != "" }

func (x *Txn) checkInvited(ctx context.Context) error {
	_, err := x.Start.Loc.Stat(ctx, x.invitation)
	if errors.Is(err, errs.NotFound) {
		return conflict("this attempt at %s %s has ended", x.Instant.Action, x.Instant.Time)
	}
	return err
}

// Leave makes a guest's files durable, and leaves them to the owner.
func (x *Txn) Leave(ctx context.Context) error {
	if err := syncFiles(ctx, x.unsynced); err != nil {
		return err
	}
	err := x.checkInvited(ctx)
	x.ended = err == nil
	return err
}

// Adopt takes guests' files as the transaction's own. Commit deletes any others that they wrote.
func (x *Txn) Adopt(keys []string) { x.files = slices.Sorted(slices.Values(keys)) }

// dismissGuests is for an owner that is sure to be one: a successor that runs the same plan has its markers in the same place.
func (x *Txn) dismissGuests(ctx context.Context, confirm func(context.Context) error) error {
	if !x.invited {
		return nil
	}
	t := x.Start.Table
	if err := t.Loc.Delete(ctx, invitationKey(x.Instant.Time, x.Token)); err != nil {
		return err
	}
	marked, err := markedFiles(ctx, t, x.Instant.Time)
	if err == nil {
		err = confirm(ctx)
	}
	if err != nil {
		return err
	}
	strays := slices.DeleteFunc(marked, func(key string) bool { _, kept := slices.BinarySearch(x.files, key); return kept })
	x.hasStrays = len(strays) > 0
	return t.Loc.Delete(ctx, strays...)
}

// unfenced confirms the work of an owner that can have no successor.
func unfenced(context.Context) error { return nil }

// deleteStrays deletes the base files that an instant's markers name and its commit does not, which a guest can store after that commit.
func (l *Locked) deleteStrays(ctx context.Context, commit timeline.Instant) error {
	marked, err := markedFiles(ctx, l.Table, commit.Time)
	if err != nil {
		return err
	}
	metadata, err := l.Timeline.Metadata(ctx, commit)
	if err != nil || !metadata.Operation.IsService() {
		return err
	}
	committed := map[string]bool{}
	for stat := range metadata.Stats() {
		committed[stat.Path] = true
	}
	return l.Loc.Delete(ctx, slices.DeleteFunc(marked, func(key string) bool {
		return committed[key] || !strings.HasSuffix(key, "_"+commit.Time+".parquet")
	})...)
}
