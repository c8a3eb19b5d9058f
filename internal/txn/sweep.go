package txn

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/lock"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
)

// Sweep deletes the files of writers that went on after they had been rolled back,
// and what a writer left that died just after it committed. Archival must not pass
// such files, nor the time returned: that of the oldest writer that may only have stalled.
func (l *Locked) Sweep(ctx context.Context) (oldestStalled string, _ error) {
	marked, err := l.timesIn(ctx, markersRoot)
	if err != nil {
		return "", err
	}
	beating, err := l.timesIn(ctx, path.Dir(heartbeatKey("0")))
	if err != nil {
		return "", err
	}
	stalled, err := lock.Overtaken(ctx, l.Loc, l.Now().Add(-longestStall(l.Table)))
	if err != nil {
		return "", err
	}
	// Java requests an instant without the lock, but before it leaves a marker.
	if err := l.Reload(ctx); err != nil {
		return "", err
	}
	for _, time := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(marked, beating)))) {
		if waits, err := l.sweep(ctx, time, slices.Contains(marked, time)); err != nil {
			return "", err
		} else if waits {
			stalled = append(stalled, time)
		}
	}
	if len(stalled) == 0 {
		return "", nil
	}
	oldest := slices.Min(stalled)
	return oldest[:len(oldest)-len(strings.TrimLeft(oldest, digits))], nil
}

const digits = "0123456789"

// timesIn returns the instant times that name what is in a folder.
func (l *Locked) timesIn(ctx context.Context, dir string) (times []string, _ error) {
	entries, err := l.Loc.List(ctx, dir, storage.ListOptions{Descend: always, KeysOnly: true})
	for _, entry := range entries {
		if time, _, _ := strings.Cut(strings.TrimPrefix(entry.Key, dir+"/"), "/"); strings.Trim(time, digits) == "" {
			times = append(times, time)
		}
	}
	return times, err
}

func (l *Locked) sweep(ctx context.Context, time string, marked bool) (stalled bool, _ error) {
	if instant, active := l.Timeline.Write(time); active && !instant.IsCompleted() {
		return false, nil
	} else if active && marked {
		if err := l.deleteStrays(ctx, instant); err != nil {
			return false, err
		}
	}
	// Only a time that the active timeline spans, yet lacks, is sure not to be committed.
	if l.Timeline.IsCommitted(time) {
		return false, forget(ctx, l.Table, time)
	}
	// Java's heartbeat starts before its instant is requested.
	if last, err := pulseOf(ctx, l.Table, time); ignoreMissing(err) != nil || err == nil && !marked && last.isJavas && last.age <= l.WriterTimeout {
		return false, err
	}
	if _, err := l.undoFiles(ctx, timeline.Instant{Time: time}, time); err != nil {
		return false, err
	}
	return forgetUnlessStalled(ctx, l.Table, time)
}
