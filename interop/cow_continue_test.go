//go:build interop

package interop_test

import (
	"fmt"
	"hash/crc32"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/table"
)

// A key that Spark's index misses is inserted again, and so shows twice.
func TestCOWSparkUpsertsWithEachIndex(t *testing.T) {
	indexes := []struct {
		index   table.Index
		options cowOptions
	}{
		{table.Index{Type: table.SimpleIndex}, cowOptions{"hoodie.index.type": "SIMPLE"}},
		{table.Index{Type: table.BloomIndex}, cowOptions{"hoodie.index.type": "BLOOM"}},
		{table.Index{Type: table.BucketIndex, Buckets: 3}, nil}, // the table's properties must tell Spark
	}
	cowEach(t, cowPeers, func(t *testing.T, peer cowPeer) {
		for _, test := range indexes {
			t.Run(string(test.index.Type), func(t *testing.T) {
				config := cowItemConfig()
				config.Index, config.Files = test.index, table.Files{SmallSize: -1, RowGroupRows: 16, PageRows: 4}
				c := cowCreate(t, peer, config)
				// Each row group has its own row in the bloom filter. Short last groups,
				// deletes and a second file make those rows differ in size.
				c.upsert(cowItems(1, cowSpan(0, 139, 1)...))
				c.upsert(cowItems(2, cowSpan(130, 149, 1)...))
				c.delete(cowItems(0, cowSpan(20, 70, 3)...))
				c.upsert(cowItems(3, 5, 75))

				// Spark is sent every key. It must also know from the table that a smaller ordering value loses.
				c.sparkWrite(cowItems(5, cowSpan(2, 159, 1)...), test.options, cowItems(0, 0, 1)...)
				c.upsert(cowItems(6, cowSpan(3, 170, 7)...))
				c.delete(cowItems(0, 4, 155))
				c.check()
			})
		}
	})
}

// Spark carries the rows that it does not change through Avro, and makes the others from its own types.
func TestCOWSparkRewritesEveryType(t *testing.T) {
	cowEach(t, cowPeers, func(t *testing.T, peer cowPeer) {
		w := cowCreateWide(t, peer, cowBothWays(cowRewritable(peer)...), "São Paulo 100%")
		w.upsert(w.batch(0, cowSpan(0, 49, 1)...))
		w.allowNullElements()
		w.sparkWrite(w.batch(1, cowSpan(0, 54, 6)...), nil)
		w.check()
		w.upsert(w.batch(2, cowSpan(0, 60, 5)...))
		w.check()
	})
}

// allowNullElements sets, until the test ends, what Spark needs to rewrite a list that holds a null.
func (c *cowTable) allowNullElements() {
	const setting, configuration = "parquet.avro.write-old-list-structure", "spark._jsc.hadoopConfiguration()"
	c.must(c.spark().Python(configuration+".set(args, 'false')", setting, nil))
	c.t.Cleanup(func() { c.must(c.spark().Python(configuration+".unset(args)", setting, nil)) })
}

// sql runs statements in which $t names a catalog table, with the settings that Session.Write has.
func (c *cowTable) sql(statements ...string) {
	c.t.Helper()
	const script = `
settings = {"hoodie.metadata.enable": "false", "hoodie.embed.timeline.server": "false", "hoodie.write.auto.upgrade": "false"}
try:
    for name, value in settings.items():
        spark.conf.set(name, value)
    for statement in args:
        spark.sql(statement)
finally:
    for name in settings:
        spark.conf.unset(name)
`
	replacer := strings.NewReplacer("$t", c.catalogName(), "$path", c.path)
	for i := range statements {
		statements[i] = replacer.Replace(statements[i])
	}
	c.must(c.spark().Python(script, statements, nil))
}

func (c *cowTable) catalogName() string {
	return fmt.Sprintf("items_%x", crc32.ChecksumIEEE([]byte(c.path)))
}

// register adds the table to Spark's catalog, and returns its name there.
func (c *cowTable) register() string {
	c.t.Helper()
	c.sql("CREATE TABLE $t USING hudi LOCATION '$path'")
	return c.catalogName()
}

// SQL finds a row's file by its meta columns, which a patched file carries over unchanged.
func TestCOWSparkSQLChangesOurTable(t *testing.T) {
	cowEach(t, cowPeers, func(t *testing.T, peer cowPeer) {
		config := cowItemConfig()
		config.Files = table.Files{SmallSize: -1, RowGroupRows: 4}
		c := cowCreate(t, peer, config)
		c.upsert(cowItems(1, cowSpan(0, 19, 1)...))
		c.upsert(cowItems(2, 0, 1, 20, 21))

		c.register()
		c.sql("UPDATE $t SET note = 'by SQL' WHERE n IN (0, 10, 20)", "DELETE FROM $t WHERE n IN (1, 11, 21)")
		for _, i := range []int{0, 10, 20} {
			c.model[cowKey(i)]["note"] = "by SQL"
			delete(c.model, cowKey(i+1))
		}
		c.upsert(cowItems(3, 2, 11))
		c.check()
	})
}

func TestCOWSparkAddsAMetadataTable(t *testing.T) {
	cowEach(t, cowPeers, func(t *testing.T, peer cowPeer) {
		c := cowCreate(t, peer, cowItemConfig())
		c.upsert(cowItems(1, cowSpan(0, 9, 1)...))
		c.upsert(cowItems(2, 0, 100))

		// Spark builds its column statistics from our footers, also for the partition that it leaves alone.
		c.options = cowOptions{"hoodie.metadata.enable": "true", "hoodie.metadata.index.column.stats.enable": "true"}
		c.sparkWrite(cowItems(3, 1, 11), nil)
		var got []spark.Row
		c.must(c.spark().Python(`result = rows_of(spark.read.format("hudi").options(**args["options"]).load(args["path"]).where("n > 10 AND price > 10"))`,
			map[string]any{"path": c.path, "options": cowWith(c.options, cowOptions{"hoodie.enable.data.skipping": "true"})}, &got))
		c.same("Spark's read with data skipping", got, []spark.Row{c.model[cowKey(11)], c.model[cowKey(100)]})

		c.upsert(cowItems(4, 2, 11, 12))
		c.check()
	})
}
