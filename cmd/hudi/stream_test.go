package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hudi-go/hudi/internal/testkit"
)

const orderSchema = `{"type":"record","name":"order","fields":[{"name":"id","type":"long"},
	{"name":"total","type":{"type":"bytes","logicalType":"decimal","precision":10,"scale":2}},
	{"name":"note","type":["null","string"],"default":null},{"name":"ts","type":"long"}]}`

const stream = "stream --props conf/job.properties --target-base-path orders "

// withJob describes a job that reads the folder "in", with some more properties.
func withJob(t *testing.T, properties ...string) *shell {
	sh := newShell(t)
	for _, dir := range []string{"conf", "in/_temporary", "in/deep"} {
		testkit.Must(0, os.MkdirAll(dir, 0o777))
	}
	sh.file("conf/order.avsc", orderSchema)
	sh.file("conf/base.properties", "hoodie.datasource.write.recordkey.field=id\nhoodie.deltastreamer.source.dfs.root=elsewhere\n")
	sh.file("conf/job.properties", "\ufeffinclude=base.properties\r\n# a comment\r\nhoodie.streamer.source.dfs.root = in\r\n"+
		"hoodie.deltastreamer.schemaprovider.source.schema.file=conf/order.avsc\r\n"+strings.Join(properties, "\r\n"))
	return sh
}

// land writes a source file that was last modified so many seconds into 2024.
func (sh *shell) land(name string, second int, content string) {
	sh.file("in/"+name, content)
	at := time.Date(2024, 1, 1, 0, 0, second, 0, time.UTC)
	testkit.Must(0, os.Chtimes("in/"+name, at, at))
}

// streams runs the job, and returns its log.
func (sh *shell) streams(flags string) string {
	sh.Helper()
	status, _, log := sh.run(stream + flags)
	if status != 0 {
		sh.Fatal(log)
	}
	return log
}

func (sh *shell) mentions(text string, words ...string) {
	sh.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			sh.Errorf("%q is not in:\n%s", word, text)
		}
	}
}

func record(id int) string { return fmt.Sprintf(`{"id":%d,"total":39.90,"ts":1}`+"\n", id) }

func TestStreamReadsEachFileOnce(t *testing.T) {
	sh := withJob(t)
	const insert = "--op INSERT --source-limit 10"
	sh.mentions(sh.streams(insert), "none of the 0 files")
	sh.land("a.json", 10, record(1))
	sh.land("deep/b.json", 10, record(2))
	sh.land("c.json", 20, record(3))
	sh.land("_temporary/d.json", 5, record(9))
	sh.land(".e.json", 5, record(9))
	sh.mentions(sh.streams(insert), "2 files", "checkpoint=1704067210000", "rows=2")
	sh.streams(insert)
	sh.land("tied.json", 20, record(4))
	sh.land("late.json", 1, record(5))
	for range 3 {
		sh.streams(insert)
	}
	sh.reads("orders --columns id,total", "1,39.90", "2,39.90", "3,39.90", "4,39.90", "5,39.90")
	sh.mentions(sh.ok("timeline orders"), "streamer.checkpoint.key.v2=1704067220000")

	sh.land("again.json", 30, record(5)+record(6))
	sh.streams("--op INSERT --filter-dupes")
	sh.reads("orders --columns id", "1", "2", "3", "4", "5", "6")
}

func TestStreamTakesFilesAsPeopleSaveThem(t *testing.T) {
	var zipped bytes.Buffer
	gz := gzip.NewWriter(&zipped)
	testkit.Must(gz.Write([]byte(record(1) + record(2))))
	testkit.Must(0, gz.Close())
	for name, content := range map[string]string{
		"clean.csv": "id,total,ts\n1,39.90,1\n2,39.90,1\n", "excel.CSV": "\ufeffOrders\r\n\r\nID;Total;TS\r\n1;39,90;1\r\n\r\n2;39,90;1\r\n",
		"array.json": "[" + record(1) + "," + record(2) + "]", "blank.jsonl": "\ufeff\r\n" + record(1) + "\r\n" + record(2), "a.json.gz": zipped.String(),
	} {
		t.Run(name, func(t *testing.T) {
			sh := withJob(t)
			sh.land(name, 1, content)
			sh.streams("--source-class DFSSource")
			sh.reads("orders", "1,39.90,,1", "2,39.90,,1")
		})
	}
}

func TestStreamTakesParquetWithItsOwnSchema(t *testing.T) {
	sh := withJob(t)
	sh.file("orders.csv", ordersCSV)
	sh.ok("write other orders.csv")
	sh.land("part-0", 1, sh.ok("read other --format parquet"))
	sh.streams("--source-class org.apache.hudi.utilities.sources.ParquetDFSSource --schemaprovider-class RowBasedSchemaProvider")
	sh.reads("orders --columns id,status", "1,new", "2,paid", "3,new")
}

