package workload

import (
	"fmt"
	"slices"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/table"
)

// Workload is a benchmark, as data that any engine can run.
type Workload struct {
	Name, Title string
	Start       Fixture
	Steps       []Step // what is timed
	Query       Query  // what a Scan reads, and what is checked afterwards
	Services    bool   // whether commits compact, cluster, clean and archive as they do by default
	Metric      Metric
	// PeerSteps limits the steps of the peers that would take too long over all of them.
	PeerSteps map[string]int
	Engines   []string
	Targets   []Target
}

// Fixture is a table that workloads start from. With no steps, there is no table yet.
type Fixture struct {
	Name        string
	MergeOnRead bool
	Steps       []Step // run with services off
}

// Step is one call on a table.
type Step struct {
	Action Action
	Batch  Batch // of a Load or an Upsert
}

// Action is what a step does.
type Action string

// The actions.
const (
	Load    Action = "load"
	Upsert  Action = "upsert"
	Scan    Action = "scan"
	Compact Action = "compact"
	Cluster Action = "cluster"
)

// Writes reports whether a step has a batch.
func (s Step) Writes() bool { return s.Action == Load || s.Action == Upsert }

// Query selects columns and, if it names one of them as Field, the rows where that is at most a number.
type Query struct {
	Columns []string
	Field   string
	AtMost  int32
	// LastCommit keeps only the rows that the table's last commit wrote.
	LastCommit bool
}

// Filter returns the options that select the query's rows.
func (q Query) Filter() []table.ReadOption {
	if q.Field == "" {
		return nil
	}
	return []table.ReadOption{table.Where(filter.Le(q.Field, q.AtMost))}
}

// Options returns the options that select the query's rows and columns.
func (q Query) Options() []table.ReadOption { return append(q.Filter(), table.Columns(q.Columns...)) }

// Metric is the time that engines are compared by.
type Metric string

// The metrics.
const (
	WholeRun     Metric = "run"
	MeanCommit   Metric = "mean commit"
	MedianCommit Metric = "median commit"
)

// The engines: four ways into this library, its peers, and the syncs that a commit cannot do without.
const (
	Arrow   = "arrow"
	Structs = "structs"
	Maps    = "maps"
	Command = "command"
	DeltaRS = "delta-rs"
	HudiRS  = "hudi-rs"
	Spark   = "spark"
	Floor   = "floor"
)

// Fastest stands in a Target for whichever peer was fastest.
const Fastest = "fastest peer"

// Target says how many times as fast as another engine Arrow is meant to be.
type Target struct {
	Versus  string
	Speedup float64
}

// Workloads returns the benchmarks of a dataset.
func (d *Dataset) Workloads() []Workload {
	all := slices.Concat(d.loads(), d.upserts(), d.scans(), d.increments(), d.series(), d.services())
	for i := range all {
		w := &all[i]
		if w.Query.Columns == nil {
			w.Query = d.whole
		}
		if w.Metric == "" {
			w.Metric = WholeRun
		}
	}
	return all
}

var (
	writers      = []string{Arrow, Structs, DeltaRS, Spark}
	everyWriter  = []string{Arrow, Structs, Maps, Command, DeltaRS, Spark}
	readers      = []string{Arrow, Structs, DeltaRS, HudiRS, Spark}
	everyReader  = []string{Arrow, Structs, Maps, Command, DeltaRS, HudiRS, Spark}
	tenfoldSpark = Target{Spark, 10}
)

func (d *Dataset) loads() []Workload {
	shuffled := d.load()
	shuffled.Batch.Shuffled = true
	return []Workload{{
		Name: "load-grouped", Title: fmt.Sprintf("Bulk load of %d rows, in order", d.Rows),
		Steps: []Step{d.load()}, Engines: everyWriter, Targets: []Target{{DeltaRS, 2.5}, tenfoldSpark},
	}, {
		Name: "load-shuffled", Title: fmt.Sprintf("Bulk load of %d rows, shuffled", d.Rows),
		Steps: []Step{shuffled}, Engines: writers, Targets: []Target{{DeltaRS, 2}, tenfoldSpark},
	}}
}

