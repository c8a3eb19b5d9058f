// Package view arranges a table's data files into file groups and slices, as a
// timeline says. Storage is listed once; each later view adds the files of the
// commits since, and drops those that were cleaned.
package view

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/hudi-go/hudi/timeline"
)

// Lister finds the files of a table. They need not be committed.
type Lister interface {
	// Partition returns the files in one partition's folder.
	Partition(ctx context.Context, partition string) ([]File, error)
	// All returns the files of every partition.
	All(ctx context.Context) (map[string][]File, error)
}

// View is the files that one timeline makes visible. It is safe for concurrent use.
type View struct {
	Timeline *timeline.Timeline
	lister   Lister
	replaced map[GroupID]string

	mu         sync.Mutex
	partitions map[string]groups // those listed so far
	complete   bool              // all have been
}

// groups is the files of a partition in read order, by file id. It is not changed once it is shared.
type groups map[string][]entry

// New returns the view of a timeline, keeping what the previous one, if any, has listed.
func New(ctx context.Context, t *timeline.Timeline, lister Lister, previous *View) (*View, error) {
	if previous != nil && previous.Timeline == t {
		return previous, nil
	}
	v := &View{Timeline: t, lister: lister, replaced: map[GroupID]string{}, partitions: map[string]groups{}}
	for _, instant := range t.Commits() {
		if instant.Action.Final() != timeline.ReplaceCommit {
			continue
		}
		metadata, err := t.Metadata(ctx, instant)
		if err != nil {
			return nil, err
		}
		for partition, ids := range metadata.Replaced {
			for _, id := range ids {
				if _, already := v.replaced[GroupID{partition, id}]; !already {
					v.replaced[GroupID{partition, id}] = instant.Time
				}
			}
		}
	}
	if previous == nil {
		return v, nil
	}
	news, known := since(previous.Timeline, t)
	if !known {
		return v, nil
	}
	previous.mu.Lock()
	v.partitions, v.complete = maps.Clone(previous.partitions), previous.complete
	previous.mu.Unlock()
	if len(v.partitions) == 0 && !v.complete {
		return v, nil
	}
	return v, v.apply(ctx, news)
}

// since returns the instants that have completed between two timelines. It
// reports false if they do not tell all that happened to the files.
func since(before, now *timeline.Timeline) (news []timeline.Instant, known bool) {
	if before.Layout() != now.Layout() {
		return nil, false
	}
	commits := before.Commits()
	for _, old := range before.Instants() {
		// Unless the newest commit and all that was pending are still here, something may have come and been archived.
		// In version 6, a write that gave up may also have left its logs in the view.
		mustStay := !old.IsCompleted() && (now.IsArchived(old.Time) || now.Layout().Legacy) || len(commits) > 0 && old == commits[len(commits)-1]
		// Archiving a replacecommit can add files.
		mustStay = mustStay || old.IsCompleted() && old.Action.Final() == timeline.ReplaceCommit
		if _, stays := now.Find(old.Time, old.Action); mustStay && !stays {
			return nil, false
		}
	}
	for _, instant := range now.Instants() {
		if old, _ := before.Find(instant.Time, instant.Action); instant.IsCompleted() && !old.IsCompleted() {
			if instant.Action == timeline.Rollback || instant.Action == timeline.Restore {
				return nil, false
			}
			news = append(news, instant)
		}
	}
	return news, len(commits) > 0 || len(news) <= 1
}

func (v *View) apply(ctx context.Context, news []timeline.Instant) error {
	added, removed := map[string][]File{}, map[string][]File{}
	for _, instant := range news {
		if instant.Action == timeline.Clean {
			if _, err := v.addCleaned(ctx, instant, removed); err != nil {
				return err
			}
		}
		if !instant.Action.WritesData() {
			continue
		}
		metadata, err := v.Timeline.Metadata(ctx, instant)
		if err != nil {
			return err
		}
		if metadata.Files == nil && metadata.Operation == "" { // an empty file, which Hudi takes for a commit
			v.partitions, v.complete = map[string]groups{}, false
			return nil
		}
		for stat := range metadata.Stats() {
			added[stat.Partition] = append(added[stat.Partition], File{path.Base(stat.Path), stat.Size})
			for name, size := range stat.CDCFiles {
				added[stat.Partition] = append(added[stat.Partition], File{path.Base(name), size})
			}
		}
	}
	for partition, files := range added {
		if old, listed := v.partitions[partition]; listed || v.complete {
			v.partitions[partition] = old.with(files, v.keeps)
		}
	}
	for partition, files := range removed {
		if old, listed := v.partitions[partition]; listed {
			v.partitions[partition] = old.without(files)
		}
	}
	return nil
}

