//go:build interop

package interop_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/logfile"
	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/reader"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/table"
)

func TestMorLogBlocks(t *testing.T) {
	type item struct {
		Name  string `hudi:"name"`
		Price string `hudi:"price,decimal(10,2)"`
	}
	type order struct {
		ID     int64            `hudi:"id,key"`
		Rev    int64            `hudi:"rev,ordering"`
		Small  *string          `hudi:"small,decimal(5,2)"`
		Large  string           `hudi:"large,decimal(38,9)"`
		At     time.Time        `hudi:"at"`
		Day    time.Time        `hudi:"day,date"`
		Blob   []byte           `hudi:"blob"`
		Best   *item            `hudi:"best"`
		Items  []item           `hudi:"items"`
		Counts map[string]int32 `hudi:"counts"`
		Grid   [][]float64      `hudi:"grid"`
	}
	sparse := func(id, rev int) spark.Row {
		return spark.Row{"id": id, "rev": rev, "large": "-0.000000001", "at": "1969-12-31T23:59:59.000001Z", "day": "1969-12-31"}
	}
	full := func(id, rev int) spark.Row {
		best := spark.Row{"name": fmt.Sprint("東京 ", rev), "price": "-12345678.90"}
		return spark.Row{
			"id": id, "rev": rev, "small": "1.50", "large": "12345678901234567890123456789.000000010",
			"at": "2024-01-15T10:00:00.123456Z", "day": "2024-01-15", "blob": []byte{0, 255}, "best": best,
			"items": []any{best, best}, "counts": spark.Row{"a": rev}, "grid": []any{[]any{1.5, 2.5}, []any{}},
		}
	}
	morEachRelease(t, 6, func(t *testing.T, release morRelease) {
		for name, kind := range map[string]logfile.BlockType{"avro": logfile.AvroData, "parquet": logfile.ParquetData} {
			t.Run(name, func(t *testing.T) {
				files := table.Files{ParquetLogs: kind == logfile.ParquetData}
				m := morCreate(t, release, table.Config{Schema: table.SchemaOf[order](), Files: files})
				m.upsert(sparse(1, 1), full(2, 1), full(3, 1), sparse(4, 1))
				m.upsert(full(1, 2), sparse(2, 2))
				m.requireBlock("a block of "+name, morBlockOf(kind))
				m.expectEverywhere(full(1, 2), sparse(2, 2), full(3, 1), sparse(4, 1))

				m.sparkUpsert(full(4, 3))
				svcCompact(m, svcSpark{m})
				m.expect(full(1, 2), sparse(2, 2), full(3, 1), full(4, 3))
			})
		}
	})
}

// morEvent is a write to one key: an upsert or a delete at an ordering value, or a delete by key alone.
type morEvent struct {
	at      int
	deletes bool
}

