package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
)

const magic = "PAR1"

// Footer is a file's parsed metadata. It is immutable, so it can be cached and shared.
type Footer struct {
	name   string
	size   int64
	meta   format.FileMetaData
	large  map[int]extent // where the key-value entries that were not read are
	tree   *tree
	starts []int64 // the first row of each row group, then the number of rows
}

// File is a footer and the means to read the rest.
type File struct {
	*Footer
	Source io.ReaderAt
}

// ReadFooter parses the metadata of the file with the given name and size.
func ReadFooter(source io.ReaderAt, name string, size int64) (_ *Footer, err error) {
	f := &Footer{name: name, size: size, large: map[int]extent{}}
	defer f.explain(&err)
	if size < int64(2*len(magic)+4) {
		return nil, errors.New("it is too short to be Parquet")
	}
	tail := make([]byte, min(size, 4<<10))
	if err := readAt(source, tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	switch string(tail[len(tail)-4:]) {
	case magic:
	case "PARE":
		return nil, errs.New(errs.Unsupported, "encrypted Parquet is not supported")
	default:
		return nil, errors.New("it does not end like a Parquet file")
	}
	length := int64(binary.LittleEndian.Uint32(tail[len(tail)-8:]))
	if length > size-12 {
		return nil, errors.New("its footer is longer than the file")
	}
	w := walker{source: &withTail{source, tail, size}, next: size - 8 - length, end: size - 8, cut: f.large}
	if w.walk(thriftStruct, 0); w.err != nil {
		return nil, w.err
	}
	if err := thrift.Unmarshal(&compact, w.buf[:w.pos], &f.meta); err != nil {
		return nil, err
	}
	if f.tree, err = parseTree(f.meta.Schema); err != nil {
		return nil, err
	}
	return f, f.checkGroups()
}

// withTail answers from memory the reads that fall within a file's last bytes.
type withTail struct {
	io.ReaderAt
	tail []byte
	size int64
}

func (t *withTail) ReadAt(p []byte, offset int64) (int, error) {
	if at := offset - (t.size - int64(len(t.tail))); at >= 0 {
		return copy(p, t.tail[at:]), nil
	}
	return t.ReaderAt.ReadAt(p, offset)
}

func (f *Footer) checkGroups() error {
	f.starts = make([]int64, len(f.meta.RowGroups)+1)
	for g, group := range f.meta.RowGroups {
		if len(group.Columns) != len(f.tree.leaves) || group.NumRows < 0 || group.NumRows > math.MaxInt32 {
			return fmt.Errorf("row group %d has %d columns and %d rows", g, len(group.Columns), group.NumRows)
		}
		f.starts[g+1] = f.starts[g] + group.NumRows
		for c, l := range f.tree.leaves {
			chunk := &group.Columns[c].MetaData
			if group.NumRows > 0 && (!f.holds(chunkExtent(chunk)) || chunk.NumValues < group.NumRows ||
				l.maxRep == 0 && chunk.NumValues != group.NumRows) {
				return fmt.Errorf("column %s of row group %d has an impossible size", l.name(), g)
			}
			// No checksum covers the footer, and a column under a damaged name would be read as nulls.
			if path := chunk.PathInSchema; len(path) == 0 || path[0] != l.path[0] || f.IsOurs() && !slices.Equal(path, l.path) || chunk.Type != l.physical {
				return fmt.Errorf("column %s has another name or type in row group %d", l.name(), g)
			}
		}
	}
	if f.Rows() != f.meta.NumRows {
		return errors.New("its row groups do not add up to its row count")
	}
	return nil
}

func (f *Footer) holds(e extent) bool {
	return e.offset >= int64(len(magic)) && e.size >= 0 && e.size <= f.size-e.offset
}

func chunkExtent(chunk *format.ColumnMetaData) extent {
	if offset := chunk.DictionaryPageOffset; offset > 0 && offset < chunk.DataPageOffset {
		return extent{offset, chunk.TotalCompressedSize}
	}
	return extent{chunk.DataPageOffset, chunk.TotalCompressedSize}
}

// Name returns the name that errors call the file by.
func (f *Footer) Name() string { return f.name }

// IsOurs reports whether this package wrote the file.
func (f *Footer) IsOurs() bool { return f.meta.CreatedBy == createdBy }

// Row returns the type of the file's rows.
func (f *Footer) Row() *schema.Type { return f.tree.root.typ }

// Rows returns the number of rows in the file.
func (f *Footer) Rows() int64 { return f.starts[len(f.starts)-1] }

// Groups returns the number of row groups.
func (f *Footer) Groups() int { return len(f.meta.RowGroups) }

// GroupStart returns the position in the file of a row group's first row.
func (f *Footer) GroupStart(group int) int64 { return f.starts[group] }

// GroupRows returns the number of rows in a row group.
func (f *Footer) GroupRows(group int) int { return int(f.meta.RowGroups[group].NumRows) }

// GroupBytes returns the stored size of a row group.
func (f *Footer) GroupBytes(group int) (size int64) {
	for c := range f.tree.leaves {
		size += f.chunk(group, c).MetaData.TotalCompressedSize
	}
	return size
}

// Weight estimates the memory that the footer takes.
func (f *Footer) Weight() int { return 4<<10 + 700*(f.Groups()+1)*len(f.tree.leaves) }

func (f *Footer) chunk(group, leaf int) *format.ColumnChunk {
	return &f.meta.RowGroups[group].Columns[leaf]
}

// Value opens the footer's entry for key, or returns nil if there is none.
func (f File) Value(key string) *io.SectionReader {
	for i, entry := range f.meta.KeyValueMetadata {
		if entry.Key != key {
			continue
		}
		if stored, ok := f.large[i]; ok {
			return io.NewSectionReader(f.Source, stored.offset, stored.size)
		}
		return io.NewSectionReader(strings.NewReader(entry.Value), 0, int64(len(entry.Value)))
	}
	return nil
}

// ShortValue returns the footer's entry for key, unless it is absent or large.
func (f *Footer) ShortValue(key string) (string, bool) {
	for i, entry := range f.meta.KeyValueMetadata {
		if _, isLarge := f.large[i]; entry.Key == key && !isLarge {
			return entry.Value, true
		}
	}
	return "", false
}

// readIndex decodes an offset index or a column index. It reports false if the chunk has none.
func (f File) readIndex(offset int64, length int32, into any) (bool, error) {
	if offset == 0 {
		return false, nil
	}
	if !f.holds(extent{offset, int64(length)}) {
		return false, errors.New("a page index lies outside the file")
	}
	data := make([]byte, length)
	if err := readAt(f.Source, data, offset); err != nil {
		return false, err
	}
	_, err := unmarshal(data, into)
	return err == nil, err
}

// pageLocations returns a chunk's offset index, or nil if it has none.
func (f File) pageLocations(group, leaf int) ([]format.PageLocation, error) {
	chunk := f.chunk(group, leaf)
	var index format.OffsetIndex
	if ok, err := f.readIndex(chunk.OffsetIndexOffset, chunk.OffsetIndexLength, &index); !ok {
		return nil, err
	}
	whole := chunkExtent(&chunk.MetaData)
	at, row := whole.offset, int64(-1)
	for i, page := range index.PageLocations {
		if page.Offset < at || page.CompressedPageSize <= 0 || page.Offset > whole.end()-int64(page.CompressedPageSize) ||
			page.FirstRowIndex <= row || page.FirstRowIndex >= int64(f.GroupRows(group)) || i == 0 && page.FirstRowIndex != 0 {
			return nil, errors.New("an offset index does not match its chunk")
		}
		at, row = page.Offset+int64(page.CompressedPageSize), page.FirstRowIndex
	}
	return index.PageLocations, nil
}

// storageError is a failure to read, as opposed to a fault in what was read.
type storageError struct{ error }

func (e storageError) Unwrap() error { return e.error }

func readAt(source io.ReaderAt, into []byte, offset int64) error {
	n, err := source.ReadAt(into, offset)
	switch {
	case n == len(into):
		return nil
	case err == nil, errors.Is(err, io.EOF):
		return errors.New("it is shorter than recorded")
	}
	return storageError{err}
}

// explain names the file in an error. Deferred, it also catches the panics
// with which parquet-go's decoders meet some malformed input.
func (f *Footer) explain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	if _, isStorage := errors.AsType[storageError](*err); isStorage || errors.Is(*err, errs.Unsupported) {
		*err = fmt.Errorf("reading %s: %w", f.name, *err)
	} else if *err != nil {
		*err = errs.CorruptFile(f.name, *err)
	}
}
