package table_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

// heldBefore runs a writer up to a call that matches, and returns the function that lets it finish.
func heldBefore(t *testing.T, loc storage.Location, matches func(testkit.Call) bool, run func(*table.Table), opts ...table.Option) func() {
	g := newGate(matches)
	var running sync.WaitGroup
	running.Go(func() { run(reopen(t, testkit.Intercept(loc, g.around), opts...)) })
	<-g.reached
	return func() { close(g.opened); running.Wait() }
}

func closesList(c testkit.Call) bool {
	return c.Op == "close" && strings.Contains(c.Key, "/files/") && strings.HasSuffix(c.Key, ".hfile")
}

func onVersions(t *testing.T, run func(t *testing.T, v int)) {
	for _, v := range []int{6, 8} {
		t.Run(fmt.Sprint("version ", v), func(t *testing.T) { run(t, v) })
	}
}

func TestTheRecordIndexFollowsAKeyThatOverwritesMove(t *testing.T) {
	onVersions(t, func(t *testing.T, v int) {
		tbl := createFaulty(t, inMemory(), indexedConfig(v))
		upsert(t, tbl, order{1, "new", 1, "a"}, order{2, "new", 1, "a"})
		must(tbl.OverwritePartitions(t.Context(), table.Structs([]order{{1, "moved", 2, "b"}})))
		must(tbl.OverwritePartitions(t.Context(), table.Structs([]order{{2, "new", 1, "a"}})))
		expect(t, tbl, order{1, "moved", 2, "b"}, order{2, "new", 1, "a"})
		if rows := scanAll[order](t, tbl, table.WithKeys("1")); len(rows) != 1 {
			t.Errorf("by key: %v", rows)
		}
		must(tbl.Delete(t.Context(), table.Structs([]order{{1, "", 3, "b"}})))
		expect(t, tbl, order{2, "new", 1, "a"})
	})
}

func TestAZeroedLogOfTheMetadataTableLosesNoRow(t *testing.T) {
	onVersions(t, func(t *testing.T, v int) {
		loc, c := inMemory(), ordersConfig()
		c.Version, c.Metadata.Enabled = v, true
		tbl := createFaulty(t, loc, c)
		upsert(t, tbl, order{1, "old", 1, "a"})
		before := metadataFiles(t, loc, ".log.")
		upsert(t, tbl, order{1, "acknowledged", 2, "a"})
		for _, key := range metadataFiles(t, loc, ".log.") {
			if !slices.Contains(before, key) {
				data := must(loc.Read(t.Context(), key))
				check(t, loc.Put(t.Context(), key, make([]byte, len(data)), storage.PutOptions{}))
			}
		}
		tbl = reopen(t, loc)
		upsert(t, tbl, order{1, "late and older", 1, "a"})
		check(t, tbl.RebuildMetadataTable(t.Context()))
		expect(t, reopen(t, loc), order{1, "acknowledged", 2, "a"})
	})
}

func TestAMissingFileOfTheMetadataTableLosesNoRow(t *testing.T) {
	for _, part := range []string{"/files/files-", "record-index-0009"} {
		t.Run(part, func(t *testing.T) {
			loc, c := inMemory(), indexedConfig(8)
			c.Metadata.CompactEvery = 0
			tbl := createFaulty(t, loc, c)
			upsert(t, tbl, orders(0, 40, "new", 1)...)
			check(t, tbl.RebuildMetadataTable(t.Context()))
			upsert(t, tbl, order{100, "new", 1, "c"})
			check(t, loc.Delete(t.Context(), metadataFiles(t, loc, part)...))
			tbl = reopen(t, loc)
			if n := len(scanAll[order](t, tbl)); n != 41 {
				t.Fatalf("%d rows of 41", n)
			}
			upsert(t, tbl, orders(0, 40, "paid", 2)...)
			if n := len(scanAll[order](t, tbl)); n != 41 {
				t.Errorf("%d rows of 41 after an upsert", n)
			}
		})
	}
}

func TestAFlippedBitInTheMetadataTableChangesNoRead(t *testing.T) {
	onVersions(t, func(t *testing.T, v int) {
		loc, c := inMemory(), indexedConfig(v)
		c.Metadata.CompactEvery = 100
		tbl := createFaulty(t, loc, c)
		upsert(t, tbl, order{1, "old", 1, "a"})
		upsert(t, tbl, order{1, "new", 2, "a"})
		keys := metadataFiles(t, loc, "/files/.files")
		key := keys[len(keys)-1]
		data := must(loc.Read(t.Context(), key))
		var silent, failed []int
		for i := range data {
			if i > 80 && i < len(data)-30 && i%97 != 0 {
				continue
			}
			bad := slices.Clone(data)
			bad[i] ^= 1
			check(t, loc.Put(t.Context(), key, bad, storage.PutOptions{}))
			rows, err := collect(table.Scan[order](t.Context(), must(reopen(t, loc).Snapshot(t.Context()))))
			if err != nil {
				failed = append(failed, i)
			} else if len(rows) != 1 || rows[0].Status != "new" {
				silent = append(silent, i)
			}
		}
		if len(silent)+len(failed) > 0 {
			t.Errorf("of %d bytes: silently wrong %v, failed %v; %q", len(data), silent, failed, data[:70])
		}
	})
}

