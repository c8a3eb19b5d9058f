package table_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"testing"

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
			"result of task 7":   func(_ *table.Task, r *table.TaskResult) { r.Number = 7 },
			"not a file that it": func(_ *table.Task, r *table.TaskResult) { r.Files[0].Size++ },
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
