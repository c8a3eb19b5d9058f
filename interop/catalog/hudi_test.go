//go:build interop

package catalog

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/table"
)

const hiveSyncTool = `
properties = jvm.java.util.Properties()
for key, value in args.items():
    properties.setProperty("hoodie.datasource." + key, value)
jvm.org.apache.hudi.hive.HiveSyncTool(properties, spark._jsc.hadoopConfiguration()).syncHoodieTable()
`

func (p peers) syncWithHudi(orders *table.Table, database string) {
	must(0, p.spark.Python(hiveSyncTool, map[string]string{
		"meta.sync.base.path": orders.Location().URI, "write.partitionpath.field": strings.Join(orders.Config().Partition, ","),
		"hive_sync.mode": "hms", "hive_sync.metastore.uris": p.uri, "hive_sync.database": database, "hive_sync.table": "orders",
	}, nil))
}

func (p peers) dateFoldersLikeHudi(t *testing.T) {
	type row struct {
		ID  int64  `hudi:"id,key"`
		Day string `hudi:"day,partition"`
	}
	orders := create(t, table.Config{Schema: table.SchemaOf[row]()})
	must(orders.Upsert(t.Context(), table.Structs([]row{{1, "2024/01/31"}})))
	syncTwice(t, orders, catalog.Target{Catalog: p.metastore, Database: "ours"})
	p.syncWithHudi(orders, "theirs")
	testkit.SameLines(t, p.describe(t, "ours", "orders"), p.describe(t, "theirs", "orders"))
}

// likeHudi compares what the two register, and has each go on from the other.
func (p peers) likeHudi(t *testing.T) {
	type row struct {
		ID     int64     `hudi:"id,key"`
		Region string    `hudi:"region,partition"`
		Day    time.Time `hudi:"day,date,partition"`
		At     *time.Time
		Price  string `hudi:"price,decimal(10,2)"`
		Raw    []byte
		Tags   []int32
		Rates  map[string]float32
		In     struct {
			Paid bool
			Sum  *float64
		} `hudi:"nest"`
	}
	orders := create(t, table.Config{Schema: table.SchemaOf[row](), Type: table.MergeOnRead})
	ours := func(database string) { syncTwice(t, orders, catalog.Target{Catalog: p.metastore, Database: database}) }
	for i, databases := range [][2]string{{"a", "b"}, {"b", "a"}} {
		must(orders.Upsert(t.Context(), table.Structs([]row{{ID: 1, Region: "e u", Day: time.Unix(int64(i)*86400, 0).UTC(), Price: "1.50"}})))
		ours(databases[0])
		p.syncWithHudi(orders, databases[1])
		for _, name := range []string{"orders", "orders_ro", "orders_rt"} {
			testkit.SameLines(t, p.describe(t, databases[0], name), p.describe(t, databases[1], name))
		}
	}
	p.gives(t, "SELECT region, day, price, nest.Paid FROM b.orders_rt", "e u|1970-01-01|1.50|False", "e u|1970-01-02|1.50|False")
}

func (p peers) describe(t *testing.T, database, name string) []string {
	found := must(p.metastore.Table(t.Context(), database, name))
	lines := []string{found.Location, fmt.Sprint(found.Columns), fmt.Sprint(found.PartitionKeys), fmt.Sprint(found.Format)}
	for _, key := range slices.Sorted(maps.Keys(found.Properties)) {
		var value any = found.Properties[key]
		if strings.Contains(key, ".schema.part.") {
			// Hudi 0.15 says that no list can hold a null.
			must(0, json.Unmarshal([]byte(strings.ReplaceAll(found.Properties[key], `"containsNull":false`, `"containsNull":true`)), &value))
		}
		// On version 6, Hudi takes a file's time for the completion time.
		if !strings.HasPrefix(key, "hudi-go.") && key != "transient_lastDdlTime" && (key != "last_commit_completion_time_sync" || *release != "0.15.0") {
			lines = append(lines, fmt.Sprint(key, "=", value))
		}
	}
	for _, partition := range must(p.metastore.Partitions(t.Context(), found)) {
		lines = append(lines, fmt.Sprintf("%q", partition))
	}
	return slices.Sorted(slices.Values(lines))
}
