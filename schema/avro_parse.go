package schema

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
)

// ParseAvro reads an Avro record schema. The only unions it accepts are those
// of null and one other type, and a record cannot contain itself.
func ParseAvro(text string) (*Schema, error) {
	p := avroParser{named: map[string]namedType{}}
	row, err := p.parse(json.RawMessage(text), "", 0)
	if err == nil && row.Kind != Struct {
		err = fmt.Errorf("the top level is %v, not a record", row)
	}
	if err != nil {
		return nil, errs.New(errs.Invalid, "avro schema: %w", err)
	}
	s := (&Schema{row: row}).With(row.Fields...)
	if s.err != nil {
		return nil, s.err
	}
	s.avro = text
	return s, nil
}

// avroNode is the object form of an Avro type.
type avroNode struct {
	Type        json.RawMessage `json:"type"`
	Name        string          `json:"name,omitempty"`
	Namespace   string          `json:"namespace,omitempty"`
	Size        int             `json:"size,omitempty"`
	LogicalType string          `json:"logicalType,omitempty"`
	Precision   int             `json:"precision,omitempty"`
	Scale       *int            `json:"scale,omitempty"`
	Symbols     []string        `json:"symbols,omitempty"`
	Items       json.RawMessage `json:"items,omitempty"`
	Values      json.RawMessage `json:"values,omitempty"`
	Fields      []avroField     `json:"fields,omitempty"`
}

type avroField struct {
	Name    string          `json:"name"`
	Type    json.RawMessage `json:"type"`
	Doc     string          `json:"doc,omitempty"`
	Default json.RawMessage `json:"default,omitempty"`
}

type avroParser struct {
	named map[string]namedType
	nodes int // counting each use of a named type in full, which bounds every later walk
}

type namedType struct {
	*Type
	nodes int
}

var avroPrimitives = map[string]Kind{
	"boolean": Boolean, "int": Int, "long": Long, "float": Float, "double": Double, "string": String, "bytes": Bytes,
}

func (p *avroParser) parse(raw json.RawMessage, namespace string, depth int) (*Type, error) {
	if p.nodes++; p.nodes > maxNodes || depth > 2*maxDepth {
		return nil, fmt.Errorf("it has more than %d types or %d levels", maxNodes, maxDepth)
	}
	switch text := strings.TrimSpace(string(raw)); {
	case strings.HasPrefix(text, "["):
		return p.union(raw, namespace, depth)
	case strings.HasPrefix(text, `"`):
		var name string
		if err := json.Unmarshal(raw, &name); err != nil {
			return nil, err
		}
		return p.reference(name, namespace)
	}
	var node avroNode
	if err := json.Unmarshal(raw, &node); err != nil {
		return nil, err
	}
	return p.object(&node, namespace, depth)
}

func (p *avroParser) reference(name, namespace string) (*Type, error) {
	if kind, ok := avroPrimitives[name]; ok {
		return &Type{Kind: kind}, nil
	}
	for _, full := range []string{namespace + "." + name, name, "." + name} {
		if known, ok := p.named[full]; ok {
			p.nodes += known.nodes
			return known.Type, nil
		}
	}
	return nil, errs.New(errs.Unsupported, "type %q is unknown, always null, or contains itself", name)
}

func (p *avroParser) union(raw json.RawMessage, namespace string, depth int) (*Type, error) {
	var branches []json.RawMessage
	if err := json.Unmarshal(raw, &branches); err != nil {
		return nil, err
	}
	var values []json.RawMessage
	for _, branch := range branches {
		if string(branch) != `"null"` {
			values = append(values, branch)
		}
	}
	if len(values) != 1 || len(branches) > 2 {
		return nil, errs.New(errs.Unsupported, "only unions of null and one other type are supported")
	}
	t, err := p.parse(values[0], namespace, depth+1)
	if err != nil || len(branches) == 1 {
		return t, err
	}
	return t.OrNull(), nil
}

func (p *avroParser) object(node *avroNode, namespace string, depth int) (t *Type, err error) {
	if dot := strings.LastIndexByte(node.Name, '.'); dot >= 0 {
		namespace, node.Name = node.Name[:dot], node.Name[dot+1:]
	} else if node.Namespace != "" {
		namespace = node.Namespace
	}
	before := p.nodes
	switch string(node.Type) {
	case `"record"`:
		t = &Type{Kind: Struct, Fields: make([]Field, len(node.Fields))}
		for i, f := range node.Fields {
			t.Fields[i] = Field{Name: f.Name, Doc: f.Doc, Default: f.Default}
			if t.Fields[i].Type, err = p.parse(f.Type, namespace, depth+1); err != nil {
				return nil, fmt.Errorf("field %q: %w", f.Name, err)
			}
		}
	case `"array"`:
		t = &Type{Kind: List}
		t.Elem, err = p.parse(node.Items, namespace, depth+1)
	case `"map"`:
		t = &Type{Kind: Map}
		t.Elem, err = p.parse(node.Values, namespace, depth+1)
	case `"enum"`:
		t = &Type{Kind: Enum, Symbols: node.Symbols}
	case `"fixed"`:
		t = &Type{Kind: Fixed, Size: node.Size}
	default:
		t, err = p.parse(node.Type, namespace, depth+1)
	}
	if err != nil {
		return nil, err
	}
	t = node.withLogicalType(t)
	if string(node.Type) == `"record"` || string(node.Type) == `"enum"` || string(node.Type) == `"fixed"` {
		t.name, t.namespace = node.Name, namespace
		p.named[namespace+"."+node.Name] = namedType{t, p.nodes - before}
	}
	return t, nil
}

// withLogicalType ignores logical types that it does not know, as Avro prescribes.
func (node *avroNode) withLogicalType(base *Type) *Type {
	if node.LogicalType == "decimal" && (base.Kind == Fixed || base.Kind == Bytes) {
		t := &Type{Kind: Decimal, Size: base.Size, Precision: node.Precision}
		if node.Scale != nil {
			t.Scale = *node.Scale
		}
		return t
	}
	if t, ok := temporalTypes[node.LogicalType]; ok && t.storedAs() == base.Kind {
		return &t
	}
	return base
}

var temporalTypes = map[string]Type{
	"date":                   {Kind: Date},
	"time-millis":            {Kind: Time, Unit: Millis},
	"time-micros":            {Kind: Time},
	"timestamp-millis":       {Kind: Timestamp, Unit: Millis},
	"timestamp-micros":       {Kind: Timestamp},
	"timestamp-nanos":        {Kind: Timestamp, Unit: Nanos},
	"local-timestamp-millis": {Kind: Timestamp, Unit: Millis, Local: true},
	"local-timestamp-micros": {Kind: Timestamp, Local: true},
	"local-timestamp-nanos":  {Kind: Timestamp, Unit: Nanos, Local: true},
}

// storedAs is the integer kind beneath a date, time or timestamp.
func (t *Type) storedAs() Kind {
	if t.Kind == Date || t.Kind == Time && t.Unit == Millis {
		return Int
	}
	return Long
}
