package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

func (sh *shell) serve(line string) table.Result {
	sh.Helper()
	return decoded[table.Result](sh, line)
}

func (sh *shell) timeline(args string) []entry {
	sh.Helper()
	return decoded[[]entry](sh, "timeline --json "+args)
}

// rehearse runs a service on the orders with --dry-run, and checks that nothing changes.
func (sh *shell) rehearse(line string) table.Result {
	sh.Helper()
	state := func() []any {
		return []any{sh.ok("timeline orders"), sh.ok("configure orders"), namesIn("orders/mon")}
	}
	before := state()
	result := sh.serve(line + " --dry-run")
	sh.equal(state(), before)
	return result
}

func TestTimeline(t *testing.T) {
	sh, first := withOrders(t, `--metadata batch=7 --metadata "note=a, b=c"`)
	sh.ok("savepoint orders")
	entries := sh.timeline("orders")
	sh.equal(entries[0], entry{Instant: first.Instant, Operation: timeline.OpUpsert, Totals: &first.Totals,
		Metadata: map[string]string{"batch": "7", "note": "a, b=c"}})
	sh.equal([]any{len(entries), entries[1].Action, entries[1].Totals}, []any{2, timeline.Savepoint, nil})

	lines := strings.Split(sh.ok("timeline orders"), "\n")
	sh.equal(lines[0], "INSTANT            COMPLETED          ACTION     STATE      OPERATION  INSERTS  UPDATES  DELETES  FILES  BYTES  METADATA")
	sh.equal(lines[1], fmt.Sprintf(`%s  %s  commit     completed  UPSERT     3        0        0        2      %-5d  batch=7 note="a, b=c"`,
		first.Time, first.Completed, first.Bytes))
}

func TestCompact(t *testing.T) {
	sh, _ := withOrders(t, "--table-type mor")
	sh.setStatus("paid")
	const compacted = "orders --read-optimized --key 1 --columns status"
	sh.equal(len(sh.rehearse("compact orders").Slices), 1)
	sh.equal(sh.serve("compact orders --partitions tue"), table.Result{})
	sh.fails("compact orders --partitions sun", `no partition "sun"`)

	planned := sh.serve("compact orders --schedule").Instants[0]
	sh.equal(planned.State, timeline.Requested)
	sh.equal(len(sh.rehearse("compact orders --instant "+planned.Time).Slices), 1)
	sh.reads(compacted, "new")
	sh.ok("compact orders --instant " + planned.Time)
	sh.reads(compacted, "paid")

	sh.setStatus("sent")
	sh.ok("compact orders")
	sh.reads(compacted, "sent")
}

func TestAFailedServiceIsLoggedAndTheWriteStands(t *testing.T) {
	sh, _ := withOrders(t, "--table-type mor")
	sh.ok("configure orders --compact-commits 3")
	sh.ok("write orders orders.csv")
	sh.file(testkit.Must(filepath.Glob("orders/tue/*.parquet"))[0], "damaged")
	status, stdout, stderr := sh.run("write orders orders.csv --op bulk_insert")
	if status != 0 || !strings.Contains(stdout, `"instant"`) || !strings.Contains(stderr, "a table service failed") {
		t.Errorf("status %d, output %q, log %q", status, stdout, stderr)
	}
}

func TestCluster(t *testing.T) {
	sh, _ := withOrders(t, "")
	sh.file("more.csv", "id,status,total,ts,day\n4,new,7,10,mon\n")
	sh.ok("write orders more.csv --op bulk_insert")
	sh.equal(len(sh.rehearse("cluster orders").Slices), 2)
	sh.equal(len(sh.serve("cluster orders --sort-by total --partitions mon").Slices), 2)
	sh.equal(sh.ok(`read orders --where "day = 'mon'" --columns id --format csv`), "id\n2\n4\n1\n")
}

func TestCleanAndArchive(t *testing.T) {
	sh, first := withOrders(t, "--metadata batch=1")
	for range 5 {
		sh.setStatus("paid")
	}
	sh.ok("configure orders --active-commits 2 --cleaning manual")
	sh.equal(sh.serve("clean orders"), table.Result{})
	planned := sh.rehearse("clean orders --retain-versions 1")
	sh.equal(len(planned.Files), 5)

	done := sh.serve("clean orders --retain-versions 1")
	sh.equal([]any{done.Files, done.Removed[0]}, []any{planned.Files, first.Instant})
	sh.equal(decoded[table.Config](sh, "configure orders").Retention.FileVersions, 1)
	sh.fails("read orders --as-of "+first.Time, "clean")
	sh.reads("orders --columns id,status", "1,paid", "2,paid", "3,new")

	active, all := sh.timeline("orders"), sh.timeline("orders --all")
	sh.equal(all[len(done.Removed):], active)
	sh.equal(all[0], entry{first.Instant, true, timeline.OpUpsert, &first.Totals, map[string]string{"batch": "1"}})
}

