// Package job turns HoodieStreamer's flags and properties, or a Flink job's options, into a streamer.
// It links every built-in source and transformer.
package job

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"

	"github.com/spf13/pflag"

	"github.com/hudi-go/hudi/metrics/prometheus"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/streamer"
	"github.com/hudi-go/hudi/transform"
)

// Environment is what a job needs from the program that runs it.
type Environment struct {
	// Openers open the URLs of tables and files.
	Openers []storage.Opener
	// DefaultFS, like Hadoop's fs.defaultFS, is the URL beneath which an absolute path with no scheme is. By default such a path is local.
	DefaultFS string
	Logger    *slog.Logger
	// Sources and Transformers are the program's own, by the class name that chooses them.
	Sources      map[string]func(context.Context, Properties) (source.Source, error)
	Transformers map[string]func(context.Context, Properties) (transform.Transformer, error)
}

// Properties gives a job's settings to a source or transformer of your own. Those that it asks for count as honoured.
type Properties func(key string) string

// Job is a streamer that has been described. Its built-in source connects only when it runs.
type Job struct {
	// Streamer lacks its Source and Target until Run. Its other fields can be changed before that.
	Streamer streamer.Streamer
	// MetricsAddress, if not empty, is where Run serves /metrics and /healthz. It then replaces the streamer's Hooks.
	MetricsAddress string
	Metrics        prometheus.Options

	env      Environment
	settings *settings
	target   string
	errors   string
	open     func(context.Context) (source.Source, error)
	closers  []io.Closer
}

// Load reads the job that flags from [Flags] describe. If some settings are refused, it returns their error and a job whose Settings list them.
func Load(ctx context.Context, flags *pflag.FlagSet, env Environment) (*Job, error) {
	env.Logger = cmp.Or(env.Logger, slog.New(slog.DiscardHandler))
	j := &Job{env: env, settings: newSettings()}
	j.Streamer.Logger = env.Logger
	if err := j.gather(ctx, flags); err != nil {
		return nil, err
	}
	j.describeLoop()
	j.describeTable()
	j.describeSchemas()
	j.describeSource(ctx)
	j.describeTransformers(ctx)
	j.describeCatalogs(ctx)
	j.describeMetrics()
	j.settings.settleTheRest()
	return j, j.settings.err()
}

// Settings returns every flag and property that was given, with what becomes of it. Secrets are masked.
func (j *Job) Settings() []Setting { return j.settings.list() }

// Run connects, and runs the streamer.
func (j *Job) Run(ctx context.Context) (err error) {
	if err := j.settings.err(); err != nil {
		return err
	}
	defer func() {
		for _, closer := range slices.Backward(j.closers) {
			_ = closer.Close() // only connections are left, and a commit must not seem to fail over them
		}
	}()
	for _, s := range j.Settings() {
		if s.Status == Unknown {
			j.env.Logger.WarnContext(ctx, "an unknown setting is ignored", "key", s.Key)
		}
	}
	s := j.Streamer
	if err := j.serveMetrics(ctx, &s); err != nil {
		return err
	}
	if s.Target, err = j.locate(ctx, "target", j.target); err == nil && j.errors != "" {
		s.Errors, err = j.locate(ctx, "error table", j.errors)
	}
	if err == nil {
		s.Source, err = j.open(ctx)
	}
	if err != nil {
		return err
	}
	return errors.Join(s.Run(ctx), s.Source.Close())
}
