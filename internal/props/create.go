package props

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/schema"
)

const defaultBuckets = 16

var notInName = regexp.MustCompile(`[^\pL\p{Nd}_]+`)

// New describes a table that is about to be created in the named folder.
func New(c config.Config, folder string) (*Table, error) {
	if c.Schema == nil {
		return nil, invalid("a new table needs Config.Schema")
	}
	if err := c.Schema.Err(); err != nil {
		return nil, err
	}
	c.Name = cmp.Or(c.Name, notInName.ReplaceAllString(folder, "_"), "table")
	c.Version = cmp.Or(c.Version, 8)
	if err := complete(&c); err != nil {
		return nil, err
	}
	p := layoutProperties(c.Name, c.Version)
	maps.Copy(p, Properties{
		keyBaseFormat: "PARQUET", keyZone: "UTC", keyCreateSchema: c.Schema.Avro(c.Name), "hoodie.populate.meta.fields": "true",
		keyHiveStyle: strconv.FormatBool(c.Keys.HiveStyle), keyURLEncode: strconv.FormatBool(c.Keys.URLEncode),
	})
	if c.Version >= 9 {
		p["hoodie.table.format"] = "native"
	}
	if c.CDC != "" {
		p[keyCDC], p[keyCDCMode] = "true", string(c.CDC)
	}
	p.recordKeys(&c)
	p.recordMerging(&c)
	p.recordChangeable(&c)
	row := c.Schema.Row()
	c.Schema = nil
	t, err := describe(p, Settings{Format: settingsFormat, Created: true, LegacyBuckets: c.Version == 6 && c.Index.Type == config.BucketIndex, Config: c})
	if err != nil {
		return nil, err
	}
	return t, t.validate(row)
}

// layoutProperties returns what every table of a version records.
func layoutProperties(name string, version int) Properties {
	p := Properties{
		keyName: name, keyVersion: strconv.Itoa(version), keyDropPartition: "false",
		"hoodie.timeline.layout.version": "1", "hoodie.archivelog.folder": "archived",
	}
	if p[keyChecksum] = p.checksum(); version >= 8 {
		maps.Copy(p, Properties{
			"hoodie.table.initial.version": p[keyVersion], "hoodie.timeline.layout.version": "2",
			"hoodie.timeline.path": "timeline", "hoodie.timeline.history.path": "history", "hoodie.archivelog.folder": "history",
		})
	}
	return p
}

// complete fills in the defaults of a new table, which must not change with a later release.
func complete(c *config.Config) error {
	roles, rule := c.Schema.Roles(), rules[c.Merge]
	if c.Merge == config.MySQLDebezium && c.Version >= 9 {
		rule.Ordering = []string{"_event_bin_file", "_event_pos"}
	}
	if rule.Ordering != nil && len(c.Ordering) > 0 && !slices.Equal(c.Ordering, rule.Ordering) {
		return invalid("the merge rule %s orders by %v, not by %v", c.Merge, rule.Ordering, c.Ordering)
	}
	if rule.Ordering != nil {
		roles.Ordering = rule.Ordering
	}
	row := c.Schema.Row()
	c.Key, c.Partition = spelt(row, c.Key, roles.Key), spelt(row, c.Partition, roles.Partition)
	c.Ordering, c.Keys.TimeFields = spelt(row, c.Ordering, roles.Ordering), spelt(row, c.Keys.TimeFields, nil)
	c.Index.BucketFields = spelt(row, c.Index.BucketFields, nil)
	c.Schema = Storable(c.Schema)
	c.Type, c.Merge = cmp.Or(c.Type, config.CopyOnWrite), cmp.Or(c.Merge, usualRule(c.Ordering))
	c.Keys.Generator = cmp.Or(c.Keys.Generator, usualGenerator(c))
	if c.Keys.Generator == config.ComplexKeys && len(c.Key) == 1 {
		c.Keys.SingleField = cmp.Or(c.Keys.SingleField, usualSingleField(c.Version))
	}
	if c.Keys.Time.OutputFormat != "" {
		completeTime(c)
	}
	if c.Index.Type == config.BucketIndex || c.Index.Type == "" && c.Index.Buckets > 0 {
		c.Index.Type, c.Index.Buckets = config.BucketIndex, cmp.Or(c.Index.Buckets, defaultBuckets)
	}
	c.Index.Type = cmp.Or(c.Index.Type, config.BloomIndex)
	switch {
	case c.Version != 6 && c.Version != 8 && c.Version != 9:
		return invalid("the table version must be 6, 8 or 9, not %d", c.Version)
	case c.Type != config.CopyOnWrite && c.Type != config.MergeOnRead:
		return invalid("the table type %q is neither %s nor %s", c.Type, config.CopyOnWrite, config.MergeOnRead)
	case c.Keys.Time.OutputFormat == "" && (len(c.Keys.TimeFields) > 0 || !reflect.ValueOf(c.Keys.Time).IsZero()):
		return invalid("a partition that is formatted as a time needs Keys.Time.OutputFormat (--time-format)")
	case len(c.Ordering) > 1 && c.Version < 9:
		return invalid("several ordering fields need table version 9")
	case rules[c.Merge].payload == "":
		return invalid("the merge rule %q is unknown", c.Merge)
	case !IsKnownCDC(c.CDC):
		return invalid("the CDC mode %q is not one of %s, %s and %s", c.CDC, config.CDCBeforeAfter, config.CDCBefore, config.CDCKeyOnly)
	case cmp.Or(c.TimelineZone, "UTC") != "UTC":
		return invalid("a new table's timeline is in UTC, not in %s", c.TimelineZone)
	}
	return nil
}

