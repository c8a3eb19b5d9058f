package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/stats"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

// odd is text that a shell, CSV, SQL and a terminal would each act on.
const odd = "it's $(touch x) \"a,b\" `y`;*"

type sale struct {
	ID   int64  `hudi:"id,key"`
	Note string `hudi:"note"`
	Shop string `hudi:"shop,partition"`
}

// ailing is a table in a folder with an odd name, to be given some problem.
type ailing struct {
	*shell
	*table.Table
	path string
}

func newAiling(t *testing.T, c table.Config, opts ...table.Option) ailing {
	a := ailing{shell: newShell(t), path: "-" + odd}
	c.Schema = table.SchemaOf[sale]()
	a.Table = testkit.Must(table.Create(t.Context(), testkit.Must(storage.Open(t.Context(), a.path)), c, opts...))
	return a
}

func (a ailing) upserts(commits int) {
	for i := range commits {
		testkit.Must(a.Upsert(a.Context(), table.Structs([]sale{{1, fmt.Sprint(i), "a"}})))
	}
}

func (a ailing) load(shop string, from, to int) {
	var rows []sale
	for id := from; id < to; id++ {
		rows = append(rows, sale{int64(id), fmt.Sprint(id * 7919), shop})
	}
	testkit.Must(a.BulkInsert(a.Context(), table.Structs(rows)))
}

func (a ailing) command(args ...string) string {
	a.Helper()
	var out, log strings.Builder
	if status := run(a.Context(), args, nil, &out, &log); status != 0 {
		a.Fatalf("hudi %q: %s", args, &log)
	}
	return out.String()
}

// runScript has a real shell split a fix into commands, which then run in this process.
func (a ailing) runScript(script string) {
	a.Helper()
	const recorder = `hudi() { printf '%s\0' "$@" >&3; printf '\1' >&3; echo "$1"; }; exec 3>&1 >/dev/null; `
	recorded, err := exec.CommandContext(a.Context(), "bash", "-c", recorder+script).Output()
	if err != nil {
		a.Fatalf("%s: %v", script, err)
	}
	for line := range strings.SplitSeq(strings.TrimSuffix(string(recorded), "\x00\x01"), "\x00\x01") {
		args := strings.Split(line, "\x00")
		output := a.command(args...)
		// A file to which the shell sent a command's output has that command's name in it.
		for _, name := range namesIn(".") {
			if content, _ := os.ReadFile(name); string(content) == args[0]+"\n" {
				a.file(name, output)
			}
		}
	}
}

// cure expects one finding, and none after its fix.
func (a ailing) cure(kind stats.Kind) {
	a.Helper()
	if _, err := exec.LookPath("bash"); err != nil {
		a.Skip(err)
	}
	found := testkit.Must(a.Stats(a.Context())).Findings
	if len(found) != 1 || found[0].Kind != kind {
		a.Fatalf("found %+v, not %s", found, kind)
	}
	text := a.command("stats", "--", a.path)
	_, advice, _ := strings.Cut(text, "\n"+string(kind)+": ")
	_, fix, _ := strings.Cut(advice, "\n")
	a.Log(advice)
	a.runScript(fix)
	if text = a.command("stats", "--", a.path); !strings.HasSuffix(text, "\nNo findings.\n") || slices.Contains(namesIn("."), "x") {
		a.Errorf("after %s:\n%s", fix, text)
	}
}

func longAgo() table.Option {
	return table.WithClock(func() time.Time { return time.Now().Add(-48 * time.Hour) })
}

