package metarecord

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hudi-go/hudi/internal/errs"
)

// Schema is one release's form of the records. Those that encode alike are the same pointer.
type Schema struct {
	// Text is the Avro schema.
	Text string

	top, stats, place []string // the fields of each record
	wrappers          []Wrapper
}

// The fields that hold each kind of record.
const (
	filesField = "filesystemMetadata"
	statsField = "ColumnStatsMetadata"
	placeField = "recordIndexMetadata"
)

// SchemaFor returns the schema of the release that introduced a table version. That release's
// queries of the metadata table fail on any other.
func SchemaFor(version int) *Schema { return ownSchemas()[min(max(version-7, 0), 2)] }

var ownSchemas = sync.OnceValue(func() (all [3]*Schema) {
	for i, version := range []int{6, 8, 9} {
		all[i], _ = parseSchema(schemaText(version))
	}
	return all
})

func schemaText(version int) string {
	const text = `{"type":"string","avro.java.string":"String"}`
	field := func(name, of string) string { return `{"name":"` + name + `","type":` + of + `}` }
	withDefault := func(name, of, value string) string { return field(name, of+`,"default":`+value) }
	optional := func(name, of string) string { return withDefault(name, `["null",`+of+`]`, "null") }
	since := func(first int, part string) string {
		if version < first {
			return ""
		}
		return part
	}
	join := func(parts ...string) string {
		return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ",")
	}
	record := func(name string, fields ...string) string {
		return `{"type":"record","name":"` + name + `","namespace":"org.apache.hudi.avro.model","fields":[` + join(fields...) + `]}`
	}
	var definitions, names []string
	for i, of := range []string{
		`"boolean"`, `"int"`, `"long"`, `"float"`, `"double"`, `"bytes"`, text, `"int"`,
		`{"type":"bytes","logicalType":"decimal","precision":30,"scale":15}`, `{"type":"long","logicalType":"time-micros"}`, `"long"`, since(8, `"int"`),
	} {
		if name := wrapperNames[i+1]; of != "" {
			definitions, names = append(definitions, record(name, field("value", of))), append(names, `"`+name+`"`)
		}
	}
	array := record("ArrayWrapper", optional("wrappedValues", `{"type":"array","items":["null",`+join(names...)+`]}`))
	deleted := field("isDeleted", `"boolean"`)
	return record("HoodieMetadataRecord", field("key", text), field("type", `"int"`),
		field(filesField, `["null",{"type":"map","values":`+record("HoodieMetadataFileInfo", field("size", `"long"`), deleted)+`,"avro.java.string":"String"}]`),
		optional("BloomFilterMetadata", record("HoodieMetadataBloomFilter", field("type", text), field("timestamp", text), field("bloomFilter", `"bytes"`), deleted)),
		optional(statsField, record("HoodieMetadataColumnStats", optional("fileName", text), optional("columnName", text),
			optional("minValue", join(join(definitions...), since(9, array))), optional("maxValue", join(join(names...), since(9, `"ArrayWrapper"`))),
			optional("valueCount", `"long"`), optional("nullCount", `"long"`), optional("totalSize", `"long"`), optional("totalUncompressedSize", `"long"`),
			deleted, since(8, withDefault("isTightBound", `"boolean"`, "false")),
			since(9, optional("valueType", record("HoodieValueTypeInfo", field("typeOrdinal", `"int"`), optional("additionalInfo", text)))))),
		optional(placeField, record("HoodieRecordIndexInfo", optional("partitionName", text), optional("fileIdHighBits", `"long"`),
			optional("fileIdLowBits", `"long"`), optional("fileIndex", `"int"`), optional("fileId", text), optional("instantTime", `"long"`),
			withDefault("fileIdEncoding", `"int"`, "0"), since(8, optional("position", `"long"`)))),
		since(8, optional("SecondaryIndexMetadata", record("HoodieSecondaryIndexInfo", deleted))))
}

// avroType is the part of a type's definition that tells the releases apart. A name alone leaves it empty.
type avroType struct {
	Name   string
	Fields []struct {
		Name string
		Type json.RawMessage
	}
}

// branches returns the members of a union after its null.
func branches(text json.RawMessage) (types []avroType) {
	var members []json.RawMessage
	_ = json.Unmarshal(text, &members) // there are none unless it is a union
	for _, member := range members[min(1, len(members)):] {
		var t avroType
		_ = json.Unmarshal(member, &t)
		types = append(types, t)
	}
	return types
}

func parseSchema(text string) (*Schema, error) {
	var top avroType
	if err := json.Unmarshal([]byte(text), &top); err != nil {
		return nil, fmt.Errorf("its schema: %w", err)
	}
	s := &Schema{Text: text, wrappers: []Wrapper{Null}}
	for _, f := range top.Fields {
		s.top = append(s.top, f.Name)
		for _, member := range branches(f.Type) {
			for _, inner := range member.Fields {
				switch f.Name {
				case placeField:
					s.place = append(s.place, inner.Name)
				case statsField:
					s.stats = append(s.stats, inner.Name)
				}
				for _, wrapper := range branches(inner.Type) {
					if f.Name == statsField && inner.Name == "minValue" {
						s.wrappers = append(s.wrappers, Wrapper(slices.Index(wrapperNames[:], wrapper.Name)))
					}
				}
			}
		}
	}
	if !slices.Contains(s.top, filesField) {
		return nil, errs.New(errs.Corrupt, "its schema is not that of a metadata table")
	}
	return s, nil
}

var parsed = struct {
	sync.Mutex
	byText map[string]*Schema
}{byText: map[string]*Schema{}}

// ParseSchema reads the schema that a file or a block was written with.
func ParseSchema(text string) (*Schema, error) {
	const most = 16
	parsed.Lock()
	defer parsed.Unlock()
	if s := parsed.byText[text]; s != nil {
		return s, nil
	}
	s, err := parseSchema(text)
	if err != nil {
		return nil, err
	}
	for _, own := range ownSchemas() {
		if slices.Equal(s.top, own.top) && slices.Equal(s.stats, own.stats) && slices.Equal(s.place, own.place) && slices.Equal(s.wrappers, own.wrappers) {
			s = own
		}
	}
	if len(parsed.byText) == most {
		clear(parsed.byText)
	}
	parsed.byText[text] = s
	return s, nil
}
