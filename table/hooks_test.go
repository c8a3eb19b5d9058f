package table_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

func TestHooksTellOfWritesServicesAndProgress(t *testing.T) {
	var told []string
	tell := func(format string, args ...any) { told = append(told, fmt.Sprintf(format, args...)) }
	expectTold := func(want ...string) {
		t.Helper()
		if !slices.Equal(told, want) {
			t.Errorf("the hooks were told\n%q, not\n%q", told, want)
		}
		told = nil
	}
	c := morConfig(table.Compaction{Commits: 2})
	c.Files.SmallSize = -1
	tbl := create(t, inMemory(), c, table.WithHooks(table.Hooks{
		Commit:  func(e table.CommitEvent) { tell("%s +%d ~%d in %d files", e.Operation, e.Inserts, e.Updates, e.Files) },
		Failure: func(e table.FailureEvent) { tell("%s invalid=%v", e.Operation, errors.Is(e.Err, table.ErrInvalid)) },
		Service: func(e table.ServiceEvent) { tell("%s of %d slices, failed=%v", e.Service, e.Slices, e.Err != nil) },
	}), table.WithHooks(table.Hooks{
		Progress: func(e table.ProgressEvent) { tell("%s %d/%d", e.Phase, e.Done, e.Total) },
	}))
	upsert(t, tbl, order{1, "new", 1, "a"}, order{2, "new", 1, "b"})
	expectTold("ingesting 0/0", "ingesting 2/0", "UPSERT +2 ~0 in 2 files")
	upsert(t, tbl, order{1, "paid", 2, "a"}, order{2, "paid", 2, "b"}, order{3, "new", 1, "b"})
	expectTold("ingesting 0/0", "ingesting 3/0", "UPSERT +1 ~2 in 3 files", "compacting 0/2", "compacting 1/2", "compacting 2/2", "compaction of 2 slices, failed=false")

	must(tbl.Cluster(t.Context(), table.DryRun()))
	must(tbl.Cluster(t.Context()))
	expectTold("clustering 0/2", "clustering 2/2", "clustering of 2 slices, failed=false")
	refused(t, failure(tbl.Restore(t.Context(), "20240131150405000")), table.ErrNotFound)
	refused(t, failure(tbl.Insert(t.Context(), table.Maps(nil), table.SortBy("nothing"))), table.ErrInvalid)
	expectTold("restore of 0 slices, failed=true", "INSERT invalid=true")
	must(tbl.Verify(t.Context()))
	expectTold("verifying 0/2", "verifying 1/2", "verifying 2/2")

	sink := newSink[order](t, tbl, table.SinkOptions{})
	check(t, sink.Upsert(t.Context(), "1", order{4, "new", 1, "c"}))
	check(t, sink.Close(t.Context()))
	if !slices.Contains(told, "UPSERT +1 ~0 in 1 files") {
		t.Errorf("a sink's commit is not among %q", told)
	}
}

func TestACommitsCostCountsItsAttemptsAndTurnsAtTheLock(t *testing.T) {
	loc := inMemory()
	upsert(t, create(t, loc, ordersConfig()), order{1, "new", 1, "a"})
	var costs []table.Cost
	overtake(t, loc, func(slow *table.Table) { upsert(t, slow, order{1, "slow", 3, "a"}) }, func(fast *table.Table) { upsert(t, fast, order{1, "fast", 2, "a"}) },
		table.WithHooks(table.Hooks{Commit: func(e table.CommitEvent) { costs = append(costs, e.Cost) }}))
	if len(costs) != 2 {
		t.Fatalf("the commits cost %+v", costs)
	}
	for i, c := range costs {
		if c.Attempts != i+1 || c.LockWait <= 0 || c.LockHeld <= 0 || c.LockWait+c.LockHeld > c.Duration {
			t.Errorf("commit %d cost %+v", i, c)
		}
	}
}

func TestHooksTellOfARollback(t *testing.T) {
	loc := inMemory()
	create(t, loc, ordersConfig())
	var undone []table.RollbackEvent
	later := reopen(t, loc, table.WithClock(func() time.Time { return time.Now().Add(time.Hour) }),
		table.WithHooks(table.Hooks{Rollback: func(e table.RollbackEvent) { undone = append(undone, e) }}))
	finish := pausing(t, loc, closesBaseFile, func(slow *table.Table) { _ = bulkInsert(t, slow, order{1, "slow", 1, "a"}) })
	stalled := must(later.Timeline(t.Context())).Instants()[0]
	upsert(t, later, order{2, "new", 1, "b"})
	finish()
	if want := (table.RollbackEvent{Instant: stalled.Time, Action: timeline.Commit, Files: 1}); len(undone) != 1 || undone[0] != want {
		t.Errorf("got %+v, want %+v", undone, want)
	}
}
