//go:build interop

package interop_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

var mdtTurns = flag.Int("metadata.turns", 0, "how many commits we and Spark take turns at beside a metadata table, on every kind of table; by default a few, on some")

// mdtServices has Spark run every service, often.
var mdtServices = morOptions{
	"hoodie.compact.inline": "true", "hoodie.compact.inline.max.delta.commits": "3",
	"hoodie.clustering.inline": "true", "hoodie.clustering.inline.max.commits": "7",
	"hoodie.clean.automatic": "true", "hoodie.cleaner.commits.retained": "3",
	"hoodie.archive.automatic": "true", "hoodie.keep.min.commits": "5", "hoodie.keep.max.commits": "6",
	"hoodie.metadata.compact.max.delta.commits": "4",
}

var mdtByRecord = morOptions{
	"hoodie.index.type": "RECORD_INDEX", "hoodie.metadata.record.index.enable": "true",
	"hoodie.metadata.record.index.min.filegroup.count": "2", "hoodie.metadata.index.column.stats.enable": "true",
}

func TestMetadataTableAlternatesWithSpark(t *testing.T) {
	svcEachTable(t, func(t *testing.T, release morRelease, c table.Config) {
		for name, options := range map[string]morOptions{"default": nil, "record index": mdtByRecord} {
			if *mdtTurns == 0 && (c.Type == table.CopyOnWrite || (options == nil) != (release.version == 8)) {
				continue
			}
			t.Run(name, func(t *testing.T) {
				s := svcTableOn(morLeaveToSpark(t, release, table.SchemaOf[svcRow](), morWith(mdtOn, options, morOptions{morWrite + "table.type": string(c.Type)})))
				s.write(s.them, "upsert", s.newRows(8))
				if s.options = morWith(s.options, mdtServices); c.Type == table.CopyOnWrite {
					s.options["hoodie.compact.inline"] = "false"
				}
				s.configure(func(c *table.Config) {
					c.Merge, c.Compaction.Commits, c.Metadata.CompactEvery = table.EventTime, 3, 3
					c.Retention, c.Clustering = table.Retention{Commits: 3, ActiveCommits: 4}, table.Clustering{Mode: table.Inline, MinFiles: 3}
				})
				indexes := s.ours().Indexes()
				mdtAlternate(s)
				s.validateMetadata(s.row(-2))
				s.same("the indexes", s.ours().Indexes(), indexes)
				t.Logf("%d commits beside %v", len(s.commits), indexes)
			})
		}
	})
}

func mdtAlternate(s *svcTable) {
	check := func() {
		s.expectOf(s.release, morQuery{snapshot: s.snapshot(), spark: mdtOn}, s.rows())
		s.expectSkipping(s.release, "id >= 0", fmt.Sprint("rev > ", s.clock-3), fmt.Sprintf("id = %d AND note > 'version'", s.nextID-1), "rev < 9")
	}
	if *mdtTurns == 0 { // Spark's turns are the slow ones
		for turn := range 34 {
			mdtTurn(s, []svcEngine{s.us, s.them}[turn%17/16], turn)
		}
		check()
		return
	}
	for turn := range *mdtTurns {
		actor, other := s.us, s.them
		if turn%2 == 1 {
			actor, other = other, actor
		}
		switch turn % 30 {
		case 10, 15:
			other.die(s.changes()...)
			s.change(actor)
			s.passRollback()
		case 22, 27:
			saved, kept := s.lastCommit().Time, maps.Clone(s.model)
			actor.savepoint(saved)
			s.change(other)
			s.deleteOldest(actor)
			actor.restore(saved)
			actor.deleteSavepoint(saved)
			s.model = kept
		default:
			mdtTurn(s, actor, turn/2)
		}
		if s.Logf("turn %d", turn); turn%3 == 0 {
			check()
		}
	}
	check()
}

func mdtTurn(s *svcTable, by svcEngine, turn int) {
	switch turn % 12 {
	case 2, 7:
		s.deleteOldest(by)
	case 3, 6:
		s.write(by, "bulk_insert", s.newRows(4))
	case 9:
		s.forgetPartition(s.row(s.nextID)["part"].(string))
		s.write(by, "insert_overwrite", s.newRows(1))
	default:
		s.change(by)
	}
}

