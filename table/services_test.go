package table_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/reader"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

func morConfig(compaction table.Compaction) table.Config {
	return table.Config{Schema: table.SchemaOf[order](), Type: table.MergeOnRead, Compaction: compaction}
}

func TestCompactionTriggers(t *testing.T) {
	for name, c := range map[string]struct {
		trigger table.Compaction
		want    []int // the commits, a minute apart, after which it runs
	}{
		"default":         {table.Compaction{}, []int{5, 10}},
		"commits":         {table.Compaction{Commits: 3}, []int{3, 6, 9, 12}},
		"elapsed":         {table.Compaction{Elapsed: 210 * time.Second}, []int{5, 9}},
		"either":          {table.Compaction{Commits: 3, Elapsed: time.Hour}, []int{3, 6, 9, 12}},
		"both":            {table.Compaction{Commits: 2, Elapsed: 210 * time.Second, Both: true}, []int{5, 9}},
		"both, one never": {table.Compaction{Commits: 2, Elapsed: time.Hour, Both: true}, nil},
		"manual":          {table.Compaction{Mode: table.Manual}, nil},
	} {
		clock := newClock()
		tbl := create(t, inMemory(), morConfig(c.trigger), table.WithClock(clock.now))
		var got []int
		for commit := 1; commit <= 12; commit++ {
			if upsert(t, tbl, orders(0, 4, "", int64(commit))...); len(instants(t, tbl, timeline.Compaction)) > len(got) {
				got = append(got, commit)
			}
			clock.advance(time.Minute)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: ran after commits %v, want %v", name, got, c.want)
		}
	}
}

func TestCompactionInStepsAndByPartition(t *testing.T) {
	for _, version := range []int{6, 8} {
		c := morConfig(table.Compaction{Mode: table.Manual, Tasks: 1})
		c.Version = version
		ctx, tbl := t.Context(), create(t, inMemory(), c)
		upsert(t, tbl, orders(0, 4, "a", 1)...)
		upsert(t, tbl, orders(0, 4, "b", 2)...)
		if dry := must(tbl.Compact(ctx, table.DryRun())); len(dry.Slices) != 2 || len(instants(t, tbl, timeline.Compaction)) > 0 {
			t.Fatalf("the dry run gave %+v", dry)
		}
		refused(t, failure(tbl.Compact(ctx, table.InPartitions("day-7"))), table.ErrNotFound, "day-7")
		planned := must(tbl.ScheduleCompaction(ctx, table.InPartitions("day-1"))).Instants[0]
		upsert(t, tbl, orders(0, 4, "c", 3)...)
		expect(t, tbl, orders(0, 4, "c", 3)...)
		must(tbl.ExecuteCompaction(ctx, planned.Time))
		expect(t, tbl, orders(0, 4, "c", 3)...)
		testkit.SameLines(t, linesOf(scanAll[order](t, tbl, table.ReadOptimized())),
			linesOf([]order{{0, "a", 1, "day-0"}, {1, "b", 2, "day-1"}, {2, "a", 1, "day-0"}, {3, "b", 2, "day-1"}}))
		refused(t, failure(tbl.ExecuteCompaction(ctx, planned.Time)), table.ErrNotFound)
	}
}

// gate holds up the first call that it matches until it is opened.
type gate struct {
	matches         func(testkit.Call) bool
	reached, opened chan struct{}
	once            sync.Once
}

func newGate(matches func(testkit.Call) bool) *gate {
	return &gate{matches: matches, reached: make(chan struct{}), opened: make(chan struct{})}
}

func (g *gate) around(call testkit.Call, run func() error) error {
	held := false
	if g.matches(call) {
		g.once.Do(func() { held = true })
	}
	if held {
		close(g.reached)
		<-g.opened
	}
	return run()
}

func closesBaseFile(call testkit.Call) bool {
	return call.Op == "close" && strings.HasSuffix(call.Key, ".parquet")
}

func TestBackgroundCompactionDoesNotBlockWrites(t *testing.T) {
	loc, gate := inMemory(), newGate(closesBaseFile)
	upsert(t, create(t, loc, morConfig(table.Compaction{Mode: table.Background, Commits: 2})), orders(0, 4, "a", 1)...)
	tbl := must(table.Open(t.Context(), testkit.Intercept(loc, gate.around), table.WithLogger(failOnErrors(t))))
	upsert(t, tbl, orders(0, 4, "b", 2)...)
	<-gate.reached
	upsert(t, tbl, orders(0, 4, "c", 3)...)
	expect(t, tbl, orders(0, 4, "c", 3)...)
	close(gate.opened)
	check(t, tbl.Close(t.Context()))
	if done := instants(t, tbl, timeline.Compaction); len(done) == 0 || !done[0].IsCompleted() {
		t.Fatalf("after Close the compactions are %v", done)
	}
	expect(t, tbl, orders(0, 4, "c", 3)...)
}

