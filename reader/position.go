package reader

import (
	"slices"
	"strings"
	"time"

	"github.com/hudi-go/hudi/timeline"
)

// position is how far a follower has come: past the writes that completed up to a time, except some.
// Those are the ones that a range kept out, or that a later commit overtook in version 6, which has no completion times.
type position struct {
	time   string
	except []string // requested times
}

func parsePosition(text string) (p position, err error) {
	times := strings.Split(text, ",")
	for i := 0; i < len(times) && err == nil; i++ {
		if i == 0 || len(times[i]) != len("20240131150405") { // as old instants are, whose names it must match
			times[i], err = instantTime(times[i])
		}
	}
	return position{times[0], times[1:]}, err
}

func (p position) String() string { return strings.Join(append([]string{p.time}, p.except...), ",") }

func (p position) isPast(write timeline.Instant) bool {
	return write.Completed <= p.time && !slices.Contains(p.except, write.Time)
}

// oldest returns a time up to which the position is past every write.
func (p position) oldest() string {
	if len(p.except) == 0 {
		return p.time
	}
	return justBefore(slices.Min(p.except))
}

// positionAt returns the position at a time, with the given runs of commits, each in order of completion, still to come.
func positionAt(t *timeline.Timeline, time string, toCome ...[]timeline.Instant) position {
	p := position{time: time}
	for _, commits := range toCome {
		for i := 0; i < len(commits) && commits[i].Completed <= time; i++ {
			p.except = append(p.except, commits[i].Time)
		}
	}
	for _, write := range pendingWrites(t) {
		if t.Layout().Legacy && write.Time <= time && write.Action != timeline.Compaction {
			p.except = append(p.except, write.Time)
		}
	}
	return p
}

func pendingWrites(t *timeline.Timeline) []timeline.Instant {
	return t.Select(func(i timeline.Instant) bool { return i.Action.WritesData() && !i.IsCompleted() })
}

// lastCompletion returns "" if nothing has completed.
func lastCompletion(t *timeline.Timeline) (last string) {
	for _, instant := range t.Instants() {
		last = max(last, instant.Completed)
	}
	return last
}

// justBefore returns the instant a millisecond earlier, or "" if there is none.
func justBefore(instant string) string {
	padded, _ := instantTime(instant)
	at, err := timeline.ParseTime(padded, time.UTC)
	if err != nil {
		return ""
	}
	return timeline.FormatTime(at.Add(-time.Millisecond))
}
