package table_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/verify"
)

func indexedConfig(version int) table.Config {
	c := ordersConfig()
	c.Version, c.Index.Type, c.Metadata = version, table.RecordIndex, table.Metadata{Stats: true, CompactEvery: 3}
	return c
}

// outsideCalls returns the calls that a new handle makes outside .hoodie.
func outsideCalls(t *testing.T, loc storage.Location, use func(*table.Table)) (calls []string) {
	var mu sync.Mutex
	use(must(table.Open(t.Context(), testkit.Intercept(loc, func(call testkit.Call, run func() error) error {
		if mu.Lock(); !strings.HasPrefix(call.Key, ".hoodie") && !call.Changes() {
			calls = append(calls, call.Op+" "+strings.Split(call.Key, "/")[0])
		}
		mu.Unlock()
		return run()
	}), table.WithLogger(failOnErrors(t)))))
	return slices.Compact(slices.Sorted(slices.Values(calls)))
}

func metadataFiles(t *testing.T, loc storage.Location, part string) (keys []string) {
	for _, entry := range testkit.Files(t.Context(), loc) {
		if strings.HasPrefix(entry.Key, ".hoodie/metadata/") && strings.Contains(entry.Key, part) {
			keys = append(keys, entry.Key)
		}
	}
	return slices.Sorted(slices.Values(keys))
}

func TestPlansListNoFolderAndOpenNoFileThatIsRuledOut(t *testing.T) {
	for _, version := range []int{6, 8, 9} {
		loc, all := inMemory(), []order{{1, "new", 10, "a"}, {2, "paid", 20, "b"}, {3, "sent", 30, "c"}, {4, "new", 40, "d"}}
		tbl := create(t, loc, indexedConfig(version))
		for _, row := range all {
			upsert(t, tbl, row)
		}
		for name, option := range map[string]table.ReadOption{"filter": table.Where(filter.And(filter.Gt("ts", 15), filter.Lt("status", "r"), filter.Lt("id", 4))), "key": table.WithKeys("2", "9")} {
			calls := outsideCalls(t, loc, func(tbl *table.Table) {
				testkit.SameLines(t, linesOf(scanAll[order](t, tbl, option)), linesOf(all[1:2]))
			})
			if calls = slices.DeleteFunc(calls, func(call string) bool { return strings.HasSuffix(call, " b") && call != "list b" }); len(calls) > 0 {
				t.Errorf("version %d, by %s: %v", version, name, calls)
			}
		}
		moved := order{2, "moved", 50, "c"}
		calls := outsideCalls(t, loc, func(tbl *table.Table) { upsert(t, tbl, moved) })
		if slices.ContainsFunc(calls, func(call string) bool { return strings.HasSuffix(call, " a") || strings.HasSuffix(call, " d") }) {
			t.Errorf("version %d, an upsert: %v", version, calls)
		}
		expect(t, tbl, all[0], moved, all[2], all[3])
	}
}

func TestAnOldSnapshotFindsKeysThatTheRecordIndexHasSinceLost(t *testing.T) {
	for _, version := range []int{6, 8} {
		for commits := range 12 {
			tbl := create(t, inMemory(), indexedConfig(version))
			upsert(t, tbl, orders(0, 4, "new", 1)...)
			old := must(tbl.Snapshot(t.Context()))
			must(tbl.Delete(t.Context(), table.Structs(orders(1, 2, "", 2))))
			for i := range commits {
				upsert(t, tbl, orders(10+i, 11+i, "new", 1)...)
			}
			testkit.SameLines(t, linesOf(must(collect(table.Scan[order](t.Context(), old, table.WithKeys("1"))))), linesOf(orders(1, 2, "new", 1)))
		}
	}
}

