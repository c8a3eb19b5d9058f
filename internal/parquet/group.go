package parquet

import (
	"math/bits"
	"sync"

	"github.com/hudi-go/hudi/internal/column"
)

// Group is an encoded row group, ready for any file of its layout.
type Group struct {
	layout *Layout
	rows   int
	chunks []chunk
	memory *groupMemory
}

// groupMemory is what a group's chunks point into.
type groupMemory struct{ encoded, copied []byte }

var groupMemories = sync.Pool{New: func() any { return new(groupMemory) }}

func (l *Layout) newGroup(rows int) *Group {
	memory := groupMemories.Get().(*groupMemory)
	memory.encoded, memory.copied = memory.encoded[:0], memory.copied[:0]
	return &Group{l, rows, make([]chunk, len(l.tree.leaves)), memory}
}

// reserve makes room for about so many encoded bytes, since growing to it would copy them and touch twice the memory.
func (g *Group) reserve(bytes int) {
	if bytes = min(bytes, 64<<20); cap(g.memory.encoded) < bytes {
		g.memory.encoded = make([]byte, 0, 1<<bits.Len(uint(bytes))) // so that later groups fit too
	}
}

// writing lends a chunk writer the group's memory.
func (g *Group) writing(write func(*chunkWriter)) {
	w := chunkWriters.Get().(*chunkWriter)
	w.layout, w.out = g.layout, g.memory.encoded
	write(w)
	g.memory.encoded, w.out, w.chunk = w.out, nil, chunk{}
	chunkWriters.Put(w)
}

// Encode makes a row group of the spans, whose first columns are the layout's.
// A column that is nil in the first span is left for SetConstant.
func (l *Layout) Encode(spans []column.Span) *Group {
	g, bytes := l.newGroup(column.Rows(spans)), 0
	for _, s := range spans {
		bytes += s.Size()
	}
	g.reserve(bytes / 3 * 2)
	g.writing(func(w *chunkWriter) {
		parts := make([][]leafRows, len(l.tree.leaves))
		var plain []plainChunk
		size := 0
		for field, n := range l.tree.root.children {
			if spans[0].Batch.Cols[field] == nil {
				continue
			}
			for _, l := range n.leaves {
				parts[l.index] = make([]leafRows, 0, len(spans))
			}
			for _, s := range spans {
				n.shred(s.Batch.Cols[field].Slice(s.From, s.To), func(l *leaf, rows leafRows) {
					parts[l.index] = append(parts[l.index], rows)
				})
			}
			for _, l := range n.leaves {
				if indexed := w.index(l, parts[l.index]); indexed != nil {
					g.chunks[l.index] = w.write(l, g.layout.codec, &w.set.Values, indexed)
					size += len(g.chunks[l.index].data)
				} else {
					plain = append(plain, w.sample(l, parts[l.index]))
				}
				parts[l.index] = nil
			}
		}
		chooseCodecs(plain, size)
		for _, c := range plain {
			g.chunks[c.leaf.index] = w.write(c.leaf, c.codec, nil, c.parts)
		}
	})
	return g
}

var zeroIndexes = make([]byte, indexWidth*defaultPageRows)

// SetConstant gives every row the same value in a top-level string column.
func (g *Group) SetConstant(field int, value string) {
	dictionary := column.Values{Data: []byte(value), Offsets: []int32{0, int32(len(value))}}
	var parts []leafRows
	for left := g.rows; left > 0; left -= defaultPageRows {
		n := min(left, defaultPageRows)
		parts = append(parts, leafRows{allDefined(n), column.Values{Width: indexWidth, Data: zeroIndexes[:indexWidth*n]}})
	}
	l := g.layout.tree.root.children[field].leaves[0]
	g.writing(func(w *chunkWriter) { g.chunks[l.index] = w.write(l, g.layout.codec, &dictionary, parts) })
}

// Rows returns the number of rows.
func (g *Group) Rows() int { return g.rows }

// Size returns the bytes that the group adds to a file, with an estimate of its metadata.
func (g *Group) Size() (size int64) {
	for _, c := range g.chunks {
		size += int64(len(c.data)) + 200
		for _, p := range c.pages {
			size += int64(20 + len(p.min) + len(p.max))
		}
	}
	return size
}

// Release gives the group's memory back. Writer.Append does so itself.
func (g *Group) Release() {
	groupMemories.Put(g.memory)
	g.chunks, g.memory = nil, nil
}

// Pages returns the number of pages in a column that is cut only by rows.
func (g *Group) Pages() int { return (g.rows + g.layout.pageRows - 1) / g.layout.pageRows }
