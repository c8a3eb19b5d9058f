// Package meta names the columns that Hudi adds to every row.
package meta

import (
	"slices"

	"github.com/hudi-go/hudi/schema"
)

// The positions of the meta columns, which come first in every data file.
const (
	CommitTime = iota
	SeqNo
	RecordKey
	PartitionPath
	FileName
	Count
)

// Operation is the sixth meta column that Flink's changelog mode adds.
const Operation = "_hoodie_operation"

// IsDeleted is the ordinary boolean column that turns an upserted row into a delete.
const IsDeleted = "_hoodie_is_deleted"

// ChangeOperation is the column that has Debezium's op, of which "d" is a delete under its merge rules.
const ChangeOperation = "_change_operation_type"

// Text is the type of every meta column.
var Text = &schema.Type{Kind: schema.String, Nullable: true}

// Fields are the meta columns.
var Fields = [Count]schema.Field{
	{Name: "_hoodie_commit_time", Type: Text},
	{Name: "_hoodie_commit_seqno", Type: Text},
	{Name: "_hoodie_record_key", Type: Text},
	{Name: "_hoodie_partition_path", Type: Text},
	{Name: "_hoodie_file_name", Type: Text},
}

// Is reports whether name is that of a meta column.
func Is(name string) bool {
	return name == Operation || slices.ContainsFunc(Fields[:], func(f schema.Field) bool { return f.Name == name })
}

// With returns the type of a stored row: the meta columns, then the given fields.
func With(fields []schema.Field) *schema.Type {
	return &schema.Type{Kind: schema.Struct, Fields: slices.Concat(Fields[:], fields)}
}

// Without returns s without its meta columns, if it has any.
func Without(s *schema.Schema) *schema.Schema {
	fields := slices.DeleteFunc(slices.Clone(s.Fields()), func(f schema.Field) bool { return Is(f.Name) })
	if len(fields) == len(s.Fields()) {
		return s
	}
	return s.With(fields...)
}

// WithDeleteFlag returns s with a nullable [IsDeleted], unless it has that field or is nil.
func WithDeleteFlag(s *schema.Schema) *schema.Schema {
	if s == nil || s.Row().FieldIndex(IsDeleted) >= 0 {
		return s
	}
	return s.With(append(slices.Clip(s.Fields()), schema.Field{Name: IsDeleted, Type: &schema.Type{Kind: schema.Boolean, Nullable: true}})...)
}

// WithoutDeleteFlag returns s without [IsDeleted], in whatever letter case it has that.
func WithoutDeleteFlag(s *schema.Schema) *schema.Schema {
	flag := s.Row().FieldIndex(IsDeleted)
	if flag < 0 {
		return s
	}
	return s.With(slices.Delete(slices.Clone(s.Fields()), flag, flag+1)...)
}
