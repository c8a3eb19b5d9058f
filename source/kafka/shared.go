package kafka

import (
	"cmp"
	"context"
	"maps"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/source"
)

// IsShared implements [source.Shared].
func (s *Source) IsShared() bool { return s.member != nil }

// Start implements [source.Shared], by auto.offset.reset.
func (s *Source) Start(ctx context.Context) (source.Position, error) {
	p, err := s.plan(ctx, source.Request{}, everyPartition)
	if err != nil {
		return source.Position{}, err
	}
	first := offsets{}
	for _, span := range p.spans {
		first[span.partition] = span.from
	}
	return source.Position{Checkpoint: formatCheckpoint(s.options.Topic, first), State: p.topic.id}, nil
}

// Merge implements [source.Shared]. It compares and sets the offset of each partition that the round moved.
func (s *Source) Merge(stored, from, to source.Position) (source.Position, error) {
	if stored == from {
		return to, nil
	}
	// Offsets of two topics with one name cannot be compared.
	if isRecreated(from.State, to.State) || isRecreated(stored.State, to.State) {
		return stored, errs.New(errs.Stale, "kafka topic %s was created again, and another instance has committed meanwhile", s.options.Topic)
	}
	var parsed [3]offsets
	for i, p := range []source.Position{stored, from, to} {
		var err error
		if parsed[i], err = parseCheckpoint(p.Checkpoint, s.options.Topic); err != nil {
			return stored, err
		}
	}
	merged, before, after := parsed[0], parsed[1], parsed[2]
	either := maps.Clone(before)
	maps.Copy(either, after)
	for partition := range either {
		if before.agrees(after, partition) {
			continue
		}
		if !before.agrees(merged, partition) {
			return stored, errs.New(errs.Stale, "another instance has committed kafka topic %s partition %d since this round began at offset %d",
				s.options.Topic, partition, before[partition])
		}
		if offset, exists := after[partition]; exists {
			merged[partition] = offset
		} else {
			delete(merged, partition)
		}
	}
	return source.Position{Checkpoint: formatCheckpoint(s.options.Topic, merged), State: cmp.Or(to.State, stored.State)}, nil
}

// agrees reports whether both have the same offset for a partition, or neither has one.
func (o offsets) agrees(other offsets, partition int32) bool {
	ours, weHave := o[partition]
	theirs, theyHave := other[partition]
	return ours == theirs && weHave == theyHave
}

func everyPartition(int32) bool { return true }

// claim says which partitions to read. They stay ours until release is called.
func (s *Source) claim() (isOurs func(partition int32) bool, release func()) {
	if s.member == nil {
		return everyPartition, func() {}
	}
	owned, release := s.member.hold()
	return func(partition int32) bool { return owned[partition] }, release
}
