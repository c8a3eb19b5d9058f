package table_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

// enoughToArchive is a number of commits after which the default retention has archived the one before them.
const enoughToArchive = 35

func reopen(t *testing.T, loc storage.Location, opts ...table.Option) *table.Table {
	t.Helper()
	return must(table.Open(t.Context(), loc, opts...))
}

func TestASlowCommitKeepsItsNewColumn(t *testing.T) {
	type noted struct {
		order
		Note *string `hudi:"note"`
	}
	for version, overtakers := range map[int]int64{6: 1, 8: enoughToArchive} {
		loc := inMemory()
		create(t, loc, table.Config{Schema: table.SchemaOf[order](), Version: version})
		upsert(t, reopen(t, loc), order{1, "", 1, "a"})
		overtake(t, loc, func(slow *table.Table) { upsert(t, slow, noted{order{1, "", 2, "a"}, new("kept")}) }, func(fast *table.Table) {
			for ts := range overtakers {
				upsert(t, fast, order{2, "", ts, "b"})
			}
		})
		if rows := fmt.Sprint(testkit.JSONRows(t, must(reopen(t, loc).Snapshot(t.Context())))); !strings.Contains(rows, "kept") {
			t.Errorf("version %d lost the column: %s", version, rows)
		}
	}
}

func TestThePositionCoversASlowCommit(t *testing.T) {
	loc := inMemory()
	orders := create(t, loc, ordersConfig())
	upsert(t, orders, order{0, "first", 1, "c"})
	overtake(t, loc, func(slow *table.Table) { upsert(t, slow, order{1, "slow", 1, "a"}) }, func(fast *table.Table) {
		for ts := range int64(enoughToArchive) {
			upsert(t, fast, order{2, "fast", ts, "b"})
		}
	})
	since := must(orders.Incremental(t.Context(), table.Range{Since: must(orders.Snapshot(t.Context())).Position()}))
	if rows := must(collect(table.Scan[order](t.Context(), since))); len(rows) > 0 {
		t.Errorf("read again: %v", rows)
	}
}

func TestThePositionOfAnEarlierSnapshotSkipsNoCommit(t *testing.T) {
	loc := inMemory()
	orders := create(t, loc, ordersConfig())
	var instant string
	overtake(t, loc, func(slow *table.Table) { instant = upsert(t, slow, order{1, "slow", 1, "a"}).Time },
		func(fast *table.Table) { upsert(t, fast, order{2, "fast", 1, "b"}) })
	rest := must(orders.Incremental(t.Context(), table.Range{Since: must(orders.AsOf(t.Context(), instant)).Position()}))
	if _, err := table.Get[order](t.Context(), rest, 2); err != nil {
		t.Errorf("the row that the snapshot lacked: %v", err)
	}
}

// pausing runs a writer until it has made a call that matches, and returns the function that lets it finish.
func pausing(t *testing.T, loc storage.Location, matches func(testkit.Call) bool, run func(*table.Table), opts ...table.Option) (finish func()) {
	g := newGate(matches)
	var running sync.WaitGroup
	running.Go(func() {
		run(reopen(t, testkit.Intercept(loc, func(c testkit.Call, do func() error) error {
			err := do()
			_ = g.around(c, func() error { return nil })
			return err
		}), opts...))
	})
	<-g.reached
	return func() { close(g.opened); running.Wait() }
}

// outliveRollback holds a writer before its first data file while undo rolls it back. The
// writer then dies at the first chance that it has to clean up, leaving whatever it wrote.
func outliveRollback(t *testing.T, loc storage.Location, run func(*table.Table) error, undo func()) {
	var dead sync.Map
	mortal := testkit.Intercept(loc, func(c testkit.Call, do func() error) error {
		if _, isDead := dead.Load(true); isDead || c.Op == "delete" && strings.HasSuffix(c.Key, ".parquet") {
			dead.Store(true, nil)
			return errors.New("the process has died")
		}
		return do()
	})
	finish := pausing(t, mortal, func(c testkit.Call) bool { return c.Op == "put" && strings.Contains(c.Key, ".marker.") }, func(writer *table.Table) {
		if run(writer) == nil {
			t.Error("the writer was not stopped")
		}
	})
	undo()
	finish()
}

func bulkInsert(t *testing.T, into *table.Table, rows ...order) error {
	_, err := into.BulkInsert(t.Context(), table.Structs(rows))
	return err
}

