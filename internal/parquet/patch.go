package parquet

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
)

// Edit replaces or removes one row of a row group.
type Edit struct {
	Row    int32
	Delete bool
}

// Patch returns a row group of a file for which CanPatch holds, with edits
// applied. They are in row order; replacements has a row for each that is not
// a delete. The caller knows that the replacements leave the same top-level fields
// as they were. The skipped one is left for SetConstant.
//
// A value that no row has any more is in no dictionary or statistic of the result.
func (l *Layout) Patch(f File, group int, edits []Edit, replacements *column.Batch, same []int, skip int) (_ *Group, err error) {
	defer f.explain(&err)
	g := l.newGroup(f.GroupRows(group) - len(edits) + replacements.Len)
	// Our row groups are contiguous, and so are their indexes: three reads fetch all.
	var stored, offsets, bounds extent
	for c := range l.tree.leaves {
		chunk := f.chunk(group, c)
		stored.cover(chunkExtent(&chunk.MetaData))
		offsets.cover(extent{chunk.OffsetIndexOffset, int64(chunk.OffsetIndexLength)})
		bounds.cover(extent{chunk.ColumnIndexOffset, int64(chunk.ColumnIndexLength)})
	}
	g.reserve(int(f.GroupBytes(group)))
	loaded, err := f.load(&g.memory.copied, stored, offsets, bounds)
	if err != nil {
		return nil, err
	}
	f.Source = loaded

	p := patchers.Get().(*patcher)
	defer patchers.Put(p)
	g.writing(func(w *chunkWriter) {
		for field, n := range l.tree.root.children {
			if field == skip {
				continue
			}
			edits := edits
			if replacements.Len == len(edits) && slices.Contains(same, field) {
				edits = nil
			}
			patchLeaf := func(l *leaf, fresh leafRows) {
				if err != nil {
					return
				}
				if g.chunks[l.index], err = f.loadedChunk(loaded, group, l); err == nil {
					g.chunks[l.index], err = p.patch(w, l, g.chunks[l.index], edits, fresh)
				}
				if err != nil {
					err = fmt.Errorf("column %s: %w", l.name(), err)
				}
			}
			if replacements.Len > 0 && len(edits) > 0 {
				n.shred(replacements.Cols[field], patchLeaf)
			} else {
				n.shred(column.New(n.typ), patchLeaf)
			}
		}
	})
	return g, err
}

func (e *extent) cover(other extent) {
	if e.size == 0 {
		*e = other
	} else if other.size > 0 {
		start := min(e.offset, other.offset)
		*e = extent{start, max(e.end(), other.end()) - start}
	}
}

// loadedParts is some extents of a file, held in memory.
type loadedParts map[extent][]byte

func (f File) load(memory *[]byte, extents ...extent) (loadedParts, error) {
	total := 0
	for _, e := range extents {
		if e.size != 0 && !f.holds(e) {
			return nil, errors.New("a page index lies outside the file")
		}
		total += int(e.size)
	}
	*memory = column.Grow(*memory, total+padding)
	parts := loadedParts{}
	for _, e := range extents {
		if parts[e] = column.Extend(memory, int(e.size)); e.size > 0 {
			if err := readAt(f.Source, parts[e], e.offset); err != nil {
				return nil, err
			}
		}
	}
	return parts, nil
}

func (p loadedParts) slice(want extent) []byte {
	for e, data := range p {
		if e.offset <= want.offset && want.end() <= e.end() {
			return data[want.offset-e.offset:][:want.size]
		}
	}
	return nil
}

func (p loadedParts) ReadAt(into []byte, offset int64) (int, error) {
	return copy(into, p.slice(extent{offset, int64(len(into))})), nil
}

func (f File) loadedChunk(loaded loadedParts, group int, l *leaf) (chunk, error) {
	meta := &f.chunk(group, l.index).MetaData
	whole := chunkExtent(meta)
	pages, err := f.pageInfos(group, l.index)
	return chunk{
		data: loaded.slice(whole), codec: meta.Codec, dictionarySize: int(meta.DataPageOffset - whole.offset),
		uncompressed: int(meta.TotalUncompressedSize), slots: int(meta.NumValues), pages: pages,
	}, err
}
