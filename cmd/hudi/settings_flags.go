package main

import (
	"cmp"
	"slices"
	"time"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/table"
)

// identityFlags are fixed when a table is created, and every engine records them.
var identityFlags = []setting{
	fieldFlag("key", fieldList, func(c *table.Config) *[]string { return &c.Key },
		"the fields that identify a row"),
	fieldFlag("partition", fieldList, func(c *table.Config) *[]string { return &c.Partition },
		"the fields that choose a row's folder"),
	fieldFlag("ordering", fieldList, func(c *table.Config) *[]string { return &c.Ordering },
		"the field whose larger value wins between rows with one key"),
	fieldFlag("table-version", count, func(c *table.Config) *int { return &c.Version },
		"Hudi's table version: 6, 8 (the default) or 9"),
	fieldFlag("hive-style", boolean, func(c *table.Config) *bool { return &c.Keys.HiveStyle },
		"name folders field=value"),
	fieldFlag("url-encode", boolean, func(c *table.Config) *bool { return &c.Keys.URLEncode },
		"escape / and other special characters in folder names"),
	fieldFlag("cdc", cdcMode, func(c *table.Config) *config.CDCMode { return &c.CDC },
		"keep change logs for Spark's and Flink's CDC queries: before_after, before or key_only"),
}

var storageFlags = []setting{
	fieldFlag("table-type", tableType, func(c *table.Config) *config.TableType { return &c.Type },
		"cow for copy-on-write (the default) or mor for merge-on-read"),
	fieldFlag("non-blocking", boolean, func(c *table.Config) *bool { return &c.NonBlocking },
		"let writers log to one bucket at once, on merge-on-read with the bucket index"),
	fieldFlag("codec", codec(), func(c *table.Config) *string { return &c.Files.Codec },
		"snappy, zstd, gzip or uncompressed"),
	fieldFlag("max-file-size", size, func(c *table.Config) *int64 { return &c.Files.MaxSize },
		"the size at which a file takes no more new rows (default 120MiB)"),
	fieldFlag("metadata-table", boolean, func(c *table.Config) *bool { return &c.Metadata.Enabled },
		"keep Hudi's metadata table, which saves readers from listing folders"),
	fieldFlag("column-stats", boolean, func(c *table.Config) *bool { return &c.Metadata.Stats },
		"keep column statistics in it too, by which readers skip files"),
}

var zoneFlags = []setting{
	fieldFlag("timeline-zone", verbatim("ZONE"), func(c *table.Config) *string { return &c.TimelineZone },
		"the time zone of the instants of a table that records none, such as Europe/Paris"),
}

// unrecordedFlags are what a write depends on, and a table that Spark created may not record.
var unrecordedFlags = slices.Concat(zoneFlags, []setting{
	fieldFlag("merge", mergeRule, func(c *table.Config) *config.MergeRule { return &c.Merge },
		"event_time (the default with --ordering), commit_time, partial_update,\n"+
			"overwrite_non_defaults, postgres_debezium, mysql_debezium or dms"),

	fieldFlag("index", indexType, func(c *table.Config) *config.IndexType { return &c.Index.Type },
		"how keys are found: simple, bloom (the default), bucket or record").
		after(func(c *table.Config) { c.Index.Buckets, c.Index.BucketFields = 0, nil }),
	fieldFlag("buckets", count, func(c *table.Config) *int { return &c.Index.Buckets },
		"the bucket index's file groups in each partition (default 16)").
		after(func(c *table.Config) { c.Index.Type = config.BucketIndex }),
	fieldFlag("bucket-fields", fieldList, func(c *table.Config) *[]string { return &c.Index.BucketFields },
		"the key fields that the bucket index hashes (default all)"),
	fieldFlag("global", boolean, func(c *table.Config) *bool { return &c.Index.Global },
		"keep keys unique across partitions, moving a row whose partition changes"),

	fieldFlag("time-format", verbatim("PATTERN"), func(c *table.Config) *string { return &c.Keys.Time.OutputFormat },
		"partition by a time, with folders named by this Joda pattern, such as yyyy/MM/dd"),
	fieldFlag("time-zone", verbatim("ZONE"), func(c *table.Config) *string { return &c.Keys.Time.OutputZone },
		"the zone of those folder names (default UTC)"),
	fieldFlag("time-fields", fieldList, func(c *table.Config) *[]string { return &c.Keys.TimeFields },
		"the partition fields that are times (default all)"),
	fieldFlag("time-type", timeType, func(c *table.Config) *string { return &c.Keys.Time.Type },
		"what they hold, unless dates or timestamps: unix_timestamp,\nepochmilliseconds, epochmicroseconds, scalar, date_string or mixed"),
	fieldFlag("time-unit", timeUnit, func(c *table.Config) *string { return &c.Keys.Time.ScalarUnit },
		"the unit of a scalar time, from nanoseconds to days (default seconds)"),
	fieldFlag("time-input-format", repeated("PATTERN"), func(c *table.Config) *[]string { return &c.Keys.Time.InputFormats },
		"a Joda pattern that a time in a string may follow; can be repeated"),
	fieldFlag("time-input-zone", verbatim("ZONE"), func(c *table.Config) *string { return &c.Keys.Time.InputZone },
		"the zone of a time in a string that names none"),
})

