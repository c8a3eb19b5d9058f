// Package catalogtest has a catalog in memory, a fake of Glue, and the checks that every adapter must pass.
package catalogtest

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/internal/errs"
)

// Memory is a catalog whose zero value is empty.
type Memory struct {
	// Around, if not nil, runs each call, which it is given with the name of the method.
	Around func(method string, run func() error) error

	mu        sync.Mutex
	databases []string
	tables    map[string]*entry
}

type entry struct {
	catalog.Table
	partitions []catalog.Partition
}

func (m *Memory) do(method string, run func() error) error {
	locked := func() error {
		m.mu.Lock()
		defer m.mu.Unlock()
		return run()
	}
	if m.Around != nil {
		return m.Around(method, locked)
	}
	return locked()
}

func (m *Memory) on(method string, t catalog.Table, use func(*entry)) error {
	return m.do(method, func() error {
		if m.tables[t.String()] == nil {
			return errs.New(errs.NotFound, "there is no table %v", t)
		}
		use(m.tables[t.String()])
		return nil
	})
}

func cloned(t catalog.Table) catalog.Table {
	t.Columns, t.PartitionKeys = slices.Clone(t.Columns), slices.Clone(t.PartitionKeys)
	t.Properties, t.Format.SerDeProperties = maps.Clone(t.Properties), maps.Clone(t.Format.SerDeProperties)
	return t
}

func hasValuesOf(p catalog.Partition) func(catalog.Partition) bool {
	return func(other catalog.Partition) bool { return slices.Equal(p.Values, other.Values) }
}

func (m *Memory) EnsureDatabase(_ context.Context, name string) error {
	return m.do("EnsureDatabase", func() error {
		m.databases = append(m.databases, name)
		return nil
	})
}

func (m *Memory) Table(_ context.Context, database, name string) (t catalog.Table, err error) {
	err = m.on("Table", catalog.Table{Database: database, Name: name}, func(e *entry) { t = cloned(e.Table) })
	return t, err
}

func (m *Memory) CreateTable(_ context.Context, t catalog.Table) error {
	return m.do("CreateTable", func() error {
		switch {
		case !slices.Contains(m.databases, t.Database):
			return errs.New(errs.NotFound, "there is no database %s", t.Database)
		case m.tables[t.String()] != nil:
			return errs.New(errs.Exists, "%v exists", t)
		case m.tables == nil:
			m.tables = map[string]*entry{}
		}
		m.tables[t.String()] = &entry{Table: cloned(t)}
		return nil
	})
}

func (m *Memory) UpdateTable(_ context.Context, t catalog.Table) error {
	t = cloned(t)
	return m.on("UpdateTable", t, func(e *entry) { e.Columns, e.Format, e.Properties = t.Columns, t.Format, t.Properties })
}

func (m *Memory) Partitions(_ context.Context, t catalog.Table) (partitions []catalog.Partition, err error) {
	err = m.on("Partitions", t, func(e *entry) { partitions = slices.Clone(e.partitions) })
	return partitions, err
}

func (m *Memory) AddPartitions(_ context.Context, t catalog.Table, partitions []catalog.Partition) error {
	return m.on("AddPartitions", t, func(e *entry) {
		for _, p := range partitions {
			if p.InputFormat = t.Format.Input; !slices.ContainsFunc(e.partitions, hasValuesOf(p)) {
				e.partitions = append(e.partitions, p)
			}
		}
	})
}

func (m *Memory) DropPartitions(_ context.Context, t catalog.Table, partitions []catalog.Partition) error {
	return m.on("DropPartitions", t, func(e *entry) {
		for _, p := range partitions {
			e.partitions = slices.DeleteFunc(e.partitions, hasValuesOf(p))
		}
	})
}
