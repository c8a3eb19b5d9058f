package writer

import (
	"maps"

	"github.com/hudi-go/hudi/index"
	"github.com/hudi-go/hudi/internal/txn"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/timeline"
)

// Option adjusts a write.
type Option func(*options)

type options struct {
	metadata     map[string]string
	sorted       bool
	sortBy       []string
	schema       *schema.Schema
	index        index.Index
	allowMissing bool
	onlyNew      bool
	placeholder  string
	checkpoint   *txn.Advance
}

// WithMetadata stores entries of the caller's own in the commit. Anyone who can
// read the table can read them.
func WithMetadata(entries map[string]string) Option {
	return func(o *options) {
		if o.metadata == nil {
			o.metadata = map[string]string{}
		}
		maps.Copy(o.metadata, entries)
	}
}

// WithCheckpoint commits a checkpoint with the rows, if it follows the table's.
func WithCheckpoint(c timeline.Checkpoint) Option {
	return func(o *options) { o.checkpoint = txn.AdvanceTo(c) }
}

// UpdateCheckpoint commits with the rows the position that update makes of the table's last checkpoint of that name.
func UpdateCheckpoint(name string, update func(last timeline.Checkpoint) (position string, err error)) Option {
	return func(o *options) { o.checkpoint = &txn.Advance{Name: name, Position: update} }
}

// SortBy orders the new rows of each partition by these fields, or by record key
// if none is given, so that filters on them skip more. It spills to disk if it must.
func SortBy(fields ...string) Option { return func(o *options) { o.sorted, o.sortBy = true, fields } }

// WithSchema evolves the table's schema, in the same commit, as [schema.Schema.Evolve] does.
// Structs and Arrow batches do not need it for the changes that [schema.Schema.Extend] makes.
func WithSchema(s *schema.Schema) Option { return func(o *options) { o.schema = s } }

// OnlyNewKeys makes an upsert leave the stored rows alone.
func OnlyNewKeys() Option { return func(o *options) { o.onlyNew = true } }

// KeepWhere makes an upsert keep the stored value of each field that it gives as the placeholder.
func KeepWhere(placeholder string) Option { return func(o *options) { o.placeholder = placeholder } }

// WithIndex finds keys with the given index instead of the table's own.
func WithIndex(i index.Index) Option { return func(o *options) { o.index = i } }

// AllowMissingFields lets an upsert's input lack whole columns that are nullable
// or have a default. The stored values of those columns are overwritten.
func AllowMissingFields() Option { return func(o *options) { o.allowMissing = true } }
