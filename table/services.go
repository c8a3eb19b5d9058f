package table

import (
	"context"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/service"
	"github.com/hudi-go/hudi/stats"
	"github.com/hudi-go/hudi/verify"
)

// Result is what a service did or, in a dry run, would do.
type Result = service.Result

// ServiceOption adjusts a service.
type ServiceOption = service.Option

// DryRun reports what a service would do, and changes nothing.
func DryRun() ServiceOption { return service.DryRun() }

// InPartitions limits compaction or clustering to the partitions with these paths.
func InPartitions(paths ...string) ServiceOption { return service.InPartitions(paths...) }

// ClusterBy makes a clustering sort every file by these fields.
func ClusterBy(fields ...string) ServiceOption { return service.ClusterBy(fields...) }

// Retain cleans or archives with this retention, whatever the table's settings say.
func Retain(r Retention) ServiceOption { return service.Retain(r) }

// Task is a part of a compaction or a clustering, and TaskResult what it wrote. Both can be sent as JSON.
type (
	Task       = service.Task
	TaskResult = service.TaskResult
)

// Distribute makes a compaction or a clustering hand its tasks to run, at most atOnce at a time. That has
// [Table.RunTask] called on any machine, as often as it takes, and returns the result of one call.
func Distribute(atOnce int, run func(context.Context, Task) (TaskResult, error)) ServiceOption {
	return service.Distribute(atOnce, run)
}

// RunTask writes the files of a task that [Distribute] handed out. It takes no lock, and commits nothing.
func (t *Table) RunTask(ctx context.Context, task Task) (result TaskResult, err error) {
	if t.background.isClosed() {
		return result, errClosed
	}
	return service.RunTask(ctx, t.state, task)
}

func (t *Table) serve(name Service, opts []ServiceOption, run func() (Result, error)) (result Result, err error) {
	if t.background.isClosed() {
		return result, errClosed
	}
	return service.Reported(t.state, name, opts, run)
}

// Compact merges the logs of a merge-on-read table into base files, after running any pending plans.
func (t *Table) Compact(ctx context.Context, opts ...ServiceOption) (Result, error) {
	return t.serve(ServiceCompact, opts, func() (Result, error) { return service.Compact(ctx, t.state, opts...) })
}

// ScheduleCompaction only writes the plan, for [Table.ExecuteCompaction] or Spark to run.
// Unless the compaction mode is Manual, the next write runs it.
func (t *Table) ScheduleCompaction(ctx context.Context, opts ...ServiceOption) (Result, error) {
	return t.serve(ServiceSchedule, opts, func() (Result, error) { return service.ScheduleCompaction(ctx, t.state, opts...) })
}

// ExecuteCompaction runs the pending compaction with the given instant time. Writes can go on meanwhile.
func (t *Table) ExecuteCompaction(ctx context.Context, instant string, opts ...ServiceOption) (Result, error) {
	return t.serve(ServiceCompact, opts, func() (Result, error) { return service.ExecuteCompaction(ctx, t.state, instant, opts...) })
}

// Cluster merges each partition's small files, after running any plans that Spark
// has scheduled. If a write changes one of those files meanwhile, it fails with [ErrConflict].
func (t *Table) Cluster(ctx context.Context, opts ...ServiceOption) (Result, error) {
	return t.serve(ServiceCluster, opts, func() (Result, error) { return service.Cluster(ctx, t.state, opts...) })
}

// Clean deletes the file versions that are past the table's retention.
func (t *Table) Clean(ctx context.Context, opts ...ServiceOption) (Result, error) {
	return t.serve(ServiceClean, opts, func() (Result, error) { return service.Clean(ctx, t.state, opts...) })
}

// Archive moves old instants from the active timeline to the table's history.
func (t *Table) Archive(ctx context.Context, opts ...ServiceOption) (Result, error) {
	return t.serve(ServiceArchive, opts, func() (Result, error) { return service.Archive(ctx, t.state, opts...) })
}

// Savepoint keeps the table as of a commit, or of the last one if instant is empty,
// from being cleaned. Nothing from that commit on is archived until it is deleted.
func (t *Table) Savepoint(ctx context.Context, instant, comment string, opts ...ServiceOption) (Result, error) {
	return t.serve(ServiceSavepoint, opts, func() (Result, error) { return service.Savepoint(ctx, t.state, instant, comment, opts...) })
}

// DeleteSavepoint lets cleaning and archival pass a commit again.
func (t *Table) DeleteSavepoint(ctx context.Context, instant string, opts ...ServiceOption) (Result, error) {
	return t.serve(ServiceDeleteSavepoint, opts, func() (Result, error) { return service.DeleteSavepoint(ctx, t.state, instant, opts...) })
}

// Restore undoes, for good, every write after a savepoint.
func (t *Table) Restore(ctx context.Context, instant string, opts ...ServiceOption) (Result, error) {
	return t.serve(ServiceRestore, opts, func() (Result, error) { return service.Restore(ctx, t.state, instant, opts...) })
}

// Purge compacts, then erases all history, so that the bytes of deleted and
// overwritten rows are in no file of the table. Older snapshots can no longer be read.
func (t *Table) Purge(ctx context.Context) (Result, error) {
	return t.serve(ServicePurge, nil, func() (Result, error) { return service.Purge(ctx, t.state) })
}

// Report is what [Table.Verify] found. Package verify lists the kinds of fault.
type Report = verify.Report

// Verify reads all of the table, and reports what is wrong with it. It changes nothing,
// and writers can go on. An error means that the check could not be finished.
func (t *Table) Verify(ctx context.Context) (*Report, error) { return verify.Table(ctx, t.state) }

// Stats is what [Table.Stats] found. Package stats documents its parts, and lists the kinds of finding.
type Stats = stats.Report

// Stats measures the table's files, recent commits and backlog, and says what makes it slow
// or large. It reads no rows and changes nothing.
func (t *Table) Stats(ctx context.Context) (*Stats, error) { return stats.Table(ctx, t.state) }

// runDue never fails the write before it: a service that failed is due again after the next.
func (t *Table) runDue(ctx context.Context, mode config.Mode, partitions []string) {
	if err := service.RunDue(ctx, t.state, mode, partitions); err != nil && ctx.Err() == nil {
		t.state.Logger.ErrorContext(ctx, "a table service failed", "error", err)
	}
}
