package format

import (
	"fmt"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/source"
)

// origins returns the position of the message behind each row of b, which d has decoded.
func origins(d source.Decoder, b source.Batch, messages []source.Message) ([]int32, error) {
	n := int(b.Rows.NumRows())
	if n == len(messages) && oneRowAtMost(d) {
		return column.Sequence(n), nil
	}
	if b.Origin == nil {
		return nil, fmt.Errorf("the decoder %T does not give the origins of its rows", d)
	}
	return locate(messages, n, func(row int) string { return b.Origin(row).Place })
}

func oneRowAtMost(d source.Decoder) bool {
	switch d.(type) {
	case *JSON, *Avro:
		return true
	default:
		return false
	}
}

// locate finds n places, which are in order, among the messages.
func locate(messages []source.Message, n int, place func(i int) string) ([]int32, error) {
	found := make([]int32, n)
	at, current := -1, ""
	for i := range found {
		for wanted := place(i); at < 0 || current != wanted; current = messages[at].Record().Place {
			if at++; at == len(messages) {
				return nil, fmt.Errorf("a decoder gave %s out of the order of its messages", wanted)
			}
		}
		found[i] = int32(at)
	}
	return found, nil
}
