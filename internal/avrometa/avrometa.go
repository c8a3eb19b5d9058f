// Package avrometa stores Go structs as the Avro records of Hudi's timeline.
// The structs are the only definition: their Avro schemas are derived from them.
//
// A field's name is in its json tag. It is a union of null and its type, with
// null as the default, unless its avro tag says otherwise:
//
//	required   the bare type
//	nodefault  the union, with no default
//	nullzero   the Go zero value is written as null
//	nullitems  the elements of the innermost array are nullable too
//	default=X  the JSON default; the union then has null last
//
// The record's name is the struct's with "Hoodie" before it, or is in the avro
// tag of a blank field.
package avrometa

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"
	"github.com/linkedin/goavro/v2"

	"github.com/hudi-go/hudi/internal/avro"
	"github.com/hudi-go/hudi/internal/column"
)

const namespace = "org.apache.hudi.avro.model"

type field struct {
	index    int
	name     string
	options  []string
	fallback string // the default, if the tag gives one
}

func (f field) is(option string) bool { return slices.Contains(f.options, option) }

type recordType struct {
	name   string
	fields []field
}

var recordTypes, schemas sync.Map // by reflect.Type

func recordOf(t reflect.Type) *recordType {
	if known, ok := recordTypes.Load(t); ok {
		return known.(*recordType)
	}
	r := &recordType{name: "Hoodie" + t.Name()}
	for i := range t.NumField() {
		tag := t.Field(i).Tag
		if t.Field(i).Name == "_" {
			r.name = tag.Get("avro")
		} else if tag.Get("avro") != "-" {
			f := field{index: i, options: strings.Split(tag.Get("avro"), ",")}
			f.name, _, _ = strings.Cut(tag.Get("json"), ",")
			_, f.fallback, _ = strings.Cut(tag.Get("avro"), "default=")
			r.fields = append(r.fields, f)
		}
	}
	recordTypes.Store(t, r)
	return r
}

var primitives = map[reflect.Kind]string{
	reflect.Bool: "boolean", reflect.Int32: "int", reflect.Int64: "long", reflect.Float64: "double",
	reflect.String: "string", reflect.Slice: "array", reflect.Map: "map",
}

// branchName is how goavro names a type inside a union.
func branchName(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() == reflect.Struct {
		return namespace + "." + recordOf(t).name
	}
	return primitives[t.Kind()]
}

// Schema returns the Avro schema of a struct type.
func Schema(t reflect.Type) string {
	text, known := schemas.Load(t)
	if !known {
		text, _ = schemas.LoadOrStore(t, schemaOf(t, false, map[reflect.Type]bool{}))
	}
	return text.(string)
}

func schemaOf(t reflect.Type, nullItems bool, defined map[reflect.Type]bool) string {
	const javaString = `"avro.java.string":"String"` // or Java's classes would hold Utf8 values
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem(), nullItems, defined)
	case reflect.String:
		return `{"type":"string",` + javaString + `}`
	case reflect.Map:
		return `{"type":"map","values":` + schemaOf(t.Elem(), nullItems, defined) + `,` + javaString + `}`
	case reflect.Slice:
		items := schemaOf(t.Elem(), false, defined)
		if nullItems {
			items = `["null",` + items + `]`
		}
		return `{"type":"array","items":` + items + `}`
	}
	if t.Kind() != reflect.Struct || defined[t] {
		return `"` + branchName(t) + `"`
	}
	defined[t] = true
	var fields []string
	for _, f := range recordOf(t).fields {
		text := schemaOf(t.Field(f.index).Type, f.is("nullitems"), defined)
		switch {
		case f.is("required"):
		case f.fallback != "":
			text = `[` + text + `,"null"]`
		case f.is("nodefault"):
			text = `["null",` + text + `]`
		default:
			text = `["null",` + text + `],"default":null`
		}
		if f.fallback != "" {
			text += `,"default":` + f.fallback
		}
		fields = append(fields, `{"name":"`+f.name+`","type":`+text+`}`)
	}
	return fmt.Sprintf(`{"type":"record","name":"%s","namespace":"%s","fields":[%s]}`, recordOf(t).name, namespace, strings.Join(fields, ","))
}

// codecs holds those of our own schemas, and of the few that Hudi's releases write.
var codecs = struct {
	sync.Mutex
	bySchema map[string]*goavro.Codec
}{bySchema: map[string]*goavro.Codec{}}

func codecOf(schemaText string) (codec *goavro.Codec, err error) {
	const most = 64
	codecs.Lock()
	defer codecs.Unlock()
	if codec = codecs.bySchema[schemaText]; codec == nil {
		if codec, err = goavro.NewCodec(schemaText); err == nil && len(codecs.bySchema) < most {
			codecs.bySchema[schemaText] = codec
		}
	}
	return codec, err
}

// checksumKey is our entry in a container's header. Hudi's own files have no
// checksum, though one wrong letter in a field's name loses the field.
const checksumKey = "hudi-go.crc32"

func checksumOf(schemaText string, datum []byte) string {
	return fmt.Sprintf("%08x", crc32.Update(crc32.ChecksumIEEE(column.View(schemaText)), crc32.IEEETable, datum))
}

