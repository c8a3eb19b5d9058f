package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hudi-go/hudi/table"
)

func TestTheBarShowsOnlyLongWorkAndMakesWayForText(t *testing.T) {
	var terminal strings.Builder
	var now time.Time
	bar := newProgressBar(&terminal, func() time.Time { return now })
	for done := range int64(3) {
		bar.show(table.ProgressEvent{Phase: table.PhaseCompact, Done: done, Total: 3})
		now = now.Add(300 * time.Millisecond)
	}
	_, _ = fmt.Fprintln(bar.sharedWith(&terminal), "a warning")
	bar.erase()
	const line = "compacting [####################          ] 2/3 slices"
	if want := line + "\r" + strings.Repeat(" ", len(line)) + "\ra warning\n"; terminal.String() != want {
		t.Errorf("got %q, want %q", &terminal, want)
	}
}

func TestCompletion(t *testing.T) {
	sh, commit := withOrders(t, "")
	for line, want := range map[string]string{
		"sta":                      "stats\t",
		`read orders --format ""`:  "jsonl\n",
		`write t f --table-type m`: "cow\nmor\n:4\n",
		`stream --op ""`:           "BULK_INSERT\n",
		`stats ""`:                 ":16\n",
		`show orders ""`:           commit.Time + "\tcommit\n",
		`show nowhere ""`:          ":36\n",
	} {
		if _, got, _ := sh.run("__complete " + line); !strings.Contains(got, want) {
			t.Errorf("%s is completed by %q, without %q", line, got, want)
		}
	}
	if script := sh.ok("completion bash"); !strings.Contains(script, "__start_hudi") {
		t.Errorf("the script is %q", script)
	}
}

func TestVersion(t *testing.T) {
	sh := newShell(t)
	if got := sh.ok("version"); !strings.HasPrefix(got, "hudi ") || got != sh.ok("--version") {
		t.Errorf("got %q", got)
	}
}
