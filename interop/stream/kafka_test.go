//go:build interop

package stream

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/servers"
	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

var kills = flag.Int("kills", 15, "for each kind of topic")

const orderSchema = `{"type":"record","name":"order","fields":[
	{"name":"id","type":"long"},{"name":"state","type":"string"},{"name":"ts","type":"long"}]}`

type order struct {
	ID    int64  `hudi:"id"`
	State string `hudi:"state"`
	TS    int64  `hudi:"ts"`
}

// job is a topic, and the table that it is streamed to.
type job struct {
	*testing.T
	broker         *servers.Broker
	producer       *kgo.Client
	topic, path    string
	kind, op, file string
}

func newJob(t *testing.T, broker *servers.Broker, topic string, partitions int32, kind, op string, producer ...kgo.Opt) *job {
	j := &job{T: t, broker: broker, topic: topic, path: filepath.Join(t.TempDir(), topic), kind: kind, op: op}
	j.producer = testkit.Must(kgo.NewClient(append(producer, kgo.SeedBrokers(broker.Address), kgo.DefaultProduceTopic(topic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(50*time.Millisecond), kgo.UnknownTopicRetries(-1))...))
	t.Cleanup(j.producer.Close)
	testkit.Must(kadm.NewClient(j.producer).CreateTopic(t.Context(), partitions, 1, nil, topic))
	j.file = writeFile(t, "job.properties", fmt.Sprintf(`
hoodie.datasource.write.recordkey.field=id
hoodie.streamer.schemaprovider.source.schema.file=%s
hoodie.streamer.source.kafka.topic=%s
bootstrap.servers=%s
auto.offset.reset=earliest
`, writeFile(t, "order.avsc", orderSchema), topic, broker.Address))
	return j
}

// args are those that HoodieStreamer would be given.
func (j *job) args(more ...string) []string {
	return append([]string{"stream", "--target-base-path", j.path, "--target-table", j.topic, "--table-type", j.kind, "--op", j.op,
		"--props", j.file, "--source-ordering-field", "ts", "--source-class", "org.apache.hudi.utilities.sources.JsonKafkaSource",
		"--schemaprovider-class", "org.apache.hudi.utilities.schema.FilebasedSchemaProvider"}, more...)
}

func message(partition int32, key string, o order) *kgo.Record {
	return &kgo.Record{Partition: partition, Key: []byte(key), Value: fmt.Appendf(nil, `{"id":%d,"state":%q,"ts":%d}`, o.ID, o.State, o.TS)}
}

func (j *job) send(records ...*kgo.Record) {
	testkit.Must(0, j.producer.ProduceSync(j.Context(), records...).FirstErr())
}

func (j *job) sendOrders(partition int32, orders ...order) {
	for _, o := range orders {
		j.send(message(partition, fmt.Sprint(o.ID), o))
	}
}

// rows returns the table's rows by id.
func (j *job) rows() (all []order) {
	ctx := j.Context()
	opened, err := table.Open(ctx, storage.Dir(j.path))
	if errors.Is(err, table.ErrNotFound) {
		return nil
	}
	testkit.Must(0, err)
	defer func() { testkit.Must(0, opened.Close(ctx)) }()
	for o, err := range table.Scan[order](ctx, testkit.Must(opened.Snapshot(ctx))) {
		all = append(all, testkit.Must(o, err))
	}
	slices.SortFunc(all, func(a, b order) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

func (j *job) expect(want ...order) {
	j.Helper()
	if got := j.rows(); !slices.Equal(got, want) {
		j.Fatalf("the table has %v, want %v", got, want)
	}
}

func (j *job) await(what string, done func() bool) {
	j.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			j.Fatalf("gave up waiting for %s", what)
		}
	}
}

// standIn does one round of HoodieStreamer, whose own jar the peers lack: Hudi's code finds the checkpoint,
// Spark reads Kafka from it, and Hudi commits the rows with the next one.
const standIn = `
from pyspark.sql import functions

def stored_checkpoint(path):
    if stored_name(path) is None:
        return None
    hudi = jvm.org.apache.hudi
    conf = hudi.hadoop.fs.HadoopFSUtils.getStorageConf(spark._jsc.hadoopConfiguration())
    timeline = hudi.common.table.HoodieTableMetaClient.builder().setConf(conf).setBasePath(path).build().getCommitsTimeline()
    newest = timeline.filterCompletedInstants().lastInstant().get()
    return hudi.common.table.checkpoint.CheckpointUtils.getCheckpoint(timeline.readCommitMetadata(newest)).getCheckpointKey()

def stream_once(path, topic, servers, schema, options):
    start, ends = stored_checkpoint(path), {}
    if start:
        ends = {p: int(offset) for p, offset in (entry.split(":") for entry in start.split(",")[1:])}
    messages = (spark.read.format("kafka").option("kafka.bootstrap.servers", servers).option("subscribe", topic)
        .option("startingOffsets", json.dumps({topic: ends}) if start else "earliest").load().localCheckpoint())
    ends.update({str(p): last + 1 for p, last in messages.groupBy("partition").max("offset").collect()})
    options["streamer.checkpoint.key.v2"] = ",".join([topic] + [f"{p}:{ends[p]}" for p in sorted(ends)])
    rows = [json.loads(m.value) for m in messages.collect()]
    write(path, topic, schema, rows, options)
`

func startStandIn(t *testing.T) *spark.Session {
	jars, err := spark.KafkaJars()
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	session := testkit.Must(spark.Start(context.Background(), "1.1.1", map[string]string{
		"spark.jars": testkit.Must(jars, err), "spark.driver.defaultJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC",
	}))
	t.Cleanup(func() { testkit.Must(0, session.Close()) })
	testkit.Must(0, session.Python("import json\nfrom __main__ import stored_name\n"+standIn, nil, nil))
	return session
}

func (j *job) standInsTurn(session *spark.Session) {
	j.Helper()
	options := map[string]string{
		"hoodie.embed.timeline.server": "false", "hoodie.write.auto.upgrade": "false", "hoodie.metadata.enable": "true",
		"hoodie.datasource.write.commitmeta.key.prefix": "streamer.", "hoodie.datasource.write.operation": strings.ToLower(j.op),
		"hoodie.datasource.write.table.type": j.kind, "hoodie.datasource.write.recordkey.field": "id", "hoodie.datasource.write.precombine.field": "ts",
	}
	args := map[string]any{"path": j.path, "topic": j.topic, "servers": j.broker.Address, "schema": orderSchema, "options": options}
	if err := session.Python("stream_once(**args)", args, nil); err != nil {
		j.Fatal(err)
	}
}

// expectSparkToSee checks the checkpoint as Hudi reads it, and the number of rows that each commit has left.
func (j *job) expectSparkToSee(session *spark.Session, checkpoint, rowsByCommit string) {
	j.Helper()
	var got []string
	err := session.Python(`counts = spark.read.format("hudi").load(args).groupBy("_hoodie_commit_time").count().collect()
result = [stored_checkpoint(args), " ".join(str(n) for _, n in sorted(counts))]`, j.path, &got)
	if want := []string{checkpoint, rowsByCommit}; err != nil || !slices.Equal(got, want) {
		j.Fatalf("Spark sees %q (%v), want %q", got, err, want)
	}
}

func TestKafka(t *testing.T) {
	broker := servers.Kafka(t)
	t.Run("beside Spark", func(t *testing.T) {
		session := startStandIn(t)
		t.Run("we start", func(t *testing.T) { weStart(newJob(t, broker, "topic", 1, "COPY_ON_WRITE", "UPSERT"), session) })
		t.Run("Spark starts", func(t *testing.T) { sparkStarts(newJob(t, broker, "turns", 2, "COPY_ON_WRITE", "INSERT"), session) })
	})
	t.Run("killed on a plain topic", func(t *testing.T) {
		(&arena{job: newJob(t, broker, "plain", 2, "COPY_ON_WRITE", "INSERT")}).run()
	})
	t.Run("killed on a transactional and compacted topic, whose broker restarts", func(t *testing.T) {
		(&arena{job: newJob(t, broker, "rough", 2, "MERGE_ON_READ", "INSERT", kgo.TransactionalID("rough")), rough: true}).run()
	})
}

func weStart(j *job, session *spark.Session) {
	j.sendOrders(0, order{1, "new", 1}, order{2, "new", 2}, order{1, "paid", 3}, order{3, "new", 4})
	hudi(j, j.args()...)
	j.expect(order{1, "paid", 3}, order{2, "new", 2}, order{3, "new", 4})
	j.expectSparkToSee(session, "topic,0:4", "3")

	j.sendOrders(0, order{2, "paid", 5}, order{4, "new", 6})
	if _, log := hudi(j, j.args()...); !strings.Contains(log, "topic,0:4") || !strings.Contains(log, "partition 0 offsets 4-5") {
		j.Errorf("the log does not say what was read:\n%s", log)
	}
	j.expectSparkToSee(session, "topic,0:6", "2 2")

	j.sendOrders(0, order{5, "new", 7})
	j.standInsTurn(session)
	j.sendOrders(0, order{6, "new", 8})
	hudi(j, j.args()...)
	j.expect(order{1, "paid", 3}, order{2, "paid", 5}, order{3, "new", 4}, order{4, "new", 6}, order{5, "new", 7}, order{6, "new", 8})
	j.expectSparkToSee(session, "topic,0:8", "2 2 1 1")
}

func sparkStarts(j *job, session *spark.Session) {
	var want []order
	for turn := range 4 {
		for _, partition := range []int32{0, 1, 1} {
			want = append(want, order{ID: int64(len(want)), State: "new"})
			j.sendOrders(partition, want[len(want)-1])
		}
		if turn%2 == 0 {
			j.standInsTurn(session)
		} else {
			hudi(j, j.args()...)
		}
		j.expect(want...)
	}
	j.expectSparkToSee(session, "turns,0:4,1:8", "3 3 3 3")
	opened := testkit.Must(table.Open(j.Context(), storage.Dir(j.path)))
	if report := testkit.Must(opened.Verify(j.Context())); len(report.Faults) > 0 || !slices.Contains(opened.Indexes(), "column_stats") {
		j.Errorf("Spark's metadata table has %v, and the faults %v", opened.Indexes(), report.Faults)
	}
}

// The states of an arena's messages say how often each must be in the table.
const (
	once       = "once"
	never      = "aborted"
	atMostOnce = "replaceable" // these share a key, so compaction may remove them before they are read
)

// arena feeds a streamer that it keeps killing.
type arena struct {
	*job
	rough      bool // the topic has transactions and compaction, and its broker restarts
	partitions int32
	sent       []string // the state of each id
}

func (a *arena) run() {
	a.partitions = 2
	if a.rough {
		a.compact()
	}
	kill, midway, stored, lifetime := 0, 0, 0, 200*time.Millisecond
	for ; kill < *kills || midway < *kills/4; kill++ {
		streamer, log := command(a, a.args("--continuous", "--source-limit", "40")...)
		testkit.Must(0, streamer.Start())
		if kill == *kills/3 {
			testkit.Must(kadm.NewClient(a.producer).CreatePartitions(a.Context(), 1, a.topic))
			a.partitions++
			a.await("the producer to see the new partition", a.producerSeesAllPartitions)
		}
		if a.rough && kill == *kills/2 {
			a.feed()
			a.broker.Restart(a.T)
			a.feed()
			a.await("the streamer to outlive the broker's restart", a.caughtUp)
		}
		a.feed()
		time.Sleep(rand.N(lifetime))
		testkit.Must(0, streamer.Process.Kill())
		if err := streamer.Wait(); streamer.ProcessState.Exited() {
			a.Fatalf("the streamer ended before it was killed: %v\n%s", err, log)
		}
		// The lifetime adapts, so that on any machine kills fall among commits, and not before or after them all.
		before := stored
		switch stored = len(a.rows()); {
		case stored == before:
			lifetime = min(lifetime*5/4, 10*time.Second)
		case a.caughtUp():
			lifetime = max(lifetime*2/3, time.Millisecond)
		default:
			midway++
		}
		if kill > 10**kills {
			a.Fatalf("only %d of %d kills fell among commits", midway, kill)
		}
	}
	hudi(a, a.args()...)
	hudi(a, "verify", a.path)
	compacted := a.check()
	a.Logf("%d messages; %d of %d kills fell among commits; %d messages were compacted away", len(a.sent), midway, kill, compacted)
	if a.rough && compacted == 0 {
		a.Error("the streamer met no gap")
	}
}

func (a *arena) producerSeesAllPartitions() bool {
	a.producer.PurgeTopicsFromProducing(a.topic)
	topics, err := kadm.NewClient(a.producer).ListTopics(a.Context(), a.topic)
	return err == nil && len(topics[a.topic].Partitions) == int(a.partitions)
}

// feed sends enough for several rounds.
func (a *arena) feed() {
	for _, commit := range []bool{true, !a.rough, true} {
		var records []*kgo.Record
		for i := range 100 {
			state, key := once, fmt.Sprint(len(a.sent))
			if !commit {
				state = never
			} else if a.rough && i%4 == 0 {
				state, key = atMostOnce, atMostOnce
			}
			records = append(records, message(int32(i)%a.partitions, key, order{ID: int64(len(a.sent)), State: state}))
			a.sent = append(a.sent, state)
		}
		if a.rough {
			testkit.Must(0, a.producer.BeginTransaction())
		}
		if a.send(records...); a.rough {
			testkit.Must(0, a.producer.EndTransaction(a.Context(), kgo.TransactionEndTry(commit)))
		}
	}
}

// compact turns compaction on, and returns once it has removed the first message.
func (a *arena) compact() {
	var configs []kadm.AlterConfig
	for name, value := range map[string]string{"cleanup.policy": "compact", "segment.ms": "300", "min.cleanable.dirty.ratio": "0.01", "delete.retention.ms": "1000"} {
		configs = append(configs, kadm.AlterConfig{Name: name, Value: &value})
	}
	testkit.Must(0, testkit.Must(kadm.NewClient(a.producer).AlterTopicConfigs(a.Context(), configs, a.topic))[0].Err)
	a.await("compaction", func() bool {
		a.feed()
		first := map[string]map[int32]kgo.Offset{a.topic: {0: kgo.NewOffset().AtStart()}}
		consumer := testkit.Must(kgo.NewClient(kgo.SeedBrokers(a.broker.Address), kgo.ConsumePartitions(first)))
		defer consumer.Close()
		records := consumer.PollRecords(a.Context(), 1).Records()
		return len(records) > 0 && records[0].Offset > 0
	})
}

func (a *arena) caughtUp() bool {
	rows := a.rows()
	return len(rows) > 0 && rows[len(rows)-1].ID == int64(len(a.sent)-1)
}

// check compares the table with what was sent, and returns the number of replaceable messages that it lacks.
func (a *arena) check() (compacted int) {
	counts := make([]int, len(a.sent))
	for _, o := range a.rows() {
		counts[o.ID]++
	}
	for id, state := range a.sent {
		switch n := counts[id]; {
		case state == atMostOnce && n == 0:
			compacted++
		case state == never && n != 0, state != never && n != 1:
			a.Fatalf("message %d (%s) is in the table %d times", id, state, n)
		}
	}
	return compacted
}
