package fileslice

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/logfile"
	"github.com/hudi-go/hudi/internal/merge"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/timeline"
)

// block is a log block with the path of its file.
type block struct {
	logfile.Block
	file string
}

func (b *block) instant() string { return b.Header[logfile.InstantTime] }

// blocks returns the data and delete blocks that count, in order.
func (r *Reader) blocks(ctx context.Context) (live []block, err error) {
	const parallelReads = 8
	files := make([][]block, len(r.Logs))
	err = parallel.Each(ctx, len(files), parallelReads, func(ctx context.Context, i int) (err error) {
		files[i], err = r.readLog(ctx, r.Logs[i].Name)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, b := range slices.Concat(files...) {
		if b.Type == logfile.Command {
			live = slices.DeleteFunc(live, func(other block) bool { return other.instant() == b.Header[logfile.TargetInstant] })
			continue
		}
		if b.instant() == "" && b.Type != logfile.Damaged {
			return nil, errs.CorruptFile(b.file, fmt.Errorf("the block at byte %d names no instant", b.From))
		}
		if shown, err := r.source.State.Shows(ctx, r.source.Horizon, b.instant()); err != nil {
			return nil, err
		} else if shown && b.instant() != "" {
			live = append(live, b)
		}
	}
	if i := slices.IndexFunc(live, func(b block) bool { return b.Type == logfile.Damaged }); i >= 0 {
		return nil, damaged(live[i])
	}
	return withCompacted(live), nil
}

func damaged(b block) error {
	return errs.CorruptFile(b.file, fmt.Errorf("the committed block at byte %d is damaged", b.From))
}

// readLog fails if any bytes that a commit wrote to the file are missing or damaged.
// Only in version 6 can a file also hold what a failed write left.
func (r *Reader) readLog(ctx context.Context, name string) (blocks []block, _ error) {
	s, key := r.source.State, r.Key(name)
	data, err := s.Loc.Read(ctx, key)
	if err = s.Excuse(ctx, r.GroupID, name, err); errors.Is(err, view.ErrAbandoned) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	recorded, err := s.Recorded(ctx, r.GroupID, name)
	if err != nil {
		return nil, err
	}
	legacy := s.Timeline.Layout().Legacy
	if slices.ContainsFunc(recorded, func(stat timeline.WriteStat) bool { return stat.Size > int64(len(data)) }) || len(data) == 0 && !legacy {
		return nil, errs.CorruptFile(key, fmt.Errorf("its %d bytes are fewer than were committed", len(data)))
	}
	for _, parsed := range logfile.Split(data) {
		b := block{parsed, key}
		wrote := func(stat timeline.WriteStat) bool { return stat.LogOffset < b.To && b.From < stat.Size }
		// A committed block that names an uncommitted instant would be passed over silently.
		wroteAll := func(stat timeline.WriteStat) bool {
			return !legacy || stat.LogOffset == 0 && stat.BytesWritten == int64(len(data))
		}
		misnamed := b.Type != logfile.Command && slices.ContainsFunc(recorded, wroteAll) && !s.Timeline.IsCommitted(b.instant())
		if misnamed || b.Type == logfile.Damaged && (!legacy || slices.ContainsFunc(recorded, wrote)) {
			return nil, damaged(b)
		}
		blocks = append(blocks, b)
	}
	return blocks, nil
}

// withCompacted lets the blocks of a log compaction stand in the place of the newest of those that they replace.
func withCompacted(blocks []block) []block {
	for i := 0; i < len(blocks); i++ {
		times, instant := blocks[i].Header[logfile.CompactedTimes], blocks[i].instant()
		if times == "" {
			continue
		}
		replaced := func(b block) bool { return slices.Contains(strings.Split(times, ","), b.instant()) }
		place := -1
		var own, others []block
		for _, b := range blocks {
			switch {
			case b.instant() == instant:
				own = append(own, b)
			case replaced(b):
				place = len(others)
			default:
				others = append(others, b)
			}
		}
		if place >= 0 {
			blocks, i = slices.Insert(others, place, own...), -1
		}
	}
	return blocks
}

// versions decodes some columns of all that the logs hold, oldest first.
func (r *Reader) versions(ctx context.Context, rule *merge.Rule, columns []int) (parts []merge.Versions, _ error) {
	blocks, err := r.blocks(ctx)
	if err != nil {
		return nil, err
	}
	for _, b := range blocks {
		decode := r.decodeData
		if b.Type == logfile.Deletes {
			decode = r.decodeDeletes
		}
		part, err := decode(&b, rule, columns)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func (r *Reader) decodeData(b *block, rule *merge.Rule, columns []int) (v merge.Versions, err error) {
	data, err := b.Data(b.file)
	if err != nil {
		return v, err
	}
	target := r.source.Shape.Target
	row := target.IDs.Rename(data.Row, b.instant())
	plan := target.Plan(row, columns)
	read, operation := plan.Read, row.FieldIndex(meta.Operation)
	if operation >= 0 && row.Fields[operation].Type.Kind == schema.String {
		read = append(slices.Clip(read), operation)
	}
	stored, err := data.Decode(read)
	if err != nil {
		return v, err
	}
	if v.Batch, err = plan.Apply(stored); err != nil {
		return v, fmt.Errorf("%s: %w", b.file, err)
	}
	if v.Ops = rule.OpsOf(v.Batch, nil); len(read) > len(plan.Read) {
		deleteOp := rule.DeleteOps(v.Batch)
		for i := range v.Ops {
			if op := string(stored.Cols[len(plan.Read)].At(i)); op == "D" || op == "-U" {
				v.Ops[i] = deleteOp(i)
			}
		}
	}
	if b.Header[logfile.IsPartial] == "true" {
		lacks := make([]bool, len(target.Row.Fields))
		for c, f := range target.Row.Fields {
			lacks[c] = row.FieldIndex(f.Name) < 0
		}
		v.Lacks = slices.Repeat([][]bool{lacks}, v.Len)
	}
	return v, nil
}

func (r *Reader) decodeDeletes(b *block, rule *merge.Rule, columns []int) (v merge.Versions, err error) {
	v.Batch = r.source.Shape.Target.Empty(columns)
	var types []*schema.Type
	for _, ordering := range rule.OrderingOf(v.Batch) {
		types = append(types, ordering.Type)
	}
	deleted, err := b.Deleted(b.file, types)
	if err != nil {
		return v, err
	}
	v.Len = deleted.Keys.Len
	for _, values := range v.Cols {
		if values != nil {
			values.AppendNulls(v.Len)
		}
	}
	v.Cols[meta.RecordKey], v.Cols[meta.CommitTime] = deleted.Keys, nil
	if slices.Contains(columns, meta.CommitTime) {
		v.Cols[meta.CommitTime] = column.Repeat(meta.Text, b.instant(), v.Len)
	}
	for i, path := range rule.Paths {
		place := &v.Cols[path[0]]
		for _, member := range path[1:] {
			(*place).Valid, place = nil, &(*place).Children[member]
		}
		*place = deleted.Ordering[i]
	}
	v.Ops = make([]merge.Op, v.Len)
	deleteOp := rule.DeleteOps(v.Batch)
	for i := range v.Ops {
		v.Ops[i] = deleteOp(i)
	}
	return v, nil
}
