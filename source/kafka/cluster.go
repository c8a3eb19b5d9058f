package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/source"
)

// cluster makes the requests about one topic. It does not use the client's consumer, which hides how far it
// has read: a range may end in aborted or compacted offsets, after which no record arrives to say so.
type cluster struct {
	*settings
	client *kgo.Client
	name   string
}

// topic is the state of the topic at one moment.
type topic struct {
	id      string
	leaders map[int32]int32 // by partition
}

// permanent marks an error that trying again will not cure.
type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

func connect(ctx context.Context, name string, s *settings) (*cluster, error) {
	// Later versions name a topic only by its id, which not every cluster has.
	const lastFetchByName, lastCommitByName = 12, 9
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.Fetch.Int16(), lastFetchByName)
	versions.SetMaxKeyVersion(kmsg.OffsetCommit.Int16(), lastCommitByName)
	client, err := kgo.NewClient(append(s.client, kgo.MaxVersions(versions), kgo.RequestRetries(1), kgo.DisableClientMetrics())...)
	if err != nil {
		return nil, errs.New(errs.Invalid, "kafka: %w", err)
	}
	c := &cluster{settings: s, client: client, name: name}
	err = c.retry(ctx, func(ctx context.Context) error {
		_, err := c.describe(ctx)
		if errors.Is(err, kerr.UnknownTopicOrPartition) {
			return permanent{errs.New(errs.NotFound, "it does not exist")}
		}
		return err
	})
	if err != nil {
		client.Close()
		return nil, err
	}
	return c, nil
}

// retry repeats attempt until it succeeds, fails for good, or default.api.timeout.ms has passed.
func (c *cluster) retry(ctx context.Context, attempt func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, c.patience)
	defer cancel()
	var cause error
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := attempt(limited)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !transient(err):
			return fmt.Errorf("kafka topic %s: %w", c.name, err)
		case cause == nil || limited.Err() == nil:
			cause = err
		}
		if limited.Err() != nil {
			// The cause is not wrapped, since a deadline in it is not the caller's.
			return fmt.Errorf("%w: kafka topic %s, for %v: %s", source.ErrUnavailable, c.name, c.patience, cause.Error())
		}
		select {
		case <-time.After(pause):
		case <-limited.Done():
		}
	}
}

func transient(err error) bool {
	if _, ok := errors.AsType[permanent](err); ok {
		return false
	}
	if refusal, ok := errors.AsType[*kerr.Error](err); ok {
		return refusal.Retriable
	}
	network, ok := errors.AsType[*net.OpError](err)
	alert := ok && network.Op == "remote error" // how package tls reports the broker's refusal
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	return !alert && !untrusted && !notTLS
}

func (c *cluster) describe(ctx context.Context) (topic, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &c.name}}
	response, err := request.RequestWith(ctx, c.client)
	if err != nil {
		return topic{}, err
	}
	if len(response.Topics) != 1 {
		return topic{}, errors.New("the broker did not describe it")
	}
	found := response.Topics[0]
	t := topic{id: formatID(found.TopicID), leaders: map[int32]int32{}}
	for _, p := range found.Partitions {
		t.leaders[p.Partition] = p.Leader
	}
	return t, kerr.ErrorForCode(found.ErrorCode)
}

// leader returns the broker that has a partition.
func (t topic) leader(partition int32) (int32, error) {
	if id, ok := t.leaders[partition]; ok && id >= 0 {
		return id, nil
	}
	return 0, inPartition(partition, kerr.LeaderNotAvailable)
}

func inPartition(partition int32, err error) error {
	return fmt.Errorf("partition %d: %w", partition, err)
}
