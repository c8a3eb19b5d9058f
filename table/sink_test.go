package table_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/table"
)

func newSink[T any](t *testing.T, tbl *table.Table, options table.SinkOptions) *table.Sink[T] {
	t.Helper()
	sink := must(table.NewSink[T](t.Context(), tbl, "source", options))
	t.Cleanup(func() { _ = sink.Close(context.Background()) }) // a test that cares has closed it
	return sink
}

// Each change is applied exactly once, in order, although instances die at random storage calls.
func TestASinkThatKeepsDyingAppliesAStreamExactlyOnce(t *testing.T) {
	for seed := range uint64(8) {
		chance, loc, clock := rand.New(rand.NewPCG(seed, 0)), inMemory(), newClock()
		global := seed%4 > 1
		tbl := create(t, loc, table.Config{Schema: table.SchemaOf[order](), Type: []config.TableType{table.CopyOnWrite, table.MergeOnRead}[seed%2], Index: table.Index{Global: global}})
		stream := make([]table.Change[order], 400)
		for i := range stream {
			id := chance.Int64N(12)
			stream[i] = table.Change[order]{Row: order{id, fmt.Sprint(i), chance.Int64N(9), fmt.Sprint("day-", id%3)}, Delete: chance.IntN(4) == 0}
			if global && stream[i].Delete {
				stream[i].Row = order{ID: id}
			} else if global {
				stream[i].Row.Day = fmt.Sprint("day-", chance.IntN(3))
			}
		}
		modelAt := func(position string) []order {
			model := map[int64]order{}
			for _, change := range stream[:must(strconv.Atoi("0"+position))] {
				if change.Delete {
					delete(model, change.Row.ID)
				} else if change.Row.TS >= model[change.Row.ID].TS {
					model[change.Row.ID] = change.Row
				}
			}
			return slices.Collect(maps.Values(model))
		}
		deaths := 0
		for done := false; !done; deaths++ {
			in := &injector{fault: crash, n: chance.IntN(150)}
			sink, err := table.NewSink[order](t.Context(), reopen(t, testkit.Intercept(loc, in.around), table.WithClock(clock.now)), "source", table.SinkOptions{Rows: 1 + chance.IntN(30)})
			if err == nil {
				for next := must(strconv.Atoi("0" + sink.Checkpoint().Position)); err == nil && next < len(stream); {
					some := stream[next:min(next+chance.IntN(4), len(stream))]
					next += len(some)
					err = sink.Apply(t.Context(), strconv.Itoa(next), some...)
				}
				done = sink.Close(t.Context()) == nil && err == nil
			}
			clock.advance(time.Hour)
			expect(t, tbl, modelAt(must(tbl.Checkpoint(t.Context(), "source")).Position)...)
		}
		upsert[order](t, tbl) // the last instance may have died in a service
		if expect(t, tbl, modelAt("400")...); deaths < 3 {
			t.Errorf("seed %d: only %d instances ran", seed, deaths)
		}
	}
}

func TestASinkFlushesBySizeTimeAndCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, tbl := t.Context(), create(t, inMemory(), ordersConfig())
		flushed := make(chan string, 10)
		sink := newSink[*order](t, tbl, table.SinkOptions{Rows: 3, Bytes: 1000, OnCommit: func(commit *table.Commit, c table.Checkpoint) {
			flushed <- fmt.Sprint(c.Position, ":", commit.Inserts)
		}})
		after := func(err error, want ...string) {
			t.Helper()
			check(t, err)
			if flushes := received(flushed); !slices.Equal(flushes, want) {
				t.Fatalf("the flushes were %v, want %v", flushes, want)
			}
		}
		reused := &order{1, "", 1, "a"}
		after(sink.Upsert(ctx, "1", reused))
		reused.ID = 2
		after(sink.Upsert(ctx, "2", reused, &order{3, "", 1, "a"}, &order{4, "", 1, "a"}), "2:4")
		after(sink.Upsert(ctx, "3", &order{5, string(make([]byte, 1000)), 1, "a"}), "3:1")
		after(sink.Upsert(ctx, "no rows"))
		time.Sleep(9 * time.Second)
		after(nil)
		time.Sleep(time.Second)
		after(nil, "no rows:0")
		time.Sleep(time.Hour)
		after(sink.Flush(ctx), "no rows:0")
		after(sink.Delete(ctx, "end", &order{ID: 5, Day: "a"}))
		after(sink.Close(ctx), "end:0")
		after(sink.Close(ctx))
		refused(t, sink.Upsert(ctx, "late"), table.ErrInvalid, "closed")
		expectCheckpoint(t, tbl, sink.Checkpoint())
		expect(t, tbl, order{1, "", 1, "a"}, order{2, "", 1, "a"}, order{3, "", 1, "a"}, order{4, "", 1, "a"})
	})
}

func TestASinkHoldsItsCallerBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loc, g := inMemory(), newGate(closesBaseFile)
		tbl := create(t, loc, ordersConfig())
		sink := newSink[order](t, reopen(t, testkit.Intercept(loc, g.around)), table.SinkOptions{Rows: 2})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		taken := 0
		for sink.Upsert(ctx, fmt.Sprint(taken), orders(taken, taken+1, "", 1)...) == nil {
			taken++
		}
		close(g.opened)
		check(t, sink.Close(t.Context()))
		if expect(t, tbl, orders(0, taken, "", 1)...); taken != 4 {
			t.Errorf("it took %d rows while storage stood still", taken)
		}

		limited, start := newSink[order](t, tbl, table.SinkOptions{RowsPerSecond: 200}), time.Now()
		for first := 0; first < 1000; first += 50 {
			check(t, limited.Upsert(t.Context(), "", orders(first, first+50, "", 1)...))
		}
		if took := time.Since(start); took.Round(100*time.Millisecond) != 5*time.Second { // on the test's own clock
			t.Errorf("1,000 rows at 200 a second took %v", took)
		}
	})
}

func TestANewSinkStopsTheOldOne(t *testing.T) {
	loc := inMemory()
	tbl := create(t, loc, ordersConfig())
	old := newSink[order](t, tbl, table.SinkOptions{})
	check(t, old.Upsert(t.Context(), "1", order{1, "", 1, "a"}))
	refused(t, failure(table.NewSink[string](t.Context(), tbl, "source", table.SinkOptions{})), table.ErrInvalid, "struct")
	check(t, old.Flush(t.Context()))
	check(t, old.Upsert(t.Context(), "2", order{2, "zombie", 1, "a"}))

	successor := newSink[order](t, reopen(t, loc), table.SinkOptions{})
	refused(t, old.Flush(t.Context()), table.ErrStale)
	refused(t, old.Upsert(t.Context(), "3"), table.ErrStale)
	refused(t, old.Close(t.Context()), table.ErrStale)
	check(t, successor.Upsert(t.Context(), successor.Checkpoint().Position+"+1", order{2, "", 1, "a"}))
	check(t, successor.Close(t.Context()))
	expectCheckpoint(t, tbl, table.Checkpoint{Name: "source"}.Next("").Next("1").Next("1").Next("1+1"))
	expect(t, tbl, order{1, "", 1, "a"}, order{2, "", 1, "a"})
}

func TestASinkNamesThePositionOfABadRow(t *testing.T) {
	type row = map[string]any
	ctx, tbl := t.Context(), create(t, inMemory(), ordersConfig())
	good := func(id int) row { return row{"id": id, "status": "", "ts": 1, "dt": "a"} }
	sink := newSink[row](t, tbl, table.SinkOptions{})
	check(t, sink.Upsert(ctx, "1", good(1), good(2)))
	refused(t, sink.Apply(ctx, "2", table.Change[row]{Row: row{"id": 1, "dt": "a"}, Delete: true}, table.Change[row]{Row: row{"id": 9, "ts": "soon"}}),
		table.ErrInvalid, `position "2", row 1`, `"ts"`)
	check(t, sink.Upsert(ctx, "3", good(3)))
	check(t, sink.Delete(ctx, "4", row{"id": 2, "dt": "a", "unknown": true}))
	check(t, sink.Close(ctx))

	for field, change := range map[string]table.Change[row]{"dt": {Row: row{"id": 1}, Delete: true}, "ts": {Row: row{"id": 1, "status": "", "dt": "a"}}} {
		sink = newSink[row](t, tbl, table.SinkOptions{})
		check(t, sink.Upsert(ctx, "5", good(5)))
		check(t, sink.Apply(ctx, "6", change))
		refused(t, sink.Close(ctx), table.ErrInvalid, `position "6", row 0`, field)
	}
	if expect(t, tbl, order{1, "", 1, "a"}, order{3, "", 1, "a"}); must(tbl.Checkpoint(ctx, "source")).Position != "4" {
		t.Error("the checkpoint passed a row that was not written")
	}
}

func TestASinkOfManyChunksAddsAColumn(t *testing.T) {
	type noted struct {
		order
		Note *string
	}
	tbl := create(t, inMemory(), ordersConfig())
	sink := newSink[noted](t, tbl, table.SinkOptions{})
	for i := range int64(70_000) {
		check(t, sink.Upsert(t.Context(), "", noted{order{i % 2, "", 1, "a"}, new(fmt.Sprint(i))}))
	}
	check(t, sink.Close(t.Context()))
	expect(t, tbl, noted{order{0, "", 1, "a"}, new("69998")}, noted{order{1, "", 1, "a"}, new("69999")})
}
