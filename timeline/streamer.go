package timeline

import (
	"cmp"
	"encoding/json"
	"strconv"
)

// StreamerCheckpoint is the name of the checkpoint that is shared with HoodieStreamer. Its position is a [Progress].
const StreamerCheckpoint = "hoodie.streamer"

// Progress is a streamer's checkpoint. All but State is repeated under Java's own keys, and a later commit of Java's replaces it.
type Progress struct {
	Checkpoint string `json:"checkpoint"`
	State      string `json:"state,omitempty"`
	// Reset and Ignore are the values of --checkpoint and --ignore-checkpoint that were in force.
	Reset  string `json:"reset,omitempty"`
	Ignore string `json:"ignore,omitempty"`
}

const (
	checkpointV1, resetV1 = "deltastreamer.checkpoint.key", "deltastreamer.checkpoint.reset_key"
	checkpointV2, resetV2 = "streamer.checkpoint.key.v2", "streamer.checkpoint.reset.key.v2"
	ignoreKey             = "deltastreamer.checkpoint.ignore_key"
)

// ProgressOf returns the zero value for a checkpoint that was never committed.
func ProgressOf(c Checkpoint) (p Progress, _ error) {
	return p, json.Unmarshal([]byte(cmp.Or(c.Position, "{}")), &p)
}

func (p Progress) String() string {
	text, _ := json.Marshal(p) // it has only strings
	return string(text)
}

// Record adds Java's keys to a commit's extra metadata.
func (p Progress) Record(extra map[string]string, layout Layout) {
	entries := map[string]string{checkpointV2: p.Checkpoint, resetV2: p.Reset, ignoreKey: p.Ignore}
	if layout.Legacy {
		entries = map[string]string{checkpointV1: p.Checkpoint, resetV1: p.Reset, ignoreKey: p.Ignore}
	}
	for key, value := range entries {
		if value != "" {
			extra[key] = value
		}
	}
}

// javaProgress returns a commit's streamer checkpoint, numbered after any of ours before it, if it has Java's keys.
func javaProgress(commit Instant, extra map[string]string) (Checkpoint, bool) {
	p := Progress{Checkpoint: cmp.Or(extra[checkpointV2], extra[checkpointV1]), Reset: cmp.Or(extra[resetV2], extra[resetV1]), Ignore: extra[ignoreKey]}
	sequence, _ := strconv.ParseInt(commit.Completed, 10, 64)
	return Checkpoint{Name: StreamerCheckpoint, Sequence: sequence, Position: p.String()}, p != Progress{}
}
