package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/hudi-go/hudi/bench/workload"
)

// command runs jobs through the hudi binary, from start to exit. Unlike the
// other engines, it decodes its input and encodes its output on the clock.
type command struct{}

func (command) step(ctx context.Context, j *job, i int, r *reply) (err error) {
	var args []string
	switch s := j.Steps[i]; s.Action {
	case workload.Load:
		args = []string{"write", j.Table, s.Input, "--op", "bulk_insert",
			"--key", strings.Join(j.Key, ","), "--ordering", strings.Join(j.Ordering, ",")}
		if len(j.Partition) > 0 {
			args = append(args, "--partition", strings.Join(j.Partition, ","))
		}
	case workload.Upsert:
		args = []string{"write", j.Table, s.Input}
	case workload.Scan:
		args = readArguments(j)
	default:
		return errors.ErrUnsupported
	}
	r.ChildRSS, err = runCommand(ctx, j, args, nil)
	return err
}

func (command) result(ctx context.Context, j *job) (reply, error) {
	if j.Steps[0].Action != workload.Scan {
		return sumTable(ctx, j)
	}
	out, err := os.Create(j.Export + ".parquet")
	if err != nil {
		return reply{}, err
	}
	_, err = runCommand(ctx, j, readArguments(j), out)
	return reply{Files: []string{out.Name()}}, errors.Join(err, out.Close())
}

func readArguments(j *job) []string {
	return []string{"read", j.Table, "--format", "parquet", "--since", j.Since}
}

// runCommand sends standard output to out, or if that is nil to the null device.
func runCommand(ctx context.Context, j *job, args []string, out io.Writer) (peakRSS int64, _ error) {
	var messages strings.Builder
	forgetPeakRSS()
	cmd := exec.CommandContext(ctx, j.Command, args...)
	cmd.Stdout, cmd.Stderr = out, &messages
	if err := cmd.Run(); err != nil {
		return 0, fmt.Errorf("hudi %s: %w: %s", args[0], err, messages.String())
	}
	return exitedPeakRSS(cmd.ProcessState), nil
}
