package encode

import (
	"context"
	"io"
	"iter"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/parquet"
	"github.com/hudi-go/hudi/schema"
)

// A row group ends with the batch that takes it to either size.
const (
	groupRows  = 128 << 10
	groupBytes = 32 << 20
)

func writeParquet(ctx context.Context, w io.Writer, fields []schema.Field, batches iter.Seq2[*column.Batch, error]) error {
	if len(fields) == 0 {
		return errs.New(errs.Invalid, "there are no columns, and a Parquet file needs one")
	}
	layout, err := parquet.NewLayout(&schema.Type{Kind: schema.Struct, Fields: fields}, parquet.Options{AllAnnotations: true})
	if err != nil {
		return err
	}
	file := parquet.NewWriter(w, layout)
	for group, err := range inParallel(ctx, rowGroups(batches), layout.Encode) {
		if err == nil {
			err = file.Append(group)
		}
		if err != nil {
			return err
		}
	}
	return file.Close()
}

func rowGroups(batches iter.Seq2[*column.Batch, error]) iter.Seq2[[]column.Span, error] {
	return func(yield func([]column.Span, error) bool) {
		var group []column.Span
		var rows, bytes int
		for batch, err := range batches {
			if err != nil {
				yield(nil, err)
				return
			}
			group, rows = append(group, batch.All()), rows+batch.Len
			for _, v := range batch.Cols {
				bytes += v.Size(0, batch.Len)
			}
			if rows < groupRows && bytes < groupBytes {
				continue
			}
			if !yield(group, nil) {
				return
			}
			group, rows, bytes = nil, 0, 0
		}
		if rows > 0 {
			yield(group, nil)
		}
	}
}
