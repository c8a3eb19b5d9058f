package parquet

import (
	"errors"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"github.com/hudi-go/hudi/internal/column"
)

// readWindow bounds the memory that one column's stored bytes take, unless a page is larger.
const readWindow = 2 << 20

// stretch is consecutive pages of a chunk, and the row that the first starts at.
type stretch struct {
	extent
	row int
}

// chunkReader steps through the rows of one chunk, reading only the pages that it was planned for.
type chunkReader struct {
	pageDecoder
	source  io.ReaderAt
	plan    []stretch
	unread  extent // of the current stretch
	buffer  []byte
	stored  []byte // the part of buffer that has not been parsed
	current page
	row     int // the next row of current
}

var chunkReaders = sync.Pool{New: func() any { return new(chunkReader) }}

func (f File) openChunk(group int, l *leaf, ranges []Range) (*chunkReader, error) {
	chunk := &f.chunk(group, l.index).MetaData
	whole := chunkExtent(chunk)
	plan := []stretch{{whole, 0}}
	// Reading the offset index pays only if it can save more than it costs.
	if whole.size > max(1<<10, 4*int64(f.chunk(group, l.index).OffsetIndexLength)) && skipsMuch(ranges, f.GroupRows(group)) {
		pages, err := f.pageLocations(group, l.index)
		if err != nil {
			return nil, err
		}
		if len(pages) > 0 {
			plan = planPages(whole, pages, ranges)
		}
	}
	r := chunkReaders.Get().(*chunkReader)
	r.reset(l, chunk.Codec, int(chunk.NumValues))
	r.source, r.plan, r.unread, r.stored, r.current, r.row = f.Source, plan, extent{}, nil, page{}, 0
	return r, nil
}

func (r *chunkReader) close() {
	r.source = nil
	chunkReaders.Put(r)
}

// readTogether fetches small chunks that lie side by side with one request, into the buffer of the first.
func readTogether(readers []*chunkReader) error {
	for len(readers) > 0 {
		first, n := readers[0], 0
		all := extent{offset: first.plan[0].offset}
		for ; n < len(readers) && len(readers[n].plan) == 1 && readers[n].plan[0].offset == all.end() && all.size+readers[n].plan[0].size <= readWindow; n++ {
			all.size += readers[n].plan[0].size
		}
		if n > 1 {
			first.buffer = slices.Grow(first.buffer[:0], int(all.size)+padding)[:all.size]
			if err := readAt(first.source, first.buffer, all.offset); err != nil {
				return err
			}
			for _, r := range readers[:n] {
				r.stored, r.row, r.plan = first.buffer[r.plan[0].offset-all.offset:][:r.plan[0].size], r.plan[0].row, nil
			}
		}
		readers = readers[max(n, 1):]
	}
	return nil
}

// skipsMuch reports whether the ranges leave a gap of a fiftieth of the rows.
func skipsMuch(ranges []Range, rows int) bool {
	end := 0
	for _, r := range ranges {
		if r.From-end > rows/50 {
			return true
		}
		end = r.To
	}
	return rows-end > rows/50
}

// planPages returns the dictionary, then the pages that hold any of the ranges.
func planPages(whole extent, pages []format.PageLocation, ranges []Range) []stretch {
	plan := []stretch{{extent{whole.offset, pages[0].Offset - whole.offset}, 0}}
	for i, p := range pages {
		for len(ranges) > 0 && int64(ranges[0].To) <= p.FirstRowIndex {
			ranges = ranges[1:]
		}
		if len(ranges) == 0 || i+1 < len(pages) && int64(ranges[0].From) >= pages[i+1].FirstRowIndex {
			continue
		}
		if last := &plan[len(plan)-1]; last.end() == p.Offset {
			last.size += int64(p.CompressedPageSize)
		} else {
			plan = append(plan, stretch{extent{p.Offset, int64(p.CompressedPageSize)}, int(p.FirstRowIndex)})
		}
	}
	return plan
}

var errShortChunk = errors.New("a column has fewer rows than its row group")

