package main

import (
	"os"
	"strings"
	"testing"

	"github.com/linkedin/goavro/v2"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/transform/sql"
)

// topicJob is a job on the topic "t" of a broker in this process.
type topicJob struct {
	*shell
	producer *kgo.Client
}

// withTopic writes the job's properties, in which BROKER stands for the address.
func withTopic(t *testing.T, properties ...string) topicJob {
	cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "t"))
	t.Cleanup(cluster.Close)
	j := topicJob{newShell(t), testkit.Must(kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("t")))}
	t.Cleanup(j.producer.Close)
	j.file("conf/order.avsc", orderSchema)
	j.file("conf/job.properties", "hoodie.datasource.write.recordkey.field=id\n"+
		strings.ReplaceAll(strings.Join(properties, "\n"), "BROKER", cluster.ListenAddrs()[0]))
	return j
}

func (j topicJob) send(values ...string) {
	for _, value := range values {
		j.produce(kgo.StringRecord(value))
	}
}

func (j topicJob) produce(r *kgo.Record) {
	testkit.Must(0, j.producer.ProduceSync(j.Context(), r).FirstErr())
}

const tutorialKafka = `hoodie.deltastreamer.source.kafka.topic=t
hoodie.deltastreamer.source.kafka.bootstrap.servers=BROKER
hoodie.deltastreamer.source.kafka.group.id=g
hoodie.deltastreamer.source.kafka.auto.offset.reset=earliest`

const kafkaSource = "--source-class org.apache.hudi.utilities.sources.KafkaSource "

func TestStreamReadsKafkaAsTutorialsSpellIt(t *testing.T) {
	j := withTopic(t, tutorialKafka, "hoodie.deltastreamer.schemaprovider.class=org.apache.hudi.utilities.schema.FilebasedSchemaProvider",
		"hoodie.deltastreamer.source.schema.file=conf/order.avsc", "hoodie.deltastreamer.source.kafka.max.rate.per.partition=1",
		"hoodie.deltastreamer.source.kafka.checkpoint.interval=2", "hoodie.deltastreamer.source.kafka.checkpoint.trigger=5",
		"hoodie.deltastreamer.source.kafka.column.mapping=total:amount", "hoodie.merge.small.file.group=true", "hoodie.clustering.inline.max.commits=4")
	j.send(record(1), record(2), record(3), "\x00\x00\x00\x00\x01\xff")
	j.mentions(j.streams(kafkaSource+"--operation UPSERT --extrajars a.jar"), "offsets 0-1", "2 more are waiting")
	j.reads("orders --columns id,amount", "1,39.90", "2,39.90")

	status, _, log := j.run(stream + kafkaSource)
	j.equal(status, 1)
	j.mentions(log, "offset 3", "AvroKafkaSource")
	j.streams(kafkaSource + "--hoodie-conf hoodie.errortable.enable=true --hoodie-conf hoodie.errortable.base.path=errors")
	j.reads("orders --columns id", "1", "2", "3")
	j.mentions(j.ok("read errors --format jsonl"), "offset 3", "AAAAAAH/")
}

func TestStreamMakesANonBlockingTable(t *testing.T) {
	j := withTopic(t, tutorialKafka, "hoodie.streamer.schemaprovider.source.schema.file=conf/order.avsc",
		"hoodie.index.type=BUCKET", "hoodie.write.concurrency.mode=NON_BLOCKING_CONCURRENCY_CONTROL")
	j.streams(kafkaSource + "--table-type MERGE_ON_READ")
	j.mentions(string(testkit.Must(os.ReadFile("orders/.hoodie/hudi-go.json"))), "nonBlocking")
}

func TestStreamFollowsTheRegistrysSchemas(t *testing.T) {
	registry := srfake.New()
	defer registry.Close()
	j := withTopic(t, tutorialKafka, "hoodie.deltastreamer.schemaprovider.registry.url="+registry.URL()+"/subjects/t-value/versions/latest",
		"hoodie.deltastreamer.source.kafka.value.deserializer.class=org.apache.kafka.common.serialization.ByteArrayDeserializer")
	for i, version := range []struct {
		fields string
		row    map[string]any
	}{
		{`{"name":"id","type":"int"}`, map[string]any{"id": 1}},
		{`{"name":"id","type":"long"},{"name":"note","type":["null","string"],"default":null}`, map[string]any{"id": 1 << 40, "note": goavro.Union("string", "new")}},
	} {
		avro := `{"type":"record","name":"order","fields":[` + version.fields + `]}`
		registry.SeedSchema("t-value", i+1, i+1, sr.Schema{Schema: avro})
		j.send(string(testkit.Must(testkit.Must(goavro.NewCodec(avro)).BinaryFromNative([]byte{0, 0, 0, 0, byte(i + 1)}, version.row))))
		j.streams(kafkaSource + "--schemaprovider-class org.apache.hudi.utilities.schema.SchemaRegistryProvider")
	}
	j.reads("orders", "1,", "1099511627776,new")
}

