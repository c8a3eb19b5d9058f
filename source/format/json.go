package format

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/decode"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/registry"
)

// mostWarnings bounds the log and the memory when producers use data as field names.
const mostWarnings = 1000

var (
	errAbsent     = errors.New("it is absent, has no default and is not nullable")
	errFramedJSON = errors.New("the message is not JSON but starts with a Schema Registry header: " +
		"use AvroKafkaSource with schema.registry.url (in Go, format.Avro with a Registry)")
)

// JSON decodes messages that each hold one JSON object. Use it by pointer.
//
// Numbers are exact, a union is a plain value, and an absent field takes its default, or null if it may.
// A field that the schema lacks is skipped, with one warning. So are tombstones, with none.
type JSON struct {
	// Logger gets the warnings, if it is not nil.
	Logger *slog.Logger

	mu     sync.Mutex
	warned map[string]bool
}

// Prepare implements [source.Decoder].
func (j *JSON) Prepare(_ context.Context, r source.Request) (source.Decoding, error) {
	s := cmp.Or(r.Schema, meta.WithDeleteFlag(r.Fallback))
	if s == nil {
		return source.Decoding{}, errs.New(errs.Invalid,
			"JSON messages need a schema, and there is no table to take one from: set hoodie.streamer.schemaprovider.source.schema.file")
	}
	if err := s.Err(); err != nil {
		return source.Decoding{}, err
	}
	as := s.Arrow()
	return source.Decoding{Schema: s, Decode: func(messages []source.Message) (source.Batch, error) {
		return j.decode(s, messages).batch(as), nil
	}}, nil
}

func (j *JSON) decode(s *schema.Schema, messages []source.Message) *collector {
	c := &collector{messages: messages}
	decoder := decode.NewJSONDecoder(rows.Want{Row: s.Row(), Unknown: j.warn})
	from := make([]int32, 0, len(messages))
	for i := range messages {
		value := messages[i].Value
		if value == nil {
			continue
		}
		if err := decoder.Append(value); err == nil {
			from = append(from, int32(i))
		} else if framed(value) {
			c.reject(int32(i), errFramedJSON)
		} else {
			c.reject(int32(i), errs.WithoutRow(err))
		}
	}
	in := decoder.Take()
	c.add(c.rejectIncomplete(piece{&in.Batch, from}, s.Row(), in.Absent))
	return c
}

// rejectIncomplete returns p less the rows that lack a required field. A delete needs only its key, which the writer checks.
func (c *collector) rejectIncomplete(p piece, t *schema.Type, absent map[int][]int32) piece {
	var rejected []bool
	flag := t.FieldIndex(source.DeletedField)
	for i, f := range t.Fields {
		if !required(f) {
			continue
		}
		for _, row := range absent[i] {
			if flag >= 0 && rows.Value(p.rows.Cols[flag], int(row)) == true {
				continue
			}
			if rejected == nil {
				rejected = make([]bool, p.rows.Len)
			}
			if !rejected[row] {
				rejected[row] = true
				c.reject(p.from[row], fmt.Errorf("field %q: %w", f.Name, errAbsent))
			}
		}
	}
	if rejected == nil {
		return p
	}
	return p.take(column.Where(p.rows.Len, func(row int) bool { return !rejected[row] }))
}

func (j *JSON) warn(path string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.Logger == nil || j.warned[path] || len(j.warned) == mostWarnings {
		return
	}
	if j.warned == nil {
		j.warned = map[string]bool{}
	}
	j.warned[path] = true
	j.Logger.Warn("messages have a field that the schema lacks; it is skipped", "field", path)
	if path == "after" || path == "payload" {
		j.Logger.Warn("if the messages are Debezium's events, set format=debezium-json (in Go, use debezium.Decoder)")
	}
}

func framed(value []byte) bool {
	_, _, err := registry.Unframe(value)
	return err == nil
}
