package prometheus_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/metrics/prometheus"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/dfs"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/streamer"
	"github.com/hudi-go/hudi/table"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

type order struct {
	ID     int64  `hudi:"id,key"`
	Status string `hudi:"status"`
}

func inMemory() storage.Location { return storage.In(memblob.OpenBucket(nil), "orders") }

func get(m *prometheus.Metrics, path string) (status int, body string) {
	response := httptest.NewRecorder()
	m.Handler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
	return response.Code, response.Body.String()
}

func scrapes(t *testing.T, m *prometheus.Metrics, lines ...string) {
	t.Helper()
	_, body := get(m, "/metrics")
	for _, line := range lines {
		if !strings.Contains(body, "\n"+line+"\n") {
			t.Fatalf("%s is not in:\n%s", line, body)
		}
	}
}

func TestATablesMetrics(t *testing.T) {
	var broken atomic.Bool
	loc := testkit.Intercept(inMemory(), func(_ testkit.Call, run func() error) error {
		if broken.Load() {
			return errors.New("storage is down")
		}
		return run()
	})
	m := testkit.Must(prometheus.New(prometheus.Options{Labels: map[string]string{"table": "a"}}))
	c := table.Config{Schema: table.SchemaOf[order](), Type: table.MergeOnRead, Compaction: table.Compaction{Mode: table.Manual, Commits: 2}}
	orders := testkit.Must(table.Create(t.Context(), loc, c, table.WithHooks(m.Hooks())))
	m.Watch(orders)
	for _, status := range []string{"new", "paid", "sent"} {
		testkit.Must(orders.Upsert(t.Context(), table.Structs([]order{{1, status}, {2, status}})))
	}
	scrapes(t, m, `hudi_commits_total{operation="UPSERT",table="a"} 3`, `hudi_rows_total{change="insert",table="a"} 2`, `hudi_rows_total{change="update",table="a"} 4`,
		`hudi_write_seconds_count{table="a"} 3`, `hudi_lock_held_seconds_count{table="a"} 3`, `hudi_table_log_files{table="a"} 2`, `hudi_table_small_files_ratio{table="a"} 1`,
		`hudi_table_compaction_backlog_slices{table="a"} 1`, `hudi_table_clustering_backlog_slices{table="a"} 0`, `hudi_table_findings{kind="compaction-due",table="a"} 1`)
	testkit.Must(orders.Compact(t.Context()))
	scrapes(t, m, `hudi_service_runs_total{outcome="ok",service="compaction",table="a"} 1`, `hudi_table_log_files{table="a"} 0`, `hudi_table_compaction_backlog_slices{table="a"} 0`)

	broken.Store(true)
	if _, err := orders.Insert(t.Context(), table.Structs([]order{{3, "new"}})); err == nil {
		t.Fatal("the write did not fail")
	}
	scrapes(t, m, `hudi_table_stats_up{table="a"} 0`, `hudi_write_failures_total{operation="INSERT",table="a"} 1`)
}

// flaky calls before ahead of each round, which fails with its error.
type flaky struct {
	source.Source
	before func() error
}

func (f flaky) Next(ctx context.Context, r source.Request) (*source.Round, error) {
	if err := f.before(); err != nil {
		return nil, err
	}
	return f.Source.Next(ctx, r)
}

func TestAStreamersMetricsAndHealth(t *testing.T) {
	var elapsed atomic.Int64
	m := testkit.Must(prometheus.New(prometheus.Options{StallAfter: time.Minute, Now: func() time.Time { return time.Unix(elapsed.Load(), 0) }}))
	expectHealth := func(status int, body string) {
		t.Helper()
		if gotStatus, got := get(m, "/healthz"); gotStatus != status || got != body+"\n" {
			t.Errorf("got %d %q, want %d %q", gotStatus, got, status, body)
		}
	}
	const records = `{"id":1,"status":"new"}` + "\n" + `{"id":"x"}` + "\n"
	files := inMemory()
	testkit.Must(0, files.Put(t.Context(), "a.json", []byte(records), storage.PutOptions{}))
	calls := 0
	s := streamer.Streamer{
		SourceSchema: source.Fixed(schema.Of[order]()), Target: inMemory(), Errors: inMemory(), Attempts: 2, Hooks: m.StreamerHooks(),
		Source: flaky{&dfs.Source{Root: files}, func() error {
			switch calls++; calls {
			case 1:
				expectHealth(200, "ok")
				return fmt.Errorf("%w: password=secret", source.ErrUnavailable)
			case 2:
				expectHealth(503, "the last round failed")
			case 4:
				return errors.New("the source is gone")
			}
			return nil
		}},
	}
	testkit.Must(0, s.Run(t.Context()))
	expectHealth(200, "ok")
	// The error table's commit is not counted.
	scrapes(t, m, "hudi_write_seconds_count 1", "hudi_streamer_error_records_total 1", "hudi_streamer_source_rows_total 1", fmt.Sprint("hudi_streamer_source_lag ", len(records)),
		`hudi_streamer_rounds_total{outcome="error"} 1`, `hudi_streamer_rounds_total{outcome="ok"} 1`, "hudi_table_base_files 1")

	elapsed.Add(61)
	expectHealth(503, "no progress for 1m1s")
	testkit.Must(0, s.Run(t.Context()))
	expectHealth(200, "ok")
	scrapes(t, m, "hudi_streamer_source_lag 0")

	if s.Run(t.Context()) == nil {
		t.Error("the run did not fail")
	}
	expectHealth(503, "the last round failed")
}

func TestListen(t *testing.T) {
	m := testkit.Must(prometheus.New(prometheus.Options{}))
	server := testkit.Must(m.Listen(t.Context(), "127.0.0.1:0"))
	if _, err := m.Listen(t.Context(), server.Addr().String()); err == nil {
		t.Error("a port was taken twice")
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response := testkit.Must(client.Get("http://" + server.Addr().String() + "/healthz"))
	if body := testkit.Must(io.ReadAll(response.Body)); string(body) != "ok\n" {
		t.Errorf("got %q", body)
	}
	testkit.Must(0, errors.Join(response.Body.Close(), server.Close()))
}

func TestLabelsThatAMetricHasAreRefused(t *testing.T) {
	for _, label := range []string{"operation", "kind", "le", "__name__"} {
		if _, err := prometheus.New(prometheus.Options{Labels: map[string]string{label: "x"}}); !errors.Is(err, table.ErrInvalid) {
			t.Errorf("%s: %v", label, err)
		}
	}
}
