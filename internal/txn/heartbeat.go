package txn

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/parallel"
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
	return parallel.Every(ctx, min(t.WriterTimeout/4, javaInterval/2), func(ctx context.Context) {
		if err := beat(ctx, t, instant, t.Now()); err != nil && ctx.Err() == nil {
			t.Logger.WarnContext(ctx, "a heartbeat failed", "instant", instant, "error", err)
		}
	})
}

// pulse is an instant's heartbeat.
type pulse struct {
	age time.Duration
	// Java's heartbeats are empty, and go on after a write has failed.
	isJavas bool
}

// pulseOf fails with NotFound if the instant has no heartbeat.
func pulseOf(ctx context.Context, t *state.Table, instant string) (pulse, error) {
	content, err := t.Loc.Read(ctx, heartbeatKey(instant))
	if err != nil {
		return pulse{}, err
	}
	if millis, err := strconv.ParseInt(string(content), 10, 64); err == nil {
		return pulse{age: t.Now().Sub(time.UnixMilli(millis))}, nil
	}
	file, err := t.Loc.Stat(ctx, heartbeatKey(instant))
	return pulse{t.Now().Sub(file.Modified), true}, err
}

// IsAbandoned reports whether a pending instant's writer has stopped. One that
// keeps no heartbeat, as a lone Spark job does not, is judged by the instant's age.
func IsAbandoned(ctx context.Context, s *state.State, instant timeline.Instant) (bool, error) {
	last, err := pulseOf(ctx, s.Table, instant.Time)
	if errors.Is(err, errs.NotFound) {
		var file storage.Entry
		file, err = s.Loc.Stat(ctx, s.Timeline.Key(instant))
		last.age = s.Now().Sub(file.Modified)
	}
	return err == nil && last.age > s.WriterTimeout, ignoreMissing(err) // if its file is missing, it has just moved on
}

// longestStall is how long after a writer was last heard of that archival waits for it, in case it goes on.
func longestStall(t *state.Table) time.Duration { return 5 * t.WriterTimeout }

// forgetUnlessStalled leaves the heartbeat of a writer that may have yet to notice its rollback, so that archival waits for it.
func forgetUnlessStalled(ctx context.Context, t *state.Table, instant string) (stalled bool, _ error) {
	last, err := pulseOf(ctx, t, instant)
	if stalled = err == nil && !last.isJavas && last.age <= longestStall(t); stalled || ignoreMissing(err) != nil {
		return stalled, err
	}
	return false, forget(ctx, t, instant)
}
