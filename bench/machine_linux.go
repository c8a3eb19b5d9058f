package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

func syncDisks() { syscall.Sync() }

// forgetPeakRSS keeps a child from reporting this process's peak as its own.
func forgetPeakRSS() { _, _ = startMeter(os.Getpid()) }

// startMeter measures a process from outside, and so in the same way for every engine.
func startMeter(pid int) (stop func() (usage, error), _ error) {
	dir := fmt.Sprintf("/proc/%d/", pid)
	const resetPeakRSS = "5"
	if err := os.WriteFile(dir+"clear_refs", []byte(resetPeakRSS), 0); err != nil {
		return nil, err
	}
	before, err := usageSoFar(dir)
	return func() (usage, error) {
		u, err := usageSoFar(dir)
		u.CPUSeconds -= before.CPUSeconds
		u.BytesWritten -= before.BytesWritten
		u.StartRSS = before.PeakRSS
		return u, err
	}, err
}

func usageSoFar(dir string) (usage, error) {
	cpu, cpuErr := cpuSeconds(dir + "stat")
	peakKiB, rssErr := numberIn(dir+"status", "VmHWM")
	written, ioErr := numberIn(dir+"io", "wchar")
	return usage{CPUSeconds: cpu, PeakRSS: peakKiB << 10, BytesWritten: written}, errors.Join(cpuErr, rssErr, ioErr)
}

func cpuSeconds(path string) (seconds float64, _ error) {
	stat, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	const ticksPerSecond = 100
	afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	for _, field := range afterName[11:15] { // utime, stime, cutime and cstime
		ticks, err := strconv.ParseFloat(field, 64)
		if err != nil {
			return 0, err
		}
		seconds += ticks / ticksPerSecond
	}
	return seconds, nil
}

// valueIn returns a value from a file of "name: value" lines.
func valueIn(path, name string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("%s has no %s", path, name)
}

func numberIn(path, name string) (int64, error) {
	value, err := valueIn(path, name)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(strings.TrimSuffix(value, " kB"), 10, 64)
}

func exitedPeakRSS(state *os.ProcessState) int64 {
	return int64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10 //nolint:unconvert // an int32 on 32-bit systems
}

func processorAndMemory() (text string) {
	if model, err := valueIn("/proc/cpuinfo", "model name"); err == nil {
		text = " of " + model
	}
	if kiB, err := numberIn("/proc/meminfo", "MemTotal"); err == nil {
		text += fmt.Sprintf(", %.0f GiB", float64(kiB)/(1<<20))
	}
	return text
}
