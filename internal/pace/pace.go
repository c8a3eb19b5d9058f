// Package pace makes work wait.
package pace

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/time/rate"
)

// Limiter holds rows to a rate. The zero value has no limit.
type Limiter struct{ tokens *rate.Limiter }

// PerSecond returns a limiter, which has no limit if the rate is 0.
func PerSecond(rows float64) Limiter {
	if rows <= 0 {
		return Limiter{}
	}
	return Limiter{rate.NewLimiter(rate.Limit(rows), 1+int(min(rows/100, 1<<20)))}
}

// Wait returns once n more rows may pass.
func (l Limiter) Wait(ctx context.Context, n int) error {
	for ; l.tokens != nil && n > 0; n -= l.tokens.Burst() {
		if l.tokens.WaitN(ctx, min(n, l.tokens.Burst())) != nil {
			return cmp.Or(ctx.Err(), context.DeadlineExceeded)
		}
	}
	return nil
}

// Sleep waits for a time, or until the context ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
