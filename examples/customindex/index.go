package main

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hudi-go/hudi/index"
	"github.com/hudi-go/hudi/reader"
)

// keyCache is an [index.Index] that keeps the keys of every file group in memory.
//
// It is never told about writes, and so cannot miss one. Each search names the
// current slices, and a slice with the same files always has the same keys: whoever
// changes a file group changes its files, and the group is read again.
type keyCache struct {
	groups sync.Map // of groupID to *cachedSlice
	loads  atomic.Int64
}

type groupID struct{ partition, fileID string }

// cachedSlice is immutable.
type cachedSlice struct {
	slice reader.FileSlice
	keys  map[string]bool
}

// Locate implements [index.Index].
func (c *keyCache) Locate(ctx context.Context, search *index.Search) (matches []index.Match, _ error) {
	for i, slice := range search.Slices {
		stored, err := c.keysOf(ctx, search, slice)
		if err != nil {
			return nil, err
		}
		match := index.Match{Slice: i}
		for k := range search.Len() {
			if stored[string(search.Key(k))] {
				match.Keys = append(match.Keys, int32(k))
			}
		}
		if len(match.Keys) > 0 {
			matches = append(matches, match)
		}
	}
	return matches, nil
}

func (c *keyCache) keysOf(ctx context.Context, search *index.Search, slice reader.FileSlice) (map[string]bool, error) {
	id := groupID{slice.Partition, slice.FileID}
	if entry, ok := c.groups.Load(id); ok {
		if cached := entry.(*cachedSlice); slices.Equal(cached.slice.Files(), slice.Files()) {
			return cached.keys, nil
		}
	}
	keys := map[string]bool{}
	for key, err := range search.StoredKeys(ctx, slice) {
		if err != nil {
			return nil, err
		}
		keys[key] = true
	}
	c.groups.Store(id, &cachedSlice{slice, keys})
	c.loads.Add(1)
	return keys, nil
}
