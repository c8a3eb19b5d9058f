package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The times that stand for the two ends of a partition.
const (
	atEnd   = -1
	atStart = -2
)

// list returns the first offset of each partition at or after a time, or -1 where there is none.
// If committed is set, a partition ends before its first open transaction.
func (c *cluster) list(ctx context.Context, t topic, millis int64, committed bool) (offsets, error) {
	byLeader := map[int32][]kmsg.ListOffsetsRequestTopicPartition{}
	for partition := range t.leaders {
		leader, err := t.leader(partition)
		if err != nil {
			return nil, err
		}
		p := kmsg.NewListOffsetsRequestTopicPartition()
		p.Partition, p.Timestamp = partition, millis
		byLeader[leader] = append(byLeader[leader], p)
	}
	found := offsets{}
	for leader, partitions := range byLeader {
		request := kmsg.NewPtrListOffsetsRequest()
		request.IsolationLevel = isolationLevel(committed)
		request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: c.name, Partitions: partitions}}
		response, err := request.RequestWith(ctx, c.client.Broker(int(leader)))
		if err != nil {
			return nil, err
		}
		for _, answer := range response.Topics {
			for _, p := range answer.Partitions {
				if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
					return nil, inPartition(p.Partition, err)
				}
				found[p.Partition] = p.Offset
			}
		}
	}
	if len(found) != len(t.leaders) {
		return nil, errors.New("the brokers did not list every partition's offset")
	}
	return found, nil
}

func isolationLevel(committed bool) int8 {
	if committed {
		return 1
	}
	return 0
}

// groupOffsets returns what group.id has committed.
func (c *cluster) groupOffsets(ctx context.Context) (offsets, error) {
	responses, err := kadm.NewClient(c.client).FetchOffsets(ctx, c.group)
	if errors.Is(err, kerr.GroupIDNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("group %s: %w", c.group, err)
	}
	found := offsets{}
	for partition, r := range responses[c.name] {
		if r.Err != nil {
			return nil, fmt.Errorf("group %s: %w", c.group, inPartition(partition, r.Err))
		}
		if r.At >= 0 {
			found[partition] = r.At
		}
	}
	return found, nil
}

func (c *cluster) commit(ctx context.Context, next offsets) error {
	var all kadm.Offsets
	for partition, offset := range next {
		all.AddOffset(c.name, partition, offset, -1)
	}
	return c.retry(ctx, func(ctx context.Context) error {
		if err := kadm.NewClient(c.client).CommitAllOffsets(ctx, c.group, all); err != nil {
			return fmt.Errorf("committing the offsets of group %s: %w", c.group, err)
		}
		return nil
	})
}
