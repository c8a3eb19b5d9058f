package logfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/wire"
	"github.com/hudi-go/hudi/schema"
)

// The branches of the Avro union that holds a delete's ordering value.
const (
	branchNull = iota
	branchBoolean
	branchInt
	branchLong
	branchFloat
	branchDouble
	branchBytes
	branchString
	branchDate
	branchDecimal
	branchTime
	branchTimestamp
	branchArray // or, inside an array, a date
)

var wrappedDecimal = schema.DecimalOf(schema.MaxPrecision, 15)

// Deleted is the content of a delete block.
type Deleted struct {
	Keys *column.Vector
	// Ordering has a vector for each ordering field. A null means that the delete
	// has no value that can be compared with the field's.
	Ordering []*column.Vector
}

// Deleted decodes a delete block of the named file, for a table with the given ordering fields.
func (b *Block) Deleted(name string, ordering []*schema.Type) (Deleted, error) {
	c := wire.Cursor{Data: b.Content}
	if version := c.Uint32(); version != contentVersion && c.Err == nil {
		return Deleted{}, errs.New(errs.Unsupported, "%s has a delete block of version %d, from before Hudi 0.14", name, version)
	}
	c.Data = c.Take(uint64(c.Uint32()))
	d := Deleted{Keys: column.New(meta.Text)}
	for _, t := range ordering {
		d.Ordering = append(d.Ordering, column.New(t))
	}
	c.Items(func() {
		if c.Long() != 1 && c.Err == nil {
			c.Err = errors.New("a delete has no key")
		}
		d.Keys.PushBytes(c.Bytes())
		if c.Long() == 1 {
			c.Bytes() // the partition
		}
		if branch := c.Long(); branch != branchArray {
			orderingValue(&c, branch, d.Ordering, len(ordering) == 1)
		} else if rest := d.Ordering; c.Long() == 1 {
			c.Items(func() {
				orderingValue(&c, c.Long(), rest, len(rest) > 0)
				rest = rest[min(1, len(rest)):]
			})
		}
		for _, v := range d.Ordering {
			if v.Len < d.Keys.Len {
				v.AppendNulls(1)
			}
		}
	})
	if err := c.End(); err != nil {
		return d, errs.CorruptFile(name, err)
	}
	return d, nil
}

// orderingValue reads one value. If it is wanted and of the class that Java gives the type of into[0], it is appended there.
func orderingValue(c *wire.Cursor, branch int64, into []*column.Vector, wanted bool) {
	var n int64
	var raw []byte
	switch branch {
	case branchNull:
	case branchBoolean:
		raw = c.Take(1)
	case branchFloat:
		raw = c.Take(4)
	case branchDouble:
		raw = c.Take(8)
	case branchBytes, branchString, branchDecimal:
		raw = c.Bytes()
	case branchInt, branchLong, branchDate, branchTime, branchTimestamp, branchArray:
		n = c.Long()
	default:
		c.Err = fmt.Errorf("a delete has an ordering value of kind %d", branch)
	}
	if !wanted || c.Err != nil {
		return
	}
	// A value that does not fit is left out, like one of another class.
	switch v := into[0]; {
	case branch == branchInt && n == 0 && len(into) == 1:
	case branch == branchDecimal && v.Type.Kind == schema.Decimal:
		if unscaled, err := column.DecimalFromBigEndian(raw); err == nil {
			wrapped := column.New(wrappedDecimal)
			column.Push(wrapped, unscaled)
			_ = v.AppendText(string(wrapped.Text(nil, 0)))
		}
	case branch == branchTimestamp && v.Type.Kind == schema.Timestamp:
		_ = v.AppendTime(time.UnixMicro(n).UTC())
	case (branch == branchDate || branch == branchArray) && v.Type.Kind == schema.Date, branch == branchTime && v.Type.Kind == schema.Time:
		_ = v.AppendInt(n)
	case branch != branchOf(v.Type) || branch == branchNull:
	case raw != nil || v.Width == 0:
		v.PushBytes(raw)
	default:
		_ = v.AppendInt(n)
	}
}

// branchOf returns the branch in which Java's own comparisons see a value of the type.
func branchOf(t *schema.Type) int64 {
	switch t.Kind {
	case schema.Boolean:
		return branchBoolean
	case schema.Int, schema.Long, schema.Date, schema.Time, schema.Timestamp:
		if column.WidthOf(t) == 4 {
			return branchInt
		}
		return branchLong
	case schema.Float:
		return branchFloat
	case schema.Double:
		return branchDouble
	case schema.Bytes:
		return branchBytes
	case schema.String:
		return branchString
	}
	return branchNull
}

// CanOrderDeletes reports whether every Hudi release compares a delete's value of this type rightly.
func CanOrderDeletes(t *schema.Type) bool {
	branch := branchOf(t)
	return branch >= branchInt && branch <= branchDouble
}

// DeleteBlock returns a block that deletes the keys. ordering is nil for
// unordered deletes; otherwise CanOrderDeletes holds for its type.
func DeleteBlock(instant, schemaText, partition string, keys, ordering *column.Vector) *Block {
	appendText := func(dst, text []byte) []byte {
		return append(binary.AppendVarint(binary.AppendVarint(dst, 1), int64(len(text))), text...)
	}
	content := binary.AppendVarint(startRecords(0), int64(keys.Len))
	for i := range keys.Len {
		content = appendText(appendText(content, keys.At(i)), column.View(partition))
		if ordering == nil || ordering.IsNull(i) {
			content = append(binary.AppendVarint(content, branchInt), 0)
		} else if content = binary.AppendVarint(content, branchOf(ordering.Type)); branchOf(ordering.Type) <= branchLong {
			content = binary.AppendVarint(content, ordering.Int(i))
		} else {
			content = append(content, ordering.At(i)...)
		}
	}
	content = append(content, 0)
	binary.BigEndian.PutUint32(content[4:], uint32(len(content)-8)) // where a data block has its count
	return &Block{Type: Deletes, Header: header(instant, schemaText), Content: content}
}
