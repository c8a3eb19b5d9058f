// Package event defines what a table tells its hooks, and delivers it. Package table repeats the names.
package event

import (
	"time"

	"github.com/hudi-go/hudi/timeline"
)

// Hooks are told what one open table does, and nothing of other writers. Any may be nil.
//
// A hook runs on the goroutine that did the work, perhaps beside other calls and under
// the table's lock. It must be quick and safe for concurrent use, and must not write to the table.
type Hooks struct {
	// Commit follows each write that has completed, before the services that it makes due.
	Commit func(Commit)
	// Failure follows each write that returns an error.
	Failure func(Failure)
	// Service follows each service that was called, and each automatic one that did something or failed. Dry runs are left out.
	Service func(ServiceRun)
	// Rollback follows the undoing of an unfinished write, whoever began it.
	Rollback func(Rollback)
	// Progress is called at the start of a phase of work, and as it advances.
	Progress func(Progress)
}

// Cost is what a write took.
type Cost struct {
	// Duration runs from the call to the commit, so it includes reading the input. For a sink it is that of the flush.
	Duration time.Duration
	// Attempts is 1, and one more for each conflict with another writer.
	Attempts int
	// LockWait and LockHeld are the parts of Duration spent waiting for the table's lock, and holding it.
	LockWait, LockHeld time.Duration
}

// Commit is a write that has completed.
type Commit struct {
	Instant   timeline.Instant
	Operation timeline.Operation
	timeline.Totals
	Cost
}

// Failure is a write that returned an error.
type Failure struct {
	Operation timeline.Operation
	Err       error
	Cost
}

// Service names a table service.
type Service string

// The services.
const (
	ServiceCompact         Service = "compaction"
	ServiceSchedule        Service = "compaction planning"
	ServiceCompactMetadata Service = "metadata compaction"
	ServiceCluster         Service = "clustering"
	ServiceClean           Service = "cleaning"
	ServiceArchive         Service = "archival"
	ServiceSavepoint       Service = "savepoint"
	ServiceDeleteSavepoint Service = "savepoint deletion"
	ServiceRestore         Service = "restore"
	ServicePurge           Service = "purge"
)

// ServiceRun is a service that has ended.
type ServiceRun struct {
	Service  Service
	Duration time.Duration
	// Instants are those that it added to the timeline.
	Instants []timeline.Instant
	// Slices, Files and Removed count the slices that it rewrote, the files that it deleted or protected, and the instants that it archived or undid.
	Slices, Files, Removed int
	// Err is nil if it succeeded. A conflict means that a write came first.
	Err error
}

// Rollback is an unfinished write or service that has been undone.
type Rollback struct {
	// Instant is the time of what was undone.
	Instant string
	Action  timeline.Action
	// Files counts the data files that were deleted.
	Files int
}

// Phase is a kind of long work.
type Phase string

// The phases. PhaseIngest counts rows, and the others file slices.
const (
	PhaseIngest  Phase = "ingesting"
	PhaseCompact Phase = "compacting"
	PhaseCluster Phase = "clustering"
	PhaseVerify  Phase = "verifying"
)

// Progress is how far a phase has got.
type Progress struct {
	Phase Phase
	// Done starts at 0. Total is 0 if it is not known.
	Done, Total int64
}
