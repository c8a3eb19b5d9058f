package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/linkedin/goavro/v2"
	"github.com/parquet-go/parquet-go"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

func TestWritePrintsOneLine(t *testing.T) {
	sh, _ := withOrders(t, "")
	out := sh.ok("write orders orders.csv")
	commit := testkit.ParseJSONLines(t, []byte(out))[0]
	instant, _ := commit["instant"].(string)
	if completed, _ := commit["completed"].(string); strings.Count(out, "\n") != 1 || len(instant) != 17 || completed < instant {
		t.Errorf("got %s", out)
	}
	sh.equal(commit["updates"], 3)
}

func TestOperations(t *testing.T) {
	for op, want := range map[timeline.Operation][]string{
		timeline.OpUpsert:               {"1,void", "2,paid", "3,new", "4,new"},
		timeline.OpInsert:               {"1,new", "1,void", "2,paid", "3,new", "4,new"},
		timeline.OpBulkInsert:           {"1,new", "1,void", "2,paid", "3,new", "4,new"},
		timeline.OpDelete:               {"2,paid", "3,new"},
		timeline.OpInsertOverwrite:      {"1,void", "3,new", "4,new"},
		timeline.OpInsertOverwriteTable: {"1,void", "4,new"},
	} {
		t.Run(string(op), func(t *testing.T) {
			sh, _ := withOrders(t, "")
			sh.file("more.csv", "id,status,total,ts,day\n1,void,0,20,mon\n4,new,1,20,mon\n")
			sh.equal(sh.commit("write orders more.csv --op "+strings.ToLower(string(op))).Operation, op)
			sh.reads("orders --columns id,status", want...)
		})
	}
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	testkit.Must(w.Write([]byte(text)))
	return testkit.Must(&out, w.Close()).String()
}

func avroFile(fields string, records ...map[string]any) string {
	var out bytes.Buffer
	w := testkit.Must(goavro.NewOCFWriter(goavro.OCFConfig{W: &out, Schema: `{"type":"record","name":"r","fields":[` + fields + `]}`}))
	return testkit.Must(&out, w.Append(records)).String()
}

func parquetFile[T any](rows ...T) string {
	var out bytes.Buffer
	return testkit.Must(&out, parquet.Write(&out, rows)).String()
}

type named struct {
	ID   int64  `parquet:"id"`
	Name string `parquet:"name"`
}

const namedFields = `{"name":"id","type":"long"},{"name":"name","type":"string"}`

func TestFilesOfEveryFormatMakeOneCommit(t *testing.T) {
	sh := newShell(t)
	sh.file("a.jsonl", `{"id":1,"name":"jsonl"}`)
	sh.file("b.JSON", `[{"id":2,"name":"json"}]`)
	sh.file("c.ndjson.GZ", gzipped(`{"id":3,"name":"gzip"}`))
	sh.file("d.csv", "name;id\ncsv;4\n")
	sh.file("e.tsv", "id\tname\n5\ttsv\n")
	sh.file("f.parquet", parquetFile(named{6, "parquet"}))
	sh.file("g.avro", avroFile(namedFields, map[string]any{"id": 7, "name": "avro"}))
	sh.ok("write t --key id " + strings.Join(namesIn("."), " "))
	sh.reads("t", "1,jsonl", "2,json", "3,gzip", "4,csv", "5,tsv", "6,parquet", "7,avro")
	sh.equal(len(sh.timeline("t")), 1)
}

func TestStandardInput(t *testing.T) {
	sh := newShell(t)
	t.Setenv("TMPDIR", ".")
	sh.stdin = `{"id":1,"name":"a"}`
	sh.fails("write t -", "--input-format")
	sh.ok("write t - --input-format jsonl --key id")
	sh.stdin = parquetFile(named{2, "b"})
	sh.ok("write t - --input-format parquet")
	sh.stdin = "id,name\n3,c\nx,d\n"
	sh.fails("write t - --input-format csv", `standard input line 3, field "id"`)
	sh.reads("t", "1,a", "2,b")
	sh.equal(namesIn("."), []string{"t"})
}