func TestAStalledCompactionOfTheMetadataTableHidesNoCommit(t *testing.T) {
	onVersions(t, func(t *testing.T, v int) {
		loc, clock, c := inMemory(), newClock(), ordersConfig()
		c.Version, c.Metadata = v, table.Metadata{Enabled: true, CompactEvery: 100}
		at := table.WithClock(clock.now)
		tbl := createFaulty(t, loc, c, at)
		upsert(t, tbl, order{1, "", 1, "a"})
		finish := heldBefore(t, fromOtherProcess(loc), closesList, func(w *table.Table) { _, _ = w.Archive(t.Context()) }, at)
		clock.advance(pastTheLease)
		upsert(t, tbl, order{2, "acknowledged", 1, "b"})
		check(t, tbl.RebuildMetadataTable(t.Context()))
		upsert(t, tbl, order{3, "", 1, "c"})
		finish()
		expect(t, reopen(t, loc), order{1, "", 1, "a"}, order{2, "acknowledged", 1, "b"}, order{3, "", 1, "c"})
	})
}

func TestAStalledBuildOfTheMetadataTableHidesNoCommit(t *testing.T) {
	lost := 0
	for range 12 {
		loc, clock, c := inMemory(), newClock(), ordersConfig()
		c.Metadata.Enabled = true
		at := table.WithClock(clock.now)
		tbl := createFaulty(t, loc, c, at)
		upsert(t, tbl, order{1, "", 1, "a"})
		finishWrite := heldBefore(t, fromOtherProcess(loc), closesBaseFile, func(w *table.Table) { upsert(t, w, order{2, "acknowledged", 1, "b"}) }, at)
		finishBuild := heldBefore(t, fromOtherProcess(loc), closesList, func(w *table.Table) { _ = w.RebuildMetadataTable(t.Context()) }, at)
		clock.advance(pastTheLease)
		finishWrite()
		upsert(t, tbl, order{3, "", 1, "c"})
		finishBuild()
		if len(scanAll[order](t, reopen(t, loc))) != 3 {
			lost++
		}
	}
	if lost > 0 {
		t.Errorf("a commit vanished in %d of 12 runs", lost)
	}
}

func TestACleanThatEndsLateHidesNoKey(t *testing.T) {
	loc, c := inMemory(), indexedConfig(8)
	c.Retention = table.Retention{Commits: 2, ActiveCommits: 4}
	var failing atomic.Bool
	createFaulty(t, loc, c)
	tbl := reopen(t, testkit.Intercept(loc, func(call testkit.Call, run func() error) error {
		if failing.Load() && call.Op == "delete" && !strings.HasPrefix(call.Key, ".hoodie") {
			return errInjected
		}
		return run()
	}))
	failing.Store(true)
	for i := range 8 {
		upsert(t, tbl, order{100, "", int64(i), "c"})
	}
	upsert(t, tbl, orders(0, 20, "new", 1)...)
	for i := range 40 {
		upsert(t, tbl, order{100, "", int64(10 + i), "c"})
	}
	sound(t, "before the clean ends", tbl)
	failing.Store(false)
	must(tbl.Clean(t.Context()))
	upsert(t, reopen(t, loc), orders(0, 20, "paid", 2)...)
	if n := len(scanAll[order](t, reopen(t, loc))); n != 21 {
		t.Errorf("%d rows, want 21", n)
	}
}

func TestARecordIndexFromBeforeARestoreIsNotBelieved(t *testing.T) {
	onVersions(t, func(t *testing.T, v int) {
		ctx, loc := t.Context(), inMemory()
		tbl := createFaulty(t, loc, indexedConfig(v))
		saved := upsert(t, tbl, order{1, "kept", 1, "a"}, order{2, "kept", 1, "a"}).Time
		must(tbl.Savepoint(ctx, saved, ""))
		must(tbl.Delete(ctx, table.Structs([]order{{1, "", 2, "a"}})))
		check(t, tbl.RebuildMetadataTable(ctx))
		before := testkit.Copy(ctx, inMemory(), loc)
		must(tbl.Restore(ctx, saved))
		settings := must(loc.Read(ctx, props.SettingsKey))
		if upsert(t, tbl, order{2, "kept", 1, "a"}); !bytes.Equal(settings, must(loc.Read(ctx, props.SettingsKey))) {
			t.Error("the metadata table was rebuilt twice")
		}

		// As Hudi's restore leaves it: a sound record index that lacks the key.
		check(t, tbl.RebuildMetadataTable(ctx))
		stale := metadataFiles(t, before, "record-index-")
		for i, key := range metadataFiles(t, loc, "record-index-") {
			check(t, loc.Put(ctx, key, must(before.Read(ctx, stale[i])), storage.PutOptions{}))
		}
		check(t, loc.Put(ctx, props.SettingsKey, must(before.Read(ctx, props.SettingsKey)), storage.PutOptions{}))
		tbl = reopen(t, loc)
		if rows := scanAll[order](t, tbl, table.WithKeys("1")); len(rows) != 1 {
			t.Errorf("by key: %v", rows)
		}
		upsert(t, tbl, order{1, "changed", 3, "a"})
		expect(t, tbl, order{1, "changed", 3, "a"}, order{2, "kept", 1, "a"})
		sound(t, "after the write", tbl)
	})
}

