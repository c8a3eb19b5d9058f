package table_test

import (
	"context"
	"iter"
	"log/slog"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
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

func create(t testing.TB, loc storage.Location, config table.Config, opts ...table.Option) *table.Table {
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