// The releases disagree on these histories when they are all in one slice's
// logs, so our writer must log them in a way that gives the rows of copy-on-write.
func TestMorDeleteHistories(t *testing.T) {
	put, del, byKey := func(at int) morEvent { return morEvent{at: at} }, func(at int) morEvent { return morEvent{at, true} }, morEvent{deletes: true}
	const gone = 0
	histories := map[string]struct {
		events []morEvent
		want   int
	}{
		"delete":               {[]morEvent{put(10), del(12)}, gone},
		"tied_delete":          {[]morEvent{put(10), del(10)}, gone},
		"losing_delete":        {[]morEvent{put(10), del(9)}, 10},
		"delete_loses_to_log":  {[]morEvent{put(5), put(10), del(9)}, 10},
		"delete_then_between":  {[]morEvent{put(5), del(10), put(7)}, 7},
		"delete_then_older":    {[]morEvent{put(10), del(12), put(7)}, 7},
		"delete_then_newer":    {[]morEvent{put(10), del(10), put(12)}, 12},
		"by_key":               {[]morEvent{put(10), byKey}, gone},
		"by_key_after_log":     {[]morEvent{put(10), put(12), byKey}, gone},
		"by_key_then_older":    {[]morEvent{put(10), byKey, put(7)}, 7},
		"by_key_then_newer":    {[]morEvent{put(10), byKey, put(12)}, 12},
		"older_upsert":         {[]morEvent{put(10), put(7)}, 10},
		"older_upsert_in_logs": {[]morEvent{put(5), put(10), put(7)}, 10},
	}
	one := func(value func(int) any) func(int) spark.Row {
		return func(at int) spark.Row { return spark.Row{"rev": value(at)} }
	}
	number := one(func(at int) any { return at })
	for _, ordering := range []struct {
		name    string
		version int
		types   []*schema.Type // of the fields rev and seq
		values  func(at int) spark.Row
	}{
		{"long", 6, []*schema.Type{{Kind: schema.Long}}, number},
		{"int", 6, []*schema.Type{{Kind: schema.Int}}, number},
		{"string", 6, []*schema.Type{{Kind: schema.String}}, one(func(at int) any { return fmt.Sprintf("%02d", at) })},
		{"timestamp", 6, []*schema.Type{{Kind: schema.Timestamp}}, one(func(at int) any { return fmt.Sprintf("2024-01-15T10:00:%02dZ", at) })},
		{"decimal", 6, []*schema.Type{schema.DecimalOf(10, 2)}, one(func(at int) any { return fmt.Sprint(at, ".25") })},
		{"several", 9, []*schema.Type{{Kind: schema.Long}, {Kind: schema.String}}, func(at int) spark.Row {
			return spark.Row{"rev": at / 8, "seq": fmt.Sprint(at % 8)}
		}},
	} {
		c := table.Config{Key: []string{"id"}, Partition: []string{"history"}, Ordering: []string{"rev", "seq"}[:len(ordering.types)]}
		fields := []schema.Field{{Name: "id", Type: &schema.Type{Kind: schema.Long}}, {Name: "history", Type: &schema.Type{Kind: schema.String}}}
		for i, name := range c.Ordering {
			fields = append(fields, schema.Field{Name: name, Type: ordering.types[i]})
		}
		c.Schema = schema.New(fields...)
		row := func(id int, history string, at int) spark.Row {
			row := ordering.values(at)
			row["id"], row["history"] = id, history
			return row
		}
		t.Run(ordering.name, func(t *testing.T) {
			morEachRelease(t, ordering.version, func(t *testing.T, release morRelease) {
				m := morCreate(t, release, c)
				var want []spark.Row
				// Each history has its own partition, lest one that rewrites a base file hide the logs of the others.
				for name, history := range histories {
					bystander := row(0, name, 1)
					m.upsert(bystander, row(1, name, history.events[0].at))
					for _, event := range history.events[1:] {
						if event == byKey {
							m.done(m.ours().Delete(t.Context(), table.Maps([]spark.Row{{"id": 1, "history": name}})))
							continue
						}
						change := row(1, name, event.at)
						change["_hoodie_is_deleted"] = event.deletes
						m.upsert(change)
					}
					if want = append(want, bystander); history.want != gone {
						want = append(want, row(1, name, history.want))
					}
				}
				m.requireBlock("rows", morBlockOf(logfile.AvroData))
				m.expectEverywhere(want...)
				svcCompact(m, svcSpark{m})
				m.expect(want...)
			})
		})
	}
}

