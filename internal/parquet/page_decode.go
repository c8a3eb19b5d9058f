package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
)

// maxPageSlots is far above what writers put in a page.
const maxPageSlots = 1 << 26

// storedPage is a page as the file holds it.
type storedPage struct {
	header format.PageHeader
	body   []byte
	whole  []byte // the header's bytes, then the body
}

// parsePage splits the first page off data. If data holds only part of it, the error is errShortThrift.
func parsePage(data []byte) (p storedPage, err error) {
	n, err := unmarshal(data, &p.header)
	if err != nil {
		return p, err
	}
	size := int(p.header.CompressedPageSize)
	if size < 0 {
		return p, errPageSize
	}
	if size > len(data)-n {
		return p, errShortThrift
	}
	p.body, p.whole = data[n:n+size], data[:n+size]
	return p, nil
}

func (p *storedPage) verify() error {
	if p.header.CRC != 0 && int32(crc32.ChecksumIEEE(p.body)) != p.header.CRC {
		return errors.New("a page does not match its checksum")
	}
	return nil
}

// pageDecoder decodes the pages of one chunk. What it returns is valid until its next call.
type pageDecoder struct {
	leaf       *leaf
	codec      format.CompressionCodec
	maxSlots   int // of a page: no checksum covers its header, so the footer's count bounds it
	dictionary column.Values

	plain, rep, def, values []byte
	indexes                 []int32
}

func (d *pageDecoder) reset(l *leaf, codec format.CompressionCodec, slots int) {
	d.leaf, d.codec, d.maxSlots = l, codec, min(slots, maxPageSlots)
	d.dictionary.Clear(l.width)
}

func (d *pageDecoder) decodeDictionary(p *storedPage) error {
	if err := p.verify(); err != nil {
		return err
	}
	data, err := decompress(d.codec, &d.plain, p.body, int(p.header.UncompressedPageSize))
	n := int(p.header.DictionaryPageHeader.V.NumValues)
	if err == nil && (n < 0 || d.dictionary.Count() > 0 || d.leaf.physical == format.Boolean) {
		err = errors.New("a dictionary page is out of place")
	}
	if err != nil {
		return err
	}
	_, err = readPlain(&d.dictionary, data, n)
	// Spare bytes let the last entries be copied as fast as the rest.
	if d.leaf.width == 0 {
		clear(column.Extend(&d.dictionary.Data, column.Slack))
	}
	return err
}

// sections are the parts of a data page, decompressed.
type sections struct {
	slots            int
	encoding         format.Encoding
	rep, def, values []byte
}

func (d *pageDecoder) splitV1(p *storedPage) (s sections, err error) {
	h := &p.header.DataPageHeader.V
	s.slots, s.encoding = int(h.NumValues), h.Encoding
	if s.values, err = decompress(d.codec, &d.plain, p.body, int(p.header.UncompressedPageSize)); err != nil {
		return s, err
	}
	if d.leaf.maxRep > 0 && h.RepetitionLevelEncoding != format.RLE || d.leaf.maxDef > 0 && h.DefinitionLevelEncoding != format.RLE {
		return s, errs.New(errs.Unsupported, "levels that are not RLE are not supported")
	}
	if d.leaf.maxRep > 0 {
		s.rep, s.values, err = cutPrefixed(s.values)
	}
	if d.leaf.maxDef > 0 && err == nil {
		s.def, s.values, err = cutPrefixed(s.values)
	}
	return s, err
}

func cutPrefixed(data []byte) (section, rest []byte, err error) {
	size := plainSize(data, 1)
	if size > len(data) {
		return nil, nil, errShortPage
	}
	return data[4:size], data[size:], nil
}

func (d *pageDecoder) splitV2(p *storedPage) (s sections, err error) {
	h := &p.header.DataPageHeaderV2.V
	rep, def := int(h.RepetitionLevelsByteLength), int(h.DefinitionLevelsByteLength)
	if rep < 0 || def < 0 || rep+def > len(p.body) {
		return s, errShortPage
	}
	s = sections{int(h.NumValues), h.Encoding, p.body[:rep], p.body[rep : rep+def], p.body[rep+def:]}
	if !h.IsCompressed.Valid || h.IsCompressed.V {
		s.values, err = decompress(d.codec, &d.plain, s.values, int(p.header.UncompressedPageSize)-rep-def)
	}
	return s, err
}

func (d *pageDecoder) decode(stored *storedPage) (p page, err error) {
	if err := stored.verify(); err != nil {
		return p, err
	}
	split := d.splitV1
	if stored.header.Type == format.DataPageV2 {
		split = d.splitV2
	}
	s, err := split(stored)
	if err != nil {
		return p, err
	}
	if s.slots < 0 || s.slots > d.maxSlots {
		return p, fmt.Errorf("a page claims %d values", s.slots)
	}
	l := d.leaf
	p.levels, p.width = allDefined(s.slots), l.width
	if l.maxRep > 0 {
		if p.rep, err = decodeLevels(&d.rep, s.rep, s.slots, l.maxRep); err != nil {
			return p, err
		}
		p.rows = bytes.Count(p.rep, []byte{0})
	}
	if l.maxDef > 0 && !isOneRun(s.def, s.slots, l.maxDef) {
		if p.def, err = decodeLevels(&d.def, s.def, s.slots, l.maxDef); err != nil {
			return p, err
		}
		p.values = bytes.Count(p.def, []byte{l.maxDef})
	}
	if p.indexed = s.encoding == format.PlainDictionary || s.encoding == format.RLEDictionary; p.indexed {
		p.width = indexWidth
	}
	if p.values > 0 {
		p.data, err = d.decodeValues(s.values, s.encoding, p.values)
	}
	return p, err
}

