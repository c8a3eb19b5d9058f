package hfile

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"sort"
	"sync"

	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/wire"
)

// cells walks the entries of one block.
type cells struct {
	wire.Cursor
	// Key and Value are the current entry's, until the next is read.
	Key, Value []byte
	buffer     bytes.Buffer
}

// window is some consecutive bytes of a file.
type window struct {
	from int64
	data []byte
}

func (f *File) blockIn(w window, number int) (block, error) {
	place := f.blocks.extents[number]
	c := wire.Cursor{Data: w.data[place.from-w.from : place.to-w.from]}
	b := readBlock(&c)
	return b, c.Err
}

func (f *File) enter(c *cells, w window, number int) {
	b, err := f.blockIn(w, number)
	content, contentErr := b.content(f.codec, dataMagic, &c.buffer)
	if c.Data = content; cmp.Or(err, contentErr) != nil {
		c.Fail(cmp.Or(err, contentErr))
	}
}

func (f *File) next(c *cells) bool {
	if len(c.Data) == 0 {
		return false
	}
	keySize, valueSize := c.Uint32(), c.Uint32()
	c.Key = rowOf(&c.Cursor, c.Take(uint64(keySize)))
	if c.Value = c.Take(uint64(valueSize)); f.hasVersions {
		readVInt(&c.Cursor)
	}
	return c.Err == nil
}

// Get calls found with the value of each of the keys, which ascend, that the file has. It does
// so from several goroutines, and the value lasts only for the call.
func (f *File) Get(ctx context.Context, source io.ReaderAt, keys [][]byte, found func(key int, value []byte) error) error {
	// Blocks that are near each other share a request.
	const gap, longest, parallelReads = 8 << 10, 256 << 10, 32
	type visit struct{ block, from, to int }
	var runs [][]visit
	extents := f.blocks.extents
	for from := 0; from < len(keys); {
		number := sort.Search(len(extents), func(i int) bool { return bytes.Compare(f.blocks.keys.At(i), keys[from]) > 0 }) - 1
		to := from + 1 + sort.Search(len(keys)-from-1, func(i int) bool {
			return number+1 < len(extents) && bytes.Compare(keys[from+1+i], f.blocks.keys.At(number+1)) >= 0
		})
		v, last := visit{number, from, to}, len(runs)-1
		switch from = to; {
		case number < 0:
		case last >= 0 && isNear(extents[runs[last][0].block], extents[runs[last][len(runs[last])-1].block], extents[number], gap, longest):
			runs[last] = append(runs[last], v)
		default:
			runs = append(runs, []visit{v})
		}
	}
	return parallel.Each(ctx, len(runs), parallelReads, func(_ context.Context, i int) (err error) {
		w := window{from: extents[runs[i][0].block].from}
		if w.data, err = f.read(source, extent{w.from, extents[runs[i][len(runs[i])-1].block].to}); err != nil {
			return err
		}
		c := cellPool.Get().(*cells)
		defer cellPool.Put(c)
		c.Err = nil
		for _, v := range runs[i] {
			for f.enter(c, w, v.block); v.from < v.to && err == nil && f.next(c); {
				for v.from < v.to && bytes.Compare(keys[v.from], c.Key) < 0 {
					v.from++
				}
				if v.from < v.to && bytes.Equal(keys[v.from], c.Key) {
					err = found(v.from, c.Value)
				}
			}
		}
		if c.Err != nil {
			return f.corrupt(c.Err)
		}
		return err
	})
}

var cellPool = sync.Pool{New: func() any { return new(cells) }}

func isNear(first, last, next extent, gap, longest int64) bool {
	return next.from >= last.to && next.from-last.to <= gap && next.to-first.from <= longest
}

// Scanner walks a file's entries in order.
type Scanner struct {
	cells
	file   *File
	source io.ReaderAt
	ahead  window
	block  int    // the next to enter
	seen   uint64 // entries
	err    error
}

// Scan returns a scanner that is before the first entry.
func (f *File) Scan(source io.ReaderAt) *Scanner { return &Scanner{file: f, source: source} }

// Next moves to the next entry, and reports false at the end or on an error.
func (s *Scanner) Next() bool {
	for !s.file.next(&s.cells) {
		if s.Cursor.Err != nil || !s.fetch() {
			return false
		}
		s.file.enter(&s.cells, s.ahead, s.block)
		s.block++
	}
	s.seen++
	return true
}

// fetch makes sure that the next block, if there is one, has been read.
func (s *Scanner) fetch() bool {
	const readAhead = 1 << 20
	extents := s.file.blocks.extents
	if s.err != nil || s.block == len(extents) {
		return false
	}
	if next := extents[s.block]; next.to > s.ahead.from+int64(len(s.ahead.data)) || s.ahead.data == nil {
		s.ahead.from = next.from
		s.ahead.data, s.err = s.file.read(s.source, extent{next.from, max(next.to, min(next.from+readAhead, extents[len(extents)-1].to))})
	}
	return s.err == nil
}

// Err returns what stopped the scanner before the end.
func (s *Scanner) Err() error {
	if s.Cursor.Err != nil {
		return s.file.corrupt(s.Cursor.Err)
	}
	return s.err
}

// CopyTo moves past the whole blocks that come next and end before a key, or all but the last if it is
// nil, and adds them to w without inflating them. The caller has added the current entry, and must call Settle.
func (s *Scanner) CopyTo(w *Writer, before []byte) {
	f := s.file
	for len(s.Data) == 0 && f.codec == gzipped && f.hasVersions && s.block+1 < len(f.blocks.extents) &&
		(before == nil || bytes.Compare(f.blocks.keys.At(s.block+1), before) <= 0) && s.fetch() {
		b, err := f.blockIn(s.ahead, s.block)
		if err != nil {
			s.Fail(err)
			return
		}
		w.flush()
		w.addBlock(f.blocks.keys.At(s.block), b)
		w.last = append(w.last[:0], f.blocks.keys.At(s.block)...)
		s.block++
	}
}

// Settle, at the end of the scan, counts the entries that CopyTo added to w.
func (s *Scanner) Settle(w *Writer) { w.entries += s.file.entries - min(s.seen, s.file.entries) }
