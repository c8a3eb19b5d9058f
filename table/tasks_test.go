package table_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

func throughJSON[T any](value T) (out T) {
	return must(out, json.Unmarshal(must(json.Marshal(value)), &out))
}

type distributed func(context.Context, ...table.ServiceOption) (table.Result, error)

// eachDistributed gives a test a service with two tasks to do, and the rows that must come through it.
func eachDistributed(t *testing.T, test func(t *testing.T, loc storage.Location, serve distributed)) {
	for _, version := range []int{6, 8} {
		for _, name := range []string{"compact", "cluster"} {
			t.Run(fmt.Sprint(name, version), func(t *testing.T) {
				loc, c := inMemory(), indexedConfig(version)
				c.Type, c.Compaction.Mode, c.Clustering.Mode = table.MergeOnRead, table.Manual, table.Manual
				tbl := create(t, loc, c)
				want := []order{{1, "paid", 2, "a"}, {2, "paid", 2, "b"}, {3, "new", 1, "a"}, {4, "new", 1, "b"}}
				must(tbl.BulkInsert(t.Context(), table.Structs([]order{{1, "new", 1, "a"}, {2, "new", 1, "b"}})))
				upsert(t, tbl, want[:2]...)
				must(tbl.BulkInsert(t.Context(), table.Structs(want[2:])))
				test(t, loc, map[string]distributed{"compact": tbl.Compact, "cluster": tbl.Cluster}[name])
				expect(t, tbl, want...)
				testkit.SameLines(t, linesOf(scanAll[order](t, tbl, table.ReadOptimized())), linesOf(want))
				if files := dataFiles(t, loc); len(files) != 8 {
					t.Errorf("the files are %v", files)
				}
			})
		}
	}
}

func runElsewhere(t *testing.T, loc storage.Location) func(context.Context, table.Task) (table.TaskResult, error) {
	return func(ctx context.Context, task table.Task) (table.TaskResult, error) {
		result, err := must(table.Open(t.Context(), loc)).RunTask(ctx, throughJSON(task))
		return throughJSON(result), err
	}
}

func TestTasksThatAreRunTwiceOrLateCountOnce(t *testing.T) {
	eachDistributed(t, func(t *testing.T, loc storage.Location, serve distributed) {
		var late sync.WaitGroup
		var last table.Task
		committed := make(chan struct{})
		must(serve(t.Context(), table.Distribute(1, func(ctx context.Context, task table.Task) (table.TaskResult, error) {
			last = task
			must(runElsewhere(t, loc)(ctx, task))
			stalled := make(chan struct{})
			late.Go(func() {
				_, err := runElsewhere(t, testkit.Intercept(loc, func(call testkit.Call, run func() error) error {
					if call.Op == "close" {
						close(stalled)
						<-committed
					}
					return run()
				}))(t.Context(), task)
				if !errors.Is(err, table.ErrConflict) {
					t.Errorf("a task that stalled gave %v", err)
				}
			})
			<-stalled
			return runElsewhere(t, loc)(ctx, task)
		})))
		close(committed)
		late.Wait()
		refused(t, failure(runElsewhere(t, loc)(t.Context(), last)), table.ErrConflict, last.Instant)
	})
}

func TestAServiceWhoseTasksGoWrongCommitsNothing(t *testing.T) {
	eachDistributed(t, func(t *testing.T, loc storage.Location, serve distributed) {
		for words, spoil := range map[string]func(*table.Task, *table.TaskResult){
			"this task's result": func(_ *table.Task, r *table.TaskResult) { r.Files[0].Size++ },
			"result, whole":      func(_ *table.Task, r *table.TaskResult) { r.Files = nil },
			"not part of the plan": func(task *table.Task, _ *table.TaskResult) {
				task.Slices[0].Base.Name = "../" + task.Slices[0].Base.Name
			},
		} {
			refused(t, failure(serve(t.Context(), table.Distribute(2, func(ctx context.Context, task table.Task) (table.TaskResult, error) {
				result, err := runElsewhere(t, loc)(ctx, task)
				if err != nil {
					return result, err
				}
				spoil(&task, &result)
				_, err = runElsewhere(t, loc)(ctx, task)
				return result, err
			}))), table.ErrInvalid, words)
		}
		must(serve(t.Context(), table.Distribute(2, runElsewhere(t, loc))))
	})
}