func TestMorQueries(t *testing.T) {
	morEachRelease(t, 6, func(t *testing.T, release morRelease) {
		s := svcCreate(t, release, table.Config{})
		s.write(s.us, "upsert", s.newRows(8))
		s.change(s.us)
		since, early := s.lastCommit(), s.rows()
		s.change(s.us)
		s.compact(s.us)
		compacted := s.rows()
		s.write(s.us, "upsert", []spark.Row{s.row(0), s.row(1), s.row(2)})
		s.deleteOldest(s.us)
		changed := slices.DeleteFunc(s.rows(), func(row spark.Row) bool {
			return slices.ContainsFunc(early, func(old spark.Row) bool { return maps.Equal(old, row) })
		})
		increment, err := s.ours().Incremental(t.Context(), table.Range{Since: since.Completed})
		s.must(err)

		const queryType = "hoodie.datasource.query.type"
		for _, reading := range morReleases {
			if reading.version < release.version {
				continue
			}
			s.expectOf(reading, s.asOf(since.Time), early)
			s.expectOf(reading, morQuery{s.snapshot(), []reader.Option{table.ReadOptimized()}, morOptions{queryType: "read_optimized"}}, compacted)
			begin := since.Completed
			if reading.version == 8 && release.version == 8 {
				begin += "1" // Hudi 1.0 alone includes the start of the range
			}
			s.expectOf(reading, morQuery{increment, nil, morOptions{queryType: "incremental", "hoodie.datasource.read.begin.instanttime": begin}}, changed)
		}
	})
}

func TestMorBucketInsertsInLogs(t *testing.T) {
	morEachRelease(t, 6, func(t *testing.T, release morRelease) {
		const buckets = 2
		s := svcCreate(t, release, table.Config{Index: table.Index{Type: table.BucketIndex, Buckets: buckets}})
		s.write(s.us, "upsert", s.newRows(2))
		s.write(s.us, "upsert", s.newRows(10))
		s.requireBlock("the new rows", morBlockOf(logfile.AvroData))
		s.expectEverywhere(s.rows()...)
		s.change(s.them)
		s.change(s.us)
		s.deleteOldest(s.us)
		s.check("both updated rows that are only in logs")
		s.compact(s.them)
		s.check("Spark compacted")
		if groups := len(s.slices()); groups > 2*buckets {
			t.Errorf("two partitions have %d file groups", groups)
		}
	})
}

// A row that has moved stays in the base file of each partition that it left, where Spark's index still finds its key.
func TestMorGlobalIndexMoves(t *testing.T) {
	morEachRelease(t, 6, func(t *testing.T, release morRelease) {
		for _, index := range []config.IndexType{table.SimpleIndex, table.BloomIndex} {
			t.Run(string(index), func(t *testing.T) {
				s := svcCreate(t, release, table.Config{Index: table.Index{Type: index, Global: true}})
				move := func(by svcEngine, partitions ...string) {
					var rows []spark.Row
					for id, partition := range partitions {
						rows = append(rows, s.row(id))
						rows[id]["part"] = partition
					}
					s.write(by, "upsert", rows)
				}
				s.write(s.us, "upsert", s.newRows(8))
				move(s.us, "p1", "p2", "p2", "p0")
				move(s.us, "p2", "p1", "p3", "p2")
				move(s.us, "p0", "p2", "p1", "p2")
				s.requireBlock("the deletes of the moves", morBlockOf(logfile.Deletes))
				s.expectEverywhere(s.rows()...)

				move(s.them, "p0", "p3", "p4", "p2", "p1")
				s.check("Spark updated some and moved others")
				move(s.us, "p1", "p0", "p4", "p3", "p2")
				s.check("we moved them again")
				s.compact(s.them)
				s.check("Spark compacted")
			})
		}
	})
}

// Spark's procedures see only the table's own properties, which on its own tables lack the ordering option.
func TestMorCompactionOfOurDeletesInSparksTable(t *testing.T) {
	type event struct {
		ID  int64 `hudi:"id,key"`
		Rev int32 `hudi:"rev,ordering"`
	}
	m := morLeaveToSpark(t, morRelease{"1.0.2", 8}, table.SchemaOf[event](), nil)
	m.sparkUpsert(spark.Row{"id": 1, "rev": 10}, spark.Row{"id": 2, "rev": 10})
	m.upsert(spark.Row{"id": 1, "rev": 10, "_hoodie_is_deleted": true})
	m.upsert(spark.Row{"id": 1, "rev": 12})
	delete(m.options, morWrite+"precombine.field")
	svcCompact(m, svcSpark{m})
	m.expect(spark.Row{"id": 1, "rev": 12}, spark.Row{"id": 2, "rev": 10})
}
