package retry_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hudi-go/hudi/storage/internal/retry"
)

func TestAnAttemptThatHangsIsCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		attempts := 0
		err := retry.Do(t.Context(), 0, func(ctx context.Context) error {
			attempts++
			<-ctx.Done()
			return ctx.Err()
		})
		if err == nil || errors.Is(err, context.DeadlineExceeded) || attempts != retry.Attempts {
			t.Errorf("%d attempts gave %v, which must not pass for the caller's deadline", attempts, err)
		}
	})
}

func TestPauses(t *testing.T) {
	busy := errors.New("busy")
	for _, test := range []struct {
		failure     error
		least, most time.Duration
	}{
		{busy, 0, 0},
		{retry.Transient(busy), 3 * time.Second, 10 * time.Second},
		{retry.After(5*time.Second, busy), 35 * time.Second, 35 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			err := retry.Do(t.Context(), 0, func(context.Context) error { return test.failure })
			if took := time.Since(start); !errors.Is(err, busy) || took < test.least || took > test.most {
				t.Errorf("got %v after %v, want from %v to %v", err, took, test.least, test.most)
			}
		})
	}
}
