//go:build interop

package interop_test

import (
	"testing"

	"github.com/hudi-go/hudi/table"
)

// cowBySpark returns a table of items that Spark has yet to create, with these options besides its key, partition and ordering.
func cowBySpark(t *testing.T, peer cowPeer, options cowOptions) *cowTable {
	c := cowFolder(t, peer, table.SchemaOf[cowItem]())
	c.options = cowWith(cowOptions{
		"hoodie.datasource.write.recordkey.field":     "id",
		"hoodie.datasource.write.partitionpath.field": "part",
		"hoodie.datasource.write.precombine.field":    "ts",
	}, options)
	return c
}

// adopt opens a table that Spark has created, and supplies the merge rule that Hudi 0.15 does not record.
func (c *cowTable) adopt(opts ...table.Option) {
	c.t.Helper()
	if c.open(opts...); c.version == 6 {
		c.refuses(cowItems(2, 0), table.ErrInvalid, "Config.Merge")
		c.configure(func(config *table.Config) { config.Merge = table.CommitTime })
	}
}

func (c *cowTable) configure(change func(*table.Config)) {
	c.t.Helper()
	c.must(c.ours.Configure(c.t.Context(), change))
}

// takeTurns changes a table that holds items 0 to 19, and has Spark carry on.
func (c *cowTable) takeTurns() {
	c.t.Helper()
	if commit := c.upsert(cowItems(2, cowSpan(12, 24, 1)...)); commit.Updates != 8 || commit.Inserts != 5 {
		c.t.Errorf("the upsert reports %+v, want 8 updates and 5 inserts", commit.Totals)
	}
	c.delete(cowItems(0, 2, 13, 23))
	c.same("Spark's snapshot of our writes", c.sparkRead(nil), c.rows())
	c.sparkWrite(cowItems(3, 0, 2, 12, 21, 24, 25), nil)
	c.check()
}

// Spark's default codec is gzip, so all of these have it.
func TestCOWWeWriteSparksTables(t *testing.T) {
	tests := []struct {
		name, operation string
		options         cowOptions
	}{
		{"two-level lists and a bloom index", "upsert", cowOptions{"hoodie.index.type": "BLOOM"}},
		{"three-level lists and a complex key of one field", "bulk_insert", cowOptions{
			"hoodie.datasource.write.keygenerator.class":      "org.apache.hudi.keygen.ComplexKeyGenerator",
			"hoodie.datasource.write.hive_style_partitioning": "true",
		}},
		{"no meta fields", "upsert", cowOptions{"hoodie.populate.meta.fields": "false"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			cowEach(t, cowPeers, func(t *testing.T, peer cowPeer) {
				c := cowBySpark(t, peer, test.options)
				c.sparkWrite(cowItems(1, cowSpan(0, 19, 1)...), cowOptions{cowOperation: test.operation})
				c.adopt()
				c.takeTurns()
			})
		})
	}
}

func TestCOWWeWriteSparksSQLTables(t *testing.T) {
	cowEach(t, cowPeers, func(t *testing.T, peer cowPeer) {
		c := cowBySpark(t, peer, nil)
		rows := cowItems(1, cowSpan(0, 19, 1)...)
		c.must(c.spark().Python(`frame_of(**args).createOrReplaceTempView("new_items")`, map[string]any{"avro_schema": c.schema.Avro("items"), "rows": rows}, nil))
		c.sql(`CREATE TABLE $t (id string, ts bigint, n bigint, note string, price decimal(10,2), tags array<string>,
			epoch bigint, day string, place string, part string) USING hudi PARTITIONED BY (part) LOCATION '$path'
			TBLPROPERTIES (primaryKey = 'id', preCombineField = 'ts')`, "INSERT INTO $t SELECT * FROM new_items")
		c.remember(rows)
		c.adopt()
		c.takeTurns()
	})
}

// Spark records nothing of a bucket index, and a write that guessed would put keys in the wrong files.
func TestCOWWeWriteSparksBuckets(t *testing.T) {
	cowEach(t, cowPeers, func(t *testing.T, peer cowPeer) {
		c := cowBySpark(t, peer, cowOptions{"hoodie.index.type": "BUCKET", "hoodie.bucket.index.num.buckets": "3"})
		c.sparkWrite(cowItems(1, cowSpan(0, 19, 1)...), nil)
		c.adopt()
		setBuckets := func(n int) {
			c.configure(func(config *table.Config) { config.Index = table.Index{Type: table.BucketIndex, Buckets: n} })
		}
		c.refuses(cowItems(2, 0), table.ErrInvalid, "hoodie.bucket.index.num.buckets")
		setBuckets(4)
		c.refuses(cowItems(2, 0), table.ErrInvalid, "Config.Index.Buckets")
		setBuckets(3)
		c.takeTurns()
	})
}
