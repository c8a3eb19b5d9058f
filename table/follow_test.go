package table_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

// feed returns a line for each delta, such as "d1:old u2:a>b i3:new", and the last position.
func feed(t *testing.T, tbl *table.Table, options table.FollowOptions, opts ...table.ReadOption) (lines []string, position string, _ error) {
	options.NoWait, position = true, options.Since
	for d, err := range tbl.Follow(t.Context(), options) {
		if err != nil {
			return lines, position, err
		}
		lines, position = append(lines, describe(t, d, opts...)), d.Position
	}
	return lines, position, nil
}

func describe(t *testing.T, d *table.Delta, opts ...table.ReadOption) string {
	var words []string
	for _, e := range must(collect(table.Events[order](t.Context(), d, opts...))) {
		words = append(words, map[string]string{
			"i": fmt.Sprintf("i%d:%s", e.After.ID, e.After.Status), "d": fmt.Sprintf("d%d:%s", e.Before.ID, e.Before.Status),
			"u": fmt.Sprintf("u%d:%s>%s", e.After.ID, e.Before.Status, e.After.Status),
		}[string(e.Op)])
	}
	if slices.Sort(words); d.Full {
		words = slices.Insert(words, 0, "full")
	}
	return strings.Join(words, " ")
}

func expectFeed(t *testing.T, tbl *table.Table, options table.FollowOptions, want ...string) (position string) {
	t.Helper()
	got, position, err := feed(t, tbl, options)
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("the feed is %q, %v\nwant %q", got, err, want)
	}
	return position
}

func since(position string) table.FollowOptions {
	return table.FollowOptions{Range: table.Range{Since: position}}
}

func TestEachKindOfWriteHasItsEvents(t *testing.T) {
	for _, cdc := range []config.CDCMode{"", config.CDCBeforeAfter, config.CDCBefore, config.CDCKeyOnly} {
		for _, kind := range []config.TableType{table.CopyOnWrite, table.MergeOnRead} {
			t.Run(fmt.Sprint(kind, " ", cdc), func(t *testing.T) {
				ctx := t.Context()
				tbl := create(t, inMemory(), table.Config{Schema: table.SchemaOf[order](), Type: kind, CDC: cdc, Index: table.Index{Global: true}})
				upsert(t, tbl, order{1, "a", 5, "x"}, order{2, "a", 5, "x"}, order{3, "a", 5, "y"})
				upsert(t, tbl, order{1, "lost", 4, "x"}, order{2, "b", 5, "x"})
				upsert(t, tbl, order{1, "moved", 6, "y"}, order{4, "a", 1, "x"})
				must(tbl.Delete(ctx, table.Structs([]order{{ID: 2}, {ID: 99}})))
				upsert(t, tbl, order{2, "back", 1, "x"})
				must(tbl.Compact(ctx))
				must(tbl.Insert(ctx, table.Structs([]order{{4, "twin", 1, "x"}})))
				must(tbl.DeleteWhere(ctx, filter.And(filter.Eq("id", 4), filter.Eq("status", "a"))))
				check(t, bulkInsert(t, tbl, order{5, "a", 1, "x"}))
				must(tbl.Cluster(ctx))
				must(tbl.OverwritePartitions(ctx, table.Structs([]order{{2, "only", 1, "x"}})))
				must(tbl.DeletePartitions(ctx, []string{"y"}))
				upsert[order](t, tbl)
				expectFeed(t, tbl, table.FollowOptions{}, "i1:a i2:a i3:a", "u2:a>b", "d1:a i1:moved i4:a", "d2:b", "i2:back",
					"i4:twin", "d4:a", "i5:a", "d2:back d4:twin d5:a i2:only", "d1:moved d3:a", "")

				filtered, _, _ := feed(t, tbl, table.FollowOptions{}, table.Where(filter.Eq("status", "b")))
				byKey, _, _ := feed(t, tbl, table.FollowOptions{}, table.WithKeys("1"))
				testkit.SameLines(t, strings.Fields(strings.Join(slices.Concat(filtered, byKey), " ")), []string{"i2:b", "d2:b", "i1:a", "d1:a", "i1:moved", "d1:moved"})
			})
		}
	}
}

