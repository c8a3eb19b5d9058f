package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hudi-go/hudi/bench/workload"
)

// warmUpScale is the size of the tables that warm the JVM.
const warmUpScale = 0.02

var errWrongRows = errors.New("WRONG ROWS")

// suite runs the workloads of one dataset, and keeps the inputs and tables that they share.
type suite struct {
	data     *workload.Dataset
	model    *workload.Model
	dir      string
	tools    *toolbox
	profiles string          // the folder for CPU profiles, if they are wanted
	warmed   map[string]bool // the kinds of workload that Spark has run
}

func newSuite(data *workload.Dataset, dir string, tools *toolbox) *suite {
	return &suite{data: data, model: workload.NewModel(data), dir: dir, tools: tools, warmed: map[string]bool{}}
}

// result is the runs of one workload on one engine.
type result struct {
	Workload, Engine string
	Runs             []measurement
	Failure          string `json:",omitempty"`
}

// measurement is one run, whose rows were right.
type measurement struct {
	Seconds []float64 // for each step
	usage
	TableBytes int64 // on storage afterwards
}

// measure runs a workload some number of times, or if that is 0 the default number.
func (s *suite) measure(ctx context.Context, w workload.Workload, e *engine, runs int) (r result, err error) {
	r = result{Workload: w.Name, Engine: e.name}
	if e.name == workload.Spark {
		if err := s.warmUp(ctx, w, e); err != nil {
			return r, fmt.Errorf("warming up: %w", err)
		}
	}
	if most, limited := w.PeerSteps[e.name]; limited {
		w.Steps = w.Steps[:min(most, len(w.Steps))]
	}
	if len(w.Steps) > 1 {
		runs = cmp.Or(runs, 1) // a series is its own repetition
	}
	r.Runs, err = s.repeat(ctx, w, e, cmp.Or(runs, e.runs))
	return r, err
}

// warmUp runs the start of a workload on a small table, unless one of its kind has run.
func (s *suite) warmUp(ctx context.Context, w workload.Workload, e *engine) error {
	kind := fmt.Sprint(w.Steps[0].Action, w.Start.MergeOnRead, w.Query.LastCommit)
	if s.warmed[kind] {
		return nil
	}
	s.warmed[kind] = true
	data, err := workload.NewDataset(s.data.Name, min(s.data.Scale, warmUpScale))
	if err != nil {
		return err
	}
	all := data.Workloads()
	w = all[slices.IndexFunc(all, func(small workload.Workload) bool { return small.Name == w.Name })]
	w.Steps = w.Steps[:min(len(w.Steps), 5)] // as far as a compaction
	_, err = newSuite(data, filepath.Join(s.dir, "warm-up"), s.tools).repeat(ctx, w, e, 1)
	return err
}

func (s *suite) repeat(ctx context.Context, w workload.Workload, e *engine, runs int) (all []measurement, err error) {
	want, err := s.model.After(slices.Concat(w.Start.Steps, w.Steps), w.Query)
	if err != nil {
		return nil, err
	}
	start, err := s.fixture(ctx, w.Start, e.tablesBy)
	if err != nil {
		return nil, fmt.Errorf("making the table %s: %w", w.Start.Name, err)
	}
	j := &job{Create: start == "", MergeOnRead: w.Start.MergeOnRead, Services: w.Services, Query: w.Query}
	if w.Query.LastCommit {
		if j.Since, err = startOfLastCommit(ctx, start); err != nil {
			return nil, err
		}
	}
	err = s.withWorker(ctx, e, j, w.Steps, func(worker worker, pid int) error {
		for i := range runs {
			if s.profiles != "" {
				j.Profile = filepath.Join(s.profiles, fmt.Sprintf("%s-%s-%s-%d.prof", s.data.Name, w.Name, e.name, i+1))
			}
			m, scanned, err := timeRun(worker, pid, j, start)
			if err == nil && e.tablesBy != "" {
				err = checkRows(ctx, worker, j, scanned, want)
			}
			if err != nil {
				return err
			}
			all = append(all, m)
		}
		return nil
	})
	return all, err
}

// withWorker completes a job, and calls use with a worker that is ready to run it.
// The job's table is removed afterwards, unless use has moved it.
func (s *suite) withWorker(ctx context.Context, e *engine, j *job, steps []workload.Step, use func(w worker, pid int) error) (err error) {
	for _, next := range steps {
		var input string
		if e.readsFiles && next.Writes() {
			if input, err = s.inputFile(next.Batch); err != nil {
				return err
			}
		}
		j.Steps = append(j.Steps, step{next, input})
	}
	w, err := s.tools.start(ctx, e)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.close(), j.discard()) }()
	j.Engine, j.Data, j.Scale, j.Roles, j.Command = e.name, s.data.Name, s.data.Scale, s.data.Schema.Roles(), s.tools.command
	if err := j.moveUnder(s.dir); err != nil {
		return err
	}
	ready, err := w.call(methodPrepare, j)
	if err != nil {
		return err
	}
	if ready.Version != "" {
		s.tools.versions[e.name] = ready.Version
	}
	return use(w, ready.Pid)
}

// moveUnder removes the job's table and gives it a path that no engine can have cached anything about.
func (j *job) moveUnder(dir string) error {
	if err := errors.Join(j.discard(), os.MkdirAll(dir, 0o777)); err != nil {
		return err
	}
	folder, err := os.MkdirTemp(dir, "run-")
	if err == nil {
		j.Table, j.Export = filepath.Join(folder, j.Data), filepath.Join(folder, "export")
	}
	return err
}

func (j *job) discard() error {
	if j.Table == "" {
		return nil
	}
	return os.RemoveAll(filepath.Dir(j.Table))
}

// timeRun runs a job on a fresh copy of the table at start, if there is one.
func timeRun(w worker, pid int, j *job, start string) (m measurement, scanned *int64, err error) {
	if err := j.moveUnder(filepath.Dir(filepath.Dir(j.Table))); err != nil {
		return m, nil, err
	}
	if start != "" {
		if err := cloneTable(start, j.Table); err != nil {
			return m, nil, err
		}
	}
	syncDisks()
	stop, err := startMeter(pid)
	if err != nil {
		return m, nil, err
	}
	r, err := w.call(methodRun, j)
	if err != nil {
		return m, nil, err
	}
	if m.usage, err = stop(); err != nil {
		return m, nil, err
	}
	if r.ChildRSS > 0 {
		m.StartRSS, m.PeakRSS = 0, r.ChildRSS
	}
	m.Seconds = r.Seconds
	m.TableBytes, err = folderBytes(j.Table)
	return m, r.Scanned, err
}

// checkRows compares the result of a job's query, and the rows that a timed scan counted, with the model's.
func checkRows(ctx context.Context, w worker, j *job, scanned *int64, want workload.Checksum) error {
	if scanned != nil && *scanned != want.Rows {
		return fmt.Errorf("%w: the timed scan gave %d rows, and the model has %d", errWrongRows, *scanned, want.Rows)
	}
	r, err := w.call(methodResult, j)
	if err != nil {
		return err
	}
	if r.Checksum != nil {
		return compareRows(*r.Checksum, want)
	}
	got, err := workload.SumBatches(readBatches(ctx, r.Files), j.Query.Columns)
	if err != nil {
		return err
	}
	return compareRows(got, want)
}

func compareRows(got, want workload.Checksum) error {
	if got != want {
		return fmt.Errorf("%w: the table has %v, and the model %v", errWrongRows, got, want)
	}
	return nil
}
