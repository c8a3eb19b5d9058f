//go:build interop

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hudi-go/hudi/bench/workload"
	"github.com/hudi-go/hudi/internal/encode"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/servers"
	"github.com/hudi-go/hudi/interop/spark"
)

// sparkStream stands in for one round of HoodieStreamer.
const sparkStream = `
import json
from __main__ import spark_type
from pyspark.sql import functions
messages = spark.read.format("kafka").option("kafka.bootstrap.servers", args["servers"]).option("subscribe", args["topic"]).load()
rows = messages.select(functions.from_json(messages.value.cast("string"), spark_type(json.loads(args["schema"]), {})[0]).alias("row"))
rows.select("row.*").write.format("hudi").options(**args["options"]).mode("append").save(args["path"])
`

// topicOfOrders is JSON messages on a real broker, and the job that upserts them into a new merge-on-read table.
type topicOfOrders struct {
	*testing.B
	data         *workload.Dataset
	broker, name string
	step         workload.Step
}

// BenchmarkStream times `hudi stream` and Spark on a large topic and a tiny one, and checks their rows:
//
//	go test -tags interop ./bench -run '^$' -bench Stream -benchtime 1x
func BenchmarkStream(b *testing.B) {
	data, broker := testkit.Must(workload.NewDataset("orders", 1)), servers.Kafka(b).Address
	binary := filepath.Join(b.TempDir(), "hudi")
	testkit.Must(0, runAloud(b.Context(), "go", "build", "-o", binary, module+"/cmd/hudi"))
	tiny := topicOfOrders{b, data, broker, "tiny", workload.Step{Action: workload.Upsert, Batch: workload.Batch{Spans: []workload.Span{{Stride: 1, Count: 4}}}}}
	large := topicOfOrders{b, data, broker, "large", data.Loaded(true).Steps[0]}
	tiny.produce()
	large.produce()

	// Spark's tiny job is timed from start to exit, and its large one on a JVM that has run the tiny one.
	var session *spark.Session
	sparkTiny := tiny.time(func(path string) {
		session = startSparkWithKafka(b)
		tiny.bySpark(session, path)
		testkit.Must(0, session.Close())
	})
	session = startSparkWithKafka(b)
	tiny.bySpark(session, b.TempDir())
	sparkLarge := large.time(func(path string) { large.bySpark(session, path) })
	testkit.Must(0, session.Close())

	for topic, sparks := range map[*topicOfOrders]time.Duration{&tiny: sparkTiny, &large: sparkLarge} {
		var times []time.Duration
		var peak int64
		for range 5 {
			times = append(times, topic.time(func(path string) { peak = max(peak, topic.byCommand(binary, path)) }))
		}
		slices.Sort(times)
		b.Logf("%s topic: hudi stream %v (%v to %v) in %d MiB; Spark %v; %.1fx", topic.name, times[2], times[0], times[4], peak>>20, sparks, float64(sparks)/float64(times[2]))
	}
}

func (t *topicOfOrders) produce() {
	producer := testkit.Must(kgo.NewClient(kgo.SeedBrokers(t.broker), kgo.DefaultProduceTopic(t.name), kgo.UnknownTopicRetries(-1)))
	defer producer.Close()
	testkit.Must(kadm.NewClient(producer).CreateTopic(t.Context(), 4, 1, nil, t.name))
	for batch := range t.data.Arrow(t.step.Batch) {
		values, fields, err := rows.FromArrow(batch, 0, int(batch.NumRows()))
		var text bytes.Buffer
		lines := testkit.Must(encode.New("jsonl", &text, testkit.Must(fields, err)))
		testkit.Must(0, errors.Join(lines.Write(values), lines.Close()))
		var records []*kgo.Record
		for line := range bytes.Lines(text.Bytes()) {
			records = append(records, kgo.SliceRecord(line))
		}
		testkit.Must(0, producer.ProduceSync(t.Context(), records...).FirstErr())
	}
}

func (t *topicOfOrders) time(stream func(path string)) time.Duration {
	j := &job{Table: filepath.Join(t.TempDir(), t.name), Query: t.data.Whole()}
	debug.FreeOSMemory()
	syncDisks()
	start := time.Now()
	stream(j.Table)
	took := time.Since(start)
	want := testkit.Must(workload.NewModel(t.data).After([]workload.Step{t.step}, j.Query))
	if err := errors.Join(compareRows(*testkit.Must(sumTable(t.Context(), j)).Checksum, want), os.RemoveAll(j.Table)); err != nil {
		t.Fatal(err)
	}
	return took
}

func (t *topicOfOrders) options() map[string]string {
	const write = "hoodie.datasource.write."
	roles := t.data.Schema.Roles()
	return map[string]string{
		"hoodie.table.name": t.name, write + "table.type": "MERGE_ON_READ", write + "operation": "upsert", write + "recordkey.field": roles.Key[0],
		write + "partitionpath.field": roles.Partition[0], write + "precombine.field": roles.Ordering[0],
		"hoodie.metadata.enable": "false", "hoodie.embed.timeline.server": "false", "hoodie.parquet.compression.codec": "snappy",
	}
}

func (t *topicOfOrders) byCommand(binary, path string) (peakRSS int64) {
	schemaFile := path + ".avsc"
	testkit.Must(0, os.WriteFile(schemaFile, []byte(t.data.Schema.Avro(t.name)), 0o666))
	options := t.options()
	options["bootstrap.servers"], options["auto.offset.reset"] = t.broker, "earliest"
	options["hoodie.streamer.source.kafka.topic"], options["hoodie.streamer.schemaprovider.source.schema.file"] = t.name, schemaFile
	args := []string{"stream", "--target-base-path", path, "--source-class", "JsonKafkaSource"}
	for key, value := range options {
		args = append(args, "--hoodie-conf", key+"="+value)
	}
	return testkit.Must(runCommand(t.Context(), &job{Command: binary}, args, nil))
}

func (t *topicOfOrders) bySpark(session *spark.Session, path string) {
	args := map[string]any{"servers": t.broker, "topic": t.name, "schema": t.data.Schema.Avro(t.name), "path": path, "options": t.options()}
	testkit.Must(0, session.Python(sparkStream, args, nil))
}

func startSparkWithKafka(b *testing.B) *spark.Session {
	return testkit.Must(spark.Start(b.Context(), sparkRelease, map[string]string{
		"spark.jars": testkit.Must(spark.KafkaJars()), "spark.master": fmt.Sprintf("local[%d]", runtime.NumCPU()), "spark.driver.memory": "6g",
	}))
}
