package table_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

// retryCounter counts the writes that a conflict made start again.
type retryCounter struct{ atomic.Int64 }

func (c *retryCounter) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "trying the write again") {
		c.Add(1)
	}
	return len(line), nil
}

func (c *retryCounter) option() table.Option {
	return table.WithLogger(slog.New(slog.NewTextHandler(c, nil)))
}

// overtake runs slow as far as its first data file, then fast, then the rest of slow. It returns how often slow had to start again.
func overtake(t *testing.T, loc storage.Location, slow, fast func(*table.Table), opts ...table.Option) int64 {
	t.Helper()
	var retries retryCounter
	var running sync.WaitGroup
	gate := newGate(func(call testkit.Call) bool { return call.Op == "close" })
	running.Go(func() {
		slow(must(table.Open(t.Context(), testkit.Intercept(loc, gate.around), append(opts, retries.option())...)))
	})
	<-gate.reached
	fast(must(table.Open(t.Context(), loc, opts...)))
	close(gate.opened)
	running.Wait()
	return retries.Load()
}

func TestOverlappingWritesRetryAndOthersDoNot(t *testing.T) {
	noFilling := table.Files{SmallSize: -1}
	start := []order{{1, "", 1, "a"}, {2, "", 1, "a"}, {3, "", 1, "b"}}
	for name, c := range map[string]struct {
		config     table.Config
		slow, fast order
		want       []order
		retries    int64
	}{
		"same file":           {table.Config{}, order{1, "slow", 2, "a"}, order{2, "fast", 2, "a"}, []order{{1, "slow", 2, "a"}, {2, "fast", 2, "a"}, start[2]}, 1},
		"other partition":     {table.Config{}, order{1, "slow", 2, "a"}, order{3, "fast", 2, "b"}, []order{{1, "slow", 2, "a"}, start[1], {3, "fast", 2, "b"}}, 0},
		"same new key":        {table.Config{Files: noFilling}, order{9, "slow", 2, "a"}, order{9, "fast", 3, "a"}, append([]order{{9, "fast", 3, "a"}}, start...), 1},
		"different new keys":  {table.Config{Files: noFilling}, order{8, "slow", 2, "a"}, order{9, "fast", 3, "a"}, append([]order{{8, "slow", 2, "a"}, {9, "fast", 3, "a"}}, start...), 0},
		"same new bucket":     {table.Config{Index: table.Index{Buckets: 1}}, order{8, "slow", 2, "c"}, order{9, "fast", 3, "c"}, append([]order{{8, "slow", 2, "c"}, {9, "fast", 3, "c"}}, start...), 1},
		"same new global key": {table.Config{Index: table.Index{Global: true}}, order{9, "slow", 4, "c"}, order{9, "fast", 3, "d"}, append([]order{{9, "slow", 4, "c"}}, start...), 1},
	} {
		for _, c.config.Type = range []config.TableType{table.CopyOnWrite, table.MergeOnRead} {
			t.Run(fmt.Sprint(name, " ", c.config.Type), func(t *testing.T) {
				loc := inMemory()
				c.config.Schema = table.SchemaOf[order]()
				tbl := create(t, loc, c.config)
				upsert(t, tbl, start...)
				consumed := 0
				retries := overtake(t, loc, func(slow *table.Table) {
					must(slow.Upsert(t.Context(), table.StructSeq(func(yield func(order, error) bool) { consumed++; yield(c.slow, nil) })))
				}, func(fast *table.Table) { upsert(t, fast, c.fast) })
				if expect(t, tbl, c.want...); retries != c.retries || consumed != 1 {
					t.Errorf("it retried %d times, and ran its input %d times", retries, consumed)
				}
			})
		}
	}
}