func (r *chunkReader) stretchDone() bool { return len(r.stored) == 0 && r.unread.size == 0 }

func (r *chunkReader) nextStored() (storedPage, error) {
	for r.stretchDone() {
		if len(r.plan) == 0 {
			return storedPage{}, errShortChunk
		}
		r.unread, r.row, r.plan = r.plan[0].extent, r.plan[0].row, r.plan[1:]
	}
	for {
		p, err := parsePage(r.stored)
		if !errors.Is(err, errShortThrift) || r.unread.size == 0 {
			r.stored = r.stored[len(p.whole):]
			return p, err
		}
		kept := len(r.stored)
		more := int(min(r.unread.size, int64(max(readWindow, kept))))
		r.buffer = slices.Grow(append(r.buffer[:0], r.stored...), more+padding)[:kept+more]
		if err := readAt(r.source, r.buffer[kept:], r.unread.offset); err != nil {
			return p, err
		}
		r.stored, r.unread = r.buffer, extent{r.unread.offset + int64(more), r.unread.size - int64(more)}
	}
}

// nextPage decodes the next data page, passing over those that are known to end before row.
func (r *chunkReader) nextPage(row int) error {
	for {
		stored, err := r.nextStored()
		if err != nil {
			return err
		}
		switch h := &stored.header; h.Type {
		case format.DictionaryPage:
			if err := r.decodeDictionary(&stored); err != nil {
				return err
			}
		case format.DataPage, format.DataPageV2:
			rows := int(max(h.DataPageHeader.V.NumValues, h.DataPageHeaderV2.V.NumValues))
			if r.leaf.maxRep > 0 || r.row+rows > row {
				r.current, err = r.decode(&stored)
				return err
			}
			r.row += rows
		}
	}
}

// seek moves forward to the start of a row.
func (r *chunkReader) seek(row int) error {
	for r.row+r.current.rows <= row {
		r.row, r.current = r.row+r.current.rows, page{}
		if err := r.nextPage(row); err != nil {
			return err
		}
	}
	if row < r.row {
		return errors.New("an offset index does not match its pages")
	}
	_, err := r.current.cut(r.leaf, row-r.row)
	r.row = row
	return err
}

// read appends a range of rows, which must not start before the end of the last.
func (r *chunkReader) read(out *leafRows, rows Range) error {
	if err := r.seek(rows.From); err != nil {
		return err
	}
	for {
		head := r.current.levels.cut(r.leaf, min(r.current.rows, rows.To-r.row))
		out.add(r.leaf, head)
		r.row += head.rows
		if err := r.readValues(&out.Values, head.values); err != nil {
			return err
		}
		// A row of a repeated column can go on in the next page.
		mayContinue := r.leaf.maxRep > 0 && r.current.slots == 0 && !r.stretchDone()
		if r.row == rows.To && !mayContinue {
			return nil
		}
		if err := r.nextPage(r.row); err != nil {
			return err
		}
	}
}

func (r *chunkReader) readValues(out *column.Values, n int) (err error) {
	if !r.current.indexed {
		r.current.data, err = readPlain(out, r.current.data, n)
		return err
	}
	indexes := column.As[int32](r.current.data[:indexWidth*n])
	r.current.data = r.current.data[indexWidth*n:]
	if len(out.Data)+n*len(r.dictionary.Data) > math.MaxInt32 && out.Width == 0 {
		size := len(out.Data)
		for _, i := range indexes {
			size += len(r.dictionary.At(int(i)))
		}
		if size > math.MaxInt32-column.Slack {
			return errors.New("a few rows of one column decode to more than 2 GiB")
		}
	}
	out.AddTaken(&r.dictionary, indexes)
	return nil
}

// valueSize estimates the decoded size of one value, once the first page has been read.
func (r *chunkReader) valueSize() int {
	switch {
	case r.leaf.width > 0:
		return r.leaf.width
	case r.current.indexed:
		return 1 + (len(r.dictionary.Data)-column.Slack)/max(r.dictionary.Count(), 1)
	}
	return max(len(r.current.data)/max(r.current.values, 1)-3, 1)
}
