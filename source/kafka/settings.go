package kafka

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The values of auto.offset.reset.
const (
	resetLatest   = "latest"
	resetEarliest = "earliest"
	resetGroup    = "group"
)

// settings are the client properties, checked.
type settings struct {
	client                     []kgo.Opt
	group, reset               string
	committed                  bool
	patience                   time.Duration
	fetchBytes, partitionBytes int32
	// These time a member of the group.
	session, heartbeat, rebalance time.Duration
}

// properties reads values, and gathers their faults.
type properties struct {
	values map[string]string
	err    error
}

func parseSettings(values map[string]string) (*settings, error) {
	p := &properties{values: values}
	s := &settings{
		group:          p.text(keyGroup),
		reset:          p.choice(keyReset, resetLatest, resetEarliest, resetGroup),
		committed:      p.choice(keyIsolation, "read_committed", "read_uncommitted") == "read_committed",
		patience:       p.millis(keyAPITimeout, 60_000),
		fetchBytes:     p.number(keyFetchBytes, 4<<20),
		partitionBytes: p.number(keyPartitionBytes, 1<<20),
		session:        p.millis(keySession, 45_000),
		heartbeat:      p.millis(keyHeartbeat, 3_000),
		rebalance:      p.millis(keyRebalance, 300_000),
	}
	const leastReadLimit, mostReadLimit = 100 << 20, 1 << 30 // the client's default and maximum
	s.client = []kgo.Opt{
		kgo.SeedBrokers(p.servers()...),
		kgo.ClientID(cmp.Or(p.text(keyClientID), "hudi-streamer")),
		kgo.DialTimeout(p.millis(keyDialTimeout, 10_000)),
		kgo.RequestTimeoutOverhead(p.millis(keyRequestTimeout, 30_000)),
		kgo.BrokerMaxReadBytes(int32(min(mostReadLimit, leastReadLimit+int64(s.fetchBytes)))),
	}
	protocol := p.choice(keyProtocol, "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
	if strings.HasSuffix(protocol, "SSL") {
		config, err := p.tls()
		p.fail(err)
		s.client = append(s.client, kgo.DialTLSConfig(config))
	}
	if strings.HasPrefix(protocol, "SASL") {
		mechanism, err := p.sasl()
		p.fail(err)
		s.client = append(s.client, kgo.SASL(mechanism))
	}
	return s, p.err
}

func (p *properties) fail(err error) { p.err = errors.Join(p.err, err) }

// text trims a value, as Java's client does.
func (p *properties) text(key string) string { return strings.TrimSpace(p.values[key]) }

func (p *properties) list(key string) []string {
	return strings.Fields(strings.ReplaceAll(p.values[key], ",", " "))
}

func (p *properties) servers() []string {
	servers := p.list(keyServers)
	if len(servers) == 0 {
		p.fail(fmt.Errorf("%s is required", keyServers))
	}
	for i, server := range servers {
		if _, address, ok := strings.Cut(server, "://"); ok { // as in PLAINTEXT://host:9092
			servers[i] = address
		}
	}
	return servers
}

// choice ignores letter case. The first of allowed is the default.
func (p *properties) choice(key string, allowed ...string) string {
	value := cmp.Or(p.text(key), allowed[0])
	if i := slices.IndexFunc(allowed, func(a string) bool { return strings.EqualFold(a, value) }); i >= 0 {
		return allowed[i]
	}
	p.fail(oneOf(key, value, allowed...))
	return ""
}

func oneOf(name, value string, allowed ...string) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s is %q, but must be one of %s", name, value, strings.Join(allowed, ", "))
}

func (p *properties) number(key string, otherwise int32) int32 {
	if p.text(key) == "" {
		return otherwise
	}
	n, err := strconv.ParseInt(p.text(key), 10, 32)
	if err != nil || n <= 0 {
		p.fail(fmt.Errorf("%s is %q, but must be a positive whole number", key, p.text(key)))
	}
	return int32(n)
}

func (p *properties) millis(key string, otherwise int32) time.Duration {
	return time.Duration(p.number(key, otherwise)) * time.Millisecond
}
