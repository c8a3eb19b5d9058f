package job

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/table"
)

// change is what some settings do to a table's. It leaves alone whatever they do not mention.
type change func(c *table.Config, isNew bool) error

// describeTable leaves the judging of what can change on an existing table to Configure.
func (j *Job) describeTable() {
	changes := []change{j.identity(), j.partitioning(), j.merging(), j.indexing(), j.metadata(), j.files(), j.services()}
	j.Streamer.Configure = func(c *table.Config) (err error) {
		isNew := c.Name == ""
		for _, apply := range changes {
			err = errors.Join(err, apply(c, isNew))
		}
		return err
	}
}

// setFields keeps the table's own spelling of the same fields.
func setFields(stored *[]string, given []string) {
	if len(given) > 0 && !slices.EqualFunc(*stored, given, strings.EqualFold) {
		*stored = given
	}
}

// toggle returns a function that sets a switch, if one of the keys is given.
func (s *settings) toggle(keys ...string) func(*bool) {
	value, given := s.isOn(false, keys...), s.has(keys...)
	return func(stored *bool) {
		if given {
			*stored = value
		}
	}
}

func (j *Job) identity() change {
	s := j.settings
	name, version := s.text("--target-table", "hoodie.table.name", writeKey+"table.name"), s.count(0, "hoodie.write.table.version")
	kind := choice(s, "", map[string]config.TableType{"COPY_ON_WRITE": table.CopyOnWrite, "COW": table.CopyOnWrite, "MERGE_ON_READ": table.MergeOnRead, "MOR": table.MergeOnRead},
		"--table-type", writeKey+"table.type", "table.type", "hoodie.table.type")
	key := s.fields(writeKey+"recordkey.field", "hoodie.table.recordkey.fields")
	var cdc config.CDCMode
	s.within(s.isOn(false, "hoodie.table.cdc.enabled", "cdc.enabled"), func() {
		modes := map[string]config.CDCMode{string(config.CDCBeforeAfter): config.CDCBeforeAfter, string(config.CDCBefore): config.CDCBefore, string(config.CDCKeyOnly): config.CDCKeyOnly}
		if mode := choice(s, config.CDCBeforeAfter, modes, "hoodie.table.cdc.supplemental.logging.mode", "cdc.supplemental.logging.mode"); !s.idle {
			cdc = mode
		}
	})
	zone := choice(s, "", map[string]string{"UTC": "UTC", "LOCAL": ""}, "hoodie.table.timeline.timezone")
	return func(c *table.Config, isNew bool) error {
		if !isNew && kind != "" && kind != c.Type {
			return errs.New(errs.Invalid, "the table is %s, not %s: `hudi configure` converts it", c.Type, kind)
		}
		c.Name, c.Version, c.Type, c.CDC = cmp.Or(c.Name, name), cmp.Or(c.Version, version), cmp.Or(c.Type, kind), cmp.Or(cdc, c.CDC)
		c.TimelineZone = cmp.Or(c.TimelineZone, zone)
		setFields(&c.Key, key)
		return nil
	}
}

var dateFormat = regexp.MustCompile(`(?i)^date_format\(\s*([\w.]+)\s*,\s*['"](.+)['"]\s*\)$`)

func (j *Job) partitioning() change {
	s := j.settings
	generator := parsed(s, "", func(name string) (config.KeyGenerator, error) {
		kind, known := keygen.ParseKind(name)
		if !known {
			if kind, known = keygen.ParseKind("org.apache.hudi.keygen." + simpleName(name)); !known {
				return "", errors.New("it names Java code: use Hudi's simple, complex, non-partitioned, timestamp-based or custom generator")
			}
		}
		return config.KeyGenerator(kind), nil
	}, writeKey+"keygenerator.class", writeKey+"keygen.class", writeKey+"keygenerator.type")
	format := config.Time(keygen.TimeFromProperties(func(key string) string { return s.text(canonical(key)) }))
	var fields, timeFields []string
	const partitionKey = writeKey + "partitionpath.field"
	if call := dateFormat.FindStringSubmatch(s.text(partitionKey)); call != nil {
		fields, format.OutputFormat, generator = call[1:2], call[2], ""
	} else {
		for _, field := range s.fields(partitionKey) {
			name, kind, _ := strings.Cut(field, ":")
			if fields = append(fields, name); strings.EqualFold(kind, "TIMESTAMP") {
				timeFields = append(timeFields, name)
			}
		}
	}
	if generator == config.TimestampKeys || len(timeFields) > 0 {
		format.OutputFormat = cmp.Or(format.OutputFormat, "yyyy-MM-dd")
	} else if generator != "" {
		format = config.Time{}
	}
	if generator == config.NonPartitionedKeys {
		fields = nil
	}
	switches := []func(*bool){s.toggle(writeKey + "hive_style_partitioning"), s.toggle(writeKey + "partitionpath.urlencode"), s.toggle(writeKey + "keygenerator.consistent.logical.timestamp.enabled")}
	return func(c *table.Config, isNew bool) error {
		setFields(&c.Partition, fields)
		for i, stored := range []*bool{&c.Keys.HiveStyle, &c.Keys.URLEncode, &c.Keys.TimestampAsText} {
			switches[i](stored)
		}
		if isNew && (len(fields) > 0 || generator != config.SimpleKeys) {
			c.Keys.Generator = generator
		}
		if format.OutputFormat != "" && format.OutputFormat != c.Keys.Time.OutputFormat && len(fields) > 0 && c.Schema != nil {
			_, field := c.Schema.Row().Find(slices.Concat(timeFields, fields)[0])
			c.Keys.Time, c.Keys.TimeFields = withDefaults(format, field), timeFields
		}
		return nil
	}
}

