package job

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/source/kafka"
)

// rule settles the keys that a pattern matches whole: as not needed, or as refused unless they have a value that changes nothing.
type rule struct {
	keys     string
	note     string
	harmless string // a pattern of values; empty if all are
}

const always = `\A\z`

var rules = []rule{
	{`--run-bootstrap`, "load the files with ParquetDFSSource and --op BULK_INSERT instead", "false"},
	{`--base-file-format|hoodie\.(table\.)?base\.file\.format`, "base files are Parquet", "parquet"},
	{`--(merge-impl-classes|initial-checkpoint-provider|config-hot-update-strategy-class)|hoodie\.(write\.record\.merge\.custom\.implementation\.classes|datasource\.write\.record\.merger\.impls|precommit\.validators|index\.class|bulkinsert\.user\.defined\.partitioner\.class|streamer\.source\.kafka\.(value\.)?processor\.class|streamer\.source\.json\.kafka\.processor\.class|streamer\.schemaprovider\.(registry\.schemaconverter|schema_post_processor))`, "it names Java code", always},
	{`--merge-strategy-id|hoodie\.record\.merge\.strategy\.id`, "it names Java code", `eeb8d96f.*|ce9acb64.*|0{8}-.*`},
	{`hoodie\.populate\.meta\.fields`, "the meta columns are always written", "true"},
	{`hoodie\.combine\.before\.upsert`, "an upsert always leaves one row for a key", "true"},
	{`hoodie\.combine\.before\.insert|write\.precombine`, "use --op UPSERT or --filter-dupes", "false"},
	{`hoodie\.datasource\.write\.(drop\.partition\.columns|slash\.separated\.date\.partitioning)|hoodie\.schema\.on\.read\.enable|changelog\.enabled|hoodie\.allow\.operation\.metadata\.field`, "such a table cannot be written", "false"},
	{`hoodie\.(simple|bloom|record)\.index\.update\.partition\.path`, "under a global index a row always moves to its new partition", "true"},
	{`hoodie\.index\.bucket\.engine`, "only a fixed number of buckets can be written", "simple"},
	{`hoodie\.streamer\.source\.sanitize\.invalid\.schema\.field\.names`, `illegal names are always mapped, as "Unit price" to Unit_price, which is not Hudi's mapping`, "false"},
	{`hoodie\.streamer\.source\.hoodieincr\.read_latest_on_missing_ckpt`, "set missing.checkpoint.strategy", "false"},
	{`hoodie\.streamer\.csv\.header`, "a CSV file needs a header", "true"},
	{`hoodie\.streamer\.csv\.(encoding|charset)`, "text is UTF-8, or UTF-16 with a byte order mark", "utf-?8"},
	{`hoodie\.streamer\.csv\.(quote|escape)`, "quotes are as RFC 4180 has them", `"`},
	{`(value\.)?(debezium-)?json\.ignore-parse-errors`, "enable the error table instead", "false"},

	{`--commit-on-errors|hoodie\.errortable\..*`, "a record that cannot be written stops the round, or goes to the error table", ""},
	{`--(spark-.*|.*-scheduling-.*|(extra)?jars|ingestion-metrics-class)|spark\..*|.*\.parallelism|parallelism\.default|.*\.tasks|hoodie\.(embed|memory|filesystem\.view|write\.markers|write\.executor|write\.buffer)\..*`, "it tunes Spark or Flink", ""},
	{`(execution|state|taskmanager|jobmanager|pipeline|restart-strategy|table\.exec|rest|yarn|env)\..*|restart-strategy|write\.(batch\.size|task\.max\.size|merge\.max_memory|bulk_insert\..*|ignore\.failed)|compaction\.max_memory`, "it tunes Flink", ""},
	{`index\.(bootstrap\.enabled|partition\.regex|state\.ttl)`, "stored keys are always found", ""},
	{`--force-empty-sync`, "a catalog is synced at the start and after every commit", ""},
	{`--bootstrap-.*`, "nothing is bootstrapped", ""},
	{`(hoodie\.datasource\.)?hive_sync\..*|hoodie\.(datasource\.)?meta[._]sync\..*`, "a metastore is reached over Thrift, and a sync tunes itself", ""},
	{`--(max-pending-.*|retry-last-pending-.*)|hoodie\.(clustering|compaction|compact|clean|cleaner|archive)\..*|(compaction|clustering|clean|archive)\..*|hoodie\.keep\.max\.commits`, "services choose this for themselves", ""},
	{`hoodie\.(write\.(lock\..*|concurrency\.mode|auto\.upgrade))`, "the lock is always taken, and a table is never upgraded", ""},
	{`hoodie\.metadata\..*|metadata\..*`, "the indexes that the table has are kept current, and hoodie.index.type chooses the record index", ""},
	{`hoodie\.metrics\..*`, "only the PROMETHEUS reporter is served, under names of its own", ""},
	{`hoodie\.(bloom|simple|record)\.index\..*|hoodie\.index\.(bloom|hbase)\..*|hoodie\.(parquet|logfile|copyonwrite)\..*|hoodie\.merge\.small\.file\.group.*|hoodie\.(combine\.before\.delete|auto\.commit|avro\.schema\.validate|merge\.allow\.duplicate\.on\.inserts)|hoodie\.datasource\.write\.(row\.writer\.enable|reconcile\.schema)`, "it changes no result", ""},
	{`hoodie\.streamer\.source\.kafka\.(checkpoint\.trigger|minPartitions|enable\.failOnDataLoss)|hoodie\.streamer\.(jdbc\.(driver\.class|storage\.level|incr\.fallback\.to\.full\.fetch)|csv\.(inferSchema|multiLine)|source\.hoodieincr\.(drop\.all\.meta\.fields\.from\.source|file\.format)|schemaprovider\.spark_avro_post_processor\.enable)`, "it changes no result", ""},
	{`(value\.)?debezium-json\.schema-include|(value\.)?(debezium-)?json\.(timestamp-format\.standard|fail-on-missing-field)|read\..*`, "it changes no result", ""},
}