func TestSavepointAndRestore(t *testing.T) {
	sh, first := withOrders(t, "")
	second := sh.setStatus("void")
	sh.fails("restore orders "+first.Time, "savepoint")
	sh.equal(len(sh.rehearse("savepoint orders").Files), 2)
	sh.ok("savepoint orders " + first.Time + " --comment safe")
	sh.equal(sh.rehearse("restore orders "+first.Time).Removed, []timeline.Instant{second.Instant})
	sh.ok("restore orders " + first.Time)
	sh.reads("orders --key 1 --columns status", "new")

	sh.fails("savepoint orders --delete", "needs the savepoint's instant")
	sh.rehearse("savepoint orders --delete " + first.Time)
	sh.ok("savepoint orders --delete " + first.Time)
	sh.fails("restore orders "+first.Time, "savepoint")
}

func TestPurge(t *testing.T) {
	sh, _ := withOrders(t, "--table-type mor --codec uncompressed")
	sh.ok(`delete orders --where "status = 'paid'"`)
	isStored := func() (found bool) {
		for _, name := range namesIn("orders/mon") {
			found = found || strings.Contains(string(testkit.Must(os.ReadFile("orders/mon/"+name))), "paid")
		}
		return found
	}
	sh.equal(isStored(), true)
	sh.ok("purge orders")
	sh.equal(isStored(), false)
	sh.reads("orders --columns id", "1", "3")
}

func TestMetadataTable(t *testing.T) {
	sh, _ := withOrders(t, "--index record --column-stats")
	const properties, indexes = "orders/.hoodie/hoodie.properties", "orders/.hoodie/metadata/"
	text := strings.Replace(string(testkit.Must(os.ReadFile(properties))), "partitions=column_stats", "partitions=bloom_filters,column_stats", 1)
	sh.file(properties, text)
	sh.fails("write orders orders.csv", "drop bloom_filters with Table.DropIndex or `hudi drop-index`")
	sh.fails("drop-index orders bloom", "it has [bloom_filters column_stats files partition_stats record_index]")
	sh.ok("drop-index orders bloom_filters")
	sh.equal(sh.setStatus("paid").Updates, 1)

	for _, log := range testkit.Must(filepath.Glob(indexes + "record_index/.record-index*")) {
		sh.equal(os.Remove(log), nil)
	}
	if status, output, _ := sh.run("verify orders"); status == 0 || !strings.Contains(output, "stale-index") {
		t.Errorf("verify gave status %d and %q", status, output)
	}
	sh.ok("verify orders --rebuild")
	sh.ok("drop-metadata orders")
	sh.equal(sh.setStatus("sent").Updates, 1)
	sh.equal(len(testkit.Must(filepath.Glob(indexes+"*"))), 0)
}

func TestConfigure(t *testing.T) {
	sh, _ := withOrders(t, "")
	configure := func(flags string) table.Config { return decoded[table.Config](sh, "configure orders "+flags) }
	c := configure("--table-type mor --index simple --retain-versions 2 --compaction manual --compact-elapsed 30m " +
		"--cluster-sort-by total,id --cluster-target-size 64MB --small-file-size -1")
	sh.equal(configure(""), c)
	sh.equal([]any{c.Index.Type, c.Files.SmallSize, c.Compaction, c.Clustering}, []any{table.SimpleIndex, -1,
		table.Compaction{Mode: table.Manual, Elapsed: 30 * time.Minute}, table.Clustering{SortBy: []string{"total", "id"}, TargetSize: 64e6}})
	sh.equal(sh.setStatus("paid").Action, timeline.DeltaCommit)

	sh.equal(configure("--retain-hours 2").Retention, table.Retention{Age: 2 * time.Hour})
	sh.equal(configure("--retain-commits 3").Retention, table.Retention{Commits: 3, Age: 2 * time.Hour})
	sh.equal(configure("--retain-versions 1").Retention, table.Retention{FileVersions: 1})
	sh.fails("configure orders --retain-versions 1 --retain-commits 3", "cannot be combined")
	sh.fails("configure orders --cluster-sort-by nope", "nope")
}

func TestVerify(t *testing.T) {
	sh, _ := withOrders(t, "")
	sh.equal(sh.ok("verify orders"), "read 3 rows in 2 files\n")
	lost := testkit.Must(filepath.Glob("orders/tue/*.parquet"))[0]
	testkit.Must(0, os.Remove(lost))
	for flags, want := range map[string]string{"": "missing: tue/" + filepath.Base(lost), " --json": `"kind": "missing"`} {
		if status, stdout, stderr := sh.run("verify orders" + flags); status != 1 || !strings.Contains(stdout, want) || !strings.Contains(stderr, "faults found: 1") {
			t.Errorf("got status %d, %s%s", status, stdout, stderr)
		}
	}
}
