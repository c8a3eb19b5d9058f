package props

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/parquet"
	"github.com/hudi-go/hudi/schema"
)

func invalid(format string, args ...any) error { return errs.New(errs.Invalid, format, args...) }

// Changed returns the table with other settings. On a table that another engine
// created, those that it did not record can be supplied. The row type may be nil.
func (t *Table) Changed(c config.Config, row *schema.Type) (*Table, error) {
	c.Schema, c.Index.Type = nil, cmp.Or(c.Index.Type, config.BloomIndex)
	settings := t.Settings
	settings.Format, settings.Config = settingsFormat, c
	p := maps.Clone(t.Properties)
	if p[keyType] = string(c.Type); settings.Created {
		p.recordChangeable(&c)
	}
	// A version 6 table records its merge rule only once it has logs to merge.
	if t.Version == 6 && c.Type != t.Type && p[keyPayload] == "" {
		if c.Merge == "" {
			return nil, invalid("the table does not record how it merges rows: set Config.Merge first")
		}
		p[keyPayload] = payloadPackage + rules[c.Merge].payload
	}
	changed, err := describe(p, settings)
	if err != nil {
		return nil, err
	}
	// What Hudi's properties record shows through any setting that disagrees.
	if err := checkFixed(&changed.Config, &c); err != nil {
		return nil, err
	}
	if err := checkFixed(&t.Config, &c); err != nil && settings.Created {
		return nil, err
	}
	return changed, changed.validate(row)
}

// Cloned returns the settings as a copy that shares no memory with the table.
func (t *Table) Cloned() config.Config {
	c := t.Config
	for _, list := range []*[]string{&c.Key, &c.Partition, &c.Ordering, &c.Keys.TimeFields, &c.Keys.Time.InputFormats, &c.Index.BucketFields, &c.Clustering.SortBy} {
		*list = slices.Clone(*list)
	}
	return c
}

// checkFixed names the first fixed setting in which a table differs from what is wanted.
func checkFixed(has, wanted *config.Config) error {
	names := []string{"Name", "Version", "Key", "Partition", "Ordering", "Keys", "Merge", "bucket layout", "CDC", "TimelineZone"}
	values := func(c *config.Config) []any {
		buckets := "none"
		if c.Index.Type == config.BucketIndex {
			buckets = fmt.Sprintf("%d by %q", c.Index.Buckets, c.Index.BucketFields)
		}
		list := func(fields []string) string { return fmt.Sprintf("%q", fields) }
		return []any{c.Name, c.Version, list(c.Key), list(c.Partition), list(c.Ordering), c.Keys, c.Merge, buckets, c.CDC, c.TimelineZone}
	}
	from, to := values(has), values(wanted)
	for i, name := range names {
		if !reflect.DeepEqual(from[i], to[i]) {
			return invalid("a table's %s cannot be changed from %s to %s", name, cmp.Or(fmt.Sprintf("%+v", from[i]), "none"), cmp.Or(fmt.Sprintf("%+v", to[i]), "none"))
		}
	}
	return nil
}

// Zone returns the zone of the timeline's instants.
func (t *Table) Zone() (*time.Location, error) {
	zone, err := time.LoadLocation(cmp.Or(t.TimelineZone, "Local"))
	if err != nil {
		return nil, invalid("TimelineZone: %w", err)
	}
	return zone, nil
}

func (t *Table) validate(row *schema.Type) error {
	if _, err := t.Zone(); err != nil {
		return err
	}
	if _, err := parquet.NewLayout(meta.With(nil), parquet.Options{Codec: parquet.Codec(t.Files.Codec)}); err != nil {
		return err
	}
	if err := cmp.Or(t.validateIndex(), t.validateServices()); err != nil || row == nil {
		return err
	}
	if i := slices.IndexFunc(row.Fields, func(f schema.Field) bool { return meta.Is(f.Name) }); i >= 0 {
		return invalid("the schema cannot have the field %s, which Hudi adds itself", row.Fields[i].Name)
	}
	for _, path := range slices.Concat(t.Ordering, t.Clustering.SortBy) {
		if _, field := row.Find(path); field == nil || field.Nested() {
			return invalid("the schema has no scalar field %q to order by", path)
		}
	}
	if field := t.Merging.DeleteField; field != "" && row.FieldIndex(field) < 0 {
		return invalid("the merge rule %s needs the field %q", t.Merge, field)
	}
	if _, known := keygen.ParseKind(string(t.Keys.Generator)); !known && !t.Settings.Created {
		return nil // it can be configured, though not written
	}
	_, err := keygen.New(t.KeyConfig(), row)
	return err
}

