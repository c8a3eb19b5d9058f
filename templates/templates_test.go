package templates_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/streamer/job"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/templates"
)

type row struct {
	ID   string `hudi:"id,key" json:"id"`
	Note string `hudi:"note" json:"note"`
}

// rows returns keys in descending order.
func rows(from, to int, note string) (all []row) {
	for id := to - 1; id >= from; id-- {
		all = append(all, row{fmt.Sprintf("%06d", id), fmt.Sprint(note, " order number ", id*7919)})
	}
	return all
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loadJob(t *testing.T, template, incoming, target string) *job.Job {
	flags := job.Flags()
	check(t, flags.Parse([]string{"--props", template, "--target-base-path", target, "--hoodie-conf", "hoodie.streamer.source.dfs.root=" + incoming}))
	j, err := job.Load(t.Context(), flags, job.Environment{})
	check(t, err)
	for _, setting := range j.Settings() {
		if setting.Status != job.Honoured {
			t.Errorf("%s: %s is %s", template, setting.Key, setting.Status)
		}
	}
	return j
}

// subject is a table, and the way that it is written.
type subject struct {
	*table.Table
	write func([]row) *table.Commit
}

func (s subject) files(t *testing.T) (baseBytes int64, base, logs int) {
	files := testkit.Must(s.Stats(t.Context())).Files
	return files.BaseBytes, files.Base, files.Logs
}

func (s subject) scan(t *testing.T, opts ...table.ReadOption) (all []row) {
	for r, err := range table.Scan[row](t.Context(), testkit.Must(s.Snapshot(t.Context())), opts...) {
		check(t, err)
		all = append(all, r)
	}
	return all
}

func create(t *testing.T, folder string, settings config.Config) *table.Table {
	created := testkit.Must(table.Create(t.Context(), storage.Dir(folder), settings))
	t.Cleanup(func() { check(t, created.Close(context.Background())) })
	return created
}

func fromGo(t *testing.T, template func(*schema.Schema) config.Config) subject {
	created := create(t, t.TempDir(), template(table.SchemaOf[row]()))
	return subject{created, func(batch []row) *table.Commit {
		return testkit.Must(created.Upsert(t.Context(), table.Structs(batch)))
	}}
}

func withDefaults(t *testing.T) subject {
	return fromGo(t, func(s *schema.Schema) config.Config { return config.Config{Schema: s} })
}

// fromProperties starts with a table that has only a type, which a job cannot change.
func fromProperties(t *testing.T, template string, kind config.TableType) subject {
	incoming, target, landed := t.TempDir(), t.TempDir(), 0
	created := create(t, target, config.Config{Schema: table.SchemaOf[row](), Type: kind})
	return subject{created, func(batch []row) (commit *table.Commit) {
		landed++
		check(t, os.WriteFile(filepath.Join(incoming, fmt.Sprint(landed, ".json")), testkit.Must(json.Marshal(batch)), 0o666))
		j := loadJob(t, template, incoming, target)
		j.Streamer.OnCommit = func(c *table.Commit, _ source.Position) { commit = c }
		check(t, j.Run(t.Context()))
		return commit
	}}
}

func bothWays(t *testing.T, function func(*schema.Schema) config.Config, file string, test func(*testing.T, subject)) {
	t.Run("Go", func(t *testing.T) { test(t, fromGo(t, function)) })
	t.Run("properties", func(t *testing.T) { test(t, fromProperties(t, file, function(nil).Type)) })
}

func TestFrequentUpdatesWriteLittleAndAreCompacted(t *testing.T) {
	bothWays(t, templates.FrequentUpdates, "frequent-updates.properties", func(t *testing.T, s subject) {
		load := s.write(rows(0, 20_000, "new"))
		for commits := 2; commits <= 10; commits++ {
			if update := s.write(rows(commits, commits+1, "paid")); update.Updates != 1 || update.Bytes > load.Bytes/50 {
				t.Errorf("updating %d rows wrote %d bytes, in a table of %d", update.Updates, update.Bytes, load.Bytes)
			}
			if _, _, logs := s.files(t); (logs == 0) != (commits == 10) {
				t.Errorf("%d logs after %d commits", logs, commits)
			}
		}
	})
}

func TestRareUpdatesLeaveSmallerFilesAndNothingToMerge(t *testing.T) {
	usual := withDefaults(t).write(rows(0, 20_000, "new")).Bytes
	bothWays(t, templates.RareUpdates, "rare-updates.properties", func(t *testing.T, s subject) {
		s.write(rows(0, 20_000, "new"))
		update := rows(5, 6, "paid")
		s.write(update)
		if bytes, _, logs := s.files(t); logs > 0 || bytes > usual*4/5 {
			t.Errorf("%d logs and %d bytes, against %d by default", logs, bytes, usual)
		}
		if !slices.Contains(s.scan(t, table.ReadOptimized()), update[0]) {
			t.Error("the base files lack the update")
		}
	})
}

func TestBulkLoadsRewriteNothing(t *testing.T) {
	filesAfterThreeLoads := func(t *testing.T, s subject) int {
		for load := range 3 {
			s.write(rows(load*1000, (load+1)*1000, "new"))
		}
		_, base, _ := s.files(t)
		return base
	}
	if files := filesAfterThreeLoads(t, withDefaults(t)); files != 1 {
		t.Fatalf("%d files by default, so the test shows nothing", files)
	}
	bothWays(t, templates.BulkLoad, "bulk-load.properties", func(t *testing.T, s subject) {
		if files, count := filesAfterThreeLoads(t, s), len(s.scan(t)); files != 3 || count != 3000 {
			t.Errorf("%d rows in %d files", count, files)
		}
	})
}

func TestABulkLoadJobSortsByKey(t *testing.T) {
	s, batch := fromProperties(t, "bulk-load.properties", table.CopyOnWrite), rows(0, 100, "new")
	commit := s.write(batch)
	if slices.Reverse(batch); commit.Operation != "BULK_INSERT" || !slices.Equal(s.scan(t), batch) {
		t.Errorf("%s left %v", commit.Operation, s.scan(t))
	}
}

func TestATemplateLeavesTheRetentionOpen(t *testing.T) {
	settings := templates.FrequentUpdates(table.SchemaOf[row]())
	settings.Retention.FileVersions = 3
	if got := create(t, t.TempDir(), settings).Config().Retention; got != (table.Retention{FileVersions: 3}) {
		t.Errorf("the retention is %+v", got)
	}
}
