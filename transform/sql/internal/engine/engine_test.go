//go:build cgo

package engine

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/transform/sql/internal/compile"
)

// The dialect cannot spell any of these. They go to the engine as they are, to show that it would refuse them too.
func TestTheEngineReachesNoFileAndNoServer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the server was asked for %s", r.URL) }))
	defer server.Close()
	dir := t.TempDir()
	file := filepath.Join(dir, "rows.csv")
	if err := os.WriteFile(file, []byte("a\n1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	in := schema.New(schema.Field{Name: "a", Type: rowNumber})
	for _, whole := range []bool{false, true} {
		e := testkit.Must(Open(t.Context(), &compile.Plan{SQL: "SELECT c0 FROM input", Schema: in, Whole: whole}, in, 64<<20, t.TempDir()))
		for _, statement := range []string{
			fmt.Sprintf("SELECT * FROM read_csv('%s')", file),
			fmt.Sprintf("SELECT * FROM read_text('%s')", file),
			fmt.Sprintf("SELECT * FROM '%s'", file),
			fmt.Sprintf("SELECT * FROM glob('%s/*')", dir),
			fmt.Sprintf("SELECT * FROM read_csv('%s/rows.csv')", server.URL),
			fmt.Sprintf("COPY (SELECT 1) TO '%s/out.csv'", dir),
			fmt.Sprintf("ATTACH '%s/other.db'", dir),
			fmt.Sprintf("INSTALL httpfs FROM '%s'", server.URL),
			fmt.Sprintf("LOAD '%s'", file),
			"SET enable_external_access = true",
			"SET autoload_known_extensions = true",
		} {
			if err := e.exec(statement); err == nil || !strings.Contains(err.Error(), "configuration") {
				t.Errorf("%s: got %v", statement, err)
			}
		}
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	}
	if files := testkit.Must(os.ReadDir(dir)); len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}
}