func forgetVersions(c *table.Config) { c.Retention.FileVersions = 0 }

var retentionFlags = []setting{
	fieldFlag("retain-commits", count, func(c *table.Config) *int { return &c.Retention.Commits },
		"keep the history of this many commits").after(forgetVersions),
	fieldFlag("retain-hours", hours, func(c *table.Config) *time.Duration { return &c.Retention.Age },
		"keep the history of this many hours; with --retain-commits, the longer").after(forgetVersions),
	fieldFlag("retain-versions", count, func(c *table.Config) *int { return &c.Retention.FileVersions },
		"instead, keep this many versions of each file").
		after(func(c *table.Config) { c.Retention.Commits, c.Retention.Age = 0, 0 }),
}

var upkeepFlags = []setting{
	fieldFlag("cleaning", mode, func(c *table.Config) *config.Mode { return &c.Retention.Mode },
		"when to clean and archive: inline (the default), background or manual"),
	fieldFlag("active-commits", count, func(c *table.Config) *int { return &c.Retention.ActiveCommits },
		"the commits that archival leaves on the active timeline (default 20)"),

	fieldFlag("compaction", mode, func(c *table.Config) *config.Mode { return &c.Compaction.Mode },
		"when to compact: inline (the default), background or manual"),
	fieldFlag("compact-commits", count, func(c *table.Config) *int { return &c.Compaction.Commits },
		"compact after this many commits (default 5)"),
	fieldFlag("compact-elapsed", duration, func(c *table.Config) *time.Duration { return &c.Compaction.Elapsed },
		"compact after this long, such as 30m"),
	fieldFlag("compact-both", boolean, func(c *table.Config) *bool { return &c.Compaction.Both },
		"wait for both the commits and the time"),
	fieldFlag("compact-tasks", count, func(c *table.Config) *int { return &c.Compaction.Tasks },
		"the most file groups that are compacted at once"),

	fieldFlag("clustering", mode, func(c *table.Config) *config.Mode { return &c.Clustering.Mode },
		"when to cluster: inline (the default on our tables), background or manual"),
	fieldFlag("cluster-min-files", count, func(c *table.Config) *int { return &c.Clustering.MinFiles },
		"cluster once a partition has this many small files of a like size (default 8)"),
	fieldFlag("cluster-target-size", size, func(c *table.Config) *int64 { return &c.Clustering.TargetSize },
		"the size of clustered files (default --max-file-size)"),
	fieldFlag("cluster-small-size", size, func(c *table.Config) *int64 { return &c.Clustering.SmallSize },
		"the size below which a file is clustered (default half the target)"),
	fieldFlag("cluster-sort-by", fieldList, func(c *table.Config) *[]string { return &c.Clustering.SortBy },
		"the fields that order the rows of clustered files"),

	fieldFlag("small-file-size", size, func(c *table.Config) *int64 { return &c.Files.SmallSize },
		"the size below which a write fills a file; -1 never fills"),
}

var (
	tableType = choice("TYPE", map[string]config.TableType{"cow": config.CopyOnWrite, "mor": config.MergeOnRead})
	cdcMode   = choice("MODE", map[string]config.CDCMode{"before_after": config.CDCBeforeAfter, "before": config.CDCBefore, "key_only": config.CDCKeyOnly})
	mergeRule = oneOf("RULE", config.EventTime, config.CommitTime, config.PartialUpdate, config.OverwriteNonDefaults,
		config.PostgresDebezium, config.MySQLDebezium, config.DMS)
	mode     = oneOf("MODE", config.Inline, config.Background, config.Manual)
	timeType = oneOf("TYPE", "UNIX_TIMESTAMP", "EPOCHMILLISECONDS", "EPOCHMICROSECONDS", "SCALAR", "DATE_STRING", "MIXED")
	timeUnit = oneOf("UNIT", "NANOSECONDS", "MICROSECONDS", "MILLISECONDS", "SECONDS", "MINUTES", "HOURS", "DAYS")
)

// codec takes a table that names no codec to have the default one.
func codec() syntax[string] {
	s := oneOf("CODEC", "snappy", "zstd", "gzip", "uncompressed")
	s.format = func(name string) string { return cmp.Or(name, "snappy") }
	return s
}

var indexType = oneOf("TYPE", config.SimpleIndex, config.BloomIndex, config.BucketIndex, config.RecordIndex)
