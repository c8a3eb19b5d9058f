// Package props reads and writes what describes a table: Hudi's
// hoodie.properties, and our own file for the settings that Hudi does not record.
package props

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/internal/merge"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
)

const (
	keyName             = "hoodie.table.name"
	keyDatabase         = "hoodie.database.name"
	keyChecksum         = "hoodie.table.checksum"
	keyType             = "hoodie.table.type"
	keyVersion          = "hoodie.table.version"
	keyRecordKey        = "hoodie.table.recordkey.fields"
	keyPartition        = "hoodie.table.partition.fields"
	keyPrecombine       = "hoodie.table.precombine.field"
	keyPrecombineOption = "hoodie.datasource.write.precombine.field"
	keyOrdering         = "hoodie.table.ordering.fields"
	keyGeneratorType    = "hoodie.table.keygenerator.type"
	keyGeneratorClass   = "hoodie.table.keygenerator.class"
	keySingleField      = "hoodie.table.complex.keygenerator.encoding"
	keyHiveStyle        = "hoodie.datasource.write.hive_style_partitioning"
	keyURLEncode        = "hoodie.datasource.write.partitionpath.urlencode"
	keyDropPartition    = "hoodie.datasource.write.drop.partition.columns"
	keyTimestampText    = "hoodie.datasource.write.keygenerator.consistent.logical.timestamp.enabled"
	keyCreateSchema     = "hoodie.table.create.schema"
	keyBaseFormat       = "hoodie.table.base.file.format"
	keyZone             = "hoodie.table.timeline.timezone"
	keyCDC              = "hoodie.table.cdc.enabled"
	keyCDCMode          = "hoodie.table.cdc.supplemental.logging.mode"
	keyIndexType        = "hoodie.index.type"
	keyBuckets          = "hoodie.bucket.index.num.buckets"
	keyBucketFields     = "hoodie.bucket.index.hash.field"
)

// settingsFormat is the version of our own file.
const settingsFormat = 1

// Settings is the content of our own file. Spark can drop properties that it does not know, but leaves this alone.
type Settings struct {
	Format int `json:"format"`
	// Created is set if this library created the table, so that nothing about it is unknown.
	Created bool `json:"created,omitempty"`
	// LegacyBuckets is set if keys are hashed as Hudi 0.15 does.
	LegacyBuckets bool `json:"legacyBuckets,omitempty"`
	// Checkpoints is set before the first is committed.
	Checkpoints bool `json:"checkpoints,omitempty"`
	// Rebuilding lists the partitions of the metadata table that were taken out of force in order to be built again.
	Rebuilding []string `json:"rebuilding,omitempty"`
	// Rebuilds counts those times, so that every process drops the list of files that it had from the old one.
	Rebuilds int `json:"rebuilds,omitempty"`
	// Restored is the last restore that had completed when we built the metadata table.
	Restored string        `json:"restored,omitempty"`
	Config   config.Config `json:"config"`
}

// Table is everything that describes a table. It is immutable.
type Table struct {
	// Config has Hudi's properties laid over our settings. Its Schema is not set.
	config.Config
	Properties Properties
	Settings   Settings
	Layout     timeline.Layout
	// Merging is the details of Config.Merge.
	Merging merge.Spec
	// MergeAssumed is set if nothing records the merge rule.
	MergeAssumed bool

	propertiesText, settingsText string
}

// Load reads a table's description. It returns previous if nothing has changed.
func Load(ctx context.Context, loc storage.Location, previous *Table) (*Table, error) {
	propertiesText, p, err := readProperties(ctx, loc, previous)
	if err != nil {
		return nil, err
	}
	settingsText, err := loc.Read(ctx, SettingsKey)
	if err != nil && !errors.Is(err, errs.NotFound) {
		return nil, err
	}
	if previous != nil && previous.propertiesText == string(propertiesText) && previous.settingsText == string(settingsText) {
		return previous, nil
	}
	var settings Settings
	if err == nil {
		if err := json.Unmarshal(settingsText, &settings); err != nil || settings.Format < 1 {
			return nil, errs.CorruptFile(SettingsKey, cmp.Or(err, errors.New("it has no format number")))
		}
		if settings.Format != settingsFormat {
			return nil, errs.New(errs.Unsupported, "%s has format %d, which needs a newer release", SettingsKey, settings.Format)
		}
	}
	t, err := describe(p, settings)
	if err == nil {
		err = t.checkSettings()
	}
	if err != nil {
		return nil, err
	}
	t.propertiesText, t.settingsText = string(propertiesText), string(settingsText)
	return t, nil
}

