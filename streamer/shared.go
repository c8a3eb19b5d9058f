package streamer

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

// sharing is the state of a run that is one of several on a [source.Shared]. The table has one position for
// them all. Each round starts from that, so a run needs no word of what it has been given or has lost.
type sharing struct {
	source source.Shared
	// start is the parked position, which stands for the table's until the first commit.
	start timeline.Progress
	// sent are the moves of the last flight, and passed those since, made while there was no table to commit them to.
	sent, passed []move
}

// move is a round's way from one position to another.
type move struct{ from, to source.Position }

// share returns nil if the streamer has its source to itself.
func (s *Streamer) share() (*sharing, error) {
	shared, ok := s.Source.(source.Shared)
	if !ok || !shared.IsShared() {
		return nil, nil
	}
	var why string
	switch {
	case s.Operation == timeline.OpInsertOverwrite || s.Operation == timeline.OpInsertOverwriteTable:
		why = "do " + string(s.Operation) + ", as each would overwrite the others' rows"
	case s.Checkpoint != "" || s.IgnoreCheckpoint != "":
		why = "be given a start (--checkpoint, --ignore-checkpoint), as each would apply it: stop them all, and apply it with one that does not share"
	case s.SkipCheckpoint:
		why = "skip the checkpoint, which is what keeps them from repeating each other's records"
	case !s.Continuous || s.IdleRounds > 0:
		why = "end by themselves, as none knows when all has been read: make them --continuous, with no termination strategy"
	default:
		return &sharing{source: shared}, nil
	}
	return nil, errs.New(errs.Invalid, "streamers that share a source cannot %s", why)
}

func positionOf(p timeline.Progress) source.Position {
	return source.Position{Checkpoint: p.Checkpoint, State: p.State}
}

func movedTo(p timeline.Progress, to source.Position) timeline.Progress {
	p.Checkpoint, p.State = to.Checkpoint, to.State
	return p
}

func (s *sharing) apply(p timeline.Progress, moves []move) (timeline.Progress, error) {
	at := positionOf(p)
	for _, m := range moves {
		var err error
		if at, err = s.source.Merge(at, m.from, m.to); err != nil {
			return p, err
		}
	}
	return movedTo(p, at), nil
}

func (s *sharing) progressOf(c table.Checkpoint) (timeline.Progress, error) {
	p, err := progressOf(c)
	if p.Checkpoint == "" {
		p = movedTo(p, positionOf(s.start))
	}
	return p, err
}

// catchUp starts the next round from the table's position, moved on by what this run has yet to commit.
func (r *run) catchUp(ctx context.Context) (err error) {
	s := r.sharing
	if r.table == nil { // another may have created it
		if err := r.open(ctx); err != nil {
			return err
		}
	}
	if err := r.readCheckpoint(ctx); err != nil {
		return err
	}
	at, err := s.progressOf(r.checkpoint)
	if err == nil && at.Checkpoint == "" {
		s.start, err = r.parkOnce(ctx, s.source.Start)
		at = movedTo(at, positionOf(s.start))
	}
	if err != nil {
		return err
	}
	// Moves that no longer fit have been committed, or never will be.
	if r.flight != nil {
		at, _ = s.apply(at, s.sent)
	}
	if at, err = s.apply(at, s.passed); err != nil {
		s.passed = nil
	}
	r.stored, r.progress = at, at
	return nil
}

// movesTo returns the moves that have not been sent, with that of the round in hand.
func (r *run) movesTo(end source.Position) []move {
	if from := positionOf(r.progress); from != end {
		return append(r.sharing.passed, move{from, end})
	}
	return r.sharing.passed
}

// send returns the option that commits some moves. It leaves in end the position that is committed.
func (s *sharing) send(moves []move, end *source.Position) table.WriteOption {
	s.sent, s.passed = moves, nil
	return table.UpdateCheckpoint(timeline.StreamerCheckpoint, func(last table.Checkpoint) (string, error) {
		p, err := s.progressOf(last)
		if err == nil {
			p, err = s.apply(p, moves)
		}
		*end = positionOf(p)
		return p.String(), err
	})
}

// mayBeARace reports whether another instance can have caused a failure, as by changing the schema during the round.
func mayBeARace(err error) bool {
	return errors.Is(err, table.ErrConflict) || errors.Is(err, table.ErrSchemaMismatch)
}

// leavePositionLast commits nothing but the position, unless the commit that began last also completed last.
// HoodieStreamer looks for the position there, and would repeat the rounds that completed later.
// Once is enough, since whatever begins after that has all of this run's rounds.
func (r *run) leavePositionLast(ctx context.Context) error {
	if r.table == nil {
		return nil
	}
	line, err := r.table.Timeline(ctx)
	if err != nil || len(line.Commits()) == 0 {
		return err
	}
	began := slices.MaxFunc(line.Commits(), func(a, b timeline.Instant) int { return cmp.Compare(a.Time, b.Time) })
	if slices.ContainsFunc(line.Commits(), func(c timeline.Instant) bool { return c.Completed > began.Completed }) {
		_, err = r.table.Insert(ctx, table.Maps(nil))
	}
	return err
}
