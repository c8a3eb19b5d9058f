package streamer

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

type write func(*table.Table, context.Context, table.Rows, ...table.WriteOption) (*table.Commit, error)

var writes = map[timeline.Operation]write{
	timeline.OpUpsert: (*table.Table).Upsert, timeline.OpInsert: (*table.Table).Insert, timeline.OpBulkInsert: (*table.Table).BulkInsert,
	timeline.OpDelete: (*table.Table).Delete, timeline.OpDeletePartition: (*table.Table).DeletePartitionsOf,
	timeline.OpInsertOverwrite: (*table.Table).OverwritePartitions, timeline.OpInsertOverwriteTable: (*table.Table).OverwriteTable,
}

// open opens the table if it exists. A new one waits for the first round's schema.
func (r *run) open(ctx context.Context) (err error) {
	if r.table, err = table.Open(ctx, r.Target, r.targetOptions()...); errors.Is(err, table.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	r.tellOpened()
	return r.reconfigure(ctx, source.Traits{})
}

func (r *run) configure(c *table.Config, traits source.Traits) error {
	if r.Configure != nil {
		if err := r.Configure(c); err != nil {
			return err
		}
	}
	partitioned := len(c.Partition) > 0 || c.Schema != nil && len(c.Schema.Roles().Partition) > 0
	if traits.GlobalKeys && partitioned && c.Index.Type != table.BucketIndex && c.Index.Buckets == 0 {
		c.Index.Global = true
	}
	return nil
}

func (r *run) reconfigure(ctx context.Context, traits source.Traits) error {
	stored, wanted := r.table.Config(), r.table.Config()
	if err := r.configure(&wanted, traits); err != nil || reflect.DeepEqual(stored, wanted) {
		return err
	}
	r.Logger.InfoContext(ctx, "changing the table's settings", "settings", changedSettings(stored, wanted))
	return r.table.Configure(ctx, func(c *table.Config) { wanted.Schema, *c = c.Schema, wanted })
}

func changedSettings(from, to table.Config) (names []string) {
	for field, value := range reflect.ValueOf(from).Fields() {
		if !reflect.DeepEqual(value.Interface(), reflect.ValueOf(to).FieldByIndex(field.Index).Interface()) {
			names = append(names, field.Name)
		}
	}
	return names
}

// prepareTarget creates the table if need be, and refuses rows that could not be written to it.
func (r *run) prepareTarget(ctx context.Context, p *pipeline) (err error) {
	if r.table == nil {
		c := table.Config{Schema: p.stored}
		if err := r.configure(&c, p.Traits); err != nil {
			return err
		}
		c.Merge = cmp.Or(c.Merge, p.Merge)
		if r.table, err = table.OpenOrCreate(ctx, r.Target, c, r.targetOptions()...); err != nil {
			return err
		}
		r.tellOpened()
	} else if p.GlobalKeys {
		if err := r.reconfigure(ctx, p.Traits); err != nil {
			return err
		}
	}
	c, op := r.table.Config(), r.operation()
	if p.Changelog && op != timeline.OpUpsert {
		return errs.New(errs.Invalid, "the source's rows are changes, which need a table with a key and the operation UPSERT, not %s", op)
	}
	needed := map[timeline.Operation][]string{timeline.OpDelete: c.Key, timeline.OpDeletePartition: c.Partition}[op]
	if !r.onlyRemoves() {
		needed = slices.Concat(c.Key, c.Partition, c.Ordering)
	}
	p.byOperation = c.Merge == config.PostgresDebezium || c.Merge == config.MySQLDebezium
	if p.byOperation && op == timeline.OpUpsert && p.stored.Row().FieldIndex(meta.ChangeOperation) < 0 {
		return errs.New(errs.SchemaMismatch, "the rows lack %s, so deletes would become rows: keep it in the transformers and the target schema", meta.ChangeOperation)
	}
	for _, name := range needed {
		if _, t := p.stored.Row().Find(name); t == nil {
			return errs.New(errs.SchemaMismatch, "the table's key, partition or ordering field %q is not among the rows' fields: %v", name, p.stored)
		}
	}
	return nil
}

func (r *run) operation() timeline.Operation {
	switch {
	case r.Operation != "":
		return r.Operation
	case len(r.table.Config().Key) == 0:
		return timeline.OpInsert
	}
	return timeline.OpUpsert
}

func (r *run) onlyRemoves() bool {
	return r.Operation == timeline.OpDelete || r.Operation == timeline.OpDeletePartition
}

// addable returns a schema with the fields that the table lacks made nullable, as its stored rows need them to be.
func addable(s, current *schema.Schema) *schema.Schema {
	fields := slices.Clone(s.Fields())
	for i, f := range fields {
		if current != nil && current.Row().FieldIndex(f.Name) < 0 {
			fields[i].Type = f.Type.OrNull()
		}
	}
	return s.With(fields...)
}
