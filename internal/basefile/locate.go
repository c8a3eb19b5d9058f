package basefile

import (
	"bytes"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/hudi-go/hudi/internal/bloom"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/parquet"
)

// The footer's entries.
const (
	bloomKey     = "org.apache.hudi.bloomfilter"
	bloomTypeKey = "hoodie_bloom_filter_type_code"
	dynamicBloom = "DYNAMIC_V0"
	minKeyKey    = "hoodie_min_record_key"
	maxKeyKey    = "hoodie_max_record_key"
)

var keyPath = []int{meta.RecordKey}

// Keys is record keys to look for. It is safe for concurrent use.
type Keys struct {
	*column.Set
	// Candidates are those that a file is expected to hold: all, unless narrowed.
	Candidates *column.Values
	ordered    func() [][]byte // the candidates in order; if they are many, only the least and greatest
}

// Sorting more keys than this costs more than the pages that it could skip.
const maxSortedKeys = 4096

// NewKeys returns the members of a set, which must not change any more.
func NewKeys(set *column.Set) *Keys { return newKeys(set, &set.Values) }

// Narrow returns the keys with only the given ones as candidates. Others may still be found.
func (k *Keys) Narrow(members []int32) *Keys {
	some := new(column.Values)
	some.Clear(0)
	some.AddTaken(&k.Values, members)
	return newKeys(k.Set, some)
}

func newKeys(set *column.Set, candidates *column.Values) *Keys {
	return &Keys{set, candidates, sync.OnceValue(func() (ordered [][]byte) {
		if candidates.Count() <= maxSortedKeys {
			for i := range candidates.Count() {
				ordered = append(ordered, candidates.At(i))
			}
			slices.SortFunc(ordered, bytes.Compare)
			return ordered
		}
		ordered = [][]byte{candidates.At(0), candidates.At(0)}
		for i := range candidates.Count() {
			if key := candidates.At(i); bytes.Compare(key, ordered[0]) < 0 {
				ordered[0] = key
			} else if bytes.Compare(key, ordered[1]) > 0 {
				ordered[1] = key
			}
		}
		return ordered
	})}
}

// overlaps reports whether a zone's bounds allow one of the candidates.
func (k *Keys) overlaps(bounds column.Bounds, zone int) bool {
	if bounds.Min.IsNull(zone) {
		return true
	}
	ordered := k.ordered()
	at, _ := slices.BinarySearchFunc(ordered, bounds.Min.At(zone), bytes.Compare)
	if at == 1 && k.Candidates.Count() > maxSortedKeys {
		at = 0
	}
	return at < len(ordered) && bytes.Compare(ordered[at], bounds.Max.At(zone)) <= 0
}

// GroupsInRange returns the row groups whose statistics allow one of the keys.
func (r *Reader) GroupsInRange(keys *Keys) []int32 {
	bounds, known := r.GroupBounds(keyPath, meta.Text)
	return column.Where(r.Groups(), func(group int) bool {
		return r.GroupRows(group) > 0 && (!known || r.target.Keys != nil || keys.overlaps(bounds, group))
	})
}

// fewKeys is how many keys are cheaper to probe with small reads than with the whole filter.
const fewKeys = 8

// probedBytes bounds the memory of the whole filters that are being probed, in all of the process.
var probedBytes = semaphore.NewWeighted(maxProbedBytes)

const maxProbedBytes = 64 << 20

func (r *Reader) openFilter(f parquet.File, whole bool) (*bloom.Filter, error) {
	text := f.Value(bloomKey)
	if text == nil || r.target.Keys != nil {
		return nil, nil
	}
	kind, _ := r.ShortValue(bloomTypeKey)
	return bloom.Open(text, kind == dynamicBloom, whole)
}

// Probe calls found with each candidate, and each row group, that the file's
// bloom filter allows, until found returns false. The group is -1 if the filter
// does not tell. It reports false if there is no filter.
func (r *Reader) Probe(ctx context.Context, keys *Keys, found func(candidate, group int) bool) (filtered bool, err error) {
	whole := keys.Candidates.Count() > fewKeys
	if size := min(r.Rows()*filterBytes, maxProbedBytes); whole {
		if err := probedBytes.Acquire(ctx, size); err != nil {
			return false, err
		}
		defer probedBytes.Release(size)
	}
	err = r.with(ctx, func(f parquet.File) error {
		filter, err := r.openFilter(f, whole)
		if filtered = filter != nil; !filtered {
			return err
		}
		aligned := r.IsOurs() && filter.Rows() == r.Groups()
		return filter.Probe(keys.Candidates, func(candidate, row int) bool {
			if !aligned {
				row = -1
			}
			return found(candidate, row)
		})
	})
	if errors.Is(err, bloom.ErrMalformed) {
		err = errs.CorruptFile(r.Name(), err)
	}
	return filtered, err
}

// Hits are the rows of a file that have one of some keys, in order of position.
type Hits struct {
	Keys      []int32 // members of the set
	Positions []int64
}

// Locate finds the rows that have the keys.
func (r *Reader) Locate(ctx context.Context, keys *Keys) (Hits, error) {
	groups := r.GroupsInRange(keys)
	if len(groups) > 0 && keys.Candidates.Count() <= fewKeys {
		var allowed []int
		filtered, err := r.Probe(ctx, keys, func(_, group int) bool { allowed = append(allowed, group); return true })
		if err != nil {
			return Hits{}, err
		}
		if filtered && !slices.Contains(allowed, -1) {
			groups = slices.DeleteFunc(groups, func(group int32) bool { return !slices.Contains(allowed, int(group)) })
		}
	}
	found := make([]Hits, len(groups))
	err := parallel.Each(ctx, len(groups), runtime.GOMAXPROCS(0), func(ctx context.Context, i int) (err error) {
		found[i], err = r.locateIn(ctx, int(groups[i]), keys)
		return err
	})
	members, positions := make([][]int32, len(found)), make([][]int64, len(found))
	for i, hits := range found {
		members[i], positions[i] = hits.Keys, hits.Positions
	}
	return Hits{slices.Concat(members...), slices.Concat(positions...)}, err
}

func (r *Reader) locateIn(ctx context.Context, group int, keys *Keys) (hits Hits, err error) {
	pages, known, err := r.PageBounds(ctx, group, keyPath, meta.Text)
	if err != nil {
		return hits, err
	}
	ranges := r.AllRows(group)
	if known && r.target.Keys == nil {
		ranges = parquet.RangesWhere(pages.Rows, func(page int) bool { return keys.overlaps(pages, page) })
	}
	positions := parquet.NewPositions(r.GroupStart(group), ranges)
	var members []int32
	for batch, err := range r.Read(ctx, parquet.Selection{Group: group, Columns: keyPath, Ranges: ranges, Reuse: true}) {
		if err != nil {
			return hits, err
		}
		members = members[:0]
		keys.FindAll(&batch.Cols[meta.RecordKey].Values, column.Extend(&members, batch.Len))
		for row, member := range members {
			if member >= 0 {
				column.Extend(&hits.Keys, 1)[0], column.Extend(&hits.Positions, 1)[0] = member, positions.Of(row)
			}
		}
		positions.Advance(batch.Len)
	}
	return hits, nil
}
