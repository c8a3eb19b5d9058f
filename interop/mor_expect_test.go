//go:build interop

package interop_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/reader"
	"github.com/hudi-go/hudi/table"
)

// morQuery is one read, in our terms and in Spark's.
type morQuery struct {
	snapshot *table.Snapshot
	ours     []reader.Option
	spark    morOptions
}

func (m *morTable) asOf(instant string) morQuery {
	m.Helper()
	snapshot, err := m.ours().AsOf(m.Context(), instant)
	m.must(err)
	return morQuery{snapshot: snapshot, spark: morOptions{"as.of.instant": instant}}
}

// expect checks that we and the table's own release both read these rows.
func (m *morTable) expect(want ...spark.Row) {
	m.Helper()
	m.expectOf(m.release, morQuery{snapshot: m.snapshot()}, want)
}

// expectEverywhere is expect on every release that knows the table's version.
func (m *morTable) expectEverywhere(want ...spark.Row) {
	m.Helper()
	for _, release := range morReleases {
		if release.version >= m.release.version && release.name != m.misreadBy {
			m.expectOf(release, morQuery{snapshot: m.snapshot()}, want)
		}
	}
}

// expectOf also checks that both readers give each row the same commit time, key and partition.
func (m *morTable) expectOf(release morRelease, q morQuery, want []spark.Row) {
	m.Helper()
	ours := testkit.JSONRows(m, q.snapshot, append(slices.Clip(q.ours), table.WithMeta())...)
	m.same("our rows", morLines(ours), morLines(want))
	theirs, err := sparkFor(m.T, release.name).Read(m.path, q.spark)
	if err != nil {
		m.Logf("reading with Hudi %s and %v", release.name, q.spark)
	}
	m.sparkMust(err)
	m.same("the rows of Hudi "+release.name, morLines(theirs), morLines(want))
	meta := []string{"_hoodie_record_key", "_hoodie_partition_path"}
	if !m.commitTimesDiffer {
		meta = append(meta, "_hoodie_commit_time")
	}
	m.same("our meta columns, beside those of Hudi "+release.name, morLines(ours, meta...), morLines(theirs, meta...))
}

func (m *morTable) same(what string, got, want []string) {
	m.Helper()
	if !slices.Equal(got, want) {
		m.Logf("%s differ", what)
		testkit.SameLines(m, got, want)
	}
}

// morLines returns rows as sorted JSON, with only the named meta columns. It
// drops null fields, so that a test need not spell them out.
func morLines(rows []spark.Row, meta ...string) (lines []string) {
	for _, row := range rows {
		row = maps.Clone(row)
		maps.DeleteFunc(row, func(name string, _ any) bool {
			return strings.HasPrefix(name, "_hoodie_") && !slices.Contains(meta, name)
		})
		var plain any
		if err := json.Unmarshal(testkit.Must(json.Marshal(row)), &plain); err != nil {
			panic(err)
		}
		morDropNulls(plain)
		lines = append(lines, string(testkit.Must(json.Marshal(plain))))
	}
	slices.Sort(lines)
	return lines
}

func morDropNulls(value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			morDropNulls(element)
		}
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, member any) bool { morDropNulls(member); return member == nil })
	}
}