func TestATableWithNoKeyIsInsertedInto(t *testing.T) {
	sh := newShell(t)
	sh.file("a.csv", "n,word\n1,a\n")
	sh.fails("write t a.csv --op upsert", "--key")
	sh.ok("write t a.csv")
	sh.equal(sh.commit("write t a.csv").Operation, timeline.OpInsert)
	sh.reads("t", "1,a", "1,a")
}

func TestCreationFlags(t *testing.T) {
	const flags = "--table-type mor --table-version 9 --index bucket --buckets 2 --merge commit_time --hive-style --url-encode --codec zstd --max-file-size 8MiB"
	sh, _ := withOrders(t, flags)
	c := decoded[table.Config](sh, "configure orders")
	sh.equal([]any{c.Type, c.Version, c.Key, c.Partition, c.Ordering, c.Merge, c.Keys.URLEncode},
		[]any{table.MergeOnRead, 9, []string{"id"}, []string{"day"}, []string{"ts"}, table.CommitTime, true})
	sh.equal([]any{c.Index, c.Files}, []any{table.Index{Type: table.BucketIndex, Buckets: 2}, table.Files{Codec: "zstd", MaxSize: 8 << 20}})
	sh.equal(namesIn("orders"), []string{".hoodie", "day=mon", "day=tue"})
	sh.equal(sh.commit("write orders orders.csv --key ID --partition day --ordering ts "+flags).Updates, 3)
}

func TestEachTemplateGivesTheSettingsOfItsFunction(t *testing.T) {
	for name, template := range templateByName {
		t.Run(name, func(t *testing.T) {
			sh, _ := withOrders(t, "--template "+name)
			got, want := decoded[table.Config](sh, "configure orders"), template(nil)
			sh.equal([]any{got.Type, got.Files, got.Compaction, got.Clustering, got.Retention, got.Metadata},
				[]any{want.Type, want.Files, want.Compaction, want.Clustering, want.Retention, want.Metadata})
			sh.ok("write orders orders.csv --template " + name)
		})
	}
}

func TestServiceFlagsCreateATableAndBeatItsTemplate(t *testing.T) {
	const flags = "--compact-commits 3 --template frequent-updates --retain-versions 2 --clustering manual"
	sh, _ := withOrders(t, flags)
	c := decoded[table.Config](sh, "configure orders")
	sh.equal([]any{c.Type, c.Compaction.Commits, c.Retention, c.Clustering.Mode}, []any{table.MergeOnRead, 3, table.Retention{FileVersions: 2}, table.Manual})
	sh.ok("write orders orders.csv " + flags)
	sh.fails("write orders orders.csv --retain-versions 5", "on the table it is 2: change it with hudi configure")
	sh.fails("write orders orders.csv --template rare-updates", "--table-type is cow, but on the table it is mor")
	sh.fails("write other orders.csv --template fast", "use one of bulk-load, frequent-updates, rare-updates")
}

func TestTimePartitions(t *testing.T) {
	sh := newShell(t)
	sh.file("a.csv", "id,at\n1,1706745000\n")
	const write = "write t a.csv --key id --partition at --time-type unix_timestamp --time-zone Asia/Tokyo --time-format "
	sh.ok(write + "yyyy/MM/dd")
	sh.ok(write + "yyyy/MM/dd")
	sh.fails(write+"yyyy/mm/dd", "cannot be changed")
	sh.reads("t --columns _hoodie_partition_path", "2024/02/01")
}

func TestFlagsOnAnExistingTable(t *testing.T) {
	sh, _ := withOrders(t, "")
	for flag, message := range map[string]string{
		"--key status":        "--key is status, but on the table it is id",
		"--partition ts":      "--partition is ts, but on the table it is day",
		"--ordering total":    "--ordering is total, but on the table it is ts",
		"--table-version 6":   "--table-version is 6, but on the table it is 8",
		"--hive-style":        "--hive-style is true, but on the table it is not set",
		"--table-type mor":    "--table-type is mor, but on the table it is cow: change it with hudi configure",
		"--codec gzip":        "--codec is gzip, but on the table it is snappy",
		"--merge commit_time": "cannot be changed",
		"--buckets 4":         "cannot be changed",
	} {
		sh.fails("write orders orders.csv "+flag, message)
	}
	sh.equal(len(sh.timeline("orders")), 1)

	sh.file("moved.csv", "id,status,total,ts,day\n1,new,19.99,20,wed\n")
	sh.ok("write orders moved.csv --global --index simple --codec snappy --table-type cow")
	sh.reads("orders --columns id,day", "1,wed", "2,mon", "3,tue")
}