func (d *Dataset) upserts() (all []Workload) {
	for _, shape := range []struct {
		name, where string
		span        Span
		engines     []string
	}{
		{"upsert-spread", "2%, spread evenly", scattered(0, d.Rows, d.Rows/50), everyWriter},
		{"upsert-newest", "in the newest tenth", scattered(d.Rows-d.Rows/10, d.Rows, d.shrunk(100_000, 40)), writers},
		{"upsert-scattered", "scattered", scattered(0, d.Rows, d.shrunk(1_000, Days)), writers},
	} {
		title := fmt.Sprintf("COW upsert of %d rows (%s), changing ", shape.span.Count, shape.where)
		all = append(all, Workload{
			Name: shape.name + "-3", Title: title + "3 columns", Start: d.Loaded(false),
			Steps:   []Step{{Upsert, Batch{Spans: []Span{shape.span}, Version: 1}}},
			Engines: shape.engines, Targets: []Target{{Fastest, 3}, tenfoldSpark},
		}, Workload{
			Name: shape.name + "-all", Title: title + "every column", Start: d.Loaded(false),
			Steps:   []Step{{Upsert, Batch{Spans: []Span{shape.span}, Version: 1, EveryColumn: true}}},
			Engines: writers, Targets: []Target{{Fastest, 2}, tenfoldSpark},
		})
	}
	return all
}

func (d *Dataset) scans() []Workload {
	scan, twice := []Step{{Action: Scan}}, []Target{{Fastest, 2}}
	return []Workload{{
		Name: "scan-cow", Title: "COW scan",
		Start: d.Loaded(false), Steps: scan, Engines: everyReader, Targets: twice,
	}, {
		Name: "scan-filter", Title: "COW scan of 2 columns, with a filter that keeps a tenth",
		Start: d.Loaded(false), Steps: scan, Query: d.selective, Engines: readers, Targets: twice,
	}, {
		Name: "scan-mor", Title: "MOR scan, 5 logs a group",
		Start: d.withLogs(), Steps: scan, Engines: readers, Targets: twice,
	}}
}

func (d *Dataset) increments() (all []Workload) {
	query := d.whole
	query.LastCommit = true
	for _, shape := range []struct {
		start Fixture
		title string
		last  Step
	}{
		{d.Loaded(false), "COW commit of %d rows in the newest tenth", Step{Upsert, Batch{Spans: []Span{scattered(d.Rows-d.Rows/10, d.Rows, d.shrunk(100_000, 40))}, Version: 1}}},
		{d.Loaded(true), "MOR commit of %d scattered rows", d.scatteredCommits(1, 0)[0]},
	} {
		name := "incremental-" + shape.start.Name
		all = append(all, Workload{
			Name: name, Title: fmt.Sprintf("Incremental read of a "+shape.title, shape.last.Batch.Spans[0].Count),
			Start: Fixture{name, shape.start.MergeOnRead, append(shape.start.Steps, shape.last)}, Steps: []Step{{Action: Scan}}, Query: query,
			Engines: []string{Arrow, Structs, Maps, Command, HudiRS, Spark}, Targets: []Target{{Fastest, 3}},
		})
	}
	return all
}

