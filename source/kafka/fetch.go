package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/source"
)

const fetchWaitMillis = 500

var decompressor = kgo.DefaultDecompressor()

// parts fetches only as its parts are taken, so it holds at most one response from each broker.
func (s *Source) parts(ctx context.Context, p *plan, decode func([]source.Message) (source.Batch, error)) iter.Seq2[source.Part, error] {
	return func(yield func(source.Part, error) bool) {
		r := &reading{Source: s, topic: p.topic, spans: p.pending()}
		for len(r.spans) > 0 {
			records, err := r.next(ctx)
			if err != nil {
				yield(nil, err)
				return
			}
			for len(records) > 0 {
				part := records[:partLength(records)]
				records = records[len(part):]
				if !yield(func() (source.Batch, error) { return decode(messagesOf(part)) }, nil) {
					return
				}
			}
		}
	}
}

func partLength(records []*kgo.Record) (n int) {
	for size := 0; n < min(len(records), rows.ChunkRows) && size < rows.ChunkBytes; n++ {
		size += len(records[n].Key) + len(records[n].Value)
	}
	return n
}

func messagesOf(records []*kgo.Record) []source.Message {
	messages := make([]source.Message, len(records))
	for i, r := range records {
		messages[i] = source.Message{Topic: r.Topic, Partition: r.Partition, Offset: r.Offset, Time: r.Timestamp, Key: r.Key, Value: r.Value}
	}
	return messages
}

// reading is what remains of a round.
type reading struct {
	*Source
	topic topic
	stale bool // a request has failed since the leaders were looked up
	spans []span
}

// fetched is the outcome of asking for a span.
type fetched struct {
	records []*kgo.Record
	next    int64
	err     error
}

// next advances at least one span, and returns the records that it passed.
func (r *reading) next(ctx context.Context) (records []*kgo.Record, err error) {
	err = r.cluster.retry(ctx, func(ctx context.Context) error {
		if err := r.refresh(ctx); err != nil {
			return err
		}
		advanced := false
		failure := fmt.Errorf("partition %d gave nothing at offset %d", r.spans[0].partition, r.spans[0].from)
		for i, f := range r.fetchAll(ctx) {
			s := &r.spans[i]
			if errors.Is(f.err, kerr.OffsetOutOfRange) {
				f.next, f.err = r.skipExpired(ctx, *s)
			}
			if f.err != nil {
				if r.stale, failure = true, inPartition(s.partition, f.err); !transient(failure) {
					return failure
				}
			} else if f.next > s.from {
				records, s.from, advanced = append(records, f.records...), f.next, true
			}
		}
		if r.spans = dropEmpty(r.spans); !advanced {
			return failure
		}
		return nil
	})
	return records, err
}

func (r *reading) refresh(ctx context.Context) error {
	if !r.stale {
		return nil
	}
	t, err := r.cluster.describe(ctx)
	if err != nil {
		return err
	}
	if t.id != r.topic.id {
		return permanent{errors.New("it was deleted and created again during the round")}
	}
	r.topic, r.stale = t, false
	return nil
}

// skipExpired handles retention that has overtaken a span since it was planned.
func (r *reading) skipExpired(ctx context.Context, s span) (next int64, err error) {
	first, err := r.cluster.list(ctx, r.topic, atStart, false)
	if err != nil {
		return 0, err
	}
	if next = first[s.partition]; next <= s.from {
		return 0, permanent{fmt.Errorf("it was truncated below offset %d during the round", s.from)}
	}
	if err := r.reportLoss([]string{expired(s.partition, s.from, min(next, s.to))}); err != nil {
		return 0, permanent{err}
	}
	return next, nil
}

// fetchAll asks all the leaders at once, and returns an outcome for each span.
func (r *reading) fetchAll(ctx context.Context) []fetched {
	outcomes := make([]fetched, len(r.spans))
	byLeader := map[int32][]int{}
	for i, s := range r.spans {
		var leader int32
		if leader, outcomes[i].err = r.topic.leader(s.partition); outcomes[i].err == nil {
			byLeader[leader] = append(byLeader[leader], i)
		}
	}
	var wg sync.WaitGroup
	for leader, chosen := range byLeader {
		wg.Go(func() {
			answers, err := r.fetch(ctx, leader, chosen)
			for _, i := range chosen {
				if outcomes[i].err = err; answers[r.spans[i].partition] != nil {
					outcomes[i] = r.unpack(r.spans[i], answers[r.spans[i].partition])
				}
			}
		})
	}
	wg.Wait()
	return outcomes
}

// fetch asks one broker for the chosen spans, and returns its answers by partition.
func (r *reading) fetch(ctx context.Context, leader int32, chosen []int) (map[int32]*kmsg.FetchResponseTopicPartition, error) {
	c := r.cluster
	wanted := kmsg.FetchRequestTopic{Topic: c.name}
	for _, i := range chosen {
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset, p.PartitionMaxBytes = r.spans[i].partition, r.spans[i].from, c.partitionBytes
		wanted.Partitions = append(wanted.Partitions, p)
	}
	request := kmsg.NewPtrFetchRequest()
	request.Topics, request.IsolationLevel = []kmsg.FetchRequestTopic{wanted}, isolationLevel(c.committed)
	request.MinBytes, request.MaxBytes, request.MaxWaitMillis = 1, c.fetchBytes, fetchWaitMillis
	response, err := request.RequestWith(ctx, c.client.Broker(int(leader)))
	if err != nil {
		return nil, err
	}
	answers := map[int32]*kmsg.FetchResponseTopicPartition{}
	for _, t := range response.Topics {
		for i := range t.Partitions {
			answers[t.Partitions[i].Partition] = &t.Partitions[i]
		}
	}
	return answers, kerr.ErrorForCode(response.ErrorCode)
}

// unpack leaves out transaction markers, aborted records and whatever lies beyond the span.
func (r *reading) unpack(s span, answer *kmsg.FetchResponseTopicPartition) fetched {
	o := kgo.ProcessFetchPartitionOpts{Topic: r.cluster.name, Partition: s.partition, Offset: s.from}
	if r.cluster.committed {
		o.IsolationLevel = kgo.ReadCommitted()
	}
	p, next := kgo.ProcessFetchPartition(o, answer, decompressor, nil)
	if p.Err != nil && answer.ErrorCode == 0 {
		return fetched{err: permanent{fmt.Errorf("unreadable data at or after offset %d: %w", s.from, p.Err)}}
	}
	n, _ := slices.BinarySearchFunc(p.Records, s.to, func(r *kgo.Record, end int64) int { return cmp.Compare(r.Offset, end) })
	return fetched{p.Records[:n], next, p.Err}
}
