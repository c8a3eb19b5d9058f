// Package config holds the settings of a table. The zero value of each is a
// safe default. A table remembers them, so opening one needs only its location.
package config

import (
	"time"

	"github.com/hudi-go/hudi/schema"
)

// Config describes a table.
type Config struct {
	// Name defaults to the last part of the location. It is fixed.
	Name string `json:"name,omitempty"`
	// Schema is the table's fields, without Hudi's meta columns.
	Schema *schema.Schema `json:"-"`
	// Type defaults to CopyOnWrite.
	Type TableType `json:"type,omitempty"`
	// Version is Hudi's table version: 6, 8 (the default) or 9. It is fixed.
	Version int `json:"version,omitempty"`

	// Key, Partition and Ordering name fields, with dots for nesting. They default
	// to what the schema's struct tags declare, and are fixed. Without a key, rows
	// get generated keys and can be inserted but not upserted.
	Key       []string `json:"key,omitempty"`
	Partition []string `json:"partition,omitempty"`
	Ordering  []string `json:"ordering,omitempty"`
	// Keys says how fields become record keys and partition paths. It is fixed.
	Keys Keys `json:"keys,omitzero"`
	// Merge decides between two rows with one key. It defaults to EventTime if
	// there is an ordering field, else to CommitTime, and is fixed.
	Merge MergeRule `json:"merge,omitempty"`

	Index      Index      `json:"index,omitzero"`
	Files      Files      `json:"files,omitzero"`
	Compaction Compaction `json:"compaction,omitzero"`
	Clustering Clustering `json:"clustering,omitzero"`
	Retention  Retention  `json:"retention,omitzero"`
	Metadata   Metadata   `json:"metadata,omitzero"`

	// NonBlocking lets upserts and deletes log to the same file group at once, without a conflict.
	// It needs merge-on-read, the bucket index and version 8 or later.
	NonBlocking bool `json:"nonBlocking,omitempty"`

	// CDC makes writers keep the change logs that Spark's and Flink's CDC queries need. It is fixed.
	// This library's own change feed works without it.
	CDC CDCMode `json:"cdc,omitempty"`

	// TimelineZone is the IANA zone of the instants of a table that another engine
	// created without recording one. Our own tables are in UTC.
	TimelineZone string `json:"timelineZone,omitempty"`
}

// TableType says how updates are stored.
type TableType string

// The table types.
const (
	CopyOnWrite TableType = "COPY_ON_WRITE" // an update rewrites its file
	MergeOnRead TableType = "MERGE_ON_READ" // an update goes to a log, until compaction
)

// CDCMode says what a change log records. Readers find the rest in the base files.
type CDCMode string

// The modes. Without one, no change logs are kept.
const (
	CDCBeforeAfter CDCMode = "DATA_BEFORE_AFTER" // both images, which is Hudi's default
	CDCBefore      CDCMode = "DATA_BEFORE"       // the key and the old row
	CDCKeyOnly     CDCMode = "OP_KEY_ONLY"       // the key
)

// MergeRule decides between two rows with the same key.
type MergeRule string

// The merge rules.
const (
	// EventTime keeps the row with the larger ordering value; a tie goes to the later.
	EventTime MergeRule = "event_time"
	// CommitTime keeps the later row.
	CommitTime MergeRule = "commit_time"
	// PartialUpdate is EventTime, with the winner's null fields filled from the loser.
	PartialUpdate MergeRule = "partial_update"
	// OverwriteNonDefaults is CommitTime, except that fields that equal their default keep the old value.
	OverwriteNonDefaults MergeRule = "overwrite_non_defaults"
	// PostgresDebezium orders by _event_lsn, deletes when _change_operation_type is
	// "d", and keeps the old value of a field that Debezium marks as unavailable.
	PostgresDebezium MergeRule = "postgres_debezium"
	// MySQLDebezium orders by binlog position, and deletes when _change_operation_type is "d".
	MySQLDebezium MergeRule = "mysql_debezium"
	// DMS is CommitTime, and deletes when Op is "D".
	DMS MergeRule = "dms"
)

