package debezium

import (
	"crypto/md5"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

// unavailable is what Debezium sends for a large value that an update did not touch.
const unavailable = "__debezium_unavailable_value"

var errCannotKeep = errors.New("the update left this large value out, and only a string or bytes can keep the stored one: give the table REPLICA IDENTITY FULL")

// spellings are the texts that the placeholder becomes, as bytes, a UUID, an hstore or a list that is read as a string.
var spellings = []string{
	unavailable, base64.StdEncoding.EncodeToString([]byte(unavailable)), hex.EncodeToString([]byte(unavailable)), unavailableUUID(),
	fmt.Sprintf("{%q:%[1]q}", unavailable), fmt.Sprintf("[%q]", unavailable),
}

// unavailableUUID is Java's UUID.nameUUIDFromBytes of the placeholder.
func unavailableUUID() string {
	id := uuid.UUID(md5.Sum([]byte(unavailable)))
	id[6], id[8] = id[6]&0x0f|0x30, id[8]&0x3f|0x80
	return id.String()
}

func isText(t *schema.Type) bool { return t.Kind == schema.String || t.Kind == schema.Bytes }

func spellsUnavailable(v *column.Vector, i int) bool {
	return isText(v.Type) && slices.Contains(spellings, column.StringOf(v.At(i)))
}

// respelling leaves the placeholder in the one spelling that the streamer knows.
func (c convert) respelling(dst, src *column.Vector, i int) error {
	if err := c(dst, src, i); err != nil || !spellsUnavailable(dst, dst.Len-1) {
		return err
	}
	dst.Truncate(dst.Len - 1)
	dst.PushBytes([]byte(unavailable))
	return nil
}

// isUnavailable knows the forms that the placeholder takes in a list or map: one element or key, or a number for each byte.
func isUnavailable(v *column.Vector, i int) bool {
	elements, from, n := v.Children[0], int(v.Offsets[i]), int(v.Offsets[i+1]-v.Offsets[i])
	if isText(elements.Type) {
		return n == 1 && spellsUnavailable(elements, from)
	}
	if n != len(unavailable) || !isInteger(elements.Type.Kind) {
		return false
	}
	for e := range n {
		if elements.Int(from+e) != int64(unavailable[e]) {
			return false
		}
	}
	return true
}
