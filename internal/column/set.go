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
	Values        // the members
	slots  []slot // open addressing; the length is a power of two
	shift  uint
	count  int
}

// A slot identifies a value of up to 16 bytes without looking at Values. For a
// longer one it holds the hash.
type slot struct {
	lo, hi uint64
	length int32
	member int32 // one more than the member's number; 0 if the slot is free
}

const inlineSize = 16

// Secret multipliers keep crafted input from piling up in one place.
var seedLo, seedHi = rand.Uint64() | 1, rand.Uint64() | 1

// Reset empties the set for about n values of the given width (0 if it varies).
func (s *Set) Reset(width, n int) {
	s.Clear(width)
	s.count = 0
	s.allocate(max(64, 2*n))
}

func (s *Set) allocate(atLeast int) {
	log := bits.Len(uint(atLeast - 1))
	s.slots, s.shift = s.slots[:0], uint(64-log)
	clear(Extend(&s.slots, 1<<log))
}

// Len returns the number of members.
func (s *Set) Len() int { return s.count }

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

// lookUp settles the usual cases, a hit or a miss in the first slot, without a call.
func (s *Set) lookUp(values *Values, out []int32, insert bool) {
	data, offsets, width := values.Data, values.Offsets, values.Width
	start, end := 0, 0
	if width == 0 && len(out) > 0 {
		end = int(offsets[0])
	}
	for i := range out {
		if start, end = end, end+width; width == 0 {
			end = int(offsets[i+1])
		}
		length := end - start
		if uint(length) > inlineSize || start+inlineSize > len(data) {
			lo, hi := fingerprint(data[start:end])
			out[i] = s.probe(data[start:end], lo, hi, insert)
			continue
		}
		window, mask := (*[inlineSize]byte)(data[start:start+inlineSize]), &masks[length]
		lo, hi := binary.LittleEndian.Uint64(window[:8])&mask[0], binary.LittleEndian.Uint64(window[8:])&mask[1]
		first := &s.slots[s.home(lo, hi)]
		switch {
		case (first.lo^lo)|(first.hi^hi)|uint64(int(first.length)^length) == 0 && first.member != 0:
			out[i] = first.member - 1
		case first.member == 0 && !insert:
			out[i] = -1
		default:
			out[i] = s.probe(data[start:end], lo, hi, insert)
		}
	}
}

func (s *Set) probe(value []byte, lo, hi uint64, insert bool) int32 {
	at := s.home(lo, hi)
	for ; s.slots[at].member != 0; at = (at + 1) & (len(s.slots) - 1) {
		if found := &s.slots[at]; found.lo == lo && found.hi == hi && int(found.length) == len(value) &&
			(len(value) <= inlineSize || bytes.Equal(s.At(int(found.member-1)), value)) {
			return found.member - 1
		}
	}
	if !insert {
		return -1
	}
	s.Add(value)
	s.count++
	s.slots[at] = slot{lo, hi, int32(len(value)), int32(s.count)}
	// A small table stays sparse, since a second probe is a mispredicted branch.
	if 2*s.count > len(s.slots) || 8*s.count > len(s.slots) && len(s.slots) < 1<<14 {
		s.grow()
	}
	return int32(s.count - 1)
}

func (s *Set) grow() {
	members := make([]slot, 0, s.count)
	for _, member := range s.slots {
		if member.member != 0 {
			members = append(members, member)
		}
	}
	s.allocate(2 * len(s.slots))
	for _, member := range members {
		at := s.home(member.lo, member.hi)
		for s.slots[at].member != 0 {
			at = (at + 1) & (len(s.slots) - 1)
		}
		s.slots[at] = member
	}
}