// Keys says how fields become record keys and partition paths.
type Keys struct {
	// Generator defaults to the one that Spark would choose for the fields.
	Generator KeyGenerator `json:"generator,omitempty"`
	// HiveStyle names folders field=value.
	HiveStyle bool `json:"hiveStyle,omitempty"`
	// URLEncode escapes / and other special characters in folder names. Set it if
	// partition values can hold = or %: Spark reads a partition column from the
	// folder's name, and misreads those unless they are escaped.
	URLEncode bool `json:"urlEncode,omitempty"`
	// SingleField is how the complex generator writes a key of one field.
	// The default is what Spark writes for the table's version.
	SingleField SingleFieldKey `json:"singleField,omitempty"`
	// TimeFields are the partition fields that are formatted as Time says.
	// If it is empty and Time is set, they all are.
	TimeFields []string `json:"timeFields,omitempty"`
	Time       Time     `json:"time,omitzero"`
	// TimestampAsText writes a timestamp field as a date and time rather than a
	// number, like Hudi's consistent.logical.timestamp option.
	TimestampAsText bool `json:"timestampAsText,omitempty"`
}

// KeyGenerator names one of Hudi's key generators.
type KeyGenerator string

// The key generators.
const (
	SimpleKeys         KeyGenerator = "SIMPLE"        // one key field and one partition field
	ComplexKeys        KeyGenerator = "COMPLEX"       // any number of each
	NonPartitionedKeys KeyGenerator = "NON_PARTITION" // no partition field
	TimestampKeys      KeyGenerator = "TIMESTAMP"     // one of each, with the partition formatted as a time
	CustomKeys         KeyGenerator = "CUSTOM"        // any number of each, with some partitions formatted as times
)

// SingleFieldKey is one of the two forms that Hudi has had for a complex key of one field.
type SingleFieldKey string

// The forms of a complex key of one field.
const (
	ValueOnly     SingleFieldKey = "VALUE_ONLY"     // 1, as Hudi 0.14.1 to 1.0.2 write
	FieldPrefixed SingleFieldKey = "FIELD_PREFIXED" // id:1
)

// Time formats a partition field as a time, like Hudi's hoodie.keygen.timebased options.
type Time struct {
	// Type says what the field holds. For numbers and timestamps: UNIX_TIMESTAMP (seconds),
	// EPOCHMILLISECONDS, EPOCHMICROSECONDS or SCALAR. For strings: DATE_STRING or MIXED.
	// For a date or timestamp field it defaults to the field's own unit.
	Type string `json:"type,omitempty"`
	// ScalarUnit is the unit of a SCALAR, from NANOSECONDS to DAYS. The default is SECONDS.
	ScalarUnit string `json:"scalarUnit,omitempty"`
	// InputFormats are the Joda patterns that a string may follow.
	InputFormats []string `json:"inputFormats,omitempty"`
	// OutputFormat is the Joda pattern of the path, such as yyyy/MM/dd.
	OutputFormat string `json:"outputFormat,omitempty"`
	// InputZone and OutputZone are Java zone ids. On a new table OutputZone defaults to UTC.
	InputZone  string `json:"inputZone,omitempty"`
	OutputZone string `json:"outputZone,omitempty"`
}

// Index says how a write finds the files that hold its keys.
type Index struct {
	// Type defaults to BloomIndex. Simple, bloom and record can be switched; a bucket layout is fixed.
	Type IndexType `json:"type,omitempty"`
	// Global makes a key unique in the table rather than in its partition, so
	// that a row whose partition changes moves. It does not apply to buckets, and the record index implies it.
	Global bool `json:"global,omitempty"`
	// Buckets is the number of file groups in each partition. The default is 16.
	Buckets int `json:"buckets,omitempty"`
	// BucketFields are the key fields that are hashed. The default is all of them.
	BucketFields []string `json:"bucketFields,omitempty"`
}

// IndexType names a built-in index.
type IndexType string

