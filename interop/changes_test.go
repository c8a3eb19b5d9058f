//go:build interop

package interop_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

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

// incrementalBetween returns the options for the commits after one, up to another.
func (m *morTable) incrementalBetween(after, upTo timeline.Instant) morOptions {
	if m.release.name == "1.0.2" { // which includes its start
		after.Completed = fmt.Sprint(testkit.Must(strconv.ParseInt(after.Completed, 10, 64)) + 1)
	}
	return sparkRange(after.Completed, upTo.Completed)
}

// expectSameChanges compares Spark's CDC query with our feed, read from change logs and derived without them,
// and Spark's incremental query with ours. It leaves out the first commit, to test the bounds.
func (m *morTable) expectSameChanges(events int) {
	m.Helper()
	commits := m.timeline().Commits()
	first, last := commits[0], commits[len(commits)-1]
	rows, err := readAside(m.spark(), m.path, morWith(sparkRange(first.Time, last.Time), morOptions{"hoodie.datasource.query.incremental.format": "cdc"}))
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
	rows, err = readAside(m.spark(), m.path, m.incrementalBetween(first, commits[2]))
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
		overwritten, events := "a", 16
		if release.version < 9 { // these repeat one row of a replaced file for all of them, on their own tables too
			overwritten, events = "d", 14
		}
		m.done(m.ours().OverwritePartitions(ctx, table.Maps([]spark.Row{revision(7, 1, overwritten)})))
		m.done(m.ours().DeletePartitions(ctx, []string{"c"}))
		m.expectSameChanges(events)
		m.expect(testkit.JSONRows(t, m.snapshot())...)
	})
}

func TestWeReadAndContinueSparksChanges(t *testing.T) {
	eachCDCTable(t, func(t *testing.T, release morRelease, c table.Config) {
		m := morLeaveToSpark(t, release, c.Schema, morOptions{
			morWrite + "table.type": string(c.Type), "hoodie.table.cdc.enabled": "true", "hoodie.table.cdc.supplemental.logging.mode": string(c.CDC),
		})
		m.sparkUpsert(revision(1, 5, "a"), revision(2, 5, "a"), revision(3, 5, "b"))
		m.sparkUpsert(revision(1, 6, "a"), revision(2, 4, "a"), revision(3, 6, "b"), revision(4, 5, "a"))
		m.sparkWrite(morOperation("delete"), revision(2, 9, "a"))
		m.configure(func(c *table.Config) { c.TimelineZone = "UTC"; c.Merge = table.EventTime })
		m.upsert(revision(1, 7, "a"))
		m.sparkWrite(morOperation("insert_overwrite"), revision(5, 1, "b"))
		m.expectSameChanges(7)
	})
}

// The bounds that docs/following.md gives for Spark.
func TestSparksRangeBounds(t *testing.T) {
	morEachRelease(t, 6, func(t *testing.T, made morRelease) {
		m := morCreate(t, made, table.Config{Schema: table.SchemaOf[svcRow](), Type: table.CopyOnWrite, CDC: config.CDCBeforeAfter})
		var commits []*table.Commit
		for id := range 3 {
			commits = append(commits, m.upsert(revision(id, 1, fmt.Sprint("p", id))))
			time.Sleep(20 * time.Millisecond)
		}
		for _, release := range morReleases {
			for _, format := range []string{"latest_state", "cdc"} {
				if release.version < made.version {
					continue
				}
				has := func(begin, end string) bool {
					rows, err := readAside(sparkFor(t, release.name), m.path, morWith(sparkRange(begin, end), morOptions{"hoodie.datasource.query.incremental.format": format}))
					m.sparkMust(err)
					return strings.Contains(fmt.Sprint(rows), "p1")
				}
				middle, early, late := commits[1], commits[0].Completed, commits[2].Completed
				compared, at, opening := "completion", middle.Completed, "("
				if has(early, middle.Time) {
					compared, at = "requested", middle.Time
				}
				if has(at, late) {
					opening = "["
				}
				want := map[string]string{"1.0.2": "completion [", "1.1.1": "completion ("}[release.name]
				if made.version == 6 || format == "cdc" {
					want = "requested ("
				}
				if got := compared + " " + opening; got != want || !has(early, at) {
					t.Errorf("%s, %s: got %q, want %q and the end included", release.name, format, got, want)
				}
			}
		}
	})
}

// readAside keeps a CDC query from leaving the shared session's vectorized reader off.
func readAside(session *spark.Session, path string, options morOptions) ([]spark.Row, error) {
	rows, err := session.Read(path, options)
	_, resetErr := session.SQL("RESET spark.sql.parquet.enableVectorizedReader")
	return rows, errors.Join(err, resetErr)
}

func sparkRange(begin, end string) morOptions {
	return morOptions{"hoodie.datasource.query.type": "incremental", "hoodie.datasource.read.begin.instanttime": begin, "hoodie.datasource.read.end.instanttime": end}
}
