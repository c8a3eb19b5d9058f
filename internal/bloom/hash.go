package bloom

import "encoding/binary"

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
	k.length, k.words = uint32(len(key)), k.words[:0]
	for ; len(key) >= 4; key = key[4:] {
		word := binary.LittleEndian.Uint32(key) * multiplier
		k.words = append(k.words, (word^word>>24)*multiplier)
	}
	k.tail, k.factor = 0, 1
	for _, b := range key {
		k.tail, k.factor = k.tail<<8^uint32(int8(b)), multiplier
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

// mark sets the bits of four keys. Each hash waits for the one before, so one key alone would leave the processor idle.
func mark(set []byte, mod modulus, keys *[4]hasher) {
	var a, b, c, d uint32
	for range hashCount {
		a, b, c, d = keys[0].next(a), keys[1].next(b), keys[2].next(c), keys[3].next(d)
		w, x, y, z := mod.position(a), mod.position(b), mod.position(c), mod.position(d)
		set[w/8] |= 1 << (w % 8)
		set[x/8] |= 1 << (x % 8)
		set[y/8] |= 1 << (y % 8)
		set[z/8] |= 1 << (z % 8)
	}
}
