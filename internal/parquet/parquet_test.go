package parquet_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	arrowparquet "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/parquet"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
)

func must[T any](value T, err error) T { return testkit.Must(value, err) }

// sample is random rows of a random schema.
type sample struct {
	*rand.Rand
	schema  *schema.Schema
	variety int
	rows    []map[string]any
}

func newSample(seed int) *sample {
	r := rand.New(rand.NewPCG(uint64(seed), 0))
	s := &sample{Rand: r, schema: schema.New(testkit.RandomFields(r, 1+r.IntN(5), 3)...), variety: []int{1, 4, 1 << 30}[seed%3]}
	s.rows = s.randomRows(1 + r.IntN(200))
	return s
}

func (s *sample) randomRows(n int) []map[string]any {
	all := make([]map[string]any, n)
	for i := range all {
		all[i] = testkit.RandomValue(s.Rand, s.schema.Row(), s.variety).(map[string]any)
	}
	return all
}

func (s *sample) batch(all []map[string]any) *column.Batch {
	v := column.New(s.schema.Row())
	for _, row := range all {
		must(0, rows.AppendValue(v, row))
	}
	return &column.Batch{Len: v.Len, Cols: v.Children}
}

func (s *sample) layout() *parquet.Layout {
	codec := []parquet.Codec{parquet.Snappy, parquet.Zstd, parquet.Gzip, parquet.Uncompressed}[s.IntN(4)]
	return must(parquet.NewLayout(s.schema.Row(), parquet.Options{Codec: codec, PageRows: 1 + s.IntN(40), AllAnnotations: true}))
}

func fileOf(layout *parquet.Layout, groups ...*parquet.Group) []byte {
	var out bytes.Buffer
	w := parquet.NewWriter(&out, layout)
	for _, g := range groups {
		must(0, w.Append(g))
	}
	must(0, w.Close())
	return out.Bytes()
}

func open(data []byte) (parquet.File, error) {
	footer, err := parquet.ReadFooter(bytes.NewReader(data), "test.parquet", int64(len(data)))
	return parquet.File{Footer: footer, Source: bytes.NewReader(data)}, err
}

func allColumns(f parquet.File) (columns []int) {
	for c := range f.Row().Fields {
		columns = append(columns, c)
	}
	return columns
}

func (s *sample) toMaps(b *column.Batch) (all []map[string]any) {
	for c, f := range s.schema.Fields() {
		b.Cols[c] = must(rows.Evolve(b.Cols[c], f.Type))
	}
	for row := range b.Len {
		all = append(all, rows.ToMap(b, s.schema.Fields(), row))
	}
	return all
}

// read returns the rows that keep accepts, and reads only their ranges.
func (s *sample) read(f parquet.File, keep func(row int) bool) (all []map[string]any) {
	for g := range f.Groups() {
		ranges := parquet.RangesWhere(slices.Repeat([]int64{1}, f.GroupRows(g)), func(row int) bool { return keep(int(f.GroupStart(g)) + row) })
		for batch, err := range f.Read(parquet.Selection{Group: g, Columns: allColumns(f), Ranges: ranges}) {
			all = append(all, s.toMaps(must(batch, err))...)
		}
	}
	return all
}

func (s *sample) readWithArrow(t *testing.T, data []byte) (all []map[string]any) {
	table := must(pqarrow.ReadTable(t.Context(), bytes.NewReader(data), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator))
	source := &rows.Arrow{Batches: array.IterFromReader(array.NewTableReader(table, 0))}
	for chunk, err := range source.Chunks(t.Context(), rows.Want{Row: s.schema.Row()}) {
		all = append(all, s.toMaps(&must(must(chunk, err)()).Batch)...)
	}
	return all
}

func (s *sample) same(t *testing.T, what string, got, want []map[string]any) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d rows, want %d of %v", what, len(got), len(want), s.schema)
	}
	for i := range got {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Fatalf("%s: row %d of %v\n got %v\nwant %v", what, i, s.schema, got[i], want[i])
		}
	}
}

// checkBounds compares each page's statistics with its rows.
func (s *sample) checkBounds(t *testing.T, f parquet.File, want []map[string]any) {
	t.Helper()
	all := s.batch(want)
	for c, field := range s.schema.Fields() {
		for g := 0; g < f.Groups() && !field.Type.Nested(); g++ {
			pages, _, err := f.PageBounds(g, []int{c})
			start := int(must(f.GroupStart(g), err))
			for p, n := range pages.Rows {
				exact := column.EachRow(all.Cols[c].Slice(start, start+int(n))).Total()
				low, high := column.Comparer(pages.Min, exact.Min)(p, 0), column.Comparer(pages.Max, exact.Max)(p, 0)
				shortened := pages.Min.Width == 0 && max(len(exact.Min.At(0)), len(exact.Max.At(0))) > 128
				if low > 0 || high < 0 || (low != 0 || high != 0) && !shortened || pages.Nulls[p] != exact.Nulls[0] {
					t.Fatalf("page %d of %v has bounds %v to %v, but values %v to %v", p, field.Type,
						rows.Value(pages.Min, p), rows.Value(pages.Max, p), rows.Value(exact.Min, 0), rows.Value(exact.Max, 0))
				}
				start += int(n)
			}
		}
	}
}

func everyRow(int) bool { return true }

