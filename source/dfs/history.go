package dfs

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/storage"
)

// mostRemembered bounds the state, which every commit repeats.
const mostRemembered = 5000

// history is the files that have been read: all up to a time, and some since. Times are in milliseconds.
type history struct {
	newest, floor int64
	// below is how many files were at or under the floor, or -1 if that is not known.
	below int
	since map[stamp]bool
}

// stamp is a version of a file.
type stamp struct {
	modified int64
	name     uint32
}

func stampOf(f storage.Entry) stamp {
	return stamp{f.Modified.UnixMilli(), uint32(xxh3.HashString(f.Key))}
}

// storedHistory is Position.State. Each time in Files is the distance from the one before, and is followed by a name's hash.
type storedHistory struct {
	Floor int64   `json:"floor"`
	Below int     `json:"below"`
	Files []int64 `json:"files"`
}

func parseHistory(p source.Position) (h history, err error) {
	h = history{newest: -1, floor: -1, below: -1, since: map[stamp]bool{}}
	if p.Checkpoint == "" {
		return h, nil
	}
	if h.newest, err = strconv.ParseInt(p.Checkpoint, 10, 64); err != nil {
		return h, errs.New(errs.Invalid, "the checkpoint %q is not a modification time in milliseconds: if the table had another source, give --ignore-checkpoint", p.Checkpoint)
	}
	if h.floor = h.newest; p.State == "" {
		return h, nil
	}
	var stored storedHistory
	if err := json.Unmarshal([]byte(p.State), &stored); err != nil || len(stored.Files)%2 != 0 {
		return h, errs.New(errs.Invalid, "the checkpoint's state is not that of a file source: give --checkpoint or --ignore-checkpoint")
	}
	h.floor, h.below = stored.Floor, stored.Below
	modified := h.floor
	for pair := range slices.Chunk(stored.Files, 2) {
		modified += pair[0]
		h.since[stamp{modified, uint32(pair[1])}] = true
	}
	return h, nil
}

func countUpTo(files []storage.Entry, time int64) (n int) {
	for _, f := range files {
		if f.Modified.UnixMilli() <= time {
			n++
		}
	}
	return n
}

// choose returns the next files, and how many more than before are too old to tell from those that were read.
// It takes at least one, and never splits a time, since HoodieStreamer would not come back for the rest.
func (h history) choose(files []storage.Entry, limit int64) (due []storage.Entry, late int, waiting int64) {
	if h.below >= 0 {
		late = countUpTo(files, h.floor) - h.below
	}
	due = slices.DeleteFunc(slices.Clone(files), func(f storage.Entry) bool { return f.Modified.UnixMilli() <= h.floor || h.since[stampOf(f)] })
	slices.SortFunc(due, func(a, b storage.Entry) int {
		return cmp.Or(cmp.Compare(a.Modified.UnixMilli(), b.Modified.UnixMilli()), cmp.Compare(a.Key, b.Key))
	})
	for _, f := range due {
		waiting += f.Size
	}
	room := cmp.Or(limit, math.MaxInt64)
	for i, f := range due {
		if room -= f.Size; room < 0 && i > 0 && f.Modified.UnixMilli() != due[i-1].Modified.UnixMilli() {
			return due[:i], late, waiting
		}
	}
	return due, late, waiting
}

// after returns the position once some of the listed files have been read.
func (h history) after(read, listed []storage.Entry) source.Position {
	stamps := slices.Collect(maps.Keys(h.since))
	for _, f := range read {
		stamps = append(stamps, stampOf(f))
	}
	slices.SortFunc(stamps, func(a, b stamp) int { return cmp.Or(cmp.Compare(a.modified, b.modified), cmp.Compare(a.name, b.name)) })
	stored := storedHistory{Floor: h.floor}
	if extra := len(stamps) - mostRemembered; extra > 0 {
		// Late files that this round had no room for must stay above it.
		stored.Floor = min(stamps[extra-1].modified, read[len(read)-1].Modified.UnixMilli())
	}
	stored.Below = countUpTo(listed, stored.Floor)
	last := stored.Floor
	for _, s := range stamps {
		if s.modified > stored.Floor {
			stored.Files, last = append(stored.Files, s.modified-last, int64(s.name)), s.modified
		}
	}
	state, _ := json.Marshal(stored) // it has only numbers
	return source.Position{Checkpoint: strconv.FormatInt(max(h.newest, last), 10), State: string(state)}
}