func TestAWriterThatWasRolledBackLeavesNoRows(t *testing.T) {
	uncommitted := func(writer *table.Table) error { return bulkInsert(t, writer, order{7, "uncommitted", 1, "a"}) }
	t.Run("a clustering that yielded", func(t *testing.T) {
		loc := inMemory()
		orders := create(t, loc, ordersConfig())
		if err := errors.Join(bulkInsert(t, orders, order{1, "", 1, "a"}), bulkInsert(t, orders, order{2, "", 1, "a"})); err != nil {
			t.Fatal(err)
		}
		outliveRollback(t, loc, func(writer *table.Table) error { _, err := writer.Cluster(t.Context()); return err }, func() {
			for range enoughToArchive {
				upsert(t, orders, order{1, "new", 2, "a"})
			}
		})
		expect(t, reopen(t, loc), order{1, "new", 2, "a"}, order{2, "", 1, "a"})
	})
	t.Run("by a restore", func(t *testing.T) {
		loc := inMemory()
		orders := create(t, loc, ordersConfig())
		saved := upsert(t, orders, order{1, "", 1, "a"}).Time
		must(orders.Savepoint(t.Context(), saved, ""))
		outliveRollback(t, loc, uncommitted, func() {
			must(orders.Restore(t.Context(), saved))
			upsert(t, orders, order{2, "", 1, "b"})
		})
		expect(t, reopen(t, loc), order{1, "", 1, "a"}, order{2, "", 1, "b"})
	})
	t.Run("the table's first", func(t *testing.T) {
		loc := inMemory()
		create(t, loc, ordersConfig())
		outliveRollback(t, loc, uncommitted, func() {
			upsert(t, reopen(t, loc, table.WithClock(func() time.Time { return time.Now().Add(3 * time.Minute) })), order{2, "", 1, "b"})
		})
		expect(t, reopen(t, loc), order{2, "", 1, "b"})
	})
}

