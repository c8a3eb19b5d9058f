package main

import (
	"bufio"
	"context"
	"io"
	"strings"
	"testing"
)

func TestReadChanges(t *testing.T) {
	sh, first := withOrders(t, "--cdc --table-type mor")
	sh.setStatus("paid")
	sh.ok(`delete orders --where "id = 3"`)
	const want = `{"op":"u","before":{"id":1,"status":"new"},"after":{"id":1,"status":"paid"}}
{"op":"d","before":{"id":3,"status":"new"},"after":null}
`
	changes := "read orders --changes --columns id,status --format "
	sh.equal(sh.ok(changes+"jsonl --since "+first.Completed), want)
	sh.equal(sh.ok(changes+"csv --limit 1 --key 1"), "op,before,after\n"+`i,,"{""id"":1,""status"":""new""}"`+"\n")
	sh.file("changes.parquet", sh.ok(changes+"parquet --since "+first.Completed))
	sh.ok("write copy changes.parquet")
	sh.equal(sh.ok("read copy --format jsonl"), want)

	sh.equal(strings.Count(sh.ok(changes+"jsonl --consumer audit"), "\n"), 5)
	last := sh.setStatus("sent")
	sh.equal(strings.Count(sh.ok(changes+"jsonl --consumer audit"), "\n"), 1)
	sh.equal(strings.Contains(sh.ok("consumers orders"), `{"name":"audit","position":"`+last.Completed), true)
	sh.equal(sh.ok("consumers orders --drop audit")+sh.ok("consumers orders"), "")

	sh.fails("read orders --consumer audit", "need --follow or --changes")
	sh.fails("read orders --follow --format parquet", "another format")
	sh.fails("write orders orders.csv --cdc=key_only", "fixed")
}

func TestFollowPrintsEachCommitAsItCompletes(t *testing.T) {
	sh, _ := withOrders(t, "")
	ctx, interrupt := context.WithCancel(t.Context())
	printed, stdout := io.Pipe()
	status := make(chan int)
	go func() {
		status <- run(ctx, words("read orders --follow --poll 1ms --key 1 --columns status --format csv"), nil, stdout, io.Discard)
	}()
	lines := bufio.NewScanner(printed)
	next := func() string { lines.Scan(); return lines.Text() }
	sh.equal(next()+" "+next(), "status new")
	sh.setStatus("paid")
	sh.equal(next(), "paid")
	interrupt()
	sh.equal(<-status, 0)
}
