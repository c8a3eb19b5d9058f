//go:build interop

package interop_test

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/logfile"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/reader"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

// morRelease is a Hudi release, and the newest table version that it knows.
type morRelease struct {
	name    string
	version int
}

var morReleases = []morRelease{{"0.15.0", 6}, {"1.0.2", 8}, {"1.1.1", 9}}

// morEachRelease runs a subtest on each release that knows the given table version.
func morEachRelease(t *testing.T, version int, test func(*testing.T, morRelease)) {
	for _, release := range morReleases {
		if release.version >= version {
			t.Run(release.name, func(t *testing.T) { test(t, release) })
		}
	}
}

type morOptions = map[string]string

const morWrite = "hoodie.datasource.write."

// morQuietSpark keeps Spark from running any service that a test did not ask for.
var morQuietSpark = morOptions{
	"hoodie.metadata.enable":       "false",
	"hoodie.embed.timeline.server": "false",
	"hoodie.write.auto.upgrade":    "false",
	"hoodie.compact.inline":        "false",
	"hoodie.clean.automatic":       "false",
	"hoodie.archive.automatic":     "false",
}

func morWith(all ...morOptions) morOptions {
	merged := morOptions{}
	for _, options := range all {
		maps.Copy(merged, options)
	}
	return merged
}

// morTable is a table that we and one Hudi release both work on. Its methods end the test on any error.
type morTable struct {
	*testing.T
	release morRelease
	path    string
	schema  *schema.Schema // of the rows that Spark is given
	options morOptions     // for all that Spark writes
	opened  *table.Table
	// For tests that have caught a release in a fault of its own:
	misreadBy         string // a newer release that is not asked
	commitTimesDiffer bool
}

// morCreate creates a table, merge-on-read unless c says otherwise, whose services run only
// when called. Spark is told nothing about it, and must learn all from its properties.
func morCreate(t *testing.T, release morRelease, c table.Config) *morTable {
	t.Helper()
	m := &morTable{T: t, release: release, path: filepath.Join(t.TempDir(), "shared"), schema: c.Schema, options: morQuietSpark}
	if c.Type == "" {
		c.Type = table.MergeOnRead
	}
	c.Version = release.version
	morManual(&c)
	created, err := table.Create(t.Context(), storage.Dir(m.path), c)
	m.must(err)
	m.must(created.Close(t.Context()))
	return m
}

func morManual(c *table.Config) {
	c.Compaction.Mode, c.Clustering.Mode, c.Retention.Mode = table.Manual, table.Manual, table.Manual
}

// morLeaveToSpark returns a merge-on-read table that Spark's first write will create, with the roles in the schema's tags.
func morLeaveToSpark(t *testing.T, release morRelease, s *schema.Schema, options morOptions) *morTable {
	roles := morOptions{
		morWrite + "table.type":          string(table.MergeOnRead),
		morWrite + "recordkey.field":     strings.Join(s.Roles().Key, ","),
		morWrite + "partitionpath.field": strings.Join(s.Roles().Partition, ","),
		morWrite + "precombine.field":    strings.Join(s.Roles().Ordering, ","),
	}
	if release.version == 6 && len(s.Roles().Ordering) > 0 { // later releases order by event time unasked
		roles[morWrite+"payload.class"] = "org.apache.hudi.common.model.DefaultHoodieRecordPayload"
	}
	maps.DeleteFunc(roles, func(_, value string) bool { return value == "" })
	return &morTable{T: t, release: release, path: filepath.Join(t.TempDir(), "shared"), schema: s, options: morWith(morQuietSpark, roles, options)}
}

func (m *morTable) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

// done is must for a call whose result does not matter.
func (m *morTable) done(_ any, err error) {
	m.Helper()
	m.must(err)
}

// ours returns one handle for the whole test, so that what it remembers must survive Spark's changes.
func (m *morTable) ours() *table.Table {
	m.Helper()
	if m.opened == nil {
		opened, err := table.Open(m.Context(), storage.Dir(m.path))
		m.must(err)
		m.Cleanup(func() { closeSound(m.T, opened) })
		m.opened = opened
	}
	return m.opened
}

