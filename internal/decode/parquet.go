package decode

import (
	"context"
	"fmt"
	"io"
	"iter"
	"runtime"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/parquet"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
)

// Parquet reads a Parquet file, which must open as an [io.ReaderAt] and an [io.Seeker].
func Parquet(f File) Source { return parquetSource{f} }

type parquetSource struct{ file File }

func (s parquetSource) read(use func(parquet.File) error) error {
	file, err := s.file.Open()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // nothing was written
	content, ok := file.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok || s.file.isGzipped() {
		return errs.New(errs.Unsupported, "%s: Parquet is read from its end, so it cannot be gzipped or streamed", s.file.Name)
	}
	size, err := content.Seek(0, io.SeekEnd)
	if err != nil {
		return readError(s.file.Name, err)
	}
	footer, err := parquet.ReadFooter(content, s.file.Name, size)
	if err != nil {
		return err
	}
	return use(parquet.File{Footer: footer, Source: content})
}

func (s parquetSource) Schema(context.Context) (found *schema.Schema, err error) {
	err = s.read(func(f parquet.File) error {
		found, err = declared(s.file.Name, mapTypes(legallyNamed(f.Row()), inMicros))
		return err
	})
	return found, err
}

// DeclaredSchema implements [rows.Typed].
func (s parquetSource) DeclaredSchema(ctx context.Context) (*schema.Schema, error) {
	return s.Schema(ctx)
}

// batchesAhead is how far a row group is decoded before its turn: all of a usual
// one, and no more than a bounded part of a huge one.
const batchesAhead = 8

func (s parquetSource) Chunks(ctx context.Context, want rows.Want) iter.Seq2[rows.Chunk, error] {
	return sequence(func(emit func(rows.Chunk) bool) error {
		return s.read(func(f parquet.File) error {
			scan := newParquetScan(f, want)
			groups := sequence(func(emit func(parallel.Task[rows.Chunk]) bool) error {
				for group := 0; group < f.Groups() && emit(scan.task(group)); group++ {
				}
				return nil
			})
			for chunk, err := range parallel.Flatten(ctx, runtime.GOMAXPROCS(0), batchesAhead, groups) {
				if err != nil || !emit(chunk) {
					return err
				}
			}
			return nil
		})
	})
}

// parquetScan reads the columns of a file that are not to be skipped.
type parquetScan struct {
	file    parquet.File
	want    rows.Want
	columns []int
	fields  []schema.Field
}

func newParquetScan(file parquet.File, want rows.Want) *parquetScan {
	s := &parquetScan{file: file, want: want}
	for i, f := range legallyNamed(file.Row()).Fields {
		// A column that the table lacks is kept, for the conversion to refuse.
		if !meta.Is(f.Name) && (!want.IgnoreOthers || want.Row.FieldIndex(f.Name) >= 0) {
			s.columns, s.fields = append(s.columns, i), append(s.fields, f)
		}
	}
	return s
}

// task decodes a row group. It leaves conversion to the chunks, so that even a
// file of one row group keeps several cores busy.
func (s *parquetScan) task(group int) parallel.Task[rows.Chunk] {
	return func(_ context.Context, emit func(rows.Chunk) bool) error {
		next := s.file.GroupStart(group)
		for batch, err := range s.file.Read(parquet.Selection{Group: group, Columns: s.columns, Ranges: s.file.AllRows(group)}) {
			first := next
			if err != nil || !emit(func() (*rows.Input, error) { return s.convert(batch, first) }) {
				return err
			}
			next += int64(batch.Len)
		}
		return nil
	}
}

func (s *parquetScan) convert(batch *column.Batch, before int64) (*rows.Input, error) {
	renamed := &column.Batch{Len: batch.Len, Cols: make([]*column.Vector, len(s.fields))}
	for i, f := range s.fields {
		renamed.Cols[i] = relabelled(batch.Cols[i], f.Type)
	}
	name := s.file.Name()
	return adapt(renamed, s.fields, s.want, func(row int) string { return fmt.Sprintf("%s row %d", name, before+int64(row)+1) })
}

// relabelled returns v with a type that differs from its own only in names.
func relabelled(v *column.Vector, t *schema.Type) *column.Vector {
	out := *v
	out.Type, out.Children = t, nil
	for i, child := range column.ChildTypes(t) {
		out.Children = append(out.Children, relabelled(v.Children[i], child))
	}
	return &out
}

func legallyNamed(t *schema.Type) *schema.Type {
	return mapTypes(t, func(t *schema.Type) {
		for i := range t.Fields {
			t.Fields[i].Name = fieldName(t.Fields[i].Name)
		}
	})
}

// inMicros replaces nanoseconds, which pandas writes and Spark cannot read, as [schema.FromArrow] does.
func inMicros(t *schema.Type) {
	if t.Unit == schema.Nanos {
		t.Unit = schema.Micros
	}
}
