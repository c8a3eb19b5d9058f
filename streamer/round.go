package streamer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

// flight is the write of one round. The next round is read while it commits.
type flight struct {
	done chan struct{}
	err  error
}

func (f *flight) wait() error {
	if f == nil {
		return nil
	}
	<-f.done
	return f.err
}

// then calls do once the flight has ended, without waiting for that.
func (f *flight) then(do func()) {
	go func() {
		_ = f.wait() // land reports it
		do()
	}()
}

// land waits for the commit that is under way.
func (r *run) land() error {
	last := r.flight
	r.flight = nil
	return last.wait()
}

func provided(ctx context.Context, provider source.SchemaProvider) (*schema.Schema, error) {
	if provider == nil {
		return nil, nil
	}
	return provider(ctx)
}

// round reads one round, and returns while it is being committed.
func (r *run) round(ctx context.Context, tellIfEmpty bool) (hadRows bool, err error) {
	if r.sharing != nil {
		if err := r.catchUp(ctx); err != nil {
			return false, err
		}
	}
	from := positionOf(r.progress)
	request := source.Request{From: from, Given: r.given, Limit: r.Limit, SetsAside: r.rejects.isEnabled()}
	if request.Schema, err = provided(ctx, r.SourceSchema); err != nil {
		return false, err
	}
	if r.table != nil && len(r.Transformers) == 0 {
		request.Fallback = r.table.Config().Schema
	}
	round, err := r.Source.Next(ctx, request)
	if err != nil {
		return false, err
	}
	if round.Done != nil {
		defer func() { r.flight.then(round.Done) }()
	}
	// The schema may have changed for records that arrived while the round was being planned.
	if request.Schema != nil && round.Parts != nil {
		if now, err := r.SourceSchema(ctx); err != nil || now == nil || !now.Row().Equal(request.Schema.Row()) {
			return false, cmp.Or(err, source.ErrSchemaChanged)
		}
	}
	p, err := r.bind(ctx, round, request.Schema)
	if err == nil && p.stored != nil {
		err = r.prepareTarget(ctx, p)
	}
	if err != nil {
		return false, err
	}
	// A checkpoint that was given or ignored is committed even so, or the next run would apply it again.
	moved := round.End != from || r.progress != r.stored && r.progress.Checkpoint+r.progress.Ignore != ""
	if hadRows = round.Parts != nil; r.table == nil || !hadRows && (!moved || r.SkipCheckpoint) && !r.CommitUnchanged {
		if err = r.pass(ctx, p); err == nil && tellIfEmpty {
			r.Logger.InfoContext(ctx, "nothing to write", "checkpoint", from.Checkpoint, "why", round.Summary)
		}
		if err == nil {
			r.tellRound(p)
		}
		return hadRows, err
	}
	r.Logger.InfoContext(ctx, "reading", "checkpoint", from.Checkpoint, "ranges", round.Summary)
	if err = r.write(ctx, p); errors.Is(err, errAllBad) {
		p.Round, p.steps = &source.Round{End: p.End, Lag: p.Lag}, nil
		err = r.write(ctx, p)
	}
	return hadRows, err
}

// errAllBad stops an overwrite that would put nothing in place of the table only because its records are bad.
var errAllBad = errors.New("all of the round's records are bad")

// pass moves past a round without a commit. One that has no schema is read, so that the source can learn one.
func (r *run) pass(ctx context.Context, p *pipeline) error {
	for _, err := range p.batches(ctx) {
		if err != nil {
			return err
		}
	}
	if err := r.rejects.flush(ctx); err != nil {
		return err
	}
	if r.sharing != nil {
		r.sharing.passed = r.movesTo(p.End)
		return nil
	}
	r.progress, r.given = movedTo(r.progress, p.End), false
	return r.park(ctx, r.progress)
}

func (r *run) write(ctx context.Context, p *pipeline) error {
	started, next, end := time.Now(), movedTo(r.progress, p.End), p.End
	checkpoint, opts := r.checkpoint.Next(next.String()), slices.Concat(r.WriteOptions, r.optionsFor(p))
	if r.sharing != nil {
		opts = append(opts, r.sharing.send(r.movesTo(p.End), &end))
	} else if !r.SkipCheckpoint {
		opts = append(opts, table.WithCheckpoint(checkpoint))
	}
	write, overwritesAll := writes[r.operation()], r.operation() == timeline.OpInsertOverwriteTable
	if overwritesAll && p.Parts == nil { // a position that only moves empties nothing
		write, overwritesAll = (*table.Table).Insert, false
	}
	// Once its rows are in hand, the write no longer ends with the context.
	writing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, cancel)
	previous, current, read := r.flight, &flight{done: make(chan struct{})}, make(chan struct{})
	rows := &feed{pipeline: p, table: r.table, previous: previous, ingested: func(writing context.Context) error {
		// A source that was stopped may have ended its parts early.
		if detach(); ctx.Err() != nil {
			return ctx.Err()
		}
		if err := previous.wait(); err != nil {
			return err
		}
		if err := r.rejects.flush(writing); err != nil {
			return err
		}
		if overwritesAll && p.kept.Load() == 0 && p.bad.Load() > 0 {
			return errAllBad
		}
		close(read)
		return nil
	}}
	go func() {
		defer close(current.done)
		defer cancel()
		defer detach()
		current.err = parallel.Safely(func() error {
			commit, err := write(r.table, writing, rows, opts...)
			if err == nil {
				r.committed(writing, commit, p, end, time.Since(started))
			}
			return err
		})
	}()
	select {
	case <-read:
	case <-current.done:
		select {
		case <-read:
		default:
			return current.err
		}
	}
	r.flight, r.checkpoint, r.sent = current, checkpoint, checkpoint
	r.stored, r.progress, r.given = next, next, false
	return nil
}

func (r *run) optionsFor(p *pipeline) (opts []table.WriteOption) {
	if p.declared && !r.onlyRemoves() {
		opts = append(opts, table.WithSchema(addable(p.stored, r.table.Config().Schema)))
	}
	// Another instance may have learnt of fields that this one has not met.
	if p.Changelog || r.sharing != nil && r.SourceSchema == nil {
		opts = append(opts, table.AllowMissingFields())
	}
	return append(opts, table.KeepWhere(p.Unchanged))
}

func (r *run) committed(ctx context.Context, commit *table.Commit, p *pipeline, end source.Position, took time.Duration) {
	r.Logger.InfoContext(ctx, "committed", "instant", commit.Time, "checkpoint", end.Checkpoint, "rows", p.rows, "bad", p.bad.Load(),
		"inserts", commit.Inserts, "updates", commit.Updates, "deletes", commit.Deletes, "took", took.Round(time.Millisecond))
	r.hasCommitted = true
	r.askForSync()
	r.tellRound(p)
	if committer, ok := r.Source.(source.Committer); ok {
		if err := committer.Committed(ctx, end); err != nil {
			r.Logger.WarnContext(ctx, "the source was not told of the commit", "error", err)
		}
	}
	if r.OnCommit != nil {
		r.OnCommit(commit, end)
	}
}
