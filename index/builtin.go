package index

import (
	"context"
	"slices"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/metaindex"
	"github.com/hudi-go/hudi/internal/parallel"
)

// For returns the built-in index of a type.
func For(kind config.IndexType) Index {
	switch kind {
	case config.SimpleIndex:
		return Simple{}
	case config.BucketIndex:
		return Bucket{}
	case config.RecordIndex:
		return Record{}
	}
	return Bloom{}
}

// Simple names every slice. The writer still skips the row groups and pages whose key range rules the keys out.
type Simple struct{}

// Locate implements [Index].
func (Simple) Locate(_ context.Context, search *Search) ([]Match, error) {
	matches := make([]Match, len(search.Slices))
	for i := range matches {
		matches[i].Slice = i
	}
	return matches, nil
}

// Bloom asks each base file's key range, then its bloom filter.
type Bloom struct{}

// Locate implements [Index].
func (Bloom) Locate(ctx context.Context, search *Search) ([]Match, error) {
	const parallelFiles = 8
	matches := make([]Match, len(search.Slices))
	err := parallel.Each(ctx, len(matches), parallelFiles, func(ctx context.Context, i int) (err error) {
		matches[i].Slice = i
		matches[i].Keys, err = probe(ctx, search, i)
		return err
	})
	return slices.DeleteFunc(matches, func(m Match) bool {
		return m.Keys != nil && len(m.Keys) == 0 && len(search.Slices[m.Slice].Logs) == 0
	}), err
}

func probe(ctx context.Context, search *Search, slice int) ([]int32, error) {
	// Past this many, the file's keys will all be read anyway.
	const worthListing = 256
	// Each key is probed in every row group's filter, which for this many costs more than reading the group's keys.
	const worthProbing = 16 << 10
	keys := []int32{}
	r, err := search.source.Open(ctx, search.Slices[slice])
	if err != nil || r.File == nil || len(r.File.GroupsInRange(search.keys)) == 0 {
		return keys, err
	}
	if search.Len() > worthProbing {
		return nil, nil
	}
	filtered, err := r.File.Probe(ctx, search.keys, func(key, _ int) bool {
		if len(keys) == 0 || keys[len(keys)-1] != int32(key) {
			keys = append(keys, int32(key))
		}
		return len(keys) <= worthListing
	})
	if !filtered || len(keys) > worthListing {
		return nil, err
	}
	return keys, err
}

// Record looks each key up in the metadata table, and opens no data file. While that has no record index, it is Bloom.
type Record struct{}

// Locate implements [Index].
func (Record) Locate(ctx context.Context, search *Search) (matches []Match, _ error) {
	located, known, err := metaindex.Locate(ctx, search.source.State, &search.keys.Values)
	if err != nil {
		return nil, err
	}
	if !known {
		return Bloom{}.Locate(ctx, search)
	}
	for i, slice := range search.Slices {
		if keys := located[slice.GroupID]; keys != nil {
			matches = append(matches, Match{i, keys})
		}
	}
	return matches, nil
}

// Bucket hashes each key to one file group of its partition, and reads nothing.
type Bucket struct{}

// Locate implements [Index].
func (Bucket) Locate(_ context.Context, search *Search) (matches []Match, _ error) {
	bucketer := search.source.Shape.Bucketer()
	if bucketer == nil {
		return nil, errs.New(errs.Invalid, "the bucket index needs a table that was created with it")
	}
	keysIn := map[int][]int32{}
	for i := range search.Len() {
		bucket := bucketer.Bucket(search.Key(i))
		keysIn[bucket] = append(keysIn[bucket], int32(i))
	}
	for i, slice := range search.Slices {
		if bucket, _ := slice.Bucket(); keysIn[bucket] != nil {
			matches = append(matches, Match{i, keysIn[bucket]})
		}
	}
	return matches, nil
}
