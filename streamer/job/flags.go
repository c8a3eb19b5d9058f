package job

import (
	"context"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hudi-go/hudi/internal/errs"
)

// flag is one of HoodieStreamer's, or ours. One without a usage is accepted but not shown.
type flag struct{ name, argument, usage string }

var flags = []flag{
	{"target-base-path", "PATH", "where the table is, or is to be created"},
	{"target-table", "NAME", "the name of a new table"},
	{"table-type", "TYPE", "COPY_ON_WRITE or MERGE_ON_READ"},
	{"props", "FILE", "a properties file, local or remote"},
	{"source-class", "CLASS", "JsonDFSSource (the default), CsvDFSSource, ParquetDFSSource, AvroDFSSource,\nJsonKafkaSource, AvroKafkaSource, JdbcSource, HoodieIncrSource,\nPostgresDebeziumSource or MysqlDebeziumSource, with or without its package"},
	{"schemaprovider-class", "CLASS", "FilebasedSchemaProvider or SchemaRegistryProvider (default by the properties)"},
	{"transformer-class", "CLASSES", "SqlQueryBasedTransformer, SqlFileBasedTransformer, FlatteningTransformer\nor AWSDmsTransformer; several run in order"},
	{"drop-deletes", "", "let a transformer that cannot carry deletes go without them"},
	{"source-ordering-field", "FIELD", "the field whose larger value wins (default ts, if there is one)"},
	{"payload-class", "CLASS", "the merge rule, as one of Hudi's payloads"},
	{"merge-mode", "MODE", "EVENT_TIME_ORDERING or COMMIT_TIME_ORDERING"},
	{"op", "OP", "UPSERT (the default), INSERT, BULK_INSERT, INSERT_OVERWRITE,\nINSERT_OVERWRITE_TABLE, DELETE or DELETE_PARTITION"},
	{"filter-dupes", "", "insert only the keys that the table lacks"},
	{"source-limit", "N", "the most that a round reads: messages, bytes of files, or rows"},
	{"continuous", "", "run round after round, until SIGTERM"},
	{"share-topic", "", "be one of several instances, which divide the topic through its group.id"},
	{"min-sync-interval-seconds", "N", "the least time between the starts of two rounds"},
	{"checkpoint", "POSITION", "start here; applied once"},
	{"ignore-checkpoint", "TOKEN", "start afresh, once for each token"},
	{"accept-data-loss", "", "go on if Kafka no longer has the next offsets"},
	{"allow-commit-on-no-checkpoint-change", "", "commit rounds that read nothing"},
	{"retry-on-source-failures", "", "try a round again if the source cannot be reached"},
	{"retry-interval-seconds", "N", "the time between those attempts (default 30)"},
	{"max-retry-count", "N", "the number of attempts (default 3)"},
	{"disable-compaction", "", "leave compaction to another job"},
	{"enable-sync", "", "keep the table registered in a catalog"},
	{"sync-tool-classes", "CLASSES", "HiveSyncTool (the default), AwsGlueCatalogSyncTool, or both"},
	{"metrics-address", "HOST:PORT", "serve Prometheus metrics at /metrics, and a health check at /healthz"},
	{"stall-seconds", "N", "fail that check after this long with no progress (default 600 more than the sync interval)"},
	{"post-write-termination-strategy-class", "CLASS", "NoNewDataTerminationStrategy ends a continuous run once it is idle"},

	{"operation", "OP", ""}, {"source-ordering-fields", "FIELDS", ""}, {"record-merge-mode", "MODE", ""}, {"base-file-format", "FORMAT", ""},
	{"merge-strategy-id", "ID", ""}, {"merge-impl-classes", "CLASSES", ""}, {"initial-checkpoint-provider", "CLASS", ""}, {"commit-on-errors", "", ""},
	{"max-pending-compactions", "N", ""}, {"max-pending-clustering", "N", ""},
	{"retry-last-pending-inline-compaction", "", ""}, {"retry-last-pending-inline-clustering", "", ""},
	{"enable-hive-sync", "", ""}, {"force-empty-sync", "", ""},
	{"run-bootstrap", "", ""}, {"bootstrap-overwrite", "", ""}, {"bootstrap-index-class", "CLASS", ""},
	{"ingestion-metrics-class", "CLASS", ""}, {"config-hot-update-strategy-class", "CLASS", ""},
	{"spark-master", "URL", ""}, {"spark-app-name", "NAME", ""}, {"extrajars", "JARS", ""}, {"jars", "JARS", ""},
	{"delta-sync-scheduling-weight", "N", ""}, {"delta-sync-scheduling-minshare", "N", ""}, {"compact-scheduling-weight", "N", ""},
	{"compact-scheduling-minshare", "N", ""}, {"cluster-scheduling-weight", "N", ""}, {"cluster-scheduling-minshare", "N", ""},
}

const confFlag = "hoodie-conf"

// Flags returns a new set of HoodieStreamer's flags, to parse and pass to [Load].
func Flags() *pflag.FlagSet {
	set := pflag.NewFlagSet("stream", pflag.ContinueOnError)
	set.SortFlags = false
	for _, f := range flags {
		if f.argument == "" {
			set.Bool(f.name, false, f.usage)
		} else {
			set.Var(&text{argument: f.argument}, f.name, f.usage)
		}
		if set.Lookup(f.name).Hidden = f.usage == ""; f.name == "props" {
			set.StringArray(confFlag, nil, "a property as `KEY=VALUE`, which beats the file; can be repeated")
		}
	}
	return set
}

// text is a flag's value, which is named in the help.
type text struct{ value, argument string }

func (t *text) String() string         { return t.value }
func (t *text) Type() string           { return t.argument }
func (t *text) Set(value string) error { t.value = value; return nil }

// gather collects the properties, and the flags under their own names.
func (j *Job) gather(ctx context.Context, set *pflag.FlagSet) error {
	for _, f := range flags {
		if set.Changed(f.name) {
			j.settings.put("--"+f.name, set.Lookup(f.name).Value.String())
		}
	}
	if file := j.settings.text("--props"); file != "" {
		if err := j.readProperties(ctx, file, 0); err != nil {
			return err
		}
	}
	entries, err := set.GetStringArray(confFlag)
	for _, entry := range entries {
		key, value, found := strings.Cut(entry, "=")
		if !found {
			return errs.New(errs.Invalid, "--%s takes KEY=VALUE", confFlag)
		}
		j.settings.override(strings.TrimSpace(key), value)
	}
	return err
}
