package prometheus

import (
	"context"
	"sync/atomic"
	"time"

	prom "github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/singleflight"

	"github.com/hudi-go/hudi/stats"
	"github.com/hudi-go/hudi/table"
)

// tableGauges reports a table's statistics as they are at each scrape.
type tableGauges struct {
	table   atomic.Pointer[table.Table]
	timeout time.Duration
	scrapes singleflight.Group // those that overlap share one look at the table

	up, findings *prom.Desc
	figures      []figure
}

type figure struct {
	*prom.Desc
	of func(*table.Stats) float64
}

func newTableGauges(o Options) *tableGauges {
	describe := func(name, help string, labels ...string) *prom.Desc {
		return prom.NewDesc(namespace+"_table_"+name, help, labels, o.Labels)
	}
	return &tableGauges{
		timeout:  o.StatsTimeout,
		up:       describe("stats_up", "1 if the table's statistics could be read. Otherwise the other table metrics are absent."),
		findings: describe("findings", "Findings of hudi stats.", "kind"),
		figures: []figure{
			{describe("base_files", "Base files that a read opens."), func(s *table.Stats) float64 { return float64(s.Files.Base) }},
			{describe("log_files", "Log files that a read merges."), func(s *table.Stats) float64 { return float64(s.Files.Logs) }},
			{describe("bytes", "Bytes of those base and log files."), func(s *table.Stats) float64 { return float64(s.Files.BaseBytes + s.Files.LogBytes) }},
			{describe("small_files_ratio", "Share of the file groups that are small enough to be clustered."), func(s *table.Stats) float64 { return s.Files.SmallShare }},
			{describe("compaction_backlog_slices", "File slices whose compaction is due or planned."), func(s *table.Stats) float64 { return float64(s.Backlog.Compaction.Slices) }},
			{describe("compaction_backlog_bytes", "Bytes of the slices to compact."), func(s *table.Stats) float64 { return float64(s.Backlog.Compaction.Bytes) }},
			{describe("clustering_backlog_slices", "File slices whose clustering is due or planned."), func(s *table.Stats) float64 { return float64(s.Backlog.Clustering.Slices) }},
			{describe("clustering_backlog_bytes", "Bytes of the slices to cluster."), func(s *table.Stats) float64 { return float64(s.Backlog.Clustering.Bytes) }},
			{describe("active_instants", "Length of the active timeline."), func(s *table.Stats) float64 { return float64(s.Backlog.ActiveInstants) }},
			{describe("pending_instants", "Instants that have not completed."), func(s *table.Stats) float64 { return float64(s.Backlog.PendingInstants) }},
		},
	}
}

func (g *tableGauges) Describe(descriptions chan<- *prom.Desc) {
	descriptions <- g.up
	descriptions <- g.findings
	for _, f := range g.figures {
		descriptions <- f.Desc
	}
}

func (g *tableGauges) Collect(metrics chan<- prom.Metric) {
	t := g.table.Load()
	if t == nil {
		return
	}
	send := func(desc *prom.Desc, value float64, labels ...string) {
		metric, err := prom.NewConstMetric(desc, prom.GaugeValue, value, labels...)
		if err != nil {
			metric = prom.NewInvalidMetric(desc, err)
		}
		metrics <- metric
	}
	shared, err, _ := g.scrapes.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), g.timeout)
		defer cancel()
		return t.Stats(ctx)
	})
	// The counters matter most when storage is failing, so the scrape goes on.
	if err != nil {
		send(g.up, 0)
		return
	}
	report := shared.(*table.Stats)
	send(g.up, 1)
	for _, f := range g.figures {
		send(f.Desc, f.of(report))
	}
	byKind := map[stats.Kind]float64{}
	for _, finding := range report.Findings {
		byKind[finding.Kind]++
	}
	for kind, count := range byKind {
		send(g.findings, count, string(kind))
	}
}