func (d *pageDecoder) decodeValues(data []byte, how format.Encoding, n int) ([]byte, error) {
	switch isBoolean := d.leaf.physical == format.Boolean; {
	case how == format.PlainDictionary || how == format.RLEDictionary:
		return d.decodeIndexes(data, n)
	case how == format.Plain && !isBoolean:
		return data, nil
	case how == format.Plain && 8*len(data) < n:
		return nil, errShortPage
	case how == format.Plain:
		d.values = d.values[:0]
		column.UnpackBits(column.Extend(&d.values, n), data, 0)
		return d.values, nil
	case how == format.RLE && isBoolean:
		runs, _, err := cutPrefixed(data)
		if err != nil {
			return nil, err
		}
		return decodeLevels(&d.values, runs, n, 1)
	}
	values, err := decodeRare(d.leaf, data, how, n)
	d.values = appendPlain(d.values[:0], &values)
	return d.values, err
}

func (d *pageDecoder) decodeIndexes(data []byte, n int) ([]byte, error) {
	if len(data) == 0 || data[0] > 32 {
		return nil, errRuns
	}
	width := int(data[0])
	runs, err := boundRuns(data[1:], width, n)
	if err != nil {
		return nil, err
	}
	if d.indexes = d.indexes[:0]; width == 0 {
		clear(column.Extend(&d.indexes, n))
	} else if d.indexes, err = (&rle.Encoding{BitWidth: width}).DecodeInt32(d.indexes, runs); err != nil {
		return nil, err
	}
	// An index outside the dictionary fails a bounds check where it is used.
	return column.BytesOf(d.indexes[:n]), nil
}

var rareEncodings = map[format.Encoding]encoding.Encoding{
	format.DeltaBinaryPacked:    &delta.BinaryPackedEncoding{},
	format.DeltaLengthByteArray: &delta.LengthByteArrayEncoding{},
	format.DeltaByteArray:       &delta.ByteArrayEncoding{},
	format.ByteStreamSplit:      &bytestreamsplit.Encoding{},
}

// decodeRare decodes the encodings that Hudi's own writers do not choose.
func decodeRare(l *leaf, data []byte, how format.Encoding, n int) (v column.Values, err error) {
	decoder, ok := rareEncodings[how]
	if !ok {
		return v, errs.New(errs.Unsupported, "the %v encoding is not supported", how)
	}
	if how != format.ByteStreamSplit {
		rest, ok := skipDeltas(data, n)
		if ok && how == format.DeltaByteArray { // the lengths of the prefixes, then those of the suffixes
			_, ok = skipDeltas(rest, n)
		}
		if !ok {
			return v, errRuns
		}
	}
	switch v.Width = l.width; l.physical {
	case format.Int32:
		v.Data, err = asBytes(decoder.DecodeInt32(nil, data))
	case format.Int64:
		v.Data, err = asBytes(decoder.DecodeInt64(nil, data))
	case format.Float:
		v.Data, err = asBytes(decoder.DecodeFloat(nil, data))
	case format.Double:
		v.Data, err = asBytes(decoder.DecodeDouble(nil, data))
	case format.FixedLenByteArray:
		v.Data, err = decoder.DecodeFixedLenByteArray(nil, data, l.width)
	default:
		var offsets []uint32
		v.Data, offsets, err = decoder.DecodeByteArray(nil, data, nil)
		v.Offsets = column.As[int32](column.BytesOf(offsets))
	}
	if err != nil {
		return column.Values{}, err
	}
	return v, nil
}

func asBytes[T column.Number](values []T, err error) ([]byte, error) {
	return column.BytesOf(values), err
}

// skipDeltas returns what follows a DELTA_BINARY_PACKED run. It reports false unless
// the run has n numbers, because the library allocates for whatever count it claims.
func skipDeltas(data []byte, n int) (rest []byte, ok bool) {
	const maxBlock = 1 << 16
	ok = true
	number := func() uint64 {
		value, length := binary.Uvarint(data)
		data, ok = data[max(length, 0):], ok && length > 0
		return value
	}
	block, parts, count, _ := number(), number(), number(), number()
	if count != uint64(n) || block > maxBlock || parts == 0 || parts > block {
		return nil, false
	}
	perPart := int(block / parts)
	for n--; n > 0 && ok; { // the first number is in the header
		number() // the block's least delta
		widths := data[:min(int(parts), len(data))]
		data = data[len(widths):]
		for ; n > 0 && len(widths) > 0; n, widths = n-perPart, widths[1:] {
			data = data[min(perPart*int(widths[0])/8, len(data)):]
		}
	}
	return data, ok
}
