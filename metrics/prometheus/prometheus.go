// Package prometheus turns a table's hooks and statistics, and a streamer's rounds, into
// Prometheus metrics and a health check. Nothing listens unless [Metrics.Listen] is called.
package prometheus

import (
	"cmp"
	"errors"
	"time"

	prom "github.com/prometheus/client_golang/prometheus"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/streamer"
	"github.com/hudi-go/hudi/table"
)

// DefaultStallAfter is the default of [Options.StallAfter].
const DefaultStallAfter = 10 * time.Minute

// Options adjust [Metrics]. The zero value is usable.
type Options struct {
	// Labels are added to every metric. They tell apart the tables of one registry.
	Labels map[string]string
	// StallAfter is how long a streamer may make no progress and still be healthy. It must be longer than the streamer's Interval.
	StallAfter time.Duration
	// StatsTimeout bounds the time that a scrape spends on the table's statistics. The default is 5 seconds.
	StatsTimeout time.Duration
	// Now replaces time.Now.
	Now func() time.Time
}

// Metrics are those of one table. It is a Prometheus collector, to register with a registry
// of your own, or to serve with Handler or Listen. It is safe for concurrent use.
type Metrics struct {
	options Options
	all     []prom.Collector
	gauges  *tableGauges
	health  health

	commits, failures, rows, bytes, files, retries, rollbacks, services, rounds, sourceRows, badRecords *prom.CounterVec
	writeTime, lockWait, lockHeld, serviceTime                                                          *prom.HistogramVec
	lastCommit, lag                                                                                     *prom.GaugeVec
}

// New returns metrics that are fed by Hooks and Watch, or by StreamerHooks.
func New(o Options) (*Metrics, error) {
	if o.Now == nil {
		o.Now = time.Now
	}
	o.StallAfter, o.StatsTimeout = cmp.Or(o.StallAfter, DefaultStallAfter), cmp.Or(o.StatsTimeout, 5*time.Second)
	m := &Metrics{options: o, gauges: newTableGauges(o)}
	m.all = []prom.Collector{m.gauges}

	m.commits = m.counter("commits_total", "Writes that this process has committed.", "operation")
	m.failures = m.counter("write_failures_total", "Writes that returned an error.", "operation")
	m.rows = m.counter("rows_total", "Rows that commits inserted, updated or deleted.", "change")
	m.bytes = m.counter("written_bytes_total", "Bytes of the data files that commits wrote.")
	m.files = m.counter("written_files_total", "Data files that commits wrote.")
	m.retries = m.counter("write_retries_total", "Attempts that were repeated after a conflict.")
	m.rollbacks = m.counter("rollbacks_total", "Unfinished writes that this process has undone.")
	m.writeTime = m.histogram("write_seconds", "Time of a write that committed, with the reading of its input.")
	m.lockWait = m.histogram("lock_wait_seconds", "Time that a write waited for the table's lock.")
	m.lockHeld = m.histogram("lock_held_seconds", "Time that a write held the table's lock.")
	m.lastCommit = m.gauge("last_commit_timestamp_seconds", "When this process last committed a write.")
	m.services = m.counter("service_runs_total", "Table services that have ended.", "service", "outcome")
	m.serviceTime = m.histogram("service_seconds", "Time of a table service.", "service")

	m.rounds = m.counter("streamer_rounds_total", "Rounds that have ended.", "outcome")
	m.sourceRows = m.counter("streamer_source_rows_total", "Rows that the source gave.")
	m.badRecords = m.counter("streamer_error_records_total", "Records that went to the error table.")
	m.lag = m.gauge("streamer_source_lag", "What was waiting when the last round was planned: messages of Kafka, or bytes of files.")
	if err := m.check(); err != nil {
		return nil, err
	}
	return m, nil
}

// check refuses labels that are illegal, or that a metric has already.
func (m *Metrics) check() error {
	if err := prom.NewRegistry().Register(m); err != nil {
		return errs.New(errs.Invalid, "the metrics' labels: %w", err)
	}
	if _, taken := m.options.Labels["le"]; taken {
		return errs.New(errs.Invalid, "the label le is a histogram's own")
	}
	return nil
}

const namespace = "hudi"

func (m *Metrics) counter(name, help string, labels ...string) *prom.CounterVec {
	return kept(m, prom.NewCounterVec(prom.CounterOpts{Namespace: namespace, Name: name, Help: help, ConstLabels: m.options.Labels}, labels))
}

// gauge is a vector of no labels, so that it is absent until it has a value.
func (m *Metrics) gauge(name, help string) *prom.GaugeVec {
	return kept(m, prom.NewGaugeVec(prom.GaugeOpts{Namespace: namespace, Name: name, Help: help, ConstLabels: m.options.Labels}, nil))
}

