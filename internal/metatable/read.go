package metatable

import (
	"bytes"
	"container/heap"
	"context"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/hfile"
	"github.com/hudi-go/hudi/internal/metarecord"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/storage"
)

// version is what the layers so far make of a key. It is decoded only when it has to be.
type version struct {
	from   *layer // nil if the key has no record
	value  []byte // empty once it is decoded
	record metarecord.Record
}

func (v *version) decode() (err error) {
	if len(v.value) > 0 {
		v.record, err = v.from.decode(v.value)
		v.value = v.value[:0]
	}
	return err
}

// apply takes a later layer's value, or nil for a delete.
func (v *version) apply(l *layer, value []byte) error {
	if v.from == nil || value == nil {
		if v.from, v.value, v.record = l, append(v.value[:0], value...), (metarecord.Record{}); value == nil {
			v.from = nil
		}
		return nil
	}
	newer, err := l.decode(value)
	if err == nil {
		err = v.decode()
	}
	v.from, v.record = l, metarecord.Merge(v.record, newer)
	return err
}

// live returns the record without what it marks as deleted. Its Type is 0 if nothing remains.
func (v *version) live() (metarecord.Record, error) {
	if err := v.decode(); err != nil || v.from == nil || v.record.Stats != nil && v.record.Stats.Deleted {
		return metarecord.Record{}, err
	}
	for name, size := range v.record.Files {
		if size == metarecord.Removed {
			delete(v.record.Files, name)
		}
	}
	return v.record, nil
}

// Get calls found, from several goroutines, with the record of each of some distinct keys that has one.
func (s *Snapshot) Get(ctx context.Context, partition string, keys *column.Values, found func(key int, r metarecord.Record)) error {
	groups := s.partitions[partition]
	groupOf := make([]int32, keys.Count())
	for i := range groupOf {
		groupOf[i] = int32(metarecord.GroupOf(keys.At(i), len(groups)))
	}
	members, starts := column.GroupBy(groupOf, len(groups))
	return parallel.Each(ctx, len(groups), parallelFiles, func(ctx context.Context, g int) error {
		own := members[starts[g]:starts[g+1]]
		if len(own) == 0 {
			return nil
		}
		slices.SortFunc(own, func(a, b int32) int { return bytes.Compare(keys.At(int(a)), keys.At(int(b))) })
		sorted := make([][]byte, len(own))
		for i, key := range own {
			sorted[i] = keys.At(int(key))
		}
		versions, err := s.get(ctx, groups[g].Slice, sorted)
		for i := 0; i < len(versions) && err == nil; i++ {
			var r metarecord.Record
			if r, err = versions[i].live(); r.Type != 0 {
				found(int(own[i]), r)
			}
			versions[i] = version{}
		}
		return err
	})
}

func (s *Snapshot) get(ctx context.Context, slice view.Slice, keys [][]byte) ([]version, error) {
	layers, err := s.layers(ctx, slice)
	versions := make([]version, len(keys))
	for _, l := range layers {
		for i := 0; len(l.deleted) > 0 && i < len(keys); i++ {
			if _, deleted := slices.BinarySearchFunc(l.deleted, keys[i], bytes.Compare); deleted {
				versions[i] = version{}
			}
		}
		if l.records == nil {
			continue
		}
		source, err := s.open(ctx, l)
		if err != nil {
			return nil, err
		}
		err = l.records.Get(ctx, source, keys, func(key int, value []byte) error { return versions[key].apply(l, value) })
		if _ = source.Close(); err != nil { // it was only read
			return nil, err
		}
	}
	return versions, err
}

// Scan calls visit with each record of one of a partition's file groups, in order of key.
func (s *Snapshot) Scan(ctx context.Context, partition string, group int, visit func(key []byte, r metarecord.Record) error) error {
	return s.merge(ctx, s.partitions[partition][group].Slice, nil, func(key []byte, v *version) error {
		r, err := v.live()
		if r.Type == 0 {
			return err
		}
		return visit(key, r)
	})
}

// cursor is a place in a layer.
type cursor struct {
	*layer
	rank       int
	scanner    *hfile.Scanner
	key, value []byte
	rest       [][]byte
}

func (c *cursor) next() (bool, error) {
	if c.scanner != nil {
		ok := c.scanner.Next()
		c.key, c.value = c.scanner.Key, c.scanner.Value
		return ok, c.scanner.Err()
	}
	if len(c.rest) == 0 {
		return false, nil
	}
	c.key, c.rest = c.rest[0], c.rest[1:]
	return true, nil
}

// cursors is a heap, by key and then by age.
type cursors []*cursor

func (h cursors) Len() int      { return len(h) }
func (h cursors) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)   { *h = append(*h, c.(*cursor)) }
func (h *cursors) Pop() any     { *h = (*h)[:len(*h)-1]; return nil }

func (h cursors) Less(i, j int) bool {
	order := bytes.Compare(h[i].key, h[j].key)
	return order < 0 || order == 0 && h[i].rank < h[j].rank
}

// keyAfterFirst returns the least key of all but the first cursor, or nil.
func (h cursors) keyAfterFirst() (key []byte) {
	for _, c := range h[1:min(3, len(h))] {
		if key == nil || bytes.Compare(c.key, key) < 0 {
			key = c.key
		}
	}
	return key
}

// merge emits each key of a slice in order. Given a writer, to which emit adds them, it copies the base file's untouched blocks there instead.
func (s *Snapshot) merge(ctx context.Context, slice view.Slice, copyTo *hfile.Writer, emit func(key []byte, v *version) error) error {
	layers, err := s.layers(ctx, slice)
	if err != nil {
		return err
	}
	var open cursors
	var base *hfile.Scanner
	sources := map[string]storage.Reader{}
	for rank, l := range layers {
		c := &cursor{layer: l, rank: rank, rest: l.deleted}
		if l.records != nil && sources[l.key] == nil {
			if sources[l.key], err = s.open(ctx, l); err != nil {
				return err
			}
			defer func() { _ = sources[l.key].Close() }() // it was only read
		}
		if l.records != nil {
			c.scanner = l.records.Scan(sources[l.key])
		}
		if copyTo != nil && l.instant == "" && l.schema == s.Schema {
			base = c.scanner
			defer base.Settle(copyTo)
		}
		if ok, err := c.next(); err != nil {
			return err
		} else if ok {
			heap.Push(&open, c)
		}
	}
	return open.drain(ctx, emit, func(c *cursor, before []byte) {
		if base != nil && c.scanner == base {
			base.CopyTo(copyTo, before)
		}
	})
}

// drain calls skip with a cursor that alone had the key just emitted, before it moves on.
func (h cursors) drain(ctx context.Context, emit func(key []byte, v *version) error, skip func(c *cursor, before []byte)) error {
	const checkEvery = 4096
	var v version
	for n := 0; len(h) > 0; n++ {
		c, following := h[0], h.keyAfterFirst()
		err := v.apply(c.layer, c.value)
		if err == nil && (following == nil || !bytes.Equal(following, c.key)) {
			if v.from != nil {
				err = emit(c.key, &v)
			}
			v.from = nil
			skip(c, following)
		}
		if err == nil && n%checkEvery == 0 {
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
		if ok, err := c.next(); err != nil {
			return err
		} else if ok {
			heap.Fix(&h, 0)
		} else {
			heap.Pop(&h)
		}
	}
	return nil
}
