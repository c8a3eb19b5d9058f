package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/hudi-go/hudi/bench/workload"
	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/schema"
)

// worker is an engine in a process of its own, so that its CPU time and memory can be told apart.
type worker interface {
	call(m method, j *job) (reply, error)
	close() error
}

// method is a request to a worker. serve.go and peers.py answer them.
type method string

const (
	methodPrepare method = "prepare" // get the job's input into memory
	methodRun     method = "run"     // open the table and time each step
	methodResult  method = "result"  // run the job's query, untimed, for checking
)

// job is some steps on one table.
type job struct {
	Engine string
	Data   string
	Scale  float64
	schema.Roles

	Table       string
	Create      bool
	MergeOnRead bool
	Services    bool
	Steps       []step
	Query       workload.Query
	Since       string // a time between the last two commits, if the query wants the last

	Export  string // a free path, for the rows of a result
	Profile string // where the CPU profile of a run goes, if anywhere
	Command string // the hudi binary
}

type step struct {
	workload.Step
	Input string // the batch as a Parquet file, for the engines that read files
}

type request struct {
	Method method
	Job    *job
}

type reply struct {
	Error string

	// Of methodPrepare.
	Pid     int // the process that does the work
	Version string

	// Of methodRun.
	Seconds  []float64 // for each step; the first includes opening the table
	Scanned  *int64    // the rows that a scan consumed, if the engine can tell
	ChildRSS int64     // the peak of the process that the worker ran, if it ran one

	// Of methodResult: a checksum, or else the files that hold the rows.
	Checksum *workload.Checksum
	Files    []string
}

// child is a worker that reads requests and writes replies as lines of JSON.
type child struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
}

func startChild(ctx context.Context, program string, args ...string) (worker, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stderr = os.Stderr
	requests, inErr := cmd.StdinPipe()
	replies, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return &child{cmd, requests, json.NewDecoder(replies)}, cmd.Start()
}

func (c *child) call(m method, j *job) (r reply, err error) {
	if err = json.NewEncoder(c.requests).Encode(request{m, j}); err == nil {
		err = c.replies.Decode(&r)
	}
	if err != nil {
		return r, fmt.Errorf("the worker has stopped: %w", err)
	}
	if r.Error != "" {
		return r, errors.New(r.Error)
	}
	return r, nil
}

func (c *child) close() error { return errors.Join(c.requests.Close(), c.cmd.Wait()) }

// sparkWorker borrows a session, which stays warm for the next workload.
type sparkWorker struct{ session *spark.Session }

func (s sparkWorker) call(m method, j *job) (r reply, err error) {
	err = s.session.Python(`result = getattr(worker, args["Method"])(args["Job"])`, request{m, j}, &r)
	return r, err
}

func (s sparkWorker) close() error { return s.session.Python("spark.catalog.clearCache()", nil, nil) }
