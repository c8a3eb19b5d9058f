package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/zeebo/xxh3"

	"github.com/hudi-go/hudi/bench/workload"
)

// inputFile returns a Parquet file of a batch, writing it the first time that it is needed.
func (s *suite) inputFile(b workload.Batch) (string, error) {
	path := filepath.Join(s.dir, fmt.Sprintf("input-%x.parquet", xxh3.HashString(fmt.Sprint(b))))
	if exists(path) {
		return path, nil
	}
	if err := os.MkdirAll(s.dir, 0o777); err != nil {
		return "", err
	}
	if err := writeParquet(path, s.data.Arrow(b)); err != nil {
		return "", errors.Join(err, os.RemoveAll(path))
	}
	return path, nil
}

func writeParquet(path string, batches iter.Seq[arrow.RecordBatch]) error {
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { _ = out.Close() }() // for the failures; a finished writer has closed it
	var writer *pqarrow.FileWriter
	for batch := range batches {
		if writer == nil {
			properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy))
			if writer, err = pqarrow.NewFileWriter(batch.Schema(), out, properties, pqarrow.DefaultWriterProps()); err != nil {
				return err
			}
		}
		if err := writer.Write(batch); err != nil {
			return err
		}
	}
	if writer == nil {
		return errors.New("an input has no rows")
	}
	return writer.Close()
}

// readBatches yields the rows of Parquet files and Arrow streams, as Apache Arrow's own readers give them.
func readBatches(ctx context.Context, paths []string) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		for _, path := range paths {
			if !yieldFile(ctx, path, yield) {
				return
			}
		}
	}
}

func yieldFile(ctx context.Context, path string, yield func(arrow.RecordBatch, error) bool) (more bool) {
	in, err := os.Open(path)
	if err != nil {
		return yield(nil, err)
	}
	defer func() { _ = in.Close() }()
	reader, err := openBatches(ctx, in)
	if err != nil {
		return yield(nil, fmt.Errorf("%s: %w", path, err))
	}
	defer reader.Release()
	for reader.Next() {
		if !yield(reader.RecordBatch(), nil) {
			return false
		}
	}
	return reader.Err() == nil || yield(nil, fmt.Errorf("%s: %w", path, reader.Err()))
}

func openBatches(ctx context.Context, in *os.File) (array.RecordReader, error) {
	if filepath.Ext(in.Name()) != ".parquet" {
		return ipc.NewReader(in)
	}
	pages, err := file.NewParquetReader(in)
	if err != nil {
		return nil, err
	}
	reader, err := pqarrow.NewFileReader(pages, pqarrow.ArrowReadProperties{Parallel: true, BatchSize: 1 << 16}, memory.DefaultAllocator)
	if err != nil {
		return nil, err
	}
	return reader.GetRecordReader(ctx, nil, nil)
}