func plainMOR(t *testing.T, loc storage.Location, opts ...table.Option) (*table.Table, []order) {
	c := ordersConfig()
	c.Type, c.Compaction.Mode, c.Clustering.Mode = table.MergeOnRead, table.Manual, table.Manual
	tbl := createFaulty(t, loc, c, opts...)
	want := []order{{1, "paid", 2, "a"}, {3, "new", 1, "a"}}
	check(t, bulkInsert(t, tbl, order{1, "new", 1, "a"}))
	upsert(t, tbl, want[0])
	check(t, bulkInsert(t, tbl, want[1]))
	return tbl, want
}

// The job runner names a job by its instant and number, so both owners get the one result.
func TestAnOwnerThatLostItsPlanLeavesTheWinnersFiles(t *testing.T) {
	loc, clock := inMemory(), newClock()
	tbl, want := plainMOR(t, loc, table.WithClock(clock.now))
	later := table.WithClock(func() time.Time { return clock.now().Add(3 * time.Minute) })
	_, err := tbl.Compact(t.Context(), table.Distribute(1, func(ctx context.Context, task table.Task) (result table.TaskResult, err error) {
		must(reopen(t, loc, later).Compact(ctx, table.Distribute(1, func(ctx context.Context, task table.Task) (table.TaskResult, error) {
			result, err = runElsewhere(t, loc)(ctx, task)
			return result, err
		})))
		must(reopen(t, loc, later).Purge(ctx)) // or any clean, later
		return result, err
	}))
	refused(t, err, table.ErrInvalid, "this task's result")
	expect(t, reopen(t, loc), want...)
}

func TestATaskKilledAfterALateUploadRepeatsNoRow(t *testing.T) {
	loc := inMemory()
	tbl, want := plainMOR(t, loc)
	var finish func()
	must(tbl.Cluster(t.Context(), table.Distribute(1, func(ctx context.Context, task table.Task) (table.TaskResult, error) {
		var dead atomic.Bool
		mortal := testkit.Intercept(loc, func(c testkit.Call, run func() error) error {
			if dead.Load() {
				return errors.New("killed")
			}
			defer dead.Store(closesBaseFile(c))
			return run()
		})
		finish = heldBefore(t, mortal, closesBaseFile, func(w *table.Table) { _, _ = w.RunTask(t.Context(), task) })
		return runElsewhere(t, loc)(ctx, task)
	})))
	finish()
	expect(t, reopen(t, loc), want...)
	must(tbl.Purge(t.Context()))
	sound(t, "after a sweep", tbl)
}

func TestATaskOfAnEarlierAttemptLeavesNoFile(t *testing.T) {
	loc := inMemory()
	tbl, _ := plainMOR(t, loc)
	var finish func()
	_, err := tbl.Compact(t.Context(), table.Distribute(1, func(ctx context.Context, task table.Task) (table.TaskResult, error) {
		finish = heldBefore(t, loc, closesBaseFile, func(w *table.Table) { _, _ = w.RunTask(t.Context(), task) })
		return table.TaskResult{}, errInjected
	}))
	refused(t, err, errInjected)
	must(tbl.Compact(t.Context(), table.Distribute(1, func(ctx context.Context, task table.Task) (table.TaskResult, error) {
		finish()
		return runElsewhere(t, loc)(ctx, task)
	})))
	if files := dataFiles(t, loc); len(files) != 4 {
		t.Errorf("%d files, want 4", len(files))
	}
	must(tbl.Delete(t.Context(), table.Structs([]order{{1, "", 9, "a"}})))
	must(tbl.Purge(t.Context()))
	if files := dataFiles(t, loc); len(files) != 2 {
		t.Errorf("after a purge: %v", files)
	}
}