func TestADeltaThroughEachInterface(t *testing.T) {
	ctx, tbl := t.Context(), create(t, inMemory(), ordersConfig())
	first := upsert(t, tbl, order{1, "a", 1, "x"}, order{2, "a", 1, "x"})
	must(tbl.Upsert(ctx, table.Structs([]order{{1, "b", 2, "x"}}), table.WithMetadata(map[string]string{"by": "me"})))
	d := must(collect(tbl.Follow(ctx, table.FollowOptions{Range: table.Range{Since: first.Completed}, NoWait: true})))[0]
	var arrow bytes.Buffer
	for _, batch := range must(collect(d.Arrow(ctx, table.Columns("status")))) {
		check(t, array.RecordToJSON(batch, &arrow))
	}
	testkit.SameLines(t, []string{
		d.Metadata.Extra["by"], strings.TrimSpace(arrow.String()), fmt.Sprint(must(collect(table.Events[map[string]any](ctx, d, table.Columns("ts"))))),
		fmt.Sprint(*must(collect(table.Events[*order](ctx, d)))[0].Before), fmt.Sprint(must(collect(table.Scan[order](ctx, must(d.Rows()))))),
	}, []string{"me", `{"after":{"status":"b"},"before":{"status":"a"},"op":"u"}`, "[{u map[ts:1] map[ts:2]}]", "{1 a 1 x}", "[{1 b 2 x}]"})
	refused(t, failure(collect(d.Arrow(ctx, table.ReadOptimized()))), table.ErrInvalid)
	refused(t, failure(collect(tbl.Follow(ctx, since("yesterday")))), table.ErrInvalid, "yesterday")
}

func TestAFollowerGetsASlowCommitOnce(t *testing.T) {
	for _, version := range []int{6, 8} {
		loc := inMemory()
		tbl := create(t, loc, table.Config{Schema: table.SchemaOf[order](), Version: version})
		upsert(t, tbl, order{1, "a", 1, "x"})
		var position string
		overtake(t, loc, func(slow *table.Table) { upsert(t, slow, order{1, "slow", 2, "x"}) }, func(fast *table.Table) {
			upsert(t, fast, order{2, "fast", 1, "y"})
			position = expectFeed(t, tbl, table.FollowOptions{}, "i1:a", "i2:fast")
			expectFeed(t, tbl, since(position))
		})
		want := []string{"u1:a>slow"}
		for range enoughToArchive {
			upsert[order](t, tbl)
			want = append(want, "")
		}
		expectFeed(t, tbl, since(expectFeed(t, reopen(t, loc), since(position), want...)))
	}
}

// received returns what has been sent once all the bubble's goroutines are blocked.
func received[T any](sent chan T) (all []T) {
	for synctest.Wait(); len(sent) > 0; {
		all = append(all, <-sent)
	}
	return all
}

func TestFollowStartsAndEndsWhereItIsTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loc := inMemory()
		tbl := create(t, loc, ordersConfig())
		var commits []*table.Commit
		for id := range 3 {
			commits = append(commits, upsert(t, tbl, orders(id, id+1, "", 1)...))
		}
		expectFeed(t, tbl, table.FollowOptions{Range: table.Range{Start: commits[1].Time}}, "i1:", "i2:")
		expectFeed(t, tbl, table.FollowOptions{Range: table.Range{Start: table.Earliest, End: commits[1].Time}}, "i0:", "i1:")
		expectFeed(t, tbl, table.FollowOptions{Range: table.Range{Since: commits[0].Completed, Until: commits[1].Completed}}, "i1:")

		made := make(chan testkit.Call, 1000)
		watched := reopen(t, testkit.Intercept(loc, func(call testkit.Call, run func() error) error {
			made <- call
			return run()
		}))
		var got []string
		var following sync.WaitGroup
		following.Go(func() {
			for d, err := range watched.Follow(t.Context(), table.FollowOptions{Range: table.Range{Since: table.Now, Until: "200001010001"}, Poll: 2 * time.Second}) {
				got = append(got, describe(t, must(d, err)))
			}
		})
		time.Sleep(time.Second)
		upsert(t, tbl, order{7, "late", 1, "x"})
		time.Sleep(10 * time.Second)
		received(made)
		time.Sleep(20 * time.Second)
		if calls := received(made); !slices.Equal(calls, slices.Repeat([]testkit.Call{{Op: "list", Key: ".hoodie/timeline"}}, 10)) {
			t.Errorf("ten idle polls made the calls %v", calls)
		}
		if following.Wait(); !slices.Equal(got, []string{"i7:late"}) {
			t.Errorf("got %q", got)
		}

		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		refused(t, failure(collect(tbl.Follow(ctx, table.FollowOptions{}))), context.DeadlineExceeded)
	})
}

