package debezium

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/hudi-go/hudi/internal/avro"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/decode"
	"github.com/hudi-go/hudi/schema"
)

var errNotEnvelope = errors.New("it is not the schema of a change event, with before, after and op")

// layout is how the events of one schema hold their values.
type layout struct {
	row, source *encoding // the source may be nil
	codec       *avro.Codec
}

// encoding is how a message holds the values of one field.
type encoding struct {
	wire     *schema.Type // as a reader gives them
	natural  *schema.Type // the column that suits them; nil in plain JSON
	meaning  meaning
	scale    int         // of scaledBytes
	unit     schema.Unit // of a count
	children []*encoding // of a struct's members, or of the elements of a list or map
}

type meaning uint8

const (
	itself        meaning = iota
	untold                // a value of plain JSON, as its text
	scaledBytes           // a decimal's digits, in two's complement
	variableScale         // a struct of a scale and such bytes
	count                 // days or units since 1970, or units since midnight
	bits                  // a number, as little-endian bytes
	isoText               // a date, time or timestamp
)

// connectType is a type of Kafka Connect, in the form of its JSON converter.
type connectType struct {
	Type, Name, Field   string
	Parameters          map[string]any
	Fields              []connectType
	Items, Keys, Values *connectType
}

const (
	decimalName        = "org.apache.kafka.connect.data.Decimal"
	variableScaleName  = "io.debezium.data.VariableScaleDecimal"
	scaleParameter     = "scale"
	precisionParameter = "connect.decimal.precision"
)

var primitives = map[string]schema.Kind{
	"boolean": schema.Boolean, "int8": schema.Int, "int16": schema.Int, "int32": schema.Int, "int64": schema.Long,
	"float": schema.Float, "double": schema.Double, "string": schema.String, "bytes": schema.Bytes,
}

var temporals = map[string]struct {
	kind schema.Kind
	unit schema.Unit
}{
	"org.apache.kafka.connect.data.Date":      {kind: schema.Date},
	"org.apache.kafka.connect.data.Time":      {schema.Time, schema.Millis},
	"org.apache.kafka.connect.data.Timestamp": {schema.Timestamp, schema.Millis},
	"io.debezium.time.Date":                   {kind: schema.Date},
	"io.debezium.time.IsoDate":                {kind: schema.Date},
	"custom.debezium.DateString":              {kind: schema.Date}, // which HoodieStreamer knows
	"io.debezium.time.Time":                   {schema.Time, schema.Millis},
	"io.debezium.time.MicroTime":              {schema.Time, schema.Micros},
	"io.debezium.time.NanoTime":               {schema.Time, schema.Nanos},
	"io.debezium.time.IsoTime":                {kind: schema.Time},
	"io.debezium.time.Timestamp":              {schema.Timestamp, schema.Millis},
	"io.debezium.time.MicroTimestamp":         {schema.Timestamp, schema.Micros},
	"io.debezium.time.NanoTimestamp":          {schema.Timestamp, schema.Nanos},
	"io.debezium.time.IsoTimestamp":           {kind: schema.Timestamp},
	"io.debezium.time.ZonedTimestamp":         {kind: schema.Timestamp},
}

// connectLayout reads the schema of a JSON envelope.
func connectLayout(text string) (*layout, error) {
	var envelope connectType
	var l *layout
	err := json.Unmarshal([]byte(text), &envelope)
	if err == nil {
		l, err = envelope.layout()
	}
	if err != nil {
		return nil, fmt.Errorf("the message's schema: %w", err)
	}
	return l, nil
}

func (t *connectType) layout() (l *layout, err error) {
	l = &layout{}
	for _, f := range t.Fields {
		if f.Type == "struct" && f.Field == "after" && l.row == nil {
			l.row, err = f.encoding()
		} else if f.Type == "struct" && f.Field == "source" && l.source == nil {
			l.source, err = f.encoding()
		}
		if err != nil {
			return nil, err
		}
	}
	if l.row == nil || l.row.meaning != itself {
		return nil, errNotEnvelope
	}
	for i, f := range l.row.wire.Fields {
		name := decode.FieldName(f.Name)
		l.row.wire.Fields[i].Name, l.row.natural.Fields[i].Name = name, name
	}
	return l, schema.New(l.row.natural.Fields...).Err()
}

func (t *connectType) encoding() (*encoding, error) {
	switch {
	case t.Type == "struct":
		return t.structEncoding()
	case t.Type == "array" && t.Items != nil:
		return t.Items.elementsOf(schema.List)
	case t.Type == "map" && t.Values != nil && t.Keys != nil && t.Keys.Type == "string":
		return t.Values.elementsOf(schema.Map)
	case t.Type == "bytes" && t.Name == decimalName:
		return t.decimalEncoding()
	}
	kind, ok := primitives[t.Type]
	if !ok {
		return nil, fmt.Errorf("the type %s is not supported", column.Quote(t.Type))
	}
	e := &encoding{wire: nullable(kind), natural: nullable(kind)}
	switch temporal, ok := temporals[t.Name]; {
	case t.Name == "io.debezium.data.Bits" && kind == schema.Bytes:
		e.meaning = bits
	case ok && kind == schema.String:
		e.meaning, e.natural = isoText, nullable(temporal.kind)
	case ok && isInteger(kind):
		e.meaning, e.natural, e.unit = count, nullable(temporal.kind), temporal.unit
	}
	return e, nil
}

