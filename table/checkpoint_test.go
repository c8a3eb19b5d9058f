package table_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/table"
)

func commitAt(t *testing.T, tbl *table.Table, c table.Checkpoint, rows ...order) error {
	return failure(tbl.Upsert(t.Context(), table.Structs(rows), table.WithCheckpoint(c)))
}

func expectCheckpoint(t *testing.T, tbl *table.Table, want table.Checkpoint) {
	t.Helper()
	if got := must(tbl.Checkpoint(t.Context(), want.Name)); got != want {
		t.Fatalf("the checkpoint is %+v, want %+v", got, want)
	}
}

func TestAReplayedBatchIsRefused(t *testing.T) {
	loc := inMemory()
	tbl := create(t, loc, ordersConfig())
	first := must(tbl.Checkpoint(t.Context(), "source")).Next("offset 1")
	check(t, commitAt(t, tbl, first, order{1, "", 1, "a"}))

	restarted := reopen(t, loc)
	expectCheckpoint(t, restarted, first)
	refused(t, commitAt(t, restarted, first, order{2, "replayed", 1, "a"}), table.ErrStale, "offset 1")
	refused(t, commitAt(t, restarted, first.Next("").Next("skips one")), table.ErrStale)
	refused(t, commitAt(t, restarted, table.Checkpoint{}.Next("nameless")), table.ErrInvalid, "name")
	refused(t, commitAt(t, restarted, first.Next("\xff")), table.ErrInvalid, "UTF-8")
	check(t, commitAt(t, restarted, first.Next("no rows")))
	expectCheckpoint(t, tbl, first.Next("no rows"))
	expect(t, tbl, order{1, "", 1, "a"})
}

func TestRacingCheckpoints(t *testing.T) {
	for _, version := range []int{6, 8} {
		loc := inMemory()
		tbl := create(t, loc, table.Config{Schema: table.SchemaOf[order](), Version: version})
		mine, other := table.Checkpoint{Name: "mine"}.Next("1"), table.Checkpoint{Name: "other"}.Next("1")
		// These writes share no file, so only the checkpoint can keep them apart.
		overtake(t, loc, func(slow *table.Table) {
			refused(t, commitAt(t, slow, mine, order{1, "stale", 1, "a"}), table.ErrStale)
		},
			func(fast *table.Table) { check(t, commitAt(t, fast, mine, order{2, "", 1, "b"})) })
		overtake(t, loc, func(slow *table.Table) { check(t, commitAt(t, slow, other, order{3, "", 1, "a"})) },
			func(fast *table.Table) { check(t, commitAt(t, fast, mine.Next("2"))) })
		overtake(t, loc, func(slow *table.Table) { upsert(t, slow, order{4, "", 1, "c"}) },
			func(fast *table.Table) { check(t, commitAt(t, fast, other.Next("2"))) })
		expectCheckpoint(t, reopen(t, loc), mine.Next("2"))
		expectCheckpoint(t, reopen(t, loc), other.Next("2"))
		expect(t, tbl, order{2, "", 1, "b"}, order{3, "", 1, "a"}, order{4, "", 1, "c"})
	}
}

func TestWritersShareACheckpoint(t *testing.T) {
	for _, version := range []int{6, 8} {
		loc := inMemory()
		tbl := create(t, loc, table.Config{Schema: table.SchemaOf[order](), Version: version})
		// The position lists the parts that have been written.
		write := func(tbl *table.Table, part string, row order) error {
			return failure(tbl.Upsert(t.Context(), table.Structs([]order{row}), table.UpdateCheckpoint("shared", func(last table.Checkpoint) (string, error) {
				if strings.Contains(last.Position, part) {
					return "", table.ErrStale
				}
				return last.Position + part, nil
			})))
		}
		overtake(t, loc, func(slow *table.Table) { check(t, write(slow, "a", order{1, "", 1, "a"})) },
			func(fast *table.Table) { check(t, write(fast, "b", order{2, "", 1, "b"})) })
		overtake(t, loc, func(slow *table.Table) { refused(t, write(slow, "c", order{3, "stale", 1, "a"}), table.ErrStale) },
			func(fast *table.Table) { check(t, write(fast, "c", order{4, "", 1, "b"})) })
		refused(t, write(tbl, "\xff", order{5, "", 1, "a"}), table.ErrInvalid, "UTF-8")
		expectCheckpoint(t, reopen(t, loc), table.Checkpoint{Name: "shared"}.Next("b").Next("ba").Next("bac"))
		expect(t, tbl, order{1, "", 1, "a"}, order{2, "", 1, "b"}, order{4, "", 1, "b"})
	}
}

