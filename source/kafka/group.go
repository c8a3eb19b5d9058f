package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// member is a place in a consumer group. The group only says which partitions to read: it
// keeps the readers out of each other's way, and nothing is lost or repeated if it fails to.
type member struct {
	topic  string
	logger *slog.Logger
	// patience is how long the group waits for a member to give partitions up.
	patience time.Duration

	mu    sync.Mutex
	owned map[int32]bool
	holds map[*hold]struct{}

	partitions int // that the topic had when it was last looked at
}

// hold is the partitions of a round, which are not handed over until it is done.
type hold struct {
	partitions map[int32]bool
	done       chan struct{}
}

// balancer has a name of its own, so that the brokers keep us out of another application's group, where each would miss messages.
type balancer struct{ kgo.GroupBalancer }

func (balancer) ProtocolName() string { return "hudi-cooperative-sticky" }

func newMember(o Options, s *settings) *member {
	return &member{topic: o.Topic, logger: o.Logger, patience: s.rebalance, owned: map[int32]bool{}, holds: map[*hold]struct{}{}}
}

// options make a client join the group, and consume nothing.
func (m *member) options(s *settings) []kgo.Opt {
	return []kgo.Opt{
		kgo.ConsumerGroup(s.group), kgo.ConsumeTopics(m.topic), kgo.Balancers(balancer{kgo.CooperativeStickyBalancer()}),
		kgo.SessionTimeout(s.session), kgo.HeartbeatInterval(s.heartbeat), kgo.RebalanceTimeout(s.rebalance), kgo.DisableAutoCommit(),
		kgo.AdjustFetchOffsetsFn(func(context.Context, map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
			return nil, nil
		}),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, given map[string][]int32) {
			m.change("assigned", given[m.topic], true)
		}),
		kgo.OnPartitionsLost(func(_ context.Context, _ *kgo.Client, lost map[string][]int32) {
			m.change("lost", lost[m.topic], false)
		}),
		kgo.OnPartitionsRevoked(func(ctx context.Context, _ *kgo.Client, taken map[string][]int32) { m.revoke(ctx, taken[m.topic]) }),
	}
}

// change returns the rounds in hand that have any of the partitions.
func (m *member) change(how string, partitions []int32, owned bool) (inHand []*hold) {
	if len(partitions) == 0 {
		return nil
	}
	m.logger.Info("partitions "+how, "topic", m.topic, "partitions", partitions)
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range partitions {
		m.owned[p] = owned
	}
	for h := range m.holds {
		if slices.ContainsFunc(partitions, func(p int32) bool { return h.partitions[p] }) {
			inHand = append(inHand, h)
		}
	}
	return inHand
}

// revoke lets the rounds in hand commit, so that the next owner starts after them.
func (m *member) revoke(ctx context.Context, partitions []int32) {
	ctx, cancel := context.WithTimeout(ctx, m.patience)
	defer cancel()
	for _, h := range m.change("revoked", partitions, false) {
		select {
		case <-h.done:
		case <-ctx.Done():
		}
	}
}

// hold returns the partitions that are ours now, and keeps them until release is called.
func (m *member) hold() (owned map[int32]bool, release func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	h := &hold{maps.Clone(m.owned), make(chan struct{})}
	m.holds[h] = struct{}{}
	return h.partitions, sync.OnceFunc(func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.holds, h)
		close(h.done)
	})
}

// notice has added partitions assigned now, and not when the client next happens to look.
func (m *member) notice(client *kgo.Client, t topic) {
	if m.partitions != 0 && m.partitions != len(t.leaders) {
		client.ForceMetadataRefresh()
	}
	m.partitions = len(t.leaders)
}

// refusals are the answers of a group that joining again will not change.
var refusals = map[*kerr.Error]string{
	kerr.InconsistentGroupProtocol: "it has consumers of another kind, so choose another " + keyGroup,
	kerr.InvalidSessionTimeout:     keySession + " is outside the brokers' limits",
	kerr.GroupAuthorizationFailed:  "we may not join it",
	kerr.InvalidGroupID:            "its name is not valid",
	kerr.GroupMaxSizeReached:       "it is full",
}

// check returns the group's refusal, if any. After other failures the client joins again by itself.
func (m *member) check(c *cluster) error {
	for _, failure := range c.client.PollFetches(nil).Errors() { //nolint:staticcheck // a nil context is how not to wait
		if refusal, ok := errors.AsType[*kerr.Error](failure.Err); ok && refusals[refusal] != "" {
			return fmt.Errorf("kafka group %s: %s: %w", c.group, refusals[refusal], refusal)
		}
		m.logger.Warn("joining the group again", "group", c.group, "cause", failure.Err)
	}
	return nil
}
