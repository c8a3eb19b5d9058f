// Package incremental is a source of another Hudi table's changes, deletes included.
package incremental

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/table"
)

// Source follows a table. Its checkpoint is a completion time. One that the user gives can also
// have the prefix resumeFromInstantCompletionTime: or resumeFromInstantRequestTime:.
type Source struct {
	// Table stays the caller's to close.
	Table *table.Table
	// Commits is the most in a round. The default is 5.
	Commits int
	// FromLatest starts with the newest commit when there is no checkpoint, and not with all of the table.
	FromLatest bool
	// NoDeletes passes on only the rows that were written, as HoodieStreamer does, for a target that is only appended to.
	NoDeletes bool
}

// Close implements [source.Source].
func (s *Source) Close() error { return nil }

// since returns the position to follow from.
func (s *Source) since(ctx context.Context, from source.Position) (string, error) {
	requested, byRequest := strings.CutPrefix(from.Checkpoint, "resumeFromInstantRequestTime:")
	if !byRequest && (from.Checkpoint != "" || !s.FromLatest) {
		return cmp.Or(from.State, strings.TrimPrefix(from.Checkpoint, "resumeFromInstantCompletionTime:")), nil
	}
	line, err := s.Table.Timeline(ctx)
	if err != nil {
		return "", err
	}
	if byRequest {
		completed, err := line.CompletionOf(ctx, requested)
		return cmp.Or(completed, requested), err
	}
	var completions []string
	for _, commit := range line.Commits() {
		if metadata, err := line.Metadata(ctx, commit); err != nil {
			return "", err
		} else if !metadata.Operation.IsService() {
			completions = append(completions, commit.Completed)
		}
	}
	if slices.Sort(completions); len(completions) < 2 {
		return "", nil
	}
	return completions[len(completions)-2], nil
}

// Next implements [source.Source].
func (s *Source) Next(ctx context.Context, r source.Request) (*source.Round, error) {
	since, err := s.since(ctx, r.From)
	if err != nil {
		return nil, err
	}
	var deltas []*table.Delta
	for d, err := range s.Table.Follow(ctx, table.FollowOptions{Range: table.Range{Since: since}, NoWait: true}) {
		if err != nil {
			return nil, err
		}
		if deltas = append(deltas, d); len(deltas) >= cmp.Or(s.Commits, 5) {
			break
		}
	}
	if len(deltas) == 0 {
		return &source.Round{End: r.From, Summary: "the source table has no new commit"}, nil
	}
	position := deltas[len(deltas)-1].Position
	round := &source.Round{Traits: source.Traits{Changelog: !s.NoDeletes}}
	round.End.Checkpoint, _, _ = strings.Cut(position, ",")
	if round.Summary = fmt.Sprintf("%d commits, up to %s", len(deltas), round.End.Checkpoint); position != round.End.Checkpoint {
		round.End.State = position
	}
	events, err := deltas[0].Fields()
	if err != nil || len(events[1].Type.Fields) == 0 {
		return round, err
	}
	if round.Schema = schema.New(events[1].Type.Fields...); !s.NoDeletes {
		round.Schema = schema.New(append(slices.Clip(meta.WithoutDeleteFlag(round.Schema).Fields()), schema.Field{Name: source.DeletedField, Type: flagType})...)
	}
	round.Parts = s.partsOf(ctx, deltas, round.Schema)
	return round, nil
}

var flagType = &schema.Type{Kind: schema.Boolean}

func (s *Source) partsOf(ctx context.Context, deltas []*table.Delta, as *schema.Schema) iter.Seq2[source.Part, error] {
	return func(yield func(source.Part, error) bool) {
		for _, d := range deltas {
			before := 0
			for events, err := range d.Arrow(ctx) {
				if err != nil {
					yield(nil, err)
					return
				}
				first := before + 1
				before += int(events.NumRows())
				if !yield(source.Ready(source.Batch{Rows: s.rowsOf(events, as), Origin: func(row int) source.Record {
					return source.Record{Place: fmt.Sprintf("change %d up to position %s", first+row, d.Position)}
				}}), nil) {
					return
				}
			}
		}
	}
}

// rowsOf takes events that are all of one kind.
func (s *Source) rowsOf(events arrow.RecordBatch, as *schema.Schema) arrow.RecordBatch {
	image, deletes := events.Column(2).(*array.Struct), events.Column(2).IsNull(0)
	if deletes && s.NoDeletes {
		return nil
	} else if deletes {
		image = events.Column(1).(*array.Struct)
	}
	var columns []arrow.Array
	flagAt := as.Row().FieldIndex(source.DeletedField)
	for i, f := range image.DataType().(*arrow.StructType).Fields() {
		if s.NoDeletes || as.Row().FieldIndex(f.Name) != flagAt {
			columns = append(columns, image.Field(i))
		}
	}
	if !s.NoDeletes {
		flag := column.New(flagType)
		_ = flag.AppendBool(deletes) // which fits
		flags := &column.Batch{Len: image.Len(), Cols: []*column.Vector{flag.Take(make([]int32, image.Len()))}}
		columns = append(columns, rows.ToArrow(flags, schema.New(as.Fields()[flagAt]).Arrow()).Column(0))
	}
	return array.NewRecordBatch(as.Arrow(), columns, events.NumRows())
}
