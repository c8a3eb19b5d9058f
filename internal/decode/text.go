package decode

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"runtime"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
)

// MaxRecordSize is the most bytes that a record of a JSON or CSV file may have.
const MaxRecordSize = 64 << 20

var errRecordSize = fmt.Errorf("the record is over %d MiB", MaxRecordSize>>20)

// headSize is how much of a file is read to learn its layout.
const headSize = 256 << 10

// textFormat parses one text file. Its methods may be called concurrently.
type textFormat interface {
	// cut returns the length of the whole records that data starts with, or of most of them.
	cut(data []byte) int
	convert(b block, want rows.Want) (*rows.Input, error)
	observe(b block, skipBad bool) (*shape, error)
}

// textSource only cuts its file into blocks, so that they are parsed in parallel.
type textSource struct {
	file File
	// begin learns the format from the head of the file, and skips what comes before the records.
	begin func(head *block) (textFormat, error)
}

func (s textSource) Chunks(ctx context.Context, want rows.Want) iter.Seq2[rows.Chunk, error] {
	// A short record still fills every column, so a wide table takes smaller blocks.
	const usualColumns = 32
	size := max(headSize, rows.ChunkBytes*usualColumns/max(len(want.Row.Fields), usualColumns))
	return sequence(func(emit func(rows.Chunk) bool) error {
		return s.eachBlock(ctx, size, func(format textFormat, b block) bool {
			return emit(func() (*rows.Input, error) { return format.convert(b, want) })
		})
	})
}

func (s textSource) Schema(ctx context.Context) (*schema.Schema, error) { return Infer(ctx, s) }

// observe adds every row of the file to row.
func (s textSource) observe(ctx context.Context, row *shape, skipBad bool) error {
	tasks := sequence(func(emit func(parallel.Task[*shape]) bool) error {
		return s.eachBlock(ctx, rows.ChunkBytes, func(format textFormat, b block) bool {
			return emit(parallel.One(func(context.Context) (*shape, error) { return format.observe(b, skipBad) }))
		})
	})
	for part, err := range parallel.Flatten(ctx, runtime.GOMAXPROCS(0), 1, tasks) {
		if err != nil {
			return err
		}
		row.merge(part)
	}
	return nil
}

// eachBlock emits blocks of about size bytes. The last may hold no record.
func (s textSource) eachBlock(ctx context.Context, size int, emit func(textFormat, block) bool) error {
	return s.file.read(func(content *bufio.Reader) error {
		text := transform.NewReader(content, unicode.BOMOverride(transform.Nop))
		pending := block{file: s.file.Name, line: 1}
		if err := pending.fill(text, headSize); err != nil {
			return err
		}
		format, err := s.begin(&pending)
		if err != nil {
			return err
		}
		for ctx.Err() == nil {
			if len(pending.data) > MaxRecordSize {
				return pending.fault(fmt.Errorf("%w: look for a quote or bracket that is not closed", errRecordSize))
			}
			if err := pending.fill(text, min(max(size, 2*len(pending.data)), MaxRecordSize+1)); err != nil {
				return err
			}
			if pending.last {
				emit(format, pending)
				return nil
			}
			if n := format.cut(pending.data); n > 0 && !emit(format, pending.take(n)) {
				return nil
			}
		}
		return ctx.Err()
	})
}

// block is a stretch of a text file.
type block struct {
	file string
	line int // on which data starts
	data []byte
	last bool // the file ends with it
}

// fill reads until b has size bytes or the file ends.
func (b *block) fill(r io.Reader, size int) error {
	if b.last || len(b.data) >= size {
		return nil
	}
	b.data = append(make([]byte, 0, size), b.data...)
	for len(b.data) < size && !b.last {
		n, err := r.Read(b.data[len(b.data):size])
		if b.data, b.last = b.data[:len(b.data)+n], err == io.EOF; err != nil && !b.last {
			return readError(b.file, err)
		}
	}
	return nil
}

// take removes the first n bytes and returns them.
func (b *block) take(n int) block {
	taken := block{file: b.file, line: b.line, data: b.data[:n]}
	b.data, b.line = b.data[n:], b.line+countLines(taken.data)
	return taken
}

// countLines counts LF, CRLF and CR alike.
func countLines(data []byte) int {
	lines := bytes.Count(data, []byte("\n"))
	if bytes.IndexByte(data, '\r') >= 0 {
		lines += bytes.Count(data, []byte("\r")) - bytes.Count(data, []byte("\r\n"))
	}
	return lines
}

func where(file string, line int) string { return fmt.Sprintf("%s line %d", file, line) }

// fault blames err on the line where b starts.
func (b *block) fault(err error) error { return rowError(0, where(b.file, b.line), err) }

var errNotUTF8 = errors.New("the text is not valid UTF-8: save it as UTF-8")

func (b block) checkUTF8() error {
	if utf8.Valid(b.data) {
		return nil
	}
	for at := 0; ; {
		r, size := utf8.DecodeRune(b.data[at:])
		if r == utf8.RuneError && size == 1 {
			b.take(at)
			return b.fault(errNotUTF8)
		}
		at += size
	}
}

// sampleRows is how many rows show the room that the rest of a block will need.
const sampleRows = 128

// reserve spares columns that hold the first rows of b from growing step by step.
func (b *block) reserve(cols []*column.Vector) {
	const shortestRow = 16 // so that blank lines cannot claim much
	rowsLeft := min(bytes.Count(b.data, []byte("\n")), len(b.data)/shortestRow)
	for _, v := range cols {
		switch {
		case v == nil || v.Type.Nested():
		case v.Width > 0:
			v.Data = slices.Grow(v.Data, min(rowsLeft*v.Width, len(b.data)))
		default:
			v.Data = slices.Grow(v.Data, min(rowsLeft*(len(v.Data)/v.Len+1), len(b.data)))
			v.Offsets = slices.Grow(v.Offsets, rowsLeft)
		}
	}
}

// places records the line on which each row of a block starts. It holds none
// of the block's text, which can be freed while the rows live on.
type places struct {
	file  string
	first int
	lines []int32 // counted from first
}

func (b *block) places() *places { return &places{file: b.file, first: b.line} }

func (p *places) add(line int) { p.lines = append(p.lines, int32(line-p.first)) }

func (p *places) where(row int) string { return where(p.file, p.first+int(p.lines[row])) }

// fault blames err on the newest row.
func (p *places) fault(err error) error {
	row := len(p.lines) - 1
	return rowError(row, p.where(row), err)
}
