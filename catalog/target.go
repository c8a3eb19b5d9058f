package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/table"
)

// Target says where and how a table is registered. Only Catalog must be set.
type Target struct {
	Catalog Catalog
	// Database defaults to "default", and Table to the table's own name. Both are put in lower case.
	Database, Table string
	// RequireDatabase keeps a missing database from being created.
	RequireDatabase bool
	// Views are the names of a merge-on-read table. By default there are three: the plain
	// name and _rt for the snapshot, and _ro for the base files alone.
	Views []View

	// Timestamps gives timestamp fields Hive's type timestamp, rather than Hudi's default of
	// bigint. Spark sees timestamps either way, and a column that has the type keeps it.
	Timestamps bool
	// Comments copies the fields' docs to the columns.
	Comments bool
	// OmitMeta leaves out Hudi's meta columns.
	OmitMeta bool
	// Properties and SerDeProperties are added to those that Hudi needs.
	Properties, SerDeProperties map[string]string

	// PartitionKeys default to the table's partition fields. With other names, such as year, month
	// and day for a field formatted as yyyy/MM/dd, each takes one folder of a partition's path.
	PartitionKeys []string
	// PartitionValues, if not nil, replaces the reading of a partition's path as one value for each key.
	PartitionValues func(path string) ([]string, error)

	// Full compares every partition even if the catalog says that it is up to date, and so mends changes made by hand.
	Full bool
}

// View is one name of a merge-on-read table.
type View struct {
	// Suffix is added to the table's name.
	Suffix string
	// ReadOptimized shows the table as last compacted, rather than its snapshot.
	ReadOptimized bool
}

func (t Target) views(c table.Config) []View {
	switch {
	case c.Type != table.MergeOnRead:
		return []View{{}}
	case len(t.Views) == 0:
		return []View{{}, {Suffix: "_ro", ReadOptimized: true}, {Suffix: "_rt"}}
	}
	return t.Views
}

func (t Target) name(c table.Config, v View) (database, name string) {
	return strings.ToLower(cmp.Or(t.Database, "default")), strings.ToLower(cmp.Or(t.Table, c.Name) + v.Suffix)
}

func (t Target) check() error {
	if t.Catalog == nil {
		return errs.New(errs.Invalid, "a sync needs a catalog")
	}
	for i, v := range t.Views {
		if slices.ContainsFunc(t.Views[:i], func(earlier View) bool { return strings.EqualFold(earlier.Suffix, v.Suffix) }) {
			return errs.New(errs.Invalid, "two views have the suffix %q", v.Suffix)
		}
	}
	return nil
}