// addCleaned adds the files that a clean deletes, by partition, and returns the
// time from which it keeps all history, if it promises one.
func (v *View) addCleaned(ctx context.Context, clean timeline.Instant, files map[string][]File) (retainsFrom string, _ error) {
	add := func(partition, name string) {
		files[partition] = append(files[partition], File{path.Base(name), cleaned})
	}
	if clean.IsCompleted() {
		result, err := timeline.Read[timeline.CleanMetadata](ctx, v.Timeline, clean)
		if err != nil {
			return "", err
		}
		for partition, deleted := range result.Partitions {
			for _, name := range deleted.Planned {
				add(partition, name)
			}
		}
		return result.EarliestRetained, nil
	}
	plan, err := timeline.Read[timeline.CleanerPlan](ctx, v.Timeline, clean.In(timeline.Requested))
	if err != nil {
		return "", err
	}
	for partition, infos := range plan.Files {
		for _, info := range infos {
			add(partition, info.Path)
		}
	}
	return cmp.Or(plan.EarliestRetained, &timeline.ActionInstant{}).Time, nil
}

// cleaned stands for the size of a file that is gone.
const cleaned = -1

// keeps leaves out what is not committed yet. If it ever is, its commit adds it, with its final size.
func (v *View) keeps(name Name) bool {
	return name.IsLog() && v.Timeline.Layout().Legacy || v.Timeline.IsCommitted(name.Instant)
}

func (g groups) with(files []File, keeps func(Name) bool) groups {
	added := groups{}
	for _, file := range files {
		if name, ok := ParseName(file.Name); ok && keeps(name) {
			added[name.FileID] = append(added[name.FileID], entry{file, name})
		}
	}
	out := make(groups, len(g)+len(added))
	maps.Copy(out, g)
	for id, entries := range added {
		// The last word on a file wins: a version 6 log can grow.
		slices.Reverse(entries)
		slices.SortStableFunc(entries, inReadOrder)
		entries = slices.CompactFunc(entries, func(a, b entry) bool { return a.Name == b.Name })
		merged := slices.Grow(slices.Clone(g[id]), len(entries))
		for _, e := range entries {
			if at, found := slices.BinarySearchFunc(merged, e, inReadOrder); found {
				merged[at] = e
			} else {
				merged = slices.Insert(merged, at, e)
			}
		}
		out[id] = merged
	}
	return out
}

func (g groups) without(files []File) groups {
	gone := map[string]map[string]bool{}
	for _, file := range files {
		if name, ok := ParseName(file.Name); ok {
			if gone[name.FileID] == nil {
				gone[name.FileID] = map[string]bool{}
			}
			gone[name.FileID][file.Name] = true
		}
	}
	out := maps.Clone(g)
	for id, names := range gone {
		if out[id] = slices.DeleteFunc(slices.Clone(g[id]), func(e entry) bool { return names[e.Name] }); len(out[id]) == 0 {
			delete(out, id)
		}
	}
	return out
}

// Partitions returns the path of every partition, in order. That of an unpartitioned table is "".
func (v *View) Partitions(ctx context.Context) ([]string, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.complete {
		all, err := v.lister.All(ctx)
		if err != nil {
			return nil, err
		}
		for partition, files := range all {
			if _, listed := v.partitions[partition]; !listed {
				v.partitions[partition] = groups{}.with(files, v.keeps)
			}
		}
		v.complete = true
	}
	partitions := make([]string, 0, len(v.partitions))
	for partition, groups := range v.partitions {
		if len(groups) > 0 {
			partitions = append(partitions, partition)
		}
	}
	slices.Sort(partitions)
	return partitions, nil
}

func (v *View) groupsOf(ctx context.Context, partition string) (groups, error) {
	v.mu.Lock()
	known, listed := v.partitions[partition]
	listed = listed || v.complete
	v.mu.Unlock()
	if listed {
		return known, nil
	}
	files, err := v.lister.Partition(ctx, partition)
	if err != nil {
		return nil, err
	}
	known = groups{}.with(files, v.keeps)
	v.mu.Lock()
	defer v.mu.Unlock()
	v.partitions[partition] = known
	return known, nil
}
