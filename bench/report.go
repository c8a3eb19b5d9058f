package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/bench/workload"
)

// The targets that hold for every workload they can be measured on.
const (
	mostStructsTime = 1.5  // as a multiple of Arrow's
	mostTableSize   = 1.25 // after a load, as a multiple of Spark's
)

// report is everything measured so far.
type report struct {
	setting
	Versions map[string]string
	Results  []result
}

const legend = `Times are medians over the runs. Every run's rows matched the model, unless it says FAILED.
A series of commits is compared by time a commit, since the peers make fewer; its CPU time and bytes written are also for one commit, on average.
The p99 of fewer than 100 commits is the slowest of them.
Peak RSS includes the input held in memory, which is most of the RSS at the start; one JVM serves all of Spark's runs.
Written counts spills and shuffles too. Table is all that is on storage afterwards, older versions included.
`

func (r report) markdown(workloads []workload.Workload) string {
	speedups := markdownTable{{"Workload", "Go, Arrow", "vs delta-rs", "vs hudi-rs", "vs Spark", "vs the fastest", "Targets"}}
	details := markdownTable{{"Workload", "Engine", "Runs", "Time", "Range", "CPU", "Peak RSS (at start)", "Written", "Table"}}
	for _, w := range workloads {
		c := comparison{Workload: w, runs: map[string][]measurement{}}
		for _, result := range r.Results {
			if result.Workload != w.Name {
				continue
			}
			row := []string{w.Name, engineNamed(result.Engine).title}
			if result.Failure != "" {
				c.failed = append(c.failed, result.Engine)
				details.add(append(row, "**FAILED**")...)
				continue
			}
			c.runs[result.Engine] = result.Runs
			details.add(append(row, c.details(result.Engine)...)...)
		}
		speedups.add(c.summary()...)
	}
	heading := r.String()
	for _, name := range slices.Sorted(maps.Keys(r.Versions)) {
		heading += fmt.Sprintf(" %s: %s.", engineNamed(name).title, r.Versions[name])
	}
	return fmt.Sprintf("%s\n\n%s\n%s\n%s", heading, speedups, details, legend)
}

// comparison is the runs of one workload, by engine. What was not measured is NaN.
type comparison struct {
	workload.Workload
	runs   map[string][]measurement
	failed []string
}

func (c comparison) median(engine string, of func(measurement) float64) float64 {
	return quantile(c.each(engine, of), 0.5)
}

func (c comparison) each(engine string, of func(measurement) float64) (values []float64) {
	for _, m := range c.runs[engine] {
		values = append(values, of(m))
	}
	return values
}

// metric is the time of a run that the workload compares.
func (c comparison) metric(m measurement) float64 {
	if c.Metric == workload.MedianCommit {
		return quantile(m.Seconds, 0.5)
	}
	var total float64
	for _, seconds := range m.Seconds {
		total += seconds
	}
	return total / float64(len(m.Seconds))
}

func (c comparison) seconds(engine string) float64 {
	if engine != workload.Fastest {
		return c.median(engine, c.metric)
	}
	var peers []float64
	for name := range c.runs {
		if engineNamed(name).peer {
			peers = append(peers, c.seconds(name))
		}
	}
	return quantile(peers, 0)
}

func (c comparison) speedup(versus string) float64 {
	return c.seconds(versus) / c.seconds(workload.Arrow)
}

func (c comparison) tableBytes(engine string) float64 {
	return c.median(engine, func(m measurement) float64 { return float64(m.TableBytes) })
}

func (c comparison) summary() []string {
	row := []string{c.Name + ": " + c.Title, c.timeText(workload.Arrow)}
	for _, peer := range []string{workload.DeltaRS, workload.HudiRS, workload.Spark, workload.Fastest} {
		row = append(row, times(c.speedup(peer)))
	}
	return append(row, strings.Join(c.verdicts(), "<br>"))
}

func (c comparison) verdicts() (all []string) {
	for _, engine := range c.failed {
		all = append(all, engine+" **FAILED**")
	}
	atMost := func(what string, got, limit float64) {
		if !math.IsNaN(got) {
			all = append(all, fmt.Sprintf("%s at most %.3gx: %s", what, limit, verdict(got, got <= limit)))
		}
	}
	for _, target := range c.Targets {
		got := c.speedup(target.Versus)
		if target.Versus == workload.Floor {
			atMost("time over the bare syncs'", 1/got, 1/target.Speedup)
			continue
		}
		all = append(all, fmt.Sprintf("%gx %s: %s", target.Speedup, c.nameOf(target.Versus), verdict(got, got >= target.Speedup)))
	}
	atMost("structs' time over Arrow's", c.speedup(workload.Structs), mostStructsTime)
	if c.Steps[0].Action == workload.Load {
		atMost("size over Spark's", c.tableBytes(workload.Arrow)/c.tableBytes(workload.Spark), mostTableSize)
	}
	return all
}

// nameOf admits it when the fastest peer may be one that did not run.
func (c comparison) nameOf(versus string) string {
	if versus != workload.Fastest {
		return engineNamed(versus).title
	}
	if slices.ContainsFunc(c.Engines, func(name string) bool { return engineNamed(name).peer && c.runs[name] == nil }) {
		return "the fastest of the peers that ran"
	}
	return "the fastest peer"
}

func verdict(ratio float64, met bool) string {
	if math.IsNaN(ratio) {
		return "not measured"
	}
	return fmt.Sprintf("%s (%s)", metOrMissed(met), times(ratio))
}

func metOrMissed(met bool) string {
	if met {
		return "met"
	}
	return "**MISSED**"
}

func (c comparison) timeText(engine string) string {
	text := duration(c.seconds(engine))
	if c.Metric == workload.WholeRun || c.runs[engine] == nil {
		return text
	}
	p99 := c.median(engine, func(m measurement) float64 { return quantile(m.Seconds, 0.99) })
	return fmt.Sprintf("%s (%s of %d; p99 %s)", text, c.Metric, len(c.runs[engine][0].Seconds), duration(p99))
}

func (c comparison) details(engine string) []string {
	all := c.each(engine, c.metric)
	steps := float64(len(c.runs[engine][0].Seconds))
	peakRSS := c.median(engine, func(m measurement) float64 { return float64(m.PeakRSS) })
	cpu, rss, written := absent, absent, absent
	if peakRSS > 0 {
		cpu = duration(c.median(engine, func(m measurement) float64 { return m.CPUSeconds / steps }))
		rss = fmt.Sprintf("%s (%s)", size(peakRSS), size(c.median(engine, func(m measurement) float64 { return float64(m.StartRSS) })))
		written = size(c.median(engine, func(m measurement) float64 { return float64(m.BytesWritten) / steps }))
	}
	spread := absent
	if len(all) > 1 {
		spread = duration(slices.Min(all)) + " to " + duration(slices.Max(all))
	}
	return []string{fmt.Sprint(len(all)), c.timeText(engine), spread, cpu, rss, written, size(c.tableBytes(engine))}
}

// quantile returns the least value that a share q of the values do not exceed.
// The median of an even number is halfway between the middle two.
func quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	switch n := len(sorted); {
	case n == 0:
		return math.NaN()
	case q == 0.5:
		return (sorted[(n-1)/2] + sorted[n/2]) / 2
	default:
		return sorted[max(0, int(math.Ceil(q*float64(n)))-1)]
	}
}