func describe(p Properties, settings Settings) (*Table, error) {
	t := &Table{Config: settings.Config, Properties: p, Settings: settings}
	t.Name, t.Type = p[keyName], config.TableType(cmp.Or(p[keyType], string(config.CopyOnWrite)))
	t.Version, _ = strconv.Atoi(p[keyVersion])
	if err := t.checkReadable(); err != nil {
		return nil, err
	}
	t.Layout = timeline.Layout{Dir: ".hoodie", HistoryDir: path.Join(".hoodie", cmp.Or(p["hoodie.archivelog.folder"], "archived")), Legacy: true}
	if t.Version >= 8 {
		dir := path.Join(".hoodie", cmp.Or(p["hoodie.timeline.path"], "timeline"))
		t.Layout = timeline.Layout{Dir: dir, HistoryDir: path.Join(dir, cmp.Or(p["hoodie.timeline.history.path"], "history"))}
	}
	if p[keyZone] == "UTC" {
		t.TimelineZone = "UTC"
	}
	if ordering := slices.Concat(p.list(keyOrdering), p.list(keyPrecombine)); len(ordering) > 0 {
		t.Ordering = ordering[:max(len(p.list(keyOrdering)), 1)]
	}
	t.CDC = p.cdcMode()
	t.describeKeys()
	t.describeIndex()
	t.describeMerging()
	return t, nil
}

func (t *Table) checkReadable() error {
	p := t.Properties
	refuse := func(what string) error { return errs.New(errs.Unsupported, "%s is not supported", what) }
	switch format := cmp.Or(p[keyBaseFormat], "PARQUET"); {
	case t.Version != 6 && t.Version != 8 && t.Version != 9:
		return refuse("table version " + cmp.Or(p[keyVersion], "0") + " (only 6, 8 and 9 are)")
	case t.Type != config.CopyOnWrite && t.Type != config.MergeOnRead:
		return refuse("the table type " + string(t.Type))
	case !strings.EqualFold(format, "PARQUET"):
		return refuse("the base file format " + format)
	case cmp.Or(p["hoodie.table.format"], "native") != "native":
		return refuse("the table format " + p["hoodie.table.format"])
	case p["hoodie.bootstrap.base.path"] != "":
		return refuse("a bootstrapped table")
	case p.isTrue(keyDropPartition):
		return refuse("a table whose files lack the partition columns (" + keyDropPartition + ")")
	}
	return nil
}

func (t *Table) describeKeys() {
	p, keys := t.Properties, &t.Keys
	if recorded := p.list(keyRecordKey); len(recorded) > 0 {
		t.Key = recorded
	}
	t.Partition = nil
	for _, spec := range p.list(keyPartition) {
		name, kind, _ := strings.Cut(spec, ":")
		if t.Partition = append(t.Partition, name); strings.EqualFold(kind, "TIMESTAMP") && !slices.Contains(keys.TimeFields, name) {
			keys.TimeFields = append(slices.Clip(keys.TimeFields), name)
		}
	}
	if recorded := cmp.Or(p[keyGeneratorClass], p[keyGeneratorType]); recorded != "" {
		kind, known := keygen.ParseKind(recorded)
		if keys.Generator = config.KeyGenerator(kind); !known {
			keys.Generator = config.KeyGenerator(recorded)
		}
	}
	keys.HiveStyle, keys.URLEncode = p.isTrue(keyHiveStyle), p.isTrue(keyURLEncode)
	keys.TimestampAsText = keys.TimestampAsText || p.isTrue(keyTimestampText)
	keys.SingleField = cmp.Or(config.SingleFieldKey(p[keySingleField]), keys.SingleField)
	if keys.Time.OutputFormat == "" {
		keys.Time = config.Time(keygen.TimeFromProperties(func(key string) string { return p[key] }))
	}
	keys.Generator = cmp.Or(keys.Generator, usualGenerator(&t.Config))
}

