// Package retry repeats storage requests that failed for a passing reason.
package retry

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// Attempts is how often a request is tried. The pauses between add up to about six seconds.
const Attempts = 8

const firstPause, longestPause = 50 * time.Millisecond, 3 * time.Second

type transient struct {
	error
	leastPause time.Duration
}

func (e transient) Unwrap() error { return e.error }

// Transient marks an error as worth another attempt.
func Transient(err error) error { return transient{error: err} }

// After is like [Transient], for an error that cannot pass in less than the given time.
func After(pause time.Duration, err error) error { return transient{err, pause} }

// Do calls attempt until it returns anything but a transient error. An attempt
// that hangs is cut off, after a time that allows for moving size bytes slowly.
func Do(ctx context.Context, size int, attempt func(context.Context) error) error {
	const slowBytesPerSecond = 128 << 10
	limit := 30*time.Second + time.Duration(size/slowBytesPerSecond)*time.Second
	for n, pause := 1, firstPause; ctx.Err() == nil; n, pause = n+1, min(2*pause, longestPause) {
		limited, cancel := context.WithTimeout(ctx, limit)
		err := attempt(limited)
		timedOut := limited.Err() != nil
		cancel()

		passing, isTransient := errors.AsType[transient](err)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case timedOut: // which must not pass for the caller's own deadline
			passing.error = fmt.Errorf("no reply in %v", limit)
		case !isTransient:
			return err
		}
		if n == Attempts {
			return fmt.Errorf("after %d attempts: %w", n, passing.error)
		}
		select {
		case <-time.After(max(pause/2+rand.N(pause), passing.leastPause)):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
