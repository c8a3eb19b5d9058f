package schema

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

var notInAvroName = regexp.MustCompile(`^[^A-Za-z_]|[^A-Za-z0-9_]`)

// Avro returns the schema as Avro JSON. A schema that came from [ParseAvro]
// returns its own text; any other is named as Spark would name that table's.
func (s *Schema) Avro(table string) string {
	if s.avro != "" {
		return s.avro
	}
	table = notInAvroName.ReplaceAllString(table, "_")
	return string(avroFormatter{}.format(s.row, table+"_record", "hoodie."+table, false))
}

// avroFormatter holds the named types that it has defined.
type avroFormatter map[string]*Type

// format names a type that has no name of its own after the path that leads to it.
func (defined avroFormatter) format(t *Type, name, namespace string, nullLast bool) json.RawMessage {
	quoted := func(s string) json.RawMessage { return json.RawMessage(strconv.Quote(s)) }
	if t.Nullable {
		plain := *t
		plain.Nullable = false
		value := string(defined.format(&plain, name, namespace, false))
		if nullLast {
			return json.RawMessage("[" + value + `,"null"]`)
		}
		return json.RawMessage(`["null",` + value + "]")
	}
	if t.Kind == Fixed || t.Kind == Decimal {
		name, namespace = "fixed", namespace+"."+name
	}
	own := strings.TrimPrefix(t.namespace+"."+t.name, ".")
	if known := defined[own]; t.name != "" && known == nil {
		name, namespace, defined[own] = t.name, t.namespace, t
	} else if t.Equal(known) {
		return quoted(own)
	}
	var node avroNode
	switch t.Kind {
	case Struct:
		node = avroNode{Type: quoted("record"), Name: name, Namespace: namespace}
		for _, f := range t.Fields {
			if f.Default == nil && f.Type.Nullable {
				f.Default = json.RawMessage("null")
			}
			// Avro wants a default to be of the union's first type.
			inner := defined.format(f.Type, f.Name, strings.TrimPrefix(namespace+"."+name, "."), string(f.Default) != "null")
			node.Fields = append(node.Fields, avroField{Name: f.Name, Type: inner, Doc: f.Doc, Default: f.Default})
		}
	case List:
		node = avroNode{Type: quoted("array"), Items: defined.format(t.Elem, name, namespace, false)}
	case Map:
		node = avroNode{Type: quoted("map"), Values: defined.format(t.Elem, name, namespace, false)}
	case Enum:
		node = avroNode{Type: quoted("enum"), Name: name, Namespace: namespace, Symbols: t.Symbols}
	case Fixed, Decimal:
		node = avroNode{Type: quoted("fixed"), Name: name, Namespace: namespace, Size: t.Size}
		if t.Size == 0 {
			node = avroNode{Type: quoted("bytes")}
		}
		if t.Kind == Decimal {
			node.LogicalType, node.Precision, node.Scale = "decimal", t.Precision, &t.Scale
		}
	case Date:
		node = avroNode{Type: quoted("int"), LogicalType: "date"}
	case Time, Timestamp:
		node = avroNode{Type: quoted(t.storedAs().String()), LogicalType: t.logicalName()}
	default:
		return quoted(t.Kind.String())
	}
	text, _ := json.Marshal(node) // only a malformed default can fail, and check refuses those
	return text
}
