package kafka

import (
	"cmp"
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

// commit speaks as a member if the client is one, since a group that has members listens to nobody else.
func (c *cluster) commit(ctx context.Context, next offsets) error {
	request := kmsg.NewPtrOffsetCommitRequest()
	request.Group, request.Topics = c.group, []kmsg.OffsetCommitRequestTopic{{Topic: c.name}}
	for partition, offset := range next {
		p := kmsg.NewOffsetCommitRequestTopicPartition()
		p.Partition, p.Offset = partition, offset
		request.Topics[0].Partitions = append(request.Topics[0].Partitions, p)
	}
	return c.retry(ctx, func(ctx context.Context) error {
		request.MemberID, request.Generation = c.client.GroupMetadata()
		response, err := request.RequestWith(ctx, c.client)
		for i := 0; err == nil && i < len(response.Topics); i++ {
			for _, p := range response.Topics[i].Partitions {
				err = cmp.Or(err, kerr.ErrorForCode(p.ErrorCode))
			}
		}
		if err != nil {
			return fmt.Errorf("committing the offsets of group %s: %w", c.group, err)
		}
		return nil
	})
}
