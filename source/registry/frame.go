package registry

import (
	"encoding/binary"
	"errors"
)

var errNotFramed = errors.New("the message does not start with a Schema Registry header (a zero byte and a schema id)")

// Unframe splits a message in Confluent's wire format into the id of its schema and its payload.
func Unframe(message []byte) (id int, payload []byte, err error) {
	const headerSize = 5
	if len(message) < headerSize || message[0] != 0 {
		return 0, nil, errNotFramed
	}
	return int(int32(binary.BigEndian.Uint32(message[1:]))), message[headerSize:], nil
}