func TestAFailedServiceDoesNotFailTheWrite(t *testing.T) {
	loc, broken := inMemory(), true
	upsert(t, create(t, loc, morConfig(table.Compaction{Commits: 2})), orders(0, 4, "a", 1)...)
	tbl := must(table.Open(t.Context(), testkit.Intercept(loc, func(call testkit.Call, run func() error) error {
		if broken && closesBaseFile(call) {
			return errors.New("disk full")
		}
		return run()
	})))
	upsert(t, tbl, orders(0, 4, "b", 2)...)
	broken = false
	upsert(t, tbl, orders(0, 4, "c", 3)...)
	testkit.SameLines(t, linesOf(scanAll[order](t, tbl, table.ReadOptimized())), linesOf(orders(0, 4, "b", 2)))
	expect(t, tbl, orders(0, 4, "c", 3)...)
}

func TestClusteringMergesAndSorts(t *testing.T) {
	ctx, tbl := t.Context(), create(t, inMemory(), ordersConfig())
	for i := 7; i >= 0; i-- {
		if files := len(plan(t, tbl)); files != 2*(7-i) {
			t.Fatalf("there are %d files before it is due", files)
		}
		must(tbl.BulkInsert(ctx, table.Structs(orders(10*i, 10*i+10, "new", 1))))
	}
	if len(plan(t, tbl)) != 2 || len(must(tbl.Cluster(ctx)).Instants) > 0 {
		t.Fatalf("the files are %v", plan(t, tbl))
	}
	must(tbl.Cluster(ctx, table.ClusterBy("id"), table.InPartitions("day-1")))
	for _, slice := range plan(t, tbl) {
		sorted := slices.IsSortedFunc(scanAll[order](t, tbl, reader.Only(slice)), func(a, b order) int { return int(a.ID - b.ID) })
		if sorted != (slice.Partition == "day-1") {
			t.Errorf("%s: sorted is %v", slice.Partition, sorted)
		}
	}
	upsert(t, tbl, orders(0, 80, "paid", 2)...)
	expect(t, tbl, orders(0, 80, "paid", 2)...)
}

func TestAWriteWinsOverARunningClustering(t *testing.T) {
	ctx, loc, gate := t.Context(), inMemory(), newGate(closesBaseFile)
	tbl := create(t, loc, ordersConfig())
	must(tbl.BulkInsert(ctx, table.Structs(orders(0, 4, "new", 1))))
	must(tbl.BulkInsert(ctx, table.Structs(orders(4, 8, "new", 1))))
	clustered := make(chan error)
	go func() { clustered <- failure(must(table.Open(ctx, testkit.Intercept(loc, gate.around))).Cluster(ctx)) }()
	<-gate.reached
	upsert(t, tbl, orders(0, 8, "paid", 2)...)
	close(gate.opened)
	refused(t, <-clustered, table.ErrConflict)
	if expect(t, tbl, orders(0, 8, "paid", 2)...); len(dataFiles(t, loc)) != 8 {
		t.Errorf("the clustering left files: %v", dataFiles(t, loc))
	}
}

func TestRetention(t *testing.T) {
	for name, c := range map[string]struct {
		retention table.Retention
		apart     time.Duration
		readable  int // of the last commits
	}{
		"default, by commits": {table.Retention{}, time.Hour, 11},
		"default, by age":     {table.Retention{}, 25 * time.Second, 37},
		"commits":             {table.Retention{Commits: 3}, time.Second, 4},
		"hours":               {table.Retention{Age: 4 * time.Hour}, 61 * time.Minute, 5},
		"versions":            {table.Retention{FileVersions: 2}, time.Second, 2},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, loc, clock := t.Context(), inMemory(), newClock()
			tbl := create(t, loc, table.Config{Schema: table.SchemaOf[order](), Retention: c.retention}, table.WithClock(clock.now), table.WithLogger(failOnErrors(t)))
			var commits []*table.Commit
			var first *table.Snapshot
			for ts := range int64(60) {
				clock.advance(c.apart + time.Millisecond)
				if commits = append(commits, upsert(t, tbl, orders(0, 2, "", ts)...)); ts == 0 {
					first = must(tbl.Snapshot(ctx))
				}
			}
			if files := len(dataFiles(t, loc)); files > 2*(c.readable+5) {
				t.Errorf("left to itself it keeps %d files", files)
			}
			must(tbl.Clean(ctx))
			if files, active := len(dataFiles(t, loc)), len(must(tbl.Timeline(ctx)).Commits()); files != 2*c.readable || active > 30 {
				t.Errorf("there are %d files and %d active commits", files, active)
			}
			refused(t, failure(collect(table.Scan[order](ctx, first))), table.ErrHistoryCleaned)
			for i, commit := range commits {
				rows, err := collect(table.Scan[order](ctx, must(tbl.AsOf(ctx, commit.Time))))
				// The oldest version that is kept serves the start of the retention, not its own commit.
				if age := len(commits) - i; age < c.readable || age == c.readable && err == nil {
					testkit.SameLines(t, linesOf(must(rows, err)), linesOf(orders(0, 2, "", int64(i))))
				} else if refused(t, err, table.ErrHistoryCleaned); len(rows) > 0 {
					t.Error("rows came before the error")
				}
			}
		})
	}
}

