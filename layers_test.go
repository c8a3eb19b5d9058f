package hudi_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/hudi-go/hudi/"

// layers is the architecture page's list. A package may import only those on later lines.
var layers = []string{
	"cmd/hudi",
	"templates",
	"storage/s3 storage/gcs storage/azure storage/hdfs",
	"streamer/job",
	"metrics/prometheus",
	"streamer catalog/hive catalog/glue source/kafka source/dfs source/jdbc source/incremental source/debezium transform/sql",
	"transform/sql/internal/engine",
	"transform/sql/internal/compile",
	"transform/sql/internal/syntax",
	"source/format",
	"source/registry transform catalog",
	"source",
	"table internal/decode",
	"stats",
	"service verify writer internal/encode",
	"internal/output index",
	"internal/txn reader",
	"internal/metaindex",
	"internal/fileslice",
	"internal/state",
	"internal/metatable",
	"internal/view internal/props internal/basefile internal/event",
	"timeline internal/project internal/merge internal/predicate",
	"internal/lsm internal/logfile internal/keygen internal/fieldid internal/avrometa internal/metarecord internal/hfile lock",
	"internal/rows internal/parquet internal/avro internal/bloom internal/spool",
	"internal/column internal/meta config storage",
	"storage/internal/gocloud",
	"storage/internal/object",
	"schema filter internal/joda storage/internal/paths storage/internal/retry",
	"internal/javatext internal/parallel internal/pace internal/tags internal/wire internal/errs",
}

func layerOf(path string) int {
	return slices.IndexFunc(layers, func(line string) bool { return slices.Contains(strings.Fields(line), strings.TrimPrefix(path, module)) })
}

func goList(t *testing.T, args ...string) string {
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestImportsPointDown(t *testing.T) {
	for line := range strings.Lines(goList(t, "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./cmd/hudi")) {
		paths := slices.DeleteFunc(strings.Fields(line), func(path string) bool { return !strings.HasPrefix(path, module) })
		if !strings.HasPrefix(line, module) {
			continue
		}
		if layerOf(paths[0]) < 0 {
			t.Errorf("%s is in no layer", paths[0])
		}
		for _, imported := range paths[1:] {
			if layerOf(imported) <= layerOf(paths[0]) {
				t.Errorf("%s imports %s, which is not below it", paths[0], imported)
			}
		}
	}
}

func TestTheLibraryLinksNoCloudSDKAndNoC(t *testing.T) {
	for line := range strings.Lines(goList(t, "-deps", "-f", `{{if not .Standard}}{{.ImportPath}} {{len .CgoFiles}}{{end}}`, "./table")) {
		for _, banned := range []string{"github.com/aws/", "cloud.google.com/go/", "github.com/Azure/", "github.com/colinmarc/", "github.com/twmb/franz-go", "github.com/apache/thrift", "github.com/prometheus/"} {
			if strings.HasPrefix(line, banned) || !strings.HasSuffix(line, " 0\n") {
				t.Fatalf("package table links %s", line)
			}
		}
	}
}

func TestTheStreamerLinksNoMetricsClient(t *testing.T) {
	if strings.Contains(goList(t, "-deps", "./streamer"), "github.com/prometheus/") {
		t.Error("package streamer links Prometheus")
	}
}
