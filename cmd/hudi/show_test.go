package main

import (
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/table"
)

type shownJSON struct {
	Instant     string
	Archived    bool
	Written     []writtenFile
	Checkpoints map[string]string
	Spark       []props.SparkOption
}

func TestShowFindsAnyCommit(t *testing.T) {
	for _, version := range []string{"6", "8"} {
		sh, first := withOrders(t, "--table-version "+version)
		sh.ok("configure orders --retain-commits 1 --active-commits 2 --compact-commits 1")
		var last table.Commit
		for range 3 {
			last = sh.setStatus("paid")
		}
		sh.ok("savepoint orders")
		s := decoded[shownJSON](sh, "show orders --json")
		sh.equal([]any{s.Instant, s.Archived, len(s.Written), s.Written[0].Rows, s.Written[0].Updates}, []any{last.Time, false, 1, 2, 1})
		if text := sh.ok("show orders " + last.Time); !strings.Contains(text, s.Written[0].Path) {
			t.Errorf("the file is not in:\n%s", text)
		}
		s = decoded[shownJSON](sh, "show orders --json "+first.Time)
		sh.equal([]any{s.Instant, s.Archived, len(s.Written)}, []any{first.Time, true, 2})
		sh.fails("show orders 2001", `no instant "2001"`)
		sh.fails("show orders --checkpoint", "there is no checkpoint")
	}
}

func TestShowPrintsPositions(t *testing.T) {
	a := newAiling(t, table.Config{})
	if text := a.command("show", "--", a.path); !strings.HasPrefix(text, "The table has no commit.") {
		t.Error(text)
	}
	advance := func(name, position string) string {
		next := testkit.Must(a.Checkpoint(t.Context(), name)).Next(position)
		return testkit.Must(a.Upsert(t.Context(), table.Maps(nil), table.WithCheckpoint(next))).Time
	}
	position := func(args ...string) string {
		return a.command(append([]string{"show", "--checkpoint", "./" + a.path}, args...)...)
	}
	first := advance("billing", "17")
	advance("billing", "18")
	a.equal([]string{position(), position(first), position("--json")}, []string{"18\n", "17\n", "\"18\"\n"})
	advance("audit", "x")
	a.equal(position("--source", "audit"), "x\n")

	sh, _ := withOrders(t, "")
	sh.ok("write orders orders.csv --metadata streamer.checkpoint.key.v2=orders,0:42") // as Java's streamer records it
	sh.equal(decoded[shownJSON](sh, "show orders --json").Checkpoints, map[string]string{"hoodie.streamer": "orders,0:42"})
	sh.setStatus("paid")
	sh.equal(sh.ok("show orders --checkpoint"), "orders,0:42\n")
	sh.fails("show orders --checkpoint --source audit", `one of ["hoodie.streamer"]`)
}

func TestShowPrintsSparksOptions(t *testing.T) {
	sh := newShell(t)
	sh.file("in.jsonl", `{"id":1,"ts":1,"shop":"a","at":1700000000,"tags":["x",null]}`)
	options := func(name, flags string) map[string]string {
		sh.ok("write " + name + " in.jsonl --key id " + flags)
		values := map[string]string{}
		for _, option := range decoded[shownJSON](sh, "show --json "+name).Spark {
			values[option.Key] = option.Value
		}
		return values
	}
	sh.equal(options("complex", "--partition shop,at --ordering ts --table-type mor"), map[string]string{
		"hoodie.metadata.enable": "false", "hoodie.write.auto.upgrade": "false", "spark.hadoop.parquet.avro.write-old-list-structure": "false",
		"hoodie.write.complex.keygen.validation.enable": "false", "hoodie.datasource.write.precombine.field": "ts",
	})
	custom := options("custom", "--partition shop,at --time-fields at --time-format yyyy --time-type unix_timestamp --metadata-table")
	sh.equal([]string{custom["hoodie.metadata.enable"], custom["hoodie.datasource.write.partitionpath.field"], custom["hoodie.keygen.timebased.output.dateformat"]},
		[]string{"true", "shop:SIMPLE,at:TIMESTAMP", "yyyy"})
}
