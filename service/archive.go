package service

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/lsm"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/txn"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
)

const defaultActiveCommits = 20

// Archive moves old instants from the active timeline to the table's history.
func Archive(ctx context.Context, t *state.Table, opts ...Option) (Result, error) {
	return archive(ctx, t, optionsOf(opts))
}

func archive(ctx context.Context, t *state.Table, o options) (result Result, _ error) {
	s, err := o.ready(ctx, t)
	if err != nil {
		return result, err
	}
	if !o.automatic && !o.dryRun && len(s.Props.Indexes()) > 0 {
		if err := txn.WithLock(ctx, t, maintainMetadata); err != nil {
			return result, err
		}
	}
	if result.Removed, err = planArchival(ctx, s, o, ""); err != nil || len(result.Removed) == 0 || o.dryRun {
		return result, err
	}
	err = txn.WithLock(ctx, t, func(ctx context.Context, l *txn.Locked) error {
		// Whatever is older than the active timeline counts as committed and live.
		stillWriting, err := l.Sweep(ctx)
		if err != nil {
			return err
		}
		if result.Removed, err = planArchival(ctx, l.State, o, stillWriting); err != nil || len(result.Removed) == 0 {
			return err
		}
		if err := retireReplaced(ctx, l.State, result.Removed); err != nil {
			return err
		}
		return moveToHistory(ctx, l, l.Timeline, result.Removed)
	})
	return result, err
}

// moveToHistory archives instants of the table's timeline, or of its metadata table's.
func moveToHistory(ctx context.Context, l *txn.Locked, t *timeline.Timeline, instants []timeline.Instant) error {
	if len(instants) == 0 {
		return nil
	}
	if err := l.Confirm(ctx); err != nil {
		return err
	}
	record := recordInHistory
	if t.Layout().Legacy {
		record = recordInLegacyHistory
	}
	if err := record(ctx, l, t, instants); err != nil {
		return err
	}
	return removeInstants(ctx, l.Loc, t, instants)
}

// activeCommits returns how many commits archival leaves, and how many it lets gather first.
func activeCommits(s *state.State, retention config.Retention) (keep, most int) {
	// The cleaner and the compaction trigger count commits on the active timeline.
	keep = max(cmp.Or(retention.ActiveCommits, defaultActiveCommits), retention.Commits+1, cmp.Or(s.Props.Compaction.Commits, defaultCompactionCommits))
	return keep, keep + keep/2
}

// planArchival keeps the time spanned, if there is one, within the active timeline.
func planArchival(ctx context.Context, s *state.State, o options, spanned string) ([]timeline.Instant, error) {
	t, commits := s.Timeline, s.Timeline.Commits()
	retention, _ := o.retentionOf(s)
	keep, most := activeCommits(s, retention)
	if len(commits) <= keep || o.automatic && len(commits) <= most {
		return nil, nil
	}
	firstKept := len(commits) - keep
	for spanned != "" && firstKept > 0 && commits[firstKept].Time > spanned {
		firstKept--
	}
	// The commit that completed last has the table's schema and position, however long ago it began.
	limit, err := archivalLimit(ctx, s, beforeSlowCommits(commits, commits[firstKept].Time))
	if err != nil {
		return nil, err
	}
	if limit, err = metadataLimit(ctx, s, limit); err != nil {
		return nil, err
	}
	return archivableBefore(t, limit), nil
}

// archivableBefore returns the writes before a time, with the cleans and rollbacks among them.
func archivableBefore(t *timeline.Timeline, limit string) []timeline.Instant {
	lastArchived, lastClean := "", ""
	for _, instant := range t.Instants() {
		if instant.Action.WritesData() && instant.Time < limit {
			lastArchived = instant.Time
		} else if instant.Action == timeline.Clean && instant.IsCompleted() {
			lastClean = instant.Time // which tells how much history remains
		}
	}
	return t.Select(func(i timeline.Instant) bool {
		isUpkeep := i.Action == timeline.Rollback || i.Action == timeline.Clean && i.Time != lastClean
		return i.IsCompleted() && i.Time <= lastArchived && (i.Action.WritesData() || isUpkeep)
	})
}

