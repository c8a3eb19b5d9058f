package decode_test

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/hudi-go/hudi/internal/decode"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/rows"
)

type seekable struct{ *bytes.Reader }

func (seekable) Close() error { return nil }

func parquetOf[T any](values []T, options ...parquet.WriterOption) decode.Source {
	var out bytes.Buffer
	content := must(&out, parquet.Write(&out, values, options...)).Bytes()
	return decode.Parquet(decode.File{Name: "a.parquet", Open: func() (io.ReadCloser, error) { return seekable{bytes.NewReader(content)}, nil }})
}

func TestParquet(t *testing.T) {
	type place struct {
		City  string `parquet:"city?"`
		Floor int32  `parquet:"floor"`
	}
	type row struct {
		Key   string    `parquet:"_hoodie_record_key"`
		ID    int32     `parquet:"ID"`
		Price int64     `parquet:"unit price ($)"`
		At    time.Time `parquet:"at,timestamp(nanosecond)"`
		Tags  []string  `parquet:"tags,list"`
		Place place     `parquet:"place"`
	}
	at := time.Date(2024, 1, 31, 10, 0, 0, 1000, time.UTC)
	source := parquetOf([]row{{"k", 1, 5, at, []string{"a"}, place{"Oslo", 2}}})
	expectRows(t, source, wantTable, `id=1 unit_price="5.00" at="2024-01-31T10:00:00.000001Z" tags=["a"] place={"city":"Oslo","floor":2}`)
	expectSchema(t, "ID: int, unit_price: long, at: timestamp-micros, tags: list<string>, place: struct<city: string, floor: int>", source)
}

func TestParquetUnknownColumn(t *testing.T) {
	source := parquetOf([]struct{ ID, Other int64 }{{1, 2}})
	expectRowError(t, source, `field "Other": the table has no such field`)
	expectRows(t, source, rows.Want{Row: table.Row(), IgnoreOthers: true}, "id=1")
}

func TestParquetKeepsOrderAndNamesTheRow(t *testing.T) {
	type row struct {
		ID  int64
		Day string
	}
	values := make([]row, 100_000)
	for i := range values {
		values[i] = row{int64(i), "2024-01-31"}
	}
	next := int64(0)
	for _, in := range must(inputs(parquetOf(values, parquet.MaxRowsPerRowGroup(40_000)), wantTable)) {
		if in.Cols[0].Int(0) != next || in.Len > rows.ChunkRows {
			t.Fatalf("after %d rows came %d, from row %d", next, in.Len, in.Cols[0].Int(0))
		}
		next += int64(in.Len)
	}
	if next != int64(len(values)) {
		t.Errorf("got %d rows", next)
	}
	values[70_000].Day = "soon"
	expectRowError(t, parquetOf(values, parquet.MaxRowsPerRowGroup(40_000)), `a.parquet row 70001, field "Day"`)
}

func TestParquetNeedsToSeek(t *testing.T) {
	if _, err := inputs(decode.Parquet(file("a.parquet", "PAR1")), wantTable); !errors.Is(err, errs.Unsupported) {
		t.Errorf("got %v", err)
	}
}