// withDefaults takes text to be ISO 8601 and a number to be milliseconds, unless the settings say otherwise.
func withDefaults(t config.Time, field *schema.Type) config.Time {
	switch {
	case field == nil || t.Type != "" && t.Type != "DATE_STRING" || len(t.InputFormats) > 0:
	case field.Kind == schema.Long:
		t.Type = "EPOCHMILLISECONDS"
	case field.Kind == schema.String:
		t.Type, t.InputZone, t.InputFormats = "DATE_STRING", cmp.Or(t.InputZone, "UTC"), []string{"yyyy-MM-dd"}
		for _, clock := range []string{"'T'HH:mm:ss", " HH:mm:ss"} {
			for _, end := range []string{"", "Z", ".SSSSSSSSS", ".SSSSSSSSSZ"} {
				t.InputFormats = append(t.InputFormats, "yyyy-MM-dd"+clock+end)
			}
		}
	}
	return t
}

func (j *Job) merging() change {
	s := j.settings
	ordering := s.fields("--source-ordering-field", "--source-ordering-fields", writeKey+"precombine.field", "hoodie.table.ordering.fields",
		"hoodie.payload.ordering.field", "precombine.field", "write.precombine.field", "ordering.fields")
	rule := parsed(s, "", func(class string) (config.MergeRule, error) {
		if rule := props.RuleOfPayload(class); rule != "" {
			return rule, nil
		}
		return "", errors.New("it names Java code: use one of Hudi's own payloads")
	}, "--payload-class", writeKey+"payload.class", "hoodie.compaction.payload.class", "payload.class", "write.payload.class")
	rule = cmp.Or(rule, choice(s, "", map[string]config.MergeRule{"EVENT_TIME_ORDERING": table.EventTime, "COMMIT_TIME_ORDERING": table.CommitTime, "CUSTOM": rule},
		"--merge-mode", "--record-merge-mode", "hoodie.write.record.merge.mode", "hoodie.record.merge.mode"))
	class := j.sourceClass()
	ofSource := map[string]config.MergeRule{"PostgresDebeziumSource": config.PostgresDebezium, "MysqlDebeziumSource": config.MySQLDebezium}[class]
	rule = cmp.Or(rule, ofSource)
	unordered := slices.Contains(ordering, "no_precombine") || rule == config.PostgresDebezium || rule == config.MySQLDebezium // whose rule has its own
	return func(c *table.Config, isNew bool) error {
		if ofSource != "" && rule == ofSource && c.Merge != "" && c.Merge != rule {
			return errs.New(errs.Invalid, "%s needs the merge rule %s, but the table has %s: use JsonKafkaSource with format=debezium-json, "+
				"or AvroKafkaSource with format=debezium-avro-confluent", class, rule, c.Merge)
		}
		if c.Merge = cmp.Or(rule, c.Merge); !isNew && c.Merge == "" { // version 6 need not record HoodieStreamer's default
			c.Merge = table.CommitTime
		}
		if unordered {
			return nil
		}
		if setFields(&c.Ordering, ordering); isNew && len(ordering) == 0 && len(c.Key) > 0 && c.Merge != table.CommitTime {
			if _, ts := c.Schema.Row().Find("ts"); ts != nil && !ts.Nested() {
				c.Ordering = []string{"ts"}
			}
		}
		return nil
	}
}

