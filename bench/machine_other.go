//go:build !linux

package main

import (
	"os"
	"os/exec"
)

// Only Linux tells one process what another has used. Elsewhere the report has times and table sizes alone.

func syncDisks() { _ = exec.Command("sync").Run() } // Windows has none

func startMeter(int) (stop func() (usage, error), _ error) {
	return func() (usage, error) { return usage{}, nil }, nil
}

func forgetPeakRSS() {}

func exitedPeakRSS(*os.ProcessState) int64 { return 0 }

func processorAndMemory() string { return "" }
