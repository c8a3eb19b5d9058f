package catalog

import (
	"fmt"
	"strings"

	"github.com/hudi-go/hudi/schema"
)

// scalars has the names in Hive and in Spark's JSON of the types that take no parameters.
var scalars = map[schema.Kind]struct{ hive, spark string }{
	schema.Boolean: {"boolean", "boolean"}, schema.Int: {"int", "integer"}, schema.Long: {"bigint", "long"},
	schema.Float: {"float", "float"}, schema.Double: {"double", "double"}, schema.Date: {"date", "date"},
	schema.String: {"string", "string"}, schema.Enum: {"string", "string"},
	schema.Bytes: {"binary", "binary"}, schema.Fixed: {"binary", "binary"},
}

// kindOf returns the kind that engines see. They have neither a time of day nor nanoseconds, and show the stored number.
func kindOf(t *schema.Type) schema.Kind {
	switch {
	case t.Kind == schema.Time && t.Unit == schema.Millis:
		return schema.Int
	case t.Kind == schema.Time, t.Kind == schema.Timestamp && t.Unit == schema.Nanos:
		return schema.Long
	}
	return t.Kind
}

func decimalName(t *schema.Type) string { return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale) }

func hiveType(t *schema.Type, timestamps bool) string {
	switch kind := kindOf(t); kind {
	case schema.Decimal:
		return decimalName(t)
	case schema.Timestamp:
		if timestamps {
			return "timestamp"
		}
		return "bigint"
	case schema.List:
		return "array<" + hiveType(t.Elem, timestamps) + ">"
	case schema.Map:
		return "map<string," + hiveType(t.Elem, timestamps) + ">"
	case schema.Struct:
		members := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			members[i] = strings.ToLower(f.Name) + ":" + hiveType(f.Type, timestamps)
		}
		return "struct<" + strings.Join(members, ",") + ">"
	default:
		return scalars[kind].hive
	}
}

type object = map[string]any

// sparkType returns a type in the shape of Spark's JSON. As in Hudi 1.x, a list's elements can always be null.
func sparkType(t *schema.Type, comments bool) any {
	switch kind := kindOf(t); kind {
	case schema.Decimal:
		return decimalName(t)
	case schema.Timestamp:
		if t.Local {
			return "timestamp_ntz"
		}
		return "timestamp"
	case schema.List:
		return object{"type": "array", "elementType": sparkType(t.Elem, comments), "containsNull": true}
	case schema.Map:
		return object{"type": "map", "keyType": "string", "valueType": sparkType(t.Elem, comments), "valueContainsNull": t.Elem.Nullable}
	case schema.Struct:
		fields := make([]object, len(t.Fields))
		for i, f := range t.Fields {
			metadata := object{}
			if comments && f.Doc != "" {
				metadata["comment"] = f.Doc
			}
			fields[i] = object{"name": f.Name, "type": sparkType(f.Type, comments), "nullable": f.Type.Nullable, "metadata": metadata}
		}
		return object{"type": "struct", "fields": fields}
	default:
		return scalars[kind].spark
	}
}
