package dfs

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/hudi-go/hudi/internal/decode"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/storage"
)

// input is a file of a round.
type input struct {
	version
	content decode.Source
	damaged *sync.Map // the source's
	// unreadable says that storage has failed, which can look like damage to a decoder.
	unreadable atomic.Bool
}

type version struct {
	key            string
	size, modified int64
}

func (s *Source) inputOf(ctx context.Context, file storage.Entry) (*input, error) {
	in := &input{version: version{file.Key, file.Size, file.Modified.UnixNano()}, damaged: &s.damaged}
	content, known := decode.ByName(string(s.Format), s.CSV, decode.File{Name: file.Key, Open: func() (io.ReadCloser, error) {
		const readAhead = 8 << 20 // since each read may be a request
		opened, err := s.Root.Open(ctx, file.Key)
		if err != nil {
			in.unreadable.Store(true)
			return nil, err
		}
		whole := io.NewSectionReader(watched{opened, &in.unreadable}, 0, file.Size)
		return openFile{bufio.NewReaderSize(whole, int(min(file.Size, readAhead))), whole, whole, opened}, nil
	}})
	if in.content = content; !known {
		return nil, errs.New(errs.Invalid, "the format of %s is unknown: name the source's format as json, csv, parquet or avro", cmp.Or(string(s.Format), file.Key))
	}
	return in, nil
}

// openFile is read either in order or, as Parquet is, by position.
type openFile struct {
	io.Reader
	io.ReaderAt
	io.Seeker
	io.Closer
}

// watched notes a read that falls short.
type watched struct {
	io.ReaderAt
	failed *atomic.Bool
}

func (w watched) ReadAt(p []byte, offset int64) (int, error) {
	n, err := w.ReaderAt.ReadAt(p, offset)
	if n < len(p) {
		w.failed.Store(true)
	}
	return n, err
}

// damage returns what has been found wrong with the file, or nil.
func (in *input) damage() error {
	cause, _ := in.damaged.Load(in.version)
	err, _ := cause.(error)
	return err
}

// excuse remembers a failure as the file's damage, unless another try or another setting could avoid it. Then it returns the failure.
func (in *input) excuse(ctx context.Context, err error) error {
	if in.unreadable.Load() || ctx.Err() != nil || errors.Is(err, errs.SchemaMismatch) || errors.Is(err, errs.Unsupported) {
		return err
	}
	in.damaged.LoadOrStore(in.version, fmt.Errorf("none of the file is written: %w", err))
	return nil
}

// parts yields the file's rows, or else the file as a bad record. Damage that shows once rows have gone out makes the round start again.
func (in *input) parts(ctx context.Context, want rows.Want, as *schema.Schema) iter.Seq2[source.Part, error] {
	again := func(err error) error { return cmp.Or(in.excuse(ctx, err), source.ErrSchemaChanged) }
	return func(yield func(source.Part, error) bool) {
		if in.damage() == nil {
			started := false
			for chunk, err := range in.content.Chunks(ctx, want) {
				if err != nil && !started && in.excuse(ctx, err) == nil {
					break
				} else if err != nil {
					yield(nil, again(err))
					return
				}
				if started = true; !yield(func() (source.Batch, error) {
					converted, err := chunk()
					if err != nil {
						return source.Batch{}, again(err)
					}
					return batchOf(converted, as)
				}, nil) {
					return
				}
			}
			if started { // any damage is for its parts to report
				return
			}
		}
		if err := in.damage(); err != nil {
			yield(source.Ready(source.Batch{Bad: []source.BadRecord{{Record: source.Record{Place: in.key}, Err: err}}}), nil)
		}
	}
}
