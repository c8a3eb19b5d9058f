package job

import (
	"context"
	"fmt"

	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/registry"
)

const (
	providerKey = streamerKey + "schemaprovider."
	registryKey = providerKey + "registry."
)

func (j *Job) describeSchemas() {
	s, st := j.settings, &j.Streamer
	sourceFile := []string{providerKey + "source.schema.file", streamerKey + "source.schema.file", "source.avro-schema.path"}
	targetFile := []string{providerKey + "target.schema.file", streamerKey + "target.schema.file"}
	usual := "registry"
	if s.has(sourceFile...) || s.has(targetFile...) {
		usual = "file"
	}
	kind := choice(s, usual, map[string]string{"FilebasedSchemaProvider": "file", "SchemaRegistryProvider": "registry", "RowBasedSchemaProvider": ""}, "--schemaprovider-class", providerKey+"class")
	s.within(kind == "file", func() {
		if from, to := s.text(sourceFile...), s.text(targetFile...); !s.idle {
			st.SourceSchema, st.TargetSchema = j.schemaIn(from), j.schemaIn(to)
		}
	})
	s.within(kind == "registry", func() {
		if from, to := parsed(s, nil, registry.Provider, registryKey+"url"), parsed(s, nil, registry.Provider, registryKey+"targetUrl"); !s.idle {
			st.SourceSchema, st.TargetSchema = from, to
		}
	})
	if kind != "" && st.SourceSchema == nil && st.TargetSchema == nil && s.has("--schemaprovider-class") {
		s.lack("the schema provider needs %s or %surl", sourceFile[0], registryKey)
	}
	// A Debezium subject describes the envelope, which the messages name themselves, and not the rows.
	if class := j.sourceClass(); kind == "registry" && (class == "PostgresDebeziumSource" || class == "MysqlDebeziumSource") {
		st.SourceSchema = nil
	}
}

// schemaIn returns nil if no file is named.
func (j *Job) schemaIn(file string) source.SchemaProvider {
	if file == "" {
		return nil
	}
	return func(ctx context.Context) (*schema.Schema, error) {
		text, err := j.readText(ctx, file)
		if err != nil {
			return nil, err
		}
		s, err := schema.ParseAvro(text)
		if err != nil {
			_, _, name := splitFile(file)
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return meta.Without(s), nil
	}
}
