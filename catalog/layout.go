package catalog

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/table"
)

// layout reads partition paths as the values of a catalog's partition keys.
type layout struct {
	keys                  []key
	hiveStyle, urlEncoded bool
	custom                func(path string) ([]string, error)
}

type key struct {
	name  string        // as in a folder
	field *schema.Field // nil unless the key is a top-level field
	// timeDepth is the number of folders that a key formatted as a time takes, and otherwise 0.
	timeDepth int
}

func newLayout(c table.Config, fields []schema.Field, target Target) layout {
	l := layout{hiveStyle: c.Keys.HiveStyle, urlEncoded: c.Keys.URLEncode, custom: target.PartitionValues}
	names := c.Partition
	if len(names) > 0 && len(target.PartitionKeys) > 0 {
		names = target.PartitionKeys
	}
	for _, name := range names {
		k, is := key{name: name}, func(other string) bool { return strings.EqualFold(name, other) }
		if i := slices.IndexFunc(fields, func(f schema.Field) bool { return is(f.Name) }); i >= 0 {
			k.field = &fields[i]
		}
		if i := slices.IndexFunc(c.Partition, is); i >= 0 {
			k.name = c.Partition[i]
			if isTime(c.Keys, is) {
				if k.timeDepth = 1; !l.urlEncoded {
					k.timeDepth += strings.Count(c.Keys.Time.OutputFormat, "/")
				}
			}
		}
		l.keys = append(l.keys, k)
	}
	return l
}

func isTime(keys table.Keys, is func(field string) bool) bool {
	if len(keys.TimeFields) > 0 {
		return slices.ContainsFunc(keys.TimeFields, is)
	}
	return keys.Time.OutputFormat != "" || keys.Generator == config.TimestampKeys
}

// columns gives a key its field's type only if Hive can read the folder's name as that.
func (l layout) columns() (columns []Column) {
	for _, k := range l.keys {
		c := Column{Name: strings.ToLower(strings.ReplaceAll(k.name, ".", "_")), Type: "string"}
		if k.field != nil && k.timeDepth == 0 {
			switch k.field.Type.Kind {
			case schema.Boolean, schema.Int, schema.Long, schema.Float, schema.Double, schema.Decimal, schema.Date:
				c.Type = hiveType(k.field.Type, false)
			}
		}
		columns = append(columns, c)
	}
	return columns
}

var (
	escape      = regexp.MustCompile(`%[0-7][0-9A-Fa-f]`)
	dateFolders = regexp.MustCompile(`^\d{4}(/\d\d)+$`)
)

func (l layout) values(path string) (values []string, err error) {
	if l.custom != nil {
		if values, err = l.custom(path); err == nil && len(values) != len(l.keys) {
			err = fmt.Errorf("it has %d values for %d keys", len(values), len(l.keys))
		}
		return values, err
	}
	if len(l.keys) == 1 && dateFolders.MatchString(path) { // as Hudi has it, and so as existing queries do
		return []string{strings.ReplaceAll(path, "/", "-")}, nil
	}
	if values = l.split(path); values == nil {
		return nil, errors.New("its folders do not divide among the partition keys in just one way; a value that holds a slash needs URL-encoded partitions")
	}
	for i := 0; l.urlEncoded && i < len(values); i++ {
		values[i] = escape.ReplaceAllStringFunc(values[i], func(code string) string {
			plain, _ := url.PathUnescape(code) // the pattern admits only what it takes
			return plain
		})
	}
	return values, nil
}

// split returns each key's part of a path, or nil if that is unclear.
func (l layout) split(path string) (parts []string) {
	if parts = l.splitAtNames(path); parts != nil {
		return parts
	}
	folders, spare, plain := strings.Split(path, "/"), strings.Count(path, "/")+1, 0
	for _, k := range l.keys {
		if spare -= max(k.timeDepth, 1); k.timeDepth == 0 {
			plain++
		}
	}
	// Folders to spare are slashes in a value, which must be known to be one key's.
	if spare < 0 || spare > 0 && plain != 1 && len(l.keys) > 1 {
		return nil
	}
	for _, k := range l.keys {
		depth := max(k.timeDepth, 1)
		if k.timeDepth == 0 || len(l.keys) == 1 {
			depth += spare
		}
		part := strings.Join(folders[:depth], "/")
		if _, value, named := strings.Cut(part, "="); named && l.hiveStyle {
			part = value
		}
		parts, folders = append(parts, part), folders[depth:]
	}
	return parts
}

// splitAtNames reads a path such as a=1/b=2. Without Hive's style it is taken so only for keys
// that are no fields, whose names a time format or the value itself may have put there.
func (l layout) splitAtNames(path string) (parts []string) {
	rest, named := strings.CutPrefix(path, l.keys[0].name+"=")
	if !named || !l.hiveStyle && l.keys[0].field != nil {
		return nil
	}
	for _, k := range l.keys[1:] {
		around := strings.Split(rest, "/"+k.name+"=")
		if len(around) != 2 {
			return nil
		}
		parts, rest = append(parts, around[0]), around[1]
	}
	return append(parts, rest)
}
