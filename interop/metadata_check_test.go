//go:build interop

package interop_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

// mdtOn is Spark's default, which the other tests turn off.
var mdtOn = morOptions{"hoodie.metadata.enable": "true"}

// mdtCount returns how many rows Spark finds for each condition.
func (m *morTable) mdtCount(release morRelease, metadata, skipping bool, conditions []string) (counts []string) {
	m.Helper()
	options := morOptions{"hoodie.metadata.enable": fmt.Sprint(metadata), "hoodie.enable.data.skipping": fmt.Sprint(skipping)}
	const script = `
load = lambda: spark.read.format("hudi").options(**args["options"]).load(args["path"])
result = [f"{c}: {sorted(row[0] for row in load().where(c).select('id').collect())}" for c in args["conditions"]]`
	m.sparkMust(sparkFor(m.T, release.name).Python(script, map[string]any{"path": m.path, "options": options, "conditions": conditions}, &counts))
	return counts
}

// expectSkipping checks that Spark finds the same rows with the metadata table and data skipping as without.
func (m *morTable) expectSkipping(release morRelease, conditions ...string) {
	m.Helper()
	m.same("the rows with data skipping", m.mdtCount(release, true, true, conditions), m.mdtCount(release, false, false, conditions))
}

// mdtRecords returns what Spark reads in a metadata table: its files, the statistics of some base files, and the places of keys.
func (m *morTable) mdtRecords(path string, baseFiles []string) (files, indexed []string) {
	m.Helper()
	const script = `
records = spark.read.format("hudi").load(args["path"] + "/.hoodie/metadata").collect()
def bound(wrapper):
    return wrapper and [str(member.value) for member in wrapper if member is not None]
files, indexed = [], []
for r in records:
    if r.type == 2:
        files += [f"{r.key}/{name}" for name, info in r.filesystemMetadata.items() if not info.isDeleted]
    elif r.type == 3 and (s := r.ColumnStatsMetadata).fileName in args["files"] and s.columnName != "_hoodie_file_name" and s.valueCount:
        indexed.append(f"{r.key} {s.fileName} {s.columnName} {bound(s.minValue)} {bound(s.maxValue)} {s.nullCount} {s.valueCount}")
    elif r.type == 5:
        p = r.recordIndexMetadata
        indexed.append(f"{r.key} {p.partitionName} {p.fileIdHighBits} {p.fileIdLowBits} {p.fileIndex} {p.fileId}")
result = [sorted(files), sorted(indexed)]`
	var both [2][]string
	m.sparkMust(m.spark().Python(script, map[string]any{"path": path, "files": baseFiles}, &both))
	return both[0], both[1]
}

// mdtDifferences stands in for Hudi's validator. It compares the metadata table, as Spark
// reads it, with a listing and with the one that Spark builds for a copy of the table.
func (m *morTable) mdtDifferences(absent spark.Row) (differences []string) {
	m.Helper()
	if m.release.version == 6 { // whose query of a metadata table fails where it has to merge statistics
		m.done(m.ours().Archive(m.Context()))
	}
	var stored, baseFiles []string
	for _, path := range m.files() {
		stored = append(stored, strings.TrimPrefix(path, m.path+"/"))
	}
	for _, slice := range m.slices() {
		baseFiles = append(baseFiles, slice.Base.Name)
	}
	listed, indexed := m.mdtRecords(m.path, baseFiles)

	twin := *m
	twin.path = filepath.Join(m.TempDir(), "shared")
	m.must(os.CopyFS(twin.path, os.DirFS(m.path)))
	m.must(os.RemoveAll(filepath.Join(twin.path, ".hoodie", "metadata")))
	m.must(testkit.Must(table.Open(m.Context(), storage.Dir(twin.path))).DropMetadataTable(m.Context()))
	wanted := morWith(morQuietSpark, mdtOn, morOperation("delete"), morOptions{
		"hoodie.clustering.inline":                  "false",
		"hoodie.metadata.index.column.stats.enable": fmt.Sprint(slices.Contains(m.ours().Indexes(), "column_stats")),
		"hoodie.metadata.record.index.enable":       fmt.Sprint(slices.Contains(m.ours().Indexes(), "record_index")),
	})
	twin.sparkWrite(wanted, absent)
	_, rebuilt := m.mdtRecords(twin.path, baseFiles)

	for _, pair := range [][2][]string{{listed, stored}, {stored, listed}, {indexed, rebuilt}, {rebuilt, indexed}} {
		differences = append(differences, slices.DeleteFunc(slices.Clone(pair[0]), func(line string) bool { return slices.Contains(pair[1], line) })...)
	}
	m.Logf("compared %d files, and %d statistics and keys", len(listed), len(indexed))
	return differences
}

func (m *morTable) validateMetadata(absent spark.Row) {
	m.Helper()
	if differences := m.mdtDifferences(absent); len(differences) > 0 {
		m.Fatalf("only one side has:\n%s", strings.Join(differences[:min(len(differences), 20)], "\n"))
	}
}
