// Package basefile reads, writes and rewrites Hudi's base files: Parquet with
// the meta columns first, and a bloom filter and key range in the footer.
package basefile

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/parquet"
	"github.com/hudi-go/hudi/internal/project"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/storage"
)

// Footers keeps the footers of a table's base files, which never change.
type Footers struct {
	mu     sync.Mutex
	byKey  map[string]*parquet.Footer
	weight int
}

const maxFooterWeight = 32 << 20

func (c *Footers) get(key string) *parquet.Footer {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byKey[key]
}

func (c *Footers) put(key string, footer *parquet.Footer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byKey == nil {
		c.byKey = map[string]*parquet.Footer{}
	}
	// Evicting at random does not fall apart, as LRU would, when a scan exceeds the cache.
	for other, evicted := range c.byKey {
		if c.weight+footer.Weight() <= maxFooterWeight {
			break
		}
		delete(c.byKey, other)
		c.weight -= evicted.Weight()
	}
	if c.byKey[key] == nil {
		c.byKey[key], c.weight = footer, c.weight+footer.Weight()
	}
}

// Reader reads one base file in a table's stored layout. It holds nothing open, and is safe for concurrent use.
type Reader struct {
	*parquet.Footer
	loc    storage.Location
	target *project.Target
	row    *schema.Type // the file's, under today's names
}

// Open reads the footer of the file that was written at the given instant.
func (c *Footers) Open(ctx context.Context, loc storage.Location, key string, size int64, instant string, target *project.Target) (*Reader, error) {
	footer := c.get(key)
	if footer == nil {
		source, err := loc.Open(ctx, key)
		if err != nil {
			return nil, err
		}
		defer func() { _ = source.Close() }()
		if footer, err = parquet.ReadFooter(source, key, size); err != nil {
			return nil, err
		}
		c.put(key, footer)
	}
	return &Reader{footer, loc, target, target.IDs.Rename(footer.Row(), instant)}, nil
}

// with opens the file for the length of one call.
func (r *Reader) with(ctx context.Context, use func(parquet.File) error) error {
	source, err := r.loc.Open(ctx, r.Name())
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	return use(parquet.File{Footer: r.Footer, Source: source})
}

// Read yields the selected rows. The selection's columns are the table's; the others are nil.
func (r *Reader) Read(ctx context.Context, selection parquet.Selection) iter.Seq2[*column.Batch, error] {
	return func(yield func(*column.Batch, error) bool) {
		if len(selection.Ranges) == 0 {
			return
		}
		plan := r.target.Plan(r.row, selection.Columns)
		stored := selection
		stored.Columns = plan.Read
		err := r.with(ctx, func(f parquet.File) error {
			for batch, err := range f.Read(stored) {
				if err != nil {
					return err
				}
				if batch, err = plan.Apply(batch); err != nil {
					return fmt.Errorf("%s: %w", r.Name(), err)
				}
				if err := ctx.Err(); err != nil || !yield(batch, nil) {
					return err
				}
			}
			return nil
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

// Take returns some columns of the rows at the given positions, which ascend.
func (r *Reader) Take(ctx context.Context, columns []int, positions []int64) (*column.Batch, error) {
	out := r.target.Empty(columns)
	if len(columns) == 0 {
		out.Len = len(positions)
		return out, nil
	}
	for group := 0; group < r.Groups() && len(positions) > 0; group++ {
		n, _ := slices.BinarySearch(positions, r.GroupStart(group+1))
		ranges := make([]parquet.Range, 0, n)
		for _, position := range positions[:n] {
			row := int(position - r.GroupStart(group))
			ranges = parquet.AddRange(ranges, parquet.Range{From: row, To: row + 1})
		}
		positions = positions[n:]
		for batch, err := range r.Read(ctx, parquet.Selection{Group: group, Columns: columns, Ranges: ranges, Reuse: true}) {
			if err != nil {
				return nil, err
			}
			out.Append(batch.All())
		}
	}
	return out, nil
}

// GroupBounds returns each row group's statistics for the scalar of type t at a path of the stored layout.
func (r *Reader) GroupBounds(path []int, t *schema.Type) (column.Bounds, bool) {
	stored := r.target.Find(r.row, path)
	if stored == nil {
		return column.Bounds{}, false
	}
	return evolveBounds(r.Footer.GroupBounds(stored), t)
}

// PageBounds is like GroupBounds for the pages of one row group.
func (r *Reader) PageBounds(ctx context.Context, group int, path []int, t *schema.Type) (bounds column.Bounds, ok bool, err error) {
	stored := r.target.Find(r.row, path)
	if stored == nil {
		return bounds, false, nil
	}
	err = r.with(ctx, func(f parquet.File) (err error) {
		if bounds, ok, err = f.PageBounds(group, stored); ok {
			bounds, ok = evolveBounds(bounds, t)
		}
		return err
	})
	return bounds, ok, err
}

// evolveBounds reports false if the change of type does not keep the order.
func evolveBounds(b column.Bounds, t *schema.Type) (_ column.Bounds, ok bool) {
	if (column.WidthOf(t) == 0) != (b.Min.Width == 0) || b.Min.Type.Kind == schema.Fixed && t.Kind != schema.Fixed {
		return b, false
	}
	var minErr, maxErr error
	b.Min, minErr = rows.Evolve(b.Min, t)
	b.Max, maxErr = rows.Evolve(b.Max, t)
	return b, minErr == nil && maxErr == nil
}