func TestFlagsSupplyWhatATableDoesNotRecord(t *testing.T) {
	sh, _ := withOrders(t, "--table-version 6 --buckets 4")
	// Leave only what Spark records.
	const propertiesFile = "orders/.hoodie/hoodie.properties"
	var kept string
	for line := range strings.Lines(string(testkit.Must(os.ReadFile(propertiesFile)))) {
		if !strings.Contains(line, "index") && !strings.Contains(line, "payload") {
			kept += line
		}
	}
	sh.file(propertiesFile, kept)
	if err := os.Remove("orders/.hoodie/hudi-go.json"); err != nil {
		t.Fatal(err)
	}
	sh.fails("write orders orders.csv", "--merge")
	sh.fails("write orders orders.csv --merge event_time", "--index bucket --buckets N")
	sh.equal(sh.commit("write orders orders.csv --index bucket --buckets 4").Updates, 3)
	sh.equal(sh.setStatus("paid").Updates, 1)
	sh.fails("clean orders", "--retain-commits")
	sh.equal(len(sh.serve("clean orders --retain-versions 1 --dry-run").Files) > 0, true)
}

func TestRefusedWritesLeaveNoTable(t *testing.T) {
	sh := newShell(t)
	sh.file("a.csv", "id,code,day\n1,,mon\n")
	sh.file("a.txt", "")
	sh.file("a.parquet", "not Parquet at all")
	for args, message := range map[string]string{
		"a.csv --key code":                   `a.csv line 2, field "code"`,
		"a.csv --key nope":                   "nope",
		"a.csv --key id --sort-by nope":      "nope",
		"a.csv --key id --index hbase":       "record",
		"a.csv --key id --cdc=all":           "use one of before",
		"a.csv --key id --table-version 7":   "6, 8 or 9",
		"a.csv --key id --metadata x":        "KEY=VALUE",
		"a.csv --index bloom --buckets 2":    "only to the bucket index",
		"a.csv --op merge":                   "use one of bulk_insert, delete,",
		"a.csv --op delete":                  "there is no Hudi table",
		"a.csv --max-file-size 1.5GB":        "a whole number of KB",
		"a.csv --schema a.txt":               "a.txt",
		"a.csv --separator ;;":               "one ASCII character",
		"a.csv b.csv":                        "b.csv",
		"a.txt":                              "--input-format",
		"a.parquet":                          "a.parquet is corrupt",
		". --input-format csv":               "is a folder",
		"a.csv --metadata schema=x --key id": "Hudi's own",
	} {
		sh.fails("write t "+args, message)
	}
	sh.equal(namesIn("."), []string{"a.csv", "a.parquet", "a.txt"})
}

func TestAFailedLoadRemovesOnlyItsOwnFiles(t *testing.T) {
	sh := newShell(t)
	var rows strings.Builder
	rows.WriteString("id,code,day\n")
	for id := range 500_000 { // enough for files to be written before the fault is met
		fmt.Fprintf(&rows, "%d,code-%[1]d,mon\n", id)
	}
	sh.file("t/in/a.csv", rows.String()+"-1,,mon\n")
	sh.fails("write t t/in/a.csv --op bulk_insert --key code --partition day", "line 500002")
	sh.equal([]any{namesIn("t"), namesIn("t/in")}, [][]string{{"in"}, {"a.csv"}})

	sh.file("t/.hoodie/notes", "")
	sh.fails("write t t/in/a.csv --op bulk_insert --key code", "line 500002")
	sh.equal(sh.commit("write t t/in/a.csv --op bulk_insert --key id").Inserts, 500_001)
	testkit.Must(os.Stat("t/.hoodie/notes"))
}

