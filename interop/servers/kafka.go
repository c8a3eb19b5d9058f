package servers

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const brokerProperties = `
process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://%s,CONTROLLER://%[2]s
controller.listener.names=CONTROLLER
controller.quorum.voters=1@%[2]s
log.dirs=data
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=500
log.cleaner.backoff.ms=100
log.cleaner.dedupe.buffer.size=8388608
broker.heartbeat.interval.ms=200
broker.session.timeout.ms=2000
`

// Broker is a running Kafka cluster of one node.
type Broker struct {
	// Address is the value for bootstrap.servers.
	Address string

	dir, jars string
	process   *os.Process
}

// Kafka starts a broker with no topics, whose cleaner is quick to compact.
func Kafka(t testing.TB) *Broker {
	t.Helper()
	b := &Broker{Address: "127.0.0.1:" + freePort(t), jars: installed(t, "kafka"), dir: t.TempDir()}
	properties := fmt.Appendf(nil, brokerProperties, b.Address, "127.0.0.1:"+freePort(t))
	check(t, os.WriteFile(filepath.Join(b.dir, "server.properties"), properties, 0o666))
	format := b.java("kafka.tools.StorageTool", "format", "--cluster-id", "aHVkaS1nby1pbnRlcm9wLQ", "--config", "server.properties")
	if output, err := format.CombinedOutput(); err != nil {
		t.Fatalf("formatting Kafka's storage: %v\n%s", err, output)
	}
	b.start(t)
	return b
}

// Restart kills the broker, and returns once it serves the same data at the same address. It then runs until t ends.
func (b *Broker) Restart(t testing.TB) {
	t.Helper()
	check(t, b.process.Kill())
	for b.process.Kill() == nil { // until it has been waited for, and its ports and locks are free
		time.Sleep(10 * time.Millisecond)
	}
	b.start(t)
}

func (b *Broker) start(t testing.TB) {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(b.Address))
	check(t, err)
	defer client.Close()
	server := b.java("kafka.Kafka", "server.properties")
	start(t, server, func() error {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		return client.Ping(ctx)
	})
	b.process = server.Process
}

func (b *Broker) java(args ...string) *exec.Cmd {
	options := []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m", "-Djava.io.tmpdir=" + b.dir, "-cp", filepath.Join(b.jars, "*")}
	java := exec.Command("java", append(options, args...)...)
	java.Dir = b.dir
	return java
}