func TestARebuildReachesOpenTables(t *testing.T) {
	loc, c := inMemory(), ordersConfig()
	c.Metadata.Enabled = true
	tbl := createFaulty(t, loc, c)
	upsert(t, tbl, order{1, "old", 1, "a"})
	missed := upsert(t, tbl, order{1, "new", 2, "a"})
	check(t, loc.Delete(t.Context(), metadataFiles(t, loc, "-0_"+missed.Time)...))
	expect(t, must(table.Open(t.Context(), loc, table.WithStorageListing())), order{1, "new", 2, "a"})
	running := reopen(t, loc)
	scanAll[order](t, running)
	check(t, tbl.RebuildMetadataTable(t.Context()))
	expect(t, running, order{1, "new", 2, "a"})
}

func TestACommitOpensNoOldFileForItsStatistics(t *testing.T) {
	type blob struct {
		ID  int64  `hudi:"id,key"`
		Raw []byte `hudi:"raw"`
		Day string `hudi:"dt,partition"`
	}
	loc := inMemory()
	c := table.Config{Schema: table.SchemaOf[blob](), Metadata: table.Metadata{Stats: true}}
	c.Clustering.Mode = table.Manual
	tbl := createFaulty(t, loc, c)
	for i := range int64(30) {
		must(tbl.BulkInsert(t.Context(), table.Structs([]blob{{i, []byte("x"), "a"}})))
	}
	var opened sync.Map
	must(reopen(t, testkit.Intercept(loc, func(c testkit.Call, run func() error) error {
		if !c.Changes() && strings.HasPrefix(c.Key, "a/") && strings.HasSuffix(c.Key, ".parquet") {
			opened.Store(c.Key, nil)
		}
		return run()
	})).BulkInsert(t.Context(), table.Structs([]blob{{99, []byte("x"), "a"}})))
	n := 0
	for range opened.Range {
		n++
	}
	if n > 1 {
		t.Errorf("a bulk insert opened %d old files", n)
	}
}

func TestAnOldSnapshotFindsItsKeysAfterARebuild(t *testing.T) {
	loc, c := inMemory(), indexedConfig(8)
	c.Retention = table.Retention{Age: time.Hour, ActiveCommits: 4}
	tbl := createFaulty(t, loc, c)
	upsert(t, tbl, order{1, "", 1, "a"}, order{2, "", 1, "b"})
	old := must(reopen(t, loc).Snapshot(t.Context()))
	must(tbl.Delete(t.Context(), table.Structs([]order{{1, "", 2, "a"}})))
	check(t, tbl.RebuildMetadataTable(t.Context()))
	for i := range int64(40) {
		upsert(t, tbl, order{2, "", 2 + i, "b"})
	}
	if rows := must(collect(table.Scan[order](t.Context(), old, table.WithKeys("1")))); len(rows) != 1 {
		t.Errorf("by key: %v", rows)
	}
}

func TestWhatTheMetadataTableCannotHoldIsRefused(t *testing.T) {
	for words, rows := range map[string][]order{"is in two file groups": {{1, "", 1, "a"}, {1, "", 1, "b"}}, "__all_partitions__": {{1, "", 1, "__all_partitions__"}}} {
		tbl := create(t, inMemory(), ordersConfig(), table.WithLogger(failOnErrors(t)))
		upsert(t, tbl, rows...)
		refused(t, tbl.Configure(t.Context(), func(c *table.Config) { c.Index.Type = table.RecordIndex }), table.ErrInvalid, words)
		upsert(t, tbl, rows...)
		if expect(t, tbl, rows...); tbl.Config().Index.Global || len(tbl.Indexes()) > 0 {
			t.Errorf("the table has %+v and %v", tbl.Config().Index, tbl.Indexes())
		}
	}
}

func TestTheNextWriteFinishesACleanThatStopped(t *testing.T) {
	loc, c := inMemory(), ordersConfig()
	c.Type, c.Retention = table.CopyOnWrite, table.Retention{Commits: 10}
	dying := must(table.OpenOrCreate(t.Context(), testkit.Intercept(loc, func(call testkit.Call, run func() error) error {
		if call.Op == "delete" && strings.HasSuffix(call.Key, ".parquet") {
			return errors.New("killed")
		}
		return run()
	}), c))
	for i := int64(0); len(instants(t, dying, timeline.Clean)) == 0; i++ {
		upsert(t, dying, order{1, "new", i, "a"})
	}
	if clean := instants(t, dying, timeline.Clean)[0]; clean.IsCompleted() {
		t.Fatal("the clean did not stop")
	}
	next := must(table.Open(t.Context(), loc, table.WithClock(func() time.Time { return time.Now().Add(time.Hour) })))
	upsert(t, next, order{1, "new", 99, "a"})
	sound(t, "after the next write", next)
}