func (t *Table) validateIndex() error {
	index := t.Index
	isBucket := index.Type == config.BucketIndex
	switch {
	case !slices.Contains([]config.IndexType{config.SimpleIndex, config.BloomIndex, config.BucketIndex, config.RecordIndex}, index.Type):
		return invalid("the index type %q is not one of simple, bloom, bucket and record", index.Type)
	case t.Merge != "" && rules[t.Merge].payload == "":
		return invalid("the merge rule %q is unknown", t.Merge)
	case !isBucket && (index.Buckets != 0 || len(index.BucketFields) > 0):
		return invalid("buckets apply only to the bucket index")
	case isBucket && (index.Buckets < 1 || index.Buckets > 99_999):
		return invalid("the bucket index needs from 1 to 99999 buckets, not %d", index.Buckets)
	case t.NonBlocking && (!isBucket || t.Type != config.MergeOnRead || t.Version < 8):
		return invalid("non-blocking concurrency needs merge-on-read, the bucket index and table version 8 or later")
	case isBucket && (index.Global || len(t.Key) == 0):
		return invalid("the bucket index needs a key, and cannot be global")
	case slices.ContainsFunc(index.BucketFields, func(name string) bool { return !slices.Contains(t.Key, name) }):
		return invalid("the bucket fields %v are not all key fields", index.BucketFields)
	case !slices.Contains([]config.SingleFieldKey{"", config.ValueOnly, config.FieldPrefixed}, t.Keys.SingleField):
		return invalid("Keys.SingleField must be %s or %s", config.ValueOnly, config.FieldPrefixed)
	case slices.ContainsFunc(t.Keys.TimeFields, func(name string) bool { return !slices.Contains(t.Partition, name) }):
		return invalid("the time fields %v are not all partition fields", t.Keys.TimeFields)
	}
	return nil
}

func (t *Table) validateServices() error {
	for _, mode := range []config.Mode{t.Compaction.Mode, t.Clustering.Mode, t.Retention.Mode} {
		if mode != "" && mode != config.Inline && mode != config.Background && mode != config.Manual {
			return invalid("the service mode %q is not one of inline, background and manual", mode)
		}
	}
	files, compaction, clustering := t.Files, t.Compaction, t.Clustering
	switch {
	case min(files.MaxSize, clustering.TargetSize, clustering.SmallSize) < 0, compaction.Elapsed < 0,
		min(files.RowGroupRows, files.PageRows, compaction.Commits, compaction.Tasks, clustering.MinFiles, t.Metadata.CompactEvery) < 0:
		return invalid("sizes, counts and durations cannot be negative")
	case compaction.Both && (compaction.Commits == 0 || compaction.Elapsed == 0):
		return invalid("Compaction.Both needs Commits and Elapsed")
	case clustering.MinFiles == 1:
		return invalid("Clustering.MinFiles must be at least 2")
	}
	return CheckRetention(t.Retention)
}

// CheckRetention refuses a retention that makes no sense.
func CheckRetention(r config.Retention) error {
	switch {
	case r.Age < 0 || min(r.Commits, r.FileVersions, r.ActiveCommits) < 0:
		return invalid("a retention cannot be negative")
	case r.FileVersions > 0 && (r.Commits > 0 || r.Age > 0):
		return invalid("Retention.FileVersions cannot be combined with Commits or Age")
	}
	return nil
}