// The built-in indexes.
const (
	SimpleIndex IndexType = "simple" // reads the keys of every file whose key range fits
	BloomIndex  IndexType = "bloom"  // asks each file's bloom filter first
	BucketIndex IndexType = "bucket" // hashes each key to one file group
	RecordIndex IndexType = "record" // looks each key up in the metadata table, which it implies
)

// Metadata asks for Hudi's metadata table: an index, inside the table, that saves readers from
// listing folders and opening files. One that exists is kept current whatever these settings say.
type Metadata struct {
	// Enabled builds the list of files.
	Enabled bool `json:"enabled,omitempty"`
	// Stats also builds the least and greatest values of the first 32 columns, for each file and partition.
	Stats bool `json:"stats,omitempty"`
	// CompactEvery is how many commits its logs gather before they are merged. The default is 10.
	CompactEvery int `json:"compactEvery,omitempty"`
}

// Files shapes the data files.
type Files struct {
	// MaxSize is the size in bytes at which a base file takes no more new rows. The default is 120 MiB.
	MaxSize int64 `json:"maxSize,omitempty"`
	// SmallSize is the size below which a file is filled before a new one is made.
	// By default a file is filled when rewriting it is cheap beside the write.
	// A negative size never fills.
	SmallSize int64 `json:"smallSize,omitempty"`
	// Codec is snappy (the default), zstd, gzip or uncompressed.
	Codec string `json:"codec,omitempty"`
	// RowGroupRows and PageRows are the most rows in a row group (131,072) and in a page (8,192).
	RowGroupRows int `json:"rowGroupRows,omitempty"`
	PageRows     int `json:"pageRows,omitempty"`
	// ParquetLogs writes the rows in log files as Parquet blocks instead of Avro.
	ParquetLogs bool `json:"parquetLogs,omitempty"`
}

// Mode says when a table service runs.
type Mode string

// The modes.
const (
	Inline     Mode = "inline"     // after the commit that makes it due, before that write returns
	Background Mode = "background" // beside later writes, until the table is closed
	Manual     Mode = "manual"     // only when it is called
)

// Compaction says when the logs of a merge-on-read table are merged into base files.
type Compaction struct {
	// Mode defaults to Inline.
	Mode Mode `json:"mode,omitempty"`
	// Commits and Elapsed count from the last compaction; either makes the next
	// one due. With neither, Commits is 5.
	Commits int           `json:"commits,omitempty"`
	Elapsed time.Duration `json:"elapsed,omitempty"`
	// Both waits for Commits and Elapsed together.
	Both bool `json:"both,omitempty"`
	// Tasks is the most file groups that are compacted at once. The default follows the number of cores.
	Tasks int `json:"tasks,omitempty"`
}

// Clustering says when small files are merged into larger ones.
type Clustering struct {
	// Mode defaults to Inline, and to Manual on a table that another engine created.
	Mode Mode `json:"mode,omitempty"`
	// MinFiles is how many small files of a like size in one partition make it due. By default that
	// is 8, or 4 that have stopped changing.
	MinFiles int `json:"minFiles,omitempty"`
	// TargetSize is the size of the files made. The default is Files.MaxSize.
	TargetSize int64 `json:"targetSize,omitempty"`
	// SmallSize is the size below which a file is merged. The default is half of TargetSize.
	SmallSize int64 `json:"smallSize,omitempty"`
	// SortBy orders the rows of the files made.
	SortBy []string `json:"sortBy,omitempty"`
}

// Retention says how much history stays readable. With nothing set, that is the
// longer of 10 commits and 15 minutes; on a table that another engine created,
// nothing is then cleaned or archived.
type Retention struct {
	// Mode defaults to Inline.
	Mode Mode `json:"mode,omitempty"`
	// Commits and Age keep the history of that many commits, and of that long; with both, the longer.
	Commits int           `json:"commits,omitempty"`
	Age     time.Duration `json:"age,omitempty"`
	// FileVersions instead keeps that many versions of each file group.
	FileVersions int `json:"fileVersions,omitempty"`
	// ActiveCommits is how many commits archival leaves on the active timeline,
	// once there are half as many more. The default is 20.
	ActiveCommits int `json:"activeCommits,omitempty"`
}
