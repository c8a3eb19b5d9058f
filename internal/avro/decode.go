package avro

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
)

var (
	errTruncated = errors.New("the data ends inside a value")
	errInteger   = errors.New("an integer is out of range")
	errBranch    = errors.New("a union has no such branch")
	errBoolean   = errors.New("a boolean is neither 0 nor 1")
	errSymbol    = errors.New("an enum has no such symbol")
	errTooLarge  = errors.New("one batch of a column is over 2 GiB")
)

// Decode appends the record at the start of data to dst, whose columns are the
// schema's fields, and returns the bytes after it. It skips the fields whose
// column is nil. An error matches [errs.Corrupt], and leaves dst unusable.
func (c *Codec) Decode(dst *column.Batch, data []byte) (rest []byte, err error) {
	r := reader{data: data}
	for i := range c.fields {
		if v := dst.Cols[i]; v != nil {
			r.decode(&c.fields[i], v)
		} else {
			r.skip(&c.fields[i])
		}
		if r.err != nil {
			return nil, errs.New(errs.Corrupt, "avro field %q: %w", c.schema.Fields()[i].Name, r.err)
		}
	}
	dst.Len++
	return data[r.at:], nil
}

// Check steps over the record at the start of data, and returns the bytes after it.
// Unlike a skip in Decode, it looks inside the lists and maps whose size is given.
func (c *Codec) Check(data []byte) (rest []byte, err error) {
	r := reader{data: data, thorough: true}
	r.skipChildren(&plan{children: c.fields})
	return data[r.at:], r.err
}

// reader keeps its first error, and from then on reads only zeros.
type reader struct {
	data []byte
	at   int
	err  error

	thorough bool
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.at = len(r.data)
}

func (r *reader) long() int64 {
	if r.at < len(r.data) && r.data[r.at] < 0x80 {
		b := int64(r.data[r.at])
		r.at++
		return b>>1 ^ -(b & 1)
	}
	n, size := binary.Varint(r.data[r.at:])
	switch {
	case size == 0:
		r.fail(errTruncated)
	case size < 0:
		r.fail(errInteger)
	default:
		r.at += size
	}
	return n
}

// length reads a count of bytes or elements. Every type that a schema allows
// takes at least a byte, so no true count exceeds the bytes that remain.
func (r *reader) length(n int64) int {
	if uint64(n) > uint64(len(r.data)-r.at) {
		r.fail(errTruncated)
		return 0
	}
	return int(n)
}

// bytes reads size bytes, or if size is 0 a length and that many.
func (r *reader) bytes(size int) []byte {
	n := int64(size)
	if size == 0 {
		n = r.long()
	}
	size = r.length(n)
	r.at += size
	return r.data[r.at-size : r.at]
}

// isNull reads the branch number of a union.
func (r *reader) isNull(p *plan) bool {
	branch := r.long()
	if branch == p.valueBranch {
		return false
	}
	if branch != p.nullBranch || branch < 0 {
		r.fail(errBranch)
	}
	return true
}

// block reads the head of the next block of a list or map. The count is 0 at
// the end, and the size in bytes is 0 if the writer did not give it.
func (r *reader) block() (count, size int) {
	n := r.long()
	if n < 0 {
		n, size = -n, r.length(r.long())
	}
	return r.length(n), size
}

func (r *reader) decode(p *plan, v *column.Vector) {
	if p.union && r.isNull(p) {
		v.AppendNulls(1)
		return
	}
	switch p.kind {
	case schema.String, schema.Bytes:
		r.push(v, r.bytes(0))
	case schema.Int, schema.Long, schema.Date, schema.Time, schema.Timestamp:
		switch n := r.long(); {
		case v.Width == 8:
			column.Push(v, n)
		case n == int64(int32(n)):
			column.Push(v, int32(n))
		default:
			r.fail(errInteger)
		}
	case schema.Float, schema.Double, schema.Fixed:
		v.PushBytes(r.bytes(v.Width))
	case schema.Boolean:
		b := r.bytes(1)
		if len(b) == 1 && b[0] > 1 {
			r.fail(errBoolean)
		}
		v.PushBytes(b)
	case schema.Enum:
		if n := r.long(); uint64(n) < uint64(len(p.symbols)) {
			r.push(v, column.View(p.symbols[n]))
		} else {
			r.fail(errSymbol)
		}
	case schema.Decimal:
		n, err := column.DecimalFromBigEndian(r.bytes(p.size))
		if err != nil {
			r.fail(err)
		}
		column.Push(v, n)
	case schema.Struct:
		for i := range p.children {
			r.decode(&p.children[i], v.Children[i])
		}
		v.Added(1)
	case schema.List, schema.Map:
		r.decodeElements(p, v)
	}
}

func (r *reader) push(v *column.Vector, value []byte) {
	if len(value) > math.MaxInt32-column.Slack-len(v.Data) {
		r.fail(errTooLarge)
		return
	}
	v.PushBytes(value)
}

func (r *reader) decodeElements(p *plan, v *column.Vector) {
	// A null takes one byte here, but the whole width of its type in memory.
	most := math.MaxInt32 / p.children[len(p.children)-1].footprint
	for count, _ := r.block(); count > 0; count, _ = r.block() {
		if count > most-v.Children[0].Len {
			r.fail(errTooLarge)
		}
		for ; count > 0 && r.err == nil; count-- {
			for i := range p.children {
				r.decode(&p.children[i], v.Children[i])
			}
		}
	}
	v.EndList()
}

func (r *reader) skip(p *plan) {
	if p.union && r.isNull(p) {
		return
	}
	switch p.kind {
	case schema.String, schema.Bytes, schema.Fixed, schema.Decimal:
		r.bytes(p.size)
	case schema.Int, schema.Long, schema.Date, schema.Time, schema.Timestamp, schema.Enum:
		r.long()
	case schema.Boolean:
		r.bytes(1)
	case schema.Float:
		r.bytes(4)
	case schema.Double:
		r.bytes(8)
	case schema.Struct:
		r.skipChildren(p)
	case schema.List, schema.Map:
		for count, size := r.block(); count > 0; count, size = r.block() {
			if r.thorough {
				size = 0
			}
			r.at += size
			for ; size == 0 && count > 0 && r.err == nil; count-- {
				r.skipChildren(p)
			}
		}
	}
}

func (r *reader) skipChildren(p *plan) {
	for i := range p.children {
		r.skip(&p.children[i])
	}
}
