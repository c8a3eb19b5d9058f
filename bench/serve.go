package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/pprof"
	"time"

	"github.com/hudi-go/hudi/bench/workload"
)

// workerArgument makes this program a worker for one of our engines.
const workerArgument = "worker"

// runner is one of our engines, with a job's input ready.
type runner interface {
	// step runs the job's ith step, and adds what it learns to r.
	step(ctx context.Context, j *job, i int, r *reply) error
	result(ctx context.Context, j *job) (reply, error)
}

// serve answers requests until they end.
func serve(ctx context.Context, in io.Reader, out io.Writer) error {
	requests, replies := json.NewDecoder(in), json.NewEncoder(out)
	var prepared runner
	for {
		var req request
		if err := requests.Decode(&req); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		r, err := reply{Pid: os.Getpid()}, error(nil)
		switch req.Method {
		case methodPrepare:
			prepared, err = prepare(req.Job)
		case methodRun:
			r, err = timeSteps(ctx, prepared, req.Job)
		case methodResult:
			r, err = prepared.result(ctx, req.Job)
		}
		if err != nil {
			r.Error = err.Error()
		}
		if req.Method != methodRun {
			// The next run neither collects this garbage nor finds its buffers ready in a pool.
			debug.FreeOSMemory()
			debug.FreeOSMemory()
		}
		if err := replies.Encode(r); err != nil {
			return err
		}
	}
}

func prepare(j *job) (runner, error) {
	data, err := workload.NewDataset(j.Data, j.Scale)
	if err != nil {
		return nil, err
	}
	switch j.Engine {
	case workload.Floor:
		return bareSyncs{}, nil
	case workload.Command:
		return command{}, nil
	}
	return newLibrary(data, j), nil
}

func timeSteps(ctx context.Context, engine runner, j *job) (r reply, err error) {
	if _, here := engine.(*library); here && j.Profile != "" {
		stop, startErr := startProfile(j.Profile)
		if startErr != nil {
			return r, startErr
		}
		defer func() { err = errors.Join(err, stop()) }()
	}
	for i, s := range j.Steps {
		start := time.Now()
		if err := engine.step(ctx, j, i, &r); err != nil {
			return r, fmt.Errorf("step %d, %s: %w", i+1, s.Action, err)
		}
		r.Seconds = append(r.Seconds, time.Since(start).Seconds())
	}
	return r, nil
}

func startProfile(path string) (stop func() error, _ error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	out, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := pprof.StartCPUProfile(out); err != nil {
		return nil, errors.Join(err, out.Close())
	}
	return func() error {
		pprof.StopCPUProfile()
		return out.Close()
	}, nil
}