// Marshal returns an object container file that holds the one record.
func Marshal[T any](record *T) ([]byte, error) {
	datum, err := Datum(record)
	if err != nil {
		return nil, err
	}
	// The framing is done here, because goavro writes the header before it has encoded the record.
	schemaText, marker := Schema(reflect.TypeFor[T]()), uuid.New()
	header := []string{"avro.schema", schemaText, "avro.codec", "null", checksumKey, checksumOf(schemaText, datum)}
	file := binary.AppendVarint([]byte(avro.Magic), int64(len(header)/2))
	for _, text := range header {
		file = append(binary.AppendVarint(file, int64(len(text))), text...)
	}
	file = append(append(file, 0), marker[:]...)
	file = binary.AppendVarint(binary.AppendVarint(file, 1), int64(len(datum)))
	return slices.Concat(file, datum, marker[:]), nil
}

// Datum returns the record alone, in Avro's binary form.
func Datum[T any](record *T) ([]byte, error) {
	codec, err := codecOf(Schema(reflect.TypeFor[T]()))
	if err != nil {
		return nil, err
	}
	return codec.BinaryFromNative(nil, toNative(reflect.ValueOf(record), false))
}

func toNative(v reflect.Value, nullItems bool) any {
	switch v.Kind() {
	case reflect.Pointer:
		return toNative(v.Elem(), nullItems)
	case reflect.String:
		return v.String()
	case reflect.Map:
		entries := make(map[string]any, v.Len())
		for key, value := range v.Seq2() {
			entries[key.String()] = toNative(value, nullItems)
		}
		return entries
	case reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			if items[i] = toNative(v.Index(i), false); nullItems {
				items[i] = goavro.Union(branchName(v.Type().Elem()), items[i])
			}
		}
		return items
	case reflect.Struct:
		fields := recordOf(v.Type()).fields
		members := make(map[string]any, len(fields))
		for _, f := range fields {
			members[f.name] = memberToNative(v.Field(f.index), f)
		}
		return members
	}
	return v.Interface()
}

func memberToNative(v reflect.Value, f field) any {
	kind := v.Kind()
	switch {
	case f.is("required"):
		return toNative(v, f.is("nullitems"))
	case v.IsZero() && (f.is("nullzero") || kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice):
		return nil
	}
	return goavro.Union(branchName(v.Type()), toNative(v, f.is("nullitems")))
}

// Unmarshal reads the first record of an object container file, or a JSON
// object, as version 6 stores commits. Fields are matched by name.
func Unmarshal[T any](data []byte, record *T) (err error) {
	if !bytes.HasPrefix(data, []byte(avro.Magic)) {
		return json.Unmarshal(data, record)
	}
	defer func() {
		if cause := recover(); cause != nil { // from goavro, or from a field of an unexpected type
			err = fmt.Errorf("%v", cause)
		}
	}()
	schemaText, datum, err := firstRecord(data)
	if err != nil {
		return err
	}
	codec, err := codecOf(schemaText)
	if err != nil {
		return err
	}
	native, _, err := codec.NativeFromBinary(datum)
	if err == nil {
		fromNative(reflect.ValueOf(record).Elem(), native, false)
	}
	return err
}

// firstRecord steps over the record before goavro sees it, because goavro allocates whatever size an array claims.
func firstRecord(data []byte) (schemaText string, datum []byte, _ error) {
	container, err := avro.OpenContainer("the container", bufio.NewReader(bytes.NewReader(data)))
	if err != nil {
		return "", nil, err
	}
	block, ok, err := container.Next()
	if !ok || block.Records == 0 {
		return "", nil, cmp.Or(err, errors.New("it holds no record"))
	}
	if datum, err = container.Inflate(block.Data); err != nil {
		return "", nil, err
	}
	schemaText = container.Metadata["avro.schema"]
	if sum, ok := container.Metadata[checksumKey]; ok && sum != checksumOf(schemaText, datum) {
		return "", nil, errors.New("it does not match its checksum")
	}
	rest, err := container.Codec.Check(datum)
	if err == nil && block.Records == 1 && len(rest) > 0 {
		err = errors.New("it goes on after its record")
	}
	return schemaText, datum, err
}

func fromNative(v reflect.Value, native any, mayBeUnion bool) {
	if union, ok := native.(map[string]any); ok && mayBeUnion && len(union) == 1 {
		if value, ok := union[branchName(v.Type())]; ok {
			native = value
		}
	}
	switch kind := v.Kind(); {
	case native == nil:
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fromNative(v.Elem(), native, false)
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for key, value := range native.(map[string]any) {
			entry := reflect.New(v.Type().Elem()).Elem()
			fromNative(entry, value, true)
			v.SetMapIndex(reflect.ValueOf(key), entry)
		}
	case kind == reflect.Slice:
		items := native.([]any)
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			fromNative(v.Index(i), item, true)
		}
	case kind == reflect.Struct:
		for _, f := range recordOf(v.Type()).fields {
			fromNative(v.Field(f.index), native.(map[string]any)[f.name], !f.is("required"))
		}
	case kind == reflect.String:
		v.SetString(native.(string))
	default:
		v.Set(reflect.ValueOf(native).Convert(v.Type()))
	}
}
