package parquet

import (
	"bytes"
	"cmp"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

// Options shape the files of a Layout. The zero value gives Snappy and the default page size.
type Options struct {
	Codec    Codec
	PageRows int
	// AllAnnotations marks times of day and nanosecond timestamps as such. Spark cannot
	// read a file that has those marks, so in a table they are bare integers, which its schema explains.
	AllAnnotations bool
}

const (
	defaultPageRows = 8 << 10
	maxPageBytes    = 512 << 10 // unless one row is larger
)

// Layout is the schema and options of the files to be written. It is safe for concurrent use.
type Layout struct {
	elements  []format.SchemaElement
	encoded   []byte // elements, to compare with a file's
	tree      *tree
	codec     format.CompressionCodec
	pageRows  int
	estimates []estimate // by leaf
}

// NewLayout returns the layout of files whose rows have the given struct type.
func NewLayout(row *schema.Type, options Options) (*Layout, error) {
	elements := describe(nil, "spark_schema", row)
	for i := 0; !options.AllAnnotations && i < len(elements); i++ {
		_, isTime := elements[i].LogicalType.Value.(*format.TimeType)
		if timestamp, ok := elements[i].LogicalType.Value.(*format.TimestampType); isTime || ok && unitOf(timestamp.Unit) == schema.Nanos {
			elements[i].LogicalType.Value = nil
		}
	}
	elements[0].RepetitionType.Reset()
	tree, err := parseTree(elements)
	if err != nil {
		return nil, err
	}
	codec, err := options.Codec.format()
	return &Layout{elements, encodeSchema(elements), tree, codec, cmp.Or(options.PageRows, defaultPageRows), make([]estimate, len(tree.leaves))}, err
}

func encodeSchema(elements []format.SchemaElement) []byte {
	return appendThrift(nil, &format.FileMetaData{Schema: elements})
}

// CanPatch reports whether the file's chunks can be carried into a file of this layout as they are.
func (l *Layout) CanPatch(f *Footer) bool {
	if !f.IsOurs() || !bytes.Equal(l.encoded, encodeSchema(f.meta.Schema)) {
		return false
	}
	for g := range f.Groups() {
		for c := range l.tree.leaves {
			if codec := f.chunk(g, c).MetaData.Codec; codec != l.codec && codec != format.Uncompressed {
				return false
			}
		}
	}
	return true
}

// describe appends the elements of one field.
func describe(out []format.SchemaElement, name string, t *schema.Type) []format.SchemaElement {
	e := format.SchemaElement{Name: name, RepetitionType: thrift.New(format.Required)}
	if t.Nullable {
		e.RepetitionType.Set(format.Optional)
	}
	repeated := func(name string, children int32) format.SchemaElement {
		return format.SchemaElement{Name: name, RepetitionType: thrift.New(format.Repeated), NumChildren: thrift.New(children)}
	}
	switch t.Kind {
	case schema.Struct:
		e.NumChildren.Set(int32(len(t.Fields)))
		out = append(out, e)
		for _, f := range t.Fields {
			out = describe(out, f.Name, f.Type)
		}
		return out
	case schema.List:
		e.NumChildren.Set(1)
		annotate(&e, deprecated.List, &format.ListType{})
		return describe(append(out, e, repeated("list", 1)), "element", t.Elem)
	case schema.Map:
		e.NumChildren.Set(1)
		annotate(&e, deprecated.Map, &format.MapType{})
		return describe(describe(append(out, e, repeated("key_value", 2)), "key", column.MapKey), "value", t.Elem)
	}
	describeScalar(&e, t)
	return append(out, e)
}

func annotate(e *format.SchemaElement, converted deprecated.ConvertedType, logical format.LogicalTypeValue) {
	e.ConvertedType.Set(converted)
	e.LogicalType.Value = logical
}

func describeScalar(e *format.SchemaElement, t *schema.Type) {
	switch width := column.WidthOf(t); {
	case t.Kind == schema.Boolean:
		e.Type.Set(format.Boolean)
	case t.Kind == schema.Float:
		e.Type.Set(format.Float)
	case t.Kind == schema.Double:
		e.Type.Set(format.Double)
	case t.Size > 0:
		e.Type.Set(format.FixedLenByteArray)
		e.TypeLength.Set(int32(t.Size))
	case width == 4:
		e.Type.Set(format.Int32)
	case width == 8:
		e.Type.Set(format.Int64)
	default:
		e.Type.Set(format.ByteArray)
	}
	switch unit := timeUnits[t.Unit]; t.Kind {
	case schema.String:
		annotate(e, deprecated.UTF8, &format.StringType{})
	case schema.Enum:
		annotate(e, deprecated.Enum, &format.EnumType{})
	case schema.Date:
		annotate(e, deprecated.Date, &format.DateType{})
	case schema.Decimal:
		e.Scale.Set(int32(t.Scale))
		e.Precision.Set(int32(t.Precision))
		annotate(e, deprecated.Decimal, &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V})
	case schema.Time:
		e.LogicalType.Value = &format.TimeType{Unit: unit}
	case schema.Timestamp:
		e.LogicalType.Value = &format.TimestampType{IsAdjustedToUTC: !t.Local, Unit: unit}
		switch t.Unit {
		case schema.Millis:
			e.ConvertedType.Set(deprecated.TimestampMillis)
		case schema.Micros:
			e.ConvertedType.Set(deprecated.TimestampMicros)
		}
	}
}

// Overhead returns about how many bytes a file has besides its row groups and its footer's entries.
func (l *Layout) Overhead() int64 { return int64(len(l.encoded) + 4*len(l.tree.leaves) + 100) }
