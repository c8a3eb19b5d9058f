package catalog

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/table"
)

const (
	baseFileInput = "org.apache.hudi.hadoop.HoodieParquetInputFormat"
	realtimeInput = "org.apache.hudi.hadoop.realtime.HoodieParquetRealtimeInputFormat"
	parquetOutput = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat"
	parquetSerDe  = "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe"

	sparkSchemaKey = "spark.sql.sources.schema"
	// The most characters that every catalog stores.
	longestProperty, longestComment = 4000, 255
)

// define returns a view's definition. It keeps all that Hudi has no say in of the one that the catalog has.
func (s *run) define(v View, old Table) Table {
	t := old
	t.Format = Format{Input: baseFileInput, Output: parquetOutput, SerDe: parquetSerDe, SerDeProperties: merged(old.Format.SerDeProperties, s.SerDeProperties)}
	if s.config.Type == table.MergeOnRead && !v.ReadOptimized {
		t.Format.Input = realtimeInput
	}
	serde := t.Format.SerDeProperties
	serde["serialization.format"], serde["hoodie.query.as.ro.table"] = "1", strconv.FormatBool(v.ReadOptimized)
	if !sameLocation(serde["path"], s.location) {
		serde["path"] = s.location
	}

	t.Columns = nil
	for _, f := range s.fields {
		if indexOf(t.PartitionKeys, f.Name) < 0 {
			t.Columns = append(t.Columns, s.column(f, old.Columns))
		}
	}

	t.Properties = merged(old.Properties, s.Properties)
	// Spark prefers a whole schema, which it writes itself, to one in parts.
	maps.DeleteFunc(t.Properties, func(key, _ string) bool { return strings.HasPrefix(key, sparkSchemaKey) })
	s.describeToSpark(t.Properties)
	return t
}

func (s *run) column(f schema.Field, old []Column) Column {
	c := Column{Name: strings.ToLower(f.Name), Type: hiveType(f.Type, s.Timestamps)}
	if i := indexOf(old, f.Name); i >= 0 {
		if c.Comment = old[i].Comment; old[i].Type == hiveType(f.Type, true) {
			c.Type = old[i].Type
		}
	}
	if doc := []rune(strings.Join(strings.Fields(f.Doc), " ")); s.Comments && len(doc) > 0 { // Glue takes one line
		c.Comment = string(doc[:min(len(doc), longestComment)])
	}
	return c
}

// describeToSpark makes Spark read the table through Hudi's data source, with the fields' own letter case and types.
func (s *run) describeToSpark(properties map[string]string) {
	properties["spark.sql.sources.provider"] = "hudi"
	fields := slices.Clone(s.fields)
	// Spark wants its partition columns last. It can read only those that are fields, and prunes without being told of them.
	if keys := s.layout.keys; len(keys) > 0 && !slices.ContainsFunc(keys, func(k key) bool { return k.field == nil }) {
		properties[sparkSchemaKey+".numPartCols"] = strconv.Itoa(len(keys))
		for i, k := range keys {
			fields = append(slices.DeleteFunc(fields, func(f schema.Field) bool { return f.Name == k.field.Name }), *k.field)
			properties[sparkSchemaKey+".partCol."+strconv.Itoa(i)] = k.field.Name
		}
	}
	text, _ := json.Marshal(sparkType(&schema.Type{Kind: schema.Struct, Fields: fields}, s.Comments)) // maps of text cannot fail
	parts := 0
	for part := range slices.Chunk([]rune(string(text)), longestProperty) {
		properties[sparkSchemaKey+".part."+strconv.Itoa(parts)] = string(part)
		parts++
	}
	properties[sparkSchemaKey+".numParts"] = strconv.Itoa(parts)
}

func indexOf(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

func merged(old, added map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, old)
	maps.Copy(all, added)
	return all
}

// sameDefinition compares what [Catalog.UpdateTable] can change.
func sameDefinition(a, b Table) bool {
	f, g := a.Format, b.Format
	return slices.Equal(a.Columns, b.Columns) && maps.Equal(a.Properties, b.Properties) &&
		f.Input == g.Input && f.Output == g.Output && f.SerDe == g.SerDe && maps.Equal(f.SerDeProperties, g.SerDeProperties)
}
