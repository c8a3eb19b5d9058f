package logfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"unicode/utf16"

	"github.com/hudi-go/hudi/internal/avro"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/parquet"
	"github.com/hudi-go/hudi/internal/wire"
	"github.com/hudi-go/hudi/schema"
)

const contentVersion = 3

// Data is the rows of a data block, not yet decoded.
type Data struct {
	Row    *schema.Type
	decode func(columns []int) (*column.Batch, error)
}

// Decode returns a batch of the given columns, which must differ.
func (d Data) Decode(columns []int) (*column.Batch, error) { return d.decode(columns) }

// Data opens an Avro or Parquet block of the named file.
func (b *Block) Data(name string) (Data, error) {
	if b.Type == ParquetData {
		footer, err := parquet.ReadFooter(bytes.NewReader(b.Content), name, int64(len(b.Content)))
		if err != nil {
			return Data{}, err
		}
		file := parquet.File{Footer: footer, Source: bytes.NewReader(b.Content)}
		return Data{footer.Row(), func(columns []int) (*column.Batch, error) { return decodeParquet(file, columns) }}, nil
	}
	if b.Type != AvroData && b.Type != CDCData {
		return Data{}, errs.New(errs.Unsupported, "%s has a block of type %d, which is not supported", name, b.Type)
	}
	codec, err := avro.CodecFor(b.Header[Schema])
	if err != nil {
		return Data{}, errs.CorruptFile(name, err)
	}
	return Data{codec.Schema().Row(), func(columns []int) (*column.Batch, error) {
		batch, err := decodeAvro(codec, b.Content, columns)
		if err != nil {
			return nil, errs.CorruptFile(name, err)
		}
		return batch, nil
	}}, nil
}

func emptyBatch(row *schema.Type, columns []int) *column.Batch {
	out := &column.Batch{}
	for _, c := range columns {
		out.Cols = append(out.Cols, column.New(row.Fields[c].Type))
	}
	return out
}

func decodeParquet(file parquet.File, columns []int) (*column.Batch, error) {
	out := emptyBatch(file.Row(), columns)
	for group := range file.Groups() {
		for batch, err := range file.Read(parquet.Selection{Group: group, Columns: columns, Ranges: file.AllRows(group), Reuse: true}) {
			if err != nil {
				return nil, err
			}
			out.Append(batch.All())
		}
	}
	return out, nil
}

func decodeAvro(codec *avro.Codec, content []byte, columns []int) (*column.Batch, error) {
	const sample = 64
	out := emptyBatch(codec.Schema().Row(), columns)
	all := &column.Batch{Cols: make([]*column.Vector, len(codec.Schema().Fields()))}
	for i, c := range columns {
		all.Cols[c] = out.Cols[i]
	}
	c := wire.Cursor{Data: content}
	c.Uint32() // the version: all that Hudi has written have this layout
	count := int(c.Uint32())
	for all.Len < count && c.Err == nil {
		if rest, err := codec.Decode(all, c.Take(uint64(c.Uint32()))); err != nil || len(rest) > 0 {
			return nil, errors.Join(err, fmt.Errorf("record %d does not match the block's schema", all.Len))
		}
		if all.Len == sample {
			for _, v := range out.Cols {
				v.Reserve(min(count, 2*sample*len(content)/(len(content)-len(c.Data))))
			}
		}
	}
	out.Len = all.Len
	return out, c.End()
}

func header(instant, schemaText string) map[HeaderKey]string {
	// Java decodes headers in its platform's character set.
	var ascii []byte
	for _, unit := range utf16.Encode([]rune(schemaText)) {
		if unit < 0x80 {
			ascii = append(ascii, byte(unit))
		} else {
			ascii = fmt.Appendf(ascii, `\u%04x`, unit)
		}
	}
	return map[HeaderKey]string{InstantTime: instant, Schema: string(ascii)}
}

// AvroBlock returns a block of rows that have the given Avro schema.
func AvroBlock(instant, schemaText string, rows *column.Batch) (*Block, error) {
	codec, err := avro.CodecFor(schemaText)
	if err != nil {
		return nil, err
	}
	content := slices.Grow(startRecords(rows.Len), rows.All().Size()+8*rows.Len)
	for row := 0; row < rows.Len && err == nil; row++ {
		start := len(content) + 4
		if content, err = codec.Append(append(content, 0, 0, 0, 0), rows, row); err == nil {
			binary.BigEndian.PutUint32(content[start-4:], uint32(len(content)-start))
		}
	}
	return &Block{Type: AvroData, Header: header(instant, schemaText), Content: content}, err
}

func startRecords(count int) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, contentVersion), uint32(count))
}

// DatumBlock returns a block of records that are in Avro's binary form already.
func DatumBlock(schemaText string, records [][]byte) *Block {
	content := startRecords(len(records))
	for _, record := range records {
		content = append(binary.BigEndian.AppendUint32(content, uint32(len(record))), record...)
	}
	return &Block{Type: AvroData, Header: map[HeaderKey]string{Schema: schemaText}, Content: content}
}

// ParquetBlock is like AvroBlock, with the rows as a Parquet file.
func ParquetBlock(instant, schemaText string, layout *parquet.Layout, rows *column.Batch) (*Block, error) {
	var content bytes.Buffer
	w := parquet.NewWriter(&content, layout)
	err := w.Append(layout.Encode([]column.Span{rows.All()}))
	if err == nil {
		err = w.Close()
	}
	return &Block{Type: ParquetData, Header: header(instant, schemaText), Content: content.Bytes()}, err
}

// HFileBlock returns a block whose content is an HFile of records with the given Avro schema.
func HFileBlock(instant, schemaText string, content []byte) *Block {
	return &Block{Type: HFileData, Header: header(instant, schemaText), Content: content}
}

// RollbackBlock returns the command by which a version 6 table voids the earlier blocks of target.
func RollbackBlock(instant, target string) *Block {
	return &Block{Type: Command, Header: map[HeaderKey]string{InstantTime: instant, TargetInstant: target, CommandType: "0"}}
}
