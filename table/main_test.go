package table_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/reader"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
	"github.com/hudi-go/hudi/verify"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

func must[T any](value T, err error) T { return testkit.Must(value, err) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func inMemory() storage.Location {
	return storage.In(memblob.OpenBucket(&memblob.Options{NoMD5: true}), "tables/orders")
}

// create makes a table that must be sound when the test ends.
func create(t testing.TB, loc storage.Location, config table.Config, opts ...table.Option) *table.Table {
	t.Helper()
	var tbl *table.Table
	t.Cleanup(func() {
		if tbl != nil && !t.Failed() {
			sound(t, "at the end", tbl)
		}
	})
	tbl = createFaulty(t, loc, config, opts...)
	return tbl
}

// sound fails the test if the table has faults, other than of the given kinds.
func sound(t testing.TB, when string, tbl *table.Table, except ...verify.Kind) {
	t.Helper()
	report, err := tbl.Verify(context.Background())
	if err != nil {
		t.Fatalf("%s: %v", when, err)
	}
	if faults := slices.DeleteFunc(report.Faults, func(f verify.Fault) bool { return slices.Contains(except, f.Kind) }); len(faults) > 0 {
		t.Fatalf("%s: %v", when, faults)
	}
}

// createFaulty makes a table that the test will damage, or leave duplicates in.
func createFaulty(t testing.TB, loc storage.Location, config table.Config, opts ...table.Option) *table.Table {
	t.Helper()
	tbl, err := table.Create(t.Context(), loc, config, opts...)
	check(t, err)
	t.Cleanup(func() { check(t, tbl.Close(context.Background())) })
	return tbl
}

func collect[T any](seq iter.Seq2[T, error]) (all []T, _ error) {
	for row, err := range seq {
		if err != nil {
			return all, err
		}
		all = append(all, row)
	}
	return all, nil
}

func scanAll[T any](t testing.TB, tbl *table.Table, opts ...table.ReadOption) []T {
	t.Helper()
	rows, err := collect(table.Scan[T](t.Context(), must(tbl.Snapshot(t.Context())), opts...))
	check(t, err)
	return rows
}

func seqOf[T any](rows []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for i := 0; i < len(rows) && yield(rows[i], nil); i++ {
		}
	}
}

// clock stands still until it is advanced.
type clock struct {
	mu sync.Mutex
	at time.Time
}

func newClock() *clock { return &clock{at: time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC)} }

func (c *clock) now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.at
}

func (c *clock) advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.at = c.at.Add(d)
}

// failOnErrors returns a logger that fails the test if a service does, which a write never reports.
func failOnErrors(t testing.TB) *slog.Logger {
	return slog.New(slog.NewTextHandler(testFailer{t}, &slog.HandlerOptions{Level: slog.LevelWarn}))
}

type testFailer struct{ testing.TB }

func (f testFailer) Write(line []byte) (int, error) {
	f.Errorf("logged: %s", line)
	return len(line), nil
}

type order struct {
	ID     int64  `hudi:"id,key"`
	Status string `hudi:"status"`
	TS     int64  `hudi:"ts,ordering"`
	Day    string `hudi:"dt,partition"`
}

func ordersConfig() table.Config { return table.Config{Schema: table.SchemaOf[order]()} }

// orders returns the ids from from up to to, spread over two days.
func orders(from, to int, status string, ts int64) (all []order) {
	for id := from; id < to; id++ {
		all = append(all, order{int64(id), status, ts, fmt.Sprint("day-", id%2)})
	}
	return all
}

func upsert[T any](t testing.TB, tbl *table.Table, rows ...T) *table.Commit {
	t.Helper()
	commit, err := tbl.Upsert(t.Context(), table.Structs(rows))
	check(t, err)
	return commit
}

func linesOf[T any](rows []T) []string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = string(must(json.Marshal(row)))
	}
	return slices.Sorted(slices.Values(lines))
}

// expect fails the test unless the table has just these rows.
func expect[T any](t testing.TB, tbl *table.Table, want ...T) {
	t.Helper()
	testkit.SameLines(t, linesOf(scanAll[T](t, tbl)), linesOf(want))
}

// refused fails the test unless err is of the class and mentions all the words.
func refused(t testing.TB, err, class error, words ...string) {
	t.Helper()
	if !errors.Is(err, class) || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(err.Error(), word) }) {
		t.Fatalf("got %v, want an error that is %q and mentions %q", err, class, words)
	}
}

func failure[T any](_ T, err error) error { return err }

func plan(t testing.TB, tbl *table.Table) []reader.FileSlice {
	t.Helper()
	return must(must(tbl.Snapshot(t.Context())).Plan(t.Context()))
}

func instants(t testing.TB, tbl *table.Table, action timeline.Action) []timeline.Instant {
	t.Helper()
	return must(tbl.Timeline(t.Context())).Select(func(i timeline.Instant) bool { return i.Action == action })
}

func dataFiles(t testing.TB, loc storage.Location) []storage.Entry {
	t.Helper()
	return slices.DeleteFunc(testkit.Files(t.Context(), loc), func(e storage.Entry) bool { return strings.Contains(e.Key, ".hoodie") })
}
