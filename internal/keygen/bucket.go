package keygen

import (
	"bytes"
	"math"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// Bucketer places record keys in the buckets of Hudi's simple bucket index. Like
// Hudi, it finds the hash fields' values by parsing the key, so commas and colons
// in a value affect the result. It is safe for concurrent use.
type Bucketer struct {
	fields  []string
	buckets uint32
	legacy  bool
}

// NewBucketer returns a Bucketer for a positive number of buckets. With no hash
// fields, all key fields are hashed. legacy selects Hudi 0.15's way of parsing keys.
func NewBucketer(keyFields, hashFields []string, buckets int, legacy bool) *Bucketer {
	if len(hashFields) == 0 {
		hashFields = keyFields
	}
	return &Bucketer{fields: slices.Clone(hashFields), buckets: uint32(buckets), legacy: legacy}
}

// Bucket returns the bucket of a record key.
func (b *Bucketer) Bucket(key []byte) int {
	var hash listHash
	switch {
	case bytes.IndexByte(key, ':') < 0:
		hash = emptyList.with(key)
	case b.legacy:
		hash = b.hashPieces(key)
	default:
		hash = b.hashFields(key)
	}
	return int(uint32(hash) & math.MaxInt32 % b.buckets)
}

var comma, colon = []byte(","), []byte(":")

// hashFields follows Hudi 1.x, which lets a value hold commas or colons.
func (b *Bucketer) hashFields(key []byte) listHash {
	hash, found := emptyList, false
	for rest := key; len(rest) > 0 && bytes.Contains(key, comma); {
		var name, value []byte
		name, rest, _ = bytes.Cut(rest, colon)
		if value, rest = cutValue(rest); b.hashes(name) {
			hash, found = hash.withValue(value), true
		}
	}
	if !found {
		return emptyList.with(key)
	}
	return hash
}

// cutValue cuts text at the comma that precedes the next field's name and colon.
func cutValue(text []byte) (value, rest []byte) {
	if first := bytes.IndexByte(text, ','); first >= 0 {
		if next := bytes.IndexByte(text[first:], ':'); next >= 0 {
			end := bytes.LastIndexByte(text[:first+next], ',')
			return text[:end], text[end+1:]
		}
	}
	return text, nil
}

// hashPieces follows Hudi 0.15, which cuts at every comma but the trailing ones.
func (b *Bucketer) hashPieces(key []byte) listHash {
	hash := emptyList
	for piece := range bytes.SplitSeq(bytes.TrimRight(key, ","), comma) {
		if name, value, named := bytes.Cut(piece, colon); !named {
			hash = hash.with(piece)
		} else if b.hashes(name) {
			hash = hash.withValue(value)
		}
	}
	return hash
}

func (b *Bucketer) hashes(name []byte) bool {
	return len(b.fields) == 0 || slices.ContainsFunc(b.fields, func(field string) bool { return field == string(name) })
}

// listHash is the hashCode of a Java list of strings.
type listHash uint32

const emptyList listHash = 1

// with returns the hash of the list with one more element.
func (h listHash) with(text []byte) listHash {
	var element listHash
	for i := 0; i < len(text); {
		r, size := rune(text[i]), 1
		if r >= utf8.RuneSelf {
			if r, size = utf8.DecodeRune(text[i:]); utf16.RuneLen(r) == 2 {
				var high rune
				high, r = utf16.EncodeRune(r)
				element = 31*element + listHash(high)
			}
		}
		element, i = 31*element+listHash(r), i+size
	}
	return 31*h + element
}

// withValue is with for a field's value. Both null and the empty string hash to 0.
func (h listHash) withValue(value []byte) listHash {
	if string(value) == nullMark || string(value) == emptyMark {
		value = nil
	}
	return h.with(value)
}