func TestArchivedCommitsKeepTheirMetadata(t *testing.T) {
	ctx, loc := t.Context(), inMemory()
	tbl := create(t, loc, table.Config{Schema: table.SchemaOf[order](), Retention: table.Retention{Commits: 1, ActiveCommits: 2}, Compaction: table.Compaction{Commits: 1}}, table.WithLogger(failOnErrors(t)))
	var want []timeline.Instant
	for i := range 50 { // enough for history files to be merged
		want = append(want, upsert(t, tbl, orders(0, 1+i, "", 1)...).Instant)
	}
	listed := must(must(table.Open(ctx, loc)).Timeline(ctx))
	archived := slices.DeleteFunc(must(listed.History(ctx, "")), func(i timeline.Instant) bool { return i.Action == timeline.Clean })
	if got := append(archived, listed.Commits()...); !slices.Equal(got, want) || len(listed.Commits()) > 3 {
		t.Fatalf("got %v", got)
	}
	for i, commit := range archived {
		if totals := must(listed.Metadata(ctx, commit)).Totals(); totals.Inserts != 1 || totals.Updates != int64(i) {
			t.Fatalf("commit %d has %+v", i, totals)
		}
	}
}

func TestReplacedRowsStayGoneWhenTheReplaceIsArchived(t *testing.T) {
	ctx, loc, clock := t.Context(), inMemory(), newClock()
	tbl := create(t, loc, ordersConfig(), table.WithClock(clock.now), table.WithLogger(failOnErrors(t)))
	first := upsert(t, tbl, orders(0, 4, "old", 1)...)
	stale := must(table.Open(ctx, loc))
	must(tbl.DeletePartitions(ctx, []string{"day-0"}))
	refused(t, failure(tbl.DeletePartitions(ctx, []string{"day-0"})), table.ErrNotFound, "day-0")
	expect(t, stale, order{1, "old", 1, "day-1"}, order{3, "old", 1, "day-1"})
	for range 40 {
		upsert(t, tbl, order{1, "new", 2, "day-1"})
	}
	if len(instants(t, tbl, timeline.ReplaceCommit)) > 0 {
		t.Fatal("the replacecommit holds archival up")
	}
	for _, handle := range []*table.Table{tbl, stale, must(table.Open(ctx, loc))} {
		expect(t, handle, order{1, "new", 2, "day-1"}, order{3, "old", 1, "day-1"})
	}
	testkit.SameLines(t, linesOf(must(collect(table.Scan[order](ctx, must(tbl.AsOf(ctx, first.Time)))))), linesOf(orders(0, 4, "old", 1)))
	clock.advance(time.Hour)
	must(tbl.Clean(ctx))
	must(tbl.Clean(ctx))
	if files := dataFiles(t, loc); len(files) != 11 {
		t.Errorf("after the retention there are %v", files)
	}
}

