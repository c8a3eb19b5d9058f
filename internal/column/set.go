package column

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"math/rand/v2"

	"github.com/zeebo/xxh3"
)

// Set numbers distinct byte strings in order of arrival. It serves as Parquet
// dictionary, key table and partition table, at a fraction of a Go map's cost.
type Set struct {
	Values // the members
	prints []imprint
	// slots is an open-addressing table of one more than a member's number, or 0.
	// It is kept sparse while it is small, since a second probe is a mispredicted branch.
	slots []int32
	shift uint
}

// An imprint identifies a value of up to 16 bytes without looking at Values. For a longer one it holds the hash.
type imprint struct {
	lo, hi uint64
	length int
}

const inlineSize = 16

// Secret multipliers keep crafted input from piling up in one place.
var seedLo, seedHi = rand.Uint64() | 1, rand.Uint64() | 1

// Reset empties the set for about n values of the given width (0 if it varies).
func (s *Set) Reset(width, n int) {
	s.Clear(width)
	s.prints = Grow(s.prints[:0], n)
	s.allocate(n)
}

// capacity is how many members a table of the given size is to hold.
func capacity(slots int) int {
	const sparseSlots = 1 << 17
	if slots <= sparseSlots {
		return slots / 8
	}
	return slots / 3
}

func (s *Set) allocate(members int) {
	log := 10
	for capacity(1<<log) < members {
		log++
	}
	s.slots, s.shift = s.slots[:0], uint(64-log)
	clear(Extend(&s.slots, 1<<log))
}

// Len returns the number of members.
func (s *Set) Len() int { return len(s.prints) }

func (s *Set) home(lo, hi uint64) int {
	a, b := bits.Mul64(lo^seedLo, hi^seedHi)
	return int((a ^ b) * 0x9e3779b97f4a7c15 >> (s.shift & 63))
}

// masks[n] keeps the first n bytes of two words.
var masks = func() (m [inlineSize + 1][2]uint64) {
	for n := range m {
		m[n] = [2]uint64{1<<(8*min(n, 8)) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return m
}()

func fingerprint(value []byte) (lo, hi uint64) {
	if len(value) > inlineSize {
		return xxh3.HashSeed(value, seedLo), 0
	}
	var padded [inlineSize]byte
	copy(padded[:], value)
	return binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:])
}

// Insert returns the number of value, adding it if it is new.
func (s *Set) Insert(value []byte) int32 {
	lo, hi := fingerprint(value)
	return s.probe(value, lo, hi, true)
}

// Find returns the number of value, or -1.
func (s *Set) Find(value []byte) int32 {
	lo, hi := fingerprint(value)
	return s.probe(value, lo, hi, false)
}

// InsertAll sets out[i] to the number of the i-th value, adding those that are new.
func (s *Set) InsertAll(values *Values, out []int32) { s.lookUp(values, out, true) }

// FindAll sets out[i] to the number of the i-th value, or to -1.
func (s *Set) FindAll(values *Values, out []int32) { s.lookUp(values, out, false) }

func (s *Set) lookUp(values *Values, out []int32, insert bool) {
	if len(out) > 1 && values.allEqual(len(out)) {
		first := values.Range(0, 1)
		s.lookUp(&first, out[:1], insert)
		Fill(out, out[0])
		return
	}
	// Block by block in short loops, whose cache misses overlap.
	var block [128]imprint
	for from := 0; from < len(out); from += len(block) {
		members := out[from:min(from+len(block), len(out))]
		wanted, some := block[:len(members)], values.Range(from, from+len(members))
		imprintAll(wanted, &some)
		s.firstSlots(members, wanted)
		for i := s.settled(members, wanted, 0, insert); i < len(members); i = s.settled(members, wanted, i+1, insert) {
			members[i] = s.probe(some.At(i), wanted[i].lo, wanted[i].hi, insert)
		}
	}
}

func imprintAll(out []imprint, values *Values) {
	for i := imprintShort(out, values, 0); i < len(out); i = imprintShort(out, values, i+1) {
		value := values.At(i)
		out[i].lo, out[i].hi = fingerprint(value)
		out[i].length = len(value)
	}
}

// imprintShort goes on from value i while one load takes a whole value, and returns where it stopped.
func imprintShort(out []imprint, values *Values, i int) int {
	data := values.Data
	load := func(start, length int) imprint {
		window, mask := (*[inlineSize]byte)(data[start:start+inlineSize]), &masks[length]
		return imprint{binary.LittleEndian.Uint64(window[:8]) & mask[0], binary.LittleEndian.Uint64(window[8:]) & mask[1], length}
	}
	if width := values.Width; width > 0 {
		for start := i * width; i < len(out) && width <= inlineSize && start+inlineSize <= len(data); i, start = i+1, start+width {
			out[i] = load(start, width)
		}
		return i
	}
	for offsets := values.Offsets[:len(out)+1]; i < len(out); i++ {
		start, length := int(offsets[i]), int(offsets[i+1]-offsets[i])
		if uint(length) > inlineSize || start+inlineSize > len(data) {
			break
		}
		out[i] = load(start, length)
	}
	return i
}

// firstSlots guesses each value's member by the first slot that it could be in.
func (s *Set) firstSlots(members []int32, wanted []imprint) {
	slots := s.slots
	for i := range wanted[:len(members)] {
		members[i] = slots[s.home(wanted[i].lo, wanted[i].hi)] - 1
	}
}

// settled goes on from guess i while they are sure to be right, and returns where it stopped.
func (s *Set) settled(members []int32, wanted []imprint, i int, insert bool) int {
	prints, wanted := s.prints, wanted[:len(members)]
	for ; i < len(members); i++ {
		if member := members[i]; uint(member) < uint(len(prints)) {
			if a, b := &prints[member], &wanted[i]; (a.lo^b.lo)|(a.hi^b.hi)|uint64(a.length^b.length) != 0 || b.length > inlineSize {
				break
			}
		} else if insert {
			break
		}
	}
	return i
}

func (s *Set) probe(value []byte, lo, hi uint64, insert bool) int32 {
	at, wanted := s.home(lo, hi), imprint{lo, hi, len(value)}
	for ; s.slots[at] != 0; at = (at + 1) & (len(s.slots) - 1) {
		if member := s.slots[at] - 1; s.prints[member] == wanted && (len(value) <= inlineSize || bytes.Equal(s.At(int(member)), value)) {
			return member
		}
	}
	if !insert {
		return -1
	}
	s.Add(value)
	Extend(&s.prints, 1)[0] = wanted
	if s.slots[at] = int32(s.Len()); s.Len() > capacity(len(s.slots)) {
		s.grow()
	}
	return int32(s.Len() - 1)
}

func (s *Set) grow() {
	s.allocate(2 * s.Len())
	for member, p := range s.prints {
		at := s.home(p.lo, p.hi)
		for s.slots[at] != 0 {
			at = (at + 1) & (len(s.slots) - 1)
		}
		s.slots[at] = int32(member + 1)
	}
}
