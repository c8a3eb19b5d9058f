// Package decode reads JSON, CSV, Avro and Parquet files as the input of a
// write, and infers a schema for a table from them.
package decode

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
)

// File is an input file. If its name ends in .gz, it is gunzipped. Each call of
// a source's Schema or Chunks opens it once.
type File struct {
	Name string
	Open func() (io.ReadCloser, error)
}

// Source is rows that can suggest their own schema.
type Source interface {
	rows.Source
	// Schema returns fields, all nullable, that hold every row, with times to the microsecond.
	Schema(context.Context) (*schema.Schema, error)
}

// ByName returns the rows of a file in the named format or, if that is empty, in the one of its extension. It reports false if that is unknown.
func ByName(format string, csv CSVOptions, f File) (Source, bool) {
	extension := path.Ext(strings.TrimSuffix(strings.ToLower(f.Name), ".gz"))
	switch cmp.Or(format, strings.TrimPrefix(extension, ".")) {
	case "jsonl", "json", "ndjson":
		return JSON(f), true
	case "tsv":
		csv.Separator = cmp.Or(csv.Separator, '\t')
		return CSV(f, csv), true
	case "csv":
		return CSV(f, csv), true
	case "parquet":
		return Parquet(f), true
	case "avro":
		return Avro(f), true
	}
	return nil, false
}

func (f File) isGzipped() bool { return strings.EqualFold(path.Ext(f.Name), ".gz") }

// read passes the file's content to use, and closes it afterwards.
func (f File) read(use func(*bufio.Reader) error) error {
	file, err := f.Open()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // nothing was written
	const bufferSize = 64 << 10
	r := bufio.NewReaderSize(file, bufferSize)
	if f.isGzipped() {
		inflated, err := gzip.NewReader(r)
		if err != nil {
			return readError(f.Name, err)
		}
		r = bufio.NewReaderSize(inflated, bufferSize)
	}
	return use(r)
}

func readError(file string, err error) error { return fmt.Errorf("reading %s: %w", file, err) }

// sequence yields what produce emits, then its error, if any. Once emit has
// returned false, produce must return nil.
func sequence[T any](produce func(emit func(T) bool) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err := produce(func(value T) bool { return yield(value, nil) }); err != nil {
			var zero T
			yield(zero, err)
		}
	}
}

// rowError blames err on a row of a chunk, and on that row's place in its file.
func rowError(row int, where string, err error) error {
	e, _ := errors.AsType[*errs.RowError](errs.AtRow(row, err))
	e.Where = where
	return e
}
