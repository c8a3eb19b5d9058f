package kafka

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
)

// The values of [Options.CheckpointType].
const (
	typeString       = "string"
	typeTimestamp    = "timestamp"
	typeSingleOffset = "single_offset"
)

// offsets has an offset for some partitions.
type offsets map[int32]int64

func formatCheckpoint(topic string, next offsets) string {
	text := []byte(topic)
	for _, partition := range slices.Sorted(maps.Keys(next)) {
		text = fmt.Appendf(text, ",%d:%d", partition, next[partition])
	}
	return string(text)
}

func parseCheckpoint(text, topic string) (offsets, error) {
	name, list, _ := strings.Cut(text, ",")
	next := offsets{}
	for entry := range strings.SplitSeq(list, ",") {
		left, right, _ := strings.Cut(strings.TrimSpace(entry), ":")
		partition, partitionErr := strconv.ParseUint(left, 10, 31)
		offset, offsetErr := strconv.ParseUint(right, 10, 63)
		if _, twice := next[int32(partition)]; twice || partitionErr != nil || offsetErr != nil {
			return nil, errs.New(errs.Invalid, "the checkpoint %q must have the form %s,0:4,1:9, with the next offset of each partition; "+
				"for a time or a lone offset, set hoodie.streamer.source.kafka.checkpoint.type", text, topic)
		}
		next[int32(partition)] = int64(offset)
	}
	if name = strings.TrimSpace(name); name != topic {
		return nil, errs.New(errs.Invalid, "the checkpoint is of topic %q, not %q: to change topics, give --checkpoint or --ignore-checkpoint", name, topic)
	}
	return next, nil
}

// parseNumber reads a checkpoint of type timestamp or single_offset.
func parseNumber(text, kind string) (int64, error) {
	const digitsOfSeconds = 10
	n, err := strconv.ParseUint(text, 10, 63)
	switch {
	case kind == typeTimestamp && (err != nil || len(text) == digitsOfSeconds):
		return 0, errs.New(errs.Invalid, "the checkpoint %q must be a time in milliseconds since 1970", text)
	case err != nil:
		return 0, errs.New(errs.Invalid, "the checkpoint %q must be an offset", text)
	}
	return int64(n), nil
}