// series returns the workloads of many commits. Spark's share of them is a
// multiple of the 5 between compactions, so that it pays for them at the same rate.
func (d *Dataset) series() []Workload {
	large := d.scatteredCommits(50, 10)
	return []Workload{{
		Name: "mor-commits", Title: fmt.Sprintf("MOR commits of %d rows, a tenth of them deletes, compaction included", large[0].Batch.Spans[0].Count),
		Start: d.Loaded(true), Steps: large, Services: true, Metric: MeanCommit,
		PeerSteps: map[string]int{DeltaRS: 10, Spark: 5},
		Engines:   writers, Targets: []Target{{Fastest, 10}},
	}, {
		Name: "mor-small-commits", Title: "MOR commits of 100 rows, half of them new, services on",
		Start: d.Loaded(true), Steps: d.SmallCommits(int(d.shrunk(1_000, 10)), d.Rows/Days, true), Services: true, Metric: MedianCommit,
		PeerSteps: map[string]int{DeltaRS: 100, Spark: 15},
		Engines:   append(slices.Clone(writers), Floor), Targets: []Target{{Fastest, 5}, {Floor, 1 / 1.5}},
	}}
}

func (d *Dataset) services() []Workload {
	small := d.inSmallFiles()
	return []Workload{{
		// Merges leave a Delta table with nothing to compact.
		Name: "compact", Title: "Compaction, 5 logs a group",
		Start: d.withLogs(), Steps: []Step{{Action: Compact}},
		Engines: []string{Arrow, Spark}, Targets: []Target{tenfoldSpark},
	}, {
		Name: "cluster", Title: fmt.Sprintf("Clustering of the small files that %d loads left", len(small.Steps)),
		Start: small, Steps: []Step{{Action: Cluster}},
		Engines: []string{Arrow, DeltaRS, Spark}, Targets: []Target{{DeltaRS, 2}, tenfoldSpark},
	}}
}

// shrunk scales a count down with the dataset, but not up.
func (d *Dataset) shrunk(count, least int64) int64 {
	return max(least, int64(float64(count)*min(d.Scale, 1)))
}

func (d *Dataset) load() Step { return Step{Load, Batch{Spans: []Span{consecutive(0, d.Rows)}}} }

// Loaded returns the table that one bulk load makes.
func (d *Dataset) Loaded(mergeOnRead bool) Fixture {
	name := "cow"
	if mergeOnRead {
		name = "mor"
	}
	return Fixture{Name: name, MergeOnRead: mergeOnRead, Steps: []Step{d.load()}}
}

func (d *Dataset) withLogs() Fixture {
	return Fixture{Name: "mor-logs", MergeOnRead: true, Steps: append([]Step{d.load()}, d.scatteredCommits(5, 0)...)}
}

// inSmallFiles returns a table whose loads each left a file in every partition.
func (d *Dataset) inSmallFiles() Fixture {
	loads := int64(20)
	if len(d.Schema.Roles().Partition) == 0 {
		loads = d.shrunk(100, loads) // with no partitions to split them, it takes more to make them small
	}
	fixture := Fixture{Name: "small-files"}
	for i := range loads {
		span := Span{First: i, Stride: loads, Count: (d.Rows - i + loads - 1) / loads}
		fixture.Steps = append(fixture.Steps, Step{Load, Batch{Spans: []Span{span}}})
	}
	return fixture
}

// scatteredCommits returns upserts that each reach every file group.
func (d *Dataset) scatteredCommits(count, deleteEvery int) []Step {
	spans := []Span{scattered(0, d.Rows, d.shrunk(10_000, 100))}
	steps := make([]Step, count)
	for i := range steps {
		steps[i] = Step{Upsert, Batch{Spans: spans, Version: i + 1, DeleteEvery: deleteEvery}}
	}
	return steps
}

// SmallCommits returns upserts of 50 new rows, and of 50 among the last recent
// ones. Unless the table is loaded, the first has nothing to update.
func (d *Dataset) SmallCommits(count int, recent int64, loaded bool) []Step {
	const half = 50
	oldest := d.Rows
	if loaded {
		oldest = 0
	}
	steps := make([]Step, count)
	for i := range steps {
		next := d.Rows + int64(i)*half
		spans := []Span{scattered(max(oldest, next-recent), next, half), consecutive(next, half)}
		steps[i] = Step{Upsert, Batch{Spans: spans, Version: i + 1}}
	}
	return steps
}
