//go:build interop && linux

package main

import (
	"fmt"
	"os"
	"runtime/debug"
	"syscall"
	"testing"

	"github.com/hudi-go/hudi/bench/workload"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

// BenchmarkLimits runs jobs that are far larger than the memory budget, with default options and
// at most 256 open files, and fails if one passes 512 MiB. The rows are generated as they are needed.
//
//	go test -tags interop ./bench -run '^$' -bench Limits -benchtime 1x
func BenchmarkLimits(b *testing.B) {
	const rows, partitions = 50_000_000, 10_000
	var files syscall.Rlimit
	testkit.Must(0, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files))
	testkit.Must(0, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 256, Max: files.Max}))
	defer func() { testkit.Must(0, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &files)) }()

	everything := table.Config{Type: table.MergeOnRead, Index: table.Index{Type: table.RecordIndex}, Metadata: table.Metadata{Stats: true}}
	large, indexed, spread := newTally(b, table.Config{}), newTally(b, everything), newTally(b, table.Config{})
	whole := func(i int64) workload.Order { return workload.NewOrder(i, rows, 0, false) }
	large.within("load", func() { testkit.Must(large.BulkInsert(b.Context(), large.adding(rows, whole))) })
	changeFifth := func(t *tally) {
		testkit.Must(t.Upsert(b.Context(), table.StructSeq(generated(rows/5, func(i int64) workload.Order {
			changed := workload.NewOrder(i*7919%(rows/5)*5, rows, 1, true)
			t.sum += changed.TS - whole(changed.ID).TS
			return changed
		}))))
	}
	large.within("upsert", func() { changeFifth(large) })
	large.within("sort", func() { testkit.Must(large.Cluster(b.Context(), table.ClusterBy("price"))) })
	indexed.within("load-indexed", func() { testkit.Must(indexed.BulkInsert(b.Context(), indexed.adding(rows, whole))) })
	indexed.within("upsert-logged", func() { changeFifth(indexed) })
	indexed.within("compact", func() { testkit.Must(indexed.Compact(b.Context())) })
	spread.within("partitions", func() {
		testkit.Must(spread.Upsert(b.Context(), spread.adding(rows/10, func(i int64) workload.Order {
			row := whole(i)
			row.Day = fmt.Sprint(i % partitions)
			return row
		})))
	})
}

// tally is a table of orders, with the count of its rows and the sum of their ids and times.
type tally struct {
	*table.Table
	b          *testing.B
	count, sum int64
}

func newTally(b *testing.B, c table.Config) *tally {
	c.Schema = table.SchemaOf[workload.Order]()
	return &tally{Table: testkit.Must(table.Create(b.Context(), storage.Dir(b.TempDir()), c)), b: b}
}

func (t *tally) adding(n int64, row func(int64) workload.Order) table.Rows {
	return table.StructSeq(generated(n, func(i int64) workload.Order {
		order := row(i)
		t.count, t.sum = t.count+1, t.sum+order.ID+order.TS
		return order
	}))
}

// within measures a job, and then checks the table's rows.
func (t *tally) within(name string, job func()) {
	t.b.Run(name, func(b *testing.B) {
		debug.FreeOSMemory()
		stop := testkit.Must(startMeter(os.Getpid()))
		b.ResetTimer()
		job()
		b.StopTimer()
		peak := testkit.Must(stop()).PeakRSS >> 20
		b.ReportMetric(float64(peak), "MiB")
		var count, sum int64
		for row, err := range table.Scan[struct{ ID, TS int64 }](b.Context(), testkit.Must(t.Snapshot(b.Context()))) {
			count, sum = count+1, sum+testkit.Must(row, err).ID+row.TS
		}
		if peak > 512 || count != t.count || sum != t.sum {
			b.Errorf("it took %d MiB, and left %d rows that add up to %d, for %d and %d", peak, count, sum, t.count, t.sum)
		}
	})
}
