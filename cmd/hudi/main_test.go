package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/table"
)

// shell runs commands in a folder of its own. Their words are split at spaces, except between double quotes.
type shell struct {
	*testing.T
	stdin string
}

func newShell(t *testing.T) *shell {
	t.Chdir(t.TempDir())
	return &shell{T: t}
}

const ordersCSV = `id,status,total,ts,day
1,new,19.99,10,mon
2,paid,5,10,mon
3,new,42.5,10,tue
`

// withOrders starts with the table "orders", made of ordersCSV and the given flags.
func withOrders(t *testing.T, flags string) (*shell, table.Commit) {
	sh := newShell(t)
	sh.file("orders.csv", ordersCSV)
	return sh, sh.commit("write orders orders.csv --key id --partition day --ordering ts " + flags)
}

// setStatus upserts order 1.
func (sh *shell) setStatus(status string) table.Commit {
	sh.Helper()
	sh.file("change.csv", "id,status,total,ts,day\n1,"+status+",19.99,10,mon\n")
	return sh.commit("write orders change.csv")
}

func words(line string) (args []string) {
	for i, part := range strings.Split(line, `"`) {
		if i%2 == 1 {
			args = append(args, part)
		} else {
			args = append(args, strings.Fields(part)...)
		}
	}
	return args
}

func (sh *shell) file(name, content string) {
	sh.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(content), 0o666)); err != nil {
		sh.Fatal(err)
	}
}

func (sh *shell) run(line string) (status int, stdout, stderr string) {
	var out, log bytes.Buffer
	status = run(sh.Context(), words(line), strings.NewReader(sh.stdin), &out, &log)
	return status, out.String(), log.String()
}

func (sh *shell) ok(line string) string {
	sh.Helper()
	status, stdout, stderr := sh.run(line)
	if status != 0 || stderr != "" {
		sh.Fatalf("hudi %s: status %d: %s", line, status, stderr)
	}
	return stdout
}

func (sh *shell) fails(line, message string) {
	sh.Helper()
	if status, stdout, stderr := sh.run(line); status == 0 || stdout != "" || !strings.Contains(stderr, message) {
		sh.Errorf("hudi %s: status %d, output %q, error %q; want the error %q", line, status, stdout, stderr, message)
	}
}

func decoded[T any](sh *shell, line string) (result T) {
	sh.Helper()
	if err := json.Unmarshal([]byte(sh.ok(line)), &result); err != nil {
		sh.Fatalf("hudi %s: %v", line, err)
	}
	return result
}

func (sh *shell) commit(line string) table.Commit {
	sh.Helper()
	return decoded[table.Commit](sh, line)
}

// reads checks the CSV rows, in any order, of a read with these arguments.
func (sh *shell) reads(args string, want ...string) {
	sh.Helper()
	lines := strings.Split(sh.ok("read --format csv "+args), "\n")
	testkit.SameLines(sh, slices.Sorted(slices.Values(lines[1:len(lines)-1])), slices.Sorted(slices.Values(want)))
}

func (sh *shell) equal(got, want any) {
	sh.Helper()
	if g, w := testkit.Must(json.Marshal(got)), testkit.Must(json.Marshal(want)); !bytes.Equal(g, w) {
		sh.Errorf("got %s, want %s", g, w)
	}
}

func namesIn(folder string) (names []string) {
	for _, entry := range testkit.Must(os.ReadDir(folder)) {
		names = append(names, entry.Name())
	}
	return names
}

func TestUsageErrors(t *testing.T) {
	sh := newShell(t)
	sh.fails("wirte", `unknown command "wirte"`)
	sh.fails("read", "Usage: hudi read TABLE")
	sh.fails("read a b", `unexpected argument "b"`)
	sh.fails("read a --tail", "unknown flag: --tail")
	sh.fails("read missing", "there is no Hudi table")
	sh.equal(namesIn("."), nil)
}

func TestExamplesInHelpParse(t *testing.T) {
	for _, cmd := range append(newRoot(io.Discard).Commands(), newRoot(io.Discard)) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for example := range strings.Lines(cmd.Example) {
			for _, line := range strings.Split(example, "hudi ")[1:] {
				line, _, _ = strings.Cut(strings.TrimSuffix(line, "&& "), " > ")
				found, args, err := newRoot(io.Discard).Find(words(line))
				if err == nil {
					err = errors.Join(found.ParseFlags(args), found.ValidateArgs(found.Flags().Args()), found.ValidateFlagGroups())
				}
				if err != nil {
					t.Errorf("hudi %s: %v", line, err)
				}
			}
		}
	}
}

type failingWriter struct{ err error }

func (w failingWriter) Write([]byte) (int, error) { return 0, w.err }

func TestOnlyAClosedPipeEndsQuietly(t *testing.T) {
	sh, _ := withOrders(t, "")
	for _, line := range []string{"read orders", "read orders --format jsonl", "read orders --format parquet", "timeline orders"} {
		for cause, want := range map[syscall.Errno]int{syscall.EPIPE: 0, syscall.ENOSPC: 1} {
			var stderr bytes.Buffer
			status := run(sh.Context(), words(line), nil, failingWriter{&os.PathError{Op: "write", Path: "stdout", Err: cause}}, &stderr)
			if status != want || (stderr.Len() == 0) != (want == 0) {
				t.Errorf("hudi %s, after %v: status %d: %s", line, cause, status, &stderr)
			}
		}
	}
}

func TestInterruptEndsAWaitForInput(t *testing.T) {
	sh := newShell(t)
	t.Setenv("TMPDIR", ".")
	ctx, interrupt := context.WithCancel(t.Context())
	stdin, producer := io.Pipe()
	defer func() { _ = producer.Close() }()
	go func() {
		_, _ = io.WriteString(producer, "id\n")
		interrupt()
	}()
	sh.equal(run(ctx, words("write t - --input-format csv"), stdin, io.Discard, io.Discard), 1)
	sh.equal(namesIn("."), nil)
}
