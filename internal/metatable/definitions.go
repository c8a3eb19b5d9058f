package metatable

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/storage"
)

// Definition is Hudi 1.x's description of an index.
type Definition struct {
	Name     string            `json:"indexName"`
	Type     string            `json:"indexType"`
	Function string            `json:"indexFunction"`
	Fields   []string          `json:"sourceFields"`
	Options  map[string]string `json:"indexOptions"`
	Version  string            `json:"version,omitempty"` // on which Hudi 1.0 would fail
}

// Definitions is the content of the file that has them all.
type Definitions struct {
	ByName map[string]Definition `json:"indexDefinitions"`
}

// Definitions returns those that the table has.
func (t *Table) Definitions(ctx context.Context, p *props.Table) (d Definitions, _ error) {
	d.ByName = map[string]Definition{}
	key, exists := p.DefinitionsKey()
	if !exists {
		return d, nil
	}
	text, err := t.Loc.Read(ctx, key)
	if errors.Is(err, errs.NotFound) {
		return d, nil
	} else if err != nil {
		return d, err
	}
	if err := json.Unmarshal(text, &d); err != nil || d.ByName == nil {
		return d, errs.CorruptFile(key, cmp.Or(err, errors.New("it has no definitions")))
	}
	return d, nil
}

// Define replaces the table's definitions.
func (t *Table) Define(ctx context.Context, p *props.Table, d Definitions) error {
	key, _ := p.DefinitionsKey()
	if len(d.ByName) == 0 {
		return t.Loc.Delete(ctx, key)
	}
	text, err := json.MarshalIndent(d, "", "  ")
	if err != nil {
		return err
	}
	return t.Loc.Put(ctx, key, text, storage.PutOptions{})
}

// IsTyped reports whether a partition of statistics is of version 2, which records each column's type.
func (d Definitions) IsTyped(p *props.Table, partition string) bool {
	if defined, ok := d.ByName[partition]; ok {
		return defined.Version == "V2"
	}
	return p.Version >= 9
}

// IsPartitioned reports whether the record index is Hudi 1.1's kind that has file groups for each partition of the data.
func (d Definitions) IsPartitioned() bool {
	return d.ByName[props.RecordIndex].Options["isPartitioned"] == "true"
}