func TestSavepointAndRestore(t *testing.T) {
	for _, version := range []int{6, 8} {
		c := morConfig(table.Compaction{Commits: 3})
		c.Version, c.Retention = version, table.Retention{Commits: 1}
		ctx, loc := t.Context(), inMemory()
		tbl := create(t, loc, c, table.WithLogger(failOnErrors(t)))
		upsert(t, tbl, orders(0, 4, "a", 1)...)
		saved := upsert(t, tbl, orders(0, 4, "saved", 2)...)
		refused(t, failure(tbl.Restore(ctx, saved.Time)), table.ErrNotFound, "savepoint")
		protected := must(tbl.Savepoint(ctx, "", "before the migration")).Files
		for ts := range int64(35) {
			upsert(t, tbl, orders(0, 6, "later", 3+ts)...)
		}
		later := must(tbl.Savepoint(ctx, "", "")).Instants[0]
		undone := must(tbl.Snapshot(ctx))
		refused(t, failure(tbl.Restore(ctx, saved.Time)), table.ErrInvalid, later.Time)
		must(tbl.DeleteSavepoint(ctx, later.Time))
		dry := must(tbl.Restore(ctx, saved.Time, table.DryRun()))
		expect(t, tbl, orders(0, 6, "later", 37)...)
		if done := must(tbl.Restore(ctx, saved.Time)); len(dry.Removed) < 35 || !slices.Equal(dry.Removed, done.Removed) || len(dataFiles(t, loc)) != len(protected) {
			t.Errorf("it undid %d instants, and left %v", len(done.Removed), dataFiles(t, loc))
		}
		expect(t, tbl, orders(0, 4, "saved", 2)...)
		refused(t, failure(collect(undone.Maps(ctx))), table.ErrHistoryCleaned, "restore")
		upsert(t, tbl, orders(0, 5, "again", 3)...)
		expect(t, must(table.Open(ctx, loc)), orders(0, 5, "again", 3)...)
	}
}

func TestPurgeErasesADeletedKeyFromEveryFile(t *testing.T) {
	for _, kind := range []config.TableType{table.CopyOnWrite, table.MergeOnRead} {
		ctx, loc, rows := t.Context(), inMemory(), secretRows()
		tbl := create(t, loc, table.Config{Schema: table.SchemaOf[secretRow](), Type: kind, Files: table.Files{Codec: "uncompressed"}})
		must(tbl.BulkInsert(ctx, table.Structs(rows[:100])))
		must(tbl.BulkInsert(ctx, table.Structs(rows[100:])))
		must(tbl.Cluster(ctx))
		for range 35 { // until the clustering is archived
			upsert(t, tbl, rows[:2]...)
		}
		savepoint := must(tbl.Savepoint(ctx, "", "")).Instants[0]
		must(tbl.Delete(ctx, table.Structs(rows[:1])))
		refused(t, failure(tbl.Purge(ctx)), table.ErrInvalid, savepoint.Time)
		if must(tbl.DeleteSavepoint(ctx, savepoint.Time)); len(holdingSecret(t, loc)) < 30 {
			t.Fatal("the search does not find the value in the history")
		}
		must(tbl.Purge(ctx))
		if expect(t, tbl, rows[1:]...); len(holdingSecret(t, loc)) > 0 {
			t.Errorf("%s: the value is still in %v", kind, holdingSecret(t, loc))
		}
	}
}

func TestChangingTheTypeKeepsTheHistory(t *testing.T) {
	ctx, tbl := t.Context(), create(t, inMemory(), ordersConfig())
	var commits []*table.Commit
	for i, kind := range []config.TableType{table.CopyOnWrite, table.MergeOnRead, table.CopyOnWrite} {
		check(t, tbl.Configure(ctx, func(c *table.Config) { c.Type = kind }))
		commits = append(commits, upsert(t, tbl, orders(0, 4, "", int64(i))...))
		if logged := len(plan(t, tbl)[0].Logs) > 0; logged != (kind == table.MergeOnRead) {
			t.Errorf("as %s the slices are %v", kind, plan(t, tbl))
		}
	}
	for i, commit := range commits {
		testkit.SameLines(t, linesOf(must(collect(table.Scan[order](ctx, must(tbl.AsOf(ctx, commit.Time)))))), linesOf(orders(0, 4, "", int64(i))))
	}
}

func TestCloseStopsABackgroundService(t *testing.T) {
	loc, gate := inMemory(), newGate(closesBaseFile)
	upsert(t, create(t, loc, morConfig(table.Compaction{Mode: table.Background, Commits: 2})), orders(0, 4, "a", 1)...)
	tbl := must(table.Open(t.Context(), testkit.Intercept(loc, gate.around)))
	upsert(t, tbl, orders(0, 4, "b", 2)...)
	<-gate.reached
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	close(gate.opened)
	if err := tbl.Close(ctx); err != nil {
		refused(t, err, context.Canceled)
	}
	next := must(table.Open(t.Context(), loc))
	must(next.Compact(t.Context()))
	testkit.SameLines(t, linesOf(scanAll[order](t, next, table.ReadOptimized())), linesOf(orders(0, 4, "b", 2)))
}
