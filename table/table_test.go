package table_test

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"gocloud.dev/blob/fileblob"
	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

func TestReplicasRaceToCreate(t *testing.T) {
	for _, loc := range []storage.Location{inMemory(), storage.Dir(t.TempDir() + "/new/orders")} {
		refused(t, failure(table.Open(t.Context(), loc)), table.ErrNotFound, "orders")
		var replicas sync.WaitGroup
		for i := range 8 {
			replicas.Go(func() {
				tbl, err := table.OpenOrCreate(t.Context(), loc, table.Config{Schema: table.SchemaOf[order](), Index: table.Index{Buckets: 1 + i}})
				if err == nil {
					_, err = tbl.Upsert(t.Context(), table.Structs(orders(0, 20, "new", int64(i))))
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		replicas.Wait()
		expect(t, must(table.Open(t.Context(), loc)), orders(0, 20, "new", 7)...)
		refused(t, failure(table.Create(t.Context(), loc, ordersConfig())), table.ErrExists)
		refused(t, failure(table.OpenOrCreate(t.Context(), loc, table.Config{Key: []string{"status"}})), table.ErrSchemaMismatch, "key")
	}
}

func TestTablesShareABucketAndLeaveItOpen(t *testing.T) {
	bucket := memblob.OpenBucket(nil)
	prefixes := []string{"", "orders", "orders2", "orders/nested"}
	for i, prefix := range prefixes {
		tbl := create(t, storage.In(bucket, prefix), ordersConfig())
		upsert(t, tbl, order{int64(i), prefix, 1, "d"})
		check(t, tbl.Close(t.Context()))
		refused(t, failure(tbl.Upsert(t.Context(), table.Maps(nil))), table.ErrInvalid, "closed")
	}
	for i, prefix := range prefixes {
		expect(t, must(table.Open(t.Context(), storage.In(bucket, prefix))), order{int64(i), prefix, 1, "d"})
	}
}

func TestMemblobNeedsNeitherDiskNorTime(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir()+"/missing")
	tbl := create(t, inMemory(), ordersConfig(), table.WithClock(newClock().now), table.WithMemory(1<<10))
	last := ""
	for ts := range int64(40) {
		commit := upsert(t, tbl, orders(0, 200, "new", ts)...)
		if commit.Time <= last || commit.Completed <= commit.Time || !strings.HasPrefix(commit.Time, "20250301120000") {
			t.Fatalf("after %s came %+v", last, commit.Instant)
		}
		last = commit.Completed
	}
	expect(t, tbl, orders(0, 200, "new", 39)...)
}

func TestFileblobIsReadOnly(t *testing.T) {
	dir := t.TempDir()
	upsert(t, create(t, storage.Dir(dir), ordersConfig()), orders(0, 4, "new", 1)...)
	tbl := must(table.Open(t.Context(), storage.In(must(fileblob.OpenBucket(dir, nil)), "")))
	expect(t, tbl, orders(0, 4, "new", 1)...)
	refused(t, failure(tbl.Upsert(t.Context(), table.Maps(nil))), table.ErrUnsupported, "storage.Dir")
}

func TestBadConfigsAreRefusedBeforeAnythingIsWritten(t *testing.T) {
	type loop struct{ Next *loop }
	for word, change := range map[string]func(*table.Config){
		"Schema":          func(c *table.Config) { c.Schema = nil },
		"contains itself": func(c *table.Config) { c.Schema = table.SchemaOf[loop]() },
		"ordring": func(c *table.Config) {
			c.Schema = table.SchemaOf[struct {
				N int `hudi:"n,ordring"`
			}]()
		},
		"nokey":     func(c *table.Config) { c.Key = []string{"nokey"} },
		"noday":     func(c *table.Config) { c.Partition = []string{"noday"} },
		"nots":      func(c *table.Config) { c.Ordering = []string{"nots"} },
		"version 9": func(c *table.Config) { c.Ordering = []string{"ts", "id"} },
		"not 7":     func(c *table.Config) { c.Version = 7 },
		"cow":       func(c *table.Config) { c.Type = "cow" },
		"hbase":     func(c *table.Config) { c.Index.Type = "hbase" },
		"global":    func(c *table.Config) { c.Index = table.Index{Buckets: 4, Global: true} },
		"lzo":       func(c *table.Config) { c.Files.Codec = "lzo" },
		"newest":    func(c *table.Config) { c.Merge = "newest" },
		"negative":  func(c *table.Config) { c.Retention.Age = -time.Hour },
		"often":     func(c *table.Config) { c.Compaction.Mode = "often" },
	} {
		dir, c := t.TempDir()+"/table", ordersConfig()
		change(&c)
		refused(t, failure(table.Create(t.Context(), storage.Dir(dir), c)), table.ErrInvalid, word)
		if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s: the folder was made", word)
		}
	}
}

func TestSettingsAreRemembered(t *testing.T) {
	ctx, loc := t.Context(), inMemory()
	tbl := create(t, loc, table.Config{Schema: table.SchemaOf[order](), Files: table.Files{Codec: "zstd"}, Retention: table.Retention{Age: time.Hour}})
	check(t, tbl.Configure(ctx, func(c *table.Config) { c.Index = table.Index{Type: table.SimpleIndex, Global: true} }))
	got := must(table.Open(ctx, loc)).Config()
	want := table.Config{
		Name: "orders", Schema: got.Schema, Type: table.CopyOnWrite, Version: 8, Key: []string{"id"}, Partition: []string{"dt"}, Ordering: []string{"ts"},
		Keys: table.Keys{Generator: config.SimpleKeys}, Merge: table.EventTime, Index: table.Index{Type: table.SimpleIndex, Global: true},
		Files: table.Files{Codec: "zstd"}, Retention: table.Retention{Age: time.Hour}, TimelineZone: "UTC",
	}
	if !reflect.DeepEqual(got, want) || !got.Schema.Row().Equal(table.SchemaOf[order]().Row()) {
		t.Errorf("got %+v", got)
	}
	for word, change := range map[string]func(*table.Config){
		"Key":           func(c *table.Config) { c.Key[0] = "status" },
		"Keys":          func(c *table.Config) { c.Keys.HiveStyle = true },
		"Merge":         func(c *table.Config) { c.Merge = table.CommitTime },
		"Version":       func(c *table.Config) { c.Version = 9 },
		"bucket layout": func(c *table.Config) { c.Index = table.Index{Type: table.BucketIndex, Buckets: 4} },
	} {
		refused(t, tbl.Configure(ctx, change), table.ErrInvalid, word)
	}
}

func withProperties(t *testing.T, loc storage.Location, lines string) {
	t.Helper()
	const key = ".hoodie/hoodie.properties"
	check(t, loc.Put(t.Context(), key, append(must(loc.Read(t.Context(), key)), lines+"\n"...), storage.PutOptions{}))
}

func TestWhatCannotBeDoneRightlyIsRefusedByName(t *testing.T) {
	for _, c := range []struct {
		property, word string
		readable       bool
	}{
		{"hoodie.table.version=10", "version 10", false},
		{"hoodie.table.base.file.format=ORC", "ORC", false},
		{"hoodie.bootstrap.base.path=/old", "bootstrap", false},
		{"hoodie.table.metadata.partitions=files,bloom_filters", "bloom_filters with Table.DropIndex", true},
		{"hoodie.table.metadata.partitions.inflight=column_stats", "column_stats with Table.DropIndex", true},
		{"hoodie.table.cdc.enabled=true\nhoodie.table.cdc.supplemental.logging.mode=future", "FUTURE", true},
		{"hoodie.record.merge.mode=CUSTOM\nhoodie.compaction.payload.class=com.example.Payload", "com.example.Payload", true},
		{"hoodie.table.keygenerator.class=com.example.Keys", "com.example.Keys", true},
	} {
		loc := inMemory()
		tbl := createFaulty(t, loc, ordersConfig())
		upsert(t, tbl, orders(0, 2, "new", 1)...)
		withProperties(t, loc, c.property)
		refused(t, failure(tbl.Upsert(t.Context(), table.Structs(orders(0, 2, "paid", 2)))), table.ErrUnsupported, c.word)
		if c.readable {
			expect(t, tbl, orders(0, 2, "new", 1)...)
		} else {
			refused(t, failure(table.Open(t.Context(), loc)), table.ErrUnsupported, c.word)
		}
	}
}

// disowned returns the table as if another engine had created it, recording only what Spark does.
func disowned(t *testing.T, loc storage.Location, unrecorded ...string) *table.Table {
	const key = ".hoodie/hoodie.properties"
	var kept strings.Builder
	for line := range strings.Lines(string(must(loc.Read(t.Context(), key)))) {
		if !strings.HasPrefix(line, "hoodie.index") && !strings.HasPrefix(line, "hoodie.bucket") && !strings.Contains(line, "encoding") &&
			(len(unrecorded) == 0 || !strings.Contains(line, unrecorded[0])) {
			kept.WriteString(line)
		}
	}
	check(t, errors.Join(loc.Put(t.Context(), key, []byte(kept.String()), storage.PutOptions{}), loc.Delete(t.Context(), ".hoodie/hudi-go.json")))
	return must(table.Open(t.Context(), loc))
}

func TestWhatSparkDoesNotRecordMustBeSupplied(t *testing.T) {
	hours := config.Time{Type: "UNIX_TIMESTAMP", OutputFormat: "yyyy-MM-dd-HH", OutputZone: "Asia/Tokyo"}
	for name, c := range map[string]struct {
		config           table.Config
		unrecorded, word string
		wrong, right     func(*table.Config)
	}{
		"buckets": {table.Config{Index: table.Index{Buckets: 5}}, "\x00", "--buckets",
			func(c *table.Config) { c.Index = table.Index{Type: table.BucketIndex, Buckets: 4} },
			func(c *table.Config) { c.Index = table.Index{Type: table.BucketIndex, Buckets: 5} }},
		"output zone": {table.Config{Partition: []string{"ts"}, Keys: table.Keys{Time: hours}}, "output.timezone", "OutputZone",
			nil, func(c *table.Config) { c.Keys.Time = hours }},
		"merge rule": {table.Config{Version: 6}, "payload", "Config.Merge", nil, func(c *table.Config) { c.Merge = table.EventTime }},
		"zone":       {table.Config{}, "timeline.timezone", "TimelineZone", nil, func(c *table.Config) { c.TimelineZone = "UTC" }},
		"key form":   {table.Config{Keys: table.Keys{Generator: config.ComplexKeys, SingleField: config.FieldPrefixed}}, "\x00", "", nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			loc := inMemory()
			c.config.Schema = table.SchemaOf[order]()
			upsert(t, create(t, loc, c.config, table.WithClock(newClock().now)), orders(0, 40, "new", 1)...)
			tbl := disowned(t, loc, c.unrecorded)
			for _, supply := range []func(*table.Config){c.wrong, c.right} {
				if supply != nil {
					refused(t, failure(tbl.Upsert(t.Context(), table.Structs(orders(0, 40, "paid", 1)))), table.ErrInvalid, c.word)
					check(t, tbl.Configure(t.Context(), supply))
				}
			}
			for i := range 14 {
				upsert(t, tbl, orders(0, 40, fmt.Sprint("paid", i), 1)...)
			}
			expect(t, tbl, orders(0, 40, "paid13", 1)...)
			refused(t, failure(tbl.Clean(t.Context())), table.ErrInvalid, "Retention")
		})
	}
}