func TestEachFindingIsRemovedByItsFix(t *testing.T) {
	manualLogs := table.Config{Type: table.MergeOnRead, Compaction: table.Compaction{Mode: table.Manual, Commits: 2}}
	shortHistory := table.Retention{Commits: 1, ActiveCommits: 2}
	t.Run("logs", func(t *testing.T) {
		a := newAiling(t, manualLogs)
		a.upserts(3)
		r := testkit.Must(a.Stats(t.Context()))
		a.equal([]int{r.Files.Base, r.Files.Logs, r.Files.Sizes[0].Logs, r.Backlog.Compaction.Slices}, []int{1, 2, 2, 1})
		a.cure(stats.CompactionDue)
	})
	t.Run("small files", func(t *testing.T) {
		a := newAiling(t, table.Config{Clustering: table.Clustering{Mode: table.Manual, MinFiles: 2}})
		for i, shop := range []string{odd, odd, "é b", "é b", "lone"} {
			a.load(shop, i, i+1)
		}
		a.equal(testkit.Must(a.Stats(t.Context())).Backlog.Clustering.Slices, 4)
		a.cure(stats.SmallFiles)
	})
	t.Run("skew", func(t *testing.T) {
		a := newAiling(t, table.Config{Files: table.Files{MaxSize: 16 << 10, RowGroupRows: 500}})
		a.load("a", 0, 1)
		a.load("b", 1, 2)
		a.load(odd, 2, 10_000)
		a.cure(stats.SkewedPartition)
	})
	t.Run("default partition", func(t *testing.T) {
		a := newAiling(t, table.Config{Keys: table.Keys{HiveStyle: true}})
		a.load("a", 0, 1)
		a.load("", 1, 4)
		a.cure(stats.DefaultPartition)
		saved := testkit.Must(filepath.Glob("default-partition-*.parquet"))
		a.equal(a.commit("write mended --key id "+saved[0]).Inserts, 3)
	})
	t.Run("savepoint", func(t *testing.T) {
		a := newAiling(t, table.Config{Retention: shortHistory, Compaction: table.Compaction{Commits: 1}})
		a.upserts(1)
		testkit.Must(a.Savepoint(t.Context(), "", ""))
		a.equal(len(testkit.Must(a.Stats(t.Context())).Findings), 0)
		a.upserts(3)
		a.cure(stats.OldSavepoint)
	})
	t.Run("consumer", func(t *testing.T) {
		a := newAiling(t, table.Config{Retention: table.Retention{Commits: 1}})
		a.upserts(1)
		a.command("read", "--changes", "--consumer", "--\t\x1b\\"+odd, "--", a.path)
		a.upserts(2)
		a.equal(len(testkit.Must(a.Stats(t.Context())).Findings), 0)
		a.upserts(10)
		a.cure(stats.LaggingConsumer)
	})
	t.Run("waiting plan", func(t *testing.T) {
		a := newAiling(t, manualLogs, longAgo())
		a.upserts(2)
		testkit.Must(a.ScheduleCompaction(t.Context()))
		r := testkit.Must(a.Stats(t.Context()))
		a.equal([]int{len(r.Findings), r.Backlog.Compaction.Slices, r.Backlog.PendingInstants}, []int{0, 1, 1})
		a.Table = testkit.Must(table.Open(t.Context(), testkit.Must(storage.Open(t.Context(), a.path))))
		a.cure(stats.StuckInstant)
	})
	t.Run("dead writer", func(t *testing.T) {
		a := newAiling(t, table.Config{})
		a.upserts(1)
		requested := filepath.Join(a.path, ".hoodie/timeline", timeline.FormatTime(time.Now().UTC().Add(time.Second))+".commit.requested")
		a.file(requested, "")
		if err := os.Chtimes(requested, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
			t.Fatal(err)
		}
		a.cure(stats.StuckInstant)
	})
	t.Run("no retention", func(t *testing.T) {
		a := newAiling(t, table.Config{})
		if err := os.Remove(filepath.Join(a.path, ".hoodie/hudi-go.json")); err != nil { // as if Spark had made it
			t.Fatal(err)
		}
		a.upserts(12)
		a.cure(stats.NoRetention)
	})
	t.Run("manual cleaning", func(t *testing.T) {
		a := newAiling(t, table.Config{Retention: table.Retention{Mode: table.Manual, Commits: 1}})
		a.upserts(3)
		a.cure(stats.CleaningDue)
	})
}

func TestATableThatLooksAfterItselfHasNoFindings(t *testing.T) {
	for _, c := range []table.Config{{}, {Type: table.MergeOnRead, Version: 6}, {Type: table.MergeOnRead, Index: table.Index{Buckets: 2}}} {
		a := newAiling(t, c)
		for commit := range 12 {
			r := testkit.Must(a.Stats(t.Context()))
			if len(r.Findings) > 0 || r.Writes.Commits != 2*commit {
				t.Fatalf("after %d writes to %+v: %+v", 2*commit, c, r)
			}
			a.upserts(1)
			a.load("b", 10+commit, 11+commit)
		}
	}
}

func TestStatsFigures(t *testing.T) {
	sh, first := withOrders(t, "--table-type mor")
	last := sh.setStatus("paid")
	r := decoded[table.Stats](sh, "stats orders --json")
	sh.equal([]any{r.Writes.First, r.Writes.Last, r.Writes.Totals}, []any{first.Time, last.Time, first.Plus(last.Totals)})
	sh.equal([]int64{r.Files.BaseBytes, r.Files.LogBytes}, []int64{first.Bytes, last.Bytes})
	sh.equal([]any{r.Files.SmallShare, r.Partitions.Count, r.Partitions.Largest[0].Path, r.Findings}, []any{1, 2, "mon", []any{}})
	if text := sh.ok("stats orders"); r.Writes.Median <= 0 || !strings.Contains(text, "3 inserted, 1 updated, 0 deleted") {
		t.Errorf("%+v:\n%s", r.Writes, text)
	}
}
