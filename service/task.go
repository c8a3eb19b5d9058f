package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/event"
	"github.com/hudi-go/hudi/internal/output"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/txn"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/reader"
	"github.com/hudi-go/hudi/timeline"
)

// Task is a part of a compaction or a clustering. It is a plain value, which can be sent as JSON to another process to run.
type Task struct {
	Instant string `json:"instant"`
	// Attempt differs each time that the plan is taken up.
	Attempt string             `json:"attempt"`
	Number  int                `json:"number"`
	Slices  []reader.FileSlice `json:"slices"`
	SortBy  []string           `json:"sortBy,omitempty"`
}

// TaskResult is the files that a task wrote. It too is a plain value.
type TaskResult struct {
	Files []timeline.WriteStat `json:"files"`
	// Receipt ties them to the task, so that a result that is mixed up or cut short is refused.
	Receipt string `json:"receipt"`
}

func (task Task) receipt(files []timeline.WriteStat) string {
	both, _ := json.Marshal([]any{task, files}) // both are plain values
	return fmt.Sprintf("%x", sha256.Sum256(both))
}

// Runner has a task run somewhere, as often as it takes, and returns the result of one run.
type Runner func(context.Context, Task) (TaskResult, error)

// Distribute hands the tasks of a compaction or a clustering to run, at most atOnce at a time, and commits their results.
func Distribute(atOnce int, run Runner) Option {
	return func(o *options) { o.runner, o.atOnce = run, atOnce }
}

// RunTask writes a task's files. They count only if its result is given back to the service that made it.
func RunTask(ctx context.Context, t *state.Table, task Task) (result TaskResult, _ error) {
	x, err := txn.Join(ctx, t, task.Instant, task.Attempt)
	if err != nil {
		return result, err
	}
	defer x.Abort(ctx)
	planned, err := txn.PendingPlans(ctx, x.Start.Timeline)
	if err != nil {
		return result, err
	}
	isStray := func(slice view.Slice) bool {
		return planned[slice.GroupID].Time != task.Instant || slices.ContainsFunc(slice.Files(), func(f view.File) bool {
			name, _ := view.ParseName(f.Name)
			return name.FileID != slice.FileID || path.Base(f.Name) != f.Name
		})
	}
	if len(task.Slices) == 0 || slices.ContainsFunc(task.Slices, isStray) {
		return result, errs.New(errs.Invalid, "task %d is not part of the plan of %s", task.Number, task.Instant)
	}
	out, err := outputFor(x)
	if err == nil {
		defer out.Close()
		err = task.run(ctx, out)
	}
	if err == nil {
		err = x.Leave(ctx)
	}
	if err != nil {
		return result, err
	}
	for _, written := range out.Written() {
		result.Files = append(result.Files, written.WriteStat)
	}
	result.Receipt = task.receipt(result.Files)
	return result, nil
}

func outputFor(x *txn.Txn) (*output.Output, error) {
	out, err := output.New(x, x.Start.Shape)
	if err == nil && x.Instant.Action != timeline.Compaction {
		out.Format = out.Format.WithMaxSize(cmp.Or(x.Start.Props.Clustering.TargetSize, out.Format.MaxSize))
	}
	return out, err
}

func (task Task) run(ctx context.Context, out *output.Output) error {
	if out.Instant.Action == timeline.Compaction {
		return compactSlice(ctx, out, task.Slices[0])
	}
	by, err := sortPaths(out.Start, task.SortBy)
	if err != nil {
		return err
	}
	return mergeSlices(ctx, out, task.Slices, by)
}

// runTasks writes the files of a compaction or a clustering, with a task for each set of slices. limit is how many run at once in this process.
func (o options) runTasks(ctx context.Context, x *txn.Txn, phase event.Phase, sets [][]view.Slice, sortBy []string, limit int) (*output.Output, error) {
	out, err := outputFor(x)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	inputs := slices.Concat(sets...)
	progress := x.Start.Events.Track(phase, len(inputs))
	each := func(run func(context.Context, Task) error) func(context.Context, int) error {
		return func(ctx context.Context, i int) error {
			return progress.AddUnless(len(sets[i]), run(ctx, Task{x.Instant.Time, x.Token, i, sets[i], sortBy}))
		}
	}
	if o.runner == nil {
		return out, out.RunJobs(ctx, len(sets), sizeOf(inputs), limit, each(func(ctx context.Context, task Task) error { return task.run(ctx, out) }))
	}
	if err := x.Invite(ctx); err != nil {
		return nil, err
	}
	err = parallel.Each(ctx, len(sets), o.atOnce, each(func(ctx context.Context, task Task) error {
		sent := task
		sent.Slices = slices.Clone(task.Slices)
		result, err := o.runner(ctx, sent)
		if err == nil {
			err = accept(ctx, out, task, result)
		}
		if err != nil {
			return fmt.Errorf("task %d of %s: %w", task.Number, task.Instant, err)
		}
		return nil
	}))
	if err != nil {
		return nil, err
	}
	out.AdoptAdded()
	return out, nil
}

// accept adds a result's files to the output, once it is sure that they are the task's.
func accept(ctx context.Context, out *output.Output, task Task, result TaskResult) error {
	if result.Receipt != task.receipt(result.Files) {
		return errs.New(errs.Invalid, "the runner did not return this task's result, whole")
	}
	for _, stat := range result.Files {
		if _, err := out.Start.Loc.Stat(ctx, stat.Path); errors.Is(err, errs.NotFound) {
			return errs.New(errs.Invalid, "%s is not in this table: the task ran on another", stat.Path)
		} else if err != nil {
			return err
		}
		out.Add(stat)
	}
	return nil
}