func TestASlowCommitIsNotSkippedByIncrementalReads(t *testing.T) {
	for _, version := range []int{6, 8} {
		loc := inMemory()
		tbl := create(t, loc, table.Config{Schema: table.SchemaOf[order](), Version: version})
		upsert(t, tbl, order{0, "first", 1, "c"})
		var position string
		overtake(t, loc, func(slow *table.Table) { upsert(t, slow, order{1, "slow", 1, "a"}) }, func(fast *table.Table) {
			upsert(t, fast, order{2, "fast", 1, "b"})
			position = must(fast.Snapshot(t.Context())).Position()
		})
		got := linesOf(must(collect(table.Scan[order](t.Context(), must(tbl.Incremental(t.Context(), table.Range{Since: position}))))))
		want := []order{{1, "slow", 1, "a"}}
		if version == 6 { // which has no completion times, and so repeats the later commit
			want = append(want, order{2, "fast", 1, "b"})
		}
		testkit.SameLines(t, got, linesOf(want))
	}
}

func TestWritesBesideCompactionAndOverwrite(t *testing.T) {
	for _, version := range []int{6, 8} {
		for name, c := range map[string]struct {
			slow, fast func(*table.Table)
			want       []order
		}{
			"a log across a compaction": {
				func(tbl *table.Table) { upsert(t, tbl, order{1, "slow", 3, "a"}) }, func(tbl *table.Table) { must(tbl.Compact(t.Context())) },
				[]order{{1, "slow", 3, "a"}, {2, "logged", 2, "a"}}},
			"a new base file across a plan": {
				func(tbl *table.Table) { upsert(t, tbl, order{3, "slow", 3, "a"}) }, func(tbl *table.Table) { must(tbl.ScheduleCompaction(t.Context())) },
				[]order{{1, "", 1, "a"}, {2, "logged", 2, "a"}, {3, "slow", 3, "a"}}},
			"an overwrite across a new file": {
				func(tbl *table.Table) {
					must(tbl.OverwriteTable(t.Context(), table.Structs([]order{{7, "only", 1, "a"}})))
				},
				func(tbl *table.Table) { must(tbl.BulkInsert(t.Context(), table.Structs([]order{{8, "", 1, "z"}}))) }, []order{{7, "only", 1, "a"}}},
		} {
			t.Run(fmt.Sprint(name, " ", version), func(t *testing.T) {
				loc := inMemory()
				tbl := create(t, loc, table.Config{Schema: table.SchemaOf[order](), Type: table.MergeOnRead, Version: version, Compaction: table.Compaction{Mode: table.Manual}})
				upsert(t, tbl, order{1, "", 1, "a"}, order{2, "", 1, "a"})
				upsert(t, tbl, order{2, "logged", 2, "a"})
				overtake(t, loc, c.slow, c.fast)
				expect(t, tbl, c.want...)
				must(tbl.Compact(t.Context()))
				expect(t, tbl, c.want...)
			})
		}
	}
}

func TestAStalledWriterIsRolledBackAndALiveOneIsNot(t *testing.T) {
	for stall, rollbacks := range map[time.Duration]int{time.Minute: 0, 3 * time.Minute: 1} {
		loc, clock := inMemory(), newClock()
		tbl := create(t, loc, ordersConfig(), table.WithClock(clock.now))
		retries := overtake(t, loc, func(slow *table.Table) { upsert(t, slow, order{1, "slow", 1, "a"}) }, func(fast *table.Table) {
			clock.advance(stall)
			upsert(t, fast, order{2, "fast", 1, "b"})
		}, table.WithClock(clock.now))
		expect(t, tbl, order{1, "slow", 1, "a"}, order{2, "fast", 1, "b"})
		if got := len(instants(t, tbl, timeline.Rollback)); got != rollbacks || int(retries) != rollbacks || len(dataFiles(t, loc)) != 2 {
			t.Errorf("after %v: %d rollbacks, %d retries, and the files %v", stall, got, retries, dataFiles(t, loc))
		}
	}
}

