// Package avro converts between Avro's binary encoding of a record and rows of
// a column batch.
package avro

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
)

// Codec decodes and encodes the records of one schema. It is safe for concurrent use.
type Codec struct {
	schema *schema.Schema
	fields []plan
}

// NewCodec compiles a record schema that [schema.ParseAvro] accepts.
func NewCodec(avroSchemaJSON string) (*Codec, error) {
	s, err := schema.ParseAvro(avroSchemaJSON)
	if err != nil {
		return nil, err
	}
	row, err := compiler{}.compile(s.Row(), json.RawMessage(avroSchemaJSON), "")
	if err == nil && row.union {
		err = errs.New(errs.Unsupported, "the top level is a union, not a record")
	}
	if err != nil {
		return nil, errs.New(errs.Invalid, "avro schema: %w", err)
	}
	return &Codec{schema: s, fields: row.children}, nil
}

// Schema returns the schema of the records.
func (c *Codec) Schema() *schema.Schema { return c.schema }

// plan says how the values of one type are encoded.
type plan struct {
	kind schema.Kind

	union                   bool  // a branch number comes before the value
	valueBranch, nullBranch int64 // nullBranch is -1 if there is none

	size      int // Fixed, Decimal: the encoded length, or 0 if that comes first
	footprint int // the most memory that a value takes, apart from its elements and the bytes it copies
	symbols   []string
	ordinals  map[string]int64
	children  []plan // as in [column.Vector]
}

var mapKey = scalarPlan(column.MapKey)

func scalarPlan(t *schema.Type) plan {
	p := plan{kind: t.Kind, nullBranch: -1, size: t.Size, footprint: max(column.WidthOf(t), 4), symbols: t.Symbols}
	if t.Kind == schema.Enum {
		p.ordinals = make(map[string]int64, len(t.Symbols))
		for i, symbol := range t.Symbols {
			p.ordinals[symbol] = int64(i)
			p.footprint = max(p.footprint, len(symbol))
		}
	}
	return p
}

// compiler walks a schema's text beside the types parsed from it, because only
// the text has the order of each union's branches. It holds the named types.
type compiler map[string]plan

// definition is the part of an Avro type's object form that leads to unions.
type definition struct {
	Name, Namespace     string
	Type, Items, Values json.RawMessage
	Fields              []struct{ Type json.RawMessage }
}

func (c compiler) compile(t *schema.Type, text json.RawMessage, namespace string) (plan, error) {
	switch strings.TrimSpace(string(text))[0] {
	case '[':
		return c.union(t, text, namespace)
	case '"':
		return c.reference(t, text, namespace)
	default:
		return c.define(t, text, namespace)
	}
}

func (c compiler) union(t *schema.Type, text json.RawMessage, namespace string) (plan, error) {
	var branches []json.RawMessage
	if err := json.Unmarshal(text, &branches); err != nil {
		return plan{}, err
	}
	null := slices.IndexFunc(branches, func(branch json.RawMessage) bool { return string(branch) == `"null"` })
	value := 0
	if null == 0 {
		value = 1
	}
	p, err := c.compile(t, branches[value], namespace)
	if err == nil && p.union {
		err = errs.New(errs.Unsupported, "a union cannot hold a union")
	}
	p.union, p.valueBranch, p.nullBranch = true, int64(value), int64(null)
	return p, err
}

func (c compiler) reference(t *schema.Type, text json.RawMessage, namespace string) (plan, error) {
	if !t.Nested() {
		return scalarPlan(t), nil
	}
	var name string
	if err := json.Unmarshal(text, &name); err != nil {
		return plan{}, err
	}
	for _, full := range []string{namespace + "." + name, name, "." + name} {
		if p, ok := c[full]; ok {
			return p, nil
		}
	}
	return plan{}, errs.New(errs.Unsupported, "type %q is unknown", name)
}

func (c compiler) define(t *schema.Type, text json.RawMessage, namespace string) (p plan, err error) {
	var def definition
	if err := json.Unmarshal(text, &def); err != nil {
		return p, err
	}
	if dot := strings.LastIndexByte(def.Name, '.'); dot >= 0 {
		namespace, def.Name = def.Name[:dot], def.Name[dot+1:]
	} else if def.Namespace != "" {
		namespace = def.Namespace
	}
	p = scalarPlan(t)
	switch string(def.Type) {
	case `"record"`:
		p.children = make([]plan, len(t.Fields))
		for i, f := range t.Fields {
			if p.children[i], err = c.compile(f.Type, def.Fields[i].Type, namespace); err != nil {
				return p, err
			}
			p.footprint += p.children[i].footprint
		}
	case `"array"`:
		p.children = make([]plan, 1)
		p.children[0], err = c.compile(t.Elem, def.Items, namespace)
	case `"map"`:
		p.children = []plan{mapKey, {}}
		p.children[1], err = c.compile(t.Elem, def.Values, namespace)
	case `"enum"`, `"fixed"`:
	default:
		p, err = c.compile(t, def.Type, namespace)
	}
	if def.Name != "" {
		c[namespace+"."+def.Name] = p
	}
	return p, err
}
