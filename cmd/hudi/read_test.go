package main

import (
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/hudi-go/hudi/internal/testkit"
)

func TestReadFormats(t *testing.T) {
	sh := newShell(t)
	sh.file("a.jsonl", `{"id":1,"name":"=1+1"}`+"\n"+`{"id":20,"name":"b"}`)
	sh.ok("write t a.jsonl --key id")
	sh.equal(sh.ok("read t"), "id  name\n--  ----\n 1  =1+1\n20  b\n")
	sh.equal(sh.ok("read t --format jsonl"), `{"id":1,"name":"=1+1"}`+"\n"+`{"id":20,"name":"b"}`+"\n")
	sh.equal(sh.ok("read t --format csv"), "id,name\n1,\"'=1+1\"\n20,b\n")
	sh.equal(sh.ok("read t --format csv-raw"), "id,name\n1,=1+1\n20,b\n")
	for flags, want := range map[string][]named{"": {{1, "=1+1"}, {20, "b"}}, "--limit 0": {}} {
		file := strings.NewReader(sh.ok("read t --format parquet " + flags))
		sh.equal(testkit.Must(parquet.Read[named](file, file.Size())), want)
	}
}

func TestEveryTypeSurvivesEveryFormat(t *testing.T) {
	sh := newShell(t)
	sh.file("all.avsc", `{"type":"record","name":"r","fields":[
		{"name":"id","type":"int"},
		{"name":"ok","type":["null","boolean"]},
		{"name":"x","type":["null","float"]},
		{"name":"text","type":["null","string"]},
		{"name":"raw","type":["null","bytes"]},
		{"name":"suit","type":["null",{"type":"enum","name":"e","symbols":["A","B"]}]},
		{"name":"price","type":["null",{"type":"bytes","logicalType":"decimal","precision":24,"scale":2}]},
		{"name":"day","type":["null",{"type":"int","logicalType":"date"}]},
		{"name":"clock","type":["null",{"type":"int","logicalType":"time-millis"}]},
		{"name":"at","type":["null",{"type":"long","logicalType":"timestamp-micros"}]},
		{"name":"tags","type":["null",{"type":"array","items":["null","string"]}]},
		{"name":"places","type":["null",{"type":"map","values":{"type":"record","name":"p","fields":[{"name":"n","type":"long"}]}}]}]}`)
	const rows = `{"id":1,"ok":false,"x":1.1,"text":"","raw":"+A==","suit":"B","price":"-1234567890123456789012.34","day":"2024-01-31",` +
		`"clock":"10:30:00.25","at":"2024-01-31T10:00:00.000001Z","tags":["é",null],"places":{"a":{"n":0}}}
{"id":2,"ok":null,"x":null,"text":null,"raw":null,"suit":null,"price":null,"day":null,"clock":null,"at":null,"tags":[],"places":null}
`
	sh.file("all.jsonl", rows)
	sh.ok("write t all.jsonl --key id --schema all.avsc")
	for _, format := range []string{"jsonl", "csv", "parquet"} {
		sh.file("copy."+format, sh.ok("read t --meta --format "+format))
		sh.ok("write " + format + " copy." + format + " --key id --schema all.avsc")
		sh.equal(sh.ok("read --format jsonl "+format), rows)
	}
}

func TestReadChoosesRowsAndColumns(t *testing.T) {
	sh, first := withOrders(t, "")
	sh.reads(`orders --columns total,id --where "status = 'new' AND total > 20"`, "42.5,3")
	sh.reads("orders --columns id --key 1 --key 3 --key 9", "1", "3")
	sh.reads("orders --columns ts --limit 2", "10", "10")
	sh.reads("orders --limit 0")
	row := decoded[map[string]any](sh, "read orders --meta --key 2 --format jsonl")
	sh.equal([]any{row["_hoodie_commit_time"], row["_hoodie_record_key"], row["status"]}, []any{first.Time, "2", "paid"})

	sh.fails("read orders --columns nope", "nope")
	sh.fails(`read orders --format csv --where "nope = 1"`, "nope")
	sh.fails(`read orders --where "id ="`, "--where")
	sh.fails("read orders --format xml", "csv, csv-raw, jsonl, parquet, table")
	sh.fails("read orders --limit -1", "not negative")
}

func TestReadHistory(t *testing.T) {
	sh, first := withOrders(t, "--table-type mor")
	second, third := sh.setStatus("paid"), sh.setStatus("sent")
	const orders = "orders --columns id,status "
	sh.reads(orders, "1,sent", "2,paid", "3,new")
	sh.reads(orders+"--read-optimized", "1,new", "2,paid", "3,new")
	sh.reads(orders+"--as-of "+second.Time, "1,paid", "2,paid", "3,new")
	sh.reads(orders+"--since "+first.Completed, "1,sent")
	sh.reads(orders+"--since "+first.Completed+" --until "+second.Completed, "1,paid")
	sh.reads(orders + "--since " + third.Completed)
	sh.reads(orders+"--start-commit "+second.Time+" --end-commit "+second.Time, "1,paid")
	sh.reads(orders+"--start-commit earliest --end-commit "+first.Time, "1,new", "2,paid", "3,new")

	sh.fails("read orders --as-of yesterday", "is not an instant")
	sh.fails(`read orders --as-of ""`, "is not an instant")
	sh.fails("read orders --as-of 20240131 --since 20240130", "none of the others")
}
