package streamer

import (
	"context"
	"errors"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

// parkedKey holds the position until there is a schema, and so a table to commit it to.
// Otherwise a job that starts from "latest" would skip to the end again on each run.
const parkedKey = ".hoodie/.aux/hudi-go-streamer.json"

func (r *run) park(ctx context.Context, p timeline.Progress) error {
	if r.SkipCheckpoint || r.table != nil || p == r.stored {
		return nil
	}
	r.stored = p
	return r.Target.Put(ctx, parkedKey, []byte(p.String()), storage.PutOptions{})
}

// parkOnce returns the parked position, and parks one if there is none. Of runs that race, all get the first one's,
// so that none starts from a later "latest" than another has.
func (r *run) parkOnce(ctx context.Context, start func(context.Context) (source.Position, error)) (timeline.Progress, error) {
	if p, err := r.parked(ctx); err != nil || p.Checkpoint != "" {
		return p, err
	}
	at, err := start(ctx)
	if err == nil {
		err = r.Target.Put(ctx, parkedKey, []byte(movedTo(timeline.Progress{}, at).String()), storage.PutOptions{IfAbsent: true})
	}
	if err != nil && !errors.Is(err, table.ErrExists) {
		return timeline.Progress{}, err
	}
	return r.parked(ctx)
}

// storedProgress is that of the last commit or, before the first, the parked one.
func (r *run) storedProgress(ctx context.Context) (timeline.Progress, error) {
	if r.checkpoint.Position != "" || r.SkipCheckpoint {
		return progressOf(r.checkpoint)
	}
	return r.parked(ctx)
}

func (r *run) parked(ctx context.Context) (timeline.Progress, error) {
	text, err := r.Target.Read(ctx, parkedKey)
	if err != nil && !errors.Is(err, table.ErrNotFound) {
		return timeline.Progress{}, err
	}
	return progressOf(table.Checkpoint{Position: string(text)})
}

func progressOf(c table.Checkpoint) (timeline.Progress, error) {
	p, err := timeline.ProgressOf(c)
	if err != nil {
		return p, errs.New(errs.Corrupt, "the table's streamer checkpoint is corrupt: %w", err)
	}
	return p, nil
}
