package view

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/timeline"
)

// Horizon hides the later commits of a timeline. The zero value hides none.
type Horizon struct {
	AsOf  string // the greatest requested time
	Until string // the greatest completion time
}

// Shows reports whether what was written at the given time is committed and within the horizon.
func (v *View) Shows(ctx context.Context, h Horizon, time string) (bool, error) {
	if !v.Timeline.IsCommitted(time) || h.AsOf != "" && time > h.AsOf || h.Until != "" && time > h.Until {
		return false, nil
	}
	if h.Until == "" {
		return true, nil
	}
	return v.Timeline.CompletedBy(ctx, time, h.Until)
}

// Group is a file group with all the slices that it still has.
type Group struct {
	GroupID
	Slices []Slice // oldest first
	// ReplacedAt is the time of the overwrite or clustering that retired the group, if one has.
	ReplacedAt string
}

// Groups returns every file group of a partition, by file id.
func (v *View) Groups(ctx context.Context, partition string) ([]Group, error) {
	files, err := v.groupsOf(ctx, partition)
	if err != nil {
		return nil, err
	}
	var all []Group
	for _, id := range slices.Sorted(maps.Keys(files)) {
		group := Group{GroupID: GroupID{partition, id}, ReplacedAt: v.replaced[GroupID{partition, id}]}
		if group.Slices, err = v.slice(ctx, Horizon{}, group.GroupID, files[id]); err != nil {
			return nil, err
		}
		if len(group.Slices) == 0 {
			continue
		}
		if last := &group.Slices[len(group.Slices)-1]; last.IsRetired() {
			group.ReplacedAt = last.Instant
		}
		all = append(all, group)
	}
	return all, nil
}

// Knows reports whether a file group has any files, or has been replaced.
func (v *View) Knows(ctx context.Context, id GroupID) (bool, error) {
	files, err := v.groupsOf(ctx, id.Partition)
	return len(files[id.FileID]) > 0 || v.replaced[id] != "", err
}

// AllGroups is Groups for every partition.
func (v *View) AllGroups(ctx context.Context) (all []Group, _ error) {
	partitions, err := v.Partitions(ctx)
	for i := 0; i < len(partitions) && err == nil; i++ {
		var groups []Group
		groups, err = v.Groups(ctx, partitions[i])
		all = append(all, groups...)
	}
	return all, err
}

// slice divides a group's files. A pending compaction opens no slice here,
// since its logs are read together with those before it.
func (v *View) slice(ctx context.Context, h Horizon, id GroupID, entries []entry) ([]Slice, error) {
	var all []Slice
	for _, e := range entries {
		if e.parsed.IsLog() {
			continue
		}
		shown, err := v.Shows(ctx, h, e.parsed.Instant)
		switch last := len(all) - 1; {
		case err != nil:
			return nil, err
		case !shown:
		case e.parsed.Extension != ".parquet":
			return nil, errs.New(errs.Unsupported, "the base file %s is not Parquet", id.Key(e.Name))
		case last >= 0 && all[last].Instant == e.parsed.Instant:
			if all[last].Base, err = v.committedOf(ctx, id, e.parsed.Instant, all[last].Base, e.File); err != nil {
				return nil, err
			}
		default:
			all = append(all, Slice{GroupID: id, Instant: e.parsed.Instant, Base: e.File})
		}
	}
	for _, e := range entries {
		if !e.parsed.IsLog() {
			continue
		}
		place, shown, err := v.placeOf(ctx, h, e.parsed, all)
		if err != nil {
			return nil, err
		}
		at := sort.Search(len(all), func(i int) bool { return all[i].Instant > place }) - 1
		isCDC := e.parsed.Extension != ""
		switch {
		case !shown, at < 0 && isCDC:
		case at < 0:
			all = slices.Insert(all, 0, Slice{GroupID: id, Instant: e.parsed.Instant, Logs: []File{e.File}})
		case isCDC:
			all[at].CDC = append(all[at].CDC, e.File)
		default:
			all[at].Logs = append(all[at].Logs, e.File)
		}
	}
	return all, nil
}

