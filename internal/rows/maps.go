package rows

import (
	"context"
	"iter"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/schema"
)

// MapSlice is a source of maps that stay unchanged until the write returns.
type MapSlice []map[string]any

// mapChunkRows is small because maps are slow to convert, and a sample may miss the large ones.
const mapChunkRows = 4096

// Chunks implements [Source].
func (s MapSlice) Chunks(_ context.Context, want Want) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		for rest := s; len(rest) > 0; {
			some := rest[:chunkLength(min(len(rest), mapChunkRows), want.empty(), func(sample *Input, row int) error {
				return appendMap(sample, rest[row], want)
			})]
			if rest = rest[len(some):]; !yield(func() (*Input, error) { return convertMaps(some, want) }, nil) {
				return
			}
		}
	}
}

func (w Want) empty() *Input { return &Input{Batch: *column.NewBatch(w.Row.Fields)} }

func convertMaps(rows []map[string]any, want Want) (*Input, error) {
	in := want.empty()
	for _, row := range rows {
		if err := appendMap(in, row, want); err != nil {
			return nil, err
		}
	}
	return in, nil
}

// MapSeq is a source of maps that may be reused once they have been yielded.
type MapSeq iter.Seq2[map[string]any, error]

// Chunks implements [Source].
func (s MapSeq) Chunks(ctx context.Context, want Want) iter.Seq2[Chunk, error] {
	return gather(ctx, iter.Seq2[map[string]any, error](s), want)
}

func appendMap(in *Input, row map[string]any, want Want) error {
	found := 0
	for i, f := range want.Row.Fields {
		if value, ok := row[f.Name]; ok {
			found++
			if err := AppendValue(in.Cols[i], value); err != nil {
				return errs.At(in.Len, f.Name, err)
			}
		}
	}
	if found < len(row) {
		if err := appendOtherKeys(in, row, want); err != nil {
			return err
		}
	}
	for i, v := range in.Cols {
		if v.Len == in.Len {
			if err := in.AppendAbsent(want.Row, i, in.Len); err != nil {
				return errs.At(in.Len, want.Row.Fields[i].Name, err)
			}
		}
	}
	in.Len++
	return nil
}

// appendOtherKeys deals with the keys that are not spelt exactly like a field.
func appendOtherKeys(in *Input, row map[string]any, want Want) error {
	if in.positions == nil {
		in.positions = make(map[string]int, len(row))
	}
	for name, value := range row {
		i, seen := in.positions[name]
		if !seen {
			i = want.Row.FieldIndex(name)
			in.positions[name] = i
		}
		var err error
		switch {
		case i < 0 && !want.IgnoreOthers && !meta.Is(name):
			err = ErrUnknownField
		case i < 0 || want.Row.Fields[i].Name == name:
		case in.Cols[i].Len > in.Len:
			err = errFieldTwice
		default:
			err = AppendValue(in.Cols[i], value)
		}
		if err != nil {
			return errs.At(in.Len, name, err)
		}
	}
	return nil
}

// ToMap returns a row of b, which has the given fields, with values as [Value] gives them.
func ToMap(b *column.Batch, fields []schema.Field, row int) map[string]any {
	return rowMap(fields, b.Cols, row)
}
