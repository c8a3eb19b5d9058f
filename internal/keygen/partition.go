package keygen

import (
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
)

// DefaultPartition is the folder of the rows whose partition value is null or empty.
const DefaultPartition = "__HIVE_DEFAULT_PARTITION__"

// level is one partition field's part of a path. Slashes can make it several folders.
type level struct {
	field
	hiveStyle, urlEncode bool
	clock                *clock // nil unless the value is formatted as a time
}

func (c Config) newLevel(row *schema.Type, entry string) (level, error) {
	name, kind := c.split(entry)
	f, err := c.findField(row, "partition", name)
	l := level{field: f, hiveStyle: c.HiveStyle, urlEncode: c.URLEncode}
	if err == nil && kind == Timestamp {
		l.clock, err = newClock(c.Time, f)
	}
	return l, err
}

// Partitions returns the distinct partition paths of b's rows, in order of first
// appearance, and each row's position among them. If all rows share one path,
// pathOf is nil. Only the partition fields' columns are needed.
func (g *Generator) Partitions(b *column.Batch) (paths []string, pathOf []int32, err error) {
	if len(g.levels) == 0 {
		return []string{""}, nil, nil
	}
	if b.Len > 1 && !slices.ContainsFunc(g.levels, func(l level) bool { v := b.Field(l.path); return v == nil || !isRun(v, 0, v.Len) }) {
		b = b.Slice(0, 1)
	}
	var all *labels
	for i := range g.levels {
		folders, err := g.levels[i].folders(b, i == 0)
		if err == nil && all != nil {
			folders, err = nest(all, folders)
		}
		if err != nil {
			return nil, nil, err
		}
		all = folders
	}
	paths = make([]string, all.texts.Len())
	inBatch := func(path string) bool { return all.texts.Find(column.View(path)) >= 0 }
	for i := range paths {
		paths[i] = string(all.texts.At(i))
		if err := CheckNesting(paths[i], inBatch); err != nil {
			return nil, nil, errs.At(slices.Index(all.of, int32(i)), g.levels[len(g.levels)-1].name, err)
		}
	}
	if len(paths) == 1 {
		return paths, nil, nil
	}
	return paths, all.of, nil
}

// Determined returns the column in which all the rows of each of these partitions have the same value, or -1.
func (g *Generator) Determined(paths []string) int {
	if len(g.levels) != 1 || slices.ContainsFunc(paths, func(path string) bool { return strings.HasSuffix(path, DefaultPartition) }) {
		return -1
	}
	l := g.levels[0]
	if kind := l.typ.Kind; l.clock != nil || len(l.path) > 1 || !l.isText() && kind != schema.Int && kind != schema.Long && kind != schema.Date {
		return -1
	}
	return l.path[0]
}

// nest joins each row's outer and inner folders.
func nest(outer, inner *labels) (*labels, error) {
	pairs := make([]int64, len(outer.of))
	for row := range pairs {
		pairs[row] = int64(outer.of[row])<<32 | int64(inner.of[row])
	}
	return label(longs(pairs), func(dst []byte, row int) ([]byte, error) {
		dst = append(append(dst, outer.texts.At(int(outer.of[row]))...), '/')
		return append(dst, inner.texts.At(int(inner.of[row]))...), nil
	})
}

func (l *level) folders(b *column.Batch, top bool) (*labels, error) {
	v, err := l.in(b)
	if err == nil && l.clock != nil && !l.isText() {
		v, err = l.clock.coarsen(v)
	}
	if err != nil {
		return nil, err
	}
	var value []byte
	return label(v, func(dst []byte, row int) ([]byte, error) {
		if value, err = l.appendValue(value[:0], v, row); err == nil {
			dst = l.appendFolder(dst, value)
			err = checkFolders(dst, top)
		}
		if err != nil {
			return nil, errs.At(row, l.name, err)
		}
		return dst, nil
	})
}

func (l *level) appendValue(dst []byte, v *column.Vector, row int) ([]byte, error) {
	switch {
	case l.clock != nil:
		return l.clock.appendTime(dst, v, row)
	case v.IsNull(row) || l.isText() && len(v.At(row)) == 0:
		return append(dst, DefaultPartition...), nil
	default:
		return l.appendText(dst, v, row)
	}
}

func (l *level) appendFolder(dst, value []byte) []byte {
	if l.hiveStyle {
		dst = append(append(dst, l.name...), '=')
	}
	if l.urlEncode {
		return appendEscaped(dst, value)
	}
	return append(dst, value...)
}
