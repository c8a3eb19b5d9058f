// Package table creates, writes, reads and looks after Apache Hudi tables. Most
// programs need only this package and package storage.
package table

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/txn"
	"github.com/hudi-go/hudi/lock"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/service"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
)

// Table is an open table. It is safe for concurrent use, and is best kept open:
// it remembers the timeline, the files and their footers, and reads only what is new.
type Table struct {
	state      *state.Table
	background background
}

// SchemaOf returns the schema of a struct type, with the roles that its tags
// declare. [schema.Of] lists the tags; Create reports any fault in them.
func SchemaOf[T any]() *schema.Schema { return schema.Of[T]() }

func newTable(loc storage.Location, opts []Option) (*Table, error) {
	if loc.Driver == nil {
		return nil, errs.New(errs.Invalid, "the location is empty: make one with storage.Dir or storage.In")
	}
	var o state.Options
	for _, opt := range opts {
		if opt != nil {
			opt(&o)
		}
	}
	if o.Memory < 0 || o.WriterTimeout < 0 {
		return nil, errs.New(errs.Invalid, "the memory budget and the writer timeout cannot be negative")
	}
	return &Table{state: state.New(loc, o)}, nil
}

// Open opens a table, whichever engine created it. It fails with [ErrNotFound] if there is none.
func Open(ctx context.Context, loc storage.Location, opts ...Option) (*Table, error) {
	t, err := newTable(loc, opts)
	if err != nil {
		return nil, err
	}
	if _, err := t.state.Refresh(ctx); err != nil {
		return nil, err
	}
	return t, nil
}

// Create makes a new, empty table. It fails with [ErrExists] if there is one.
func Create(ctx context.Context, loc storage.Location, config Config, opts ...Option) (*Table, error) {
	t, err := newTable(loc, opts)
	if err != nil {
		return nil, err
	}
	description, err := describe(loc, config)
	if err != nil {
		return nil, err
	}
	// The lock keeps racing creators from leaving one's settings beside another's properties.
	err = txn.Hold(ctx, t.state, func(ctx context.Context, _ lock.Lease) error {
		if _, err := props.Load(ctx, loc, nil); err == nil || errors.Is(err, errs.Unsupported) {
			return errs.New(errs.Exists, "there is a table at %v already", loc)
		} else if !errors.Is(err, errs.NotFound) {
			return err
		}
		layout := description.Layout
		if old, err := timeline.Load(ctx, loc, layout, nil, true); err != nil || len(old.Instants()) > 0 {
			return cmp.Or(err, errs.New(errs.Corrupt, "%v has a timeline but no %s", loc, props.PropertiesKey))
		}
		// Java fails without the timeline's folder, and makes the others when it needs them.
		if err := loc.MakeDir(ctx, layout.HistoryDir); err != nil {
			return err
		}
		if err := description.Save(ctx, loc, nil); err != nil {
			return err
		}
		_, err := t.state.RefreshLocked(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}

func describe(loc storage.Location, config Config) (*props.Table, error) {
	return props.New(config, strings.Trim(path.Base(strings.TrimPrefix(loc.URI, "blob:")), "/."))
}

// OpenOrCreate opens a table, creating it first if there is none. Replicas may
// all call it at once. An existing table keeps its settings, but must have the
// key, partition and ordering fields that config names.
func OpenOrCreate(ctx context.Context, loc storage.Location, config Config, opts ...Option) (*Table, error) {
	t, err := Open(ctx, loc, opts...)
	if errors.Is(err, ErrNotFound) {
		if t, err = Create(ctx, loc, config, opts...); errors.Is(err, ErrExists) {
			t, err = Open(ctx, loc, opts...)
		}
	}
	if err != nil {
		return nil, err
	}
	var tagged schema.Roles
	if config.Schema != nil {
		tagged = config.Schema.Roles()
	}
	stored := t.Config()
	for role, fields := range map[string][3][]string{
		"key": {config.Key, tagged.Key, stored.Key}, "partition": {config.Partition, tagged.Partition, stored.Partition},
		"ordering": {config.Ordering, tagged.Ordering, stored.Ordering},
	} {
		wanted := fields[0]
		if len(wanted) == 0 {
			wanted = fields[1]
		}
		if len(wanted) > 0 && !slices.EqualFunc(wanted, fields[2], strings.EqualFold) {
			return nil, errs.New(errs.SchemaMismatch, "the table at %v has the %s fields %v, not %v", loc, role, fields[2], wanted)
		}
	}
	return t, nil
}

// Config returns the table's settings and schema, as last seen.
func (t *Table) Config() Config {
	s := t.state.Last()
	config := s.Props.Cloned()
	config.Schema = s.Schema
	return config
}

// Configure changes the table's settings, for every writer. It is also how to supply
// what a table of another engine does not record, such as its bucket count.
//
// Changing Type converts the table in place and keeps its history. The schema is
// not changed here, but by [Table.Evolve].
func (t *Table) Configure(ctx context.Context, change func(*Config)) error {
	return t.use(func() error { return service.Configure(ctx, t.state, change) })
}

// Close waits for the background service that is running, if any, and stops it if
// ctx ends first. Later writes fail; snapshots stay readable; the bucket stays open.
func (t *Table) Close(ctx context.Context) error { return t.background.close(ctx) }

var errClosed = errs.New(errs.Invalid, "the table is closed")

func (t *Table) use(do func() error) error {
	if t.background.isClosed() {
		return errClosed
	}
	return do()
}
