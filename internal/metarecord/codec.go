package metarecord

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/wire"
)

// Decode reads a record. Its key is the HFile's to know.
func (s *Schema) Decode(value []byte) (r Record, _ error) {
	c := decoder{wire.Cursor{Data: value}}
	for _, name := range s.top {
		switch {
		case name == "key":
			c.Bytes()
		case name == "type":
			r.Type = Type(c.Long())
		case !c.present():
		case name == filesField:
			r.Files = c.files()
		case name == statsField:
			r.Stats = c.stats(s)
		case name == placeField:
			r.Place = c.place(s)
		case strings.HasPrefix(name, "_hoodie_"):
			c.Bytes()
		default:
			c.refuse(name)
		}
	}
	if r.Files == nil && r.Stats == nil && r.Place == nil {
		c.Fail(errors.New("a record is empty"))
	}
	return r, c.End()
}

type decoder struct{ wire.Cursor }

func (c *decoder) present() bool { return c.Long() != 0 }
func (c *decoder) flag() bool    { return c.Uint(1) != 0 }

func (c *decoder) refuse(what string) {
	c.Fail(errs.New(errs.Unsupported, "a record has %s, which is not supported", what))
}

func (c *decoder) text() string {
	if !c.present() {
		return ""
	}
	return string(c.Bytes())
}

func (c *decoder) number(absent int64) int64 {
	if !c.present() {
		return absent
	}
	return c.Long()
}

func (c *decoder) files() map[string]int64 {
	files := map[string]int64{}
	c.Items(func() {
		name := string(c.Bytes())
		if files[name] = max(c.Long(), 0); c.flag() {
			files[name] = Removed
		}
	})
	return files
}

func (c *decoder) stats(s *Schema) *Stats {
	out := new(Stats)
	for _, name := range s.stats {
		switch name {
		case "fileName":
			out.File = c.text()
		case "columnName":
			out.Column = c.text()
		case "minValue":
			out.Min = c.value(s)
		case "maxValue":
			out.Max = c.value(s)
		case "valueCount":
			out.Rows = c.number(0)
		case "nullCount":
			out.Nulls = c.number(-1)
		case "totalSize":
			out.Bytes = c.number(0)
		case "totalUncompressedSize":
			out.BytesInMemory = c.number(0)
		case "isDeleted":
			out.Deleted = c.flag()
		case "isTightBound":
			out.Tight = c.flag()
		case "valueType":
			if c.present() {
				out.Logical, out.PrecisionScale = Logical(c.Long()), c.text()
			}
		default:
			if c.present() {
				c.refuse(name)
			}
		}
	}
	return out
}

func (c *decoder) value(s *Schema) (v Value) {
	branch := c.Long()
	if branch < 0 || branch >= int64(len(s.wrappers)) || s.wrappers[branch] < 0 {
		c.refuse(fmt.Sprint("a statistic of kind ", branch))
		return v
	}
	switch v.Wrapper = s.wrappers[branch]; {
	case v.Wrapper == Null:
	case v.isInteger():
		v.Int = c.Long()
	case v.width() > 0:
		v.Raw = string(c.Take(v.width()))
	default:
		v.Raw = string(c.Bytes())
	}
	return v
}

func (c *decoder) place(s *Schema) *Place {
	var id uuid.UUID
	var index, encoding int64
	out := new(Place)
	for _, name := range s.place {
		switch name {
		case "partitionName":
			out.Partition = c.text()
		case "fileIdHighBits":
			binary.BigEndian.PutUint64(id[:8], uint64(c.number(0)))
		case "fileIdLowBits":
			binary.BigEndian.PutUint64(id[8:], uint64(c.number(0)))
		case "fileIndex":
			index = c.number(-1)
		case "fileId":
			out.FileID = c.text()
		case "instantTime":
			out.Millis = c.number(0)
		case "fileIdEncoding":
			encoding = c.Long()
		case "position":
			c.number(0)
		default:
			if c.present() {
				c.refuse(name)
			}
		}
	}
	if encoding == asUUID {
		out.FileID = fileID(id, index)
	}
	return out
}