func TestOneCommitCostsTheSameOnATableOfAnySize(t *testing.T) {
	for _, kind := range []config.TableType{table.CopyOnWrite, table.MergeOnRead} {
		var costs []string
		for _, partitions := range []int64{2, 200} {
			loc := inMemory()
			tbl := create(t, loc, table.Config{Schema: table.SchemaOf[order](), Type: kind})
			var rows []order
			for id := range partitions {
				rows = append(rows, order{id, "a", 1, fmt.Sprint(id)})
			}
			position := upsert(t, tbl, rows...).Completed
			upsert(t, tbl, order{1, "b", 2, "1"})
			var calls, touches atomic.Int64
			expectFeed(t, reopen(t, testkit.Intercept(loc, func(call testkit.Call, run func() error) error {
				if calls.Add(1); !strings.HasPrefix(call.Key, ".hoodie") && !strings.HasPrefix(call.Key+"/", "1/") {
					touches.Add(1)
				}
				return run()
			})), since(position), "u1:a>b")
			costs = append(costs, fmt.Sprint(calls.Load(), " calls, ", touches.Load(), " to other partitions"))
		}
		if costs[0] != costs[1] || !strings.Contains(costs[0], " 0 to") {
			t.Errorf("%s: %q", kind, costs)
		}
	}
}

func TestAConsumerHoldsTheCleanerBackUntilItExpires(t *testing.T) {
	for _, version := range []int{6, 8} {
		for _, retention := range []table.Retention{{Commits: 1, ActiveCommits: 2}, {FileVersions: 1, ActiveCommits: 2}} {
			t.Run(fmt.Sprint(version, retention), func(t *testing.T) {
				clock, next := newClock(), int64(0)
				tbl := create(t, inMemory(), table.Config{Schema: table.SchemaOf[order](), Version: version, Retention: retention}, table.WithClock(clock.now))
				write := func(n int) (want []string) {
					for range n {
						clock.advance(time.Minute)
						next++
						upsert(t, tbl, order{1, fmt.Sprint(next), next, "x"})
						want = append(want, fmt.Sprintf("u1:%d>%d", next-1, next))
					}
					return want
				}
				write(5)
				named := table.FollowOptions{Consumer: "../billing eu", Expiry: time.Hour}
				unnamed := expectFeed(t, tbl, named, "full i1:5")
				want := write(20)
				expectFeed(t, tbl, named, want...)

				write(3)
				_, _, err := feed(t, tbl, since(unnamed))
				refused(t, err, table.ErrHistoryCleaned)
				write(70)
				got, _, err := feed(t, tbl, named)
				if refused(t, err, table.ErrHistoryCleaned); len(got) > 0 {
					t.Errorf("before the error came %q", got)
				}
				write(3) // with the consumer's hold renewed, but too late
				_, _, err = feed(t, tbl, named)
				refused(t, err, table.ErrHistoryCleaned)
				named.RestartIfBehind = true
				position := expectFeed(t, tbl, named, "full i1:101")
				expectFeed(t, tbl, named)

				if all := must(tbl.Consumers(t.Context())); len(all) != 1 || all[0].Name != named.Consumer || all[0].Position != position {
					t.Errorf("the consumers are %+v", all)
				}
				check(t, tbl.DropConsumer(t.Context(), named.Consumer))
				refused(t, tbl.DropConsumer(t.Context(), named.Consumer), table.ErrNotFound)
			})
		}
	}
}

func TestAFollowerLearnsOfARestore(t *testing.T) {
	for _, version := range []int{6, 8} {
		tbl := create(t, inMemory(), table.Config{Schema: table.SchemaOf[order](), Version: version})
		saved := upsert(t, tbl, order{1, "kept", 1, "x"})
		must(tbl.Savepoint(t.Context(), saved.Time, ""))
		upsert(t, tbl, order{2, "undone", 1, "x"})
		ahead := since(expectFeed(t, tbl, table.FollowOptions{}, "i1:kept", "i2:undone"))
		must(tbl.Restore(t.Context(), saved.Time))
		upsert(t, tbl, order{3, "after", 1, "x"})
		expectFeed(t, tbl, since(saved.Completed), "i3:after")
		_, _, err := feed(t, tbl, ahead)
		refused(t, err, table.ErrHistoryCleaned, "restore")
		ahead.RestartIfBehind = true
		expectFeed(t, tbl, since(expectFeed(t, tbl, ahead, "full i1:kept i3:after")))
	}
}

