//go:build interop

package interop_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/reader"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

func TestServicesAlternateWithSpark(t *testing.T) {
	svcEachTable(t, func(t *testing.T, release morRelease, c table.Config) {
		s := svcCreate(t, release, c)
		s.write(s.us, "upsert", s.newRows(8))
		svcRound(s, s.them, s.us)
		svcRound(s, s.us, s.them)

		// Our services now run by themselves, and Spark takes over what they leave.
		s.configure(func(c *table.Config) {
			c.Compaction.Mode, c.Clustering.Mode, c.Retention.Mode = table.Inline, table.Inline, table.Inline
			c.Files.SmallSize, c.Clustering.MinFiles = -1, 6
		})
		for i := range 100 {
			if i%5 == 4 {
				s.deleteOldest(s.us)
			} else {
				s.change(s.us)
			}
		}
		if active := len(s.timeline().Commits()); active > 3*svcActive {
			t.Fatalf("%d commits are still active", active)
		}
		s.check("after 100 commits")
		s.checkHistory()
		s.configure(morManual)
		for range svcActive {
			s.change(s.us)
		}
		s.change(s.them)
		s.clean(s.them)
		s.archive(s.them)
		s.checkHistory()
		s.expectEverywhere(s.rows()...)
	})
}

// svcRound has one side do everything, each time to what the other has just left.
func svcRound(s *svcTable, actor, other svcEngine) {
	s.change(actor)
	s.check("%v upserted", actor)
	s.deleteOldest(actor)
	s.check("%v deleted", actor)

	if s.ours().Config().Type == table.MergeOnRead {
		plan := other.scheduleCompaction()
		s.change(actor)
		s.check("%v wrote beside the compaction that %v scheduled", actor, other)
		s.serve(timeline.Compaction, func() { actor.executeCompaction(plan) })
		s.check("%v executed it", actor)
	}

	s.write(other, "bulk_insert", s.newRows(4))
	s.cluster(actor)
	s.check("%v clustered", actor)

	svcRollBack(s, actor, other)

	for range svcRetained { // so that the clustered files are past the retention
		s.change(s.us)
	}
	s.clean(actor)
	s.check("%v cleaned", actor)
	s.archive(actor)
	s.check("%v archived", actor)
}

func svcRollBack(s *svcTable, actor, other svcEngine) {
	before := s.files()
	other.die(s.changes()...)
	orphans := slices.DeleteFunc(s.files(), func(path string) bool { return slices.Contains(before, path) })
	pending := func() int { return len(s.timeline().Select(func(i timeline.Instant) bool { return !i.IsCompleted() })) }
	if len(orphans) == 0 || pending() != 1 {
		s.Fatalf("the write that died left the files %v and %d pending instants", orphans, pending())
	}
	s.check("%v died in a write", other)

	s.change(actor)
	rollbacks := s.timeline().Select(func(i timeline.Instant) bool { return i.Action == timeline.Rollback })
	if len(rollbacks) == 0 || pending() != 0 {
		s.Fatalf("%v made the rollbacks %v and left %d pending instants", actor, rollbacks, pending())
	}
	for _, path := range s.files() {
		// A version 6 log may be voided by a command block instead.
		if slices.Contains(orphans, path) && (s.release.version > 6 || strings.HasSuffix(path, ".parquet")) {
			s.Fatalf("the rollback by %v left %s", actor, path)
		}
	}
	if actor == s.them {
		s.passRollback()
	}
	s.check("%v rolled it back", actor)
}

func TestServicesRunSparksClusteringPlan(t *testing.T) {
	morEachRelease(t, 6, func(t *testing.T, release morRelease) {
		s := svcCreate(t, release, table.Config{})
		s.write(s.us, "bulk_insert", s.newRows(6))
		s.write(s.us, "bulk_insert", s.newRows(6))
		s.change(s.us)
		plan := svcSpark{s.morTable}.scheduleClustering()
		s.cluster(s.us)
		if last := s.lastCommit(); last.Time != plan {
			t.Fatalf("the last commit is %v, want the plan %s", last, plan)
		}
		s.change(s.them)
		s.check("Spark upserted into the files that we made from its plan")
	})
}

