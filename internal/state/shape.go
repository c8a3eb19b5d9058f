package state

import (
	"sync"

	"github.com/hudi-go/hudi/internal/basefile"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/fieldid"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/internal/merge"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/project"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/timeline"
)

// Shape is a table's settings and schema, and all that follows from them alone.
type Shape struct {
	Props *props.Table
	// Schema is nil for a table that has neither a commit nor a recorded schema.
	Schema *schema.Schema
	Target *project.Target

	// These fail only for the operations that need them: a table with a custom
	// key generator or merger can still be read while it has no logs.
	Keys   func() (*keygen.Generator, error)
	Rule   func() (*merge.Rule, error)
	Format func() (*basefile.Format, error)
	// SchemaText and LogSchemaText are the Avro schema without and with the meta columns.
	SchemaText, LogSchemaText func() string

	recorded, recordedIDs string
}

func newShape(p *props.Table, s *schema.Schema, ids *fieldid.History) (_ *Shape, err error) {
	row := &schema.Type{Kind: schema.Struct}
	if s != nil {
		row = s.Row()
	}
	stored := meta.With(row.Fields)
	shape := &Shape{
		Props: p, Schema: s, Target: &project.Target{Row: stored, IDs: ids},
		Keys: sync.OnceValues(func() (*keygen.Generator, error) {
			if _, known := keygen.ParseKind(string(p.Keys.Generator)); !known {
				return nil, errs.New(errs.Unsupported, "this table makes its keys with %s, which is Java code", p.Keys.Generator)
			}
			return keygen.New(p.KeyConfig(), row)
		}),
		Rule:   sync.OnceValues(func() (*merge.Rule, error) { return merge.New(p.Merging, stored) }),
		Format: sync.OnceValues(func() (*basefile.Format, error) { return basefile.NewFormat(stored, p.Key, p.Files) }),
		SchemaText: sync.OnceValue(func() string {
			if s == nil {
				return ""
			}
			return s.Avro(p.Name)
		}),
		LogSchemaText: sync.OnceValue(func() string { return s.With(stored.Fields...).Avro(p.Name) }),
	}
	if !p.HasMetaFields() && s != nil {
		shape.Target.KeyColumns = shape.ColumnsOf(p.Key)
		shape.Target.Keys, err = keygen.New(p.RecordKeyConfig(), row)
	}
	return shape, err
}

// WithSchema returns the shape that the table has once a commit changes its schema.
func (s *Shape) WithSchema(changed *schema.Schema) (*Shape, error) {
	if changed == s.Schema {
		return s, nil
	}
	if s.Target.IDs != nil {
		return nil, errs.New(errs.Unsupported, "the schema of a table that uses schema-on-read can be changed only by Spark")
	}
	return newShape(s.Props, changed, nil)
}

// ColumnsOf returns the positions, in the stored layout, of the columns that hold the given fields.
func (s *Shape) ColumnsOf(paths []string) (columns []int) {
	for _, path := range paths {
		if positions, _ := s.Target.Row.Find(path); positions != nil {
			columns = append(columns, positions[0])
		}
	}
	return columns
}

// Bucketer returns nil unless the table has a bucket index.
func (s *Shape) Bucketer() *keygen.Bucketer { return s.Props.Bucketer() }

// RecordSchema adds the schema to a commit's extra metadata.
func (s *Shape) RecordSchema(extra map[string]string) {
	extra[timeline.SchemaKey] = s.SchemaText()
	if s.Target.IDs != nil && s.Target.IDs.Latest != "" {
		extra[fieldid.LatestKey] = s.Target.IDs.Latest
	}
}
