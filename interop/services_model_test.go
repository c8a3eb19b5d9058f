//go:build interop

package interop_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

type svcRow struct {
	ID   int64  `hudi:"id,key"`
	Rev  int64  `hudi:"rev,ordering"`
	Note string `hudi:"note"`
	Part string `hudi:"part,partition"`
}

// svcTable is a table beside a model of its rows. Each of its actions checks that it took effect.
type svcTable struct {
	*morTable
	us, them svcEngine

	model   map[int]spark.Row // by id
	clock   int               // the last ordering value given
	nextID  int
	commits map[string]bool // the time of every commit that has been seen
}

func svcTableOn(m *morTable) *svcTable {
	return &svcTable{morTable: m, us: svcGo{m}, them: svcSpark{m}, model: map[int]spark.Row{}, commits: map[string]bool{}}
}

func svcShortHistory(c *table.Config) {
	c.Retention.Commits, c.Retention.ActiveCommits, c.Compaction.Commits = svcRetained, svcActive, svcActive
}

func svcCreate(t *testing.T, release morRelease, c table.Config) *svcTable {
	t.Helper()
	c.Schema = table.SchemaOf[svcRow]()
	svcShortHistory(&c)
	return svcTableOn(morCreate(t, release, c))
}

func (s *svcTable) row(id int) spark.Row {
	s.clock++
	return spark.Row{"id": id, "rev": s.clock, "note": fmt.Sprint("version ", s.clock), "part": fmt.Sprint("p", id%2)}
}

func (s *svcTable) newRows(n int) (rows []spark.Row) {
	for range n {
		rows = append(rows, s.row(s.nextID))
		s.nextID++
	}
	return rows
}

// changes returns an update of every third row, and a new row. Both sides may pack
// that into a base file with its partition's updates; the other partition gets logs.
func (s *svcTable) changes() (rows []spark.Row) {
	first := s.clock % 3
	for i, id := range slices.Sorted(maps.Keys(s.model)) {
		if i%3 == first {
			rows = append(rows, s.row(id))
		}
	}
	return append(rows, s.newRows(1)...)
}

func (s *svcTable) write(by svcEngine, operation string, rows []spark.Row) {
	s.Helper()
	by.write(operation, rows...)
	for _, row := range rows {
		s.model[row["id"].(int)] = row
	}
	s.noteCommits()
}

func (s *svcTable) noteCommits() {
	for _, commit := range s.timeline().Commits() {
		s.commits[commit.Time] = true
	}
}

func (s *svcTable) change(by svcEngine) {
	s.Helper()
	s.write(by, "upsert", s.changes())
}

func (s *svcTable) deleteOldest(by svcEngine) {
	s.Helper()
	id := slices.Min(slices.Collect(maps.Keys(s.model)))
	s.write(by, "delete", []spark.Row{s.row(id)})
	delete(s.model, id)
}

// passRollback follows a Spark write that began with a rollback. Hudi 0.15 gives the
// rollback a later time than that write, and stops reading logs at the first block that
// is later than the last commit. Until another commit, it cannot see its own write.
func (s *svcTable) passRollback() {
	s.Helper()
	if s.release.version == 6 {
		s.write(s.us, "bulk_insert", s.newRows(1))
	}
}

func (s *svcTable) forgetPartition(path string) {
	maps.DeleteFunc(s.model, func(_ int, row spark.Row) bool { return row["part"] == path })
}

func (s *svcTable) rows() []spark.Row { return slices.Collect(maps.Values(s.model)) }

// check compares both readers with the model. Its text names the step in a failure's log.
func (s *svcTable) check(format string, args ...any) {
	s.Helper()
	s.Logf(format, args...)
	s.expect(s.rows()...)
}

// serve checks that a service completes one instant of the given action, and changes no row and no row's commit time.
func (s *svcTable) serve(action timeline.Action, service func()) {
	s.Helper()
	state := func() (rows []string, instants int) {
		completed := s.timeline().Select(func(i timeline.Instant) bool { return i.IsCompleted() && i.Action.Final() == action.Final() })
		return morLines(testkit.JSONRows(s, s.snapshot(), table.WithMeta()), "_hoodie_commit_time"), len(completed)
	}
	rowsBefore, before := state()
	service()
	rowsAfter, after := state()
	if after != before+1 {
		s.Fatalf("%d instants of %s completed, want 1", after-before, action)
	}
	s.same("the rows after "+string(action), rowsAfter, rowsBefore)
	s.noteCommits()
}

func (s *svcTable) compact(by svcEngine) {
	s.Helper()
	s.serve(timeline.Compaction, func() { svcCompact(s.morTable, by) })
}

func (s *svcTable) cluster(by svcEngine) {
	s.Helper()
	before := len(s.slices())
	s.serve(timeline.Clustering, by.cluster)
	if after := len(s.slices()); after >= before {
		s.Fatalf("the clustering by %v made %d file groups of %d", by, after, before)
	}
}

func (s *svcTable) clean(by svcEngine) {
	s.Helper()
	before := len(s.files())
	s.serve(timeline.Clean, by.clean)
	if after := len(s.files()); after >= before {
		s.Fatalf("the clean by %v left %d of %d files", by, after, before)
	}
}

func (s *svcTable) archive(by svcEngine) {
	s.Helper()
	before := len(s.timeline().Commits())
	by.archive()
	if after := len(s.timeline().Commits()); after >= before {
		s.Fatalf("the archival by %v left %d of %d commits", by, after, before)
	}
}

// checkHistory checks that Spark finds, and can decode, each commit that has left the active timeline.
func (s *svcTable) checkHistory() {
	s.Helper()
	archived := maps.Clone(s.commits)
	for _, commit := range s.timeline().Commits() {
		delete(archived, commit.Time)
	}
	s.same("the archived commits", svcSpark{s.morTable}.archivedCommits(), slices.Sorted(maps.Keys(archived)))
}

// svcEachTable runs a subtest on each release, for both table types.
func svcEachTable(t *testing.T, test func(*testing.T, morRelease, table.Config)) {
	morEachRelease(t, 6, func(t *testing.T, release morRelease) {
		for _, c := range []table.Config{{Type: table.CopyOnWrite}, {Type: table.MergeOnRead}} {
			t.Run(string(c.Type), func(t *testing.T) { test(t, release, c) })
		}
	})
}