func (t *connectType) structEncoding() (*encoding, error) {
	e := &encoding{wire: nullable(schema.Struct), natural: nullable(schema.Struct)}
	for _, f := range t.Fields {
		member, err := f.encoding()
		if err != nil {
			return nil, inField(f.Field, err)
		}
		e.children = append(e.children, member)
		e.wire.Fields = append(e.wire.Fields, schema.Field{Name: f.Field, Type: member.wire})
		e.natural.Fields = append(e.natural.Fields, schema.Field{Name: f.Field, Type: member.natural})
	}
	if f := e.wire.Fields; t.Name == variableScaleName && len(f) == 2 && f[0].Type.Kind == schema.Int && f[1].Type.Kind == schema.Bytes {
		// Spark gives this type to a NUMERIC that has no precision.
		e.meaning, e.natural = variableScale, schema.DecimalOf(schema.MaxPrecision, 18).OrNull()
	}
	return e, nil
}

func (t *connectType) elementsOf(kind schema.Kind) (*encoding, error) {
	element, err := t.encoding()
	if err != nil {
		return nil, err
	}
	e := &encoding{wire: nullable(kind), natural: nullable(kind), children: []*encoding{element}}
	e.wire.Elem, e.natural.Elem = element.wire, element.natural
	return e, nil
}

func (t *connectType) decimalEncoding() (*encoding, error) {
	parameter := func(name string, otherwise int) (int, error) {
		if t.Parameters[name] == nil {
			return otherwise, nil
		}
		n, err := strconv.ParseInt(fmt.Sprint(t.Parameters[name]), 10, 16)
		return int(n), err
	}
	scale, scaleErr := parameter(scaleParameter, 0)
	precision, precisionErr := parameter(precisionParameter, schema.MaxPrecision)
	if err := errors.Join(scaleErr, precisionErr); err != nil {
		return nil, fmt.Errorf("a decimal's scale or precision: %w", err)
	}
	// PostgreSQL allows a scale that is negative, or above the precision.
	places := min(max(scale, 0), schema.MaxPrecision)
	digits := min(max(precision-min(scale, 0), places, 1), schema.MaxPrecision)
	// JSON has base64, or with decimal.format=numeric a number.
	return &encoding{wire: decode.RawJSON, natural: schema.DecimalOf(digits, places).OrNull(), meaning: scaledBytes, scale: scale}, nil
}

// plainEncoding is how JSON that has no schema holds the values of a column.
func plainEncoding(t *schema.Type) *encoding {
	switch t.Kind {
	case schema.Boolean, schema.Decimal, schema.Date, schema.Time, schema.Timestamp:
		return &encoding{wire: decode.RawJSON, meaning: untold}
	case schema.Struct, schema.List, schema.Map:
	default:
		return &encoding{wire: t}
	}
	e := &encoding{wire: nullable(t.Kind)}
	if t.Elem != nil {
		e.children = []*encoding{plainEncoding(t.Elem)}
		e.wire.Elem = e.children[0].wire
	}
	for i, f := range t.Fields {
		e.children = append(e.children, plainEncoding(f.Type))
		e.wire.Fields = append(e.wire.Fields, schema.Field{Name: f.Name, Type: e.children[i].wire})
	}
	return e
}

// columns returns the columns that suit the layout, keeping the types that the table has for the same values.
func (l *layout) columns(stored *schema.Schema) *schema.Schema {
	fields := slices.Clone(l.row.natural.Fields)
	if stored == nil {
		return schema.New(fields...)
	}
	for i, f := range fields {
		if at := stored.Row().FieldIndex(f.Name); at >= 0 && l.row.children[i].suits(stored.Fields()[at].Type) {
			fields[i].Type = stored.Fields()[at].Type.OrNull()
		}
	}
	return schema.New(fields...)
}

// suits reports whether a column that a bulk load or HoodieStreamer has made holds the same values in another type.
func (e *encoding) suits(t *schema.Type) bool {
	switch from := e.wire.Kind; {
	case from == schema.List:
		return t.Kind == schema.String || t.Kind == schema.List && e.children[0].suits(t.Elem)
	case e.meaning == scaledBytes:
		return t.Kind == schema.Decimal
	case e.meaning == bits, from == schema.Boolean: // MySQL's BIT(n) and BIT(1)
		return t.Kind == schema.Long
	case e.meaning != itself:
		return t.Kind == e.natural.Kind || t.Kind == from || e.natural.Kind == schema.Time && t.Kind == schema.Timestamp
	case t.Kind == schema.Decimal:
		return from == schema.String || from == schema.Double || from == schema.Long // Long is for BIGINT UNSIGNED
	default:
		return t.Kind == schema.Boolean && from == schema.Int // TINYINT(1)
	}
}

func isInteger(k schema.Kind) bool { return k == schema.Int || k == schema.Long }

func isTemporal(k schema.Kind) bool {
	return k == schema.Date || k == schema.Time || k == schema.Timestamp
}
