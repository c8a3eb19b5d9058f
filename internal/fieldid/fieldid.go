// Package fieldid follows columns through renames and drops in a table that
// uses Hudi's schema-on-read, where a field's identity is its id and not its name.
package fieldid

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/storage"
)

// LatestKey is the entry of a commit's metadata that holds the schema with ids.
const LatestKey = "latest_schema"

const historyDir = ".hoodie/.schema"

// idType is a type in Hudi's JSON form. A scalar is a bare string, and leaves it empty.
type idType struct {
	Version int64 `json:"version_id"` // the time of the commit that made it
	Fields  []struct {
		ID   int     `json:"id"`
		Name string  `json:"name"`
		Type *idType `json:"type"`
	} `json:"fields"`
	Element *idType `json:"element"`
	Value   *idType `json:"value"`
}

func (t *idType) UnmarshalJSON(data []byte) error {
	type plain idType
	if strings.HasPrefix(string(data), `"`) {
		return nil
	}
	return json.Unmarshal(data, (*plain)(t))
}

// History is every schema that a table has had, and the one that it is read with.
type History struct {
	// Latest is the text of the schema that it is read with.
	Latest   string
	current  *idType
	versions []*idType // oldest first
}

// Load returns nil for a table that does not use field ids. It leaves out the
// schemas of the commits that counts refuses.
func Load(ctx context.Context, loc storage.Location, latest string, counts func(instant string) bool) (*History, error) {
	entries, err := loc.List(ctx, historyDir, storage.ListOptions{KeysOnly: true})
	if err != nil {
		return nil, err
	}
	newest := ""
	for _, entry := range entries {
		times, isCompleted := strings.CutSuffix(path.Base(entry.Key), ".schemacommit")
		if requested, _, _ := strings.Cut(times, "_"); isCompleted && counts(requested) {
			newest = max(newest, entry.Key)
		}
	}
	if newest == "" {
		return nil, nil
	}
	data, err := loc.Read(ctx, newest)
	if err != nil {
		return nil, err
	}
	var file struct {
		Schemas []*idType `json:"schemas"`
	}
	if err := json.Unmarshal(data, &file); err != nil || len(file.Schemas) == 0 || slices.Contains(file.Schemas, nil) {
		return nil, errs.CorruptFile(newest, cmp.Or(err, errors.New("it holds no schema")))
	}
	slices.SortFunc(file.Schemas, func(a, b *idType) int { return cmp.Compare(a.Version, b.Version) })
	h := &History{Latest: latest, current: file.Schemas[len(file.Schemas)-1], versions: file.Schemas}
	if latest != "" {
		h.current = new(idType)
		if err := json.Unmarshal([]byte(latest), h.current); err != nil {
			return nil, errs.CorruptFile("the "+LatestKey+" of the last commit", err)
		}
	}
	return h, nil
}

// Rename returns the row type of a file written at the given time, with each
// field under its current name. A dropped field gets a name that no field can have.
func (h *History) Rename(row *schema.Type, instant string) *schema.Type {
	if h == nil {
		return row
	}
	// Files from before ids were in use have the names of the first schema.
	written, _ := strconv.ParseInt(instant, 10, 64)
	then := h.versions[0]
	for _, version := range h.versions {
		if version.Version <= written {
			then = version
		}
	}
	return rename(row, then, h.current)
}

func rename(t *schema.Type, then, now *idType) *schema.Type {
	if then == nil || now == nil || !t.Nested() {
		return t
	}
	out := *t
	if t.Kind != schema.Struct {
		out.Elem = rename(t.Elem, cmp.Or(then.Element, then.Value), cmp.Or(now.Element, now.Value))
		return &out
	}
	out.Fields = slices.Clone(t.Fields)
	for _, old := range then.Fields {
		i := t.FieldIndex(old.Name)
		if i < 0 {
			continue
		}
		out.Fields[i].Name = "dropped " + strconv.Itoa(old.ID)
		for _, current := range now.Fields {
			if current.ID == old.ID {
				out.Fields[i].Name, out.Fields[i].Type = current.Name, rename(t.Fields[i].Type, old.Type, current.Type)
			}
		}
	}
	return &out
}
