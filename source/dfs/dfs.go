// Package dfs is a source of the files that land in a folder, on any storage: JSON lines, CSV, Parquet or Avro.
package dfs

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/hudi-go/hudi/internal/decode"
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
//
// A file that cannot be read to its end is one bad record, and gives no rows, so that a mended copy repeats none.
type Source struct {
	Root storage.Location
	// Format is that of every file. By default each file's extension tells.
	Format Format
	CSV    CSVOptions
	// Logger is told of fields that the schema lacks, and of files that are too late.
	Logger *slog.Logger

	warned  sync.Map
	damaged sync.Map // the cause, by the version of the file
}

// Close implements [source.Source]. The root stays the caller's to close.
func (s *Source) Close() error { return nil }

func isHidden(key string) bool { return strings.ContainsAny(path.Base(key)[:1], "._") }

// Next implements [source.Source].
func (s *Source) Next(ctx context.Context, r source.Request) (*source.Round, error) {
	if err := decode.CheckCSV(s.CSV); err != nil {
		return nil, err
	}
	read, err := parseHistory(r.From)
	if err != nil {
		return nil, err
	}
	files, err := s.Root.List(ctx, "", storage.ListOptions{Descend: func(dir string) bool { return !isHidden(dir) }})
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(f storage.Entry) bool { return f.Size == 0 || isHidden(f.Key) })
	due, late, waiting := read.choose(files, r.Limit)
	if late > 0 {
		s.warnOnce(ctx, fmt.Sprint("late ", late, read.floor), "files have landed that are older than all those remembered, and are not read: touch them", "files", late, "root", s.Root)
	}
	if len(due) == 0 {
		return &source.Round{End: r.From, Lag: &waiting, Summary: fmt.Sprintf("none of the %d files in %v is new", len(files), s.Root)}, nil
	}
	round := &source.Round{End: read.after(due, files), Lag: &waiting, Summary: fmt.Sprintf("%d files in %v, from %s to %s", len(due), s.Root, due[0].Key, due[len(due)-1].Key)}
	inputs, isTyped := make([]*input, len(due)), true
	for i, file := range due {
		if inputs[i], err = s.inputOf(ctx, file); err != nil {
			return nil, err
		}
		_, declares := inputs[i].content.(rows.Typed)
		isTyped = isTyped && declares
	}
	if round.Schema = r.Schema; round.Schema == nil && !isTyped {
		round.Schema = meta.WithDeleteFlag(r.Fallback)
	}
	if round.Schema == nil {
		if round.Schema, err = infer(ctx, inputs, r.SetsAside); err != nil {
			return nil, err
		}
	}
	round.Parts = s.partsOf(ctx, inputs, round.Schema)
	return round, nil
}

// infer returns nil if it may go past faults, and no record shows a field.
func infer(ctx context.Context, inputs []*input, pastFaults bool) (*schema.Schema, error) {
	sound := slices.DeleteFunc(slices.Clone(inputs), func(in *input) bool { return pastFaults && in.damage() != nil })
	contents := make([]decode.Source, len(sound))
	for i, in := range sound {
		contents[i] = in.content
	}
	if !pastFaults { // or a table would be created from what is left of a round that is to fail
		return decode.Infer(ctx, contents...)
	}
	found, err := decode.InferDespite(ctx, func(i int, err error) error { return sound[i].excuse(ctx, err) }, contents...)
	if errors.Is(err, decode.ErrNoFields) {
		return nil, nil
	}
	return found, err
}

func (s *Source) warnOnce(ctx context.Context, about, message string, args ...any) {
	if _, repeated := s.warned.LoadOrStore(about, nil); !repeated && s.Logger != nil {
		s.Logger.WarnContext(ctx, message, args...)
	}
}

func (s *Source) partsOf(ctx context.Context, inputs []*input, as *schema.Schema) iter.Seq2[source.Part, error] {
	want := rows.Want{Row: &schema.Type{Kind: schema.Struct}, IgnoreOthers: true, FillNested: true, SetAside: true, Unknown: func(field string) {
		s.warnOnce(ctx, "field "+field, "the schema has no such field, so its values are left out", "field", field)
	}}
	if as != nil {
		want.Row = as.Row()
	}
	return func(yield func(source.Part, error) bool) {
		for _, in := range inputs {
			for part, err := range in.parts(ctx, want, as) {
				if !yield(part, err) || err != nil {
					return
				}
			}
		}
	}
}

func batchOf(in *rows.Input, as *schema.Schema) (b source.Batch, _ error) {
	for _, bad := range in.Bad {
		b.Bad = append(b.Bad, source.BadRecord{Record: source.Record{Place: bad.Where, Raw: bad.Raw}, Err: bad.Err})
	}
	if in.Len == 0 {
		return b, nil
	}
	if as == nil {
		return b, decode.ErrNoFields
	}
	if err := in.FillMissing(as.Row()); err != nil {
		return b, err
	}
	b.Rows, b.Origin = rows.ToArrow(&in.Batch, as.Arrow()), func(row int) source.Record { return source.Record{Place: in.Where(row)} }
	return b, nil
}
