package debezium

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hudi-go/hudi/internal/avro"
)

// avroLayout reads the schema that Kafka Connect's Avro converter has registered.
func avroLayout(text string) (*layout, error) {
	var tree any
	if err := json.Unmarshal([]byte(text), &tree); err != nil {
		return nil, err
	}
	envelope := avroTypes{}.describe(tree, "")
	bare, err := json.Marshal(tree)
	if err != nil {
		return nil, err
	}
	// This comes first because it bounds the schema's size, and refuses a type that contains itself.
	codec, err := avro.CodecFor(string(bare))
	if err != nil {
		return nil, err
	}
	l, err := envelope.layout()
	if err != nil {
		return nil, err
	}
	l.codec = codec
	return l, nil
}

// avroTypes holds a schema's named types.
type avroTypes map[string]*connectType

var connectOfAvro = map[string]string{
	"boolean": "boolean", "int": "int32", "long": "int64", "float": "float", "double": "double", "string": "string", "bytes": "bytes",
	"enum": "string", "fixed": "bytes", "record": "struct",
}

var connectOfLogicalType = map[string]string{
	"decimal": decimalName, "date": "io.debezium.time.Date",
	"time-millis": "io.debezium.time.Time", "time-micros": "io.debezium.time.MicroTime",
	"timestamp-millis": "io.debezium.time.Timestamp", "timestamp-micros": "io.debezium.time.MicroTimestamp",
}

// describe returns an Avro type in Connect's terms. It takes the logical types and defaults
// out of the tree, so that the codec gives bare values, even of decimals too wide for a table.
func (named avroTypes) describe(tree any, namespace string) *connectType {
	switch node := tree.(type) {
	case []any:
		for _, branch := range node {
			if branch != "null" {
				return named.describe(branch, namespace)
			}
		}
	case map[string]any:
		return named.describeObject(node, namespace)
	case string:
		if connect, ok := connectOfAvro[node]; ok {
			return &connectType{Type: connect}
		}
		for _, full := range []string{namespace + "." + node, node, "." + node} {
			if known := named[full]; known != nil {
				return known
			}
		}
		return &connectType{Type: node}
	}
	return &connectType{}
}

func (named avroTypes) describeObject(node map[string]any, namespace string) *connectType {
	text := func(key string) string { s, _ := node[key].(string); return s }
	name := text("name")
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		namespace, name = name[:dot], name[dot+1:]
	} else if text("namespace") != "" {
		namespace = text("namespace")
	}
	t := *named.describe(node["type"], namespace)
	if logical := connectOfLogicalType[text("logicalType")]; logical != "" {
		t.Name, t.Parameters = logical, map[string]any{scaleParameter: node["scale"], precisionParameter: node["precision"]}
	} else if text("connect.name") != "" {
		t.Name = text("connect.name")
		t.Parameters, _ = node["connect.parameters"].(map[string]any)
	}
	delete(node, "logicalType")
	switch text("type") {
	case "array":
		t.Items = named.describe(node["items"], namespace)
	case "map":
		t.Keys, t.Values = &connectType{Type: "string"}, named.describe(node["values"], namespace)
	case "record":
		fields, _ := node["fields"].([]any)
		for _, f := range fields {
			field, _ := f.(map[string]any)
			member := *named.describe(field["type"], namespace)
			member.Field = fmt.Sprint(field["name"])
			t.Fields = append(t.Fields, member)
			delete(field, "default")
		}
	}
	if name != "" {
		named[namespace+"."+name] = &t
	}
	return &t
}