func TestTheMetadataTableStaysSmall(t *testing.T) {
	for _, version := range []int{6, 8} {
		loc, c := inMemory(), indexedConfig(version)
		c.Retention = table.Retention{Commits: 2, ActiveCommits: 4}
		tbl := create(t, loc, c, table.WithClock(newClock().now), table.WithLogger(failOnErrors(t)))
		for i := range 60 {
			upsert(t, tbl, orders(i, i+1, "new", 1)...)
		}
		expect(t, tbl, orders(0, 60, "new", 1)...)
		files, own, data := metadataFiles(t, loc, "/files/"), metadataFiles(t, loc, ".requested"), must(tbl.Timeline(t.Context())).Commits()
		if len(files) > 20 || len(own) > 35 || len(data) > 8 {
			t.Errorf("version %d has %d files of lists, and %d and %d active instants", version, len(files), len(own), len(data))
		}
	}
}

func TestTheMetadataTableFollowsTheSettings(t *testing.T) {
	loc := inMemory()
	tbl := create(t, loc, ordersConfig(), table.WithLogger(failOnErrors(t)))
	upsert(t, tbl, orders(0, 4, "new", 1)...)
	refused(t, tbl.RebuildMetadataTable(t.Context()), table.ErrNotFound, "no metadata table")
	for i, step := range []struct {
		change func(*table.Config)
		want   string
	}{
		{func(c *table.Config) { c.Metadata.Enabled = true }, "files"},
		{func(c *table.Config) { c.Metadata.Stats, c.Index.Type = true, table.RecordIndex }, "column_stats files partition_stats record_index"},
		{func(c *table.Config) { c.Metadata.Stats = false }, "files record_index"},
		{func(c *table.Config) { c.Index.Type = table.BloomIndex }, "files"},
		{func(c *table.Config) { c.Metadata.Enabled = false }, ""},
	} {
		check(t, tbl.Configure(t.Context(), step.change))
		upsert(t, tbl, orders(0, 5+i, "new", 1)...)
		expect(t, tbl, orders(0, 5+i, "new", 1)...)
		if sound(t, step.want, tbl); strings.Join(tbl.Indexes(), " ") != step.want {
			t.Fatalf("the indexes are %v, want %s", tbl.Indexes(), step.want)
		}
	}
	testkit.SameLines(t, metadataFiles(t, loc, ""), nil)
}

func TestAMetadataTableThatAppearsDuringAWriteGetsIt(t *testing.T) {
	loc := inMemory()
	other := create(t, loc, ordersConfig())
	var once sync.Once
	tbl := must(table.Open(t.Context(), testkit.Intercept(loc, func(call testkit.Call, run func() error) error {
		if call.Op == "close" {
			once.Do(func() { check(t, other.Configure(t.Context(), func(c *table.Config) { c.Metadata.Stats = true })) })
		}
		return run()
	})))
	upsert(t, tbl, orders(0, 2, "new", 1)...)
	expect(t, must(table.Open(t.Context(), loc, table.WithLogger(failOnErrors(t)))), orders(0, 2, "new", 1)...)
}

func TestVerifyFindsAStaleMetadataTableAndARebuildMendsIt(t *testing.T) {
	for _, partition := range []string{"files", "partition_stats", "record_index"} {
		loc, c := inMemory(), indexedConfig(8)
		c.Metadata.CompactEvery = 0
		tbl := create(t, loc, c)
		upsert(t, tbl, orders(0, 2, "new", 1)...)
		missed := upsert(t, tbl, orders(1, 4, "paid", 2)...)
		for _, log := range metadataFiles(t, loc, "/"+partition+"/") {
			if strings.Contains(log, missed.Time) {
				check(t, loc.Delete(t.Context(), log))
			}
		}
		if faults := must(tbl.Verify(t.Context())).Faults; len(faults) == 0 || faults[0].Kind != verify.StaleIndex {
			t.Errorf("with %s stale, the faults are %v", partition, faults)
		}
		check(t, tbl.RebuildMetadataTable(t.Context()))
		expect(t, tbl, append(orders(0, 1, "new", 1), orders(1, 4, "paid", 2)...)...)
	}
}

