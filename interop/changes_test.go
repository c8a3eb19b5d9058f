//go:build interop

package interop_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

// eachCDCTable runs a subtest for each release, table type and logging mode.
func eachCDCTable(t *testing.T, test func(*testing.T, morRelease, table.Config)) {
	svcEachTable(t, func(t *testing.T, release morRelease, c table.Config) {
		for _, c.CDC = range []config.CDCMode{config.CDCBeforeAfter, config.CDCBefore, config.CDCKeyOnly} {
			c.Schema = table.SchemaOf[svcRow]()
			t.Run(string(c.CDC), func(t *testing.T) { test(t, release, c) })
		}
	})
}

func changeLine(instant, op string, before, after spark.Row) string {
	return fmt.Sprint(instant, " ", op, " ", morLines([]spark.Row{before}), morLines([]spark.Row{after}))
}

func (m *morTable) ourChanges(r table.Range, opts ...table.ReadOption) (lines []string) {
	for d, err := range m.ours().Follow(m.Context(), table.FollowOptions{Range: r, NoWait: true}) {
		m.must(err)
		for e, err := range table.Events[spark.Row](m.Context(), d, opts...) {
			m.must(err)
			lines = append(lines, changeLine(d.Time, string(e.Op), e.Before, e.After))
		}
	}
	return slices.Sorted(slices.Values(lines))
}

// sparkRange returns the options for the commits after one, up to another, by the bounds in docs/following.md.
func (m *morTable) sparkRange(after, upTo timeline.Instant) morOptions {
	begin := after.Completed
	if m.release.name == "1.0.2" { // which includes its start
		begin = fmt.Sprint(testkit.Must(strconv.ParseInt(begin, 10, 64)) + 1)
	}
	return morOptions{
		"hoodie.datasource.query.type": "incremental", "hoodie.datasource.read.begin.instanttime": begin, "hoodie.datasource.read.end.instanttime": upTo.Completed,
	}
}

// expectSameChanges compares Spark's CDC query with our feed, read from change logs and derived without them,
// and Spark's incremental query with ours. It leaves out the first commit, to test the bounds.
func (m *morTable) expectSameChanges(events int) {
	m.Helper()
	commits := m.timeline().Commits()
	first, last := commits[0], commits[len(commits)-1]
	rows, err := m.spark().Read(m.path, morWith(m.sparkRange(first, last), morOptions{"hoodie.datasource.query.incremental.format": "cdc"}))
	m.sparkMust(err)
	var theirs []string
	for _, row := range rows {
		var images [2]spark.Row
		for i, name := range []string{"before", "after"} {
			if text, ok := row[name].(string); ok {
				m.must(json.Unmarshal([]byte(text), &images[i]))
			}
		}
		theirs = append(theirs, changeLine(row["ts_ms"].(string), row["op"].(string), images[0], images[1]))
	}
	slices.Sort(theirs)
	r := table.Range{Since: first.Completed, Until: last.Completed}
	ours := m.ourChanges(r)
	m.same("our changes and Spark's", ours, theirs)
	if m.same("our derived changes and our logged ones", m.ourChanges(r, table.WithMeta()), ours); len(ours) != events {
		m.Errorf("there are %d events, not %d", len(ours), events)
	}

	r.Until = commits[2].Completed
	written := testkit.JSONRows(m, testkit.Must(m.ours().Incremental(m.Context(), r)))
	rows, err = m.spark().Read(m.path, m.sparkRange(first, commits[2]))
	m.sparkMust(err)
	if m.same("our incremental rows and Spark's", morLines(written), morLines(rows)); len(rows) == 0 {
		m.Error("the incremental query is empty")
	}
}

func TestSparkReadsOurChanges(t *testing.T) {
	eachCDCTable(t, func(t *testing.T, release morRelease, c table.Config) {
		m, ctx := morCreate(t, release, c), t.Context()
		m.upsert(revision(1, 5, "a"), revision(2, 5, "a"), revision(3, 5, "b"), revision(4, 5, "c"))
		m.upsert(revision(1, 6, "a"), revision(2, 4, "a"))
		m.upsert(revision(1, 7, "a"), revision(5, 5, "a"), revision(6, 5, "d"))
		m.done(m.ours().Delete(ctx, table.Maps([]spark.Row{{"id": 2}, {"id": 3}})))
		m.upsert(revision(1, 8, "a"))
		m.upsert(revision(1, 9, "a"), revision(2, 1, "a")) // which no log can say
		m.upsert(revision(5, 6, "a"))
		m.done(m.ours().Compact(ctx))
		m.upsert(revision(5, 7, "a"))
		m.done(m.ours().OverwritePartitions(ctx, table.Maps([]spark.Row{revision(7, 1, "a")})))
		m.done(m.ours().DeletePartitions(ctx, []string{"c"}))
		m.expectSameChanges(16)
		m.expect(revision(6, 5, "d"), revision(7, 1, "a"))
	})
}

func TestWeReadAndContinueSparksChanges(t *testing.T) {
	eachCDCTable(t, func(t *testing.T, release morRelease, c table.Config) {
		m := morLeaveToSpark(t, release, c.Schema, morOptions{
			morWrite + "table.type": string(c.Type), "hoodie.table.cdc.enabled": "true", "hoodie.table.cdc.supplemental.logging.mode": string(c.CDC),
		})
		m.sparkUpsert(revision(1, 5, "a"), revision(2, 5, "a"), revision(3, 5, "b"))
		m.sparkUpsert(revision(1, 6, "a"), revision(3, 6, "b"), revision(4, 5, "a"))
		m.sparkWrite(morOperation("delete"), revision(2, 9, "a"))
		m.configure(func(c *table.Config) { c.TimelineZone = "UTC"; c.Merge = table.EventTime })
		m.upsert(revision(1, 7, "a"))
		m.sparkWrite(morOperation("insert_overwrite"), revision(5, 1, "b"))
		m.expectSameChanges(7)
	})
}
