package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/catalog/glue"
	"github.com/hudi-go/hudi/catalog/hive"
)

const (
	flinkSyncKey = "hive_sync."
	syncKey      = "hoodie.datasource." + flinkSyncKey
	glueKey      = "hoodie.datasource.meta.sync.glue."

	hiveTool, glueTool = "HiveSyncTool", "AwsGlueCatalogSyncTool"
)

// syncKeys returns Hudi's and Flink's keys for an option, which may have several names.
func syncKeys(names ...string) (keys []string) {
	for _, name := range names {
		keys = append(keys, syncKey+name, flinkSyncKey+name)
	}
	return keys
}

func (j *Job) describeCatalogs(ctx context.Context) {
	s := j.settings
	hiveAsked := s.isOn(false, "--enable-hive-sync")
	enabled := hiveAsked
	for _, key := range append(syncKeys("enable", "enabled"), "--enable-sync", "hoodie.datasource.meta.sync.enable", "hoodie.datasource.meta_sync.enable") {
		enabled = s.isOn(false, key) || enabled
	}
	s.within(enabled, func() {
		tools, target := j.syncTools(), j.syncTarget()
		j.Streamer.IgnoreSyncErrors = s.isOn(false, syncKeys("ignore_exceptions")...)
		s.within(hiveAsked || slices.Contains(tools, hiveTool), func() { j.describeMetastore(target) })
		s.within(slices.Contains(tools, glueTool), func() { j.describeGlue(ctx, target) })
	})
}

func (j *Job) syncTools() []string {
	modes := map[string]string{"hms": hiveTool, "jdbc": hiveTool, "hiveql": hiveTool, "glue": glueTool}
	return parsed(j.settings, []string{choice(j.settings, hiveTool, modes, syncKeys("mode")...)}, func(classes string) (tools []string, _ error) {
		for class := range strings.SplitSeq(classes, ",") {
			tool := simpleName(strings.TrimSpace(class))
			if tools = append(tools, tool); tool != hiveTool && tool != glueTool {
				return nil, fmt.Errorf("use %s or %s", hiveTool, glueTool)
			}
		}
		return tools, nil
	}, "--sync-tool-classes", "hoodie.meta.sync.client.tool.class")
}

func (j *Job) syncTarget() catalog.Target {
	s := j.settings
	for _, name := range []string{"create_managed_table", "bucket_sync", "use_pre_apache_input_format"} {
		s.refuseUnless("false", "only plain external tables are registered", syncKey+name)
	}
	s.refuseUnless("true", "Spark's properties are always registered", syncKey+"sync_as_datasource")
	s.refuseUnless("false", "partitions are always registered", "hoodie.meta.sync.no_partition_metadata")
	s.refuseUnless("false", "a table is never dropped from a catalog", syncKey+"recreate_table_on_error", glueKey+"recreate_table_on_error")
	target := catalog.Target{
		Database: s.text(append(syncKeys("database", "db"), "hoodie.database.name")...), Table: s.text(syncKeys("table")...),
		RequireDatabase: !s.isOn(true, syncKeys("auto_create_database", "auto_create_db")...), Views: j.views(),
		Timestamps: s.isOn(j.isFlink(), syncKeys("support_timestamp")...),
		Comments:   s.isOn(false, syncKey+"sync_comment"), OmitMeta: s.isOn(false, syncKey+"omit_metadata_fields"),
		Properties:      parsed(s, nil, parsePairs, syncKeys("table_properties")...),
		SerDeProperties: parsed(s, nil, parsePairs, syncKeys("serde_properties")...),
		PartitionValues: choice(s, nil, extractors, syncKeys("partition_extractor_class")...),
	}
	for _, field := range s.fields(syncKeys("partition_fields")...) {
		name, _, _ := strings.Cut(field, ":") // the custom key generator's kind
		target.PartitionKeys = append(target.PartitionKeys, name)
	}
	return target
}

// refuseUnless accepts only the value of some keys that changes nothing.
func (s *settings) refuseUnless(harmless, why string, keys ...string) {
	for _, key := range keys {
		if setting := s.find(key); setting != nil && !strings.EqualFold(strings.TrimSpace(setting.Value), harmless) {
			setting.refuse("%s", why)
		}
	}
}

