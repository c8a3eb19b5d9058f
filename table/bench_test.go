package table_test

import (
	"fmt"
	"testing"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

const benchRows = 1_000_000

func reportRows(b *testing.B, rows int) {
	b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "rows/s")
}

// A million new rows, one a call, to a table on disk.
func BenchmarkSink(b *testing.B) {
	rows := orders(0, benchRows, "new", 1)
	b.Run("structs", func(b *testing.B) { benchSink(b, func(i int) order { return rows[i] }) })
	b.Run("maps", func(b *testing.B) {
		reused := map[string]any{"status": "new", "ts": 1, "dt": "day"}
		benchSink(b, func(i int) map[string]any { reused["id"] = i; return reused })
	})
}

func benchSink[T any](b *testing.B, row func(int) T) {
	for b.Loop() {
		tbl := createFaulty(b, storage.Dir(b.TempDir()), table.Config{Schema: table.SchemaOf[order](), Type: table.MergeOnRead})
		sink := must(table.NewSink[T](b.Context(), tbl, "bench", table.SinkOptions{}))
		for i := range benchRows {
			must(0, sink.Upsert(b.Context(), "position", row(i)))
		}
		check(b, sink.Close(b.Context()))
	}
	reportRows(b, benchRows)
}

// A commit that updates every tenth row of a million: writing it, and reading its events from a table that was just opened.
func BenchmarkChanges(b *testing.B) {
	for _, c := range []table.Config{{}, {Type: table.MergeOnRead}, {CDC: config.CDCBeforeAfter}, {CDC: config.CDCKeyOnly}} {
		loc := storage.Dir(b.TempDir())
		c.Schema, c.Compaction.Mode = table.SchemaOf[order](), table.Manual
		tbl := create(b, loc, c)
		upsert(b, tbl, orders(0, benchRows, "new", 1)...)
		var updates []order
		for id := 0; id < benchRows; id += 10 {
			updates = append(updates, orders(id+id/10%2, id+id/10%2+1, "paid", 2)...)
		}
		last := upsert(b, tbl, updates...)
		b.Run(fmt.Sprint("read ", tbl.Config().Type, " ", c.CDC), func(b *testing.B) {
			for b.Loop() {
				events := 0
				for d, err := range must(table.Open(b.Context(), loc)).Follow(b.Context(), table.FollowOptions{Range: table.Range{Start: last.Time}, NoWait: true}) {
					for _, err := range table.Events[order](b.Context(), must(d, err)) {
						events += must(1, err)
					}
				}
				if events != len(updates) {
					b.Fatalf("got %d events", events)
				}
			}
			reportRows(b, len(updates))
		})
		b.Run(fmt.Sprint("write ", tbl.Config().Type, " ", c.CDC), func(b *testing.B) {
			for b.Loop() {
				upsert(b, tbl, updates...)
			}
			reportRows(b, len(updates))
		})
	}
}

func BenchmarkVerify(b *testing.B) {
	tbl := create(b, storage.Dir(b.TempDir()), ordersConfig())
	upsert(b, tbl, orders(0, benchRows, "new", 1)...)
	for b.Loop() {
		sound(b, "", tbl)
	}
	reportRows(b, benchRows)
}