func TestAMetadataTableThatIsDamagedOrGoneIsDoneWithoutAndRebuilt(t *testing.T) {
	for _, gone := range []bool{false, true} {
		loc := inMemory()
		upsert(t, create(t, loc, indexedConfig(8)), orders(0, 4, "new", 1)...)
		for _, key := range metadataFiles(t, loc, "-0_") {
			check(t, loc.Put(t.Context(), key, []byte("damaged"), storage.PutOptions{}))
		}
		if gone {
			check(t, loc.Discard(t.Context(), ".hoodie/metadata"))
		}
		tbl := must(table.Open(t.Context(), loc))
		testkit.SameLines(t, linesOf(scanAll[order](t, tbl, table.WithKeys("1"), table.Where(filter.Eq("ts", 1)))), linesOf(orders(1, 2, "new", 1)))
		for range 5 {
			upsert(t, tbl, orders(0, 6, "paid", 2)...)
		}
		if expect(t, tbl, orders(0, 6, "paid", 2)...); len(tbl.Indexes()) != 4 {
			t.Errorf("the indexes are %v", tbl.Indexes())
		}
	}
}

func TestAPurgeLeavesNoDeletedKeyInTheMetadataTable(t *testing.T) {
	loc := inMemory()
	tbl := create(t, loc, indexedConfig(8))
	upsert(t, tbl, orders(0, 4, "new", 1)...)
	must(tbl.Delete(t.Context(), table.Structs(orders(3, 4, "", 2))))
	before := metadataFiles(t, loc, "-0_")
	must(tbl.Purge(t.Context()))
	if after := metadataFiles(t, loc, "-0_"); slices.ContainsFunc(after, func(key string) bool { return slices.Contains(before, key) }) || len(after) == 0 {
		t.Errorf("the files were %v, and are %v", before, after)
	}
}

func TestSparksTablesWithAMetadataTableTakeOurWrites(t *testing.T) {
	archives := must(filepath.Glob(sharedTables + "/*/v9_txns_*_meta.zip"))
	if len(archives) == 0 {
		t.Skip("there are no tables in", sharedTables)
	}
	for _, archive := range archives {
		tbl := must(table.Open(t.Context(), unzipTable(t, archive), table.WithLogger(failOnErrors(t))))
		sound(t, archive, tbl)
		for _, name := range tbl.Indexes() {
			if strings.HasPrefix(name, "secondary_index") {
				refused(t, failure(tbl.Upsert(t.Context(), table.Maps(nil))), table.ErrUnsupported, name)
				refused(t, tbl.DropIndex(t.Context(), "record_index"), table.ErrInvalid, "drop that first")
				check(t, tbl.DropIndex(t.Context(), name))
			}
		}
		check(t, tbl.Configure(t.Context(), func(c *table.Config) { c.TimelineZone, c.Metadata.CompactEvery = "UTC", 2 }))
		want := testkit.ParseJSONLines(t, must(os.ReadFile(strings.TrimSuffix(archive, ".zip")+".jsonl")))
		for range 3 {
			must(tbl.Delete(t.Context(), table.Maps(want[:1])))
			must(tbl.Upsert(t.Context(), table.Maps(want)))
		}
		snapshot := must(tbl.Snapshot(t.Context()))
		testkit.SameRows(t, must(snapshot.Fields()), testkit.JSONRows(t, snapshot), want)
		sound(t, archive, tbl)
	}
}

func TestALogOfManyBlocksHasTheStatisticsOfThemAll(t *testing.T) {
	c := indexedConfig(8)
	c.Type = table.MergeOnRead
	tbl := create(t, inMemory(), c, table.WithMemory(16<<20), table.WithSpillDir(t.TempDir()))
	rows := make([]order, 2000)
	for i := range rows {
		rows[i] = order{int64(i), "new", 1, "a"}
	}
	upsert(t, tbl, rows...)
	for i := range rows {
		rows[i].Status, rows[i].TS = strings.Repeat("x", 10<<10), int64(2+i)
	}
	logged := upsert(t, tbl, rows...).Written[0]
	stats := logged.Columns()[2]
	if logged.LogVersion == 0 || logged.Rows != 2000 || stats.Min != int64(2) || stats.Max != int64(2001) {
		t.Errorf("%s has %d rows, and the statistics %v", logged.Path, logged.Rows, stats)
	}
	expect(t, tbl, rows...)
}