// IsKnownCDC reports whether change logs can be written in a mode.
func IsKnownCDC(mode config.CDCMode) bool {
	return slices.Contains([]config.CDCMode{"", config.CDCBeforeAfter, config.CDCBefore, config.CDCKeyOnly}, mode)
}

// spelt returns the paths, or else the fallback, in the schema's own letter case, which Java insists on.
func spelt(row *schema.Type, paths, fallback []string) []string {
	if len(paths) == 0 {
		paths = fallback
	}
	paths = slices.Clone(paths)
	for i := range paths {
		positions, _ := row.Find(paths[i])
		names, t := make([]string, len(positions)), row
		for level, at := range positions {
			names[level], t = t.Fields[at].Name, t.Fields[at].Type
		}
		paths[i] = cmp.Or(strings.Join(names, "."), paths[i])
	}
	return paths
}

// completeTime leaves nothing to the zone of a JVM that continues the table.
func completeTime(c *config.Config) {
	t := &c.Keys.Time
	t.OutputZone = cmp.Or(t.OutputZone, "UTC")
	for _, name := range slices.Concat(c.Keys.TimeFields, c.Partition) {
		switch _, field := c.Schema.Row().Find(name); {
		case t.Type != "" || field == nil:
		case field.Kind == schema.Date:
			t.Type, t.ScalarUnit = "SCALAR", "DAYS"
		case field.Kind == schema.Timestamp:
			t.Type, t.ScalarUnit = "SCALAR", strings.ToUpper(strings.TrimSuffix(field.Unit.String(), "s"))+"SECONDS"
		case field.Kind == schema.String && len(t.InputFormats) > 0:
			t.Type = "DATE_STRING"
		}
	}
}

// Storable returns the schema as a table of ours records it: named as Spark
// would, and with decimals of a fixed length, which is all that Flink reads.
func Storable(s *schema.Schema) *schema.Schema { return schema.New(storable(s.Row()).Fields...) }

func storable(t *schema.Type) *schema.Type {
	out := schema.Type{Kind: t.Kind, Nullable: t.Nullable, Size: t.Size, Precision: t.Precision, Scale: t.Scale,
		Unit: t.Unit, Local: t.Local, Symbols: t.Symbols}
	if t.Kind == schema.Decimal {
		out.Size = schema.DecimalOf(t.Precision, t.Scale).Size
	}
	if t.Elem != nil {
		out.Elem = storable(t.Elem)
	}
	out.Fields = slices.Clone(t.Fields)
	for i := range out.Fields {
		out.Fields[i].Type = storable(out.Fields[i].Type)
	}
	return &out
}

func usualGenerator(c *config.Config) config.KeyGenerator {
	single := len(c.Key) <= 1 && len(c.Partition) == 1
	switch timed := c.Keys.Time.OutputFormat != ""; {
	case len(c.Partition) == 0:
		return config.NonPartitionedKeys
	case timed && single:
		return config.TimestampKeys
	case timed:
		return config.CustomKeys
	case single:
		return config.SimpleKeys
	}
	return config.ComplexKeys
}

func usualSingleField(version int) config.SingleFieldKey {
	if version >= 9 {
		return config.FieldPrefixed
	}
	return config.ValueOnly
}

func (p Properties) recordKeys(c *config.Config) {
	partitions := c.Partition
	if c.Version == 6 {
		p[keyGeneratorClass] = keygen.Kind(c.Keys.Generator).Class()
	} else if p[keyGeneratorType] = string(c.Keys.Generator); c.Keys.Generator == config.CustomKeys {
		partitions = typedPartitions(c)
	}
	if len(partitions) > 0 {
		p[keyPartition] = strings.Join(partitions, ",")
	}
	if len(c.Key) > 0 {
		p[keyRecordKey] = strings.Join(c.Key, ",")
	}
	if c.Keys.SingleField != "" {
		p[keySingleField] = string(c.Keys.SingleField)
		p["hoodie.write.complex.keygen.new.encoding"] = strconv.FormatBool(c.Keys.SingleField == config.ValueOnly)
	}
	if c.Keys.TimestampAsText {
		p[keyTimestampText] = "true"
	}
	if c.Keys.Time.OutputFormat != "" {
		maps.Copy(p, keygen.Time(c.Keys.Time).Properties())
	}
}

// recordChangeable records the type, and any index that a Spark job would corrupt the table by ignoring.
func (p Properties) recordChangeable(c *config.Config) {
	p[keyType] = string(c.Type)
	p.recordIndexes(c)
	switch recorded := p[keyIndexType]; {
	case c.Index.Type == config.BucketIndex:
		p[keyIndexType], p[keyBuckets] = "BUCKET", strconv.Itoa(c.Index.Buckets)
		p["hoodie.datasource.write.recordkey.field"] = strings.Join(c.Key, ",") // or Spark's procedures fail
		if len(c.Index.BucketFields) > 0 {
			p[keyBucketFields] = strings.Join(c.Index.BucketFields, ",")
		}
	case c.Index.Type == config.RecordIndex:
		p[keyIndexType] = "RECORD_INDEX"
	case c.Index.Global:
		p[keyIndexType] = "GLOBAL_" + strings.ToUpper(string(c.Index.Type))
	case strings.HasPrefix(recorded, "GLOBAL_"), recorded == "BUCKET", recorded == "RECORD_INDEX":
		delete(p, keyIndexType)
		delete(p, keyBuckets)
		delete(p, keyBucketFields)
	}
}
