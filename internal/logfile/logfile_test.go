package logfile_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/logfile"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/parquet"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
)

var (
	long = &schema.Type{Kind: schema.Long}
	row  = schema.New(schema.Field{Name: "schlüssel", Type: meta.Text}, schema.Field{Name: "n", Type: long})
)

func vectorOf(t *schema.Type, values ...any) *column.Vector {
	v := column.New(t)
	for _, value := range values {
		testkit.Must(0, rows.AppendValue(v, value))
	}
	return v
}

func sampleFile() []byte {
	batch := &column.Batch{Len: 2, Cols: []*column.Vector{vectorOf(meta.Text, "a", nil), vectorOf(long, 1, -2)}}
	file := testkit.Must(logfile.AvroBlock("001", row.Avro("t"), batch)).Append(nil)
	file = testkit.Must(logfile.ParquetBlock("002", row.Avro("t"), testkit.Must(parquet.NewLayout(row.Row(), parquet.Options{})), batch)).Append(file)
	file = logfile.DeleteBlock("003", row.Avro("t"), "p", vectorOf(meta.Text, "a", "b"), vectorOf(long, 7, nil)).Append(file)
	return logfile.RollbackBlock("004", "003").Append(file)
}

func TestDamageIsConfinedToItsBlock(t *testing.T) {
	file := sampleFile()
	whole := logfile.Split(file)
	file[whole[1].To-1]++
	var types []logfile.BlockType
	for _, block := range logfile.Split(append(file, "#HUDI#\x00"...)) {
		types = append(types, block.Type)
	}
	if want := []logfile.BlockType{logfile.AvroData, logfile.Damaged, logfile.Deletes, logfile.Command, logfile.Damaged}; !slices.Equal(types, want) {
		t.Errorf("got %v", types)
	}
	if owner := logfile.Split(file)[1].Header[logfile.InstantTime]; owner != "002" {
		t.Errorf("the damaged block is of %q", owner)
	}
}

func TestDeleteBlocksAreJavas(t *testing.T) {
	const key = "\x02\x0eTXN-002\x02\x00"
	text, decimal := &schema.Type{Kind: schema.String}, schema.DecimalOf(5, 2)
	if got := logfile.DeleteBlock("1", "", "", vectorOf(meta.Text, "TXN-002"), nil).Content[8:]; !bytes.Equal(got, []byte("\x02"+key+"\x04\x00\x00")) {
		t.Errorf("an unordered delete is % x", got)
	}
	for _, c := range []struct {
		ordering string
		types    []*schema.Type
		want     []any
	}{
		{"\x04\x00", []*schema.Type{{Kind: schema.Int}}, []any{nil}},
		{"\x06\x00", []*schema.Type{long}, []any{int64(0)}},
		{"\x04\x02", []*schema.Type{long}, []any{nil}}, // an int among longs
		{"\x12\x0e\x05\x54\x3d\xf7\x29\xc0\x00", []*schema.Type{decimal}, []any{"1.50"}},
		{"\x18\x02\x04\x06\x02\x0e\x02a\x00", []*schema.Type{long, text}, []any{int64(1), "a"}},
	} {
		payload := "\x02" + key + c.ordering + "\x00"
		block := logfile.Block{Content: append(binary.BigEndian.AppendUint32([]byte{0, 0, 0, 3}, uint32(len(payload))), payload...)}
		deleted := testkit.Must(block.Deleted("log", c.types))
		var got []any
		for _, v := range deleted.Ordering {
			got = append(got, rows.Value(v, 0))
		}
		if !reflect.DeepEqual(got, c.want) || string(deleted.Keys.At(0)) != "TXN-002" {
			t.Errorf("% x: got %v", c.ordering, got)
		}
	}
}

func FuzzLog(f *testing.F) {
	f.Add(sampleFile())
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, block := range logfile.Split(file) {
			_, deleteErr := block.Deleted("log", []*schema.Type{long})
			data, err := block.Data("log")
			if err == nil {
				_, err = data.Decode([]int{len(data.Row.Fields) - 1})
			}
			for _, err := range []error{deleteErr, err} {
				if err != nil && !errors.Is(err, errs.Corrupt) && !errors.Is(err, errs.Unsupported) {
					t.Fatal(err)
				}
			}
		}
	})
}
