package parquet_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/parquet"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
)

// exercise reads and patches all that it can, and returns the rows read or the first error.
func exercise(data []byte) (all []map[string]any, _ error) {
	f, err := open(data)
	for g := 0; err == nil && g < f.Groups(); g++ {
		var first *column.Batch
		for batch, err := range f.Read(parquet.Selection{Group: g, Columns: allColumns(f), Ranges: f.AllRows(g)}) {
			if err != nil || len(all) > 10_000 {
				return nil, err
			}
			if first == nil {
				first = batch
			}
			for row := range batch.Len {
				all = append(all, rows.ToMap(batch, f.Row().Fields, row))
			}
		}
		if first != nil {
			err = errors.Join(readParts(f, g), patch(f, g, first))
		}
	}
	return all, err
}

// readParts goes through the page index.
func readParts(f parquet.File, group int) error {
	for c, field := range f.Row().Fields {
		if field.Type.Nested() {
			continue
		}
		f.GroupBounds([]int{c})
		if _, _, err := f.PageBounds(group, []int{c}); err != nil {
			return err
		}
	}
	last := parquet.Range{From: f.GroupRows(group) - 1, To: f.GroupRows(group)}
	for _, err := range f.Read(parquet.Selection{Group: group, Columns: allColumns(f), Ranges: []parquet.Range{last}}) {
		if err != nil {
			return err
		}
	}
	return nil
}

// patch deletes the first row, and puts it in the place of the last.
func patch(f parquet.File, group int, first *column.Batch) error {
	layout, err := parquet.NewLayout(f.Row(), parquet.Options{PageRows: 8})
	if err != nil || !layout.CanPatch(f.Footer) || f.GroupRows(group) < 2 {
		return nil //nolint:nilerr // such a file is decoded instead
	}
	replacement := column.NewBatch(f.Row().Fields)
	replacement.Append(column.Span{Batch: first, To: 1})
	patched, err := layout.Patch(f, group, []parquet.Edit{{Row: 0, Delete: true}, {Row: int32(f.GroupRows(group) - 1)}}, replacement, nil, -1)
	if err != nil {
		return err
	}
	return parquet.NewWriter(new(bytes.Buffer), layout).Append(patched)
}

func smallFile(seed int, codec parquet.Codec) []byte {
	s := newSample(seed)
	layout := must(parquet.NewLayout(s.schema.Row(), parquet.Options{PageRows: 8, Codec: codec}))
	return fileOf(layout, layout.Encode([]column.Span{s.batch(s.randomRows(20)).All()}))
}

func isRefusal(err error) bool {
	return (errors.Is(err, errs.Corrupt) || errors.Is(err, errs.Unsupported)) && strings.Contains(err.Error(), "test.parquet")
}

// headerAt returns the page header at the start of data, and its length.
func headerAt(data []byte) (header format.PageHeader, length int) {
	source := bytes.NewReader(data)
	must(0, thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(source)).Decode(&header))
	return header, len(data) - source.Len()
}

// withoutChecksums sets each page's to 0, which stands for none, in as many bytes as it had.
func withoutChecksums(data []byte) []byte {
	for at, end := 4, 4+int(must(open(data)).GroupBytes(0)); at < end; {
		header, length := headerAt(data[at:])
		sum := binary.AppendVarint(nil, int64(header.CRC))
		copy(data[at+bytes.Index(data[at:], sum):], append(bytes.Repeat([]byte{0x80}, len(sum)-1), 0))
		at += length + int(header.CompressedPageSize)
	}
	return data
}

func TestDamagedPagesNeverGiveWrongRows(t *testing.T) {
	data := smallFile(4, parquet.Snappy)
	want := must(exercise(data))
	pages, noticed := 4+int(must(open(data)).GroupBytes(0)), 0
	for at := range data {
		damaged := bytes.Clone(data)
		damaged[at] ^= 1 << (at % 8)
		got, err := exercise(damaged)
		if err != nil && !isRefusal(err) {
			t.Fatalf("byte %d: %v", at, err)
		}
		if err != nil {
			noticed++
		} else if at < pages && !reflect.DeepEqual(got, want) {
			t.Errorf("byte %d: the rows changed with no error", at)
		}
	}
	if noticed < pages/2 {
		t.Errorf("only %d of %d flips were noticed", noticed, len(data))
	}
}

