package job_test

import (
	"strings"
	"testing"
	"time"

	"github.com/hudi-go/hudi/streamer/job"
)

func TestMetricsAreServedOnlyIfAskedFor(t *testing.T) {
	const conf = " --hoodie-conf hoodie.metrics."
	const on, prometheus = conf + "on=true", conf + "reporter.type=prometheus"
	load := func(args string) (*job.Job, error) {
		flags := job.Flags()
		if err := flags.Parse(strings.Fields("--target-base-path t --hoodie-conf hoodie.streamer.source.dfs.root=in --min-sync-interval-seconds 60 " + args)); err != nil {
			t.Fatal(err)
		}
		return job.Load(t.Context(), flags, job.Environment{})
	}
	for args, want := range map[string]string{
		"": "", on: "", prometheus: "", on + conf + "reporter.type=JMX": "",
		on + prometheus: ":9090",
		on + prometheus + conf + "prometheus.port=9100":     ":9100",
		on + prometheus + " --metrics-address 127.0.0.1:80": "127.0.0.1:80",
	} {
		if j, err := load(args); err != nil || j.MetricsAddress != want || j.Metrics.StallAfter != 11*time.Minute {
			t.Errorf("%s: got %+v, %v; want %q", args, j, err, want)
		}
	}
	for _, args := range []string{"--metrics-address 9090", on + prometheus + conf + "prometheus.port=70000"} {
		if _, err := load(args); err == nil {
			t.Errorf("%s is accepted", args)
		}
	}
}
