package job

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/catalogtest"
)

func TestCatalogSettings(t *testing.T) {
	const uris = " hive_sync.metastore.uris=thrift://127.0.0.1:1" // nothing connects before a run
	glue := " hoodie.aws.glue.region=us-east-1 hoodie.aws.access.key=tester hoodie.aws.secret.key=hunter2 hoodie.aws.glue.endpoint=" + catalogtest.ServeGlue(t).URL
	for given, want := range map[string]string{
		"--enable-sync=false hoodie.datasource.hive_sync.create_managed_table=true --force-empty-sync=true":                   "",
		"--enable-hive-sync=true hoodie.database.name=shop hoodie.datasource.hive_sync.password=hunter2" + uris:               "*hive.Metastore shop. [{_ro true} {_rt false} { false}] false [] map[];",
		"connector=hudi hive_sync.enable=true hive_sync.db=d hive_sync.table=t hive_sync.skip_ro_suffix=true" + uris:          "*hive.Metastore d.t [{ true} {_rt false}] true [] map[];",
		`hive_sync.enabled=true hive_sync.mode=GLUE hive_sync.table.strategy=RT hive_sync.table_properties=a=1\nb=x=y` + glue: "*glue.Catalog . [{ false}] false [] map[a:1 b:x=y];",
		"--enable-sync=true --sync-tool-classes=org.apache.hudi.hive.HiveSyncTool,AwsGlueCatalogSyncTool hoodie.datasource.meta.sync.glue.table_name=g " +
			"hoodie.datasource.hive_sync.table.strategy=RO hoodie.datasource.hive_sync.partition_fields=a:SIMPLE,b" + uris + glue: "*hive.Metastore . [{ true}] false [a b] map[];*glue.Catalog .g [{ true}] false [a b] map[];",
		"--enable-sync=true hoodie.datasource.hive_sync.create_managed_table=true" + uris:         "external",
		"--enable-sync=true hive_sync.partition_extractor_class=com.example.Mine" + uris:          "use one of",
		"--enable-sync=true hoodie.datasource.hive_sync.databse=shop" + uris:                      "did you mean",
		"--enable-sync=true hive_sync.mode=glue hoodie.aws.role.arn=arn:aws:iam::1:role/r" + glue: "AWS profile",
	} {
		j := &Job{settings: newSettings()}
		for _, setting := range strings.Fields(given) {
			key, value, _ := strings.Cut(setting, "=")
			j.settings.put(key, value)
		}
		j.describeCatalogs(t.Context())
		j.settings.settleTheRest()
		var got string
		for _, c := range j.Streamer.Catalogs {
			got += fmt.Sprintf("%T %s.%s %v %v %v %v;", c.Catalog, c.Database, c.Table, c.Views, c.Timestamps, c.PartitionKeys, c.Properties)
		}
		if err := j.settings.err(); err == nil && got != want || err != nil && (want == "" || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %s and %v, want %s", given, got, err, want)
		}
		if listed := fmt.Sprint(j.Settings()); strings.Contains(listed, "hunter2") {
			t.Errorf("a secret is shown: %s", listed)
		}
	}
}

func TestDashedDate(t *testing.T) {
	for path, want := range map[string]string{"2024/1/31": "[2024-01-31]", "y=2024/m=01/d=02": "[2024-01-02]", "2024/01": "[]", "2024/01/x": "[]"} {
		if got, err := dashedDate(3)(path); fmt.Sprint(got) != want || (err == nil) == (got == nil) {
			t.Errorf("%s: got %v and %v", path, got, err)
		}
	}
}