func TestStreamRunsAFlinkJobOnAnUpsertTopic(t *testing.T) {
	for _, kind := range []string{"COPY_ON_WRITE", "MERGE_ON_READ"} {
		t.Run(kind, func(t *testing.T) {
			j := withTopic(t, "connector=upsert-kafka", "topic=t", "properties.bootstrap.servers=BROKER", "key.format=json", "value.format=json",
				"source.avro-schema.path=conf/order.avsc", "path=orders", "table.type="+kind, "hoodie.datasource.write.partitionpath.field=note",
				"precombine.field=ts", "index.bootstrap.enabled=true", "index.partition.regex=.*", "write.tasks=4", "execution.checkpointing.interval=0")
			round := func(records ...*kgo.Record) {
				for _, r := range records {
					j.produce(r)
				}
				if status, _, log := j.run("stream --props conf/job.properties"); status != 0 {
					t.Fatal(log)
				}
			}
			order := func(id, note string) *kgo.Record {
				return kgo.KeyStringRecord(`{"id":`+id+`}`, `{"id":`+id+`,"total":1,"ts":7,"note":"`+note+`"}`)
			}
			tombstone := func(id string) *kgo.Record { return &kgo.Record{Key: []byte(`{"id":` + id + `}`)} }
			round(order("1", "a"), order("2", "a"), order("3", "a"), tombstone("3"))
			round(order("1", "b"), tombstone("2"), tombstone("4"), order("4", "b"))
			j.reads("orders", "1,1.00,b,7", "4,1.00,b,7")
		})
	}
}

func TestStreamCarriesDeletesThroughSQLAndOnToAnotherTable(t *testing.T) {
	j := withTopic(t, tutorialKafka, "format=debezium-json", "hoodie.streamer.schemaprovider.source.schema.file=conf/order.avsc",
		"hoodie.streamer.transformer.sql=SELECT id, ts, total * 2 AS twice FROM <SRC>")
	const flags = kafkaSource + "--transformer-class org.apache.hudi.utilities.transform.SQLTransformer "
	if _, err := sql.New("SELECT * FROM <SRC>", sql.Options{}); err != nil {
		j.fails(stream+flags, "without cgo")
		return
	}
	mirror := func() {
		if status, _, log := j.run("stream --target-base-path copy --source-class HoodieIncrSource --hoodie-conf hoodie.streamer.source.hoodieincr.path=orders " +
			"--hoodie-conf hoodie.datasource.write.recordkey.field=id"); status != 0 {
			t.Fatal(log)
		}
	}
	j.send(`{"op":"r","after":`+record(1)+`}`, `{"op":"c","after":`+record(2)+`}`)
	j.streams(flags)
	mirror()
	j.send(`{"op":"d","before":{"id":1}}`)
	status, _, log := j.run(stream + flags + `--hoodie-conf "hoodie.streamer.transformer.sql=SELECT id, max(ts) AS ts, sum(total) AS twice FROM <SRC> GROUP BY id"`)
	j.equal(status, 1)
	j.mentions(log, "--drop-deletes")
	j.streams(flags)
	mirror()
	j.reads("orders", "2,1,79.80")
	j.reads("copy", "2,1,79.80")
}

func TestStreamLosesNothingWhileItLearnsTheSchema(t *testing.T) {
	const avro = `{"type":"record","name":"order","fields":[{"name":"id","type":"long"}]}`
	registry := srfake.New()
	defer registry.Close()
	registry.SeedSchema("t-value", 1, 1, sr.Schema{Schema: avro})
	for start, want := range map[string][]string{"earliest": {"1", "2"}, "latest": {"2"}} {
		t.Run(start, func(t *testing.T) {
			j := withTopic(t, tutorialKafka, "schema.registry.url="+registry.URL()+","+registry.URL(), "basic.auth.user.info=me:a,b", "auto.offset.reset="+start)
			for _, zigzag := range []string{"\x02", "\x04"} {
				j.send("\x00\x00\x00\x00\x01" + zigzag)
				j.streams(kafkaSource)
			}
			j.reads("orders", want...)
		})
	}
}

func TestStreamSaysHowToFollowALoadWithDebezium(t *testing.T) {
	j := withTopic(t, tutorialKafka, "hoodie.streamer.source.dfs.root=in", "hoodie.datasource.write.partitionpath.field=day")
	j.file("in/orders.csv", ordersCSV)
	j.streams("--source-class CsvDFSSource --op BULK_INSERT")
	j.send(`{"op":"u","after":{"id":1,"status":"paid","total":19.99,"ts":11,"day":"mon"}}`, `{"op":"d","before":{"id":2}}`)
	const source, format, afresh = "--source-class JsonKafkaSource ", "--hoodie-conf format=debezium-json ", "--ignore-checkpoint loaded "
	j.fails(stream+format, "only from Kafka: give --source-class JsonKafkaSource")
	j.fails(stream+"--source-class PostgresDebeziumSource", "the table has event_time: use JsonKafkaSource with format=debezium-json")
	j.fails(stream+source+format, "give --ignore-checkpoint")
	j.fails(stream+source+afresh, "set format=debezium-json")
	j.mentions(j.streams(source+format+afresh), "settings=[Index]")
	j.reads("orders --columns id,status", "1,paid", "3,new")
}
