package hfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/wire"
)

// File is what a file says of itself: its named values, and where its blocks are. It holds nothing open, and is safe for concurrent use.
type File struct {
	Info map[string]string

	name        string
	start, size int64
	codec       uint64
	entries     uint64
	hasVersions bool
	blocks      index
}

// index has, for each block, a key that is after those of the block before and not after any of its own.
type index struct {
	keys    column.Values
	extents []extent
}

type extent struct{ from, to int64 }

// Open reads the index of the named file, which is size bytes of source from start on.
func Open(source io.ReaderAt, name string, start, size int64) (*File, error) {
	const guess = 64 << 10 // of the index and all that follows it, to save a request
	f := &File{name: name, start: start, size: size, Info: map[string]string{}}
	if size < trailerSize {
		return nil, f.corrupt(errors.New("it is shorter than an HFile's trailer"))
	}
	tailAt := max(0, size-guess)
	tail, err := f.read(source, extent{tailAt, size})
	if err != nil {
		return nil, err
	}
	trailer, err := parseTrailer(tail[len(tail)-trailerSize:])
	if err != nil {
		return nil, f.corrupt(err)
	}
	if f.codec, f.entries = trailer[compression], trailer[entryCount]; f.codec != gzipped && f.codec != uncompressed {
		return nil, errs.New(errs.Unsupported, "%s is compressed with HBase's codec %d, where only gzip is supported", name, f.codec)
	}
	indexAt := int64(trailer[loadOnOpenOffset])
	if indexAt < tailAt || indexAt > size {
		if tail, err = f.read(source, extent{indexAt, size}); err != nil {
			return nil, err
		}
		tailAt = indexAt
	}
	if err := f.parseRoot(tail[indexAt-tailAt:], trailer[indexCount]); err != nil {
		return nil, f.corrupt(err)
	}
	const mostLevels = 16
	for level := min(trailer[indexLevels], mostLevels); level > 1 && err == nil; level-- {
		err = f.descend(source, level == 2)
	}
	return f, err
}

func (f *File) corrupt(cause error) error { return errs.CorruptFile(f.name, cause) }

func (f *File) read(source io.ReaderAt, e extent) ([]byte, error) {
	if e.from < 0 || e.from > e.to || e.to > f.size {
		return nil, f.corrupt(fmt.Errorf("it refers to bytes %d to %d of its %d", e.from, e.to, f.size))
	}
	data := make([]byte, e.to-e.from)
	n, err := source.ReadAt(data, f.start+e.from)
	switch {
	case n == len(data):
		return data, nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, f.corrupt(errors.New("it ends early"))
	}
	return nil, err
}

func parseTrailer(trailer []byte) (fields [compression + 1]uint64, _ error) {
	message, n := protowire.ConsumeBytes(trailer[len(trailerMagic):])
	if string(trailer[:len(trailerMagic)]) != trailerMagic || trailer[trailerSize-1] != majorVersion || n < 0 {
		return fields, errors.New("it does not end as an HFile of version 3 does")
	}
	fields[compression] = uncompressed
	err := eachField(message, func(field protowire.Number, n uint64, _ []byte) {
		if field <= compression {
			fields[field] = n
		}
	})
	return fields, err
}

func (f *File) parseRoot(data []byte, count uint64) error {
	c := wire.Cursor{Data: data}
	root, _, info := readBlock(&c), readBlock(&c), readBlock(&c)
	content, err := root.content(f.codec, rootMagic, new(bytes.Buffer))
	if err = cmp.Or(c.Err, err); err != nil {
		return err
	}
	f.blocks.keys.Clear(0)
	for c = (wire.Cursor{Data: content}); count > 0 && c.Err == nil; count-- {
		place := readExtent(&c)
		f.blocks.add(&c, place, c.Take(readVInt(&c)))
	}
	if content, err = info.content(f.codec, fileInfoMagic, new(bytes.Buffer)); cmp.Or(c.Err, err) != nil {
		return cmp.Or(c.Err, err)
	}
	if (f.entries == 0) != (len(f.blocks.extents) == 0) {
		return errors.New("its trailer does not agree with its index")
	}
	return f.parseInfo(content)
}

func readExtent(c *wire.Cursor) extent {
	from := int64(c.Uint64())
	return extent{from, from + int64(c.Uint32())}
}

// add insists on the order of the file, which also keeps a damaged index from naming a block many times.
func (x *index) add(c *wire.Cursor, place extent, cellKey []byte) {
	if n := len(x.extents); place.to < place.from+headerSize || n > 0 && place.from < x.extents[n-1].to {
		c.Fail(errors.New("its index is out of order"))
	}
	x.keys.Add(rowOf(c, cellKey))
	x.extents = append(x.extents, place)
}

func (f *File) parseInfo(content []byte) (err error) {
	pairs, n := protowire.ConsumeBytes(bytes.TrimPrefix(content, []byte(fileInfoPrefix)))
	if n < 0 {
		return protowire.ParseError(n)
	}
	outer := eachField(pairs, func(_ protowire.Number, _ uint64, pair []byte) {
		var parts [3]string
		err = cmp.Or(err, eachField(pair, func(field protowire.Number, _ uint64, data []byte) { parts[min(field, 2)] = string(data) }))
		if !strings.HasPrefix(parts[1], "hfile.") {
			f.Info[parts[1]] = parts[2]
		}
	})
	f.hasVersions = f.Info[versionsKey] == withVersions
	return cmp.Or(outer, err)
}

// descend replaces the index by the level beneath it. HBase adds levels to a large file.
func (f *File) descend(source io.ReaderAt, toLeaves bool) error {
	var lower index
	lower.keys.Clear(0)
	magic := innerMagic
	if toLeaves {
		magic = leafMagic
	}
	for _, place := range f.blocks.extents {
		data, err := f.read(source, place)
		if err != nil {
			return err
		}
		c := wire.Cursor{Data: data}
		content, err := readBlock(&c).content(f.codec, magic, new(bytes.Buffer))
		if err = cmp.Or(c.Err, err); err != nil {
			return f.corrupt(err)
		}
		c = wire.Cursor{Data: content}
		ends := wire.Cursor{Data: c.Take(4 * (uint64(c.Uint32()) + 1))}
		for start := ends.Uint32(); len(ends.Data) > 0 && c.Err == nil; {
			end, place := ends.Uint32(), readExtent(&c)
			lower.add(&c, place, c.Take(uint64(end-start)-12))
			start = end
		}
		if c.Err != nil {
			return f.corrupt(c.Err)
		}
	}
	f.blocks = lower
	return nil
}