func TestFirstWritesRace(t *testing.T) {
	sh := newShell(t)
	failures := make([]error, 4)
	var writers sync.WaitGroup
	for i := range failures {
		sh.file(fmt.Sprintf("%d.csv", i), fmt.Sprintf("id,name\n%d,a\n", i))
		writers.Go(func() {
			if status, _, stderr := sh.run(fmt.Sprintf("write t %d.csv --key id", i)); status != 0 {
				failures[i] = errors.New(stderr)
			}
		})
	}
	writers.Wait()
	if err := errors.Join(failures...); err != nil {
		t.Fatal(err)
	}
	sh.reads("t --columns id", "0", "1", "2", "3")
}

func TestSchemas(t *testing.T) {
	sh := newShell(t)
	const price = `,{"name":"price","type":["null",{"type":"bytes","logicalType":"decimal","precision":6,"scale":2}]}`
	sh.file("v1.avsc", "\ufeff"+`{"type":"record","name":"r","fields":[`+namedFields+`]}`)
	sh.file("v2.avsc", `{"type":"record","name":"r","fields":[`+namedFields+price+`]}`)
	sh.file("1.csv", "id,name\n1,10\n")
	sh.ok("write t 1.csv --key id --schema v1.avsc")

	sh.file("2.csv", "id,name,price\n2,b,1.5\n")
	sh.fails("write t 2.csv", `field "price": the table has no such field`)
	sh.ok("write t 2.csv --schema v2.avsc")
	sh.fails("write t 1.csv", "--allow-missing-fields")
	sh.ok("write t 1.csv --allow-missing-fields")

	// Files that declare their columns add them.
	sh.file("3.avro", avroFile(namedFields+`,{"name":"size","type":"int"}`, map[string]any{"id": 3, "name": "c", "size": 7}))
	sh.file("4.parquet", parquetFile(struct {
		named
		InStock bool `parquet:"in stock?"`
	}{named{4, "d"}, true}))
	sh.ok("write t 3.avro 4.parquet --op insert")
	sh.reads("t --columns id,name,price,size,in_stock", "1,10,,,", "2,b,1.50,,", "3,c,,7,", "4,d,,,true")
}

func TestVerboseShowsTheInferredSchema(t *testing.T) {
	sh := newShell(t)
	sh.file("a.csv", "id,total\n1,2.5\n2,n/a\n")
	if status, _, log := sh.run("write t a.csv -v"); status != 0 || !strings.Contains(log, "id: long, total: string") {
		t.Errorf("status %d, log %q", status, log)
	}
}

func TestCSVFlags(t *testing.T) {
	sh := newShell(t)
	sh.file("first.csv", "id,day,amount,note\n1,2024-01-31,0.5,a\n")
	sh.ok("write t first.csv --key id")
	sh.file("a.csv", "id:day:amount:note\n2:01/02/2024:1,234:b\n")
	sh.fails("write t a.csv --separator :", "--date-order dmy")
	sh.fails("write t a.csv --separator : --date-order dmy", "--decimal-mark ,")
	sh.ok("write t a.csv --separator : --date-order dmy --decimal-mark ,")
	sh.file("b.csv", "id,day,amount,note\n3,,,\"'=1\"\n")
	sh.ok("write t b.csv --csv-raw")
	sh.reads("t --format csv-raw", "1,2024-01-31,0.5,a", "2,2024-02-01,1.234,b", "3,,,'=1")
}

func TestSortBy(t *testing.T) {
	sh := newShell(t)
	sh.file("orders.csv", ordersCSV)
	sh.ok("write t orders.csv --key id --op bulk_insert --sort-by total")
	sh.equal(sh.ok("read t --columns id --format csv"), "id\n2\n1\n3\n")
}

func TestDelete(t *testing.T) {
	sh, _ := withOrders(t, "")
	sh.fails("delete orders", "[where partitions] is required")
	sh.fails(`delete orders --where ""`, "expected a field name")
	sh.fails(`delete orders --partitions ""`, "at least one partition")
	sh.fails(`delete orders --where "id = 1" --partitions mon`, "none of the others")
	sh.equal(sh.commit(`delete orders --where "status = 'new'" --where "total < 20"`).Deletes, 1)
	sh.reads("orders --columns id", "2", "3")
	sh.equal(sh.commit("delete orders --partitions tue").Operation, timeline.OpDeletePartition)
	sh.reads("orders --columns id", "2")
}
