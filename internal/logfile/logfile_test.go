package logfile_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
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

func TestACountOrTypeThatWouldLoseRecordsIsNoticed(t *testing.T) {
	blocks := logfile.Split(sampleFile())
	blocks[0].Content[7]--
	if _, err := testkit.Must(blocks[0].Data("log")).Decode([]int{0}); !errors.Is(err, errs.Corrupt) {
		t.Errorf("a lower count of records gave %v", err)
	}
	blocks[2].Content[8] = 0
	if _, err := blocks[2].Deleted("log", nil); !errors.Is(err, errs.Corrupt) {
		t.Errorf("a lower count of deletes gave %v", err)
	}
	blocks[2].Type = logfile.Command
	if got := logfile.Split(blocks[2].Append(nil))[0].Type; got != logfile.Damaged {
		t.Errorf("deletes that are marked as a command have type %d", got)
	}
}

// checkBlock reads a block as its type says.
func checkBlock(t *testing.T, block *logfile.Block) {
	check := func(count int, vectors []*column.Vector, err error) {
		if err != nil && (!errors.Is(err, errs.Corrupt) && !errors.Is(err, errs.Unsupported) || !strings.Contains(err.Error(), "the-log")) {
			t.Fatal(err)
		}
		for i := 0; err == nil && i < len(vectors); i++ {
			if vectors[i].Len != count {
				t.Fatalf("a %v column has %d of %d rows", vectors[i].Type, vectors[i].Len, count)
			}
			for row := range min(count, 100) {
				rows.Value(vectors[i], row)
			}
		}
	}
	if block.Type == logfile.Deletes {
		orderings := [][]*schema.Type{nil, {long, meta.Text}, {schema.DecimalOf(5, 2)}}
		for _, kind := range []schema.Kind{schema.Boolean, schema.Int, schema.Long, schema.Float, schema.Double, schema.Bytes, schema.Date, schema.Time, schema.Timestamp} {
			orderings = append(orderings, []*schema.Type{{Kind: kind}})
		}
		for _, types := range orderings {
			deleted, err := block.Deleted("the-log", types)
			check(cmp.Or(deleted.Keys, new(column.Vector)).Len, deleted.Ordering, err)
		}
		return
	}
	data, err := block.Data("the-log")
	if check(0, nil, err); err != nil {
		return
	}
	all := make([]int, len(data.Row.Fields))
	for c := range all {
		all[c] = c
	}
	for _, columns := range [][]int{all, all[len(all)-1:]} {
		batch, err := data.Decode(columns)
		batch = cmp.Or(batch, new(column.Batch))
		check(batch.Len, batch.Cols, err)
	}
}

// FuzzLog takes its bytes as a file and as the content of one block, where a change of length does not break the framing.
func FuzzLog(f *testing.F) {
	f.Add(sampleFile(), uint8(logfile.Command), "")
	for _, block := range logfile.Split(sampleFile()) {
		f.Add(block.Content, uint8(block.Type), block.Header[logfile.Schema])
	}
	for _, ordering := range []string{"\x12\x0e\x05\x54\x3d\xf7\x29\xc0\x00", "\x18\x02\x04\x06\x02\x0e\x02a\x00", "\x16\x02", "\x08\x00\x00\x80\x3f"} {
		payload := "\x02\x02\x02k\x00" + ordering + "\x00"
		f.Add(append([]byte{0, 0, 0, 3, 0, 0, 0, byte(len(payload))}, payload...), uint8(logfile.Deletes), "")
	}
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 0))
		random := schema.New(testkit.RandomFields(r, 3, 2)...)
		v := column.New(random.Row())
		for range 1 + 70*int(seed/5) { // past the sample from which memory is reserved
			testkit.Must(0, rows.AppendValue(v, testkit.RandomValue(r, random.Row(), 4)))
		}
		block := testkit.Must(logfile.AvroBlock("1", random.Avro("t"), &column.Batch{Len: v.Len, Cols: v.Children}))
		f.Add(block.Content, uint8(block.Type), block.Header[logfile.Schema])
	}
	f.Fuzz(func(t *testing.T, data []byte, kind uint8, schemaText string) {
		end := int64(0)
		for _, block := range logfile.Split(data) {
			if block.From != end || block.To <= end || block.To > int64(len(data)) {
				t.Fatalf("after byte %d of %d comes a block from %d to %d", end, len(data), block.From, block.To)
			}
			end = block.To
			checkBlock(t, &block)
		}
		checkBlock(t, &logfile.Block{Type: logfile.BlockType(kind % 8), Header: map[logfile.HeaderKey]string{logfile.Schema: schemaText}, Content: data})
	})
}
