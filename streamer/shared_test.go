package streamer_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/format"
	"github.com/hudi-go/hudi/source/kafka"
	"github.com/hudi-go/hudi/source/registry"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/streamer"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

// fleet is a topic of two partitions, and a table that several streamers insert it into.
type fleet struct {
	*testing.T
	cluster *kfake.Cluster
	client  *kgo.Client
	target  storage.Location
	version int
	reset   string
	decoder source.Decoder // JSON if nil
	sent    []string       // as rowsOf gives them
}

func newFleet(t *testing.T) *fleet {
	t.Parallel()
	f := &fleet{T: t, cluster: kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, "t")), target: inMemory(), reset: "earliest"}
	t.Cleanup(f.cluster.Close)
	f.client = must(kgo.NewClient(kgo.SeedBrokers(f.cluster.ListenAddrs()...), kgo.DefaultProduceTopic("t"),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.DisableIdempotentWrite()))
	t.Cleanup(f.client.Close)
	return f
}

func (f *fleet) produce(partition int32, value string) {
	must(0, f.client.ProduceSync(f.Context(), &kgo.Record{Partition: partition, Value: []byte(value)}).FirstErr())
}

// send gives each message a folder of its own, so that only the checkpoint keeps writers apart.
func (f *fleet) send(partitions ...int32) {
	for _, partition := range partitions {
		id := len(f.sent)
		f.produce(partition, fmt.Sprintf(`{"id":%d,"status":"new","day":"%[1]d"}`, id))
		f.sent = append(f.sent, fmt.Sprintf("{%d new %[1]d}", id))
	}
}

// expectAllOnce waits for the table to have a checkpoint, and then checks its rows.
func (f *fleet) expectAllOnce(checkpoint string) {
	f.Helper()
	f.await(checkpoint, func() bool {
		opened, err := table.Open(f.Context(), f.target)
		return err == nil && must(timeline.ProgressOf(must(opened.Checkpoint(f.Context(), timeline.StreamerCheckpoint)))).Checkpoint == checkpoint
	})
	if got, want := rowsOf[order](f.T, f.target), slices.Sorted(slices.Values(f.sent)); !slices.Equal(got, want) {
		f.Fatalf("the rows are %v, want %v", got, want)
	}
}

func (f *fleet) await(what string, done func() bool) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("gave up waiting for %s", what)
		}
	}
}

// instance is one of a fleet's streamers.
type instance struct {
	streamer.Streamer
	fleet *fleet
	stop  func()
	// While files is locked, it stalls before it makes a data file.
	files sync.Mutex

	mu  sync.Mutex
	log strings.Builder
}

func (i *instance) Write(line []byte) (int, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.log.Write(line)
}

func (i *instance) hasLogged(text string) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	return strings.Contains(i.log.String(), text)
}

func (i *instance) await(text string) {
	i.fleet.Helper()
	i.fleet.await(text, func() bool { return i.hasLogged(text) })
}

// stall holds up the next round once it has been read, and returns the function that lets it go on.
func (i *instance) stall() (resume func()) {
	i.files.Lock()
	resume = sync.OnceFunc(i.files.Unlock)
	context.AfterFunc(i.fleet.Context(), resume)
	return resume
}

func (f *fleet) join(group string) *instance {
	i := &instance{fleet: f}
	i.Streamer, _ = streamOf[order]()
	i.Logger, i.Continuous, i.Operation = slog.New(slog.NewTextHandler(i, nil)), true, timeline.OpInsert
	i.Configure = func(c *table.Config) error {
		c.Version = cmp.Or(c.Version, f.version)
		return nil
	}
	i.Target = testkit.Intercept(f.target, func(call testkit.Call, run func() error) error {
		if call.Changes() && strings.HasSuffix(call.Key, ".parquet") {
			i.Logger.Info("making a file", "key", call.Key)
			i.files.Lock()
			defer i.files.Unlock()
		}
		return run()
	})
	i.Source = must(kafka.Open(f.Context(), kafka.Options{
		Topic: "t", Decoder: cmp.Or[source.Decoder](f.decoder, &format.JSON{}), Shared: true, CommitOffsets: true, Logger: i.Logger,
		Client: map[string]string{"bootstrap.servers": f.cluster.ListenAddrs()[0], "group.id": group, "auto.offset.reset": f.reset, "heartbeat.interval.ms": "50"},
	}))
	f.Cleanup(func() { must(0, i.Source.Close()) })
	return i
}

func (i *instance) start() *instance {
	ctx, cancel := context.WithCancel(i.fleet.Context())
	ended := make(chan error)
	go func() { ended <- i.Run(ctx) }()
	i.stop = sync.OnceFunc(func() {
		cancel()
		if err := errors.Join(<-ended, i.Source.Close()); err != nil || i.fleet.Failed() {
			i.fleet.Errorf("an instance ended with %v after:\n%s", err, &i.log)
		}
	})
	i.fleet.Cleanup(i.stop)
	return i
}

const fenced = "another instance has committed"