func TestADamagedColumnNameIsNoticed(t *testing.T) {
	data := smallFile(4, parquet.Snappy)
	footer := len(data) - 8 - int(binary.LittleEndian.Uint32(data[len(data)-8:]))
	data[footer+bytes.Index(data[footer:], []byte("\x02f0"))+1] = 'g'
	if _, err := open(data); !isRefusal(err) {
		t.Errorf("got %v", err)
	}
}

// textFile returns one page of one required string column, after forge has changed it.
func textFile(codec format.CompressionCodec, body []byte, forge func(*format.PageHeader)) []byte {
	header := format.PageHeader{
		CompressedPageSize: int32(len(body)), UncompressedPageSize: int32(len(body)), DataPageHeader: thrift.New(format.DataPageHeader{NumValues: 1}),
	}
	forge(&header)
	page := append(must(thrift.Marshal(new(thrift.CompactProtocol), &header)), body...)
	chunk := format.ColumnMetaData{
		Type: format.ByteArray, PathInSchema: []string{"s"}, Codec: codec, NumValues: 1, TotalCompressedSize: int64(len(page)), DataPageOffset: 4,
	}
	footer := must(thrift.Marshal(new(thrift.CompactProtocol), &format.FileMetaData{
		Schema:  []format.SchemaElement{{Name: "row", NumChildren: thrift.New[int32](1)}, {Name: "s", Type: thrift.New(format.ByteArray)}},
		NumRows: 1, RowGroups: []format.RowGroup{{NumRows: 1, Columns: []format.ColumnChunk{{MetaData: chunk}}}},
	}))
	return slices.Concat([]byte("PAR1"), page, footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte("PAR1"))
}

func TestClaimedSizesAreNotAllocated(t *testing.T) {
	const huge = 1 << 26
	noise := make([]byte, 128<<10)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	deltas := func(count uint64) []byte { return append(binary.AppendUvarint([]byte{0x80, 1, 4}, count), 0) }
	claimSize := func(h *format.PageHeader) { h.UncompressedPageSize = huge }
	for name, data := range map[string][]byte{
		"zstd": textFile(format.Zstd, must(compress.GetCodec(compress.Codecs.Zstd)).Encode(nil, noise), claimSize),
		"gzip": textFile(format.Gzip, must(compress.GetCodec(compress.Codecs.Gzip)).Encode(nil, noise), claimSize),
		"values": textFile(format.Uncompressed, binary.AppendUvarint([]byte{0}, huge<<1), func(h *format.PageHeader) {
			h.DataPageHeader.V.NumValues, h.DataPageHeader.V.Encoding = huge, format.RLEDictionary
		}),
		"suffixes": textFile(format.Uncompressed, append(deltas(1), deltas(huge)...), func(h *format.PageHeader) {
			h.DataPageHeader.V.Encoding = format.DeltaByteArray
		}),
	} {
		var err error
		if allocated := testkit.Allocated(func() { _, err = exercise(data) }); !isRefusal(err) || allocated > huge/4 {
			t.Errorf("%s: %d bytes were allocated, for %v", name, allocated, err)
		}
	}
}

func TestLargePagesThatPackWellAreRead(t *testing.T) {
	plain := append(binary.LittleEndian.AppendUint32(nil, 17<<20), make([]byte, 17<<20)...)
	for _, codec := range []compress.Compression{compress.Codecs.Zstd, compress.Codecs.Gzip} {
		packed := must(compress.GetCodec(codec)).Encode(nil, plain)
		got, err := exercise(textFile(format.CompressionCodec(codec), packed, func(h *format.PageHeader) { h.UncompressedPageSize = int32(len(plain)) }))
		if err != nil || !bytes.Equal(got[0]["s"].([]byte), plain[4:]) {
			t.Errorf("%v: the value was not read: %v", codec, err)
		}
	}
}

func FuzzFile(f *testing.F) {
	for seed := range 12 {
		f.Add(withoutChecksums(smallFile(seed, []parquet.Codec{parquet.Uncompressed, parquet.Snappy}[seed%4/3])))
		s := newSample(seed)
		if seed%2 == 0 {
			kind := []schema.Kind{schema.Long, schema.String, schema.Bytes, schema.Double, schema.Boolean, schema.String}[seed/2]
			s.schema = schema.New(schema.Field{Name: "f", Type: &schema.Type{Kind: kind, Nullable: true}})
		}
		s.rows = s.randomRows(12)
		f.Add(s.writeWithArrow(compress.Codecs.Uncompressed))
		if seed < len(arrowCodecs) {
			f.Add(s.writeWithArrow(arrowCodecs[seed]))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := exercise(data); err != nil && !isRefusal(err) {
			t.Fatal(err)
		}
	})
}
