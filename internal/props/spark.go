package props

import (
	"maps"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/schema"
)

// SparkOption is an option that a Spark job needs in order to write a table.
type SparkOption struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	Why   string `json:"why"`
}

// SparkOptions returns those that Spark does not take from a table with these settings and this schema.
func SparkOptions(c config.Config, hasMetadataTable bool) (options []SparkOption) {
	add := func(key, value, why string) { options = append(options, SparkOption{key, value, why}) }
	if hasMetadataTable || len(indexesFor(c)) > 0 {
		add("hoodie.metadata.enable", "true", "keeps the metadata table current")
	} else {
		add("hoodie.metadata.enable", "false", "keeps the table without a metadata table")
	}
	add("hoodie.write.auto.upgrade", "false", "keeps the table's version")
	if c.Schema != nil && hasNullableElements(c.Schema.Row()) {
		add("spark.hadoop.parquet.avro.write-old-list-structure", "false", "of the session: the default list form cannot hold nulls")
	}
	if c.Keys.Generator == config.CustomKeys {
		const why = "Hudi 0.15 does not take it from the table"
		add("hoodie.datasource.write.partitionpath.field", strings.Join(typedPartitions(&c), ","), why)
		if c.Keys.Time.OutputFormat != "" {
			times := keygen.Time(c.Keys.Time).Properties()
			for _, key := range slices.Sorted(maps.Keys(times)) {
				add(key, times[key], why)
			}
		}
	}
	if c.Keys.Generator == config.ComplexKeys && len(c.Key) == 1 && c.Version == 8 {
		add("hoodie.write.complex.keygen.validation.enable", "false", "Hudi 1.1 otherwise refuses a complex key of one field")
	}
	if c.Type == config.MergeOnRead && len(c.Ordering) == 1 && c.Version < 9 {
		add(keyPrecombineOption, c.Ordering[0], "Hudi 1.0's compaction loses rows without it")
	}
	return options
}

func hasNullableElements(t *schema.Type) bool {
	if t.Elem != nil {
		return t.Kind == schema.List && t.Elem.Nullable || hasNullableElements(t.Elem)
	}
	return slices.ContainsFunc(t.Fields, func(f schema.Field) bool { return hasNullableElements(f.Type) })
}
