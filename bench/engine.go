package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/bench/workload"
)

// engine is something that can run workloads.
type engine struct {
	name, title string
	peer        bool
	tablesBy    string // the engine that makes the tables it starts from; none if it uses no table
	readsFiles  bool   // whether its input comes as Parquet files rather than from the generator
	runs        int    // by default
}

var engines = []*engine{
	{name: workload.Arrow, title: "Go, Arrow", tablesBy: workload.Arrow, runs: 5},
	{name: workload.Structs, title: "Go, structs", tablesBy: workload.Arrow, runs: 3},
	{name: workload.Maps, title: "Go, maps", tablesBy: workload.Arrow, runs: 3},
	{name: workload.Command, title: "`hudi` command", tablesBy: workload.Arrow, readsFiles: true, runs: 3},
	{name: workload.Floor, title: "bare syncs", runs: 3},
	{name: workload.DeltaRS, title: "delta-rs", peer: true, tablesBy: workload.DeltaRS, readsFiles: true, runs: 3},
	{name: workload.HudiRS, title: "hudi-rs", peer: true, tablesBy: workload.Arrow, runs: 3},
	{name: workload.Spark, title: "Hudi on Spark", peer: true, tablesBy: workload.Spark, readsFiles: true, runs: 1},
}

func engineNames() (names []string) {
	for _, e := range engines {
		names = append(names, e.name)
	}
	return names
}

// engineNamed returns nil if there is none.
func engineNamed(name string) *engine {
	if i := slices.Index(engineNames(), name); i >= 0 {
		return engines[i]
	}
	return nil
}

func enginesNamed(names []string) ([]*engine, error) {
	for _, name := range names {
		if engineNamed(name) == nil {
			return nil, fmt.Errorf("there is no engine %q: choose from %s", name, strings.Join(engineNames(), ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(engines), func(e *engine) bool { return !slices.Contains(names, e.name) }), nil
}