// The ways in which a Place stores its file id.
const asUUID, asText = 0, 1

func fileID(id uuid.UUID, index int64) string {
	if index == -1 {
		return id.String()
	}
	return id.String() + "-" + strconv.FormatInt(index, 10)
}

// Append encodes a record. The schema is one of SchemaFor's.
func (s *Schema) Append(dst []byte, r Record) []byte {
	e := encoder(append(dst, 0)) // an empty key
	e.long(int64(r.Type))
	for _, name := range s.top[2:] {
		switch {
		case name == filesField && r.Files != nil:
			e.long(1)
			e.files(r.Files)
		case name == statsField && r.Stats != nil:
			e.long(1)
			e.stats(s, r.Stats)
		case name == placeField && r.Place != nil:
			e.long(1)
			e.place(s, r.Place)
		default:
			e.long(0)
		}
	}
	return e
}

type encoder []byte

func (e *encoder) long(n int64)      { *e = binary.AppendVarint(*e, n) }
func (e *encoder) bytes(data string) { *e = append(binary.AppendVarint(*e, int64(len(data))), data...) }
func (e *encoder) text(text string)  { e.long(1); e.bytes(text) }
func (e *encoder) number(n int64)    { e.long(1); e.long(n) }

func (e *encoder) flag(set bool) {
	if *e = append(*e, 0); set {
		(*e)[len(*e)-1] = 1
	}
}

func (e *encoder) files(files map[string]int64) {
	if len(files) > 0 {
		e.long(int64(len(files)))
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		e.bytes(name)
		e.long(max(files[name], 0))
		e.flag(files[name] == Removed)
	}
	e.long(0)
}

func (e *encoder) stats(s *Schema, stats *Stats) {
	e.text(stats.File)
	e.text(stats.Column)
	e.value(s, stats.Min)
	e.value(s, stats.Max)
	e.number(stats.Rows)
	if stats.Nulls < 0 {
		e.long(0)
	} else {
		e.number(stats.Nulls)
	}
	e.number(stats.Bytes)
	e.number(stats.BytesInMemory)
	if e.flag(stats.Deleted); slices.Contains(s.stats, "isTightBound") {
		e.flag(stats.Tight)
	}
	switch {
	case !slices.Contains(s.stats, "valueType"):
	case stats.Logical == 0:
		e.long(0)
	case stats.PrecisionScale == "":
		e.number(int64(stats.Logical))
		e.long(0)
	default:
		e.number(int64(stats.Logical))
		e.text(stats.PrecisionScale)
	}
}

func (e *encoder) value(s *Schema, v Value) {
	if !slices.Contains(s.wrappers, v.Wrapper) { // a local date, which Hudi 1.x can write to a version 6 table
		v.Wrapper = Date
	}
	switch e.long(int64(v.Wrapper)); {
	case v.Wrapper == Null:
	case v.isInteger():
		e.long(v.Int)
	case v.width() > 0:
		*e = append(*e, v.Raw...)
	default:
		e.bytes(v.Raw)
	}
}

func (e *encoder) place(s *Schema, p *Place) {
	const uuidSize = 36
	id, _ := uuid.Parse(p.FileID[:min(uuidSize, len(p.FileID))])
	index, err := strconv.ParseInt(p.FileID[min(uuidSize+1, len(p.FileID)):], 10, 32)
	if err != nil {
		index = -1
	}
	high, low, text, encoding := int64(binary.BigEndian.Uint64(id[:8])), int64(binary.BigEndian.Uint64(id[8:])), "", int64(asUUID)
	if fileID(id, index) != p.FileID {
		high, low, index, text, encoding = -1, -1, -1, p.FileID, asText
	}
	e.text(p.Partition)
	e.number(high)
	e.number(low)
	e.number(index)
	e.text(text)
	e.number(p.Millis)
	if e.long(encoding); slices.Contains(s.place, "position") {
		e.long(0)
	}
}
