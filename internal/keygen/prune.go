package keygen

import (
	"bytes"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

// oldDefaultPartition is DefaultPartition before Hudi 0.12.
const oldDefaultPartition = "default"

// PartitionValues returns, for each partition field, every value that puts a row
// in the given path, whichever engine wrote it; perhaps with some that do not.
// An entry is nil where the path does not tell.
func (g *Generator) PartitionValues(path string) []*column.Vector {
	values := make([]*column.Vector, len(g.levels))
	for i, folder := range g.splitPath(path) {
		values[i] = g.levels[i].valuesIn(folder)
	}
	return values
}

// splitPath returns each level's part of path, or nil if slashes in the values make that unclear.
func (g *Generator) splitPath(path string) []string {
	names := strings.Split(path, "/")
	if slices.Contains(names, "") {
		return nil
	}
	if len(g.levels) == 1 {
		return []string{path}
	}
	parts := make([]string, len(g.levels))
	for i := range g.levels {
		depth := g.levels[i].leastDepth()
		if depth > len(names) {
			return nil
		}
		parts[i], names = strings.Join(names[:depth], "/"), names[depth:]
	}
	if len(names) > 0 {
		return nil
	}
	return parts
}

// leastDepth returns the fewest folders that the level can take.
func (l *level) leastDepth() int {
	if l.clock == nil || l.urlEncode {
		return 1
	}
	return 1 + bytes.Count(l.clock.output.Append(nil, time.Time{}), []byte("/"))
}

func (l *level) valuesIn(folder string) *column.Vector {
	text, prefixed := strings.CutPrefix(folder, l.name+"=")
	if l.clock != nil || prefixed != l.hiveStyle {
		return nil
	}
	values := column.New(l.typ)
	isDefault := text == DefaultPartition || text == oldDefaultPartition
	if isDefault {
		values.AppendNulls(1)
	}
	switch {
	case l.isText():
		if values.PushBytes([]byte(text)); isDefault {
			values.PushBytes(nil)
		}
		// Encoding is each writer's own choice, so both readings count.
		if plain, err := url.PathUnescape(text); err == nil && plain != text {
			values.PushBytes([]byte(plain))
		}
		// From 1.2, Hudi can be told to write the dashes of a date as slashes.
		if _, err := time.Parse("2006/01/02", text); err == nil {
			values.PushBytes([]byte(strings.ReplaceAll(text, "/", "-")))
		}
	case !isDefault && !l.parseExactly(values, text):
		return nil
	}
	return values
}

// parseExactly appends the value that text stands for, for the types that all
// engines write alike. Timestamps differ in unit and zone, floats in digits, and
// a date in digits alone may be a count of days or yyyyMMdd.
func (l *level) parseExactly(values *column.Vector, text string) bool {
	switch l.typ.Kind {
	case schema.Boolean, schema.Int, schema.Long, schema.Decimal, schema.Date:
		if values.AppendText(text) != nil {
			return false
		}
		written, err := l.appendText(nil, values, 0)
		return err == nil && string(written) == text
	default:
		return false
	}
}