func TestAMissingOrCutFileIsNeverNoChange(t *testing.T) {
	for _, c := range []table.Config{{}, {Type: table.MergeOnRead}, {CDC: config.CDCBeforeAfter}} {
		loc := inMemory()
		c.Schema = table.SchemaOf[order]()
		tbl := createFaulty(t, loc, c)
		position := upsert(t, tbl, order{1, "a", 1, "x"}, order{2, "a", 1, "x"}).Completed
		file := upsert(t, tbl, order{1, "b", 2, "x"}).Written[0]
		for cdc := range file.CDCFiles {
			file.Path = cdc
		}
		whole := must(loc.Read(t.Context(), file.Path))
		for _, damage := range []func() error{
			func() error { return loc.Put(t.Context(), file.Path, whole[:len(whole)-1], storage.PutOptions{}) },
			func() error { return loc.Delete(t.Context(), file.Path) },
		} {
			check(t, damage())
			deltas, err := collect(reopen(t, loc).Follow(t.Context(), table.FollowOptions{Range: table.Range{Since: position}, NoWait: true}))
			if err == nil {
				_, err = collect(table.Events[order](t.Context(), deltas[0]))
			}
			if refused(t, err, table.ErrCorrupt, file.Path); len(must(tbl.Verify(t.Context())).Faults) == 0 {
				t.Errorf("Verify missed the damage to %s", file.Path)
			}
		}
	}
}

func TestPurgeErasesChangeLogsWhateverConsumersHold(t *testing.T) {
	loc := inMemory()
	tbl := create(t, loc, table.Config{Schema: table.SchemaOf[order](), CDC: config.CDCBeforeAfter, Files: table.Files{Codec: "uncompressed"}})
	upsert(t, tbl, order{1, "secret", 1, "x"}, order{2, "", 1, "x"})
	named := table.FollowOptions{Consumer: "slow"}
	expectFeed(t, tbl, named, "i1:secret i2:")
	must(tbl.Delete(t.Context(), table.Structs([]order{{ID: 1}})))
	must(tbl.Purge(t.Context()))
	for key, content := range testkit.Contents(t.Context(), loc) {
		if bytes.Contains(content, []byte("secret")) {
			t.Errorf("%s still has the value", key)
		}
	}
	_, _, err := feed(t, tbl, named)
	refused(t, err, table.ErrHistoryCleaned)
}

func TestAConsumerThatKeepsDyingKeepsUpWithManyWriters(t *testing.T) {
	for seed, c := range []table.Config{
		{Version: 6}, {Version: 6, Type: table.MergeOnRead}, {CDC: config.CDCBefore, Index: table.Index{Global: true}},
		{Type: table.MergeOnRead, Index: table.Index{Global: true}}, {Type: table.MergeOnRead, CDC: config.CDCKeyOnly},
		{Type: table.MergeOnRead, Index: table.Index{Buckets: 2}, NonBlocking: true},
	} {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			c.Schema, c.Retention = table.SchemaOf[order](), table.Retention{Commits: 2, ActiveCommits: 4}
			c.Compaction, c.Clustering = table.Compaction{Mode: table.Background, Commits: 3}, table.Clustering{MinFiles: 2}
			loc, options := inMemory(), table.FollowOptions{Range: table.Range{Since: table.Earliest}, Consumer: "replica", NoWait: true}
			tbl, rows, deltas := create(t, loc, c), replica{}, 0
			consume := func(calls int) error {
				var made atomic.Int64
				mortal, err := table.Open(t.Context(), testkit.Intercept(loc, func(_ testkit.Call, run func() error) error {
					if made.Add(1) > int64(calls) {
						return errInjected
					}
					return run()
				}))
				if err != nil {
					return err
				}
				for d, err := range mortal.Follow(t.Context(), options) {
					var events []table.Event[order]
					if err == nil {
						events, err = collect(table.Events[order](t.Context(), d))
					}
					if err != nil {
						return err
					}
					applyTo(rows, t.Errorf, d, events)
					options.Since, deltas = d.Position, deltas+1
				}
				return nil
			}
			check(t, consume(1<<30))

			const writers, rounds = 3, 25
			var running atomic.Int32
			var stamp atomic.Int64
			for w := range uint64(writers) {
				running.Add(1)
				go func() {
					defer running.Add(-1)
					own, chance := reopen(t, loc, table.WithLogger(failOnErrors(t))), rand.New(rand.NewPCG(uint64(seed), w))
					for range rounds {
						batch := make([]order, 1+chance.IntN(3))
						for i := range batch {
							batch[i] = order{chance.Int64N(8), fmt.Sprint(chance.Int()), stamp.Add(1), fmt.Sprint("day-", chance.IntN(4))}
						}
						if _, err := pick(chance, own.Upsert, own.Upsert, own.Upsert, own.Delete)(t.Context(), table.Structs(batch)); err != nil {
							t.Error(err)
						}
					}
					if err := own.Close(t.Context()); err != nil {
						t.Error(err)
					}
				}()
			}
			for chance := rand.New(rand.NewPCG(uint64(seed), 9)); running.Load() > 0; {
				if err := consume(chance.IntN(200)); err != nil && !errors.Is(err, errInjected) {
					t.Error(err)
				}
			}
			check(t, consume(1<<30))
			if testkit.SameLines(t, rows.lines(), linesOf(scanAll[order](t, tbl))); deltas != writers*rounds {
				t.Errorf("it got %d of %d commits", deltas, writers*rounds)
			}
		})
	}
}

