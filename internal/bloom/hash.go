package bloom

import (
	"encoding/binary"
	"slices"
)

const multiplier = 0x5bd1e995

// hasher computes Hudi's chain of hashes for one key. The hash is MurmurHash2,
// with the last bytes reversed and sign-extended, and each result seeds the next.
// What does not depend on the seed is worked out once.
type hasher struct {
	words        []uint32 // the key's whole words, mixed
	length, tail uint32
	factor       uint32 // what the tail is multiplied by: 1 if there is none
}

func (k *hasher) load(key []byte) {
	if k.length = uint32(len(key)); len(k.words) != len(key)/4 {
		k.words = slices.Grow(k.words[:0], len(key)/4)[:len(key)/4]
	}
	for i, words := 0, k.words; i < len(words); i++ {
		word := binary.LittleEndian.Uint32(key[4*i:]) * multiplier
		words[i] = (word ^ word>>24) * multiplier
	}
	key = key[len(key)&^3:]
	signed := func(b byte) uint32 { return uint32(int8(b)) }
	switch k.factor = multiplier; len(key) {
	case 0:
		k.tail, k.factor = 0, 1
	case 1:
		k.tail = signed(key[0])
	case 2:
		k.tail = signed(key[0])<<8 ^ signed(key[1])
	default:
		k.tail = signed(key[0])<<16 ^ signed(key[1])<<8 ^ signed(key[2])
	}
}

// next returns the hash that follows seed, which is 0 for the first.
func (k *hasher) next(seed uint32) uint32 {
	hash := seed ^ k.length
	for _, word := range k.words {
		hash = hash*multiplier ^ word
	}
	hash = (hash ^ k.tail) * k.factor
	hash = (hash ^ hash>>13) * multiplier
	return hash ^ hash>>15
}

// chains is the hashes of four keys.
type chains [hashCount][4]uint32

// compute works on four keys in step. Each hash waits for the one before, so one key alone would leave the processor idle.
func (out *chains) compute(keys *[4]hasher) {
	var a, b, c, d uint32
	for i := range out {
		a, b, c, d = keys[0].next(a), keys[1].next(b), keys[2].next(c), keys[3].next(d)
		out[i] = [4]uint32{a, b, c, d}
	}
}

// mark sets the bits for some hashes. In a loop of its own, the cache misses overlap.
func mark(set []byte, mod modulus, hashes []uint32) {
	for i, hash := range hashes {
		hashes[i] = uint32(mod.position(hash))
	}
	for _, bit := range hashes {
		set[bit/8] |= 1 << (bit % 8)
	}
}
