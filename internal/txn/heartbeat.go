package txn

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
)

func heartbeatKey(instant string) string { return ".hoodie/.heartbeat/" + instant }

// beat records that the instant's writer was alive at the given time. Java goes by the file's own time.
func beat(ctx context.Context, t *state.Table, instant string, at time.Time) error {
	return t.Loc.Put(ctx, heartbeatKey(instant), strconv.AppendInt(nil, at.UnixMilli(), 10), storage.PutOptions{Volatile: true})
}

// keepBeating goes on until stop is called.
func keepBeating(ctx context.Context, t *state.Table, instant string) (stop func()) {
	const javaInterval = time.Minute
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var beating sync.WaitGroup
	beating.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(min(t.WriterTimeout/4, javaInterval/2)):
			}
			if err := beat(ctx, t, instant, t.Now()); err != nil && ctx.Err() == nil {
				t.Logger.WarnContext(ctx, "a heartbeat failed", "instant", instant, "error", err)
			}
		}
	})
	return func() { cancel(); beating.Wait() }
}

// isBeating reports whether a writer is alive by its heartbeat. The error matches NotFound if it keeps none.
func isBeating(ctx context.Context, t *state.Table, instant string) (bool, error) {
	content, err := t.Loc.Read(ctx, heartbeatKey(instant))
	if err != nil {
		return false, err
	}
	if millis, err := strconv.ParseInt(string(content), 10, 64); err == nil {
		return t.Now().Sub(time.UnixMilli(millis)) <= t.WriterTimeout, nil
	}
	return isRecent(ctx, t, heartbeatKey(instant))
}

func isRecent(ctx context.Context, t *state.Table, key string) (bool, error) {
	file, err := t.Loc.Stat(ctx, key)
	return err == nil && t.Now().Sub(file.Modified) <= t.WriterTimeout, err
}

// isAbandoned reports whether a pending instant's writer has stopped. One that
// keeps no heartbeat, as a lone Spark job does not, is judged by the instant's age.
func isAbandoned(ctx context.Context, s *state.State, instant timeline.Instant) (bool, error) {
	alive, err := isBeating(ctx, s.Table, instant.Time)
	if errors.Is(err, errs.NotFound) {
		alive, err = isRecent(ctx, s.Table, s.Timeline.Key(instant))
	}
	if errors.Is(err, errs.NotFound) {
		return false, nil // it has just moved on
	}
	return err == nil && !alive, err
}

// forgetUnlessBeating leaves the heartbeat of a writer that has yet to notice its rollback, so that archival waits for it.
func forgetUnlessBeating(ctx context.Context, t *state.Table, instant string) (beating bool, err error) {
	// Java's heartbeats, which are empty, are not waited for: Spark does not write at the same time.
	file, err := t.Loc.Stat(ctx, heartbeatKey(instant))
	if err == nil && file.Size > 0 {
		beating, err = isBeating(ctx, t, instant)
	}
	if beating || ignoreMissing(err) != nil {
		return beating, err
	}
	return false, forget(ctx, t, instant)
}
