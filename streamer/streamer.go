// Package streamer keeps a table fed from a source, exactly once, as Hudi's HoodieStreamer
// does. The two share their checkpoint, so either can take over from the other. Package
// streamer/job makes a Streamer of HoodieStreamer's flags and properties.
package streamer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/pace"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
	"github.com/hudi-go/hudi/transform"
)

// Streamer reads a source in rounds. Each round is one commit, of its rows together with the source's position.
type Streamer struct {
	// Source stays the caller's to close. Several continuous streamers can write one table from a [source.Shared].
	Source source.Source
	// SourceSchema declares the source's rows. Without it they have their own schema, or else the table's.
	SourceSchema source.SchemaProvider
	// Transformers run in order.
	Transformers []transform.Transformer
	// DropDeletes lets a transformer that cannot carry deletes, such as an aggregation, go without them.
	DropDeletes bool
	// TargetSchema chooses and converts the columns that are written. Without it, all are.
	TargetSchema source.SchemaProvider

	// Target is where the table is, or is to be created.
	Target storage.Location
	// Configure sets what the table needs: its key at least. It is given the zero value
	// for a new table, and otherwise the table's settings, to which it can make the changes that table.Table.Configure allows.
	Configure    func(*table.Config) error
	TableOptions []table.Option
	// Operation is upsert by default, or insert if the table has no key.
	Operation timeline.Operation
	// WriteOptions are those of each commit.
	WriteOptions []table.WriteOption
	// Errors is the table that takes bad records, as rows of [BadRecord]. Without one, a bad record stops the streamer.
	Errors storage.Location

	// Limit is about the most that a round reads, in the source's unit.
	Limit int64
	// RowsPerSecond limits the rate of reading.
	RowsPerSecond float64
	// Continuous runs round after round, until the context ends or IdleRounds, if set, have found nothing in a row.
	Continuous bool
	IdleRounds int
	// Interval is the least time between the starts of two rounds.
	Interval time.Duration
	// Attempts is how often a round is tried while the source is unavailable, RetryInterval apart. The default is once.
	Attempts      int
	RetryInterval time.Duration

	// Checkpoint is where to start. It applies once: a later run with the same text resumes.
	Checkpoint string
	// IgnoreCheckpoint starts afresh, once for each different text.
	IgnoreCheckpoint string
	// SkipCheckpoint neither reads nor stores a position, as for a backfill beside the usual job.
	SkipCheckpoint bool
	// CommitUnchanged commits a round although the position has not moved.
	CommitUnchanged bool

	// Catalogs are synced at the start and after each commit, beside the next round. A failure is logged and tried
	// again. A run that ends by itself with a catalog still behind returns that error, unless IgnoreSyncErrors is set.
	Catalogs         []catalog.Target
	IgnoreSyncErrors bool

	// Logger gets a line for each round. Without one the streamer is silent.
	Logger *slog.Logger
	// OnCommit is called after each commit, in order.
	OnCommit func(*table.Commit, source.Position)
	// Hooks are for metrics and a health check, such as those of package metrics/prometheus.
	Hooks Hooks
}

// run is one call of Run.
type run struct {
	Streamer
	table   *table.Table // nil until it exists
	rejects *rejects
	syncers []*syncer
	limiter pace.Limiter
	sharing *sharing // nil unless the source is shared

	restarts     int
	hasCommitted bool // since the last restart; it is set by flights

	// checkpoint and progress are those of the last round that was read, which flight may still be committing.
	checkpoint table.Checkpoint
	progress   timeline.Progress
	stored     timeline.Progress // differs from progress until a start that was given, or a move with no rows, is written
	given      bool
	flight     *flight
	sent       table.Checkpoint // of the last flight
}

// Run does one round, or goes on if the streamer is continuous. When the context ends, a round
// that has been read is still committed and one that has not is given up; a continuous run then returns nil.
func (s Streamer) Run(ctx context.Context) (err error) {
	if s.Source == nil || s.Limit < 0 || s.RowsPerSecond < 0 || s.Interval < 0 {
		return errs.New(errs.Invalid, "a streamer needs a source, and its limits cannot be negative")
	}
	if _, known := writes[s.Operation]; !known && s.Operation != "" {
		return errs.New(errs.Invalid, "a streamer cannot do the operation %s", s.Operation)
	}
	s.Logger = cmp.Or(s.Logger, slog.New(slog.DiscardHandler))
	s.TableOptions = append([]table.Option{table.WithLogger(s.Logger)}, s.TableOptions...)
	r := &run{Streamer: s, limiter: pace.PerSecond(s.RowsPerSecond), rejects: &rejects{at: s.Errors, options: s.TableOptions}}
	if r.sharing, err = s.share(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.close(context.WithoutCancel(ctx))) }()
	defer func() { err = errors.Join(err, r.finishSyncs(ctx)) }()
	defer func() { r.tellFailure(ctx, err) }()
	r.startSyncs(ctx)
	if err := r.open(ctx); err != nil {
		return err
	}
	for {
		err = r.rounds(ctx)
		if landed := r.land(); landed != nil {
			err = landed
		}
		if !r.mayRestart(err) {
			break
		}
		r.Logger.WarnContext(ctx, "reading the table's checkpoint again", "cause", err)
	}
	if r.Continuous && ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)) {
		r.Logger.InfoContext(ctx, "stopped")
		err = nil
	}
	if err == nil && r.sharing != nil {
		return r.leavePositionLast(context.WithoutCancel(ctx))
	}
	return err
}