// Each writer sets all the keys to one value, so a reader that sees two values has seen part of a commit.
func TestManyWritersAndAReader(t *testing.T) {
	for _, kind := range []config.TableType{table.CopyOnWrite, table.MergeOnRead} {
		for _, loc := range []storage.Location{inMemory(), storage.Dir(t.TempDir())} {
			const writers, rounds, shared = 4, 12, 6
			tbl := create(t, loc, table.Config{Schema: table.SchemaOf[order](), Type: kind, Merge: table.CommitTime, Retention: table.Retention{Commits: 2, ActiveCommits: 6}})
			writing, done := context.WithCancel(t.Context())
			var all, reading sync.WaitGroup
			reading.Go(func() {
				for writing.Err() == nil {
					rows, err := collect(table.Scan[order](t.Context(), must(must(table.Open(t.Context(), loc)).Snapshot(t.Context()))))
					values := map[string]int{}
					for _, row := range rows {
						if row.ID < shared {
							values[row.Status]++
						}
					}
					if !errors.Is(err, table.ErrHistoryCleaned) && (err != nil || len(values) > 1 || len(rows) > 0 && values[rows[0].Status]%shared != 0) {
						t.Errorf("a reader saw %v, %v", values, err)
					}
				}
			})
			for w := range writers {
				all.Go(func() {
					own := must(table.Open(t.Context(), loc, table.WithLogger(failOnErrors(t))))
					for round := range rounds {
						id := shared + w*rounds + round
						if _, err := own.Upsert(t.Context(), table.Structs(append(orders(0, shared, fmt.Sprint(w, "-", round), 1), orders(id, id+1, "own", 1)...))); err != nil {
							t.Error(err)
						}
					}
				})
			}
			all.Wait()
			done()
			reading.Wait()
			type key struct{ ID int }
			want := make([]key, shared+writers*rounds)
			for id := range want {
				want[id].ID = id
			}
			expect(t, tbl, want...)
		}
	}
}

func TestNonBlockingWritersShareABucket(t *testing.T) {
	start := []order{{1, "", 1, "a"}, {2, "", 1, "a"}}
	for name, c := range map[string]struct {
		slow, fast order
		want       []order
	}{
		"the slow one is newer": {order{1, "slow", 3, "a"}, order{1, "fast", 2, "a"}, []order{{1, "slow", 3, "a"}, start[1]}},
		"the fast one is newer": {order{1, "slow", 2, "a"}, order{1, "fast", 3, "a"}, []order{{1, "fast", 3, "a"}, start[1]}},
		"the same new key":      {order{3, "slow", 2, "a"}, order{3, "fast", 3, "a"}, append([]order{{3, "fast", 3, "a"}}, start...)},
		"the same new bucket":   {order{3, "slow", 2, "b"}, order{4, "fast", 3, "b"}, append([]order{{3, "slow", 2, "b"}, {4, "fast", 3, "b"}}, start...)},
	} {
		for _, compacts := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " ", compacts), func(t *testing.T) {
				loc := inMemory()
				tbl := create(t, loc, table.Config{Schema: table.SchemaOf[order](), Type: table.MergeOnRead, Index: table.Index{Buckets: 1}, NonBlocking: true})
				upsert(t, tbl, start...)
				retries := overtake(t, loc, func(slow *table.Table) { upsert(t, slow, c.slow) }, func(fast *table.Table) {
					if upsert(t, fast, c.fast); compacts {
						must(fast.Compact(t.Context()))
					}
				})
				expect(t, reopen(t, loc), c.want...)
				must(tbl.Compact(t.Context()))
				if expect(t, tbl, c.want...); retries > 0 {
					t.Errorf("it retried %d times", retries)
				}
			})
		}
	}
	refused(t, failure(table.Create(t.Context(), inMemory(), table.Config{Schema: table.SchemaOf[order](), NonBlocking: true})), table.ErrInvalid, "bucket")
}
