//go:build interop

package catalog

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/catalog/hive"
	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/catalogtest"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/servers"
	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/table"
)

// peers are a metastore, and a Spark that uses it.
type peers struct {
	uri       string
	metastore *hive.Metastore
	spark     *spark.Session
}

func TestMetastore(t *testing.T) {
	p := peers{uri: servers.Metastore(t)}
	p.metastore = must(hive.New(hive.Options{URIs: []string{p.uri}}))
	defer func() { must(0, p.metastore.Close()) }()
	var err error
	p.spark, err = spark.Start(t.Context(), *release, map[string]string{
		"spark.sql.catalogImplementation": "hive", "spark.hadoop.hive.metastore.uris": p.uri,
		"spark.driver.defaultJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC",
	})
	if errors.Is(err, spark.ErrNotInstalled) && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	defer func(session *spark.Session) { must(0, session.Close()) }(must(p.spark, err))

	t.Run("Conforms", func(t *testing.T) { catalogtest.Conform(t, p.metastore, "file:"+t.TempDir()) })
	t.Run("CopyOnWrite", func(t *testing.T) { p.queriesByName(t, "order", table.CopyOnWrite, "") })
	t.Run("MergeOnRead", func(t *testing.T) { p.queriesByName(t, "table", table.MergeOnRead, "_ro", "_rt", "") })
	t.Run("Layouts", p.layouts)
	t.Run("NestedColumn", p.nestedColumn)
	t.Run("SparksOwnTable", p.sparksOwnTable)
	t.Run("LikeHudi", p.likeHudi)
	t.Run("DateFoldersLikeHudi", p.dateFoldersLikeHudi)
}

// query returns each row as its values between bars, in order.
func (p peers) query(t *testing.T, sql string, args ...string) (lines []string) {
	t.Helper()
	const code = `result = ["|".join(map(str, row)) for row in spark.sql(args["sql"], args["args"] or []).collect()]`
	if err := p.spark.Python(code, map[string]any{"sql": sql, "args": args}, &lines); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return slices.Sorted(slices.Values(lines))
}

func (p peers) gives(t *testing.T, sql string, want ...string) {
	t.Helper()
	testkit.SameLines(t, p.query(t, sql), slices.Sorted(slices.Values(want)))
}

func (p peers) queriesByName(t *testing.T, name string, kind config.TableType, suffixes ...string) {
	evolveWithOddPartitions(t, catalog.Target{Catalog: p.metastore, Database: "from", Table: name}, kind, func(groups []string, evolved bool) {
		if !evolved {
			p.gives(t, "SELECT `Group`, `État` FROM `from`.`"+name+"`", "kept|new", "it's/gone|new")
			return
		}
		p.query(t, "REFRESH TABLE `from`.`"+name+"`")
		for _, suffix := range suffixes {
			var want []string
			for _, group := range groups {
				want = append(want, group+"|paid|"+group)
			}
			if suffix == "_ro" { // the update is in a log
				want[0] = "kept|new|None"
			}
			p.gives(t, "SELECT `Group`, `État`, `select` FROM `from`.`"+name+suffix+"`", want...)
		}
		testkit.SameLines(t, p.query(t, "SELECT id FROM `from`.`"+name+"` WHERE `Group` = ?", groups[1]), []string{"2"})
	})
}

func (p peers) layouts(t *testing.T) {
	type row struct {
		ID   int64              `hudi:"id,key"`
		TS   int64              `hudi:"ts"`
		Shop int32              `hudi:"shop"`
		In   struct{ X string } `hudi:"nest"`
	}
	daily := table.Keys{Time: config.Time{Type: "UNIX_TIMESTAMP", OutputFormat: "yyyy/MM/dd"}}
	for name, c := range map[string]struct {
		fields, rename string
		keys           table.Keys
	}{"flat": {}, "numbered": {fields: "shop"}, "nested": {fields: "nest.X"}, "daily": {fields: "ts", keys: daily}, "split": {"ts", "y m d", daily}} {
		t.Run(name, func(t *testing.T) {
			orders := create(t, table.Config{Schema: table.SchemaOf[row](), Partition: strings.Fields(c.fields), Keys: c.keys})
			must(orders.Upsert(t.Context(), table.Structs([]row{{1, 86400, 7, struct{ X string }{"x"}}})))
			syncTwice(t, orders, catalog.Target{Catalog: p.metastore, Table: name, PartitionKeys: strings.Fields(c.rename)})
			want := "1|86400|7|x"
			if c.fields == "ts" && *release == "0.15.0" { // which reads the folder's name, by path too
				want = "1|1970/01/02|7|x"
			}
			p.gives(t, "SELECT id, ts, shop, nest.X FROM "+name+" WHERE shop = 7", want)
		})
	}
}

// The metastore takes a new field in a struct for a change of type, which it refuses.
func (p peers) nestedColumn(t *testing.T) {
	type before struct {
		ID int64             `hudi:"id,key"`
		In struct{ X int32 } `hudi:"nest"`
	}
	type after struct {
		ID int64 `hudi:"id,key"`
		In struct {
			X int32
			Y *int32
		} `hudi:"nest"`
	}
	orders, target := create(t, table.Config{Schema: table.SchemaOf[before]()}), catalog.Target{Catalog: p.metastore, Table: "grown"}
	syncTwice(t, orders, target)
	must(orders.Upsert(t.Context(), table.Structs([]after{{ID: 1}}), table.WithSchema(table.SchemaOf[after]())))
	if _, err := catalog.Sync(t.Context(), orders, target); err == nil || !strings.Contains(err.Error(), "incompatible") {
		t.Fatalf("got %v", err)
	}
	p.gives(t, "SELECT id, nest.X, nest.Y FROM grown", "1|0|None")
	p.query(t, "DROP TABLE grown")
	syncTwice(t, orders, target)
	p.gives(t, "SELECT id, nest.X, nest.Y FROM grown", "1|0|None")
}

func (p peers) sparksOwnTable(t *testing.T) {
	orders := create(t, table.Config{Schema: table.SchemaOf[order]()})
	must(orders.Upsert(t.Context(), table.Structs([]order{{1, "a", "new"}})))
	p.query(t, fmt.Sprintf("CREATE TABLE adopted USING hudi LOCATION '%s'", orders.Location()))
	must(orders.Upsert(t.Context(), table.Structs([]noted{{order{2, "b", "new"}, new("noted")}}), table.WithSchema(table.SchemaOf[noted]())))
	target := catalog.Target{Catalog: p.metastore, Table: "adopted"}
	syncTwice(t, orders, target)
	p.gives(t, "SELECT id, `Group`, `select` FROM adopted", "1|a|None", "2|b|noted")
	if _, err := catalog.Sync(t.Context(), create(t, table.Config{Schema: table.SchemaOf[order]()}), target); !errors.Is(err, table.ErrExists) {
		t.Fatalf("syncing another table under the name: %v", err)
	}
}
