package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/bench/workload"
	"github.com/hudi-go/hudi/interop/spark"
)

const (
	module       = "github.com/hudi-go/hudi"
	sparkRelease = "1.0.2"
)

//go:embed peers.py
var peersScript string

// toolbox installs and starts the engines.
type toolbox struct {
	dir      string
	versions map[string]string // of the peers that have run

	command string
	spark   *spark.Session
}

// install runs interop/peers.sh if a peer is wanted and missing.
func (t *toolbox) install(ctx context.Context, wanted []*engine) error {
	if !slices.ContainsFunc(wanted, func(e *engine) bool { return e.peer }) {
		return nil
	}
	if _, err := spark.Venv(); !errors.Is(err, spark.ErrNotInstalled) {
		return err
	}
	return installPeers(ctx)
}

func installPeers(ctx context.Context) error {
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		return fmt.Errorf("finding the checkout: %w", err)
	}
	log.Print("installing the peers")
	return runAloud(ctx, "sh", filepath.Join(strings.TrimSpace(string(root)), "interop", "peers.sh"))
}

func runAloud(ctx context.Context, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", cmd, err)
	}
	return nil
}

// start returns a worker, which except for Spark's is a new process.
func (t *toolbox) start(ctx context.Context, e *engine) (worker, error) {
	switch {
	case e.name == workload.Spark:
		if t.spark == nil {
			if err := t.startSpark(ctx); err != nil {
				return nil, err
			}
		}
		return sparkWorker{t.spark}, nil
	case e.peer:
		python, err := spark.Venv()
		if err != nil {
			return nil, err
		}
		return startChild(ctx, python, "-c", peersScript, e.name)
	case e.name == workload.Command && t.command == "":
		binary := filepath.Join(t.dir, "hudi")
		if err := runAloud(ctx, "go", "build", "-o", binary, module+"/cmd/hudi"); err != nil {
			return nil, err
		}
		t.command = binary
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return startChild(ctx, self, workerArgument)
}

func (t *toolbox) startSpark(ctx context.Context) (err error) {
	log.Print("starting Spark")
	conf := map[string]string{
		"spark.master":                          fmt.Sprintf("local[%d]", runtime.NumCPU()),
		"spark.sql.shuffle.partitions":          fmt.Sprint(runtime.NumCPU()),
		"spark.driver.memory":                   "6g",
		"spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
	}
	t.spark, err = spark.Start(ctx, sparkRelease, conf)
	if errors.Is(err, spark.ErrNotInstalled) { // Python is there, but not the bundle
		if err = installPeers(ctx); err == nil {
			t.spark, err = spark.Start(ctx, sparkRelease, conf)
		}
	}
	if err != nil {
		return err
	}
	return t.spark.Python(peersScript+"\nworker = Spark(spark, args)", sparkRelease, nil)
}

func (t *toolbox) close() error {
	if t.spark == nil {
		return nil
	}
	return t.spark.Close()
}
