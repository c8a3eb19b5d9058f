//go:build interop

package stream

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/testkit"
)

// binary is the command, built from this checkout.
var binary string

func TestMain(m *testing.M) {
	dir := testkit.Must(os.MkdirTemp("", "hudi-stream-"))
	binary = filepath.Join(dir, "hudi")
	code := 1
	if output, err := exec.Command("go", "build", "-o", binary, "github.com/hudi-go/hudi/cmd/hudi").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "building the command: %v\n%s", err, output)
	} else {
		code = m.Run()
	}
	testkit.Must(0, os.RemoveAll(dir))
	os.Exit(code)
}

// command prepares a run of hudi, which is killed if it outlives the test. The log may be read once it has ended.
func command(t testing.TB, args ...string) (_ *exec.Cmd, log *bytes.Buffer) {
	cmd, log := exec.CommandContext(t.Context(), binary, args...), new(bytes.Buffer)
	cmd.Stderr = log
	return cmd, log
}

// hudi runs the command, which must succeed, and returns its output and its log.
func hudi(t testing.TB, args ...string) (output []byte, log string) {
	t.Helper()
	cmd, stderr := command(t, args...)
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("hudi %s: %v\n%s", strings.Join(args, " "), err, stderr)
	}
	return output, stderr.String()
}

// writeFile returns the path of a new file.
func writeFile(t testing.TB, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	testkit.Must(0, os.WriteFile(path, []byte(text), 0o666))
	return path
}