func TestArrowReadsWhatWeWrite(t *testing.T) {
	for seed := range 150 {
		s := newSample(seed)
		layout, all := s.layout(), s.batch(s.rows)
		a, b := s.IntN(all.Len), all.Len/2
		a, b = min(a, b), max(a, b)
		groups := []*parquet.Group{layout.Encode([]column.Span{{Batch: all, From: 0, To: a}, {Batch: all, From: a, To: b}}), layout.Encode([]column.Span{{Batch: all, From: b, To: all.Len}})}
		data := fileOf(layout, groups...)
		f := must(open(data))
		s.same(t, fmt.Sprint("arrow, seed ", seed), s.readWithArrow(t, data), s.rows)
		s.same(t, fmt.Sprint("ours, seed ", seed), s.read(f, everyRow), s.rows)
		s.checkBounds(t, f, s.rows)

		step := 1 + s.IntN(30)
		keep := func(row int) bool { return row/step%3 == 1 }
		s.same(t, fmt.Sprint("ranges, seed ", seed), s.read(f, keep), column.Gather(s.rows, column.Where(len(s.rows), keep)))
	}
}

// writeWithArrow uses the encodings and the page versions that we do not write.
func (s *sample) writeWithArrow(codec compress.Compression) []byte {
	options := []arrowparquet.WriterProperty{
		arrowparquet.WithDictionaryDefault(s.IntN(2) == 0), arrowparquet.WithDataPageSize(64), arrowparquet.WithBatchSize(7),
		arrowparquet.WithDictionaryPageSizeLimit(200), arrowparquet.WithDataPageVersion(arrowparquet.DataPageVersion(s.IntN(2))),
		arrowparquet.WithCompression(codec), arrowparquet.WithStoreDecimalAsInteger(s.IntN(2) == 0),
	}
	for _, f := range s.schema.Fields() {
		if encoding, ok := map[schema.Kind]arrowparquet.Encoding{
			schema.Long: arrowparquet.Encodings.DeltaBinaryPacked, schema.String: arrowparquet.Encodings.DeltaByteArray,
			schema.Bytes: arrowparquet.Encodings.DeltaLengthByteArray, schema.Double: arrowparquet.Encodings.ByteStreamSplit,
			schema.Boolean: arrowparquet.Encodings.RLE,
		}[f.Type.Kind]; ok {
			options = append(options, arrowparquet.WithEncodingFor(f.Name, encoding))
		}
	}
	var data bytes.Buffer
	table := array.NewTableFromRecords(s.schema.Arrow(), []arrow.RecordBatch{rows.ToArrow(s.batch(s.rows), s.schema.Arrow())})
	must(0, pqarrow.WriteTable(table, &data, 90, arrowparquet.NewWriterProperties(options...), pqarrow.DefaultWriterProps()))
	return data.Bytes()
}

var arrowCodecs = []compress.Compression{compress.Codecs.Gzip, compress.Codecs.Zstd, compress.Codecs.Lz4Raw, compress.Codecs.Snappy}

func TestWeReadWhatArrowWrites(t *testing.T) {
	for seed := range 150 {
		s := newSample(seed)
		f := must(open(s.writeWithArrow(arrowCodecs[s.IntN(4)])))
		s.same(t, fmt.Sprint("seed ", seed), s.read(f, everyRow), s.rows)
		keep := func(row int) bool { return row%40 > 30 }
		s.same(t, fmt.Sprint("ranges, seed ", seed), s.read(f, keep), column.Gather(s.rows, column.Where(len(s.rows), keep)))
	}
}

func TestPatchEqualsEditingTheRows(t *testing.T) {
	for seed := range 150 {
		s := newSample(seed)
		layout := s.layout()
		data := fileOf(layout, layout.Encode([]column.Span{s.batch(s.rows).All()}))
		for round := 0; round < 3 && len(s.rows) > 0; round++ {
			var edits []parquet.Edit
			var replacements, edited []map[string]any
			rate := []int{2, 10, 100}[s.IntN(3)]
			for i, row := range s.rows {
				if s.IntN(rate) == 0 {
					deleted := s.IntN(3) == 0 && round > 0
					if edits = append(edits, parquet.Edit{Row: int32(i), Delete: deleted}); deleted {
						continue
					}
					fresh := s.randomRows(1)[0]
					fresh["f0"], row = row["f0"], fresh // one column stays as it was
					replacements = append(replacements, row)
				}
				edited = append(edited, row)
			}
			data, s.rows = fileOf(layout, must(layout.Patch(must(open(data)), 0, edits, s.batch(replacements), nil, -1))), edited
			s.same(t, fmt.Sprint("arrow, seed ", seed), s.readWithArrow(t, data), s.rows)
			s.same(t, fmt.Sprint("ours, seed ", seed), s.read(must(open(data)), everyRow), s.rows)
			s.checkBounds(t, must(open(data)), s.rows)
		}
	}
}

func TestNaNVoidsStatisticsUntilItIsGone(t *testing.T) {
	s := &sample{Rand: rand.New(rand.NewPCG(1, 1)), schema: schema.New(schema.Field{Name: "f", Type: &schema.Type{Kind: schema.Double}})}
	for _, variety := range []int{2, 1000} {
		s.variety = variety
		s.rows = append(s.randomRows(50), map[string]any{"f": math.NaN()})
		layout := s.layout()
		f := must(open(fileOf(layout, layout.Encode([]column.Span{s.batch(s.rows).All()}))))
		if _, known, _ := f.PageBounds(0, []int{0}); known || !f.GroupBounds([]int{0}).Max.IsNull(0) {
			t.Fatal("a chunk with a NaN has statistics")
		}
		f = must(open(fileOf(layout, must(layout.Patch(f, 0, []parquet.Edit{{Row: 50, Delete: true}}, &column.Batch{}, nil, -1)))))
		s.same(t, "without the NaN", s.read(f, everyRow), s.rows[:50])
		if f.GroupBounds([]int{0}).Max.IsNull(0) {
			t.Fatal("the statistics did not return")
		}
	}
}