func (j *Job) views() []catalog.View {
	s := j.settings
	views := []catalog.View{{Suffix: "_ro", ReadOptimized: true}, {Suffix: "_rt"}}
	plainSnapshot := s.isOn(true, "hoodie.meta.sync.sync_snapshot_with_table_name")
	if s.isOn(false, syncKeys("skip_ro_suffix")...) {
		views[0].Suffix = ""
	} else if plainSnapshot {
		views = append(views, catalog.View{})
	}
	return choice(s, views, map[string][]catalog.View{"ALL": views, "RO": {{ReadOptimized: true}}, "RT": {{}}}, syncKeys("table.strategy")...)
}

// parsePairs reads lines of KEY=VALUE. A properties file can part them only by a written \n.
func parsePairs(text string) (map[string]string, error) {
	pairs := map[string]string{}
	for line := range strings.Lines(strings.ReplaceAll(text, `\n`, "\n")) {
		key, value, _ := strings.Cut(line, "=")
		if key = strings.TrimSpace(key); key != "" {
			pairs[key] = strings.TrimSpace(value)
		} else if strings.TrimSpace(line) != "" {
			return nil, errors.New(`give KEY=VALUE, with \n between two`)
		}
	}
	return pairs, nil
}

var extractors = map[string]func(path string) ([]string, error){
	"MultiPartKeysValueExtractor": nil, "HiveStylePartitionValueExtractor": nil, "NonPartitionedExtractor": nil,
	"SinglePartPartitionValueExtractor":       func(path string) ([]string, error) { return []string{strings.ReplaceAll(path, "/", "-")}, nil },
	"SlashEncodedDayPartitionValueExtractor":  dashedDate(3),
	"SlashEncodedHourPartitionValueExtractor": dashedDate(4),
}

// dashedDate reads such folders as 2024/1/31 or y=2024/m=01/d=31 as the one value 2024-01-31.
func dashedDate(depth int) func(string) ([]string, error) {
	return func(path string) ([]string, error) {
		folders := strings.Split(path, "/")
		for i, folder := range folders {
			n, err := strconv.ParseUint(folder[strings.Index(folder, "=")+1:], 10, 16)
			if err != nil || len(folders) != depth {
				return nil, fmt.Errorf("its path is not %d numbers", depth)
			}
			folders[i] = fmt.Sprintf("%02d", n)
		}
		return []string{strings.Join(folders, "-")}, nil
	}
}

func (j *Job) describeMetastore(target catalog.Target) {
	s := j.settings
	options := hive.Options{URIs: s.fields(append(syncKeys("metastore.uris"), "hive.metastore.uris")...), ConfDir: s.text(flinkSyncKey + "conf.dir")}
	if s.idle {
		return
	}
	metastore, err := hive.New(options)
	if err != nil {
		s.lack("%smetastore.uris: %w", syncKey, err)
		return
	}
	target.Catalog, j.closers = metastore, append(j.closers, metastore)
	j.Streamer.Catalogs = append(j.Streamer.Catalogs, target)
}

func (j *Job) describeGlue(ctx context.Context, target catalog.Target) {
	const awsKey = "hoodie.aws."
	s := j.settings
	s.refuseUnless("", "name the role in an AWS profile", awsKey+"role.arn")
	target.Database, target.Table = cmp.Or(s.text(glueKey+"database_name"), target.Database), cmp.Or(s.text(glueKey+"table_name"), target.Table)
	options := glue.Options{
		Region: s.text(awsKey + "glue.region"), Endpoint: s.text(awsKey + "glue.endpoint"), CatalogID: s.text(glueKey + "catalogId"),
		KeepVersions: !s.isOn(true, glueKey+"skip_table_archive"),
	}
	if id, secret, token := s.text(awsKey+"access.key"), s.text(awsKey+"secret.key"), s.text(awsKey+"session.token"); id != "" {
		options.Credentials = credentials.NewStaticCredentialsProvider(id, secret, token)
	}
	if s.idle {
		return
	}
	var err error
	if target.Catalog, err = glue.New(ctx, options); err != nil {
		s.lack("%w", err)
		return
	}
	j.Streamer.Catalogs = append(j.Streamer.Catalogs, target)
}
