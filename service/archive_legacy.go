package service

import (
	"context"
	"fmt"
	"path"
	"reflect"

	"github.com/hudi-go/hudi/internal/avrometa"
	"github.com/hudi-go/hudi/internal/logfile"
	"github.com/hudi-go/hudi/internal/txn"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
)

// legacyEntry is an archived instant of table version 6.
type legacyEntry struct {
	_        struct{}                   `avro:"HoodieArchivedMetaEntry"`
	Commit   *legacyCommit              `json:"hoodieCommitMetadata"`
	Clean    *timeline.CleanMetadata    `json:"hoodieCleanMetadata"`
	Rollback *timeline.RollbackMetadata `json:"hoodieRollbackMetadata"`
	Time     string                     `json:"commitTime"`
	Action   timeline.Action            `json:"actionType"`
	Version  int32                      `json:"version" avro:"default=1"`
	State    string                     `json:"actionState"`
	Replace  *timeline.CommitMetadata   `json:"hoodieReplaceCommitMetadata"`
	Changed  string                     `json:"stateTransitionTime"`
}

type legacyCommit struct {
	_         struct{}                        `avro:"HoodieCommitMetadata"`
	Files     map[string][]timeline.WriteStat `json:"partitionToWriteStats"`
	Extra     map[string]string               `json:"extraMetadata"`
	Operation timeline.Operation              `json:"operationType"`
}

func legacyEntryOf(ctx context.Context, t *timeline.Timeline, instant timeline.Instant) (e legacyEntry, err error) {
	e = legacyEntry{Time: instant.Time, Action: instant.Action.Final(), Version: 1, State: "COMPLETED", Changed: instant.Completed}
	switch e.Action {
	case timeline.Clean:
		e.Clean, err = timeline.Read[timeline.CleanMetadata](ctx, t, instant)
	case timeline.Rollback:
		e.Rollback, err = timeline.Read[timeline.RollbackMetadata](ctx, t, instant)
	case timeline.ReplaceCommit:
		e.Replace, err = t.Metadata(ctx, instant)
	default:
		var metadata *timeline.CommitMetadata
		if metadata, err = t.Metadata(ctx, instant); err == nil {
			e.Commit = &legacyCommit{Files: metadata.Files, Extra: metadata.Extra, Operation: metadata.Operation}
		}
	}
	return e, err
}

// recordInLegacyHistory adds a log file of entries. Java takes an instant that is there twice as one.
func recordInLegacyHistory(ctx context.Context, s *txn.Locked, t *timeline.Timeline, instants []timeline.Instant) error {
	const name = ".commits_.archive.%d_1-0-1"
	records := make([][]byte, len(instants))
	for i, instant := range instants {
		entry, err := legacyEntryOf(ctx, t, instant)
		if err != nil {
			return err
		}
		if records[i], err = avrometa.Datum(&entry); err != nil {
			return err
		}
	}
	dir, last := t.Layout().HistoryDir, 0
	files, err := s.Loc.List(ctx, dir, storage.ListOptions{KeysOnly: true})
	if err != nil {
		return err
	}
	for _, file := range files {
		var number int
		_, _ = fmt.Sscanf(path.Base(file.Key), name, &number) // a mismatch after the number does not matter
		last = max(last, number)
	}
	block := logfile.DatumBlock(avrometa.Schema(reflect.TypeFor[legacyEntry]()), records)
	return s.Loc.Put(ctx, path.Join(dir, fmt.Sprintf(name, last+1)), block.Append(nil), storage.PutOptions{IfAbsent: true})
}