// placeOf returns the time that decides which slice a log belongs to.
func (v *View) placeOf(ctx context.Context, h Horizon, log Name, bases []Slice) (place string, shown bool, err error) {
	// A version 6 log is named for its slice, and each block in it for its own commit.
	if write, _ := v.Timeline.Write(log.Instant); v.Timeline.Layout().Legacy && write.Action == timeline.Compaction {
		return log.Instant, true, nil
	}
	shown, err = v.Shows(ctx, h, log.Instant)
	if err != nil || !shown || v.Timeline.Layout().Legacy || log.Extension != "" || len(bases) == 0 || bases[len(bases)-1].Instant <= log.Instant {
		return log.Instant, shown, err
	}
	// A log that was begun before a compaction but completed after it belongs to the new slice.
	if place, err = v.Timeline.CompletionOf(ctx, log.Instant); place == "" {
		place = bases[len(bases)-1].Instant // as Hudi takes one that the history has lost
	}
	return place, true, err
}

// committedOf chooses between two base files of one instant, which a retried Spark task can leave.
func (v *View) committedOf(ctx context.Context, id GroupID, time string, first, second File) (File, error) {
	instant, active := v.Timeline.Write(time)
	if !active {
		return second, nil
	}
	metadata, err := v.Timeline.Metadata(ctx, instant)
	if err == nil && slices.ContainsFunc(metadata.Files[id.Partition], func(s timeline.WriteStat) bool { return s.Path == id.Key(first.Name) }) {
		return first, nil
	}
	return second, err
}

// Slices returns the newest slice of each live file group in the partitions, in order.
func (v *View) Slices(ctx context.Context, h Horizon, partitions ...string) ([]Slice, error) {
	return v.slicesWith(ctx, Query{Horizon: h}, partitions, nil)
}

// AllSlices is Slices for every partition.
func (v *View) AllSlices(ctx context.Context, h Horizon) ([]Slice, error) {
	partitions, err := v.Partitions(ctx)
	if err != nil {
		return nil, err
	}
	return v.Slices(ctx, h, partitions...)
}

const parallelListings = 16

func (v *View) slicesWith(ctx context.Context, q Query, partitions []string, gone map[string][]File) ([]Slice, error) {
	h := q.Horizon
	found := make([][]Slice, len(partitions))
	err := parallel.Each(ctx, len(partitions), parallelListings, func(ctx context.Context, i int) error {
		files, err := v.groupsOf(ctx, partitions[i])
		if err != nil {
			return err
		}
		if len(gone[partitions[i]]) > 0 {
			files = files.with(gone[partitions[i]], v.keeps)
		}
		ids := slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(id string) bool { return q.KeepGroup != nil && !q.KeepGroup(GroupID{partitions[i], id}) })
		slices.Sort(ids)
		for _, fileID := range ids {
			id := GroupID{partitions[i], fileID}
			if by, ok := v.replaced[id]; ok {
				if hidden, err := v.Shows(ctx, h, by); err != nil {
					return err
				} else if hidden {
					continue
				}
			}
			all, err := v.slice(ctx, h, id, files[fileID])
			if err != nil {
				return err
			}
			if len(all) > 0 && !all[len(all)-1].IsRetired() {
				found[i] = append(found[i], all[len(all)-1])
			}
		}
		return nil
	})
	return slices.Concat(found...), err
}

// Recorded returns what the active timeline's commits say that they wrote to a log file.
func (v *View) Recorded(ctx context.Context, id GroupID, log string) (stats []timeline.WriteStat, err error) {
	name, _ := ParseName(log)
	for _, instant := range v.Timeline.Instants() {
		// In version 6, any later commit may have appended to it.
		if !instant.IsCompleted() || instant.Action.Final() != timeline.DeltaCommit ||
			instant.Time < name.Instant || instant.Time > name.Instant && !v.Timeline.Layout().Legacy {
			continue
		}
		metadata, err := v.Timeline.Metadata(ctx, instant)
		if err != nil && !errors.Is(err, errs.NotFound) {
			return nil, err
		}
		for i := 0; err == nil && i < len(metadata.Files[id.Partition]); i++ {
			if stat := &metadata.Files[id.Partition][i]; stat.FileID == id.FileID && strings.HasSuffix(stat.Path, log) {
				stats = append(stats, *stat)
			}
		}
	}
	return stats, nil
}
