package props

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/storage"
)

// The partitions of the metadata table that we maintain.
const (
	Files          = "files"
	ColumnStats    = "column_stats"
	PartitionStats = "partition_stats"
	RecordIndex    = "record_index"
)

const (
	keyMetadata         = "hoodie.table.metadata.partitions"
	keyMetadataInflight = keyMetadata + ".inflight"
	keyIndexDefinitions = "hoodie.table.index.defs.path"
	usualDefinitions    = ".hoodie/.index_defs/index.json"
)

// Indexes lists the partitions of the metadata table that are in force.
func (t *Table) Indexes() []string {
	if listed := t.Properties.list(keyMetadata); slices.Contains(listed, Files) {
		return listed
	}
	return nil
}

// HasIndex reports whether a partition of the metadata table is in force.
func (t *Table) HasIndex(name string) bool { return slices.Contains(t.Indexes(), name) }

// StillHasIndex is HasIndex, as storage says now.
func (t *Table) StillHasIndex(ctx context.Context, loc storage.Location, name string) (bool, error) {
	_, p, err := readProperties(ctx, loc, t)
	return (&Table{Properties: p}).HasIndex(name), err
}

// UnfinishedIndexes lists the partitions that Hudi's indexer is building.
func (t *Table) UnfinishedIndexes() []string { return t.Properties.list(keyMetadataInflight) }

// WantedIndexes lists the partitions that the settings ask for, or that a rebuild has yet to bring back.
func (t *Table) WantedIndexes() []string {
	wanted := slices.Concat(t.Settings.Rebuilding, indexesFor(t.Settings.Config))
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(wanted))), func(name string) bool {
		return name == PartitionStats && (t.Version == 6 || len(t.Partition) == 0) // where Hudi keeps none
	})
}

func indexesFor(c config.Config) (names []string) {
	if c.Metadata.Stats {
		names = append(names, ColumnStats, PartitionStats)
	}
	if c.Index.Type == config.RecordIndex {
		names = append(names, RecordIndex)
	}
	if c.Metadata.Enabled || len(names) > 0 {
		names = append(names, Files)
	}
	return names
}

// DefinitionsKey returns the path of the file in which Hudi 1.x describes the indexes, and whether there is one.
func (t *Table) DefinitionsKey() (string, bool) {
	if key := t.Properties[keyIndexDefinitions]; key != "" && !strings.Contains(key, ":") && !strings.HasPrefix(key, "/") {
		return key, true
	}
	return usualDefinitions, t.Properties[keyIndexDefinitions] != ""
}

// WithIndexes returns the table with just these partitions in force, and those being built. defined says that there is a file of definitions.
func (t *Table) WithIndexes(names, unfinished []string, defined bool) *Table {
	changed := *t
	changed.Properties = maps.Clone(t.Properties)
	changed.Properties[keyMetadata] = strings.Join(slices.Sorted(slices.Values(names)), ",")
	changed.Properties[keyMetadataInflight] = strings.Join(unfinished, ",")
	if delete(changed.Properties, keyIndexDefinitions); defined {
		changed.Properties[keyIndexDefinitions], _ = t.DefinitionsKey()
	}
	return &changed
}

// NotWanting returns the table with settings that do not ask for a partition.
func (t *Table) NotWanting(name string) *Table {
	if !slices.Contains(t.WantedIndexes(), name) {
		return t
	}
	changed := t.WithSettings(func(s *Settings) {
		c := &s.Config
		s.Rebuilding = slices.DeleteFunc(slices.Clone(s.Rebuilding), func(other string) bool {
			return other == name || name == Files || name == ColumnStats && other == PartitionStats
		})
		c.Metadata.Enabled, c.Metadata.Stats = c.Metadata.Enabled && name != Files, c.Metadata.Stats && name == RecordIndex
		if c.Index.Type == config.RecordIndex && (name == RecordIndex || name == Files) {
			c.Index.Type, c.Index.Global = config.BloomIndex, true
		}
	})
	if changed.Properties = maps.Clone(t.Properties); t.Settings.Created {
		changed.Properties.recordChangeable(&changed.Config)
	}
	return changed
}

// recordIndexes adds the options without which a Spark job would drop the partitions that the settings ask for.
func (p Properties) recordIndexes(c *config.Config) {
	byRecord := c.Index.Type == config.RecordIndex
	for option, set := range map[string]bool{
		"hoodie.metadata.index.column.stats.enable": c.Metadata.Stats,
		"hoodie.metadata.record.index.enable":       byRecord,
		"hoodie.record.index.update.partition.path": byRecord,
	} {
		if delete(p, option); set {
			p[option] = "true"
		}
	}
}

// OfMetadataTable returns the properties of the table's metadata table.
func (t *Table) OfMetadataTable() Properties {
	p := layoutProperties(t.Name+"_metadata", t.Version)
	maps.Copy(p, Properties{
		keyType: string(config.MergeOnRead), keyBaseFormat: "HFILE", keyRecordKey: "key", "hoodie.populate.meta.fields": "false",
		keyPayload: "org.apache.hudi.metadata.HoodieMetadataPayload",
	})
	if t.Version == 6 {
		p[keyGeneratorClass] = "org.apache.hudi.metadata.HoodieTableMetadataKeyGenerator"
	} else {
		p[keyGeneratorType], p["hoodie.record.merge.mode"] = "HOODIE_TABLE_METADATA", "CUSTOM"
		p["hoodie.record.merge.strategy.id"] = "00000000-0000-0000-0000-000000000000"
	}
	return p
}

// PartitionMarker returns the content of the file that makes a folder a partition.
func PartitionMarker(partition, instant string) []byte {
	depth := len(strings.FieldsFunc(partition, func(r rune) bool { return r == '/' }))
	return Properties{"commitTime": instant, "partitionDepth": strconv.Itoa(depth)}.Format("partition metadata")
}