// Archiving a replacecommit forgets which groups it replaced. Spark waits until
// they are cleaned; we give each an empty newest file, which Spark must then live with.
func TestServicesRetireReplacedGroups(t *testing.T) {
	svcEachTable(t, func(t *testing.T, release morRelease, c table.Config) {
		s := svcCreate(t, release, c)
		s.write(s.us, "bulk_insert", s.newRows(6))
		s.write(s.us, "bulk_insert", s.newRows(6))
		s.change(s.us)
		s.cluster(s.us)
		for range svcActive + 1 {
			s.deleteOldest(s.us)
		}
		s.archive(s.us)
		retired := slices.DeleteFunc(s.files(), func(path string) bool { return !strings.Contains(path, view.RetiredToken) })
		if len(retired) == 0 {
			t.Fatal("no group was retired")
		}
		s.expectEverywhere(s.rows()...)

		// Spark fills small files, and so brings a retired group back to life.
		empty, err := os.Stat(retired[0])
		s.must(err)
		s.options = morWith(s.options, morOptions{"hoodie.parquet.small.file.limit": fmt.Sprint(empty.Size() + 1)})
		s.change(s.them)
		if !slices.ContainsFunc(s.slices(), func(live reader.FileSlice) bool {
			return strings.Contains(strings.Join(retired, " "), live.FileID)
		}) {
			t.Fatal("Spark filled no retired group")
		}
		s.check("Spark upserted")
		s.change(s.us)
		if c.Type == table.MergeOnRead {
			s.compact(s.them)
		}
		s.deleteOldest(s.us)
		s.clean(s.them)
		s.check("Spark compacted and cleaned")
		s.cluster(s.them)
		s.change(s.us)
		s.change(s.us)
		s.clean(s.us)
		s.check("Spark clustered, and we cleaned")
	})
}

// svcAdopt has Spark create a table, and gives it the settings that Spark does not record.
func svcAdopt(t *testing.T, release morRelease, c table.Config) *svcTable {
	t.Helper()
	s := svcTableOn(morLeaveToSpark(t, release, table.SchemaOf[svcRow](), morOptions{morWrite + "table.type": string(c.Type)}))
	s.write(s.them, "upsert", s.newRows(8))
	s.configure(func(c *table.Config) {
		morManual(c)
		svcShortHistory(c)
		c.Merge = table.EventTime
	})
	return s
}

func TestServicesRestoreTheOthersSavepoint(t *testing.T) {
	svcEachTable(t, func(t *testing.T, release morRelease, c table.Config) {
		s := svcAdopt(t, release, c)
		for _, sides := range [][2]svcEngine{{s.us, s.them}, {s.them, s.us}} {
			saver, restorer := sides[0], sides[1]
			s.change(s.us)
			saved, at := maps.Clone(s.model), s.lastCommit().Time
			s.serve(timeline.Savepoint, func() { saver.savepoint(at) })

			s.change(saver)
			if c.Type == table.MergeOnRead {
				s.compact(s.us)
			}
			s.write(s.us, "bulk_insert", s.newRows(2))
			s.cluster(s.us)
			for range svcRetained + 1 {
				s.change(s.us)
			}
			s.clean(restorer) // which must spare the saved files

			restorer.restore(at)
			if last := s.lastCommit().Time; last != at {
				t.Fatalf("after %v restored %s, the last commit is %s", restorer, at, last)
			}
			s.model = saved
			s.check("%v restored the savepoint of %v", restorer, saver)
			restorer.deleteSavepoint(at)
			if _, found := s.timeline().Find(at, timeline.Savepoint); found {
				t.Fatalf("%v left the savepoint", restorer)
			}
			s.change(saver)
			s.check("%v wrote after it", saver)
		}
	})
}

func TestServicesReplaceTheOthersPartitions(t *testing.T) {
	morEachRelease(t, 6, func(t *testing.T, release morRelease) {
		s := svcAdopt(t, release, table.Config{Type: table.MergeOnRead})
		for _, actor := range []svcEngine{s.us, s.them} {
			s.change(s.us) // so that logs are replaced too
			s.forgetPartition("p0")
			s.write(actor, "insert_overwrite", []spark.Row{s.row(0), s.row(2)})
			s.check("%v overwrote a partition", actor)
			s.forgetPartition("p1")
			actor.deletePartition("p1")
			s.check("%v deleted a partition", actor)
			clear(s.model)
			s.write(actor, "insert_overwrite_table", []spark.Row{s.row(1), s.row(3)})
			s.check("%v overwrote the table", actor)
		}
		s.change(s.us)
		s.clean(s.them)
		s.expectEverywhere(s.rows()...)
	})
}

func TestServicesChangeTheTableType(t *testing.T) {
	morEachRelease(t, 6, func(t *testing.T, release morRelease) {
		s := svcCreate(t, release, table.Config{Type: table.CopyOnWrite})
		s.write(s.us, "upsert", s.newRows(8))
		first, firstRows := s.lastCommit().Time, s.rows()
		for _, to := range []struct {
			table.Config
			writes timeline.Action
		}{
			{table.Config{Type: table.MergeOnRead}, timeline.DeltaCommit},
			{table.Config{Type: table.CopyOnWrite}, timeline.Commit},
		} {
			s.configure(func(c *table.Config) { c.Type = to.Type })
			s.check("the table became %s", to.Type)
			s.change(s.them)
			if last := s.lastCommit(); last.Action != to.writes {
				t.Fatalf("Spark wrote a %s to a %s table", last.Action, to.Type)
			}
			s.deleteOldest(s.us)
			s.write(s.us, "bulk_insert", s.newRows(2))
			s.check("both wrote to it")
		}
		s.expectEverywhere(s.rows()...)
		s.expectOf(release, s.asOf(first), firstRows)
	})
}