func TestStreamNamesABadLineOrSetsItAside(t *testing.T) {
	for name, content := range map[string]string{
		"a.json": record(1) + `{"id":2,"total":` + "\n" + `{"id":3,"ts":1}` + "\n" + `{"id":4,"total":1,"ts":1,"extra":1}` + "\n",
		"a.csv":  "id,total,ts,extra\n2,many,1,\n3,,1,\n1,39.90,1,\n4,1,1,1\n",
	} {
		t.Run(name, func(t *testing.T) {
			sh := withJob(t)
			sh.land(name, 1, content)
			sh.fails(stream+"--source-class DFSSource", name+" line 2")
			log := sh.streams("--source-class DFSSource --hoodie-conf hoodie.errortable.enable=true --hoodie-conf hoodie.errortable.base.path=errors")
			sh.equal(strings.Count(log, "field=extra"), 1)
			sh.reads("orders --columns id", "1", "4")
			sh.reads("errors --columns place", name+" line 2", name+" line 3")
		})
	}
}

func TestStreamPartitionsByDayAsTutorialsSpellIt(t *testing.T) {
	const partition, generator = "hoodie.datasource.write.partitionpath.field=", "hoodie.datasource.write.keygen.class=org.apache.hudi.keygen."
	for want, properties := range map[string][]string{
		"2024-03-05": {partition + "ts", generator + "TimestampBasedKeyGenerator"},
		"2024/03":    {partition + "date_format(ts,'yyyy/MM')", generator + "SimpleKeyGenerator"},
		"2024-03-06": {partition + "note", generator + "TimestampBasedKeyGenerator"},
	} {
		t.Run(want, func(t *testing.T) {
			sh := withJob(t, properties...)
			for second := range 2 {
				sh.land("a.json", second, `{"id":1,"total":1,"ts":1709640000000,"note":"2024-03-05T23:30:00.5-02:00"}`)
				sh.streams("--operation UPSERT")
			}
			sh.reads("orders --columns _hoodie_partition_path", want)
		})
	}
}

func TestStreamSettingsReachTheTable(t *testing.T) {
	sh := withJob(t, "hoodie.index.type=BUCKET", "hoodie.bucket.index.num.buckets=2", "hoodie.cleaner.hours.retained=2", "hoodie.compact.inline.max.delta.commits=7")
	sh.land("a.json", 1, record(1))
	sh.streams("--table-type MERGE_ON_READ --target-table sales --disable-compaction")
	sh.streams("--hoodie-conf hoodie.compact.inline.max.delta.commits=9")
	sh.mentions(strings.Join(strings.Fields(sh.ok("configure orders")), ""), `"name":"sales"`, `"type":"MERGE_ON_READ"`, `"ordering":["ts"]`, `"buckets":2`, `"mode":"manual","commits":9`, `"age":`)
	sh.fails(stream+"--table-type COPY_ON_WRITE", "hudi configure")
	sh.fails(stream+"--hoodie-conf hoodie.datasource.write.recordkey.field=ts", "Key cannot be changed")
}

func TestStreamDryRunJudgesEachSetting(t *testing.T) {
	sh := withJob(t, "hoodie.upsert.shuffle.parallelism=2", "bootstrap.servers=localhost:1", "sasl.jaas.config=password=hunter2", "my.own=hunter2",
		"hoodie.streamer.jdbc.url=jdbc:postgresql://me:hunter2@localhost/db?password=hunter2", "hoodie.keep.max.commits=40")
	listed := strings.Join(strings.Fields(sh.ok(stream+"--dry-run --spark-master local")), " ")
	sh.mentions(listed, "honoured hoodie.streamer.source.dfs.root=in", "not needed hoodie.deltastreamer.source.dfs.root=elsewhere", "not needed --spark-master",
		"not needed hoodie.upsert.shuffle", "not needed bootstrap.servers", "unknown my.own", "not needed hoodie.keep.max")
	sh.equal(strings.Contains(listed, "hunter2"), false)
	for flags, message := range map[string]string{
		"--hoodie-conf hoodie.datasource.write.partitionpth.field=a": "did you mean hoodie.datasource.write.partitionpath.field?",
		"--hoodie-conf hoodie.datasource.write.something.new=1":      "might change the result",
		"--hoodie-conf hoodie.combine.before.insert=true":            "--filter-dupes",
		"--hoodie-conf hoodie.streamer.transformer.sql=SELECT":       "--transformer-class",
		"--payload-class com.example.MyPayload":                      "Java code",
		"--source-class org.apache.hudi.utilities.sources.SqlSource": "HoodieIncrSource",
		"--source-class JsonKafkaSource":                             "hoodie.streamer.source.kafka.topic must be set",
		"--enable-sync --sync-tool-classes BigQuerySyncTool":         "AwsGlueCatalogSyncTool",
		"--share-topic": "only a Kafka source",
		"--share-topic --source-class JsonKafkaSource": "needs group.id",
		"--source-limit lots":                          "whole number",
	} {
		for _, mode := range []string{"", " --dry-run"} {
			status, _, stderr := sh.run(stream + flags + mode)
			sh.equal(status, 1)
			sh.mentions(stderr, message)
		}
	}
	sh.file("conf/base.properties", "include=job.properties")
	sh.fails(stream, "circle")
	sh.fails("read orders", "no Hudi table")
}
