// Package dfs is a source of the files that land in a folder, on any storage: JSON lines, CSV, Parquet or Avro.
package dfs

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/hudi-go/hudi/internal/decode"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/storage"
)

// Format is a kind of file. All but Parquet can be gzipped, under a name that ends in .gz.
type Format string

// The formats.
const (
	JSON    Format = "json"
	CSV     Format = "csv"
	Parquet Format = "parquet"
	Avro    Format = "avro"
)

// CSVOptions settle what a CSV file leaves open.
type CSVOptions = decode.CSVOptions

// Source reads each file once, oldest first, and again if its modification time changes. It skips empty
// files, and files and folders whose names start with . or _: write a file under such a name, then rename it.
//
// Its checkpoint is the newest modification time that it has read, and a round's limit is in bytes. It also
// remembers the newest 5,000 files, so that one that lands late is read unless it is older than all of those.
type Source struct {
	Root storage.Location
	// Format is that of every file. By default each file's extension tells.
	Format Format
	CSV    CSVOptions
	// Logger is told of fields that the schema lacks, and of files that are too late.
	Logger *slog.Logger

	warned sync.Map
}

// Close implements [source.Source]. The root stays the caller's to close.
func (s *Source) Close() error { return nil }

func isHidden(key string) bool { return strings.ContainsAny(path.Base(key)[:1], "._") }

// Next implements [source.Source].
func (s *Source) Next(ctx context.Context, r source.Request) (*source.Round, error) {
	read, err := parseHistory(r.From)
	if err != nil {
		return nil, err
	}
	files, err := s.Root.List(ctx, "", storage.ListOptions{Descend: func(dir string) bool { return !isHidden(dir) }})
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(f storage.Entry) bool { return f.Size == 0 || isHidden(f.Key) })
	due, late := read.choose(files, r.Limit)
	if late > 0 {
		s.warnOnce(ctx, fmt.Sprint("late ", late, read.floor), "files have landed that are older than all those remembered, and are not read: touch them", "files", late, "root", s.Root)
	}
	if len(due) == 0 {
		return &source.Round{End: r.From, Summary: fmt.Sprintf("none of the %d files in %v is new", len(files), s.Root)}, nil
	}
	round := &source.Round{End: read.after(due, files), Summary: fmt.Sprintf("%d files in %v, from %s to %s", len(due), s.Root, due[0].Key, due[len(due)-1].Key)}
	contents, isTyped := make(decode.Concat, len(due)), true
	for i, file := range due {
		if contents[i], err = s.contentOf(ctx, file); err != nil {
			return nil, err
		}
		_, declares := contents[i].(rows.Typed)
		isTyped = isTyped && declares
	}
	if round.Schema = r.Schema; round.Schema == nil && !isTyped {
		round.Schema = meta.WithDeleteFlag(r.Fallback)
	}
	if round.Schema == nil {
		if round.Schema, err = decode.Infer(ctx, contents...); err != nil {
			return nil, err
		}
	}
	round.Parts = s.partsOf(ctx, contents, round.Schema)
	return round, nil
}

func (s *Source) warnOnce(ctx context.Context, about, message string, args ...any) {
	if _, repeated := s.warned.LoadOrStore(about, nil); !repeated && s.Logger != nil {
		s.Logger.WarnContext(ctx, message, args...)
	}
}

func (s *Source) contentOf(ctx context.Context, file storage.Entry) (decode.Source, error) {
	content, known := decode.ByName(string(s.Format), s.CSV, decode.File{Name: file.Key, Open: func() (io.ReadCloser, error) {
		const readAhead = 8 << 20 // since each read may be a request
		opened, err := s.Root.Open(ctx, file.Key)
		if err != nil {
			return nil, err
		}
		whole := io.NewSectionReader(opened, 0, file.Size)
		return openFile{bufio.NewReaderSize(whole, int(min(file.Size, readAhead))), whole, whole, opened}, nil
	}})
	if !known {
		return nil, errs.New(errs.Invalid, "the format of %s is unknown: name the source's format as json, csv, parquet or avro", cmp.Or(string(s.Format), file.Key))
	}
	return content, nil
}

// openFile is read either in order or, as Parquet is, by position.
type openFile struct {
	io.Reader
	io.ReaderAt
	io.Seeker
	io.Closer
}

func (s *Source) partsOf(ctx context.Context, contents decode.Concat, as *schema.Schema) func(func(source.Part, error) bool) {
	want := rows.Want{Row: as.Row(), IgnoreOthers: true, FillNested: true, SetAside: true, Unknown: func(field string) {
		s.warnOnce(ctx, "field "+field, "the schema has no such field, so its values are left out", "field", field)
	}}
	return func(yield func(source.Part, error) bool) {
		for chunk, err := range contents.Chunks(ctx, want) {
			if !yield(func() (source.Batch, error) { return batchOf(chunk, as) }, err) {
				return
			}
		}
	}
}

func batchOf(chunk rows.Chunk, as *schema.Schema) (b source.Batch, _ error) {
	in, err := chunk()
	if err != nil {
		return b, err
	}
	for _, bad := range in.Bad {
		b.Bad = append(b.Bad, source.BadRecord{Record: source.Record{Place: bad.Where, Raw: bad.Raw}, Err: bad.Err})
	}
	if in.Len == 0 {
		return b, nil
	}
	if err := in.FillMissing(as.Row()); err != nil {
		return b, err
	}
	b.Rows, b.Origin = rows.ToArrow(&in.Batch, as.Arrow()), func(row int) source.Record { return source.Record{Place: in.Where(row)} }
	return b, nil
}
