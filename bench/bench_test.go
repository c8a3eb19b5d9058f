package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/bench/workload"
)

func TestMain(m *testing.M) {
	if slices.Equal(os.Args[1:], []string{workerArgument}) {
		main()
		return
	}
	log.SetOutput(io.Discard)
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const tiny = 0.0001

func tinySuite(t *testing.T) *suite {
	dir := t.TempDir()
	return newSuite(must(workload.NewDataset("orders", tiny)), dir, &toolbox{dir: dir})
}

func (s *suite) workload(name string) workload.Workload {
	all := s.data.Workloads()
	return all[slices.IndexFunc(all, func(w workload.Workload) bool { return w.Name == name })]
}

func TestOurEnginesMatchTheModel(t *testing.T) {
	for data, only := range map[string]string{"orders": "grouped|spread-3|scan|small|compact", "events": ""} {
		t.Run(data, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			raw := filepath.Join(dir, "raw.json")
			var out strings.Builder
			args := []string{"-data", data, "-only", only, "-scale", "0.0001", "-runs", "1",
				"-engines", "arrow,structs,maps,floor", "-dir", dir, "-json", raw}
			if err := run(t.Context(), args, &out); err != nil {
				t.Fatal(err)
			}
			var r report
			if err := json.Unmarshal(must(os.ReadFile(raw)), &r); err != nil || len(r.Results) == 0 {
				t.Fatalf("the raw report has %d results: %v", len(r.Results), err)
			}
			for _, result := range r.Results {
				row := "| " + result.Workload + " | " + engineNamed(result.Engine).title + " | 1 |"
				if !strings.Contains(out.String(), row) {
					t.Errorf("the report lacks the row %q:\n%s", row, &out)
				}
			}
		})
	}
}

func TestWrongRowsFailTheRun(t *testing.T) {
	s := tinySuite(t)
	// Each table is made with a commit that the model is then not told of.
	for name, untold := range map[string]workload.Batch{
		"a changed row": {Spans: []workload.Span{{First: 7, Count: 1}}, Version: 1},
		"a missing row": {Spans: []workload.Span{{First: 7, Count: 1}}, Version: 1, DeleteEvery: 1},
		"an extra row":  {Spans: []workload.Span{{First: s.data.Rows, Count: 1}}},
	} {
		for _, w := range []workload.Workload{s.workload("scan-cow"), s.workload("upsert-newest-3")} {
			w.Start.Name = name
			spoiled := w.Start
			spoiled.Steps = append(slices.Clone(spoiled.Steps), workload.Step{Action: workload.Upsert, Batch: untold})
			must(s.fixture(t.Context(), spoiled, workload.Arrow))
			if _, err := s.measure(t.Context(), w, engineNamed(workload.Structs), 1); !errors.Is(err, errWrongRows) {
				t.Errorf("%s with %s: got %v, want %v", w.Name, name, err, errWrongRows)
			}
		}
	}
}

func TestEachRunStartsAfresh(t *testing.T) {
	s := tinySuite(t)
	s.profiles = t.TempDir()
	// A second compaction of one table would find nothing to do, and fail.
	r := must(s.measure(t.Context(), s.workload("compact"), engineNamed(workload.Arrow), 2))
	if profiles := must(os.ReadDir(s.profiles)); len(r.Runs) != 2 || len(profiles) != 2 {
		t.Errorf("got %d runs and %d profiles, want 2 of each", len(r.Runs), len(profiles))
	}
}

func TestEveryGroupHasFiveLogs(t *testing.T) {
	s := tinySuite(t)
	path := must(s.fixture(t.Context(), s.workload("scan-mor").Start, workload.Arrow))
	groups := must(must(freshSnapshot(t.Context(), &job{Table: path})).Plan(t.Context()))
	if len(groups) != workload.Days {
		t.Errorf("got %d file groups, want %d", len(groups), workload.Days)
	}
	for _, group := range groups {
		if len(group.Logs) != 5 {
			t.Errorf("%s has %d logs", group.Partition, len(group.Logs))
		}
	}
}

func TestInputFilesHoldTheGeneratedRows(t *testing.T) {
	s := newSuite(must(workload.NewDataset("events", tiny)), t.TempDir(), nil)
	w := s.workload("load-shuffled")
	files := []string{must(s.inputFile(w.Steps[0].Batch))}
	got := must(workload.SumBatches(readBatches(t.Context(), files), w.Query.Columns))
	if err := compareRows(got, must(s.model.After(w.Steps, w.Query))); err != nil {
		t.Error(err)
	}
}

func TestReportJudgesTargets(t *testing.T) {
	w := tinySuite(t).workload("upsert-spread-3")
	took := func(engine string, seconds ...float64) result {
		r := result{Workload: w.Name, Engine: engine}
		for _, s := range seconds {
			r.Runs = append(r.Runs, measurement{Seconds: []float64{s}})
		}
		return r
	}
	text := report{Results: []result{
		took(workload.Arrow, 9, 1, 2), took(workload.Structs, 4), took(workload.DeltaRS, 4, 6), took(workload.Spark, 40),
		{Workload: w.Name, Engine: workload.Maps, Failure: "wrong"},
	}}.markdown([]workload.Workload{w})
	for _, want := range []string{
		"| 2.00 s | 2.50x | – | 20.0x | 2.50x |",
		"3x the fastest peer: **MISSED** (2.50x)",
		"10x Hudi on Spark: met (20.0x)",
		"at most 1.5x: **MISSED** (2.00x)",
		"maps **FAILED**",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the report lacks %q:\n%s", want, text)
		}
	}
}

func TestSoak(t *testing.T) {
	s, plan := tinySuite(t), soakPlan{early: 4, last: 12, window: 3}
	for preloaded, rowsBefore := range map[bool]int64{false: 0, true: s.data.Rows} {
		r := must(plan.run(t.Context(), s.data, s.dir, preloaded))
		if r.Early.Rows != rowsBefore+4*50 || r.Last.Rows != rowsBefore+12*50 || r.Last.MostActiveWrites < 12 || r.StoredBytes <= r.LiveBytes {
			t.Errorf("implausible result:\n%s", plan.markdown([]soakResult{r}))
		}
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	for args, want := range map[string]string{
		"-data people":                 "people",
		"-scale 0":                     "scale",
		"-runs -1":                     "-runs",
		"-engines arrow,flink":         "flink",
		"-only (":                      "regexp",
		"-only load -engines hudi-rs":  "scan-cow",
		"-engines arrow -only x stray": "stray",
	} {
		if err := run(t.Context(), strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error that mentions %q", args, err, want)
		}
	}
}
