package metarecord_test

import (
	"math"
	"reflect"
	"testing"

	"github.com/linkedin/goavro/v2"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/metarecord"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
)

func statsOf(t *schema.Type, typed bool, values ...string) (metarecord.Column, metarecord.Record, bool) {
	v := column.New(t)
	for _, text := range values {
		testkit.Must(0, v.AppendText(text))
	}
	c, _ := metarecord.NewColumn("c", t, typed)
	stats, fits := c.Stats("file", column.EachRow(v).Total())
	return c, metarecord.Record{Type: metarecord.FileStats, Stats: stats}, fits
}

func samples(version int) []metarecord.Record {
	records := []metarecord.Record{
		{Type: metarecord.FileList, Files: map[string]int64{"a": 7, "b": metarecord.Removed}},
		{Type: metarecord.PartitionList, Files: map[string]int64{}},
	}
	for _, id := range []string{"f47ac10b-58cc-4372-a567-0e02b2c3d479-0", "f47ac10b-58cc-4372-a567-0e02b2c3d479", "F47AC10B-58CC-4372-A567-0E02B2C3D479-0", "f47ac10b-58cc-4372-a567-0e02b2c3d479-07", "x"} {
		records = append(records, metarecord.Record{Type: metarecord.KeyPlace, Place: &metarecord.Place{Partition: "東京", FileID: id, Millis: 5}})
	}
	for text, t := range map[string]*schema.Type{
		"true": {Kind: schema.Boolean}, "-3": {Kind: schema.Int}, "1.5": {Kind: schema.Float}, "é": {Kind: schema.String},
		"-1.25": schema.DecimalOf(10, 2), "2024-01-02": {Kind: schema.Date},
	} {
		_, r, _ := statsOf(t, version >= 9, text)
		records = append(records, r)
	}
	return records
}

func TestRecordsAreAvroOfTheirSchema(t *testing.T) {
	for _, version := range []int{6, 8, 9} {
		s := metarecord.SchemaFor(version)
		oracle := testkit.Must(goavro.NewCodec(s.Text))
		for _, want := range samples(version) {
			native, rest, err := oracle.NativeFromBinary(s.Append(nil, want))
			if err != nil || len(rest) > 0 {
				t.Fatalf("version %d, %+v: %v, with %d bytes left", version, want, err, len(rest))
			}
			if got, err := s.Decode(testkit.Must(oracle.BinaryFromNative(nil, native))); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("version %d: got %+v, %v; want %+v", version, got, err, want)
			}
		}
	}
}

func TestBoundsMergeInTheOrderOfTheirType(t *testing.T) {
	for _, c := range []struct {
		t         *schema.Type
		low, high string
	}{
		{&schema.Type{Kind: schema.Long}, "-10", "9"}, {&schema.Type{Kind: schema.Double}, "-2.5", "1"}, {schema.DecimalOf(10, 2), "-0.01", "0.50"},
		{&schema.Type{Kind: schema.String}, "Z", "é"}, {&schema.Type{Kind: schema.Date}, "1969-12-31", "1970-01-02"},
	} {
		for _, typed := range []bool{false, true} {
			for _, order := range [][2]string{{c.low, c.high}, {c.high, c.low}} {
				own, older, _ := statsOf(c.t, typed, order[0])
				_, newer, _ := statsOf(c.t, typed, order[1])
				b, ok := own.Bounds(metarecord.Merge(older, newer).Stats)
				if !ok || string(b.Min.Text(nil, 0)) != c.low || string(b.Max.Text(nil, 0)) != c.high || b.Rows[0] != 2 {
					t.Errorf("%v merged to %+v, %v", order, b, ok)
				}
			}
		}
	}
}

func TestBoundsThatWouldMisleadAreNotGiven(t *testing.T) {
	if _, _, fits := statsOf(schema.DecimalOf(38, 20), false, "0.00000000000000000001"); fits {
		t.Error("a decimal was rounded")
	}
	c, r, _ := statsOf(&schema.Type{Kind: schema.Double}, false, "1", "NaN")
	if b, _ := c.Bounds(r.Stats); !math.IsInf(b.Max.Float(0), 1) {
		t.Errorf("the bound of a NaN is %v", b.Max.Float(0))
	}
	_, r, _ = statsOf(&schema.Type{Kind: schema.Int}, false, "9", "10")
	asText, _ := metarecord.NewColumn("c", &schema.Type{Kind: schema.String}, false)
	if _, ok := asText.Bounds(r.Stats); ok {
		t.Error("the bounds of numbers were taken for those of text")
	}
}

func TestKeysHashAsInJava(t *testing.T) {
	// The String.hashCode of each. That of the last is the least int, which has no absolute value.
	for key, hash := range map[string]int64{"a": 97, "😀": 1772899, "polygenelubricants": 1 << 31} {
		if got := metarecord.GroupOf([]byte(key), 1_000_003); int64(got) != hash%1_000_003 {
			t.Errorf("%q is in group %d", key, got)
		}
	}
}

func FuzzRecord(f *testing.F) {
	s := metarecord.SchemaFor(9)
	for _, r := range samples(9) {
		f.Add(s.Text, s.Append(nil, r))
	}
	f.Fuzz(func(t *testing.T, text string, value []byte) {
		written, err := metarecord.ParseSchema(text)
		if err != nil {
			written = s
		}
		r, err := written.Decode(value)
		if err != nil {
			return
		}
		merged := metarecord.Merge(testkit.Must(written.Decode(value)), r)
		if _, err := s.Decode(s.Append(nil, merged)); err != nil {
			t.Fatal(err)
		}
	})
}
