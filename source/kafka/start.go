package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/source"
)

// start returns the offsets to read next. A partition that it leaves out is read from its first message.
func (s *Source) start(ctx context.Context, r source.Request, b bounds) (next offsets, note string, err error) {
	text, kind := strings.TrimSpace(r.From.Checkpoint), s.options.CheckpointType
	if text == "" {
		return s.reset(ctx, b)
	}
	if !r.Given && !strings.Contains(text, ",") {
		return nil, "", permanent{errs.New(errs.Invalid,
			"the table's checkpoint %q is not of the form %s,0:4,1:9: if the table had another source, give --ignore-checkpoint", text, s.options.Topic)}
	}
	if kind == typeString || strings.Contains(text, ",") {
		if next, err = parseCheckpoint(text, s.options.Topic); err != nil {
			return nil, "", permanent{err}
		}
		return next, "", nil
	}
	n, err := parseNumber(text, kind)
	switch {
	case err != nil:
		return nil, "", permanent{err}
	case kind == typeTimestamp:
		next, err = s.cluster.list(ctx, b.topic, n, s.cluster.committed)
		for partition, offset := range next {
			if offset < 0 {
				next[partition] = b.end[partition]
			}
		}
		return next, "", err
	case len(b.leaders) > 1:
		return nil, "", permanent{errs.New(errs.Invalid, "a checkpoint of type %s cannot serve %d partitions", kind, len(b.leaders))}
	default:
		return offsets{0: n}, "", nil
	}
}

// reset follows auto.offset.reset.
func (s *Source) reset(ctx context.Context, b bounds) (next offsets, note string, err error) {
	const skipping = ", so older messages are skipped (earliest would read them)"
	note = fmt.Sprintf("there is no checkpoint and %s is %s", keyReset, s.cluster.reset)
	switch s.cluster.reset {
	case resetEarliest:
		return nil, note, nil
	case resetGroup:
		if next, err = s.cluster.groupOffsets(ctx); err != nil || len(next) >= len(b.leaders) {
			return next, note, err
		}
		note += ", but the group lacks some partition's offset"
	}
	return maps.Clone(b.end), note + skipping, nil
}

// skipLost removes from next the offsets that the topic cannot serve, and describes each.
func (s *Source) skipLost(ctx context.Context, next offsets, id string, b bounds, isOurs func(partition int32) bool) (gaps []string, err error) {
	if isRecreated(id, b.id) {
		clear(next)
		return []string{fmt.Sprintf("it was deleted and created again (its id was %s and is %s), so the checkpoint's offsets mean nothing", id, b.id)}, nil
	}
	var written offsets
	for _, partition := range slices.Sorted(maps.Keys(next)) {
		offset := next[partition]
		first, exists := b.first[partition]
		if exists && !isOurs(partition) {
			continue
		}
		if exists && offset > b.end[partition] && written == nil {
			// A reader of uncommitted messages may have left the checkpoint inside an open transaction.
			if written, err = s.cluster.list(ctx, b.topic, atEnd, false); err != nil {
				return nil, err
			}
		}
		switch {
		case !exists && id != "" && id == b.id:
			// A topic never shrinks, so the broker that answered is behind.
			return nil, fmt.Errorf("partition %d is not in the broker's metadata", partition)
		case !exists:
			gaps = append(gaps, fmt.Sprintf("the checkpoint has partition %d, which does not exist", partition))
		case offset < first:
			gaps = append(gaps, expired(partition, offset, first))
		case offset > b.end[partition] && offset > written[partition]:
			gaps = append(gaps, fmt.Sprintf("partition %d ends at offset %d, before the checkpoint's %d, so it was truncated or created again",
				partition, written[partition], offset))
		default:
			continue
		}
		delete(next, partition)
	}
	return gaps, nil
}

// isRecreated compares two ids of a topic, either of which may be unknown.
func isRecreated(id, other string) bool { return id != "" && other != "" && id != other }

func expired(partition int32, from, to int64) string {
	return fmt.Sprintf("partition %d offsets %d-%d were deleted before they were read", partition, from, to-1)
}
