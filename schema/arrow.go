package schema

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/hudi-go/hudi/internal/errs"
)

// Arrow returns the schema of the record batches that a scan yields.
func (s *Schema) Arrow() *arrow.Schema { return arrow.NewSchema(arrowFields(s.row.Fields), nil) }

func arrowFields(fields []Field) []arrow.Field {
	out := make([]arrow.Field, len(fields))
	for i, f := range fields {
		out[i] = arrow.Field{Name: f.Name, Type: f.Type.Arrow(), Nullable: f.Type.Nullable}
	}
	return out
}

var arrowUnits = [...]arrow.TimeUnit{Micros: arrow.Microsecond, Millis: arrow.Millisecond, Nanos: arrow.Nanosecond}

// Arrow returns the Arrow type that holds t's values. An enum is a string.
func (t *Type) Arrow() arrow.DataType {
	switch t.Kind {
	case Boolean:
		return arrow.FixedWidthTypes.Boolean
	case Int:
		return arrow.PrimitiveTypes.Int32
	case Long:
		return arrow.PrimitiveTypes.Int64
	case Float:
		return arrow.PrimitiveTypes.Float32
	case Double:
		return arrow.PrimitiveTypes.Float64
	case Bytes:
		return arrow.BinaryTypes.Binary
	case Fixed:
		return &arrow.FixedSizeBinaryType{ByteWidth: t.Size}
	case Decimal:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case Date:
		return arrow.FixedWidthTypes.Date32
	case Time:
		if t.Unit == Millis {
			return arrow.FixedWidthTypes.Time32ms
		}
		return arrow.FixedWidthTypes.Time64us
	case Timestamp:
		if t.Local {
			return &arrow.TimestampType{Unit: arrowUnits[t.Unit]}
		}
		return &arrow.TimestampType{Unit: arrowUnits[t.Unit], TimeZone: "UTC"}
	case Struct:
		return arrow.StructOf(arrowFields(t.Fields)...)
	case List:
		return arrow.ListOfField(arrow.Field{Name: "element", Type: t.Elem.Arrow(), Nullable: t.Elem.Nullable})
	case Map:
		m := arrow.MapOf(arrow.BinaryTypes.String, t.Elem.Arrow())
		m.SetItemNullable(t.Elem.Nullable)
		return m
	default:
		return arrow.BinaryTypes.String
	}
}

// FromArrow returns the schema of a table that can hold batches of the given
// Arrow schema. Timestamps become micros and fixed-size binaries become bytes,
// since every Spark release can carry those on.
func FromArrow(from *arrow.Schema) (*Schema, error) {
	row, err := typeFromArrow(arrow.Field{Type: arrow.StructOf(from.Fields()...)})
	if err != nil {
		return nil, errs.New(errs.Unsupported, "arrow schema: %w", err)
	}
	s := New(row.Fields...)
	return s, s.err
}

var arrowKinds = map[arrow.Type]Kind{
	arrow.BOOL: Boolean, arrow.INT8: Int, arrow.INT16: Int, arrow.INT32: Int, arrow.UINT8: Int, arrow.UINT16: Int,
	arrow.INT64: Long, arrow.UINT32: Long, arrow.UINT64: Long, arrow.FLOAT32: Float, arrow.FLOAT64: Double,
	arrow.STRING: String, arrow.LARGE_STRING: String, arrow.STRING_VIEW: String, arrow.NULL: String,
	arrow.BINARY: Bytes, arrow.LARGE_BINARY: Bytes, arrow.BINARY_VIEW: Bytes, arrow.FIXED_SIZE_BINARY: Bytes,
	arrow.DATE32: Date, arrow.DATE64: Date, arrow.TIME32: Time, arrow.TIME64: Time,
}

func typeFromArrow(f arrow.Field) (t *Type, err error) {
	switch from := f.Type.(type) {
	case *arrow.DictionaryType:
		return typeFromArrow(arrow.Field{Type: from.ValueType, Nullable: f.Nullable})
	case arrow.ExtensionType:
		return typeFromArrow(arrow.Field{Type: from.StorageType(), Nullable: f.Nullable})
	case arrow.DecimalType:
		t = DecimalOf(int(from.GetPrecision()), int(from.GetScale()))
	case *arrow.TimestampType:
		t = &Type{Kind: Timestamp, Local: from.TimeZone == ""}
	case *arrow.StructType:
		t = &Type{Kind: Struct, Fields: make([]Field, from.NumFields())}
		for i, member := range from.Fields() {
			t.Fields[i].Name = member.Name
			if t.Fields[i].Type, err = typeFromArrow(member); err != nil {
				return nil, fmt.Errorf("field %q: %w", member.Name, err)
			}
		}
	case *arrow.MapType:
		if arrowKinds[from.KeyType().ID()] != String {
			return nil, fmt.Errorf("map keys must be strings, not %v", from.KeyType())
		}
		t = &Type{Kind: Map}
		t.Elem, err = typeFromArrow(from.ItemField())
	case arrow.ListLikeType:
		t = &Type{Kind: List}
		t.Elem, err = typeFromArrow(from.ElemField())
	default:
		if t = (&Type{Kind: arrowKinds[from.ID()]}); t.Kind == 0 {
			return nil, fmt.Errorf("a table cannot hold Arrow's %v", from)
		}
	}
	t.Nullable = f.Nullable
	return t, err
}