func (j *Job) indexing() change {
	s := j.settings
	byRecord := table.Index{Type: table.RecordIndex, Global: true}
	index := choice(s, table.Index{}, map[string]table.Index{
		"SIMPLE": {Type: table.SimpleIndex}, "BLOOM": {Type: table.BloomIndex}, "BUCKET": {Type: table.BucketIndex}, "FLINK_STATE": {},
		"GLOBAL_SIMPLE": {Type: table.SimpleIndex, Global: true}, "GLOBAL_BLOOM": {Type: table.BloomIndex, Global: true},
		"RECORD_INDEX": byRecord, "GLOBAL_RECORD_LEVEL_INDEX": byRecord, "HBASE": byRecord, "INMEMORY": {Global: true},
	}, "hoodie.index.type", "index.type")
	usualBuckets, isBucket := 256, index.Type == table.BucketIndex
	if j.isFlink() {
		usualBuckets = 4
	}
	s.within(isBucket, func() {
		index.Buckets, index.BucketFields = s.count(0, "hoodie.bucket.index.num.buckets"), s.fields("hoodie.bucket.index.hash.field")
	})
	s.within(!isBucket, func() { index.Global = s.isOn(index.Global || j.isFlink() && !isBucket, "index.global.enabled") })
	// Of the other modes, the lock that is always taken does the work.
	mode := s.given["hoodie.write.concurrency.mode"]
	nonBlocking := mode != nil && strings.EqualFold(strings.TrimSpace(mode.Value), "NON_BLOCKING_CONCURRENCY_CONTROL")
	if nonBlocking {
		mode.mark(Honoured, "")
	}
	return func(c *table.Config, _ bool) error {
		c.NonBlocking = c.NonBlocking || nonBlocking
		c.Index.Type = cmp.Or(index.Type, c.Index.Type)
		if c.Index.Global = c.Index.Global || index.Global && c.Index.Type != table.BucketIndex; isBucket {
			c.Index.Buckets = cmp.Or(index.Buckets, c.Index.Buckets, usualBuckets)
			setFields(&c.Index.BucketFields, index.BucketFields)
		}
		return nil
	}
}

func (j *Job) metadata() change {
	s := j.settings
	enabled := s.toggle("hoodie.metadata.enable", "metadata.enabled")
	stats := s.toggle("hoodie.metadata.index.column.stats.enable", "metadata.index.column.stats.enabled")
	every := s.count(0, "hoodie.metadata.compact.max.delta.commits", "metadata.compaction.delta_commits")
	return func(c *table.Config, _ bool) error {
		enabled(&c.Metadata.Enabled)
		stats(&c.Metadata.Stats)
		c.Metadata.CompactEvery = cmp.Or(every, c.Metadata.CompactEvery)
		return nil
	}
}

func (j *Job) files() change {
	const smallKey = "hoodie.parquet.small.file.limit"
	s := j.settings
	maxSize := cmp.Or(s.number(0, "hoodie.parquet.max.file.size"), s.number(0, "write.parquet.max.file.size")<<20)
	small := s.number(0, smallKey)
	if s.has(smallKey) && small == 0 {
		small = -1
	}
	codec := choice(s, "", map[string]string{"snappy": "snappy", "zstd": "zstd", "gzip": "gzip", "uncompressed": "uncompressed", "none": "uncompressed"}, "hoodie.parquet.compression.codec")
	return func(c *table.Config, _ bool) error {
		c.Files.MaxSize, c.Files.SmallSize, c.Files.Codec = cmp.Or(maxSize, c.Files.MaxSize), cmp.Or(small, c.Files.SmallSize), cmp.Or(codec, c.Files.Codec)
		return nil
	}
}

func (j *Job) services() change {
	compaction, clustering, retention := j.compaction(), j.clustering(), j.retention()
	return func(c *table.Config, _ bool) error {
		if compaction.Commits > 0 || compaction.Elapsed > 0 {
			c.Compaction.Commits, c.Compaction.Elapsed, c.Compaction.Both = compaction.Commits, compaction.Elapsed, compaction.Both
		}
		c.Clustering.TargetSize, c.Clustering.SmallSize = cmp.Or(clustering.TargetSize, c.Clustering.TargetSize), cmp.Or(clustering.SmallSize, c.Clustering.SmallSize)
		setFields(&c.Clustering.SortBy, clustering.SortBy)
		keeps := func(r table.Retention) bool { return r.Commits > 0 || r.Age > 0 || r.FileVersions > 0 }
		if keeps(retention) {
			c.Retention.Commits, c.Retention.Age, c.Retention.FileVersions = retention.Commits, retention.Age, retention.FileVersions
		} else if !keeps(c.Retention) { // also on Spark's table, since the job that this one replaces cleaned it
			c.Retention.Commits, c.Retention.Age = 10, 15*time.Minute
		}
		c.Retention.ActiveCommits = cmp.Or(retention.ActiveCommits, c.Retention.ActiveCommits)
		for stored, given := range map[*config.Mode]config.Mode{&c.Compaction.Mode: compaction.Mode, &c.Clustering.Mode: clustering.Mode, &c.Retention.Mode: retention.Mode} {
			*stored = cmp.Or(given, *stored)
		}
		if j.Streamer.Continuous {
			c.Compaction.Mode, c.Retention.Mode = cmp.Or(c.Compaction.Mode, table.Background), cmp.Or(c.Retention.Mode, table.Background)
		}
		return nil
	}
}

