package table

import (
	"context"

	"github.com/hudi-go/hudi/internal/event"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/timeline"
)

// Hooks are optional callbacks that are told what one open table does:
//
//	Commit   func(CommitEvent)   // a write has completed
//	Failure  func(FailureEvent)  // a write has returned an error
//	Service  func(ServiceEvent)  // a service has ended
//	Rollback func(RollbackEvent) // an unfinished write has been undone
//	Progress func(ProgressEvent) // long work has started or advanced
//
// A hook runs on the goroutine that did the work, perhaps beside other calls and under
// the table's lock. It must be quick and safe for concurrent use, and must not write to the table.
type Hooks = event.Hooks

type (
	// CommitEvent has a write's Instant and Operation, its Inserts, Updates, Deletes, Files and Bytes, and its [Cost].
	CommitEvent = event.Commit
	// FailureEvent has a write's Operation, its Err and its [Cost].
	FailureEvent = event.Failure
	// Cost is a write's Duration and Attempts, and the LockWait and LockHeld that were part of it.
	Cost = event.Cost
	// ServiceEvent has the Service, its Duration and any Err, the Instants of its [Result], and the counts of its Slices, Files and Removed.
	ServiceEvent = event.ServiceRun
	// RollbackEvent has the Instant and Action that were undone, and the count of the Files deleted.
	RollbackEvent = event.Rollback
	// ProgressEvent has the Phase, how much is Done, and the Total, which is 0 if it is not known.
	ProgressEvent = event.Progress

	// Service names a table service.
	Service = event.Service
	// Phase is a kind of long work.
	Phase = event.Phase
)

// The services.
const (
	ServiceCompact         = event.ServiceCompact
	ServiceSchedule        = event.ServiceSchedule
	ServiceCompactMetadata = event.ServiceCompactMetadata
	ServiceCluster         = event.ServiceCluster
	ServiceClean           = event.ServiceClean
	ServiceArchive         = event.ServiceArchive
	ServiceSavepoint       = event.ServiceSavepoint
	ServiceDeleteSavepoint = event.ServiceDeleteSavepoint
	ServiceRestore         = event.ServiceRestore
	ServicePurge           = event.ServicePurge
)

// The phases. PhaseIngest counts rows, and the others file slices.
const (
	PhaseIngest  = event.PhaseIngest
	PhaseCompact = event.PhaseCompact
	PhaseCluster = event.PhaseCluster
	PhaseVerify  = event.PhaseVerify
)

// WithHooks calls the hooks that are not nil. If it is given several times, all are called, in order.
func WithHooks(h Hooks) Option { return func(o *state.Options) { o.Events = o.Events.With(h) } }

// reported runs a write, and tells the hooks how it ended.
func (t *Table) reported(ctx context.Context, op timeline.Operation, write func(context.Context) (*Commit, error)) (commit *Commit, err error) {
	events := t.state.Events
	cost := events.Measure(ctx, func(ctx context.Context) { commit, err = write(ctx) })
	if err != nil {
		events.Failed(FailureEvent{Operation: op, Err: err, Cost: cost})
	} else {
		events.Committed(CommitEvent{Instant: commit.Instant, Operation: commit.Operation, Totals: commit.Totals, Cost: cost})
	}
	return commit, err
}
