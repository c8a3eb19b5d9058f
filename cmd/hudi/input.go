package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/hudi-go/hudi/internal/decode"
)

// inputs turns file arguments into sources of rows.
type inputs struct {
	format string
	csv    decode.CSVOptions
	copies []string // of the pipes, which cannot be read twice
}

var inputFormat = oneOf("FORMAT", "jsonl", "json", "ndjson", "csv", "tsv", "parquet", "avro")

func (in *inputs) define(cmd *cobra.Command) {
	inputFormat.define(cmd, &in.format, "input-format", "jsonl, csv, tsv, parquet or avro (default by each file's extension)")
	character.define(cmd, &in.csv.Separator, "separator", "CSV: what separates cells, such as ';' or tab (default detected)")
	character.define(cmd, &in.csv.DecimalMark, "decimal-mark", "CSV: . or , for numbers such as 1,234")
	oneOf("ORDER", decode.DayFirst, decode.MonthFirst).define(cmd, &in.csv.DateOrder, "date-order", "CSV: dmy or mdy, for dates such as 01/02/2024")
	boolean.define(cmd, &in.csv.Raw, "csv-raw", "CSV: keep the apostrophe in a cell such as \"'=1+1\"")
}

var character = scalar("CHAR", func(text string) (byte, error) {
	switch {
	case text == "tab", text == `\t`:
		return '\t', nil
	case len(text) != 1:
		return 0, errors.New("give one ASCII character")
	}
	return text[0], nil
})

// open returns the rows of the named files, where "-" is stdin. They can be read until close is called.
func (in *inputs) open(ctx context.Context, names []string, stdin io.Reader) (decode.Concat, error) {
	sources := make(decode.Concat, len(names))
	for i, name := range names {
		path, known, err := name, false, error(nil)
		if name == "-" {
			name = "standard input"
		}
		file := decode.File{Name: name, Open: func() (io.ReadCloser, error) { return os.Open(path) }}
		switch sources[i], known = decode.ByName(in.format, in.csv, file); {
		case !known:
			err = fmt.Errorf("the name %q does not tell its format: give --input-format jsonl, csv, tsv, parquet or avro", path)
		case path == "-":
			path, err = in.copyOf(ctx, name, func() (io.ReadCloser, error) { return io.NopCloser(stdin), nil })
		default:
			path, err = in.regularFile(ctx, path)
		}
		if err != nil {
			return nil, err
		}
	}
	return sources, nil
}

func opener(path string) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return os.Open(path) }
}

// regularFile returns the path, or that of a copy if it is a pipe.
func (in *inputs) regularFile(ctx context.Context, path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case info.IsDir():
		return "", fmt.Errorf("%s is a folder: name the files in it", path)
	case !info.Mode().IsRegular():
		return in.copyOf(ctx, path, opener(path))
	}
	return path, nil
}

// copyOf saves a stream in a temporary file, and returns its path.
func (in *inputs) copyOf(ctx context.Context, name string, open func() (io.ReadCloser, error)) (string, error) {
	file, err := os.CreateTemp("", "hudi-input-")
	if err != nil {
		return "", err
	}
	in.copies = append(in.copies, file.Name())
	// Nothing interrupts a wait on a pipe, so an interrupt leaves this goroutine behind.
	copied := make(chan error, 1)
	go func() {
		stream, err := open()
		if err == nil {
			_, err = io.Copy(file, stream)
			err = errors.Join(err, stream.Close())
		}
		copied <- err
	}()
	select {
	case err = <-copied:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return "", fmt.Errorf("reading %s: %w", name, err)
	}
	return file.Name(), nil
}

func (in *inputs) close() {
	for _, path := range in.copies {
		_ = os.Remove(path) // a stray temporary file must not fail a write that has committed
	}
}
