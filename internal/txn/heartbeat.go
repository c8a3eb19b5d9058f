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

// IsAbandoned reports whether a pending instant's writer has stopped. One that
// keeps no heartbeat, as a lone Spark job does not, is judged by the instant's age.
func IsAbandoned(ctx context.Context, s *state.State, instant timeline.Instant) (bool, error) {
	content, err := s.Loc.Read(ctx, heartbeatKey(instant.Time))
	if millis, parseErr := strconv.ParseInt(string(content), 10, 64); parseErr == nil {
		return s.Now().Sub(time.UnixMilli(millis)) > s.WriterTimeout, nil
	}
	key := heartbeatKey(instant.Time)
	if errors.Is(err, errs.NotFound) {
		key = s.Timeline.Key(instant)
	} else if err != nil {
		return false, err
	}
	file, err := s.Loc.Stat(ctx, key)
	if errors.Is(err, errs.NotFound) {
		return false, nil // it has just moved on
	}
	return err == nil && s.Now().Sub(file.Modified) > s.WriterTimeout, err
}
