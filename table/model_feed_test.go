package table_test

import (
	"errors"
	"maps"
	"slices"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/table"
)

// replica is rows, as text, built from a change feed alone.
type replica map[string]int

// applyTo fails the test at an event that does not fit the rows so far.
func applyTo[T any](r replica, fail func(string, ...any), d *table.Delta, events []table.Event[T]) {
	if d.Full {
		clear(r)
	}
	inserted := false
	for _, e := range events {
		before, after := linesOf([]T{e.Before})[0], linesOf([]T{e.After})[0]
		if inserted = inserted || e.Op == table.Inserted; e.Op != table.Inserted && r[before] == 0 || e.Op == table.Deleted && inserted {
			fail("commit %s: %s of %s is out of place", d.Time, e.Op, before)
		}
		if e.Op != table.Inserted {
			r[before]--
		}
		if e.Op != table.Deleted {
			r[after]++
		}
	}
}

func (r replica) lines() (lines []string) {
	for _, line := range slices.Sorted(maps.Keys(r)) {
		lines = append(lines, slices.Repeat([]string{line}, r[line])...)
	}
	return lines
}

func replicaOf[T any](rows []T) replica {
	r := replica{}
	for _, line := range linesOf(rows) {
		r[line]++
	}
	return r
}

// replay checks that the feed leads from an earlier version to the present, by just the changes that the model made.
func (m *model) replay(from version) error {
	least := pick[int64](m.random, 0, 2)
	visible := func(v version) (rows []item) {
		for _, row := range v.rows {
			if row.TS >= least {
				rows = append(rows, row.item)
			}
		}
		return rows
	}
	r := replicaOf(visible(from))
	next := slices.IndexFunc(m.history, func(v version) bool { return v.commit == from.commit })
	for d, err := range m.table().Follow(m.Context(), table.FollowOptions{Range: table.Range{Since: from.commit.Completed}, NoWait: true}) {
		if err != nil {
			return err
		}
		if next++; next == len(m.history) || d.Time != m.history[next].commit.Time {
			m.Fatalf("the feed has %v, and not the model's next commit", d.Instant)
		}
		// Without meta columns, the images come from change logs where the table has them.
		events := must(collect(table.Events[item](m.Context(), d, table.Where(filter.Ge("ts", least)))))
		applyTo(r, m.Fatalf, d, events)
		now := m.history[next]
		testkit.SameLines(m, r.lines(), linesOf(visible(now)))
		written := slices.DeleteFunc(slices.Collect(maps.Values(now.rows)), func(row stored) bool { return row.Written != d.Time })
		images := slices.DeleteFunc(must(collect(table.Events[stored](m.Context(), d, m.allColumns(must(d.Rows()))))), func(e table.Event[stored]) bool { return e.Op == table.Deleted })
		if len(images) != len(written) {
			m.Fatalf("commit %s wrote %d rows, and has %d inserts and updates", d.Time, len(written), len(images))
		}
	}
	if next != len(m.history)-1 {
		m.Fatalf("the feed ended after %d of %d commits", next+1, len(m.history))
	}
	return nil
}

// consume runs the named consumer, which is often killed, and otherwise must end with the table's rows.
func (m *model) consume() {
	if m.consumed == nil {
		m.consumed = replica{}
	}
	options := table.FollowOptions{Range: table.Range{Since: m.position}, NoWait: true, Consumer: "model", RestartIfBehind: m.mayBeBehind}
	if m.position == "" {
		options.Since = table.Earliest
	}
	for d, err := range m.table().Follow(m.Context(), options) {
		if check(m, err); m.random.IntN(12) == 0 {
			return
		}
		applyTo(m.consumed, m.Fatalf, d, must(collect(table.Events[item](m.Context(), d))))
		if m.position = d.Position; m.random.IntN(12) == 0 {
			return
		}
	}
	m.mayBeBehind = false
	var want []item
	for _, row := range m.rows {
		want = append(want, row.item)
	}
	testkit.SameLines(m, m.consumed.lines(), linesOf(want))
}

func (m *model) verifyFeed() {
	if m.random.IntN(8) == 0 && m.hasConsumer {
		m.consume()
	}
	if len(m.history) == 0 || m.random.IntN(4) > 0 {
		return
	}
	from := m.history[max(0, len(m.history)-1-m.random.IntN(8))]
	err := m.replay(from)
	if !errors.Is(err, table.ErrHistoryCleaned) || m.mustRetain(from.commit) {
		check(m, err)
	}
}
