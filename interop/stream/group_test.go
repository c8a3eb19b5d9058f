//go:build interop && unix

package stream

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/servers"
)

var upsets = flag.Int("upsets", 6, "how often one of the instances that share a topic is stopped, killed or frozen")

const sessionTimeout = time.Second

// crew is three instances that share an arena's topic.
type crew struct {
	*arena
	members [3]*exec.Cmd
	logs    [3]*bytes.Buffer
	// commits and fenced count what the members that have ended have logged.
	commits, fenced int
}

func TestInstancesShareATopic(t *testing.T) {
	const partitions = 5
	j := newJob(t, servers.Kafka(t), "shared", partitions, "MERGE_ON_READ", "INSERT", kgo.TransactionalID("shared"))
	c := &crew{arena: &arena{job: j, rough: true, partitions: partitions}}
	c.feed()
	for i := range c.members { // they race to create the table
		c.start(i)
	}
	upset := 0
	// A frozen instance is a zombie only if it had a round in hand, which is a matter of chance.
	for ; upset < *upsets || c.fenced == 0; upset++ {
		if upset > *upsets+15 {
			t.Error("no instance was ever fenced")
			break
		}
		if upset == *upsets/2 {
			testkit.Must(kadm.NewClient(c.producer).CreatePartitions(t.Context(), 1, c.topic))
			c.partitions++
			c.await("the producer to see the new partition", c.producerSeesAllPartitions)
		}
		c.feedFor(sessionTimeout + rand.N(sessionTimeout))
		i := rand.N(len(c.members))
		switch upset % 3 {
		case 0:
			c.signal(i, syscall.SIGSTOP)
			c.feedFor(3 * sessionTimeout)
			c.signal(i, syscall.SIGCONT)
			c.feedFor(sessionTimeout)
			c.end(i, syscall.SIGTERM)
		case 1:
			c.end(i, syscall.SIGKILL)
		case 2:
			c.end(i, syscall.SIGTERM)
		}
		c.start(i)
	}
	c.feedFor(sessionTimeout)
	for i := range c.members {
		c.end(i, syscall.SIGTERM)
	}
	shared := len(c.rows())
	hudi(t, c.args()...) // one that does not share takes over
	if missing := c.check(); missing > 0 {
		t.Errorf("%d messages are not in the table", missing)
	}
	hudi(t, "verify", c.path)
	t.Logf("%d upsets, %d messages, %d commits, %d rounds fenced; the instances wrote %d of %d rows", upset, len(c.sent), c.commits, c.fenced, shared, len(c.rows()))
}

// start limits the rate, so that an instance nearly always has a round in hand.
func (c *crew) start(i int) {
	args := c.args("--continuous", "--share-topic", "--source-limit", "100")
	for _, property := range []string{"group.id=crew", fmt.Sprint("session.timeout.ms=", sessionTimeout.Milliseconds()), "heartbeat.interval.ms=100", "write.rate.limit=300"} {
		args = append(args, "--hoodie-conf", property)
	}
	c.members[i], c.logs[i] = command(c, args...)
	testkit.Must(0, c.members[i].Start())
}

func (c *crew) signal(i int, s syscall.Signal) { testkit.Must(0, c.members[i].Process.Signal(s)) }

func (c *crew) end(i int, s syscall.Signal) {
	c.signal(i, s)
	err, log := c.members[i].Wait(), c.logs[i].String()
	if (s == syscall.SIGTERM) != (err == nil) || s == syscall.SIGKILL && c.members[i].ProcessState.Exited() {
		c.Fatalf("an instance that was %v ended with %v:\n%s", s, err, log)
	}
	c.commits += strings.Count(log, "instant=")
	c.fenced += strings.Count(log, "another instance has committed")
}

func (c *crew) feedFor(d time.Duration) {
	for until := time.Now().Add(d); time.Now().Before(until); time.Sleep(300 * time.Millisecond) {
		c.feed()
	}
}
