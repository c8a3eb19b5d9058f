package kafka

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/source"
)

func TestRoundsShareTheLimitAndFindNewPartitions(t *testing.T) {
	f := newFake(t, 3)
	f.produce(0, "a1 a2 a3 a4 a5 a6")
	f.produce(1, "b1")
	f.produce(2, "c1 c2 c3")
	s := f.open(Options{MaxEvents: 5})
	first := testkit.Must(s.Next(t.Context(), source.Request{}))
	mentions(t, first.Summary, "t partition 0 offsets 0-1, partition 1 offsets 0-0, partition 2 offsets 0-1; 5 more")
	if *first.Lag != 10 {
		t.Errorf("the lag is %d", *first.Lag)
	}
	r := expect(t, s, source.Request{}, "a1 a2 b1 c1 c2", "t,0:2,1:1,2:2")
	r.Limit = 1
	r = expect(t, s, r, "a3", "t,0:3,1:1,2:2")
	r.Limit = 0
	r = expect(t, f.open(Options{MaxPerPartition: 2}), r, "a4 a5 c3", "t,0:5,1:1,2:3")

	testkit.Must(kadm.NewClient(f.client()).CreatePartitions(t.Context(), 1, "t"))
	f.produce(3, "d1 d2")
	testkit.Must(0, f.DeleteRecords("t", 3, 1))
	r = expect(t, s, r, "a6 d2", "t,0:6,1:1,2:3,3:2")
	for _, idle := range []source.Position{r.From, {Checkpoint: r.From.Checkpoint}} {
		if round := testkit.Must(s.Next(t.Context(), source.Request{From: idle})); round.End != idle || round.Parts != nil {
			t.Errorf("an idle round from %v is %+v", idle, round)
		}
	}
}

func TestWhereAFirstRoundStarts(t *testing.T) {
	f := newFake(t, 2)
	f.produce(0, "a1 a2")
	f.produce(1, "b1 b2")
	latest := f.open(Options{Client: map[string]string{keyReset: ""}})
	mentions(t, testkit.Must(latest.Next(t.Context(), source.Request{})).Summary, "no new messages; there is no checkpoint and auto.offset.reset is latest")
	expect(t, latest, source.Request{}, "", "t,0:2,1:2")

	group := f.open(Options{CommitOffsets: true, Client: map[string]string{keyReset: "group", keyGroup: "g"}})
	expect(t, group, source.Request{}, "", "t,0:2,1:2")
	testkit.Must(0, group.Committed(t.Context(), source.Position{Checkpoint: "t,0:1"}))
	expect(t, group, source.Request{}, "", "t,0:2,1:2")
	testkit.Must(0, group.Committed(t.Context(), source.Position{Checkpoint: "t,0:1,1:0"}))
	testkit.Must(0, f.open(Options{Client: map[string]string{keyGroup: "g"}}).Committed(t.Context(), source.Position{Checkpoint: "t,0:2,1:2"}))
	expect(t, group, source.Request{}, "a2 b1 b2", "t,0:2,1:2")
}

func TestCheckpointsThatUsersGive(t *testing.T) {
	f := newFake(t, 2)
	client := f.client()
	for i, partition := range []int32{0, 1, 0} {
		record := &kgo.Record{Partition: partition, Value: []byte{'a' + byte(i)}, Timestamp: time.UnixMilli(1700000000000 + int64(i))}
		testkit.Must(0, client.ProduceSync(t.Context(), record).FirstErr())
	}
	timed := f.open(Options{CheckpointType: "timestamp"})
	expect(t, timed, expect(t, timed, from("1700000000002"), "c", "t,0:2,1:1"), "", "t,0:2,1:1")
	expect(t, timed, from("t,1:0,0:2"), "b", "t,0:2,1:1")
	refuses(t, timed, from("1700000000"), "milliseconds")
	refuses(t, f.open(Options{}), from("1"), "checkpoint.type")
	refuses(t, f.open(Options{}), from("other,0:1"), `topic "other"`)
	refuses(t, f.open(Options{CheckpointType: "single_offset"}), from("1"), "2 partitions")

	f = newFake(t, 1)
	f.produce(0, "a b")
	expect(t, f.open(Options{CheckpointType: "single_offset"}), from("1"), "b", "t,0:2")
}

func TestTransactions(t *testing.T) {
	f := newFake(t, 1)
	client := f.client(kgo.TransactionalID("x"))
	begin := func(words string) {
		testkit.Must(0, client.BeginTransaction())
		f.send(client, 0, words)
	}
	begin("a b")
	testkit.Must(0, client.EndTransaction(t.Context(), kgo.TryCommit))
	begin("x y z")
	testkit.Must(0, client.EndTransaction(t.Context(), kgo.TryAbort))
	begin("c")

	s := f.open(Options{})
	r := expect(t, s, source.Request{Limit: 4}, "a b", "t,0:4") // ends among aborted records
	r = expect(t, s, r, "", "t,0:7")                            // ends with a marker, before the open transaction
	ahead := expect(t, f.open(Options{Client: map[string]string{keyIsolation: "read_uncommitted"}}), source.Request{}, "a b c x y z", "t,0:8")
	expect(t, s, ahead, "", "t,0:8")
	testkit.Must(0, client.EndTransaction(t.Context(), kgo.TryCommit))
	expect(t, s, r, "c", "t,0:9")
}

