// Package wire reads the fields of binary formats, with bounds checks.
package wire

import (
	"encoding/binary"
	"errors"
)

var (
	errShort = errors.New("a block ends early")
	errLong  = errors.New("a block goes on after its last record")
)

// Cursor reads big-endian and Avro fields, and keeps its first error.
type Cursor struct {
	Data []byte
	Err  error
}

// Fail ends the reading, with err unless there is an earlier one.
func (c *Cursor) Fail(err error) {
	if c.Data = nil; c.Err == nil {
		c.Err = err
	}
}

// Take returns the next n bytes.
func (c *Cursor) Take(n uint64) []byte {
	if n > uint64(len(c.Data)) {
		c.Fail(errShort)
		return nil
	}
	head := c.Data[:n]
	c.Data = c.Data[n:]
	return head
}

// End returns the first error, or one for bytes that are left over, as a damaged count leaves them.
func (c *Cursor) End() error {
	if c.Err == nil && len(c.Data) > 0 {
		return errLong
	}
	return c.Err
}

// Uint reads an unsigned number of the given width in bytes.
func (c *Cursor) Uint(width int) (n uint64) {
	for _, b := range c.Take(uint64(width)) {
		n = n<<8 | uint64(b)
	}
	return n
}

// Uint32 reads four bytes.
func (c *Cursor) Uint32() uint32 {
	if b := c.Take(4); b != nil {
		return binary.BigEndian.Uint32(b)
	}
	return 0
}

// Uint64 reads eight bytes.
func (c *Cursor) Uint64() uint64 { return c.Uint(8) }

// Long reads an Avro int or long.
func (c *Cursor) Long() int64 {
	n, size := binary.Varint(c.Data)
	if size <= 0 {
		c.Fail(errShort)
		return 0
	}
	c.Data = c.Data[size:]
	return n
}

// Bytes reads an Avro string or bytes.
func (c *Cursor) Bytes() []byte { return c.Take(uint64(c.Long())) }

// Items calls read for each item of an Avro array or map.
func (c *Cursor) Items(read func()) {
	for n := c.Long(); n != 0 && c.Err == nil; n = c.Long() {
		if n < 0 {
			n = -n
			c.Long() // the size in bytes
		}
		for ; n > 0 && c.Err == nil; n-- {
			read()
		}
	}
}
