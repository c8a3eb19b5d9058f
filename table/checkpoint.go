package table

import (
	"context"
	"errors"

	"github.com/hudi-go/hudi/timeline"
	"github.com/hudi-go/hudi/writer"
)

// Checkpoint is how far a named source has been written to the table.
type Checkpoint = timeline.Checkpoint

// Checkpoint returns the last one that was committed under a name. If there is none, its Sequence is 0.
func (t *Table) Checkpoint(ctx context.Context, name string) (Checkpoint, error) {
	now, err := t.state.Refresh(ctx)
	if err != nil {
		return Checkpoint{}, err
	}
	// Before the first of ours there can be only Java's, so nothing else is worth a search of the history.
	if !now.Props.Settings.Checkpoints && name != timeline.StreamerCheckpoint {
		return Checkpoint{Name: name}, nil
	}
	all, err := now.Checkpoints(ctx)
	last := all[name]
	last.Name = name
	return last, err
}

// WithCheckpoint commits a checkpoint together with the rows. Make it with the Next
// method of the last one. If that is no longer the last, the write fails with [ErrStale].
func WithCheckpoint(c Checkpoint) WriteOption { return writer.WithCheckpoint(c) }

// UpdateCheckpoint is [WithCheckpoint] for writers that share a name, each moving its own part of the position.
// The write commits the position that update makes of the last checkpoint, or fails with its error, which should match
// [ErrStale] if that part has moved. It is called several times, the last under the table's lock, so it must not block.
func UpdateCheckpoint(name string, update func(last Checkpoint) (position string, err error)) WriteOption {
	return writer.UpdateCheckpoint(name, update)
}

// takeOver commits a name's position again, so that whoever knows only the last checkpoint is stale.
func (t *Table) takeOver(ctx context.Context, name string) (Checkpoint, error) {
	for {
		last, err := t.Checkpoint(ctx, name)
		if err != nil {
			return last, err
		}
		next := last.Next(last.Position)
		if _, err := t.Upsert(ctx, Maps(nil), WithCheckpoint(next)); !errors.Is(err, ErrStale) {
			return next, err
		}
	}
}
