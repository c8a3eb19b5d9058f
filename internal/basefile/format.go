package basefile

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/bloom"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/parquet"
	"github.com/hudi-go/hudi/schema"
)

// Format is how a table's base files are written.
type Format struct {
	*parquet.Layout
	Row     *schema.Type
	Scalars [][]int // the paths of the columns that have statistics
	MaxSize int64
	// A row group has at most GroupRows rows, which take at most about GroupBytes in memory.
	GroupRows, GroupBytes int
	identity              []int // the columns that are the same in every version of a row
	overhead              int64 // of a file, apart from its row groups
}

// NewFormat returns the format of files with the given stored layout and key fields.
func NewFormat(row *schema.Type, key []string, files config.Files) (*Format, error) {
	layout, err := parquet.NewLayout(row, parquet.Options{Codec: parquet.Codec(files.Codec), PageRows: files.PageRows})
	if err != nil {
		return nil, err
	}
	f := &Format{Layout: layout, Row: row, Scalars: column.ScalarPaths(row), GroupRows: cmp.Or(files.RowGroupRows, 128<<10), overhead: layout.Overhead() + 512}
	f.identity = []int{meta.RecordKey, meta.PartitionPath}
	// Only for one field of these types do equal keys mean equal values.
	if path, t := row.Find(strings.Join(key, ",")); len(path) == 1 && (t.Kind == schema.Int || t.Kind == schema.Long || t.Kind == schema.String) {
		f.identity = append(f.identity, path[0])
	}
	return f.WithMaxSize(cmp.Or(files.MaxSize, 120<<20)), nil
}

// WithMaxSize returns the format with another size limit. Files are cut between
// row groups, by their encoded size, so that no estimate of a row's size is needed.
func (f *Format) WithMaxSize(size int64) *Format {
	sized := *f
	sized.MaxSize, sized.GroupBytes = size, int(min(max(size/4, 1), 24<<20))
	return &sized
}

// Stamp is the meta values of the rows that one commit writes to one partition.
//
// They share a sequence number. Nothing in Hudi depends on it, and one for each
// row would make every file larger and every rewrite slower.
type Stamp struct{ Instant, Partition string }

func (s Stamp) values() map[int]string {
	return map[int]string{meta.CommitTime: s.Instant, meta.SeqNo: s.Instant + "_0_0", meta.PartitionPath: s.Partition}
}

// Fill returns the rows with the meta values that they lack, and without any columns beyond the stored layout.
func (s Stamp) Fill(rows *column.Batch, width int) *column.Batch {
	out := &column.Batch{Len: rows.Len, Cols: slices.Clone(rows.Cols[:width])}
	for c, value := range s.values() {
		if out.Cols[c] == nil {
			out.Cols[c] = column.Repeat(meta.Text, value, rows.Len)
		}
	}
	return out
}

// Group is an encoded row group and the bloom filter of its keys.
type Group struct {
	*parquet.Group
	filter bloom.Row
}

// Encode makes a row group. The meta columns that the spans lack come from the stamp.
func (f *Format) Encode(spans []column.Span, stamp Stamp) *Group {
	keys := make([]*column.Values, len(spans))
	for i, s := range spans {
		some := s.Batch.Cols[meta.RecordKey].Range(s.From, s.To)
		keys[i] = &some
	}
	g := &Group{f.Layout.Encode(spans), bloom.Build(keys...)}
	for c, value := range stamp.values() {
		if spans[0].Batch.Cols[c] == nil {
			g.SetConstant(c, value)
		}
	}
	return g
}

// Size returns about how many bytes the group adds to a file, and not fewer.
func (g *Group) Size() int64 {
	const nameChunk, namePage = 400, 220
	return g.Group.Size() + int64(len(g.filter)) + nameChunk + namePage*int64(g.Pages())
}

// filterBytes is about what a row adds to a bloom filter.
const filterBytes = 8

// Grouper cuts a stream of rows into row groups.
type Grouper struct {
	format      *Format
	spans       []column.Span
	rows, bytes int
}

// NewGrouper returns an empty grouper.
func (f *Format) NewGrouper() *Grouper { return &Grouper{format: f} }

// Add takes more rows, and returns the groups that they complete.
func (g *Grouper) Add(s column.Span) (full [][]column.Span) {
	size := func(s column.Span) int { return s.Size() + filterBytes*s.Len() }
	for s.Len() > 0 {
		head := column.Span{Batch: s.Batch, From: s.From, To: min(s.To, s.From+g.format.GroupRows-g.rows)}
		room := g.format.GroupBytes - g.bytes
		overflows := size(head) > room
		for head.Len() > 1 && size(head) > room {
			head.To = head.From + max(1, min(head.Len()*9/10, int(int64(head.Len())*int64(room)/int64(size(head)))))
		}
		g.spans, g.rows, g.bytes, s.From = append(g.spans, head), g.rows+head.Len(), g.bytes+size(head), head.To
		if overflows || g.rows == g.format.GroupRows {
			full = append(full, g.Flush())
		}
	}
	return full
}

// Bytes returns the size of the rows that are waiting.
func (g *Grouper) Bytes() int { return g.bytes }

// Flush returns the rows that are waiting, if any, as one group.
func (g *Grouper) Flush() []column.Span {
	spans := g.spans
	g.spans, g.rows, g.bytes = nil, 0, 0
	return spans
}

// Groups cuts all of a stream into row groups.
func (f *Format) Groups(spans iter.Seq2[column.Span, error]) iter.Seq2[[]column.Span, error] {
	return func(yield func([]column.Span, error) bool) {
		g := f.NewGrouper()
		for s, err := range spans {
			if err != nil {
				yield(nil, err)
				return
			}
			for _, group := range g.Add(s) {
				if !yield(group, nil) {
					return
				}
			}
		}
		if last := g.Flush(); last != nil {
			yield(last, nil)
		}
	}
}
