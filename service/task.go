package service

import (
	"cmp"
	"context"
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
	Instant string             `json:"instant"`
	Number  int                `json:"number"`
	Slices  []reader.FileSlice `json:"slices"`
	SortBy  []string           `json:"sortBy,omitempty"`
}

// TaskResult is the files that a task wrote. It too is a plain value.
type TaskResult struct {
	Instant string               `json:"instant"`
	Number  int                  `json:"number"`
	Files   []timeline.WriteStat `json:"files"`
}

// Runner has a task run somewhere, as often as it takes, and returns the result of one run.
type Runner func(context.Context, Task) (TaskResult, error)

// Distribute hands the tasks of a compaction or a clustering to run, at most atOnce at a time, and commits their results.
func Distribute(atOnce int, run Runner) Option {
	return func(o *options) { o.runner, o.atOnce = run, atOnce }
}

// RunTask writes a task's files. They count only if its result is given back to the service that made it.
func RunTask(ctx context.Context, t *state.Table, task Task) (result TaskResult, _ error) {
	x, err := txn.Join(ctx, t, task.Instant)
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
		err = task.run(ctx, out)
	}
	if err == nil {
		err = x.Leave(ctx)
	}
	if err != nil {
		return result, err
	}
	result = TaskResult{Instant: task.Instant, Number: task.Number}
	for _, written := range out.Written() {
		result.Files = append(result.Files, written.WriteStat)
	}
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
	inputs := slices.Concat(sets...)
	progress := x.Start.Events.Track(phase, len(inputs))
	each := func(run func(context.Context, Task) error) func(context.Context, int) error {
		return func(ctx context.Context, i int) error {
			return progress.AddUnless(len(sets[i]), run(ctx, Task{x.Instant.Time, i, slices.Clone(sets[i]), sortBy}))
		}
	}
	if o.runner == nil {
		return out, out.RunJobs(ctx, len(sets), sizeOf(inputs), limit, each(func(ctx context.Context, task Task) error { return task.run(ctx, out) }))
	}
	x.Invite()
	err = parallel.Each(ctx, len(sets), o.atOnce, each(func(ctx context.Context, task Task) error {
		result, err := o.runner(ctx, task)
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
	if result.Instant != task.Instant || result.Number != task.Number {
		return errs.New(errs.Invalid, "the runner returned the result of task %d of %q", result.Number, result.Instant)
	}
	for _, stat := range result.Files {
		name, _ := view.ParseName(path.Base(stat.Path))
		file, err := out.Start.Loc.Stat(ctx, stat.Path)
		if errors.Is(err, errs.NotFound) || err == nil && (file.Size != stat.Size || name.Instant != task.Instant || stat.Partition != task.Slices[0].Partition) {
			return errs.New(errs.Invalid, "%s is not a file that it wrote to this table", stat.Path)
		} else if err != nil {
			return err
		}
		out.Add(stat)
	}
	return nil
}
