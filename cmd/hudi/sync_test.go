package main

import (
	"net"
	"os"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/glue/types"

	"github.com/hudi-go/hudi/internal/catalogtest"
	"github.com/hudi-go/hudi/internal/testkit"
)

// withCatalogs returns a fake of Glue and a metastore that is down, and hides any real ones that the environment names.
func (sh *shell) withCatalogs() (_ *catalogtest.Glue, metastore string) {
	glue := catalogtest.ServeGlue(sh)
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": glue.URL, "AWS_REGION": "us-east-1", "AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "not-a-secret",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_PROFILE": "", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"HIVE_CONF_DIR": "", "HIVE_HOME": "", "SPARK_CONF_DIR": "", "SPARK_HOME": "", "HADOOP_CONF_DIR": "",
	} {
		sh.Setenv(name, value)
	}
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	sh.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return glue, "thrift://" + listener.Addr().String()
}

func TestSync(t *testing.T) {
	sh, _ := withOrders(t, "--table-type mor")
	glue, metastore := sh.withCatalogs()
	sync := "sync orders --glue --glue-endpoint " + glue.URL + " --database Shop --table sales --views plain-ro,rt --property a=b=c"
	sh.mentions(sh.ok(sync), `{"table":"shop.sales","created":true,"altered":false,"added":2,"dropped":0}`, `{"table":"shop.sales_rt","created":true`)
	sh.mentions(sh.ok(sync+" --full"), `{"table":"shop.sales","created":false,"altered":false,"added":0,"dropped":0}`)
	glue.Inspect("shop.sales", func(stored *types.TableInput, _ []types.PartitionInput) {
		sh.equal(stored.Parameters["a"]+" "+stored.StorageDescriptor.SerdeInfo.Parameters["hoodie.query.as.ro.table"], "b=c true")
	})

	sh.ok("write other orders.csv --key id")
	sh.fails("sync other --glue --glue-endpoint "+glue.URL+" --database shop --table sales", "belongs to a table at")
	sh.fails("sync orders --metastore "+metastore, "the metastore at 127.0.0.1")
	sh.fails("sync orders", "no metastore is named")
	sh.fails(sync+" --metastore "+metastore, "either")
	sh.fails("sync orders --glue-region eu-west-1", "either")
	sh.fails(sync+" --views all", "plain-ro")
}

func TestStreamSyncs(t *testing.T) {
	sh := withJob(t, "hoodie.datasource.hive_sync.database=shop", "hoodie.datasource.hive_sync.jdbcurl=jdbc:hive2://127.0.0.1:1")
	glue, metastore := sh.withCatalogs()
	sh.land("a.json", 1, record(1))
	sh.fails(stream+"--enable-hive-sync", "hive_sync.metastore.uris")
	sh.fails("read orders", "no Hudi table")

	status, _, log := sh.run(stream + "--enable-hive-sync --hoodie-conf hoodie.datasource.hive_sync.metastore.uris=" + metastore)
	sh.equal(status, 1)
	sh.mentions(log, "committed", "a catalog is behind")
	toGlue := "--enable-sync --force-empty-sync --sync-tool-classes org.apache.hudi.aws.sync.AwsGlueCatalogSyncTool --hoodie-conf hoodie.aws.glue.endpoint=" + glue.URL
	status, commits, log := sh.run(stream + toGlue)
	sh.equal(status, 0)
	sh.equal(commits, "")
	sh.mentions(log, "synced table=shop.orders created=true")
	sh.mentions(sh.ok("sync orders --glue --database shop --glue-endpoint "+glue.URL), `"created":false,"altered":false,"added":0`)
}
