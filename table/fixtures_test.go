package table_test

import (
	"archive/zip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

// sharedTables holds zipped tables that Spark wrote, each beside the rows that Spark reads. It is not part of the project.
const sharedTables = "../../shared/tables"

func unzipTable(t *testing.T, archive string) storage.Location {
	t.Helper()
	zipped := must(zip.OpenReader(archive))
	defer func() { check(t, zipped.Close()) }()
	dir := t.TempDir()
	check(t, os.CopyFS(dir, zipped))
	roots := must(fs.Glob(zipped, "*/.hoodie/hoodie.properties"))
	return storage.Dir(filepath.Join(dir, filepath.Dir(filepath.Dir(roots[0]))))
}

func TestReadsSparksTables(t *testing.T) {
	archives := must(filepath.Glob(sharedTables + "/*/*.zip"))
	if len(archives) == 0 {
		t.Skip("there are no tables in", sharedTables)
	}
	for _, archive := range archives {
		t.Run(strings.TrimPrefix(archive, sharedTables+"/"), func(t *testing.T) {
			tbl, err := table.Open(t.Context(), unzipTable(t, archive))
			if strings.Contains(archive, "lance") {
				if !errors.Is(err, table.ErrUnsupported) || !strings.Contains(err.Error(), "LANCE") {
					t.Fatalf("got %v, want a refusal that names the format", err)
				}
				return
			}
			check(t, err)
			snapshot := must(tbl.Snapshot(t.Context()))
			want := testkit.ParseJSONLines(t, must(os.ReadFile(strings.TrimSuffix(archive, ".zip")+".jsonl")))
			testkit.SameRows(t, must(snapshot.Fields()), testkit.JSONRows(t, snapshot), want)
		})
	}
}
