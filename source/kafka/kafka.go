// Package kafka reads one topic by explicit ranges of offsets. It joins a consumer group only to share the topic.
// Its checkpoint is HoodieStreamer's: the topic, then the next offset of each partition, as in "orders,0:4,1:9".
package kafka

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"maps"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/source"
)

const defaultMaxEvents = 5_000_000

// Options describe a source. Topic, Decoder and the client's bootstrap.servers are required.
type Options struct {
	Topic   string
	Decoder source.Decoder
	// Client has the properties of Java's consumer. [Property] says which are honoured; the rest are ignored.
	// Unlike Java's, isolation.level is read_committed by default.
	Client map[string]string
	// MaxEvents is the most offsets in a round, shared evenly among the partitions: 5,000,000 if 0.
	// A request's Limit takes its place.
	MaxEvents int64
	// MaxPerPartition, if not 0, is the most offsets that a round takes from one partition.
	MaxPerPartition int64
	// CheckpointType is the form of a checkpoint that the user gives: "string" (the default), "timestamp"
	// (in milliseconds since 1970) or "single_offset" (for a topic with one partition).
	CheckpointType string
	// CommitOffsets copies the offsets of each commit to the client's group.id, for monitoring.
	CommitOffsets bool
	// Shared joins the client's group.id and reads only the partitions that it assigns, so that several
	// streamers can write the topic to one table. The offsets are still the table's, and not the group's.
	Shared bool
	// AcceptDataLoss turns offsets that the topic no longer has into a warning. Their partition goes on from its first message.
	AcceptDataLoss bool
	// Logger gets the warnings, if it is not nil.
	Logger *slog.Logger
}

// Source is a [source.Source], a [source.Committer] and a [source.Shared].
type Source struct {
	options Options
	cluster *cluster
	member  *member // nil unless the topic is shared
}

// Open connects to the brokers, and checks that they have the topic.
func Open(ctx context.Context, o Options) (*Source, error) {
	o.MaxEvents, o.CheckpointType = cmp.Or(o.MaxEvents, defaultMaxEvents), cmp.Or(o.CheckpointType, typeString)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	settings, err := parseSettings(o.Client)
	if err == nil {
		err = o.check(settings)
	}
	if err != nil {
		return nil, errs.New(errs.Invalid, "kafka: %w", err)
	}
	s := &Source{options: o}
	if o.Shared {
		s.member = newMember(o, settings)
		settings.client = append(settings.client, s.member.options(settings)...)
	}
	if s.cluster, err = connect(ctx, o.Topic, settings); err != nil {
		return nil, err
	}
	return s, nil
}

func (o *Options) check(s *settings) error {
	switch {
	case o.Topic == "" || o.Decoder == nil:
		return errors.New("a topic and a decoder are required")
	case o.MaxEvents < 0 || o.MaxPerPartition < 0:
		return errors.New("a round's limit cannot be negative")
	case s.group == "" && (o.Shared || o.CommitOffsets || s.reset == resetGroup):
		return fmt.Errorf("%s is required, to share the topic, to commit offsets or to start from a group's", keyGroup)
	default:
		return oneOf("the checkpoint type", o.CheckpointType, typeString, typeTimestamp, typeSingleOffset)
	}
}

// Next implements [source.Source]. The position's State is the topic's id, by which a recreated topic is noticed.
func (s *Source) Next(ctx context.Context, r source.Request) (*source.Round, error) {
	isOurs, release := s.claim()
	round, err := s.round(ctx, r, isOurs)
	if err == nil && round.Parts != nil {
		round.Done = release
	} else {
		release()
	}
	return round, err
}

func (s *Source) round(ctx context.Context, r source.Request, isOurs func(partition int32) bool) (*source.Round, error) {
	p, err := s.plan(ctx, r, isOurs)
	if err == nil && s.member != nil {
		s.member.notice(s.cluster.client, p.topic)
		err = s.member.check(s.cluster)
	}
	if err != nil {
		return nil, err
	}
	decoding, err := s.options.Decoder.Prepare(ctx, r)
	if err != nil {
		return nil, err
	}
	round := &source.Round{
		End:     source.Position{Checkpoint: formatCheckpoint(s.options.Topic, p.ends()), State: p.topic.id},
		Summary: p.summary(s.options.Topic), Schema: decoding.Schema, Traits: decoding.Traits, Lag: new(p.lag()),
	}
	// Learning the id is not worth a commit, and a reader with no partitions has nothing to say.
	if round.End.Checkpoint == r.From.Checkpoint && r.From.State == "" || len(p.spans) == 0 {
		round.End = r.From
	}
	if len(p.pending()) > 0 {
		round.Parts = s.parts(ctx, p, decoding.Decode)
	}
	return round, nil
}

// Committed implements [source.Committer]. It does nothing without [Options.CommitOffsets].
func (s *Source) Committed(ctx context.Context, p source.Position) error {
	if !s.options.CommitOffsets {
		return nil
	}
	next, err := parseCheckpoint(p.Checkpoint, s.options.Topic)
	if err != nil {
		return err
	}
	isOurs, release := s.claim()
	release()
	maps.DeleteFunc(next, func(partition int32, _ int64) bool { return !isOurs(partition) })
	return s.cluster.commit(ctx, next)
}

// Close leaves any group, and closes the connections.
func (s *Source) Close() error {
	s.cluster.client.Close()
	return nil
}

// formatID writes a topic's id as Kafka's tools do. Brokers before 2.8 have none.
func formatID(id [16]byte) string {
	if id == [16]byte{} {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(id[:])
}