// weighty matches the keys that would be likely to change the result, were they understood.
var weighty = regexp.MustCompile(`^(--|hoodie\.(streamer|datasource\.write|keygen|payload|bucket|table)\.|(scan|value|key|write|index)\.)`)

func matches(pattern, text string) bool {
	return regexp.MustCompile(`(?i)\A(?:` + pattern + `)\z`).MatchString(text)
}

// settleTheRest judges the settings that nothing has asked for.
func (s *settings) settleTheRest() {
	known := slices.Concat(slices.Sorted(maps.Keys(s.asked)), kafka.Properties())
	for key, setting := range s.given {
		if setting.Status != "" {
			continue
		}
		at := slices.IndexFunc(rules, func(r rule) bool { return matches(r.keys, key) })
		isSpecific := at >= 0 && (rules[at].harmless != "" || strings.HasPrefix(key, "--"))
		switch meant := nearest(key, known); {
		case meant != "" && !isSpecific:
			setting.refuse("unknown; did you mean %s?", meant)
		case at >= 0 && (rules[at].harmless == "" || matches(rules[at].harmless, strings.TrimSpace(setting.Value))):
			setting.mark(NotNeeded, rules[at].note)
		case at >= 0:
			s.asked[key] = true
			setting.refuse("%s", rules[at].note)
		case weighty.MatchString(key):
			setting.refuse("unknown, and it might change the result")
		default:
			setting.Status = Unknown
		}
	}
}

// realNeighbours are keys of Hudi's or Flink's that are a slip away from one that is honoured.
var realNeighbours = []string{"hoodie.keep.max.commits", "archive.max_commits"}

// nearest returns the known key that a slip of the hand would make into the given one, if there is one.
func nearest(key string, known []string) (best string) {
	least := min(3, 1+len(key)/5)
	for _, candidate := range known {
		if d := distance(strings.ToLower(key), strings.ToLower(candidate), least); d < least && !slices.Contains(realNeighbours, key) {
			best, least = candidate, d
		}
	}
	return best
}

// distance counts the edits between two texts, up to a most.
func distance(a, b string, most int) int {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" || most == 0 {
		return min(len(a)+len(b), most)
	}
	return 1 + min(distance(a[1:], b, most-1), distance(a, b[1:], most-1), distance(a[1:], b[1:], most-1))
}
