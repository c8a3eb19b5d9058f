package kafka

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/goleak"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/source"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// echo hands each message back as a bad record, which needs no schema.
type echo struct{}

func (echo) Prepare(context.Context, source.Request) (source.Decoding, error) {
	return source.Decoding{Decode: func(messages []source.Message) (b source.Batch, _ error) {
		for _, m := range messages {
			b.Bad = append(b.Bad, source.BadRecord{Record: m.Record()})
		}
		return b, nil
	}}, nil
}

// fake is a cluster with the topic t.
type fake struct {
	*kfake.Cluster
	t   *testing.T
	log strings.Builder
}

func newFake(t *testing.T, partitions int32, options ...kfake.Opt) *fake {
	f := &fake{Cluster: kfake.MustCluster(append(options, kfake.SeedTopics(partitions, "t"))...), t: t}
	t.Cleanup(f.Close)
	return f
}

func (f *fake) client(options ...kgo.Opt) *kgo.Client {
	client := testkit.Must(kgo.NewClient(append(options, kgo.SeedBrokers(f.ListenAddrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.DefaultProduceTopic("t"))...))
	f.t.Cleanup(client.Close)
	return client
}

// send writes each word as a message, keyed by its first letter.
func (f *fake) send(client *kgo.Client, partition int32, words string) {
	for word := range strings.FieldsSeq(words) {
		testkit.Must(0, client.ProduceSync(f.t.Context(), &kgo.Record{Partition: partition, Key: []byte(word[:1]), Value: []byte(word)}).FirstErr())
	}
}

func (f *fake) produce(partition int32, words string) { f.send(f.client(), partition, words) }

func (f *fake) tryOpen(o Options) (*Source, error) {
	client := map[string]string{keyServers: "PLAINTEXT://" + strings.Join(f.ListenAddrs(), ", "), keyReset: "EARLIEST"}
	maps.Copy(client, o.Client)
	o.Topic, o.Decoder, o.Client, o.Logger = "t", echo{}, client, slog.New(slog.NewTextHandler(&f.log, nil))
	s, err := Open(f.t.Context(), o)
	if err == nil {
		f.t.Cleanup(func() { testkit.Must(0, s.Close()) })
	}
	return s, err
}

func (f *fake) open(o Options) *Source { return testkit.Must(f.tryOpen(o)) }

// drain returns a round's values, sorted.
func drain(round *source.Round) (string, error) {
	var values []string
	if round.Parts != nil {
		for part, err := range round.Parts {
			if err != nil {
				return "", err
			}
			for _, m := range testkit.Must(part()).Bad {
				values = append(values, string(m.Raw))
			}
		}
	}
	slices.Sort(values)
	return strings.Join(values, " "), nil
}

// expect reads a round, and returns the request for the next.
func expect(t *testing.T, s *Source, r source.Request, values, checkpoint string) source.Request {
	t.Helper()
	round, err := s.Next(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := drain(round); err != nil || got != values || round.End.Checkpoint != checkpoint {
		t.Fatalf("got %q up to %s (%v), want %q up to %s", got, round.End.Checkpoint, err, values, checkpoint)
	}
	return source.Request{From: round.End, Limit: r.Limit}
}

func from(checkpoint string) source.Request {
	return source.Request{From: source.Position{Checkpoint: checkpoint}, Given: true}
}

func refuses(t *testing.T, s *Source, r source.Request, part string) {
	t.Helper()
	_, err := s.Next(t.Context(), r)
	mentions(t, err, part)
}

func mentions(t *testing.T, got any, part string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), part) {
		t.Errorf("got %v, want %q in it", got, part)
	}
}
