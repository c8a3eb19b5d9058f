package timeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/lsm"
)

// historyCache keeps what has been read of the archive, which only grows.
type historyCache struct {
	sync.Mutex
	manifest    *lsm.History
	readFor     [2]string         // the extent of the timeline that the manifest was read for
	completions map[string]string // by requested time
}

func (c *historyCache) forget() {
	c.Lock()
	defer c.Unlock()
	c.manifest = nil
}

const maxCachedCompletions = 200_000

// withHistory runs read on a manifest that holds all that this timeline lacks.
func (t *Timeline) withHistory(ctx context.Context, read func(*lsm.History) error) (err error) {
	cache := t.history
	cache.Lock()
	defer cache.Unlock()
	// A file can be merged away between reading the manifest and reading it.
	for range 3 {
		if cache.manifest == nil || cache.readFor != t.extent {
			if cache.manifest, err = lsm.Load(ctx, t.loc, t.layout.HistoryDir); err == nil {
				cache.readFor = t.extent
			}
		}
		if err == nil {
			err = read(cache.manifest)
		}
		if !errors.Is(err, errs.NotFound) {
			return err
		}
		cache.manifest = nil
	}
	return errs.CorruptFile(t.layout.HistoryDir, err)
}

func instantOf(entry lsm.Entry) Instant {
	text := func(s *string) string { return *cmp.Or(s, new(string)) }
	return Instant{text(entry.Time), cmp.Or(text(entry.Completed), text(entry.Time)), Action(text(entry.Action)), Completed}
}

// History returns the archived instants that completed after the given time, by
// requested time. Their Action is the completed one.
func (t *Timeline) History(ctx context.Context, completedAfter string) (instants []Instant, err error) {
	if t.layout.Legacy {
		instants, err = t.legacyHistory(ctx)
	} else {
		err = t.withHistory(ctx, func(history *lsm.History) error {
			if last, err := history.LastCompleted(ctx); err != nil || last <= completedAfter {
				return err
			}
			instants = nil
			for _, file := range history.Files {
				for entry, err := range history.Read(ctx, file, completedAfter, false) {
					if err != nil {
						return err
					}
					instants = append(instants, instantOf(entry))
				}
			}
			return nil
		})
	}
	return latestStates(slices.DeleteFunc(instants, func(i Instant) bool {
		_, active := t.Find(i.Time, i.Action)
		return active || i.Completed <= completedAfter || i.Time >= t.start
	})), err
}

// filesHolding returns the history files whose span covers a requested time.
func filesHolding(history *lsm.History, time string) []lsm.File {
	return slices.DeleteFunc(slices.Clone(history.Files), func(f lsm.File) bool {
		first, last, _ := f.Span()
		return time < first || last < time
	})
}

// CompletionOf returns when the write with the given requested time completed,
// looking in the history if it must. It returns "" if that is not recorded.
func (t *Timeline) CompletionOf(ctx context.Context, time string) (completed string, err error) {
	if !t.IsArchived(time) {
		return t.writes[time].Completed, nil
	}
	if t.layout.Legacy {
		return time, nil
	}
	cache := t.history
	err = t.withHistory(ctx, func(history *lsm.History) error {
		var known bool
		if completed, known = cache.completions[time]; known {
			return nil
		}
		if cache.completions == nil || len(cache.completions) > maxCachedCompletions {
			cache.completions = map[string]string{}
		}
		for _, file := range filesHolding(history, time) {
			for entry, err := range history.Read(ctx, file, "", false) {
				if err != nil {
					return err
				}
				if instant := instantOf(entry); instant.Action.WritesData() {
					cache.completions[instant.Time] = instant.Completed
				}
			}
		}
		completed = cache.completions[time]
		cache.completions[time] = completed
		return nil
	})
	return completed, err
}

// CompletedBy reports whether the committed write with the given requested time had completed by another time.
func (t *Timeline) CompletedBy(ctx context.Context, time, by string) (all bool, err error) {
	if t.IsArchived(time) && !t.layout.Legacy {
		err = t.withHistory(ctx, func(history *lsm.History) error {
			last, err := history.LastCompleted(ctx)
			all = last <= by
			return err
		})
	}
	if err != nil || all {
		return all, err
	}
	completed, err := t.CompletionOf(ctx, time)
	return completed <= by, err
}

func (t *Timeline) archivedMetadata(ctx context.Context, instant Instant) (metadata *CommitMetadata, err error) {
	wanted := func(i Instant) bool { return i.Time == instant.Time && i.Action.WritesData() }
	err = t.eachRecorded(ctx, instant.Completed[:len(instant.Completed)-1], instant.Completed, wanted, func(_ Instant, found *CommitMetadata) error {
		metadata = found
		return nil
	})
	if err == nil && metadata == nil {
		err = errs.New(errs.NotFound, "the history has no commit %s", instant.Time)
	}
	return metadata, err
}