func TestACompactedTopicHasGaps(t *testing.T) {
	f := newFake(t, 1)
	testkit.Must(0, f.DeleteTopic("t"))
	testkit.Must(0, f.CreateTopic("t", 1, map[string]string{"cleanup.policy": "compact"}))
	f.produce(0, "a1 b1 b2 b3 b4 b5 c1")
	f.Compact()
	s := f.open(Options{})
	r := expect(t, s, source.Request{Limit: 2}, "a1", "t,0:2")
	r = expect(t, s, r, "", "t,0:4")
	expect(t, s, r, "b5", "t,0:6")
}

func TestLostOffsetsStopTheJobUnlessAccepted(t *testing.T) {
	f := newFake(t, 2)
	f.produce(0, "a1 a2 a3 a4")
	f.produce(1, "b1 b2")
	strict, lenient := f.open(Options{}), f.open(Options{AcceptDataLoss: true})
	r := from("t,0:1,1:1")
	planned := []*source.Round{testkit.Must(strict.Next(t.Context(), r)), testkit.Must(lenient.Next(t.Context(), r))}
	testkit.Must(0, f.DeleteRecords("t", 0, 3))

	const gap = "partition 0 offsets 1-2 were deleted"
	refuses(t, strict, r, gap)
	_, err := drain(planned[0])
	mentions(t, err, gap)
	if values, err := drain(planned[1]); values != "a4 b2" {
		t.Error(values, err)
	}
	expect(t, lenient, r, "a4 b2", "t,0:4,1:2")
	if strings.Count(f.log.String(), gap) != 2 {
		t.Error(f.log.String())
	}

	refuses(t, strict, from("t,0:3,1:5"), "partition 1 ends at offset 2")
	expect(t, lenient, from("t,0:4,1:5"), "b1 b2", "t,0:4,1:2")
	refuses(t, strict, from("t,0:3,1:1,2:0"), "partition 2, which does not exist")
}

func TestARecreatedTopicIsNoticedEvenIfItHasCaughtUp(t *testing.T) {
	f := newFake(t, 1)
	f.produce(0, "a")
	s := f.open(Options{})
	r := expect(t, s, source.Request{}, "a", "t,0:1")
	testkit.Must(0, f.DeleteTopic("t"))
	if _, err := f.tryOpen(Options{}); !errors.Is(err, errs.NotFound) {
		t.Errorf("a missing topic gives %v", err)
	}
	testkit.Must(0, f.CreateTopic("t", 1, nil))
	f.produce(0, "b c")
	refuses(t, s, r, "created again")
	expect(t, f.open(Options{AcceptDataLoss: true}), r, "b c", "t,0:2")
}

func TestFetchesFollowTheReaderAndSurviveFailures(t *testing.T) {
	f := newFake(t, 1)
	f.produce(0, "a b c d e f")
	var fetches atomic.Int32
	f.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		f.KeepControl()
		if fetches.Add(1) == 3 {
			return nil, errors.New("the connection drops"), true
		}
		return nil, nil, false
	})
	round := testkit.Must(f.open(Options{Client: map[string]string{keyPartitionBytes: "1"}}).Next(t.Context(), source.Request{}))
	got := ""
	for part, err := range round.Parts {
		if got == "" && fetches.Load() != 1 {
			t.Errorf("%d fetches precede the first part", fetches.Load())
		}
		for _, m := range testkit.Must(testkit.Must(part, err)()).Bad {
			got += string(m.Raw)
		}
		testkit.Must(0, f.MoveTopicPartition("t", 0, (f.LeaderFor("t", 0)+1)%3))
	}
	if got != "abcdef" {
		t.Error(got)
	}
}

func TestAClusterThatIsDownIsUnavailable(t *testing.T) {
	f := newFake(t, 1, kfake.NumBrokers(1))
	f.produce(0, "a")
	s := f.open(Options{})
	round := testkit.Must(s.Next(t.Context(), source.Request{}))
	f.Close()
	s.cluster.patience = 100 * time.Millisecond
	_, fetchErr := drain(round)
	_, planErr := s.Next(t.Context(), source.Request{})
	for _, err := range []error{fetchErr, planErr} {
		if !errors.Is(err, source.ErrUnavailable) || errors.Is(err, context.DeadlineExceeded) {
			t.Error(err)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Next(cancelled, source.Request{}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestWrongOptionsAreNamed(t *testing.T) {
	f := newFake(t, 1)
	for key, value := range map[string]string{keyServers: " ", keyReset: "none", keyIsolation: "serial", keyProtocol: "TLS", keyAPITimeout: "1s"} {
		_, err := f.tryOpen(Options{Client: map[string]string{key: value}})
		mentions(t, err, key)
	}
	for part, o := range map[string]Options{keyGroup: {CommitOffsets: true}, "negative": {MaxEvents: -1}, "single_offset": {CheckpointType: "time"}} {
		_, err := f.tryOpen(o)
		mentions(t, err, part)
	}
}

func TestProperty(t *testing.T) {
	for key, want := range map[string][2]bool{keyJAAS: {true, true}, "enable.auto.commit": {false, true}, "bootstrap.server": {}} {
		if honoured, known := Property(key); [2]bool{honoured, known} != want || slices.Contains(Properties(), key) != known {
			t.Errorf("%s: honoured %v, known %v", key, honoured, known)
		}
	}
}

func FuzzCheckpoint(f *testing.F) {
	for _, seed := range []string{"t,0:4,1:9", "t", "t,", "t,0:-1", "t,0:1,0:2", "t, 1:2", "t,2147483648:0", "u,0:0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		next, err := parseCheckpoint(text, "t")
		if err != nil {
			return
		}
		again, err := parseCheckpoint(formatCheckpoint("t", next), "t")
		if err != nil || !maps.Equal(next, again) || len(next) != strings.Count(text, ",") {
			t.Errorf("%q gives %v, then %v, %v", text, next, again, err)
		}
	})
}