func TestASnapshotThatARestoreUndidFails(t *testing.T) {
	loc := inMemory()
	orders := create(t, loc, ordersConfig())
	saved := upsert(t, orders, order{1, "old", 1, "a"}).Time
	must(orders.Savepoint(t.Context(), saved, ""))
	upsert(t, orders, order{1, "new", 2, "a"})
	undone := must(reopen(t, loc).Snapshot(t.Context()))
	must(orders.Restore(t.Context(), saved))
	upsert(t, orders, order{2, "", 1, "b"})
	if rows, err := collect(table.Scan[order](t.Context(), undone)); !errors.Is(err, table.ErrHistoryCleaned) {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestVersion6OutlivesALogWhoseWriterGaveUp(t *testing.T) {
	for name, meanwhile := range map[string]func(*table.Table){
		"listed by a write": func(other *table.Table) { upsert(t, other, order{2, "logged", 2, "a"}) },
		"listed for a plan": func(other *table.Table) { must(other.ScheduleCompaction(t.Context())) },
	} {
		t.Run(name, func(t *testing.T) {
			loc := inMemory()
			orders := create(t, loc, table.Config{Schema: table.SchemaOf[order](), Type: table.MergeOnRead, Version: 6})
			upsert(t, orders, order{1, "", 1, "a"}, order{2, "", 1, "a"})
			upsert(t, orders, order{2, "logged", 2, "a"})
			finish := pausing(t, loc, func(c testkit.Call) bool { return c.Op == "close" }, func(slow *table.Table) { upsert(t, slow, order{1, "slow", 3, "a"}) })
			other := reopen(t, loc)
			meanwhile(other)
			finish()
			expect(t, other, order{1, "slow", 3, "a"}, order{2, "logged", 2, "a"})
			must(other.Compact(t.Context()))
			expect(t, other, order{1, "slow", 3, "a"}, order{2, "logged", 2, "a"})
		})
	}
}

// Hudi 1.x takes the stamp as the completion time, and drops the logs of a slice that completed before it began.
func TestVersion6SlicesAreNotStampedBeforeTheirInstants(t *testing.T) {
	dir := t.TempDir()
	orders := create(t, storage.Dir(dir), table.Config{Schema: table.SchemaOf[order](), Type: table.MergeOnRead, Version: 6})
	for id := range int64(60) {
		instant := upsert(t, orders, order{id, "", 1, fmt.Sprint(id)}).Time
		stamp := must(os.Stat(filepath.Join(dir, ".hoodie", instant+".deltacommit"))).ModTime()
		if stamp := timeline.FormatTime(stamp.UTC()); stamp <= instant {
			t.Fatalf("%s is stamped %s", instant, stamp)
		}
	}
}

// otherProcess keeps a writer from queueing behind this process's own, so that only the lease stands between them.
type otherProcess struct {
	storage.Driver
	identity *int
}

func (p otherProcess) Traits() storage.Traits {
	traits := p.Driver.Traits()
	traits.Identity = p.identity
	return traits
}

func fromOtherProcess(loc storage.Location) storage.Location {
	loc.Driver = otherProcess{loc.Driver, new(int)}
	return loc
}

const pastTheLease = 31 * time.Second

func TestAWriterThatLostTheLockRollsNothingBack(t *testing.T) {
	loc, clock := inMemory(), newClock()
	at := table.WithClock(clock.now)
	orders := create(t, loc, ordersConfig(), at)
	if err := errors.Join(bulkInsert(t, orders, order{1, "", 1, "a"}), bulkInsert(t, orders, order{2, "", 1, "a"})); err != nil {
		t.Fatal(err)
	}
	finishClustering := pausing(t, fromOtherProcess(loc), closesBaseFile, func(c *table.Table) { must(c.Cluster(t.Context())) }, at)
	startsRollback := func(c testkit.Call) bool { return c.Op == "list" && strings.HasPrefix(c.Key, ".hoodie/.temp/") }
	finishWrite := pausing(t, fromOtherProcess(loc), startsRollback, func(w *table.Table) { upsert(t, w, order{1, "new", 2, "a"}) }, at)
	clock.advance(pastTheLease)
	finishClustering()
	finishWrite()
	expect(t, reopen(t, loc), order{1, "new", 2, "a"}, order{2, "", 1, "a"})
}

func TestAPlannerThatLostTheLockHidesNoCommit(t *testing.T) {
	loc, clock := inMemory(), newClock()
	at := table.WithClock(clock.now)
	orders := create(t, loc, table.Config{Schema: table.SchemaOf[order](), Type: table.MergeOnRead}, at)
	upsert(t, orders, order{1, "", 1, "a"}, order{2, "", 1, "a"})
	upsert(t, orders, order{2, "logged", 2, "a"})
	locked := false
	finish := pausing(t, fromOtherProcess(loc), func(c testkit.Call) bool {
		if c.Op == "put" && strings.Contains(c.Key, ".locks") {
			locked = true
		}
		return c.Op == "list" && strings.HasSuffix(c.Key, "timeline") && locked
	}, func(planner *table.Table) {
		if _, err := planner.Compact(t.Context()); !errors.Is(err, table.ErrConflict) {
			t.Errorf("compacting: %v", err)
		}
	}, at)
	clock.advance(pastTheLease)
	upsert(t, orders, order{1, "acknowledged", 3, "a"})
	clock.advance(time.Second)
	finish()
	expect(t, reopen(t, loc), order{1, "acknowledged", 3, "a"}, order{2, "logged", 2, "a"})
}

// While the timeline is ahead of their clocks, all writers choose the same next instant.
func TestAStalledWriterDoesNotTakeItsSuccessorsInstant(t *testing.T) {
	loc, clock := inMemory(), newClock()
	at := table.WithClock(clock.now)
	tbl := create(t, loc, ordersConfig(), at)
	upsert(t, reopen(t, loc, table.WithClock(func() time.Time { return clock.now().Add(time.Minute) })), order{0, "", 1, "a"})
	var dead atomic.Bool
	mortal := testkit.Intercept(loc, func(c testkit.Call, run func() error) error {
		if dead.Load() {
			return errInjected
		}
		defer dead.Store(closesBaseFile(c))
		return run()
	})
	finish := pausing(t, fromOtherProcess(mortal), func(c testkit.Call) bool { return c.Op == "put" && strings.Contains(c.Key, "heartbeat") },
		func(slow *table.Table) { refused(t, bulkInsert(t, slow, order{1, "uncommitted", 1, "a"}), errInjected) }, at)
	clock.advance(pastTheLease)
	upsert(t, tbl, order{2, "acknowledged", 1, "a"})
	finish()
	clock.advance(time.Hour)
	upsert[order](t, tbl)
	expect(t, reopen(t, loc), order{0, "", 1, "a"}, order{2, "acknowledged", 1, "a"})
}