func TestARebalanceWaitsForTheRoundInHand(t *testing.T) {
	f := newFleet(t)
	f.send(0, 1)
	first := f.join("g")
	resume := first.stall()
	first.start().await("making a file")
	second := f.join("g").start()
	first.await("partitions revoked")
	second.await("no partition")
	resume()
	second.await("partitions assigned")
	f.send(0, 1)
	f.expectAllOnce("t,0:2,1:2")
	if second.await("committed"); first.hasLogged(fenced) || second.hasLogged(fenced) {
		t.Error("a round was lost in an orderly handover")
	}

	first.stop()
	must(kadm.NewClient(f.client).CreatePartitions(t.Context(), 1, "t"))
	f.client.PurgeTopicsFromProducing("t")
	f.send(0, 1, 2)
	f.expectAllOnce("t,0:3,1:3,2:1")
	f.await("the group's copy of the offsets", func() bool {
		offsets, _ := kadm.NewClient(f.client).FetchOffsets(t.Context(), "g")
		return offsets["t"][2].At == 1
	})
}

func TestAZombieIsFenced(t *testing.T) {
	for _, version := range []int{6, 8} {
		t.Run(fmt.Sprint("version ", version), func(t *testing.T) {
			f := newFleet(t)
			f.version = version
			f.send(0, 1)
			f.produce(0, "not JSON")
			// In a group of its own, it never hears that the partitions are another's.
			zombie, heir, bad := f.join("zombie"), f.join("g"), inMemory()
			zombie.Errors, heir.Errors = bad, bad
			resume := zombie.stall()
			zombie.start().await("making a file")
			heir.start()
			f.expectAllOnce("t,0:2,1:1")
			heir.stop()
			resume()
			f.await("the zombie's round to end", func() bool { return zombie.hasLogged(fenced) || zombie.hasLogged("msg=committed") })
			f.send(1)
			f.expectAllOnce("t,0:2,1:2")
			if got := rowsOf[struct{ Place string }](t, bad); len(got) != 1 {
				t.Errorf("the bad records are %v", got)
			}
		})
	}
}

func TestLatestIsDecidedOnceForAllInstances(t *testing.T) {
	f := newFleet(t)
	f.reset = "latest"
	f.produce(1, "before the start")
	first := f.join("g").start()
	first.await("nothing to write")
	first.stop()
	f.send(0, 1)
	f.join("g").start()
	f.expectAllOnce("t,0:1,1:2")
}

func TestTheCommitThatBeganLastIsLeftWithThePosition(t *testing.T) {
	f := newFleet(t)
	f.send(0)
	slow := f.join("g")
	resume := slow.stall()
	slow.start().await("making a file")
	must(must(table.Open(t.Context(), f.target)).Insert(t.Context(), table.Maps(nil)))
	resume()
	f.expectAllOnce("t,0:1,1:0")
	slow.stop()
	line := must(must(table.Open(t.Context(), f.target)).Timeline(t.Context()))
	last := slices.MaxFunc(line.Commits(), func(a, b timeline.Instant) int { return cmp.Compare(a.Time, b.Time) })
	if got := must(line.Metadata(t.Context(), last)).Extra["streamer.checkpoint.key.v2"]; got != "t,0:1,1:0" {
		t.Errorf("HoodieStreamer would resume from %q", got)
	}
}

func TestInstancesThatLearnDifferentSchemas(t *testing.T) {
	f, schemas := newFleet(t), srfake.New()
	t.Cleanup(schemas.Close)
	const fields = `{"name":"id","type":"long"},{"name":"status","type":"string"},{"name":"day","type":"string"}`
	for id, more := range []string{"", `,{"name":"note","type":["null","string"],"default":null}`} {
		schemas.SeedSchema("t-value", id+1, id+1, sr.Schema{Schema: `{"type":"record","name":"order","fields":[` + fields + more + `]}`})
	}
	upserter := func() *instance {
		f.decoder = &format.Avro{Registry: must(registry.New(schemas.URL()))}
		i := f.join("g")
		i.SourceSchema, i.Operation = nil, timeline.OpUpsert
		i.Configure = func(c *table.Config) error { c.Key = []string{"id"}; return nil }
		return i.start()
	}
	// Both start before there is a schema, and so a table. Each then meets only one version.
	first := upserter()
	first.await("partitions assigned")
	upserter().await("partitions assigned")
	f.produce(0, "\x00\x00\x00\x00\x02"+"\x02\x02a\x02d\x00")
	f.sent = append(f.sent, "{1 a d}")
	f.expectAllOnce("t,0:1,1:0")
	f.produce(1, "\x00\x00\x00\x00\x01"+"\x04\x02b\x02d")
	f.sent = append(f.sent, "{2 b d}")
	f.expectAllOnce("t,0:1,1:1")
}

func TestWhatManyInstancesCannotDoIsRefused(t *testing.T) {
	i := newFleet(t).join("g")
	for word, change := range map[string]func(*streamer.Streamer){
		"INSERT_OVERWRITE":    func(s *streamer.Streamer) { s.Operation = timeline.OpInsertOverwrite },
		"--checkpoint":        func(s *streamer.Streamer) { s.Checkpoint = "t,0:0" },
		"--ignore-checkpoint": func(s *streamer.Streamer) { s.IgnoreCheckpoint = "again" },
		"skip the checkpoint": func(s *streamer.Streamer) { s.SkipCheckpoint = true },
		"--continuous":        func(s *streamer.Streamer) { s.Continuous = false },
		"termination":         func(s *streamer.Streamer) { s.IdleRounds = 3 },
	} {
		s := i.Streamer
		change(&s)
		fails(t, s, word)
	}
}
