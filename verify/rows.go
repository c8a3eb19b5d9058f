package verify

import (
	"context"
	"errors"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/event"
	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/spool"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/schema"
)

func (r *Report) checkRows(ctx context.Context, t *state.Table) error {
	s := t.Last()
	partitions, err := s.Partitions(ctx)
	if err != nil || s.Schema == nil || len(partitions) == 0 {
		return err
	}
	live, err := s.AllSlices(ctx, view.Horizon{})
	if err != nil {
		return err
	}
	progress, together := t.Events.Track(event.PhaseVerify, len(live)), 1
	if s.Props.Index.Global {
		together = len(partitions)
	}
	for scope := range slices.Chunk(partitions, together) {
		var found Report
		for attempt := 1; ; attempt++ {
			found = Report{}
			// A file that has vanished was cleaned during the check, or is noted as missing.
			if err = found.checkScope(ctx, s, scope, progress); !errors.Is(err, errs.NotFound) || attempt == attempts {
				break
			}
			if s, err = t.Refresh(ctx); err != nil {
				return err
			}
		}
		if errors.Is(err, errs.NotFound) {
			return errs.New(errs.HistoryCleaned, "files are cleaned faster than they can be checked: lengthen the retention, or pause the writers (%v)", err)
		} else if err != nil {
			return err
		}
		r.Faults, r.Files, r.Rows = append(r.Faults, found.Faults...), r.Files+found.Files, r.Rows+found.Rows
	}
	return nil
}

var sliceNumber = &schema.Type{Kind: schema.Int}

// checkScope reads some partitions, within which no key may be twice.
func (r *Report) checkScope(ctx context.Context, s *state.State, partitions []string, progress *event.Tracker) error {
	live, err := s.Slices(ctx, view.Horizon{}, partitions...)
	if err != nil {
		return err
	}
	keys := spool.New[struct{}](s.Share(4))
	defer keys.Close()
	for number, slice := range live {
		err := r.checkSlice(ctx, s, slice, func(some *column.Vector) error {
			numbers := &column.Vector{Type: sliceNumber, Len: some.Len, Values: column.Values{Width: 4, Data: column.BytesOf(slices.Repeat([]int32{int32(number)}, some.Len))}}
			return keys.Add(struct{}{}, (&column.Batch{Len: some.Len, Cols: []*column.Vector{some, numbers}}).All(), false)
		})
		if err := r.noteDamage(pathOf(slice), err); err != nil {
			return err
		}
		progress.Add(1)
	}
	count, bytes := keys.Size(struct{}{})
	if count == 0 {
		return nil
	}
	repeats := map[int64]bool{}
	for shard, err := range spool.Shards(keys.Spans(struct{}{}), 0, 1+8*bytes/s.Memory, s.Share(4)) {
		if err != nil {
			return err
		}
		var distinct column.Set
		distinct.Reset(0, shard.Len)
		members := make([]int32, shard.Len)
		distinct.InsertAll(&shard.Cols[0].Values, members)
		var firstIn []int64
		for row, member := range members {
			if number := shard.Cols[1].Int(row); int(member) == len(firstIn) {
				firstIn = append(firstIn, number)
			} else if !repeats[number] {
				repeats[number] = true
				r.note(DuplicateKey, pathOf(live[number]), "key %q is repeated; it is first in file group %s", shard.Cols[0].At(row), live[firstIn[member]].Key(live[firstIn[member]].FileID))
			}
		}
	}
	return nil
}

func pathOf(slice view.Slice) string { return slice.Key(slice.Files()[0].Name) }

// checkSlice decodes all of a slice, and passes on the keys of its rows if it has any.
func (r *Report) checkSlice(ctx context.Context, s *state.State, slice view.Slice, use func(keys *column.Vector) error) error {
	source := fileslice.Source{State: s, Shape: s.Shape}
	opened, err := source.Open(ctx, slice)
	if err != nil {
		return err
	}
	hasKeys := s.Props.HasMetaFields() || len(s.Props.Key) > 0
	if opened.File != nil && s.Props.HasMetaFields() {
		if key, denied, err := opened.File.DeniedKey(ctx); err != nil {
			return err
		} else if denied {
			r.note(WrongBloom, pathOf(slice), "an index would not find key %q here", key)
		}
	}
	bucketer := s.Bucketer()
	bucket, _ := slice.Bucket()
	for batch, err := range source.Scan(ctx, []view.Slice{slice}, fileslice.Scan{Columns: s.Target.AllColumns()}) {
		if err != nil {
			return err
		}
		if r.Rows += int64(batch.Len); !hasKeys {
			continue
		}
		keys := batch.Cols[meta.RecordKey]
		for row := 0; bucketer != nil && row < keys.Len; row++ {
			if home := bucketer.Bucket(keys.At(row)); home != bucket {
				r.note(WrongBucket, pathOf(slice), "key %q belongs in bucket %d", keys.At(row), home)
				bucketer = nil
			}
		}
		if err := use(keys); err != nil {
			return err
		}
	}
	r.Files += len(slice.Files())
	return nil
}
