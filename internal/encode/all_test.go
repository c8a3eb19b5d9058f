package encode_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/encode"
	"github.com/hudi-go/hudi/schema"
)

var numberField = []schema.Field{field("n", schema.Long)}

func numbers(n int) (values [][]any) {
	for i := range n {
		values = append(values, []any{i})
	}
	return values
}

// writeAll writes values in many batches, and then fails with last if that is not nil.
func writeAll(t *testing.T, format string, values [][]any, last error) ([]byte, error) {
	var out bytes.Buffer
	err := encode.WriteAll(t.Context(), format, &out, numberField, func(yield func(*column.Batch, error) bool) {
		for some := range slices.Chunk(values, 700) {
			if !yield(batchOf(t, numberField, some...), nil) {
				return
			}
		}
		if last != nil {
			yield(nil, last)
		}
	})
	return out.Bytes(), err
}

func TestWriteAllKeepsOrder(t *testing.T) {
	for _, values := range [][][]any{nil, numbers(20_000)} {
		for _, format := range formats {
			if got, err := writeAll(t, format, values, nil); err != nil || string(got) != encoded(t, format, numberField, values...) {
				t.Errorf("%s of %d rows differs from one batch's (%v)", format, len(values), err)
			}
		}
	}
}

func TestWriteAllPassesOnAnError(t *testing.T) {
	for _, format := range append(formats, "parquet") {
		if got, err := writeAll(t, format, nil, io.ErrNoProgress); !errors.Is(err, io.ErrNoProgress) || len(got) > 0 {
			t.Errorf("%s: got %q, %v", format, got, err)
		}
	}
}

func TestParquetOfSeveralRowGroups(t *testing.T) {
	const total = 300_000
	content, err := writeAll(t, "parquet", numbers(total), nil)
	if err != nil {
		t.Fatal(err)
	}
	type row struct {
		N int64 `parquet:"n"`
	}
	got, err := parquet.Read[row](bytes.NewReader(content), int64(len(content)))
	if err != nil || len(got) != total {
		t.Fatalf("got %d rows, %v", len(got), err)
	}
	for i, r := range got {
		if r.N != int64(i) {
			t.Fatalf("row %d is %d", i, r.N)
		}
	}
}
