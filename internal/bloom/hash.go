package bloom

import (
	"encoding/binary"

	"github.com/hudi-go/hudi/internal/column"
)

const (
	batchSize  = 256
	multiplier = 0x5bd1e995
)

// batch computes Hudi's chain of hashes for some keys in step. The hash is
// MurmurHash2, with the last bytes reversed and sign-extended, and each result
// seeds the next. What does not depend on the seed is worked out once.
type batch struct {
	n      int
	hashes [batchSize]uint32
	keys   [batchSize]prepared
	words  []uint32 // every key's whole words, mixed
}

type prepared struct {
	length, tail uint32
	factor       uint32 // what the tail is multiplied by: 1 if there is none
}

func (b *batch) load(keys *column.Values, from, to int) {
	b.n = to - from
	clear(b.hashes[:b.n])
	b.words = b.words[:0]
	words, at := column.Extend(&b.words, len(keys.Bytes(from, to))/4), 0
	for i := range b.keys[:b.n] {
		key := keys.At(from + i)
		p := prepared{length: uint32(len(key)), factor: multiplier}
		for ; len(key) >= 4; key = key[4:] {
			word := binary.LittleEndian.Uint32(key) * multiplier
			words[at] = (word ^ word>>24) * multiplier
			at++
		}
		switch len(key) {
		case 0:
			p.factor = 1
		case 1:
			p.tail = signed(key[0])
		case 2:
			p.tail = signed(key[0])<<8 ^ signed(key[1])
		case 3:
			p.tail = signed(key[0])<<16 ^ signed(key[1])<<8 ^ signed(key[2])
		}
		b.keys[i] = p
	}
}

func signed(b byte) uint32 { return uint32(int8(b)) }

// next returns each key's next hash.
func (b *batch) next() []uint32 {
	hashes, words := b.hashes[:b.n], b.words
	for i := range hashes {
		key := &b.keys[i]
		hash, n := hashes[i]^key.length, key.length/4
		for _, word := range words[:n] {
			hash = hash*multiplier ^ word
		}
		words = words[n:]
		hash = (hash ^ key.tail) * key.factor
		hash = (hash ^ hash>>13) * multiplier
		hashes[i] = hash ^ hash>>15
	}
	return hashes
}
