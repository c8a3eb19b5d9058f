package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"runtime"
	"strings"

	"github.com/hudi-go/hudi/bench/workload"
)

// usage is what a process and the children it has waited for used. It is zero except on Linux.
type usage struct {
	CPUSeconds        float64
	StartRSS, PeakRSS int64
	BytesWritten      int64 // passed to write calls, so spills and shuffles count too
}

// setting is what a report was measured on.
type setting struct {
	Data     string
	Scale    float64
	Rows     int64
	Hardware string
	Library  string
}

func describeSetting(data *workload.Dataset) setting {
	// go run records no revision in the binary. Outside a checkout there is none to name.
	revision, _ := exec.Command("git", "describe", "--always", "--dirty").Output()
	return setting{
		Data: data.Name, Scale: data.Scale, Rows: data.Rows,
		Hardware: fmt.Sprintf("%d cores%s, %s/%s", runtime.NumCPU(), processorAndMemory(), runtime.GOOS, runtime.GOARCH),
		Library:  fmt.Sprintf("%s with %s", cmp.Or(strings.TrimSpace(string(revision)), "an unknown revision"), runtime.Version()),
	}
}

func (s setting) String() string {
	return fmt.Sprintf("`%s` at scale %g (%d rows) on %s. This library: %s.", s.Data, s.Scale, s.Rows, s.Hardware, s.Library)
}