func (m *Metrics) histogram(name, help string, labels ...string) *prom.HistogramVec {
	seconds := []float64{.001, .005, .025, .1, .25, 1, 2.5, 10, 30, 120, 600, 3600}
	return kept(m, prom.NewHistogramVec(prom.HistogramOpts{Namespace: namespace, Name: name, Help: help, ConstLabels: m.options.Labels, Buckets: seconds}, labels))
}

func kept[C prom.Collector](m *Metrics, c C) C {
	m.all = append(m.all, c)
	return c
}

// Describe implements [prom.Collector].
func (m *Metrics) Describe(descriptions chan<- *prom.Desc) {
	for _, c := range m.all {
		c.Describe(descriptions)
	}
}

// Collect implements [prom.Collector].
func (m *Metrics) Collect(metrics chan<- prom.Metric) {
	for _, c := range m.all {
		c.Collect(metrics)
	}
}

// Watch makes each scrape report the table's [table.Table.Stats], which show every writer's work.
func (m *Metrics) Watch(t *table.Table) { m.gauges.table.Store(t) }

// Hooks returns those to give to [table.WithHooks].
func (m *Metrics) Hooks() table.Hooks {
	startAtZero(m.bytes, m.files, m.retries, m.rollbacks)
	return table.Hooks{
		Commit: m.committed,
		Failure: func(e table.FailureEvent) {
			m.failures.WithLabelValues(string(e.Operation)).Inc()
			m.spent(e.Cost)
		},
		Service: func(e table.ServiceEvent) {
			m.services.WithLabelValues(string(e.Service), outcome(e.Err)).Inc()
			m.serviceTime.WithLabelValues(string(e.Service)).Observe(e.Duration.Seconds())
			m.health.advanced(m.options.Now())
		},
		Rollback: func(table.RollbackEvent) { m.rollbacks.WithLabelValues().Inc() },
		Progress: func(table.ProgressEvent) { m.health.advanced(m.options.Now()) },
	}
}

// StreamerHooks returns those to set in a [streamer.Streamer]. They include Hooks and Watch, and start the health check's clock.
func (m *Metrics) StreamerHooks() streamer.Hooks {
	startAtZero(m.sourceRows, m.badRecords)
	m.rounds.WithLabelValues(succeeded)
	m.rounds.WithLabelValues(failed)
	m.health.roundEnded(m.options.Now(), false)
	return streamer.Hooks{Table: m.Hooks(), Opened: m.Watch, Round: m.roundEnded}
}

// startAtZero lets a rate see the first increase.
func startAtZero(counters ...*prom.CounterVec) {
	for _, c := range counters {
		c.WithLabelValues()
	}
}

const succeeded, conflicted, failed = "ok", "conflict", "error"

func outcome(err error) string {
	switch {
	case err == nil:
		return succeeded
	case errors.Is(err, table.ErrConflict):
		return conflicted
	}
	return failed
}

func (m *Metrics) committed(e table.CommitEvent) {
	m.commits.WithLabelValues(string(e.Operation)).Inc()
	m.rows.WithLabelValues("insert").Add(float64(e.Inserts))
	m.rows.WithLabelValues("update").Add(float64(e.Updates))
	m.rows.WithLabelValues("delete").Add(float64(e.Deletes))
	m.bytes.WithLabelValues().Add(float64(e.Bytes))
	m.files.WithLabelValues().Add(float64(e.Files))
	m.writeTime.WithLabelValues().Observe(e.Duration.Seconds())
	m.lastCommit.WithLabelValues().Set(float64(m.options.Now().UnixMilli()) / 1000)
	m.spent(e.Cost)
}

func (m *Metrics) spent(c table.Cost) {
	m.retries.WithLabelValues().Add(float64(max(c.Attempts-1, 0)))
	m.lockWait.WithLabelValues().Observe(c.LockWait.Seconds())
	m.lockHeld.WithLabelValues().Observe(c.LockHeld.Seconds())
}

func (m *Metrics) roundEnded(e streamer.RoundEvent) {
	m.health.roundEnded(m.options.Now(), e.Err != nil)
	if e.Err != nil {
		m.rounds.WithLabelValues(failed).Inc()
		return
	}
	m.rounds.WithLabelValues(succeeded).Inc()
	m.sourceRows.WithLabelValues().Add(float64(e.Rows))
	m.badRecords.WithLabelValues().Add(float64(e.Bad))
	if e.Lag != nil {
		m.lag.WithLabelValues().Set(float64(*e.Lag))
	}
}
