package writer

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/merge"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/output"
	"github.com/hudi-go/hudi/timeline"
)

// resolution merges one shard of the input with what the table holds of its keys.
//
// Merges are settled here even on a merge-on-read table, and only winners are
// logged. Such a table therefore has the rows that copy-on-write would give it,
// on every Hudi release and whenever compaction runs.
type resolution struct {
	*attempt
	bin        destination
	in         merge.Versions // one for each key
	overridden merge.Overridden
	placed     []bool // whether the key has found its place, or has lost to a stored row
	// moved has the merged rows of the keys that leave a partition, and movedKeys those keys.
	moved     []merge.Versions
	movedKeys []int32
}

func (r *resolution) resolve(sightings []sighting) error {
	bin, in := r.bin, r.in
	r.placed = make([]bool, in.Len)
	for key, op := range in.Ops {
		r.placed[key] = op.IsDelete()
	}
	atHome := make([]bool, in.Len)
	for _, s := range sightings {
		for hit := 0; bin.scope == ownPartitionFirst && s.Partition == bin.partition && hit < s.Len; hit++ {
			atHome[s.Keys[hit]] = atHome[s.Keys[hit]] || !s.Ops[hit].IsDelete()
		}
	}
	for _, s := range sightings {
		hits := column.Sequence(s.Len)
		if r.where != nil {
			hits = r.where.Select(s.Batch)
		}
		hits = slices.DeleteFunc(hits, func(hit int32) bool {
			return s.Ops[hit].IsDelete() || atHome[s.Keys[hit]] && s.Partition != bin.partition
		})
		if err := r.meetLive(s, hits); err != nil {
			return err
		}
	}
	if len(r.moved) > 0 {
		rows := column.Sequence(in.Len)
		for i, key := range r.movedKeys {
			rows[key] = int32(in.Len + i)
		}
		r.in = merge.Concat(append([]merge.Versions{in}, r.moved...)...).Take(rows)
	}
	for _, s := range sightings {
		if err := r.bringBack(s); err != nil {
			return err
		}
	}
	return r.insertRest()
}

// followPartitionFields corrects the paths of merged rows, whose partition fields may have come from the loser.
func (r *resolution) followPartitionFields(merged merge.Versions) error {
	if merged.Cols[meta.PartitionPath] == nil || !r.rule.Combines() || r.Operation != timeline.OpUpsert {
		return nil
	}
	paths, pathOf, err := r.keys.Partitions(fieldsOf(merged.Batch))
	if err == nil {
		merged.Cols[meta.PartitionPath] = pathColumn(paths, pathOf, merged.Len)
	}
	return err
}

func belongsIn(v merge.Versions, row int, partition string) bool {
	paths := v.Cols[meta.PartitionPath]
	return paths == nil || string(paths.At(row)) == partition
}

func (r *resolution) meetLive(s sighting, hits []int32) error {
	if len(hits) == 0 {
		return nil
	}
	keys := column.Gather(s.Keys, hits)
	if r.onlyNew && r.Operation == timeline.OpUpsert {
		for _, key := range keys {
			r.placed[key] = true
		}
		return nil
	}
	stored := s.Take(hits)
	incoming := r.overridden.Apply(stored, r.in.Take(keys), keys)
	merged, changed := r.rule.Merge(stored, incoming)
	if err := r.followPartitionFields(merged); err != nil {
		return err
	}
	var updates, deletes, moves []int32
	for i, key := range keys {
		switch {
		case !changed[i]:
			r.placed[key] = true
		case merged.Ops[i].IsDelete():
			deletes = append(deletes, int32(i))
		case belongsIn(merged, i, s.Partition):
			updates, r.placed[key] = append(updates, int32(i)), true
		default:
			deletes, moves, r.movedKeys = append(deletes, int32(i)), append(moves, int32(i)), append(r.movedKeys, key)
		}
	}
	if len(moves) > 0 {
		r.moved = append(r.moved, merged.Take(moves))
	}
	positions := column.Gather(s.Positions, hits)
	misread := r.misreadByOldRelease(stored.Batch, merged.Batch)
	order := r.rule.Order(stored.Batch, merged.Batch)
	misordered := slices.ContainsFunc(updates, func(i int32) bool {
		// In a log, a row that follows a delete would meet the stored row after all.
		meetsStored := merged.Ops[i] == merge.Settled && (r.rule.Combines() || r.rule.EventTime && order(int(i), int(i)) > 0)
		return meetsStored || s.Logged[hits[i]] && misread(int(i), int(i))
	})
	// A filter can choose one of several rows with the same key, which no log can say.
	splitsKey := r.where != nil && len(hits) < s.Len && sharesKeyWithOthers(s.Keys, hits)
	// Fields that were filled from the stored row would undo a concurrent writer's change to them.
	if r.shape.Props.NonBlocking && r.rule.Combines() && r.Operation == timeline.OpUpsert && !misordered {
		merged = incoming
	}
	return r.route(s.Slice, edit{
		rows: merged.Take(updates), positions: column.Gather(positions, updates),
		deleted: stored.Take(deletes).Batch, deletedAt: column.Gather(positions, deletes), mustRewrite: misordered || splitsKey,
	})
}

