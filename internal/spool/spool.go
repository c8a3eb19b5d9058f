// Package spool holds rows in bins: in memory up to a budget, and in a temporary
// file past it. A bin can be read any number of times, in the order it was filled.
package spool

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/hudi-go/hudi/internal/column"
)

// Limits are a spool's budget, and where it spills.
type Limits struct {
	Memory int
	Dir    string // the system's temporary folder if empty
}

// Spool is safe for concurrent use, but a bin must not be added to while it is read.
type Spool[K comparable] struct {
	limits  Limits
	mu      sync.Mutex
	bins    map[K]*bin
	keys    []K
	held    int
	holding int
	file    spillFile
}

type bin struct {
	spilled     []segment
	spans       []column.Span
	open        *column.Batch // the last span's, if small spans may still be appended to it
	rows, bytes int           // in all
	held        int           // the bytes in spans that count against the budget
}

// New returns an empty spool.
func New[K comparable](limits Limits) *Spool[K] {
	return &Spool[K]{limits: limits, bins: map[K]*bin{}, file: spillFile{dir: limits.Dir}}
}

// Small spans are copied together, so that they neither pin their batches nor cost more to track than to store.
const (
	smallSpan = 128
	openBytes = 1 << 20
)

// Add appends rows, which must not change afterwards and must have the same
// columns as the bin's others. Borrowed memory would not be freed by spilling, so it does not count.
func (s *Spool[K]) Add(key K, span column.Span, borrowed bool) error {
	if span.Len() == 0 {
		return nil
	}
	size := span.Size()
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.bins[key]
	if b == nil {
		b = &bin{}
		s.bins[key], s.keys = b, append(s.keys, key)
	}
	b.rows, b.bytes = b.rows+span.Len(), b.bytes+size
	if span.Len() >= smallSpan || len(b.spans) == 0 && span.Len() == span.Batch.Len {
		b.spans, b.open = append(b.spans, span), nil
	} else {
		if b.open == nil || b.open.All().Size() > openBytes {
			b.open = span.Batch.Empty()
			b.spans = append(b.spans, column.Span{})
		}
		b.open.Append(span)
		b.spans[len(b.spans)-1], borrowed = b.open.All(), false
	}
	if !borrowed {
		s.hold(b, size)
	}
	if s.held > s.limits.Memory {
		return s.spill()
	}
	return nil
}

// spill writes out every bin, since rows that stayed would pin the batches that they share with the others.
func (s *Spool[K]) spill() error {
	for _, key := range s.keys {
		b := s.bins[key]
		if b.held == 0 {
			continue
		}
		for _, span := range b.spans {
			written, err := s.file.write(span)
			if err != nil {
				return err
			}
			b.spilled = append(b.spilled, written)
		}
		s.hold(b, -b.held)
		b.spans, b.open = nil, nil
	}
	return s.file.flush()
}

// Settle says that the spool is full. If it has had to spill, the rest follows, which leaves its memory to whatever reads it.
func (s *Spool[K]) Settle() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file.size == 0 {
		return nil
	}
	return s.spill()
}

// Keys returns the bins in the order of their first rows.
func (s *Spool[K]) Keys() []K {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.keys)
}

// Len returns the number of bins.
func (s *Spool[K]) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.keys)
}

// Held returns the bytes in memory that count against the budget, and how many bins have any.
func (s *Spool[K]) Held() (bytes, bins int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.held, s.holding
}

// HasSpilled reports whether any rows went to disk.
func (s *Spool[K]) HasSpilled() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.file.size > 0
}

func (s *Spool[K]) hold(b *bin, bytes int) {
	if b.held == 0 && bytes > 0 {
		s.holding++
	} else if b.held > 0 && b.held+bytes == 0 {
		s.holding--
	}
	b.held, s.held = b.held+bytes, s.held+bytes
}

func (s *Spool[K]) bin(key K) bin {
	s.mu.Lock()
	defer s.mu.Unlock()
	return *cmp.Or(s.bins[key], &bin{})
}

// Size returns a bin's rows, and the bytes that they take in memory.
func (s *Spool[K]) Size(key K) (rows, bytes int) {
	b := s.bin(key)
	return b.rows, b.bytes
}

// Spans yields a bin's rows.
func (s *Spool[K]) Spans(key K) iter.Seq2[column.Span, error] {
	return func(yield func(column.Span, error) bool) { s.spansOf(s.bin(key))(yield) }
}

// Drain empties a bin, and returns what was in it.
func (s *Spool[K]) Drain(key K) iter.Seq2[column.Span, error] {
	s.mu.Lock()
	defer s.mu.Unlock()
	var drained bin
	if b := s.bins[key]; b != nil {
		s.hold(b, -b.held)
		drained, *b = *b, bin{}
	}
	return s.spansOf(drained)
}

func (s *Spool[K]) spansOf(b bin) iter.Seq2[column.Span, error] {
	return func(yield func(column.Span, error) bool) {
		for _, stored := range b.spilled {
			if span, err := s.file.read(stored); !yield(span, err) || err != nil {
				return
			}
		}
		for i := 0; i < len(b.spans) && yield(b.spans[i], nil); i++ {
		}
	}
}

// Close frees the spool's memory and file.
func (s *Spool[K]) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bins, s.keys = nil, nil
	s.file.close()
}

// Collect returns all the spans of a stream.
func Collect(spans iter.Seq2[column.Span, error]) (all []column.Span, _ error) {
	for span, err := range spans {
		if err != nil {
			return nil, err
		}
		all = append(all, span)
	}
	return all, nil
}

// Load returns a stream, which must have rows, as one batch.
func Load(spans iter.Seq2[column.Span, error]) (*column.Batch, error) {
	all, err := Collect(spans)
	if len(all) == 0 {
		return nil, cmp.Or(err, errors.New("a bin of rows is empty"))
	}
	return column.Concat(all), nil
}
