//go:build interop

package main

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/servers"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

// BenchmarkMetadataPlan times a process that starts cold, from opening a distant table of 10,000 partitions to knowing which files a filter needs.
//
//	go test -tags interop ./bench -run '^$' -bench Metadata -benchtime 3x -timeout 1h
func BenchmarkMetadataPlan(b *testing.B) {
	type reading struct {
		ID     int64 `hudi:"id,key"`
		Sensor int64 `hudi:"sensor,partition"`
		Level  int64 `hudi:"level"`
	}
	const partitions, rowsEach = 10_000, 4
	ctx, minio := b.Context(), servers.S3(b)
	near := testkit.Must(storage.Open(ctx, fmt.Sprintf("s3a://%s/readings", servers.Bucket), minio.Opener))
	defer func() { testkit.Must(0, near.Close()) }()
	t := testkit.Must(table.Create(ctx, near, table.Config{Schema: table.SchemaOf[reading](), Metadata: table.Metadata{Stats: true}}))
	testkit.Must(t.BulkInsert(ctx, table.StructSeq(generated(partitions*rowsEach, func(i int64) reading { return reading{i, i / rowsEach, i} }))))

	reads := func(by string) {
		cold := func(b *testing.B) *table.Snapshot {
			return testkit.Must(testkit.Must(table.Open(ctx, distant(b, minio, "readings"))).Snapshot(ctx))
		}
		// Without statistics a plan cannot tell which files to read: it takes their footers. So this is timed up to the rows.
		b.Run("column/"+by, func(b *testing.B) {
			for b.Loop() {
				found := 0
				for row, err := range table.Scan[reading](ctx, cold(b), table.Where(filter.Lt("level", 40))) {
					found += int(testkit.Must(row, err).Level)
				}
				if found != 39*40/2 {
					b.Fatalf("the levels add up to %d", found)
				}
			}
		})
		b.Run("partitions/"+by, func(b *testing.B) {
			for b.Loop() {
				if plan := testkit.Must(cold(b).Plan(ctx, table.Where(filter.Lt("sensor", 100)))); len(plan) != 100 {
					b.Fatalf("the plan has %d slices", len(plan))
				}
			}
		})
	}
	reads("metadata")
	testkit.Must(0, t.DropMetadataTable(ctx))
	reads("listing")
}

// BenchmarkMetadataLocate finds 1,000 random keys through the record index: their file groups, and then their rows too.
func BenchmarkMetadataLocate(b *testing.B) {
	type entry struct {
		Key    string `hudi:"key,key"`
		Number int64  `hudi:"number"`
	}
	keyOf := func(i int64) string { return strconv.FormatUint(xxh3.HashString(strconv.FormatInt(i, 10)), 16) }
	for _, rows := range []int64{10_000_000, 100_000_000} {
		b.Run(fmt.Sprint(rows/1e6, "M"), func(b *testing.B) {
			ctx, dir, random := b.Context(), storage.Dir(b.TempDir()), rand.New(rand.NewPCG(1, 2))
			t := testkit.Must(table.Create(ctx, dir, table.Config{Schema: table.SchemaOf[entry](), Index: table.Index{Type: table.RecordIndex}}))
			testkit.Must(t.BulkInsert(ctx, table.StructSeq(generated(rows, func(i int64) entry { return entry{keyOf(i), i} }))))
			ask := func() (*table.Snapshot, table.ReadOption) {
				keys := make([]string, 1000)
				for i := range keys {
					keys[i] = keyOf(random.Int64N(rows/1000)*1000 + int64(i))
				}
				return testkit.Must(testkit.Must(table.Open(ctx, dir)).Snapshot(ctx)), table.WithKeys(keys...)
			}
			b.Run("groups", func(b *testing.B) {
				for b.Loop() {
					if snapshot, keys := ask(); len(testkit.Must(snapshot.Plan(ctx, keys))) == 0 {
						b.Fatal("no file group has the keys")
					}
				}
			})
			b.Run("rows", func(b *testing.B) {
				for b.Loop() {
					snapshot, keys := ask()
					found := 0
					for row, err := range table.Scan[entry](ctx, snapshot, keys) {
						if testkit.Must(row, err).Key == keyOf(row.Number) {
							found++
						}
					}
					if found != 1000 {
						b.Fatalf("found %d rows", found)
					}
				}
			})
		})
	}
}

// BenchmarkMetadataCommit is what a metadata table adds to a small commit. Each operation is 100 commits of 100 rows, half of them new.
func BenchmarkMetadataCommit(b *testing.B) {
	for name, config := range map[string]table.Config{
		"none": {}, "files": {Metadata: table.Metadata{Enabled: true}},
		"all": {Metadata: table.Metadata{Stats: true}, Index: table.Index{Type: table.RecordIndex}},
	} {
		b.Run(name, func(b *testing.B) {
			config.Schema, config.Type = table.SchemaOf[event](), table.MergeOnRead
			t := testkit.Must(table.Create(b.Context(), storage.Dir(b.TempDir()), config))
			var commits int64
			for b.Loop() {
				for range 100 {
					commits++
					testkit.Must(t.Upsert(b.Context(), table.StructSeq(generated(100, func(i int64) event { return event{commits*50 + i, commits, "some text"} }))))
				}
			}
			testkit.Must(0, t.Close(b.Context()))
			b.ReportMetric(float64(b.Elapsed()/time.Microsecond)/1000/float64(commits), "ms/commit")
		})
	}
}

func generated[T any](n int64, row func(int64) T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for i := int64(0); i < n && yield(row(i), nil); {
			i++
		}
	}
}
