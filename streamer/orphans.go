package streamer

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"runtime"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/table"
)

// orphanFilter rejects orphans: updates that leave a value out, of a row that neither the table nor the
// round has. The writer would store their placeholders.
type orphanFilter struct {
	*feed
	keys   *keygen.Generator
	global bool

	seen []identity // of the whole rows and the deletes so far, in order
	// doubts has, for each row, the first update that leaves a value out and that nothing in seen has followed.
	doubts    map[identity]update
	held      []*identified // since the first of those, so that one search of the table serves many
	heldBytes int
}

// identity is a hash of what names a row, and in its lowest bit whether the row is deleted.
type identity uint64

const deleted identity = 1

// identified is a chunk with the identity of each row.
type identified struct {
	*chunk
	in         *rows.Input
	keys       *column.Vector
	identities []identity
	leftOut    map[int]string
	orphans    map[int32]bool // by row of the chunk
}

// update is a row of a chunk's input.
type update struct {
	*identified
	row int
}

// withoutOrphans yields the chunks in order.
func (f *feed) withoutOrphans(ctx context.Context, want rows.Want, chunks iter.Seq2[*chunk, error]) iter.Seq2[rows.Chunk, error] {
	const mostHeldBytes = 32 << 20
	return func(yield func(rows.Chunk, error) bool) {
		settings := props.Table{Config: f.table.Config()}
		keys, err := keygen.New(settings.KeyConfig(), want.Row)
		if err != nil {
			yield(nil, err)
			return
		}
		o := &orphanFilter{feed: f, keys: keys, global: settings.Index.Global || len(settings.Partition) == 0, doubts: map[identity]update{}}
		tasks := func(yield func(parallel.Task[*identified], error) bool) {
			for c, err := range chunks {
				if !yield(parallel.One(func(ctx context.Context) (*identified, error) { return o.identify(ctx, c) }), err) {
					return
				}
			}
		}
		for c, err := range parallel.Flatten(ctx, runtime.GOMAXPROCS(0), 1, tasks) {
			if err != nil {
				yield(nil, err)
				return
			}
			if o.hold(c); (len(o.doubts) == 0 || o.heldBytes > mostHeldBytes) && !o.release(ctx, yield) {
				return
			}
		}
		o.release(ctx, yield)
	}
}

func (o *orphanFilter) identityOf(key []byte, partition string) identity {
	var seed uint64
	if !o.global {
		seed = xxh3.HashString(partition)
	}
	return identity(xxh3.HashSeed(key, seed)) &^ deleted
}

func (o *orphanFilter) identify(ctx context.Context, c *chunk) (*identified, error) {
	in, err := c.convert(ctx)
	if err != nil || in.Len == 0 {
		return &identified{chunk: c, in: in}, err
	}
	paths, pathOf := []string{""}, []int32(nil)
	keys, err := o.keys.Keys(&in.Batch)
	if err == nil && !o.global {
		paths, pathOf, err = o.keys.Partitions(&in.Batch)
	}
	if err != nil {
		return nil, cmp.Or(c.want.Check(in), err) // the writer names the record
	}
	identities, isDelete := make([]identity, in.Len), o.deletesIn(&in.Batch, c.want.Row.Fields)
	for row := range identities {
		path := paths[0]
		if pathOf != nil {
			path = paths[pathOf[row]]
		}
		if identities[row] = o.identityOf(keys.At(row), path); isDelete(row) {
			identities[row] |= deleted
		}
	}
	return &identified{c, in, keys, identities, o.leftOut(&in.Batch, c.want.Row.Fields, nil), map[int32]bool{}}, nil
}

func (o *orphanFilter) hold(c *identified) {
	for row, id := range c.identities {
		if c.leftOut[row] == "" {
			// The commit merges a key's rows, so a later one that is whole, or a delete, leaves no placeholder.
			o.seen = append(o.seen, id)
			delete(o.doubts, id&^deleted)
		} else if _, doubted := o.doubts[id]; !doubted {
			o.doubts[id] = update{c, row}
		}
	}
	o.held, o.heldBytes = append(o.held, c), o.heldBytes+c.values.All().Size()
}

// release settles the doubts and yields the held chunks. It reports whether to go on.
func (o *orphanFilter) release(ctx context.Context, yield func(rows.Chunk, error) bool) bool {
	if err := o.rejectOrphans(ctx); err != nil {
		yield(nil, err)
		return false
	}
	for _, c := range o.held {
		ready := rows.Ready(c.in, nil)
		if len(c.orphans) > 0 {
			c.some = slices.DeleteFunc(c.some, func(row int32) bool { return c.orphans[row] })
			ready = c.input
		}
		if !yield(ready, nil) {
			return false
		}
	}
	clear(o.doubts)
	o.held, o.heldBytes = nil, 0
	return true
}

func (o *orphanFilter) rejectOrphans(ctx context.Context) error {
	exists, err := o.findRows(ctx)
	if err != nil {
		return err
	}
	orphaned := map[identity]bool{} // from the first update in doubt on
	for _, c := range o.held {
		for _, row := range slices.Sorted(maps.Keys(c.leftOut)) {
			id := c.identities[row]
			if exists[id] || !orphaned[id] && o.doubts[id] != (update{c, row}) {
				continue
			}
			orphaned[id], c.orphans[c.some[row]] = true, true
			if err := o.reject(ctx, source.BadRecord{Record: c.origin(c.some[row]), Err: errLeftOut(c.leftOut[row], "the table has no such row")}); err != nil {
				return err
			}
		}
	}
	return nil
}

// findRows tells which of the rows in doubt exist: by the round so far, or else by the table.
func (o *orphanFilter) findRows(ctx context.Context) (map[identity]bool, error) {
	if len(o.doubts) == 0 {
		return nil, nil
	}
	exists := map[identity]bool{}
	for _, id := range o.seen {
		if _, doubted := o.doubts[id&^deleted]; doubted {
			exists[id&^deleted] = id&deleted == 0
		}
	}
	var keys []string
	for id, u := range o.doubts {
		if _, known := exists[id]; !known {
			keys = append(keys, string(u.keys.At(u.row)))
		}
	}
	if len(keys) == 0 {
		return exists, nil
	}
	if err := o.previous.wait(); err != nil {
		return nil, err
	}
	snapshot, err := o.table.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	type stored struct {
		Key       string `hudi:"_hoodie_record_key"`
		Partition string `hudi:"_hoodie_partition_path"`
	}
	for row, err := range table.Scan[stored](ctx, snapshot, table.WithKeys(keys...)) {
		if err != nil {
			return nil, err
		}
		id := o.identityOf([]byte(row.Key), row.Partition)
		if _, known := exists[id]; !known {
			exists[id] = true
		}
	}
	return exists, nil
}