// archivalLimit lowers a time to that of the first commit that must stay active.
func archivalLimit(ctx context.Context, s *state.State, limit string) (string, error) {
	t := s.Timeline
	if held, ok := oldestPending(t); ok {
		limit = min(limit, held)
	}
	if trigger := s.Props.Compaction; trigger.Elapsed > 0 && trigger.Mode != config.Manual {
		since, _, firstLog, err := uncompacted(ctx, t)
		if err != nil {
			return "", err
		}
		if firstLog != "" {
			limit = min(limit, cmp.Or(since, firstLog))
		}
	}
	for _, instant := range t.Instants() {
		if instant.Action == timeline.Savepoint {
			limit = min(limit, instant.Time)
		}
		// Java allows one file group a bucket, even if the other is empty, and a metadata table would not list the empty file. So these must be cleaned first.
		if instant.Time < limit && instant.Action.Final() == timeline.ReplaceCommit {
			remaining, err := replacedBy(ctx, s, instant)
			if err != nil {
				return "", err
			}
			if slices.ContainsFunc(remaining, func(id view.GroupID) bool { _, ok := id.Bucket(); return ok || s.Props.HasIndex(props.Files) }) {
				limit = instant.Time
			}
		}
	}
	return limit, nil
}

// replacedBy returns the groups that a commit replaced, and that still have rows on storage.
func replacedBy(ctx context.Context, s *state.State, commit timeline.Instant) (ids []view.GroupID, _ error) {
	metadata, err := s.Timeline.Metadata(ctx, commit)
	if err != nil {
		return nil, err
	}
	for partition := range metadata.Replaced {
		groups, err := s.Groups(ctx, partition)
		if err != nil {
			return nil, err
		}
		for _, group := range groups {
			if group.ReplacedAt == commit.Time && !group.Slices[len(group.Slices)-1].IsRetired() {
				ids = append(ids, group.GroupID)
			}
		}
	}
	return ids, nil
}

// retireReplaced gives each replaced group that is still retained an empty newest
// base file. Its rows would otherwise return once the replacecommit is archived,
// and waiting for the cleaner would let the active timeline grow for the whole retention.
func retireReplaced(ctx context.Context, s *state.State, instants []timeline.Instant) error {
	for _, instant := range instants {
		if instant.Action.Final() != timeline.ReplaceCommit {
			continue
		}
		ids, err := replacedBy(ctx, s, instant)
		if err != nil {
			return err
		}
		for _, id := range ids {
			format, err := s.Format()
			if err != nil {
				return err
			}
			name := view.Name{FileID: id.FileID, Token: view.RetiredToken, Instant: instant.Time, Extension: ".parquet"}.String()
			var empty bytes.Buffer
			if _, _, err := format.NewWriter(&empty, name, nil).Close(); err != nil {
				return err
			}
			if err := s.Loc.Put(ctx, id.Key(name), empty.Bytes(), storage.PutOptions{}); err != nil {
				return err
			}
		}
	}
	return nil
}

func recordInHistory(ctx context.Context, s *txn.Locked, t *timeline.Timeline, instants []timeline.Instant) error {
	history, err := lsm.Load(ctx, s.Loc, t.Layout().HistoryDir)
	if err != nil {
		return err
	}
	// An archival that died may have recorded some already.
	instants = slices.Clone(instants)
	for _, file := range history.Files {
		if _, last, _ := file.Span(); len(instants) == 0 || last < instants[0].Time {
			continue
		}
		for entry, err := range history.Read(ctx, file, "", false) {
			if err != nil {
				return err
			}
			instants = slices.DeleteFunc(instants, func(i timeline.Instant) bool { return entry.Time != nil && i.Time == *entry.Time })
		}
	}
	var entries []lsm.Entry
	for _, instant := range instants {
		entry := lsm.Entry{Time: &instant.Time, Completed: &instant.Completed, Action: new(string(instant.Action.Final())), Version: 1}
		if entry.Metadata, err = s.Loc.Read(ctx, t.Key(instant)); err != nil {
			return err
		}
		if instant.Action != timeline.Commit && instant.Action != timeline.DeltaCommit && instant.Action != timeline.Rollback {
			if entry.Plan, err = s.Loc.Read(ctx, t.Key(instant.In(timeline.Requested))); err != nil && !errors.Is(err, errs.NotFound) {
				return err
			}
		}
		entries = append(entries, entry)
	}
	if len(entries) == 0 {
		return history.Announce(ctx)
	}
	return history.Append(ctx, entries, s.Confirm)
}

func removeInstants(ctx context.Context, loc storage.Location, t *timeline.Timeline, instants []timeline.Instant) error {
	var pendingFiles, upkeep []string
	for _, instant := range instants {
		pendingFiles = append(pendingFiles, t.Key(instant.In(timeline.Inflight)), t.Key(instant.In(timeline.Requested)))
	}
	if err := loc.Delete(ctx, pendingFiles...); err != nil {
		return err
	}
	for _, instant := range instants {
		if !instant.Action.WritesData() {
			upkeep = append(upkeep, t.Key(instant))
			continue
		}
		// One at a time, oldest first: a commit that is missing after an earlier one would count as failed.
		if err := loc.Delete(ctx, t.Key(instant)); err != nil {
			return err
		}
	}
	return loc.Delete(ctx, upkeep...)
}