func TestACommitThatAnEndKeptOutComesLater(t *testing.T) {
	loc := inMemory()
	tbl := create(t, loc, ordersConfig())
	var end string
	overtake(t, loc, func(slow *table.Table) { end = upsert(t, slow, order{1, "slow", 1, "a"}).Time },
		func(fast *table.Table) { upsert(t, fast, order{2, "fast", 1, "b"}) })
	expectFeed(t, tbl, since(expectFeed(t, tbl, table.FollowOptions{Range: table.Range{End: end}}, "i1:slow")), "i2:fast")
}

func TestAFollowerWithAnEndWaitsForARestore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loc := inMemory()
		tbl := create(t, loc, ordersConfig())
		saved := upsert(t, tbl, order{1, "kept", 1, "x"})
		must(tbl.Savepoint(t.Context(), saved.Time, ""))
		upsert(t, tbl, order{2, "undone", 1, "y"})
		time.AfterFunc(5*time.Second, pausing(t, loc, func(c testkit.Call) bool { return c.Op == "put" && strings.Contains(c.Key, ".restore.") },
			func(restorer *table.Table) { must(restorer.Restore(t.Context(), saved.Time)) }))
		if got := must(collect(tbl.Follow(t.Context(), table.FollowOptions{Range: table.Range{Until: saved.Completed}}))); len(got) != 1 {
			t.Errorf("got %d deltas", len(got))
		}
	})
}

func TestARestartThatCannotHelpIsAnError(t *testing.T) {
	tbl := create(t, inMemory(), table.Config{Schema: table.SchemaOf[order](), Retention: table.Retention{Commits: 1}})
	upsert(t, tbl, order{0, "a", 1, "a"})
	end := upsert(t, tbl, order{1, "a", 1, "b"}).Time
	for ts := range int64(4) {
		upsert(t, tbl, order{1, "b", 2 + ts, "b"})
	}
	_, _, err := feed(t, tbl, table.FollowOptions{Range: table.Range{End: end}, RestartIfBehind: true})
	refused(t, err, table.ErrHistoryCleaned)
}

func TestALogThatItsWriterTookBackIsNotMissedOnceItsSliceIsCompacted(t *testing.T) {
	loc := inMemory()
	tbl := create(t, loc, table.Config{
		Schema: table.SchemaOf[order](), Version: 6, Type: table.MergeOnRead,
		Retention: table.Retention{Commits: 2, ActiveCommits: 4}, Compaction: table.Compaction{Mode: table.Manual},
	})
	for ts := range int64(12) {
		upsert(t, tbl, order{1, "a", ts, "a"})
	}
	logs := slices.DeleteFunc(must(loc.List(t.Context(), "a", storage.ListOptions{})), func(e storage.Entry) bool { return !strings.Contains(e.Key, ".log.") })
	slice, _, _ := strings.Cut(logs[0].Key, ".log.")
	abandoned := slice + ".log.99_0-1-0"
	check(t, loc.Put(t.Context(), abandoned, nil, storage.PutOptions{}))
	listed := must(reopen(t, loc).Snapshot(t.Context()))
	want := linesOf(must(collect(table.Scan[order](t.Context(), listed))))

	check(t, loc.Delete(t.Context(), abandoned))
	must(tbl.Compact(t.Context()))
	testkit.SameLines(t, linesOf(must(collect(table.Scan[order](t.Context(), listed)))), want)
}
