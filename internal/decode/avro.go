package decode

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/hudi-go/hudi/internal/avro"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
)

// Avro reads an object container file that is uncompressed or uses deflate, snappy or zstandard.
func Avro(f File) Source { return avroSource{f} }

type avroSource struct{ file File }

type container struct {
	*avro.Container
	name string
}

func (s avroSource) read(use func(*container) error) error {
	return s.file.read(func(r *bufio.Reader) error {
		c, err := avro.OpenContainer(s.file.Name, r)
		if err != nil {
			return err
		}
		return use(&container{c, s.file.Name})
	})
}

func (s avroSource) Schema(context.Context) (found *schema.Schema, err error) {
	err = s.read(func(c *container) error {
		found, err = declared(s.file.Name, c.Codec.Schema().Row())
		return err
	})
	return found, err
}

// DeclaredSchema implements [rows.Typed].
func (s avroSource) DeclaredSchema(ctx context.Context) (*schema.Schema, error) { return s.Schema(ctx) }

func (s avroSource) Chunks(ctx context.Context, want rows.Want) iter.Seq2[rows.Chunk, error] {
	return sequence(func(emit func(rows.Chunk) bool) error {
		return s.read(func(c *container) error {
			for before := int64(0); ctx.Err() == nil; {
				blocks, records, err := c.nextBlocks()
				if err != nil || len(blocks) == 0 {
					return err
				}
				first := before
				if !emit(func() (*rows.Input, error) { return c.convert(blocks, first, want) }) {
					return nil
				}
				before += records
			}
			return ctx.Err()
		})
	})
}

// nextBlocks reads enough blocks for a chunk, or none at the end of the file.
func (c *container) nextBlocks() (blocks []avro.Block, records int64, err error) {
	const usualCompression = 4
	for size := 0; size < rows.ChunkBytes/usualCompression && records < rows.ChunkRows; {
		b, ok, err := c.Next()
		if !ok {
			return blocks, records, err
		}
		blocks, records, size = append(blocks, b), records+b.Records, size+len(b.Data)+1
	}
	return blocks, records, nil
}

// convert decodes blocks that have the given number of records before them.
func (c *container) convert(blocks []avro.Block, before int64, want rows.Want) (*rows.Input, error) {
	name, fields := c.name, c.Codec.Schema().Fields()
	where := func(row int) string { return fmt.Sprintf("%s record %d", name, before+int64(row)+1) }
	batch := column.NewBatch(fields)
	for i, f := range fields {
		if want.Row.FieldIndex(f.Name) < 0 {
			batch.Cols[i] = nil
		}
	}
	for _, b := range blocks {
		data, err := c.Inflate(b.Data)
		if err != nil {
			return nil, errs.CorruptFile(name, err)
		}
		for range b.Records {
			if data, err = c.Codec.Decode(batch, data); err != nil {
				return nil, rowError(batch.Len, where(batch.Len), err)
			}
		}
		if len(data) > 0 {
			return nil, errs.CorruptFile(name, errors.New("a block holds more than its records"))
		}
	}
	return adapt(batch, fields, want, where)
}
