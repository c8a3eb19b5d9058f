package timeline

import (
	"strings"
	"time"

	"github.com/hudi-go/hudi/internal/errs"
)

// Action is the kind of change that an instant makes.
type Action string

// The actions. A compaction completes as a commit, a log compaction as a
// deltacommit and a clustering as a replacecommit; an Instant keeps the
// action that was requested.
const (
	Commit        Action = "commit"
	DeltaCommit   Action = "deltacommit"
	ReplaceCommit Action = "replacecommit"
	Compaction    Action = "compaction"
	LogCompaction Action = "logcompaction"
	Clustering    Action = "clustering"
	Clean         Action = "clean"
	Rollback      Action = "rollback"
	Savepoint     Action = "savepoint"
	Restore       Action = "restore"
	Indexing      Action = "indexing"
)

var completesAs = map[Action]Action{
	Commit: Commit, DeltaCommit: DeltaCommit, ReplaceCommit: ReplaceCommit,
	Compaction: Commit, LogCompaction: DeltaCommit, Clustering: ReplaceCommit,
	Clean: Clean, Rollback: Rollback, Savepoint: Savepoint, Restore: Restore, Indexing: Indexing,
}

// Final returns the action that a's completed file is named for.
func (a Action) Final() Action { return completesAs[a] }

// WritesData reports whether the action adds data files.
func (a Action) WritesData() bool {
	final := a.Final()
	return final == Commit || final == DeltaCommit || final == ReplaceCommit
}

// State is how far an instant has got.
type State string

// The states, in order. Only a completed instant changes what readers see.
const (
	Requested State = "requested"
	Inflight  State = "inflight"
	Completed State = "completed"
)

var stateRank = map[State]int{Requested: 1, Inflight: 2, Completed: 3}

// Instant is one action on a table.
type Instant struct {
	// Time is when it was requested, as yyyyMMddHHmmssSSS. Such times compare as strings.
	Time string `json:"instant"`
	// Completed is when it completed. Version 6 does not record that, so there it equals Time.
	Completed string `json:"completed,omitempty"`
	Action    Action `json:"action"`
	State     State  `json:"state"`
}

// IsCompleted reports whether the instant has completed.
func (i Instant) IsCompleted() bool { return i.State == Completed }

// In returns the instant in an earlier state.
func (i Instant) In(state State) Instant {
	i.State = state
	return i
}

// FileName returns the name of the file that records the instant's state.
func (i Instant) FileName() string {
	switch {
	case i.State == Inflight && i.Action == Commit:
		return i.Time + ".inflight"
	case i.State != Completed:
		return i.Time + "." + string(i.Action) + "." + string(i.State)
	case i.Completed == i.Time:
		return i.Time + "." + string(i.Action.Final())
	}
	return i.Time + "_" + i.Completed + "." + string(i.Action.Final())
}

func parseFileName(name string) (i Instant, ok bool) {
	times, suffix, _ := strings.Cut(name, ".")
	action, state, pending := strings.Cut(suffix, ".")
	if suffix == string(Inflight) {
		action, state, pending = string(Commit), suffix, true
	}
	i.Action, i.State = Action(action), State(state)
	if pending {
		i.Time = times
		return i, isDigits(times) && i.Action.Final() != "" && (i.State == Requested || i.State == Inflight)
	}
	var hasCompletion bool
	if i.Time, i.Completed, hasCompletion = strings.Cut(times, "_"); !hasCompletion {
		i.Completed = i.Time
	}
	i.State = Completed
	return i, isDigits(i.Time) && isDigits(i.Completed) && i.Action != "" && i.Action.Final() == i.Action
}

func isDigits(s string) bool {
	for i := range len(s) {
		if s[i] < '0' || s[i] > '9' {
			return false
		}
	}
	return s != ""
}

const (
	timeLayout = "20060102150405.000"
	timeDigits = len(timeLayout) - 1
)

// FormatTime returns t's wall clock as an instant's time.
func FormatTime(t time.Time) string { return strings.Replace(t.Format(timeLayout), ".", "", 1) }

// ParseTime reads an instant's time as a wall clock in the given zone.
func ParseTime(instant string, zone *time.Location) (time.Time, error) {
	if len(instant) == timeDigits-3 {
		instant += "999"
	}
	if len(instant) >= timeDigits {
		if t, err := time.ParseInLocation(timeLayout, instant[:14]+"."+instant[14:timeDigits], zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errs.New(errs.Invalid, "%q is not an instant such as 20240131150405000", instant)
}
