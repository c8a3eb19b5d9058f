package txn

import (
	"context"
	"time"

	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/timeline"
)

// Pending is an instant that has not completed.
type Pending struct {
	timeline.Instant
	// Clustering is its plan, if it is a clustering.
	Clustering *timeline.ClusteringPlan
	// Waiting says that it is a plan which nobody has begun to run.
	Waiting bool
	// Stuck says that it has waited for a day, or else that its writer has stopped.
	Stuck bool
}

// PendingInstants returns them by requested time.
func PendingInstants(ctx context.Context, s *state.State) (all []Pending, err error) {
	const longestWait = 24 * time.Hour
	for _, instant := range s.Timeline.Select(func(i timeline.Instant) bool { return !i.IsCompleted() }) {
		p := Pending{Instant: instant}
		if p.Clustering, err = ClusteringPlan(ctx, s.Timeline, instant); err != nil {
			return nil, err
		}
		if p.Waiting = instant.State == timeline.Requested && (instant.Action == timeline.Compaction || p.Clustering != nil); p.Waiting {
			// A day's leeway makes the timeline's zone matter little.
			at, err := timeline.ParseTime(instant.Time, time.UTC)
			p.Stuck = err == nil && s.Now().Sub(at) > longestWait
		} else if p.Stuck, err = IsAbandoned(ctx, s, instant); err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	return all, nil
}