func TestACheckpointOutlivesServicesAndFollowsARestore(t *testing.T) {
	for _, version := range []int{6, 8} {
		loc, clock := inMemory(), newClock()
		tbl := create(t, loc, table.Config{Schema: table.SchemaOf[order](), Type: table.MergeOnRead, Version: version}, table.WithClock(clock.now))
		early := reopen(t, loc, table.WithClock(clock.now)) // has not seen that the table has checkpoints
		c := table.Checkpoint{Name: "source"}.Next("kept")
		check(t, commitAt(t, tbl, c, order{1, "", 0, "a"}))
		for ts := range int64(enoughToArchive) {
			clock.advance(pastTheLease)
			upsert(t, early, order{1, "", ts, "a"})
		}
		check(t, errors.Join(bulkInsert(t, early, order{2, "", 1, "a"}), failure(early.Cluster(t.Context())), failure(early.Purge(t.Context()))))
		expectCheckpoint(t, reopen(t, loc), c)

		saved := upsert(t, tbl, order{3, "", 1, "a"}).Time
		must(tbl.Savepoint(t.Context(), saved, ""))
		check(t, commitAt(t, tbl, c.Next("undone"), order{4, "", 1, "a"}))
		must(tbl.Restore(t.Context(), saved))
		expectCheckpoint(t, tbl, c)
	}
}

func TestAWriterThatStallsPastItsLeaseJustBeforeItPublishes(t *testing.T) {
	// On its way to publishing, a writer takes the lock, records its decision and creates the commit's file.
	for step := range 3 {
		t.Run(fmt.Sprint(step), func(t *testing.T) {
			loc, clock := inMemory(), newClock()
			at := table.WithClock(clock.now)
			tbl := create(t, loc, ordersConfig(), at)
			c := table.Checkpoint{Name: "source"}.Next("0")
			check(t, commitAt(t, tbl, c, order{1, "", 1, "a"}))
			wrote, puts := false, 0
			g := newGate(func(call testkit.Call) bool {
				if wrote = wrote || closesBaseFile(call); wrote && call.Op == "put" && strings.HasPrefix(call.Key, ".hoodie/") {
					puts++
				}
				return puts > step
			})
			outcome := make(chan error)
			go func() {
				outcome <- commitAt(t, reopen(t, fromOtherProcess(testkit.Intercept(loc, g.around)), at), c.Next("slow"), order{1, "slow", 2, "a"})
			}()
			<-g.reached
			clock.advance(pastTheLease)
			fast := commitAt(t, tbl, c.Next("fast"), order{1, "fast", 2, "a"})
			close(g.opened)
			winner, won, lost := "fast", fast, <-outcome
			if step == 2 { // its decision was on record, so its successor published it
				winner, won, lost = "slow", lost, won
			}
			check(t, won)
			refused(t, lost, table.ErrStale)
			expect(t, tbl, order{1, winner, 2, "a"})
			expectCheckpoint(t, tbl, c.Next(winner))
		})
	}
}

func TestASequenceNumberThatComesAgainAfterARestoreAdmitsNoStaleWriter(t *testing.T) {
	tbl, first := create(t, inMemory(), ordersConfig()), table.Checkpoint{Name: "source"}.Next("1")
	check(t, commitAt(t, tbl, first))
	saved := must(tbl.Savepoint(t.Context(), "", "")).Instants[0]
	check(t, commitAt(t, tbl, first.Next("2"), order{2, "undone", 1, "a"}))
	must(tbl.Restore(t.Context(), saved.Time))
	check(t, commitAt(t, tbl, first.Next("1")))
	refused(t, commitAt(t, tbl, first.Next("2").Next("3")), table.ErrStale)
}
