package source

import (
	"context"
	"fmt"
	"time"

	"github.com/hudi-go/hudi/schema"
)

// Message is an entry of a partitioned log, such as a Kafka topic.
type Message struct {
	Topic     string
	Partition int32
	Offset    int64
	Time      time.Time
	// Key and Value are nil if they are null. A null value is a tombstone.
	Key, Value []byte
}

// Record returns the message as the origin of a row.
func (m *Message) Record() Record {
	return Record{Place: fmt.Sprintf("%s partition %d offset %d", m.Topic, m.Partition, m.Offset), Raw: m.Value}
}

// Decoder turns messages into rows. Packages format and debezium have the built-in ones.
type Decoder interface {
	// Prepare is called before each round.
	Prepare(ctx context.Context, r Request) (Decoding, error)
}

// Decoding is how one round's messages become rows.
type Decoding struct {
	// Schema and Traits become the round's.
	Schema *schema.Schema
	Traits
	// Decode is safe for concurrent use. It keeps the order of the messages, each of which gives any number of rows,
	// and may hold on to them. A message at fault is a bad record, and not an error.
	Decode func(messages []Message) (Batch, error)
}