// mayRestart reports whether to go on from the table's checkpoint after a failure.
func (r *run) mayRestart(err error) bool {
	const mostRestarts = 3
	// A commit of an instance that died can land after the checkpoint has been read.
	mayPass := errors.Is(err, table.ErrStale) || errors.Is(err, table.ErrOutcomeUnknown)
	if r.sharing != nil {
		// Among several these are routine, so only failures with no commit between them count.
		if r.hasCommitted || errors.Is(err, table.ErrStale) {
			r.restarts, r.hasCommitted = 0, false
		}
		mayPass = mayPass || mayBeARace(err)
	}
	r.restarts++
	// Without a checkpoint nothing tells what was committed, and a restart would read it all again.
	return mayPass && r.restarts <= mostRestarts && !r.SkipCheckpoint
}

func (r *run) close(ctx context.Context) error {
	err := r.rejects.close(ctx)
	if r.table != nil {
		err = errors.Join(err, r.table.Close(ctx))
	}
	return err
}

func (r *run) readCheckpoint(ctx context.Context) (err error) {
	r.checkpoint = table.Checkpoint{Name: timeline.StreamerCheckpoint}
	if r.table != nil && !r.SkipCheckpoint {
		r.checkpoint, err = r.table.Checkpoint(ctx, timeline.StreamerCheckpoint)
	}
	return err
}

// resume finds the position to start from.
func (r *run) resume(ctx context.Context) error {
	if err := r.readCheckpoint(ctx); err != nil {
		return err
	}
	stored, err := r.storedProgress(ctx)
	if err != nil {
		return err
	}
	r.stored, r.progress, r.given = stored, timeline.Progress{Reset: r.Checkpoint, Ignore: r.IgnoreCheckpoint}, false
	switch ignored := r.IgnoreCheckpoint != "" && r.IgnoreCheckpoint != stored.Ignore; {
	case r.Checkpoint != "" && (ignored || r.Checkpoint != stored.Reset):
		r.progress.Checkpoint, r.given = r.Checkpoint, true
		r.Logger.InfoContext(ctx, "starting from the given checkpoint", "given", r.Checkpoint, "stored", stored.Checkpoint)
	case ignored:
		r.Logger.InfoContext(ctx, "ignoring the stored checkpoint", "stored", stored.Checkpoint)
	default:
		if r.progress.Checkpoint, r.progress.State = stored.Checkpoint, stored.State; r.Checkpoint != "" {
			r.Logger.InfoContext(ctx, "the given checkpoint has been applied before", "given", r.Checkpoint, "stored", stored.Checkpoint)
		}
	}
	return nil
}

func (r *run) rounds(ctx context.Context) error {
	const shortestIdle = 500 * time.Millisecond
	if err := r.resume(ctx); err != nil {
		return err
	}
	r.askForSync()
	if !r.Continuous && r.checkpoint == r.sent { // the one round was committed after all
		return nil
	}
	for idle := 0; ; {
		started, pause := time.Now(), r.Interval
		hadRows, err := r.insistOnRound(ctx, idle == 0)
		if idle++; hadRows {
			idle = 0
		} else if pause = max(pause, shortestIdle); err == nil {
			err = r.land()
		}
		if err != nil || !r.Continuous || idle > 0 && idle == r.IdleRounds {
			return err
		}
		if err := r.await(ctx, pause-time.Since(started)); err != nil {
			return err
		}
	}
}

// await sleeps, but not through the failure of a commit.
func (r *run) await(ctx context.Context, pause time.Duration) error {
	until := time.Now().Add(pause)
	if r.flight != nil && pause > 0 {
		select {
		case <-r.flight.done:
			if err := r.land(); err != nil {
				return err
			}
		case <-time.After(pause):
		}
	}
	return pace.Sleep(ctx, time.Until(until))
}

func (r *run) insistOnRound(ctx context.Context, tellIfEmpty bool) (hadRows bool, err error) {
	const mostSchemaChanges = 1000
	for attempts, changes := 1, 0; ; {
		if hadRows, err = r.round(ctx, tellIfEmpty); err != nil {
			r.rejects.forget()
		}
		switch {
		case errors.Is(err, source.ErrSchemaChanged) && changes < mostSchemaChanges:
			changes++
		case errors.Is(err, source.ErrUnavailable) && attempts < r.Attempts:
			attempts++
			r.tellFailure(ctx, err)
			r.Logger.WarnContext(ctx, "trying the round again", "attempt", attempts, "cause", err)
			if err := pace.Sleep(ctx, r.RetryInterval); err != nil {
				return false, err
			}
		case errors.Is(err, rows.ErrMissingField):
			return false, fmt.Errorf("%w; if the source has dropped it, declare a schema in which it is nullable", err)
		default:
			return hadRows, err
		}
	}
}
