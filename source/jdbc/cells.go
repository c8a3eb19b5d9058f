package jdbc

import (
	"fmt"
	"strconv"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

// timestampLayout is how Spark casts a timestamp to text, and so how HoodieStreamer writes a checkpoint.
const timestampLayout = "2006-01-02 15:04:05.999999999"

var cellType = &schema.Type{Kind: schema.Bytes, Nullable: true}

// cells is rows as text, which is one form whatever Go types a driver gives: that of
// checkpoints, of fingerprints and of bad records. Bytes stay as they are.
type cells struct {
	fields []field
	cols   []*column.Vector
	dests  []any
	size   int
	text   []byte
}

// cell is the [database/sql.Scanner] of a column.
type cell struct {
	*cells
	col int
}

func newCells(fields []field) *cells {
	c := &cells{fields: fields}
	for i := range fields {
		c.cols, c.dests = append(c.cols, column.New(cellType)), append(c.dests, &cell{c, i})
	}
	return c
}

func (c *cells) len() int { return c.cols[0].Len }

func (c *cells) truncate(n int) {
	for _, v := range c.cols {
		v.Truncate(n)
	}
}

func (c *cell) Scan(value any) error {
	f, text := &c.fields[c.col], c.text[:0]
	switch v := value.(type) {
	case nil:
		c.cols[c.col].AppendNulls(1)
		return nil
	case string:
		return c.add(column.View(v))
	case []byte:
		if !f.bits {
			return c.add(v)
		}
		var n uint64
		for _, b := range v {
			n = n<<8 | uint64(b)
		}
		text = strconv.AppendInt(text, int64(n), 10)
	case int64:
		text = strconv.AppendInt(text, v, 10)
	case float64:
		if f.kind == schema.Float {
			text = strconv.AppendFloat(text, v, 'g', -1, 32) // the driver has widened it
		} else {
			text = strconv.AppendFloat(text, v, 'g', -1, 64)
		}
	case time.Time:
		text = appendTime(text, v, f)
	default:
		text = fmt.Append(text, v)
	}
	c.text = text
	return c.add(text)
}

func (c *cell) add(text []byte) error {
	c.size += len(text) + 4
	return c.cols[c.col].AppendBytes(text)
}

func appendTime(text []byte, t time.Time, f *field) []byte {
	switch {
	case f.kind == schema.Date:
		return t.AppendFormat(text, time.DateOnly)
	case f.kind == schema.Time:
		return t.AppendFormat(text, timestampLayout[len(time.DateOnly)+1:])
	case f.zoned:
		t = t.UTC()
	}
	return t.AppendFormat(text, timestampLayout)
}

// fingerprint hashes a row's names and values. Nulls do not count, so that a new column leaves it as it was.
func (c *cells) fingerprint(row int) (sum uint64) {
	for i, v := range c.cols {
		if !v.IsNull(row) {
			sum += xxh3.HashSeed(v.At(row), xxh3.HashString(c.fields[i].name))
		}
	}
	return sum
}