// misreadByOldRelease returns a function that says whether Hudi 0.15 would let a logged
// row beat one logged after it. Among logs it goes by the plain ordering value, whatever the rule.
func (r *resolution) misreadByOldRelease(older, newer *column.Batch) func(i, j int) bool {
	if !r.Start.Timeline.Layout().Legacy || len(r.rule.Paths) == 0 || r.Operation != timeline.OpUpsert {
		return func(int, int) bool { return false }
	}
	order := column.RowComparer(r.rule.OrderingOf(older), r.rule.OrderingOf(newer))
	return func(i, j int) bool { return order(i, j) > 0 }
}

// sharesKeyWithOthers reports whether a chosen hit has the key of one that is not chosen.
func sharesKeyWithOthers(keys, chosen []int32) bool {
	others := map[int32]int{}
	for _, key := range keys {
		others[key]++
	}
	for _, hit := range chosen {
		others[keys[hit]]--
	}
	return slices.ContainsFunc(chosen, func(hit int32) bool { return others[keys[hit]] > 0 })
}

// bringBack returns a key to the file group whose logs delete it, since its base file may still hold the key.
func (r *resolution) bringBack(s sighting) error {
	hits := column.Where(s.Len, func(hit int) bool {
		key := s.Keys[hit]
		returns := s.Ops[hit].IsDelete() && !r.placed[key] && belongsIn(r.in, int(key), s.Partition)
		r.placed[key] = r.placed[key] || returns
		return returns
	})
	if len(hits) == 0 {
		return nil
	}
	rows := r.in.Take(column.Gather(s.Keys, hits))
	if err := r.refusePlaceholders(rows); err != nil {
		return err
	}
	rows.Ops = slices.Repeat([]merge.Op{merge.Settled}, rows.Len)
	// Hudi 1.0 fails on a row after an unordered delete in a table whose rule is a payload class.
	comparesPayloads := r.shape.Props.Version < 9 && r.shape.Props.Merge == config.DMS && len(r.rule.Paths) > 0
	// In a log, the row would lose to the delete or to the base row beneath it, or take that row's fields.
	e, order := edit{rows: rows, areNew: true, mustRewrite: r.rule.Combines() || comparesPayloads}, r.rule.Order(s.Batch, rows.Batch)
	for i, hit := range hits {
		e.mustRewrite = e.mustRewrite || r.rule.EventTime && (s.Ops[hit] == merge.UnorderedDelete || order(int(hit), i) > 0)
	}
	return r.route(s.Slice, e)
}

var errNothingToKeep = errors.New("it is the placeholder for a value that is left as it was, but the table has no such row: write the whole row")

// refusePlaceholders checks rows that have met no stored row, in which a placeholder would become the value.
func (r *resolution) refusePlaceholders(rows merge.Versions) error {
	for c := meta.Count; c < r.width && r.sawPlaceholder.Load(); c++ {
		v, field := rows.Cols[c], r.shape.Target.Row.Fields[c]
		for row := 0; v != nil && v.Width == 0 && !field.Type.Nested() && row < rows.Len; row++ {
			if !v.IsNull(row) && string(v.At(row)) == r.placeholder {
				where := fmt.Sprintf("the row with key %q", rows.Cols[meta.RecordKey].At(row))
				return &errs.RowError{Row: -1, Where: where, Field: field.Name, Err: errNothingToKeep}
			}
		}
	}
	return nil
}

func (r *resolution) insertRest() error {
	fresh := r.in.Take(column.Where(r.in.Len, func(key int) bool { return !r.placed[key] }))
	if fresh.Len == 0 {
		return nil
	}
	if err := r.refusePlaceholders(fresh); err != nil {
		return err
	}
	b := withOps(fresh)
	groups := regrouping{[]destination{{partition: r.bin.partition, bucket: output.NoBucket}}, nil, b.Len}
	if paths := b.Cols[meta.PartitionPath]; paths != nil {
		var distinct column.Set
		distinct.Reset(0, 0)
		distinct.InsertAll(&paths.Values, groups.numbers())
		groups.destinations, b.Cols[meta.PartitionPath] = nil, nil
		for i := range distinct.Len() {
			groups.destinations = append(groups.destinations, destination{partition: string(distinct.At(i)), bucket: output.NoBucket})
		}
	}
	if bucketer := r.shape.Bucketer(); bucketer != nil {
		groups.refine(bucketsOf(bucketer, b))
	}
	pieces, _ := groups.cut(b)
	for _, piece := range pieces {
		if err := r.inserts.Add(piece.to, piece.Span, false); err != nil {
			return err
		}
	}
	return nil
}