// closeSound ends a test of a table, which must have no fault of our making or of Spark's.
func closeSound(t *testing.T, opened *table.Table) {
	t.Helper()
	report, err := opened.Verify(context.Background())
	if err = errors.Join(err, opened.Close(context.Background())); err != nil || len(report.Faults) > 0 {
		t.Errorf("verifying the table: %v, %+v", err, report)
	}
}

func (m *morTable) configure(change func(*table.Config)) {
	m.Helper()
	m.must(m.ours().Configure(m.Context(), change))
}

func (m *morTable) upsert(rows ...spark.Row) *table.Commit {
	m.Helper()
	commit, err := m.ours().Upsert(m.Context(), table.Maps(rows))
	m.must(err)
	return commit
}

func (m *morTable) snapshot() *table.Snapshot {
	m.Helper()
	snapshot, err := m.ours().Snapshot(m.Context())
	m.must(err)
	return snapshot
}

func (m *morTable) timeline() *timeline.Timeline {
	m.Helper()
	active, err := m.ours().Timeline(m.Context())
	m.must(err)
	return active
}

func (m *morTable) lastCommit() timeline.Instant {
	m.Helper()
	commits := m.timeline().Commits()
	return commits[len(commits)-1]
}

func (m *morTable) spark() *spark.Session { return sparkFor(m.T, m.release.name) }

// sparkMust is must with Java's stack trace, which tells what in the table it tripped over.
func (m *morTable) sparkMust(err error) {
	m.Helper()
	if failure, ok := errors.AsType[*spark.Error](err); ok {
		innermost := max(strings.LastIndex(failure.Trace, failure.Cause+"\n\tat "), 0)
		m.Fatalf("%v\n%.2000s", err, failure.Trace[innermost:])
	}
	m.must(err)
}

func (m *morTable) sparkWrite(options morOptions, rows ...spark.Row) {
	m.Helper()
	m.sparkMust(m.spark().Write(m.path, m.schema.Avro("shared"), rows, morWith(m.options, options)))
}

func (m *morTable) sparkUpsert(rows ...spark.Row) {
	m.Helper()
	m.sparkWrite(morOperation("upsert"), rows...)
}

func morOperation(name string) morOptions { return morOptions{morWrite + "operation": name} }

// sparkClient runs Python beside a write client, made as Spark's procedures make theirs, and returns the text it assigns to result.
func (m *morTable) sparkClient(code string, options morOptions) (result string) {
	m.Helper()
	const script = `
hudi = jvm.org.apache.hudi
nothing = hudi.common.util.Option.empty()
client = hudi.HoodieCLIUtils.createHoodieWriteClient(
    spark._jsparkSession, args["path"], jvm.PythonUtils.toScalaMap(args["options"]), jvm.scala.Option.empty())
try:
    exec(args["code"])
finally:
    client.close()
`
	m.sparkMust(m.spark().Python(script, map[string]any{"path": m.path, "options": morWith(m.options, options), "code": code}, &result))
	return result
}

// files returns the paths of the base and log files on storage.
func (m *morTable) files() (paths []string) {
	m.Helper()
	m.must(filepath.WalkDir(m.path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".hoodie" {
			return filepath.SkipDir
		}
		if _, isData := view.ParseName(filepath.Base(path)); isData && filepath.Ext(path) != ".crc" {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func (m *morTable) slices() []reader.FileSlice {
	m.Helper()
	live, err := m.snapshot().Plan(m.Context())
	m.must(err)
	return live
}

// requireBlock ends the test unless the current snapshot reads a log block of the kind that the test is about.
func (m *morTable) requireBlock(kind string, is func(logfile.Block) bool) {
	m.Helper()
	for _, slice := range m.slices() {
		for _, log := range slice.Logs {
			content, err := os.ReadFile(filepath.Join(m.path, slice.Key(log.Name)))
			m.must(err)
			if slices.ContainsFunc(logfile.Split(content), is) {
				return
			}
		}
	}
	m.Fatalf("no live log has %s", kind)
}

func morBlockOf(kind logfile.BlockType) func(logfile.Block) bool {
	return func(b logfile.Block) bool { return b.Type == kind }
}
