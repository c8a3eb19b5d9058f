// Bench times this library beside delta-rs, hudi-rs and Hudi on Spark, checks
// every run's rows against a model, and prints a Markdown report.
//
//	go run ./bench                                 everything, on orders
//	go run ./bench -only upsert -engines arrow,delta-rs
//	go run ./bench -data events -scale 0.1
//	go run ./bench -soak                           thousands of small commits
//
// It installs the peers with interop/peers.sh if they are missing. It exits with
// 1 if a run fails or gives wrong rows; a missed target is only reported.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/hudi-go/hudi/bench/workload"
)

type options struct {
	data    *workload.Dataset
	only    *regexp.Regexp
	engines []*engine
	runs    int
	dir     string
	profile string
	json    string
	soak    bool
}

func main() {
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		log.Fatal("FAILED: ", err)
	}
}

func run(ctx context.Context, args []string, out io.Writer) (err error) {
	if slices.Equal(args, []string{workerArgument}) {
		return serve(ctx, os.Stdin, out)
	}
	o, err := parseFlags(args)
	if err != nil {
		return err
	}
	if o.dir, err = os.MkdirTemp(o.dir, "hudi-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(o.dir)) }()
	if o.soak {
		return soak(ctx, o, out)
	}
	return compare(ctx, o, out)
}

func parseFlags(args []string) (o options, err error) {
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	data := flags.String("data", "orders", "the `dataset`: orders or events")
	scale := flags.Float64("scale", 1, "the size of the dataset, as a `multiple` of 5 million orders or 10 million events")
	only := flags.String("only", "", "run only the workloads whose names match this `regexp`")
	chosen := flags.String("engines", strings.Join(engineNames(), ","), "the engines to run, as a `list`")
	flags.IntVar(&o.runs, "runs", 0, "timed runs of each workload (default: 5 through Arrow, 1 for Spark and for a series of commits, else 3)")
	flags.StringVar(&o.dir, "dir", os.TempDir(), "make the tables under this `folder`, which should be on a real disk")
	flags.StringVar(&o.profile, "profile", "", "write a CPU profile of the timed part of each of our runs to this `folder`")
	flags.StringVar(&o.json, "json", "", "keep the raw results so far in this `file`")
	flags.BoolVar(&o.soak, "soak", false, "instead of comparing engines, watch a table through 2,000 small commits")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	if flags.NArg() > 0 {
		return o, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	if o.runs < 0 {
		return o, fmt.Errorf("-runs cannot be %d", o.runs)
	}
	var dataErr, onlyErr, enginesErr, dirErr error
	o.data, dataErr = workload.NewDataset(*data, *scale)
	o.only, onlyErr = regexp.Compile(*only)
	o.engines, enginesErr = enginesNamed(strings.Split(*chosen, ","))
	o.dir, dirErr = filepath.Abs(o.dir) // Spark works in a folder of its own
	return o, errors.Join(dataErr, onlyErr, enginesErr, dirErr)
}

// compare runs each workload on each engine. A failure does not stop the others.
func compare(ctx context.Context, o options, out io.Writer) (err error) {
	workloads, err := selectWorkloads(o)
	if err != nil {
		return err
	}
	tools := &toolbox{dir: o.dir, versions: map[string]string{}}
	defer func() { err = errors.Join(err, tools.close()) }()
	if err := tools.install(ctx, o.engines); err != nil {
		return err
	}
	suite := newSuite(o.data, o.dir, tools)
	suite.profiles = o.profile
	r := report{setting: describeSetting(o.data), Versions: tools.versions}
	var failures []error
	// Engines take turns at each workload, so that a noisy minute slows both sides of a ratio.
	for _, w := range workloads {
		for _, e := range o.engines {
			if !slices.Contains(w.Engines, e.name) || ctx.Err() != nil {
				continue
			}
			log.Printf("%s on %s", w.Name, e.name)
			result, err := suite.measure(ctx, w, e, o.runs)
			if err != nil {
				result.Failure = err.Error()
				failures = append(failures, fmt.Errorf("%s on %s: %w", w.Name, e.name, err))
				log.Print("FAILED: ", err)
			}
			r.Results = append(r.Results, result)
			failures = append(failures, saveJSON(o.json, r))
		}
	}
	_, err = io.WriteString(out, r.markdown(workloads))
	return errors.Join(append(failures, err, ctx.Err())...)
}

func selectWorkloads(o options) (selected []workload.Workload, _ error) {
	var names []string
	for _, w := range o.data.Workloads() {
		names = append(names, w.Name)
		runsIt := func(e *engine) bool { return slices.Contains(w.Engines, e.name) }
		if o.only.MatchString(w.Name) && slices.ContainsFunc(o.engines, runsIt) {
			selected = append(selected, w)
		}
	}
	if len(selected) == 0 {
		return nil, fmt.Errorf("these engines run no workload that matches %q among %s", o.only, strings.Join(names, ", "))
	}
	return selected, nil
}

// saveJSON replaces the file at path, unless that is empty.
func saveJSON(path string, value any) error {
	if path == "" {
		return nil
	}
	text, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o666)
}