func TestSparkUpsertsThroughOurRecordIndex(t *testing.T) {
	svcEachTable(t, func(t *testing.T, release morRelease, c table.Config) {
		if *mdtTurns == 0 && c.Type == table.MergeOnRead {
			t.Skip("only with -metadata.turns")
		}
		c.Index.Type, c.Metadata = table.RecordIndex, table.Metadata{Stats: true, CompactEvery: 3}
		s := svcCreate(t, release, c)
		s.options = morWith(s.options, mdtOn)
		s.write(s.us, "bulk_insert", s.newRows(30))
		s.write(s.us, "bulk_insert", s.newRows(30))
		s.cluster(s.us)
		s.deleteOldest(s.us)
		s.write(s.us, "upsert", s.newRows(4))
		moved := s.row(7)
		moved["part"] = "p9"
		rows := append(slices.DeleteFunc(s.changes(), func(row spark.Row) bool { return row["id"] == 7 }), moved, s.row(0), s.row(61), s.row(62))
		slices.SortStableFunc(rows, func(a, b spark.Row) int { return a["rev"].(int) - b["rev"].(int) })

		if release.version == 8 { // Spark does go by the index, and the check can fail
			stale := *s.morTable
			stale.path, stale.opened = filepath.Join(t.TempDir(), "shared"), nil
			s.must(os.CopyFS(stale.path, os.DirFS(s.path)))
			for _, log := range testkit.Must(filepath.Glob(stale.path + "/.hoodie/metadata/record_index/.*" + s.lastCommit().Time + "*")) {
				s.must(os.Remove(log))
			}
			stale.opened = testkit.Must(table.Open(t.Context(), storage.Dir(stale.path)))
			if len(stale.mdtDifferences(s.row(-2))) == 0 {
				t.Error("a stale record index passed the check")
			}
			if stale.sparkWrite(morOptions{"hoodie.parquet.small.file.limit": "0"}, s.row(61)); len(testkit.JSONRows(t, stale.snapshot())) != len(s.model)+1 {
				t.Error("a stale record index gave no duplicate")
			}
		}
		s.write(s.them, "upsert", rows)
		s.change(s.us)
		s.expectOf(release, morQuery{snapshot: s.snapshot(), spark: mdtOn}, s.rows())
		s.same("the indexes", s.ours().Indexes()[:2], []string{"column_stats", "files"})
		if *mdtTurns > 0 {
			s.validateMetadata(s.row(-2))
		}
	})
}

func TestSparkSkipsByOurStatisticsOfEveryType(t *testing.T) {
	type row struct {
		ID    int64     `hudi:"id,key"`
		Part  string    `hudi:"part,partition"`
		Small int32     `hudi:"small,ordering"`
		Flag  bool      `hudi:"flag"`
		Ratio float32   `hudi:"ratio"`
		Score float64   `hudi:"score"`
		Text  *string   `hudi:"text"`
		Price string    `hudi:"price,decimal(10,2)"`
		Day   time.Time `hudi:"day,date"`
		At    time.Time `hudi:"at"`
	}
	rowOf := func(id, n int64) row {
		at, text := time.Date(2024, 1, int(n), 0, 0, 0, 1000, time.UTC), fmt.Sprint(n, strings.Repeat("é", 100))
		r := row{id, fmt.Sprint("p", id%3), int32(n), n > 6, float32(n) / 2, float64(n), &text, fmt.Sprintf("%d.25", n-4), at.Truncate(24 * time.Hour), at}
		if id == 4 {
			r.Score, r.Text = math.NaN(), nil
		}
		return r
	}
	conditions := []string{
		"small > 6 AND flag", "ratio <= 1.0", "score > 8", "score = 1", "text IS NULL", "text > '7é'", "price < -1.5", "price = 5.25",
		"day = date'2024-01-09'", "at < timestamp'2024-01-02 12:00:00'", "_hoodie_record_key = '5'", "text = '" + *rowOf(7, 7).Text + "'",
	}
	morEachRelease(t, 6, func(t *testing.T, release morRelease) {
		m := morCreate(t, release, table.Config{Schema: table.SchemaOf[row](), Files: table.Files{SmallSize: -1}, Metadata: table.Metadata{Stats: true, CompactEvery: 2}})
		for _, rows := range [][]row{{rowOf(1, 1), rowOf(2, 2), rowOf(4, 4)}, {rowOf(3, 3), rowOf(5, 5), rowOf(7, 7)}, {rowOf(2, 9)}} {
			m.done(m.ours().Upsert(t.Context(), table.Structs(rows)))
		}
		for _, reader := range morReleases {
			if reader == release || *mdtTurns > 0 && reader.version > release.version {
				m.expectSkipping(reader, conditions...)
			}
		}
		// A file that the statistics rule out is not opened.
		for _, slice := range m.slices() {
			if slice.Partition == "p0" {
				path := filepath.Join(m.path, slice.Key(slice.Base.Name))
				m.must(os.Rename(path, path+".away"))
				defer func() { m.must(os.Rename(path+".away", path)) }()
			}
		}
		m.same("the rows", m.mdtCount(release, true, true, []string{"small > 6"}), []string{"small > 6: [2, 7]"})
	})
}
