package format

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/hudi-go/hudi/internal/avro"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/registry"
)

// Avro decodes messages that each hold one Avro record, and skips tombstones. Use it by pointer.
type Avro struct {
	// Registry, if set, has the schema that each message's header names. That is resolved to the declared
	// schema or, if there is none, to one that holds all that the messages have had so far.
	// Without a registry, a message is a bare record of the declared schema.
	Registry *registry.Client

	mu     sync.Mutex
	learnt *schema.Schema
}

// avroRound decodes one round's messages.
type avroRound struct {
	*Avro
	schema   *schema.Schema // nil until a message has been seen, if none is declared
	arrow    *arrow.Schema
	declared bool
	writers  sync.Map // a func() (writer, error) by id
}

// writer is what the registry has under an id: a codec, or why messages with that id are bad.
type writer struct {
	codec *avro.Codec
	fault error
}

// Prepare implements [source.Decoder].
func (a *Avro) Prepare(ctx context.Context, r source.Request) (source.Decoding, error) {
	round := &avroRound{Avro: a, schema: r.Schema, declared: r.Schema != nil}
	if !round.declared {
		a.mu.Lock()
		round.schema = a.learnt
		a.mu.Unlock()
	}
	if round.schema != nil {
		if err := round.schema.Err(); err != nil {
			return source.Decoding{}, err
		}
		round.arrow = round.schema.Arrow()
	}
	if a.Registry != nil {
		return source.Decoding{Schema: round.schema, Decode: func(messages []source.Message) (source.Batch, error) {
			return round.decodeFramed(ctx, messages)
		}}, nil
	}
	if !round.declared {
		return source.Decoding{}, errs.New(errs.Invalid,
			"Avro messages need a schema: set schema.registry.url, or hoodie.streamer.schemaprovider.source.schema.file for bare records")
	}
	codec, err := avro.CodecFor(round.schema.Avro("message"))
	return source.Decoding{Schema: round.schema, Decode: func(messages []source.Message) (source.Batch, error) {
		c := &collector{messages: messages}
		present := column.Where(len(messages), func(i int) bool { return messages[i].Value != nil })
		c.add(c.readAvro(codec, present, false))
		return c.batch(round.arrow), nil
	}}, err
}

func (r *avroRound) decodeFramed(ctx context.Context, messages []source.Message) (source.Batch, error) {
	c := &collector{messages: messages}
	changed := false
	for _, g := range c.groupByID() {
		w, err := r.writer(ctx, g.id)
		if err != nil {
			return source.Batch{}, err
		}
		if w.fault == nil && !r.declared && !holds(r.schema, w.codec.Schema()) {
			if w.fault = r.learn(w.codec.Schema()); w.fault == nil {
				changed = true
			}
		}
		if w.fault != nil {
			for _, i := range g.messages {
				c.reject(i, w.fault)
			}
		} else if !changed {
			c.addResolved(c.readAvro(w.codec, g.messages, true), w.codec.Schema(), r.schema)
		}
	}
	if changed {
		return source.Batch{}, source.ErrSchemaChanged
	}
	return c.batch(r.arrow), nil
}

// writer asks once a round, so that a run of messages with an unknown id costs one request.
func (r *avroRound) writer(ctx context.Context, id int) (writer, error) {
	get, _ := r.writers.LoadOrStore(id, sync.OnceValues(func() (writer, error) {
		text, err := r.Registry.Text(ctx, id)
		if errors.Is(err, registry.ErrNoSchema) {
			return writer{fault: err}, nil
		} else if err != nil {
			return writer{}, err
		}
		codec, err := avro.CodecFor(text)
		if err != nil {
			return writer{fault: fmt.Errorf("the Schema Registry's schema %d: %w", id, err)}, nil
		}
		return writer{codec: codec}, nil
	}))
	return get.(func() (writer, error))()
}

func (a *Avro) learn(written *schema.Schema) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	wider, err := widen(a.learnt, written)
	if err == nil {
		a.learnt = wider
	}
	return err
}

// group is the messages that have one schema id.
type group struct {
	id       int
	messages []int32
}

func (c *collector) groupByID() (groups []group) {
	positions, at := map[int]int{}, -1
	for i := range c.messages {
		value := c.messages[i].Value
		if value == nil {
			continue
		}
		id, _, err := registry.Unframe(value)
		if err != nil {
			c.reject(int32(i), fmt.Errorf("%w: %s", err, advice(value, true)))
			continue
		}
		if at < 0 || groups[at].id != id {
			var seen bool
			if at, seen = positions[id]; !seen {
				at, positions[id] = len(groups), len(groups)
				groups = append(groups, group{id: id})
			}
		}
		groups[at].messages = append(groups[at].messages, int32(i))
	}
	return groups
}

// readAvro decodes the chosen messages as they were written.
func (c *collector) readAvro(codec *avro.Codec, chosen []int32, hasHeader bool) piece {
	p := piece{column.NewBatch(codec.Schema().Fields()), make([]int32, 0, len(chosen))}
	for _, i := range chosen {
		value, before := c.messages[i].Value, p.rows.Len
		if hasHeader {
			_, value, _ = registry.Unframe(value) // checked when grouping
		}
		rest, err := codec.Decode(p.rows, value)
		if err == nil && len(rest) == 0 {
			p.from = append(p.from, i)
			continue
		}
		if err == nil {
			err = fmt.Errorf("%d bytes follow the Avro record", len(rest))
		}
		if !hasHeader {
			err = fmt.Errorf("%w: %s", err, advice(value, false))
		}
		c.reject(i, err)
		p.rows.Len = before
		for _, v := range p.rows.Cols {
			v.Truncate(before)
		}
	}
	return p
}

// advice says what to set for a message that does not have the expected form.
func advice(value []byte, hasRegistry bool) string {
	switch {
	case len(value) > 0 && value[0] == '{':
		return "it looks like JSON, for which use JsonKafkaSource"
	case hasRegistry:
		return "for bare Avro, remove schema.registry.url and set hoodie.streamer.schemaprovider.source.schema.file"
	case framed(value):
		return "it seems to start with a Schema Registry header, for which set schema.registry.url"
	default:
		return "a bare record must be written with exactly the declared schema"
	}
}