func (t *Table) describeIndex() {
	recorded := strings.ToLower(t.Properties[keyIndexType])
	defer func() { t.Index.Global = t.Index.Global || t.Index.Type == config.RecordIndex }()
	if t.Index.Type != "" {
		return
	}
	// A job that keeps a record index takes keys to be unique in the table.
	if (recorded == "" || strings.Contains(recorded, "record")) && (t.HasIndex(RecordIndex) || slices.Contains(t.Settings.Rebuilding, RecordIndex)) {
		t.Index.Type = config.RecordIndex
		return
	}
	kind, global := strings.CutPrefix(recorded, "global_")
	t.Index.Global = t.Index.Global || global
	if t.Index.Type = config.IndexType(kind); t.Index.Type == config.BucketIndex {
		t.Index.Buckets, _ = strconv.Atoi(t.Properties[keyBuckets])
		t.Index.BucketFields = t.Properties.list(keyBucketFields)
	} else if t.Index.Type != config.SimpleIndex {
		t.Index.Type = config.BloomIndex
	}
}

// KeyConfig returns the key generator's settings.
func (t *Table) KeyConfig() keygen.Config {
	c := keygen.Config{
		Kind: keygen.Kind(t.Keys.Generator), Key: t.Key, Partition: t.Partition,
		HiveStyle: t.Keys.HiveStyle, URLEncode: t.Keys.URLEncode, TimestampAsText: t.Keys.TimestampAsText,
		BareSingleKey: cmp.Or(t.Keys.SingleField, usualSingleField(t.Version)) == config.ValueOnly,
		Time:          keygen.Time(t.Keys.Time),
	}
	if c.Kind == keygen.Custom {
		c.Partition = typedPartitions(&t.Config)
	}
	return c
}

// RecordKeyConfig is KeyConfig for record keys alone, which need none of the options that partitions may lack.
func (t *Table) RecordKeyConfig() keygen.Config {
	c := t.KeyConfig()
	if c.Kind != keygen.Complex {
		c.Kind, c.Partition = keygen.NonPartitioned, nil
	}
	return c
}

// Bucketer returns nil unless the table has a bucket index.
func (t *Table) Bucketer() *keygen.Bucketer {
	if t.Index.Type != config.BucketIndex || t.Index.Buckets < 1 {
		return nil
	}
	return keygen.NewBucketer(t.Key, t.Index.BucketFields, t.Index.Buckets, t.Settings.LegacyBuckets)
}

func typedPartitions(c *config.Config) []string {
	specs := make([]string, len(c.Partition))
	for i, name := range c.Partition {
		if specs[i] = name + ":SIMPLE"; slices.Contains(c.Keys.TimeFields, name) || len(c.Keys.TimeFields) == 0 && c.Keys.Time.OutputFormat != "" {
			specs[i] = name + ":TIMESTAMP"
		}
	}
	return specs
}

// CreateSchema returns the Avro schema that the table was created with, if that is recorded.
func (t *Table) CreateSchema() string { return t.Properties[keyCreateSchema] }

// HasMetaFields reports whether rows carry their keys and commit times.
func (t *Table) HasMetaFields() bool {
	return !strings.EqualFold(t.Properties["hoodie.populate.meta.fields"], "false")
}

func (p Properties) cdcMode() config.CDCMode {
	if !p.isTrue(keyCDC) {
		return ""
	}
	return cmp.Or(config.CDCMode(strings.ToUpper(p[keyCDCMode])), config.CDCBeforeAfter)
}

// WithSettings returns the table with our own settings changed.
func (t *Table) WithSettings(change func(*Settings)) *Table {
	settings := t.Settings
	settings.Format = settingsFormat
	change(&settings)
	changed, _ := describe(t.Properties, settings) // which has accepted these properties before
	return changed
}

// Save writes the files that differ from those of the table before, which is nil
// for a new table. The caller holds the table's lock.
func (t *Table) Save(ctx context.Context, loc storage.Location, before *Table) error {
	if t.Settings.Format != 0 {
		text, err := json.MarshalIndent(t.Settings, "", "  ")
		if err == nil && (before == nil || string(text) != before.settingsText) {
			err = loc.Put(ctx, SettingsKey, text, storage.PutOptions{})
		}
		if err != nil {
			return err
		}
	}
	if before != nil && maps.Equal(t.Properties, before.Properties) {
		return nil
	}
	// One atomic write needs none of Java's backup steps.
	return loc.Put(ctx, PropertiesKey, t.Properties.Format("Hudi table properties"), storage.PutOptions{IfAbsent: before == nil})
}
