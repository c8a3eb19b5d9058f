package timeline

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/hudi-go/hudi/internal/errs"
)

// Checkpoint is how far a named source has been written to the table. It is committed with the rows.
type Checkpoint struct {
	Name string `json:"-"`
	// Sequence counts the commits under the name, and is 0 before the first.
	Sequence int64 `json:"sequence"`
	// Position is the source's own text. Anyone who can read the table can read it.
	Position string `json:"position"`
	// After is a hash of the position before. A restore lets a sequence number come again.
	After uint64 `json:"after,omitempty"`
}

// Next returns the checkpoint to commit after this one.
func (c Checkpoint) Next(position string) Checkpoint {
	return Checkpoint{c.Name, c.Sequence + 1, position, xxh3.HashString(c.Position)}
}

// Check refuses a checkpoint that cannot be stored.
func (c Checkpoint) Check() error {
	const mostBytes = 1 << 20 // every commit repeats it
	if c.Name == "" || len(c.Name)+len(c.Position) > mostBytes || !utf8.ValidString(c.Name) || !utf8.ValidString(c.Position) {
		return errs.New(errs.Invalid, "a checkpoint needs a name, and it and the position must be UTF-8 text of at most %d bytes", mostBytes)
	}
	return nil
}

// CheckpointsKey is the entry of CommitMetadata.Extra that holds all of the table's checkpoints.
const CheckpointsKey = "hudi-go.checkpoints"

// Checkpoints is what the entry holds. Each commit of ours carries it forward.
type Checkpoints struct {
	Sources map[string]Checkpoint `json:"sources"`
	// Overtook is set if an earlier write was pending. Java can archive that one and keep this, though it completes later.
	Overtook bool `json:"overtook,omitempty"`
}

// Checkpoints returns those of the last commit to complete that has any, in the history if need be.
func (t *Timeline) Checkpoints(ctx context.Context) (found Checkpoints, _ error) {
	var newest Instant
	var javas Checkpoint
	defer func() {
		if ours := found.Sources[StreamerCheckpoint]; javas.Name != "" && strconv.FormatInt(javas.Sequence, 10) > newest.Completed {
			javas.Sequence = max(javas.Sequence, ours.Sequence+1)
			if found.Sources == nil {
				found.Sources = map[string]Checkpoint{}
			}
			found.Sources[StreamerCheckpoint] = javas
		}
	}()
	note := func(commit Instant, metadata *CommitMetadata) error {
		text, has := metadata.Extra[CheckpointsKey]
		// A service of Java's can repeat the keys of a commit that is long past.
		if c, streamed := javaProgress(commit, metadata.Extra); streamed && !has && !metadata.Operation.IsService() && c.Sequence > javas.Sequence {
			javas = c
		}
		if !has || commit.Completed <= newest.Completed {
			return nil
		}
		found, newest = Checkpoints{}, commit
		if err := json.Unmarshal([]byte(text), &found); err != nil {
			return errs.CorruptFile(t.Key(commit), err)
		}
		return nil
	}
	commits := t.Commits()
	slices.SortFunc(commits, func(a, b Instant) int { return cmp.Compare(b.Completed, a.Completed) })
	for i := 0; i < len(commits) && newest.Time == ""; i++ {
		metadata, err := t.Metadata(ctx, commits[i])
		if err == nil {
			err = note(commits[i], metadata)
		}
		if err != nil {
			return found, err
		}
	}
	if newest.Time >= t.start && newest.Time != "" && (!found.Overtook || t.layout.Legacy) {
		return found, nil
	}
	err := t.EachArchived(ctx, newest.Completed, "", note)
	return found, err
}

// CheckpointsIn returns, by name, those that one commit recorded. A commit of Java's has at most the streamer's.
func (t *Timeline) CheckpointsIn(commit Instant, metadata *CommitMetadata) (map[string]Checkpoint, error) {
	var found Checkpoints
	if text, ours := metadata.Extra[CheckpointsKey]; ours {
		if err := json.Unmarshal([]byte(text), &found); err != nil {
			return nil, errs.CorruptFile(t.Key(commit), err)
		}
	} else if c, streamed := javaProgress(commit, metadata.Extra); streamed {
		found.Sources = map[string]Checkpoint{StreamerCheckpoint: c}
	}
	return found.Sources, nil
}
