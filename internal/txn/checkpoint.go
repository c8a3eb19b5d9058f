package txn

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/timeline"
)

// AllowCheckpoints makes every later commit of ours carry the table's checkpoints forward. Until then none needs to look for them.
func AllowCheckpoints(ctx context.Context, s *state.State) (*state.State, error) {
	if s.Props.Settings.Checkpoints {
		return s, nil
	}
	err := Insist(ctx, s.Table, func(ctx context.Context, l *Locked) error {
		return l.Save(ctx, l.Props.WithSettings(func(settings *props.Settings) { settings.Checkpoints = true }))
	})
	return s.Last(), err
}

// Advance is what a commit does to one checkpoint.
type Advance struct {
	Name string
	// Position returns the position to store after the table's checkpoint, or an error that stops the commit.
	Position func(last timeline.Checkpoint) (string, error)
}

// AdvanceTo commits next, if it is the one after the table's.
func AdvanceTo(next timeline.Checkpoint) *Advance {
	return &Advance{next.Name, func(last timeline.Checkpoint) (string, error) {
		if err := next.Check(); err != nil || last.Next(next.Position) == next {
			return next.Position, err
		}
		return "", errs.New(errs.Stale, "checkpoint %d of %q does not follow the table's, which is %d at position %q: the batch was committed before, or another instance has taken over",
			next.Sequence, next.Name, last.Sequence, last.Position)
	}}
}

// Apply changes the table's checkpoints, as [state.State.Checkpoints] returns them.
func (a *Advance) Apply(sources map[string]timeline.Checkpoint) error {
	last := sources[a.Name]
	last.Name = a.Name
	position, err := a.Position(last)
	if err != nil {
		return err
	}
	sources[a.Name] = last.Next(position)
	return sources[a.Name].Check()
}

func (x *Txn) carryCheckpoints(ctx context.Context, l *Locked, advance *Advance, extra map[string]string) error {
	if !l.Props.Settings.Checkpoints {
		return nil
	}
	sources, err := l.Checkpoints(ctx)
	if err != nil {
		return err
	}
	if advance != nil {
		if err := advance.Apply(sources); err != nil {
			return err
		}
		if x.isOvertaken(l) {
			return conflict("a later commit would hide this one's checkpoint")
		}
	}
	if shared, streamed := sources[timeline.StreamerCheckpoint]; streamed {
		progress, err := timeline.ProgressOf(shared)
		if err != nil {
			return errs.New(errs.Invalid, "the checkpoint name %q is the streamer's own", timeline.StreamerCheckpoint)
		}
		progress.Record(extra, l.Timeline.Layout())
	}
	overtook := slices.ContainsFunc(l.Timeline.Instants(), func(i timeline.Instant) bool {
		return i.Time < x.Instant.Time && i.Action.WritesData() && !i.IsCompleted()
	})
	text, err := json.Marshal(timeline.Checkpoints{Sources: sources, Overtook: overtook})
	extra[timeline.CheckpointsKey] = string(text)
	return err
}

// isOvertaken reports whether this commit would pass for older than one that has completed, as in version 6 it can.
func (x *Txn) isOvertaken(l *Locked) bool {
	return l.Timeline.Layout().Legacy && slices.ContainsFunc(l.Timeline.Commits(), func(i timeline.Instant) bool { return i.Time > x.Instant.Time })
}
