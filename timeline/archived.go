package timeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/logfile"
	"github.com/hudi-go/hudi/internal/lsm"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/storage"
)

// EachArchived calls visit with each archived write that completed after one time and by another, if that is given, in any order and perhaps twice.
func (t *Timeline) EachArchived(ctx context.Context, completedAfter, completedBy string, visit func(Instant, *CommitMetadata) error) error {
	wanted := func(i Instant) bool {
		return i.Action.WritesData() && i.Completed > completedAfter && i.Completed <= cmp.Or(completedBy, i.Completed) && t.IsArchived(i.Time)
	}
	return t.eachRecorded(ctx, completedAfter, completedBy, wanted, visit)
}

func (t *Timeline) eachRecorded(ctx context.Context, completedAfter, completedBy string, wanted func(Instant) bool, visit func(Instant, *CommitMetadata) error) error {
	if t.layout.Legacy {
		return t.eachLegacyEntry(ctx, []string{"hoodieCommitMetadata", "hoodieReplaceCommitMetadata"}, func(instant Instant, contents []any) error {
			if !wanted(instant) {
				return nil
			}
			// The records have the field names of the commit's own JSON.
			metadata := new(CommitMetadata)
			for _, content := range contents {
				if text, err := json.Marshal(content); err != nil || json.Unmarshal(text, metadata) != nil {
					return errs.New(errs.Corrupt, "the entry for %s in %s is corrupt", instant.Time, t.layout.HistoryDir)
				}
			}
			return visit(instant, metadata)
		})
	}
	return t.withHistory(ctx, func(history *lsm.History) error {
		for _, file := range history.Files {
			if first, _, _ := file.Span(); completedBy != "" && first > completedBy {
				continue
			}
			for entry, err := range history.Read(ctx, file, completedAfter, true) {
				if err != nil {
					return err
				}
				if !wanted(instantOf(entry)) {
					continue
				}
				metadata, err := decode[CommitMetadata](entry.Metadata)
				if err != nil {
					return errs.CorruptFile(file.Name, err)
				}
				if err := visit(instantOf(entry), metadata); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// legacyHistory reads the instants in version 6's archive.
func (t *Timeline) legacyHistory(ctx context.Context) (instants []Instant, _ error) {
	err := t.eachLegacyEntry(ctx, nil, func(instant Instant, _ []any) error {
		instants = append(instants, instant)
		return nil
	})
	return instants, err
}

// eachLegacyEntry reads log files of Avro records, one for each state of an instant. It visits the completed ones, with some more of their fields.
func (t *Timeline) eachLegacyEntry(ctx context.Context, fields []string, visit func(Instant, []any) error) error {
	files, err := t.loc.List(ctx, t.layout.HistoryDir, storage.ListOptions{KeysOnly: true})
	if err != nil {
		return err
	}
	for _, file := range files {
		if !strings.HasPrefix(path.Base(file.Key), ".commits_.archive.") {
			continue
		}
		content, err := t.loc.Read(ctx, file.Key)
		if err != nil {
			return err
		}
		for _, block := range logfile.Split(content) {
			if block.Type != logfile.AvroData {
				continue
			}
			if err := eachEntryIn(&block, file.Key, fields, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

func eachEntryIn(block *logfile.Block, name string, fields []string, visit func(Instant, []any) error) error {
	data, err := block.Data(name)
	if err != nil {
		return err
	}
	var columns []int
	for _, field := range []string{"commitTime", "actionType", "actionState"} {
		path, t := data.Row.Find(field)
		if t == nil || t.Kind != schema.String {
			return errs.CorruptFile(name, errors.New("its records have no "+field))
		}
		columns = append(columns, path[0])
	}
	for _, field := range fields {
		if at := data.Row.FieldIndex(field); at >= 0 {
			columns = append(columns, at)
		}
	}
	entries, err := data.Decode(columns)
	for i := 0; err == nil && i < entries.Len; i++ {
		if time := string(entries.Cols[0].At(i)); string(entries.Cols[2].At(i)) == "COMPLETED" {
			var values []any
			for _, v := range entries.Cols[3:] {
				values = append(values, rows.Value(v, i))
			}
			err = visit(Instant{time, time, Action(entries.Cols[1].At(i)), Completed}, values)
		}
	}
	return err
}
