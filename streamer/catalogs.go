package streamer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/table"
)

const (
	firstSyncRetry, slowestSyncRetry = time.Second, time.Minute
	// syncGrace is how long a sync may go on once the run has been told to stop.
	syncGrace = 10 * time.Second
)

// syncer keeps one catalog up to date in the background, so that a slow one holds back neither commits nor another catalog.
type syncer struct {
	target catalog.Target
	logger *slog.Logger
	// due holds one request, which stands for any number.
	due          chan *table.Table
	ending, done chan struct{}
	cancel       context.CancelFunc
	err          error // of the last attempt
}

func (r *run) startSyncs(ctx context.Context) {
	for _, target := range r.Catalogs {
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		s := &syncer{target: target, logger: r.Logger, due: make(chan *table.Table, 1), ending: make(chan struct{}), done: make(chan struct{}), cancel: cancel}
		r.syncers = append(r.syncers, s)
		go s.serve(ctx)
	}
}

func (r *run) askForSync() {
	for i := 0; r.table != nil && i < len(r.syncers); i++ {
		select {
		case r.syncers[i].due <- r.table:
		default:
		}
	}
}

// finishSyncs gives each catalog that is behind a last attempt. No commit may follow it.
func (r *run) finishSyncs(ctx context.Context) (err error) {
	for _, s := range r.syncers {
		close(s.ending)
		close(s.due)
		go s.cancelAfterGrace(ctx)
	}
	for _, s := range r.syncers {
		<-s.done
		err = errors.Join(err, s.err)
	}
	if err == nil || r.IgnoreSyncErrors || r.Continuous && ctx.Err() != nil {
		return nil
	}
	return fmt.Errorf("the table keeps its commits, but a catalog is behind until the next sync: %w", err)
}

func (s *syncer) cancelAfterGrace(ctx context.Context) {
	defer s.cancel()
	select {
	case <-s.done:
	case <-ctx.Done():
		select {
		case <-s.done:
		case <-time.After(syncGrace):
		}
	}
}

func (s *syncer) serve(ctx context.Context) {
	defer close(s.done)
	for t := range s.due {
		for pause := firstSyncRetry; ; pause = min(2*pause, slowestSyncRetry) {
			// An attempt that starts after the last commit is the last that is needed.
			isLast := isClosed(s.ending)
			if s.attempt(ctx, t); isLast {
				return
			} else if s.err == nil {
				break
			}
			select {
			case <-time.After(pause):
			case <-s.ending:
			}
		}
	}
}

func isClosed(signal chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func (s *syncer) attempt(ctx context.Context, t *table.Table) {
	var results []catalog.Result
	wasBehind := s.err != nil
	s.err = parallel.Safely(func() (err error) {
		results, err = catalog.Sync(ctx, t, s.target)
		return err
	})
	if s.err != nil {
		s.logger.WarnContext(ctx, "a catalog was not synced", "error", s.err)
		return
	}
	for _, r := range results {
		if wasBehind || r != (catalog.Result{Table: r.Table}) {
			s.logger.InfoContext(ctx, "synced", "table", r.Table, "created", r.Created, "altered", r.Altered, "added", r.Added, "dropped", r.Dropped)
		}
	}
}