func (j *Job) compaction() (c table.Compaction) {
	s := j.settings
	type trigger struct{ commits, elapsed, both bool }
	by := choice(s, trigger{commits: true}, map[string]trigger{
		"NUM_COMMITS": {commits: true}, "NUM_COMMITS_AFTER_LAST_REQUEST": {commits: true}, "TIME_ELAPSED": {elapsed: true},
		"NUM_OR_TIME": {true, true, false}, "NUM_AND_TIME": {true, true, true},
	}, "hoodie.compact.inline.trigger.strategy", "compaction.trigger.strategy")
	s.within(by.commits, func() { c.Commits = s.count(0, "hoodie.compact.inline.max.delta.commits", "compaction.delta_commits") })
	s.within(by.elapsed, func() {
		c.Elapsed = s.seconds(0, "hoodie.compact.inline.max.delta.seconds", "compaction.delta_seconds")
	})
	if c.Both = by.both; by.elapsed {
		c.Elapsed = cmp.Or(c.Elapsed, time.Hour)
	}
	if by.commits && by.elapsed {
		c.Commits = cmp.Or(c.Commits, 5)
	}
	inline, async := s.isOn(false, "hoodie.compact.inline"), s.isOn(true, "compaction.async.enabled", "hoodie.datasource.compaction.async.enable")
	if s.isOn(false, "--disable-compaction") || !async && !inline {
		c.Mode = table.Manual
	} else if inline {
		c.Mode = table.Inline
	}
	return c
}

func (j *Job) clustering() (c table.Clustering) {
	s, plan := j.settings, func(key string) []string {
		return []string{"hoodie.clustering.plan.strategy." + key, "clustering.plan.strategy." + key}
	}
	c.TargetSize, c.SmallSize, c.SortBy = s.number(0, plan("target.file.max.bytes")...), s.number(0, plan("small.file.limit")[0]), s.fields(plan("sort.columns")...)
	switch inline, async := s.isOn(false, "hoodie.clustering.inline"), s.isOn(false, "hoodie.clustering.async.enabled", "clustering.async.enabled"); {
	case inline:
		c.Mode = table.Inline
	case async:
		c.Mode = table.Background
	}
	return c
}

func (j *Job) retention() (r table.Retention) {
	s := j.settings
	both := func(key string, flink string) []string {
		return []string{"hoodie.clean." + key, "hoodie.cleaner." + key, "clean." + flink}
	}
	commits, hours, versions := both("commits.retained", "retain_commits"), both("hours.retained", "retain_hours"), both("fileversions.retained", "retain_file_versions")
	policy := "KEEP_LATEST_COMMITS"
	if !s.has(commits...) && s.has(hours...) {
		policy = "KEEP_LATEST_BY_HOURS"
	} else if !s.has(commits...) && s.has(versions...) {
		policy = "KEEP_LATEST_FILE_VERSIONS"
	}
	policies := map[string]string{"KEEP_LATEST_COMMITS": "commits", "KEEP_LATEST_BY_HOURS": "hours", "KEEP_LATEST_FILE_VERSIONS": "versions"}
	policy = choice(s, policies[policy], policies, both("policy", "policy")...)
	count := func(of string, usual int, keys []string) (n int) {
		s.within(policy == of, func() { n = s.count(usual, keys...) })
		if policy != of {
			return 0
		}
		return n
	}
	r.Commits, r.Age, r.FileVersions = count("commits", 0, commits), time.Duration(count("hours", 24, hours))*time.Hour, count("versions", 3, versions)
	r.ActiveCommits = s.count(0, "hoodie.keep.min.commits", "archive.min_commits")
	if async := s.isOn(false, "hoodie.clean.async", "hoodie.clean.async.enabled", "clean.async.enabled"); !s.isOn(true, "hoodie.clean.automatic") {
		r.Mode = table.Manual
	} else if async {
		r.Mode = table.Background
	}
	return r
}
